"""Gather the ensembles' evaluations into tables."""

from typing import TYPE_CHECKING

from climrepro.core.notes import NothingToWorkOn
from climrepro.pipeline.jobs import running
from climrepro.pipeline.packs import notes_in
from climrepro.pipeline.writing import Stored, save
from climrepro.ranks.summary import summarise

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    evaluations = list(Stored(job.inputs, "ranks").values())
    if job.inputs and not evaluations:
        raise NothingToWorkOn("ranks", notes_in(job.inputs))
    save(job, summarise(evaluations, **job.settings))
