"""Collect every repair and exclusion of ingest in one table."""

from pathlib import Path
from typing import TYPE_CHECKING

from climrepro.jobs import running
from climrepro.outputs import Written, audit_table, write_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    write_table(Path(snakemake.output[0]), audit_table(Written.read(job.results, snakemake.input).notes))
