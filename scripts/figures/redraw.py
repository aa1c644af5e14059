"""Draw all figures again from the data folders, without looking for raw files."""

from typing import TYPE_CHECKING

from climrepro.errors import DataError
from climrepro.jobs import running
from climrepro.outputs import Outputs
from climrepro.plotting.draw import draw_analysis
from climrepro.plotting.settings import FigureSettings
from climrepro.provenance import Provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    present = {
        analysis: given for analysis, given in job.settings.items() if (job.results / analysis / "data").is_dir()
    }
    if not present:
        raise DataError(f"{job.results} has no data folder to draw from. Run the analyses first, or check `results`.")
    for analysis, given in present.items():
        out = Outputs(job.results, analysis, Provenance(given, job.seed))
        draw_analysis(out, FigureSettings(**given["figures"]), given["ensembles"])
