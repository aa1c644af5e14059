"""List an analysis's files, write its audit table, and remove what it no longer makes."""

from typing import TYPE_CHECKING

from climrepro.pipeline.collecting import collect
from climrepro.pipeline.jobs import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    collect(job)
