"""Analyse every event in one ensemble."""

from typing import TYPE_CHECKING

from climrepro.archive.inputs import load_inputs, provenance_of
from climrepro.compound.analyse import analyse_ensemble
from climrepro.compound.settings import CompoundSettings
from climrepro.jobs import running
from climrepro.outputs import Outputs

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    (ensemble,) = load_inputs(job.results, snakemake.input)
    out = Outputs(job.results, "compound", provenance_of([ensemble], job.settings, job.seed))
    analyse_ensemble(ensemble, CompoundSettings(**job.settings), job.seed, snakemake.threads, out)
    out.finish(snakemake.output[0])
