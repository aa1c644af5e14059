"""Compute the whole assessment of climate sensitivity."""

from typing import TYPE_CHECKING

from climrepro.archive.read.model_tables import read_sensitivities
from climrepro.ecs.assessment import assess
from climrepro.ecs.evidence import load_evidence
from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    models, path = None, job.settings.pop("models")
    if path:
        models = read_sensitivities(path, list(load_evidence(job.settings["evidence"]).fits))
        models.attrs["path"] = path
    save(job, assess(models, **job.settings))
