"""The record of what was repaired, chosen or left out on the way to a result."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from climrepro.core.errors import DataError, NotAvailable

Action = Literal["repaired", "chosen", "excluded", "left out", "noticed"]
_MAX_CAUSES = 3


class Note(NamedTuple):
    """One row of the audit table."""

    action: Action
    detail: str
    dataset: str = ""
    model: str = ""
    member: str = ""
    variable: str = ""
    file: str = ""


class NothingToWorkOn(DataError):
    """No ensemble of an analysis is left. The message gives the first few of the `causes`."""

    def __init__(self, analysis: str, notes: list[Note]) -> None:
        self.causes = [note for note in notes if note.action in ("excluded", "left out")]
        # Faults come before what is merely absent, and unreadable files, which have a variable, before other faults.
        ordered = sorted(self.causes, key=lambda note: (note.action, not note.variable))
        lines = list(dict.fromkeys(note.detail.partition("\n")[0] for note in ordered))
        more = [f"And {len(lines) - _MAX_CAUSES:,} more causes."] if len(lines) > _MAX_CAUSES else []
        first = f"{analysis} has nothing to work on, as none of `{analysis}.ensembles` can be used."
        super().__init__("\n".join([first, *lines[:_MAX_CAUSES], *more]))


@contextmanager
def optional(notes: list[Note], what: str, dataset: str = "", model: str = "") -> Iterator[None]:
    """If the data do not allow this part of a result, note why and go on."""
    try:
        yield
    except NotAvailable as error:
        notes.append(Note("left out", f"{what}: {error}", dataset, model))


def distinct(notes: Iterable[Note]) -> list[Note]:
    return list(dict.fromkeys(notes))


def listed(items: Iterable[object], limit: int = 8) -> str:
    """Items for a message, cut short if there are many."""
    names = [str(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def year_ranges(years: Iterable[int]) -> str:
    """Years as ranges: `1850-1859, 1900`."""
    runs: list[list[int]] = []
    for year in sorted(set(years)):
        if runs and year == runs[-1][1] + 1:
            runs[-1][1] = year
        else:
            runs.append([year, year])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
