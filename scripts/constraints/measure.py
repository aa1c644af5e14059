"""Compute ECS and the predictors for each model of one dataset."""

from typing import TYPE_CHECKING

from climrepro.archive.inputs import load_inputs, provenance_of
from climrepro.constraints.measure import measure_models
from climrepro.constraints.own import all_predictors
from climrepro.constraints.settings import OwnConstraint
from climrepro.jobs import running
from climrepro.outputs import Outputs
from climrepro.paths import slug

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    ensemble, *observations = groups = load_inputs(job.results, snakemake.input)
    out = Outputs(job.results, "constraints", provenance_of(groups, job.settings, job.seed))
    predictors = all_predictors({name: OwnConstraint(**own) for name, own in job.settings["own"].items()})
    out.data(f"models_{slug(ensemble.name)}", measure_models(ensemble, next(iter(observations), None), predictors, out))
    out.finish(snakemake.output[0])
