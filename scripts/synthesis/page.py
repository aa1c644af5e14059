"""Write the results page, and the few lines that end a run."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from climrepro.jobs import running
from climrepro.paths import atomic, read_json
from climrepro.synthesis.page import render_page, summary_lines

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    analyses = {Path(path).parent.name: read_json(path) for path in snakemake.input.figures}
    scores = pd.read_csv(snakemake.input.scorecard).fillna({"note": ""})
    texts = (render_page(job.results, analyses, scores), "\n".join(summary_lines(job.results, analyses, scores)))
    for path, text in zip(snakemake.output, texts, strict=True):
        with atomic(Path(path)) as temporary:
            temporary.write_text(text, encoding="utf-8")
