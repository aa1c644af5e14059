"""Gather the ensembles' evaluations into tables."""

from typing import TYPE_CHECKING

from climrepro.jobs import running
from climrepro.outputs import Outputs, Written
from climrepro.provenance import Provenance
from climrepro.ranks.settings import RanksSettings
from climrepro.ranks.summary import summarise

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    written = Written.read(job.results, snakemake.input)
    out = Outputs(job.results, "ranks", Provenance(job.settings, job.seed, notes=written.notes), written.files[:])
    summarise(written.datasets("ranks/data/"), RanksSettings(**job.settings), out)
    out.finish(snakemake.output[0])
