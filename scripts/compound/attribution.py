"""Compute the sample sizes for attribution."""

from typing import TYPE_CHECKING

from climrepro.compound.attribution import attribution_table, sample_sizes
from climrepro.compound.settings import Attribution
from climrepro.jobs import running
from climrepro.outputs import Outputs
from climrepro.provenance import Provenance
from climrepro.seeds import stream

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    out = Outputs(job.results, "compound", Provenance(job.settings, job.seed))
    sizes = sample_sizes(Attribution(**job.settings), stream(job.seed, "compound", "attribution"))
    out.data("attribution", sizes)
    out.table("attribution", attribution_table(sizes))
    out.finish(snakemake.output[0])
