"""Analyse one event in one ensemble."""

from typing import TYPE_CHECKING

from climrepro.compound.events import analyse
from climrepro.compound.summary import file_name
from climrepro.compound.worst import storylines
from climrepro.core.notes import optional
from climrepro.pipeline.inputs import GLOBAL, load_inputs
from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import save_data

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    (ensemble,), (event,) = load_inputs(job), job.settings["events"]
    with optional(job.notes, f"The analysis of {event}", ensemble.name):
        variables = ensemble.variables(event)
        temperature = variables.pop(GLOBAL, None)
        result = analyse(variables, event, temperature, seed=job.seed, threads=job.threads, **job.settings)
        save_data(job, name := file_name(event, ensemble.name), result)
        for kind, fields in storylines(variables, result).items():
            save_data(job, f"storyline_{name}_{kind}", fields)
