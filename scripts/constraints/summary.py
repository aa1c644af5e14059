"""Fit every constraint on every ensemble."""

from typing import TYPE_CHECKING

from climrepro.archive.inputs import load_inputs
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.constraints.summary import summarise
from climrepro.jobs import running
from climrepro.outputs import Outputs, Written, derived

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    written = Written.read(job.results, snakemake.input.measured)
    measured = written.datasets("constraints/data/")
    out = Outputs(job.results, "constraints", derived(job.settings, job.seed, measured.values()), written.files[:])
    observations = next(iter(load_inputs(job.results, snakemake.input.observations)), None)
    summarise(measured, observations, ConstraintsSettings(**job.settings), out)
    out.finish(snakemake.output[0])
