"""Simulate the idealised cases of Fig. 1."""

from typing import TYPE_CHECKING

from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import save_data
from climrepro.ranks.idealised import idealised_cases

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    save_data(job, "idealised", idealised_cases(job.seed))
