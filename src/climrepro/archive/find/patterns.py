"""Reporting the patterns and names in a dataset's settings that match nothing in its files."""

import re
from collections.abc import Collection, Iterator
from fnmatch import filter as matching

from climrepro.archive.find.names import natural, scenario_of
from climrepro.archive.settings import Dataset
from climrepro.core.errors import ConfigError
from climrepro.core.notes import Note, listed


def unmatched(
    name: str, settings: Dataset, runs: Collection[tuple[str, str]], files: list[str], experiments: set[str]
) -> Iterator[Note]:
    """`runs` are the models and members of all files, before any is left out."""
    models = sorted({model for model, _ in runs} - {""})
    members = sorted({member for _, member in runs} - {""}, key=natural)
    pairs = sorted(f"{model}/{member}" for model, member in runs)
    for pattern in settings.models:
        if not _hits(pattern, models):
            yield Note("left out", f"`models` lists {pattern!r}, which matches no model", name, pattern)
    known = f"; the members are {listed(members, 4)}" if members else ""
    for pattern in settings.members:
        if not _hits(pattern, members + pairs):
            yield Note("noticed", f"`members` lists {pattern!r}, which matches no member{known}", name)
    for pattern in settings.exclude:
        if _hits(pattern, models + members + pairs) or _hits(pattern, files):
            continue
        # A name that is simply absent drops nothing that the user wants dropped. A misspelt one keeps it in.
        meant = [label for label in members + pairs if _plain(label)[: len(_plain(pattern))] == _plain(pattern)]
        meant = [model for model in models if _plain(model) == _plain(pattern)] or meant
        if meant and re.search(r"\w", pattern) and (meant[0] in models + members or "/" in pattern):
            raise ConfigError(
                f"{name}: `exclude` lists {pattern!r}, which matches nothing, but the files have {meant[0]!r}. "
                f"Write {meant[0]!r} in its place, or remove it."
            )
        yield Note("noticed", f"`exclude` lists {pattern!r}, which matches no member, model or file{known}", name)
    scenarios = sorted(set(map(scenario_of, experiments)) - {""})
    if settings.scenario and settings.scenario not in scenarios:
        held = listed(scenarios) or "no scenario"
        yield Note("noticed", f"`scenario` is {settings.scenario!r}, but the files hold {held}", name)


def _hits(pattern: str, labels: list[str]) -> bool:
    return pattern in labels or bool(matching(labels, pattern))


def _plain(label: str) -> list[str]:
    """The words and numbers of a label, without case, punctuation or leading zeros."""
    return [piece.lstrip("0") for piece in re.findall(r"\d+|[^\W\d_]+", label.casefold())]
