"""Set each number that the papers print beside ours."""

from pathlib import Path
from typing import TYPE_CHECKING

from climrepro.jobs import running
from climrepro.outputs import Written, write_table
from climrepro.synthesis.scorecard import scorecard

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    write_table(Path(snakemake.output[0]), scorecard(Written.read(job.results, snakemake.input)))
