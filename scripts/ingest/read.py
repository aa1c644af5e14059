"""Read one batch of members into the cache."""

from typing import TYPE_CHECKING

from climrepro.pipeline.jobs import running
from climrepro.pipeline.reading import read_batch

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    read_batch(job, snakemake.wildcards.name)
