"""Read one batch of members into the cache."""

from pathlib import Path
from typing import TYPE_CHECKING

from climrepro.archive.batch import run_batch
from climrepro.jobs import running
from climrepro.paths import read_json, write_json

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    batch = read_json(
        job.results / "cache" / "plans" / snakemake.wildcards.analysis / f"{snakemake.wildcards.batch}.json"
    )
    write_json(Path(snakemake.output[0]), run_batch(batch, job.results, snakemake.threads))
