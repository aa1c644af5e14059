"""Running a batch of tasks. Each finished cache file stays, whatever happens to the others."""

import glob
import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from tqdm import tqdm

from climrepro.archive.cache import open_field
from climrepro.archive.ingest import ingest
from climrepro.archive.request import Task
from climrepro.errors import DataError
from climrepro.jobs import log
from climrepro.notes import Note
from climrepro.paths import remove_partial
from climrepro.provenance import SYNTHETIC

Job = list[tuple[Task, Path]]


def run_batch(batch: dict[str, Any], results: Path, processes: int = 1) -> dict[str, Any]:
    """Make the batch's missing cache files, and give its manifest."""
    tasks = [Task.from_json(task) for task in batch["tasks"]]
    paths = [results / name for name in batch["files"]]
    jobs: dict[object, Job] = {}
    for path, task in dict(zip(paths, tasks, strict=True)).items():
        if not path.is_file():
            experiment = task.parts[0].experiment if task.parts[0].experiment in ("piControl", "abrupt-4xCO2") else ""
            run = (task.dataset, task.model, task.member, task.request.variable, task.parts[0].step, experiment)
            jobs.setdefault(run, []).append((task, path))
    log.info("%d of %d cache files are up to date", len(paths) - sum(map(len, jobs.values())), len(paths))
    errors = _run_all(list(jobs.values()), processes, batch["name"])
    if errors and not batch["tolerant"]:
        raise DataError("\n".join(dict.fromkeys(errors.values())))
    notes = [Note(*note) for note in batch["notes"]]
    entries = []
    for task, path, name in zip(tasks, paths, batch["files"], strict=True):
        entries.append(
            {"role": task.role, "model": task.model, "member": task.member, "file": name, "error": errors.get(path)}
        )
        if path in errors:
            notes.append(Note("excluded", errors[path], task.dataset, task.model, task.member, task.request.variable))
            log.warning("Excluded: %s", errors[path])
        else:
            field = open_field(path)
            notes += field.notes
            entries[-1] |= {
                "inputs": json.loads(field.attributes["inputs"]),
                "synthetic": SYNTHETIC in field.attributes,
            }
    files = [entry["file"] for entry in entries if not entry["error"]]
    return {key: batch[key] for key in ("name", "kind", "tolerant", "facts")} | {
        "entries": entries,
        "notes": notes,
        "files": files,
    }


def _run_all(jobs: list[Job], processes: int, name: str) -> dict[Path, str]:
    progress: dict[str, Any] = {
        "total": len(jobs),
        "desc": f"Reading {name}",
        "unit": " runs",
        "delay": 10,
        "mininterval": 5,
    }
    if processes > 1 and len(jobs) > 1:
        # Forked workers inherit the imports. No NetCDF file is open at this point.
        with ProcessPoolExecutor(processes, mp_context=get_context("fork")) as pool:
            outcomes = list(tqdm(pool.map(_run, jobs), **progress))
    else:
        outcomes = list(tqdm(map(_run, jobs), **progress))
    return {path: error for outcome in outcomes for path, error in outcome.items()}


def _run(job: Job) -> dict[Path, str]:
    tasks, paths = map(list, zip(*job, strict=True))
    for path in paths:
        remove_partial(path.parent, _run_name(path))
    try:
        ingest(tasks, paths)
    except DataError as error:
        if len(job) == 1:
            who = tasks[0].who
            return {paths[0]: str(error) if str(error).startswith(who) else f"{who}: {error}"}
        # A fault in the years of one request must not cost the others.
        return {path: message for single in job for path, message in _run([single]).items()}
    for task, path in job:
        log.info("read %s %s %s: %s", task.model, task.member, task.request.variable, path)
        for older in path.parent.glob(f"{glob.escape(_run_name(path))}{'?' * 16}.nc"):
            if older != path:
                older.unlink(missing_ok=True)
    return {}


def _run_name(path: Path) -> str:
    return path.name.rsplit(".", 2)[0] + "."
