"""Gather the ensembles' events into tables, and partition their uncertainty."""

from typing import TYPE_CHECKING

from climrepro.compound.summary import summarise
from climrepro.core.notes import NothingToWorkOn
from climrepro.pipeline.jobs import running
from climrepro.pipeline.packs import notes_in
from climrepro.pipeline.writing import Stored, save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    data = Stored(job.inputs, "compound")
    if job.inputs and not data:
        raise NothingToWorkOn("compound", notes_in(job.inputs))
    save(job, summarise([result for result in data.values() if "kind" in result.attrs], **job.settings))
