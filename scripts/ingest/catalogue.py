"""List an analysis's datasets, and plan what to read from them."""

from pathlib import Path
from typing import TYPE_CHECKING

from climrepro.archive.plan import write_plan
from climrepro.jobs import running
from climrepro.planning import catalogues_of, planner

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    catalogues = catalogues_of(job.settings["datasets"], job.settings["products"], job.results / "cache" / "headers")
    write_plan(Path(snakemake.output[0]), planner(snakemake.wildcards.analysis)(job.settings["needs"], catalogues))
