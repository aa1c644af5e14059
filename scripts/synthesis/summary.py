"""Join the four analyses."""

from typing import TYPE_CHECKING

from climrepro.jobs import running
from climrepro.outputs import Outputs, Written
from climrepro.provenance import Provenance
from climrepro.settings import Region
from climrepro.synthesis.settings import SynthesisSettings
from climrepro.synthesis.summary import summarise

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    out = Outputs(job.results, "synthesis", Provenance(job.settings, job.seed))
    settings, region = SynthesisSettings(**job.settings["synthesis"]), Region(**job.settings["region"])
    summarise(Written.read(job.results, snakemake.input), region, settings, out)
    out.finish(snakemake.output[0])
