"""Set each number that the papers print beside ours."""

from typing import TYPE_CHECKING

from climrepro.pipeline.jobs import running
from climrepro.pipeline.writing import csv_of, stored_tables
from climrepro.synthesis.scorecard import scorecard

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    job.files["scorecard.csv"] = csv_of(scorecard(stored_tables(job.inputs)))
