"""What is where: each variable and member in a dataset's files, from names where those tell, else headers."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from climrepro.archive.find import names
from climrepro.archive.find.listing import TABLE_SUFFIXES, Entry, list_files
from climrepro.archive.find.netcdf_contents import netcdf_contents
from climrepro.archive.find.table_contents import table_contents
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.tables import UNNAMED
from climrepro.archive.settings import Dataset, Product, Reading
from climrepro.core.errors import DataError
from climrepro.core.fingerprints import code_hash
from climrepro.core.names import digest
from climrepro.core.notes import Note

# What each file holds, by a hash of its path, its time stamps and the settings for reading it.
Headers = dict[str, list[dict[str, Any]]]


class Part(NamedTuple):
    """One variable of one member in one file. `first` and `last` are months counted from year 0."""

    path: str
    size: int
    stamp: str
    model: str
    experiment: str
    member: str
    variable: str
    stored: str
    table: str
    grid: str
    version: int
    first: int
    last: int
    dates: str
    position: int | None
    preference: int
    terms: int
    # Known only where the header was read; else 0.
    cells: int

    @property
    def step(self) -> str:
        return names.step_of(self.table)

    @property
    def is_table(self) -> bool:
        return self.path.lower().endswith(TABLE_SUFFIXES)


@dataclass
class Catalogue:
    name: str
    settings: Dataset
    products: dict[str, Product]
    parts: list[Part] = field(default_factory=list)
    unreadable: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    headers: Headers = field(default_factory=dict)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.settings, self.products)

    @cached_property
    def by_model(self) -> dict[str, list[Part]]:
        models: dict[str, list[Part]] = {}
        for part in self.parts:
            models.setdefault(part.model, []).append(part)
        return dict(sorted(models.items(), key=lambda item: item[0].casefold()))


def build_catalogue(
    name: str, settings: Dataset, products: dict[str, Product] | None = None, known: Headers | None = None
) -> Catalogue:
    """List a dataset. Headers that are `known` from an earlier catalogue are not read again."""
    catalogue = Catalogue(name, settings, products or {})
    seen = _HeaderMemory(known or {}, catalogue)
    excluded: dict[tuple[str, str, str], None] = {}
    entries = _without_links(list_files(settings.files))
    for entry in tqdm(entries, desc=f"Cataloguing {name}", unit=" files", delay=3, leave=False):
        file_name = os.path.basename(entry.path)
        if any(fnmatchcase(file_name, pattern) for pattern in settings.exclude):
            excluded["", "", entry.path] = None
            continue
        fields = names.parse_name(file_name) | catalogue.vocabulary.name_fields(file_name) | entry.fields
        if settings.excludes(fields.get("model", ""), fields.get("member", "")):
            excluded[fields.get("model", ""), fields.get("member", ""), ""] = None
            continue
        try:
            contents = [fields] if _name_suffices(entry, fields) else seen.contents(entry, fields)
        except DataError as error:
            model, member = fields.get("model", ""), fields.get("member", "")
            catalogue.unreadable.append(Note("excluded", str(error), name, model, member, file=entry.path))
            continue
        for content in contents:
            for part in _parts(entry, content, catalogue.vocabulary, file_name):
                if settings.excludes(part.model, part.member):
                    excluded[part.model, part.member, ""] = None
                else:
                    catalogue.parts.append(part)
    absent = [m for m in settings.models if not any(fnmatchcase(found, m) for found in catalogue.by_model)]
    catalogue.notes = [Note("left out", "`models` lists it, but no file was found", name, model) for model in absent]
    catalogue.notes += [
        Note("excluded", "by the config", name, model, member, file=path) for model, member, path in excluded
    ]
    return catalogue


def _without_links(entries: list[Entry]) -> list[Entry]:
    """One entry for a file that `latest` or other links show under several folders."""
    kept: dict[tuple[object, ...], Entry] = {}
    for entry in entries:
        key = (entry.inode, os.path.basename(entry.path), *entry.fields.values())
        if key not in kept or _link_order(entry) > _link_order(kept[key]):
            kept[key] = entry
    return list(kept.values())


def _link_order(entry: Entry) -> tuple[int, bool]:
    return names.version_of(str(Path(entry.path).parent)), "latest" not in Path(entry.path).parts


def _name_suffices(entry: Entry, fields: dict[str, Any]) -> bool:
    if "table" not in fields and (dates := re.fullmatch(r"(\d{6}|\d{8})-\d+", fields.get("dates", ""))):
        fields["table"] = "mon" if len(dates[1]) == 6 else "day"
    dated = names.month_span(fields.get("dates", "")) or names.step_of(fields.get("table", "")) == "fixed"
    complete = {"variable", "table", "member"} <= fields.keys()
    return bool(dated) and complete and not entry.path.lower().endswith(TABLE_SUFFIXES)


def _parts(entry: Entry, content: dict[str, Any], vocabulary: Vocabulary, file_name: str) -> Iterator[Part]:
    first, last = content.get("span") or names.month_span(content.get("dates", "")) or (0, 0)
    named = content["variable"]
    if named == UNNAMED:
        named = next(iter(vocabulary.reading.variables or vocabulary.reading.units), "tas")
    renamed = vocabulary.reading.variables.get(named, [])
    if "span" not in content and len(renamed) == 1:
        named = renamed[0]  # A CMIP-style name on a file that stores the variable under another.
    for variable, preference, spelling in vocabulary.meanings(named, file_name):
        yield Part(
            *entry[:3],
            content.get("model", ""),
            names.experiment_name(content.get("experiment", "")),
            content.get("member", ""),
            variable,
            content.get("stored", named),
            content["table"],
            content.get("grid", ""),
            names.version_of(os.path.dirname(entry.path)),
            first,
            last,
            content.get("dates", ""),
            content.get("position"),
            preference,
            len(spelling.name),
            content.get("cells", 0),
        )


class _HeaderMemory:
    """Headers read in earlier runs, so that a changed file costs one look and the others none."""

    def __init__(self, known: Headers, catalogue: Catalogue) -> None:
        self._known, self._catalogue = known, catalogue
        settings = catalogue.settings.model_dump(mode="json", include=set(Reading.model_fields))
        products = {name: product.model_dump(mode="json") for name, product in catalogue.products.items()}
        self._context = digest(settings, products, code_hash(__name__))

    def contents(self, entry: Entry, fields: dict[str, str]) -> list[dict[str, Any]]:
        key = digest(entry[:3], fields, self._context)
        read = table_contents if entry.path.lower().endswith(TABLE_SUFFIXES) else netcdf_contents
        self._catalogue.headers[key] = self._known.get(key) or list(
            read(entry.path, fields, self._catalogue.vocabulary)
        )
        return self._catalogue.headers[key]
