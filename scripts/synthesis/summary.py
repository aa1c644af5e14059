"""Join the four analyses."""

from typing import TYPE_CHECKING

from climrepro.core.errors import NotAvailable
from climrepro.core.notes import optional
from climrepro.core.provenance import notes_of
from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import Stored, save
from climrepro.synthesis.assessed import rebuilt_constraints
from climrepro.synthesis.projections import adequate_projections
from climrepro.synthesis.sensitivity import models_on_one_axis

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    ecs, ranks, compound = (Stored(job.inputs, analysis) for analysis in ("ecs", "ranks", "compound"))
    constraints, region = Stored(job.inputs, "constraints")["constraints"], job.settings.pop("region")
    evaluations = [ranks[name] for name in ranks["summary"]["file"].to_numpy()] if "summary" in ranks else []
    first = [result for result in evaluations if result["observations"] == evaluations[0]["observations"]]
    partitions = [compound[name] for name in compound if name.startswith("partition_") and "run" in compound[name].dims]
    with optional(job.notes, "Models on one sensitivity axis"):
        save(job, models_on_one_axis(ecs["posterior"], constraints, first, **job.settings))
    with optional(job.notes, "The rebuilt emergent-constraint likelihood"):
        if "inputs" not in ecs:
            raise NotAvailable("the assessment has no table of its inputs")
        save(job, rebuilt_constraints(ecs["posterior"], ecs["inputs"], constraints))
    with optional(job.notes, "Projections from the adequate ensembles"):
        save(job, adequate_projections(partitions, evaluations, region, **job.settings))
    inherited = {note for data in (constraints, *evaluations, *partitions) for note in notes_of(data)}
    job.notes = [note for note in job.notes if note not in inherited]
