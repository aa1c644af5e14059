"""Simulate the idealised cases of Fig. 1."""

from typing import TYPE_CHECKING

from climrepro.jobs import running
from climrepro.outputs import Outputs
from climrepro.provenance import Provenance
from climrepro.ranks.idealised import idealised_cases
from climrepro.seeds import stream

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    out = Outputs(job.results, "ranks", Provenance(seed=job.seed))
    out.data("idealised", idealised_cases(stream(job.seed, "ranks", "idealised")))
    out.finish(snakemake.output[0])
