"""Compute the whole assessment of climate sensitivity."""

from typing import TYPE_CHECKING

from climrepro.ecs.analyse import analyse
from climrepro.ecs.settings import EcsSettings
from climrepro.jobs import running
from climrepro.outputs import Outputs
from climrepro.provenance import Provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    out = Outputs(job.results, "ecs", Provenance(job.settings, job.seed))
    analyse(EcsSettings(**job.settings), out)
    out.finish(snakemake.output[0])
