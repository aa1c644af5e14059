"""Gather the ensembles' evaluations into tables."""

from typing import TYPE_CHECKING

from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import Stored, save
from climrepro.ranks.summary import summarise

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    save(job, summarise(list(Stored(job.inputs, "ranks").values()), **job.settings))
