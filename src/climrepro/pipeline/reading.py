"""Reading one batch of members into the cache."""

import json
from pathlib import Path

from climrepro.archive.find.tasks import Task
from climrepro.archive.reduce.cache import open_cached
from climrepro.archive.reduce.filling import LacksLevels, fill_cache
from climrepro.core.errors import DataError
from climrepro.core.notes import Note
from climrepro.pipeline.jobs import Job, log
from climrepro.pipeline.packs import read_file
from climrepro.pipeline.steps import cache_folder


def read_batch(job: Job, batch: str) -> None:
    """Make the batch's missing cache files. Its record is the manifest, with the fault of each file that failed."""
    content = json.loads(read_file(Path(job.run["plan"]), f"batches/{batch}"))
    folder = cache_folder(job.results, job.analysis)
    tasks = [(folder / name, Task.from_json(task)) for name, task in content["tasks"]]
    errors = fill_cache(dict(tasks), job.threads, job.run["reread"])
    # A model without some levels loses only the predictor that needs them, which is noted where that is computed.
    faults = {
        path: error
        for path, error in errors.items()
        if not (content["kind"] == "ensemble" and isinstance(error, LacksLevels))
    }
    if faults and not content["tolerant"]:
        raise DataError("\n".join(dict.fromkeys(faults.values())))
    for path, task in dict(tasks).items():
        if path in faults:
            job.notes.append(
                Note("excluded", errors[path], task.dataset, task.model, task.member, task.request.variable)
            )
            log.warning("Excluded: %s", errors[path])
        elif path not in errors:
            job.notes += [note._replace(dataset=task.dataset) for note in open_cached(path).notes]
            job.depend_on([path])
    job.private["manifest"] = content | {"errors": [errors.get(path) for path, _ in tasks]}
