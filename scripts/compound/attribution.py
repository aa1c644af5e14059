"""Compute the sample sizes for attribution."""

from typing import TYPE_CHECKING

from climrepro.compound.power import attribution, attribution_table
from climrepro.core.provenance import Provenance
from climrepro.core.results import Results
from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import save

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    sizes = attribution(job.seed, **job.settings)
    results = Results({"attribution": sizes})
    results.add_tables(Provenance(job.settings, job.seed), {"attribution": attribution_table(sizes)})
    save(job, results)
