"""An analysis's plan: its groups of tasks, cut into batches of one job each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from climrepro.archive.catalogue import Catalogue
from climrepro.archive.holdings import Holdings, models_of
from climrepro.archive.request import Task
from climrepro.errors import DataError
from climrepro.fingerprints import code_hash
from climrepro.jobs import log
from climrepro.notes import Note, distinct
from climrepro.paths import digest, slug, write_json

# Enough work to make a job's start-up negligible, and little enough to spread over a cluster.
BATCH_BYTES = 8_000_000_000


@dataclass
class Group:
    """What one job of an analysis reads: an ensemble, or an observational product.

    In a `tolerant` group a task that fails is listed, and does not stop the run.
    """

    name: str
    kind: str
    tasks: list[Task] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    tolerant: bool = False
    facts: dict[str, Any] = field(default_factory=dict)
    # The kinds of figure that these data allow, and the memory that analysing them takes.
    offers: set[str] = field(default_factory=set)
    memory_mb: int = 0


def ensemble_groups(catalogues: list[Catalogue], fill: Callable[[Holdings, Group], None]) -> Iterator[Group]:
    """A group for each model, which `fill` gives its tasks. Of many models, a bad one is left out."""
    holdings = [model for catalogue in catalogues for model in models_of(catalogue)]
    names = [model.model if model.one_of_many else model.catalogue.name for model in holdings]
    for name, model in zip(names, holdings, strict=True):
        catalogue = model.catalogue
        group = Group(
            model.title if names.count(name) > 1 or not name else name, "ensemble", tolerant=model.one_of_many
        )
        try:
            if broken := [note.detail for note in catalogue.unreadable if note.model == model.model]:
                raise DataError(broken[0])
            fill(model, group)
        except DataError as error:
            if not group.tolerant:
                raise
            group.tasks, group.offers = [], set()
            model.note("excluded", str(error))
            log.warning("Excluded: %s", error)
        others = [
            note
            for note in catalogue.notes + catalogue.unreadable
            if note.model == model.model or note.model not in catalogue.by_model
        ]
        group.notes += others + model.notes
        yield group


def write_plan(path: Path, groups: list[Group]) -> None:
    """Write a small index for the Snakefile, and beside it a file of tasks for each batch."""
    code = code_hash("climrepro.archive.ingest")
    index: dict[str, Any] = {}
    for group in groups:
        key = slug(group.name) if group.kind == "ensemble" else f"{slug(group.name)}@{group.kind}"
        index[key] = {"name": group.name, "kind": group.kind, "memory_mb": group.memory_mb, "batches": {}}
        for number, tasks in enumerate(_batches(group.tasks)):
            content = {
                "name": group.name,
                "kind": group.kind,
                "tolerant": group.tolerant,
                "facts": group.facts,
                "notes": distinct(group.notes) if number == 0 else [],
                "tasks": [task.to_json() for task in tasks],
                "files": [task.cache_name(code) for task in tasks],
            }
            write_json(path.with_suffix("") / f"{key}.{number}.json", content)
            index[key]["batches"][f"{key}.{number}"] = {"digest": digest(content), "bytes": _size(tasks)}
    write_json(path, index)


def _size(tasks: list[Task]) -> int:
    return sum({part.path: part.size for task in tasks for part in task.parts}.values())


def _batches(tasks: list[Task]) -> list[list[Task]]:
    batches: list[list[Task]] = [[]]
    sizes: dict[str, int] = {}
    order = {run: n for n, run in enumerate(dict.fromkeys((task.model, task.member) for task in tasks))}
    for _, run in groupby(sorted(tasks, key=lambda t: order[t.model, t.member]), lambda t: (t.model, t.member)):
        if sum(sizes.values()) >= BATCH_BYTES:
            batches.append([])
            sizes = {}
        for task in run:
            batches[-1].append(task)
            sizes |= {part.path: part.size for part in task.parts}
    return batches
