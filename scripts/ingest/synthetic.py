"""Write the synthetic archive of the default run."""

from typing import TYPE_CHECKING

from climrepro.demo.archive import write_archive
from climrepro.pipeline.jobs import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    job.depend_on(write_archive(job.results / "synthetic", job.settings["members"], job.seed))
