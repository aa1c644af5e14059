"""Series in text tables: year x member, long tables of many models, and HadCRUT's own."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from climrepro.archive.find.names import experiment_name
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.source import Source
from climrepro.archive.read.table_time import MONTHS, table_axis
from climrepro.archive.read.text import Table, read_table
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import SERIES
from climrepro.core.quantities import QUANTITIES, cmip_name
from climrepro.core.time.axis import Axis

DATE_COLUMNS = ("year", "time", "date", "years", "yr")
LABEL_COLUMNS = {
    "model": ("model", "source_id"),
    "experiment": ("experiment", "experiment_id", "scenario"),
    "member": ("member", "member_id", "variant_label", "realization", "realisation", "run"),
}
# In a year x member table nothing names the variable.
UNNAMED = "(table)"
_SUMMARY = re.compile(r"((ens(emble)?|multi.?model)[ _-]?)?(mean|average|avg|median|min|max|std|sd|spread)|index", re.I)
_UNITS = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")


class Series(NamedTuple):
    """One column of one run, from its first value to its last."""

    model: str
    experiment: str
    member: str
    name: str
    units: str | None
    axis: Axis
    values: Array


class _Rules(NamedTuple):
    names: frozenset[str]
    ignored: tuple[str, ...]
    headerless_columns: tuple[int, ...]


def read_series(path: str, vocabulary: Vocabulary) -> list[Series]:
    """Every series in a table, parsed once however many of them a job reads."""
    file_name = Path(path).name
    products = vocabulary.products(file_name)
    spelt = (name for spellings in vocabulary.spellings(file_name).values() for s in spellings for name in s.name)
    rules = _Rules(
        frozenset(name.casefold() for name in (*QUANTITIES, *(n for n in spelt if len(n) > 1))),
        tuple(pattern for product in products for pattern in product.ignore_columns),
        tuple(product.headerless_columns for product in products if product.headerless_columns),
    )
    status = Path(path).stat() if Path(path).exists() else None
    return _parse(path, (status.st_size, status.st_ctime_ns) if status else None, rules)


def open_table(path: str, index: int, vocabulary: Vocabulary) -> Source:
    series = read_series(path, vocabulary)[index]
    return Source(
        path, series.axis, SERIES, series.units, lambda start, stop, _: series.values[start:stop].copy(), is_table=True
    )


@lru_cache(maxsize=2)
def _parse(path: str, stamp: tuple[int, int] | None, rules: _Rules) -> list[Series]:
    table = read_table(path, DATE_COLUMNS, headerless=True)
    if not table.header:
        table = _name_columns(table, rules)
    date = table.find(*DATE_COLUMNS) or 0
    month, day = (table.find(name) if table.header[date].casefold()[0] == "y" else None for name in ("month", "day"))
    axis = table_axis(table, date, month, day)
    labels = {role: table.find(*names) for role, names in LABEL_COLUMNS.items()}
    columns = _value_columns(table, {date, month, day, *labels.values()}, rules)
    runs = defaultdict(list)
    for row, cells in enumerate(table.rows):
        run = tuple("" if column is None else cells[column] for column in labels.values())
        if any(column is not None and not label for column, label in zip(labels.values(), run, strict=True)):
            raise table.fault(row, "the model, experiment or member is empty. Fill it in on every row.")
        runs[run[0], experiment_name(run[1]), run[2]].append(row)
    found = []
    for column, (member, name, units) in columns.items():
        values = np.array(table.numbers(column))
        for (model, experiment, label), rows in runs.items():
            ordered = np.array(rows)[np.argsort(axis.keys[rows], kind="stable")]
            if (filled := np.flatnonzero(~np.isnan(values[ordered]))).size:
                kept = ordered[filled[0] : filled[-1] + 1]
                steps = Axis(axis.step, axis.keys[kept], axis.calendar)
                found.append(Series(model, experiment, member or label, name, units, steps, values[kept]))
        if member and np.isnan(values).all():
            raise DataError(f"{path}: the column {member!r} is empty. Fill it in or remove it.")
    if not found:
        raise DataError(f"{path}: it holds no values. Check that the table was saved whole.")
    return found


def _name_columns(table: Table, rules: _Rules) -> Table:
    width = len(table.rows[0])
    if width != 2 and width not in rules.headerless_columns:
        raise DataError(
            f"{table.path}: its {width} columns have no names. Add a header row such as `year,r1,r2`. "
            "(HadCRUT's own text files need none while their name starts with HadCRUT.)"
        )
    return Table(table.path, ["time", "tas"], [row[:2] for row in table.rows], table.lines)


def _value_columns(table: Table, taken: set[int | None], rules: _Rules) -> dict[int, tuple[str, str, str | None]]:
    """For each column of values: its member, variable and units."""
    named = {}
    for column, heading in enumerate(table.header):
        ignored = _SUMMARY.fullmatch(heading) or any(re.search(p, heading, re.I) for p in rules.ignored)
        if not heading and column and any(table.texts(column)):
            raise DataError(f"{table.path}: column {column + 1} holds values but has no name. Name or remove it.")
        if heading and column not in taken and not (ignored and len(table.header) > 2):
            match = _UNITS.fullmatch(heading)
            named[column] = (match[1], match[2]) if match else (heading, None)
    if sum(name.casefold() in MONTHS for name, _ in named.values()) >= 12:
        raise DataError(f"{table.path}: it has a column for each month. Give each month a row, dated as 1850-01.")
    variables = {
        c: ("", cmip_name(name), units) for c, (name, units) in named.items() if name.casefold() in rules.names
    }
    if variables:
        return variables
    if table.find(*LABEL_COLUMNS["member"]) is not None or len(named) == 1:
        if len(named) != 1:
            raise DataError(
                f"{table.path}: none of its columns {', '.join(name for name, _ in named.values())} is a known "
                "variable. Name the right one under `variables` for the dataset, as in {tas: my_column}."
            )
        return {column: ("", UNNAMED, units) for column, (_, units) in named.items()}
    return {column: (name, UNNAMED, units) for column, (name, units) in named.items()}
