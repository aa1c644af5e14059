"""Which columns of a table hold members or variables, and which only describe or summarise them."""

import re
from collections.abc import Collection
from typing import NamedTuple

from climrepro.archive.read.table_layouts import DATE_COLUMNS
from climrepro.archive.read.table_time import MONTHS
from climrepro.archive.read.text import Table
from climrepro.core.errors import DataError
from climrepro.core.notes import listed
from climrepro.core.quantities import cmip_name
from climrepro.core.settings import MONTH_LETTERS

MONTH_COLUMNS = ("month", "mon", "mo")
# In a year x member table nothing names the variable.
UNNAMED = "(table)"
_UNITS = re.compile(r"(.+?)\s*[(\[](1|.*[^\d.].*)[)\]]")
_COORDINATES = {*DATE_COLUMNS, *MONTH_COLUMNS, "day", "season", "seas", "lat", "latitude", "lon", "longitude"}
_SUMMARY = re.compile(
    r"((ens(emble)?|multi.?model)[ _-]?)?(mean|average|avg|median|min(imum)?|max(imum)?|std|sd|spread|total|sum)"
    r"|index|mmm|count",
    re.I,
)
_DERIVED = re.compile(
    r"(?<!no[ _-])(?<!un)smooth|lowess|loess|(running|moving|rolling)|(?<!un)filtered|low.?pass"
    r"|\d.?(yr|year|month)s?.?(mean|av)|percentile|quantile"
    r"|(?<![a-z])(trend|unc|err|error|stdev|stddev|sigma|lower|upper|coverage)(?![a-z])",
    re.I,
)
_SEASON_WORDS = {"winter", "spring", "summer", "autumn", "fall", "d-n"}


class Column(NamedTuple):
    """One column of values, or with `months` one for each of those months."""

    positions: tuple[int, ...]
    heading: str
    units: str | None
    variable: str = UNNAMED
    member: str = ""
    months: tuple[int, ...] = ()


class Names(NamedTuple):
    """Headings in lower case: those that the config names, that mean a variable, and that the product prefers."""

    asked: Collection[str]
    known: Collection[str]
    preferred: Collection[str]
    ignored_patterns: Collection[str]


def value_columns(table: Table, labels: Collection[int | None], names: Names) -> list[Column]:
    """The columns to read. `labels` are the positions of the date, model, experiment and member."""
    columns = []
    for position, heading in enumerate(table.header):
        if not heading and position and any(table.texts(position)):
            raise DataError(f"{table.path}: column {position + 1} holds values but has no name. Name or remove it.")
        if heading and position not in labels and heading.casefold() not in _COORDINATES:
            match = None if heading.casefold() in names.asked else _UNITS.fullmatch(heading)
            columns.append(Column((position,), *(match.groups() if match else (heading, None))))
    chosen = _variables(columns, names) or _months(columns) or _members(table, columns, names)
    for column in chosen:
        if not column.months and is_part_of_year(column.heading):
            raise part_of_year_error(table, f"the column {column.heading}")
    return chosen


def is_part_of_year(name: str) -> bool:
    initials = 3 <= len(name) < 12 and name.upper() in MONTH_LETTERS * 2
    return initials or name.casefold() in _SEASON_WORDS or name.casefold() in MONTHS


def part_of_year_error(table: Table, what: str) -> DataError:
    return DataError(
        f"{table.path}: {what} covers part of a year, and cannot stand for the year. "
        "Use monthly values, and set `season` for the analysis."
    )


def _variables(columns: list[Column], names: Names) -> list[Column]:
    named = [column for column in columns if column.heading.casefold() in names.asked]
    if not named and (preferred := [column for column in columns if column.heading.casefold() in names.preferred]):
        return preferred[:1]
    named += [column for column in columns if column.heading.casefold() in names.known and column not in named]
    return [column._replace(variable=cmip_name(column.heading)) for column in named]


def _months(columns: list[Column]) -> list[Column]:
    monthly = [column for column in columns if column.heading.casefold() in MONTHS]
    if len(monthly) < 2:
        return []
    months = tuple(MONTHS[column.heading.casefold()] for column in monthly)
    return [Column(tuple(column.positions[0] for column in monthly), "", monthly[0].units, months=months)]


def _members(table: Table, columns: list[Column], names: Names) -> list[Column]:
    numeric = [column for column in columns if not table.is_text(column.positions[0])] or columns
    if len(numeric) == 1:
        return numeric
    kept = [column for column in numeric if not _is_derived(table.header[column.positions[0]], column.heading, names)]
    if not kept:
        if numeric and all(is_part_of_year(column.heading) for column in numeric):
            raise part_of_year_error(table, "each column")
        raise choice_error(table, numeric)
    return [column._replace(member=column.heading) for column in kept]


def choice_error(table: Table, columns: list[Column]) -> DataError:
    if not columns:
        return DataError(f"{table.path}: it has no column of values. Add one beside the dates.")
    return DataError(
        f"{table.path}: any of the columns {listed(column.heading for column in columns)} may hold the values. "
        f"Name the right one for the dataset, as in `variables: {{tas: '{columns[0].heading}'}}`."
    )


def _is_derived(whole_heading: str, name: str, names: Names) -> bool:
    ignored = any(re.search(pattern, whole_heading, re.I) for pattern in names.ignored_patterns)
    return bool(ignored or _SUMMARY.fullmatch(name) or _DERIVED.search(whole_heading) or is_part_of_year(name))


def summaries_among(labels: Collection[str]) -> set[str]:
    """The labels, such as `ensmean`, that stand for a statistic of the other members."""
    found = {label for label in labels if _SUMMARY.fullmatch(label)}
    return found if set(labels) - found - {""} else set()
