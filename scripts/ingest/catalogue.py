"""List an analysis's datasets, and plan what to read from them."""

from typing import TYPE_CHECKING

from climrepro.pipeline.cataloguing import catalogue
from climrepro.pipeline.jobs import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    catalogue(job)
