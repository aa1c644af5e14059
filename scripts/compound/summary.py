"""Gather the ensembles' events into tables, and partition their uncertainty."""

from typing import TYPE_CHECKING

from climrepro.compound.settings import CompoundSettings
from climrepro.compound.summary import summarise
from climrepro.jobs import running
from climrepro.outputs import Outputs, Written
from climrepro.provenance import Provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    written = Written.read(job.results, snakemake.input)
    out = Outputs(job.results, "compound", Provenance(job.settings, job.seed, notes=written.notes), written.files[:])
    events = {name: data for name, data in written.datasets("compound/data/").items() if "kind" in data.attrs}
    summarise(events, CompoundSettings(**job.settings), out)
    out.finish(snakemake.output[0])
