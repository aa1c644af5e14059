"""Gather the ensembles' events into tables, and partition their uncertainty."""

from typing import TYPE_CHECKING

from climrepro.compound.summary import summarise
from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import Stored, save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    save(job, summarise(list(Stored(job.inputs, "compound").values()), **job.settings))
