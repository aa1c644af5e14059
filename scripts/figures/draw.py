"""Draw an analysis's figures, and remove what an earlier config left in its folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from climrepro.jobs import running
from climrepro.manifests import remove_obsolete
from climrepro.outputs import Outputs, Written, audit_table
from climrepro.plotting.draw import draw_analysis, link_figures
from climrepro.plotting.settings import FigureSettings
from climrepro.provenance import Provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    analysis = snakemake.wildcards.analysis
    written = Written.read(job.results, snakemake.input)
    remove_obsolete(job.results, [f"{analysis}/data"], written.files)
    out = Outputs(job.results, analysis, Provenance(job.settings, job.seed, notes=written.notes), written.files[:])
    figures = draw_analysis(out, FigureSettings(**job.settings["figures"]), job.settings["ensembles"])
    out.table("audit", audit_table(out.provenance.notes))
    remove_obsolete(job.results, [analysis], out.files)
    link_figures(Path(snakemake.output[1]), job.results / analysis / "figures", figures)
    out.finish(snakemake.output[0], figures=figures)
