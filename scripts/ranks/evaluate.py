"""Evaluate one ensemble against each observational product."""

from typing import TYPE_CHECKING

from climrepro.archive.inputs import load_inputs
from climrepro.jobs import running
from climrepro.outputs import Outputs
from climrepro.provenance import Provenance
from climrepro.ranks.evaluate import evaluate_ensemble
from climrepro.ranks.settings import RanksSettings

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    ensemble, *products = load_inputs(job.results, snakemake.input)
    out = Outputs(job.results, "ranks", Provenance(job.settings, job.seed))
    evaluate_ensemble(ensemble, products, RanksSettings(**job.settings), job.seed, snakemake.threads, out)
    out.finish(snakemake.output[0])
