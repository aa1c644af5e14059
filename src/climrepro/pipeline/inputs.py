"""What an analysis gets from ingest: the cache files of a group, as labelled arrays."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr

from climrepro.archive.arrays import stack_members
from climrepro.archive.find.tasks import Task
from climrepro.archive.reduce.cache import is_sound, open_cached
from climrepro.archive.reduce.filling import fill_cache
from climrepro.core.errors import DataError, NotAvailable
from climrepro.core.notes import Note
from climrepro.core.threads import ahead
from climrepro.pipeline.jobs import Job
from climrepro.pipeline.packs import read_file
from climrepro.pipeline.steps import cache_folder


class Entry(NamedTuple):
    path: Path
    task: Task
    error: str | None


@dataclass
class Inputs:
    """A task's role is `<purpose>/<variable>`, where the purpose is a grid, an event, a run or a predictor."""

    name: str
    kind: str
    tolerant: bool
    facts: dict[str, Any]
    entries: list[Entry] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    threads: int = 1

    def variables(self, purpose: str, model: str | None = None, dataset: str | None = None) -> dict[str, xr.DataArray]:
        roles: dict[str, list[Entry]] = {}
        for entry in self.entries:
            own, _, variable = entry.task.role.rpartition("/")
            if own == purpose and model in (None, entry.task.model) and dataset in (None, entry.task.dataset):
                roles.setdefault(variable, []).append(entry)
        return {variable: self._array(entries) for variable, entries in roles.items()}

    def datasets(self, purpose: str) -> list[str]:
        return list(dict.fromkeys(e.task.dataset for e in self.entries if e.task.role.rpartition("/")[0] == purpose))

    def _array(self, entries: list[Entry]) -> xr.DataArray:
        if failed := [entry.error for entry in entries if entry.error]:
            raise NotAvailable(failed[0])
        # A file may have been damaged since it was made.
        sound = ahead((partial(is_sound, entry.path) for entry in entries), self.threads)
        if errors := fill_cache({entry.path: entry.task for entry, ok in zip(entries, sound, strict=True) if not ok}):
            raise DataError(next(iter(errors.values())))
        task = entries[0].task
        members = {entry.task.member for entry in entries} - {""}
        notes = [
            note
            for note in self.notes
            if note.variable in ("", task.request.variable) and note.model in ("", task.model)
            # A member that is here was excluded from something else.
            if not (note.action == "excluded" and note.member in members)
        ]
        array = stack_members(self.name, [open_cached(entry.path) for entry in entries], notes, dataset=task.dataset)
        array = array.assign_attrs(self.facts.get("attributes", {}) if self.kind == "observations" else {})
        return array.isel(member=0, drop=True) if task.request.step == "fixed" else array


def load_inputs(job: Job) -> list[Inputs]:
    """The groups that the job's batches make up."""
    groups: dict[tuple[str, str], Inputs] = {}
    folder = cache_folder(job.results, job.analysis)
    for pack in (pack for pack in job.inputs if pack.name.startswith("read.")):
        batch = json.loads(read_file(pack, "manifest"))
        name, kind = batch["name"], batch["kind"]
        group = groups.setdefault(
            (name, kind), Inputs(name, kind, batch["tolerant"], batch["facts"], threads=job.threads)
        )
        for (file, task), error in zip(batch["tasks"], batch["errors"], strict=True):
            group.entries.append(Entry(folder / file, Task.from_json(task), error))
        group.notes += [Note(*note) for note in batch["notes"]]
    return list(groups.values())
