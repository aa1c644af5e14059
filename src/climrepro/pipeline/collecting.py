"""The last step of an analysis: its list of files, its audit table, and the removal of what it no longer makes."""

import os
from contextlib import suppress

from climrepro.core.provenance import Provenance
from climrepro.pipeline.jobs import Job
from climrepro.pipeline.packs import files_in, notes_in, record_of
from climrepro.pipeline.publishing import format_1_leftovers, obsolete
from climrepro.pipeline.tables import audit_table, table_files


def collect(job: Job) -> None:
    """The job's inputs are all other steps of the analysis. After a redraw, those are the figures alone."""
    if not job.settings["redraw"]:
        job.notes += notes_in(job.inputs)
        job.files |= table_files(job.analysis, "audit", audit_table(job.notes), Provenance().attributes())
    job.record["published"] = [*files_in(job.inputs), *job.files]
    figures = [figure for pack in job.inputs for figure in record_of(pack).get("figures", [])]
    job.record["figures"] = sorted(figures, key=lambda figure: (figure[0].startswith("extra"), figure[0][:5]))
    if not job.settings["redraw"]:
        _tidy(job)


def _tidy(job: Job) -> None:
    job.remove_older(obsolete(job.results, job.analysis, job.record["published"]))
    logs, used = job.results / "logs" / job.analysis, {pack.stem for pack in job.inputs}
    job.remove_older(
        path
        for path in (*job.pack.parent.glob("*.zip"), *logs.glob("*.*.log"))
        if path.stem not in used and not path.name.startswith(("collect.", "scorecard.", "page."))
    )
    for path in list(format_1_leftovers(job.results, job.analysis)):
        path.unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs(path.parent)
