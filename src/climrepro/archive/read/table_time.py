"""The date column of a table, in the spellings that people and spreadsheets use."""

import calendar
import re

import numpy as np

from climrepro.archive.read.text import Table
from climrepro.core.arrays import Array
from climrepro.core.time.axis import Axis, make_keys

MONTHS = {
    name.casefold(): n for names in (calendar.month_abbr, calendar.month_name) for n, name in enumerate(names) if n
}
_FORMS = [
    re.compile(form + r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M|Z|\+00:00)?)?")
    for form in (
        r"(?P<year>\d{1,4})(?:[.,]0*)?",
        r"(?P<year>\d{4})[.,](?P<fraction>\d+)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)?",
        r"(?P<year>\d{4})[-/ ](?P<month>\d\d?|[A-Za-z]+)(?:[-/ ](?P<day>\d\d?))?",
        r"(?P<year>\d{4})\.(?P<month>\d\d?)\.(?P<day>\d\d?)",
        r"(?:(?P<day>\d\d?)[-. ]+)?(?P<month>[A-Za-z]+)[-., ]+(?P<year>\d{4})",
        r"(?P<month>[A-Za-z]+) (?P<day>\d\d?),? (?P<year>\d{4})",
        r"(?P<month>\d\d?)[-/.](?P<year>\d{4})",
        r"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
    )
]


def table_axis(table: Table, date: int, month: int | None = None, day: int | None = None) -> Axis:
    """The step of each row, from a date column, or from year, month and day columns."""
    texts = table.texts(date)
    for extra in (month, day):
        if extra is not None:
            texts = [f"{text.zfill(4)}-{cell}" for text, cell in zip(texts, table.texts(extra), strict=True)]
    parsed = {}
    for row, text in enumerate(texts):
        if text not in parsed:
            match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
            if match is None:
                raise table.fault(row, f"{text!r} is not a date. Write 1850, 1850-01 or 1850-01-31, or remove the row.")
            parsed[text] = match.groupdict()
    fields = [parsed[text] for text in texts]
    _settle_day_and_month(table, fields)
    _settle_fractions(table, fields)
    year, months, days = np.array([_numbers(found) for found in fields]).T
    if (wrong := np.flatnonzero((months < 1) | (months > 12) | (days < 1) | (days > 31))).size:
        raise table.fault(int(wrong[0]), f"{texts[wrong[0]]!r} is not a date. Write it as 1850-01-31.")
    step = _step(year, months, days)
    return Axis(step, make_keys(step, year, months, days), _calendar(step, year, months, days))


def _numbers(found: dict[str, str]) -> tuple[int, int, int]:
    month = found.get("month") or "1"
    return (
        int(found["year"]),
        int(month) if month.isdecimal() else MONTHS.get(month.casefold(), 0),
        int(found.get("day") or 1),
    )


def _settle_day_and_month(table: Table, fields: list[dict[str, str]]) -> None:
    """In 01/02/1850, the day is the field that passes 12, or else the one that never changes."""
    rows = [row for row, found in enumerate(fields) if "one" in found]
    if not rows:
        return
    one, other = ({int(fields[row][name]) for row in rows} for name in ("one", "other"))
    if max(one) > 12 or (max(other) <= 12 and len(one) == 1 and len(other) in (1, 12)):
        day, month = "one", "other"
    elif max(other) > 12 or (len(other) == 1 and len(one) == 12):
        day, month = "other", "one"
    else:
        raise table.fault(rows[0], "the dates may be day/month or month/day. Write them as 1850-01-31.")
    for row in rows:
        fields[row] |= {"day": fields[row][day], "month": fields[row][month]}


def _settle_fractions(table: Table, fields: list[dict[str, str]]) -> None:
    """1850.042 is a decimal year, but 1850.01 to 1850.12 count months."""
    fractions = {id(found): found for found in fields if "fraction" in found}.values()
    values = {float("0." + found["fraction"]) for found in fractions}
    counts_months = len(values) > 2 and max(values) <= 0.12
    for found in fractions:
        value = float("0." + found["fraction"])
        found["month"] = str(round(value * 100) if counts_months else int(value * 12 + 0.05) + 1)
    if len(values) > 40:
        raise table.fault(0, "decimal years finer than months cannot be read. Write dates as 1850-01-31.")


def _step(year: Array, month: Array, day: Array) -> str:
    days, months = (np.unique(make_keys(step, year, month, day)).size for step in ("day", "month"))
    if days > 1.5 * months:
        return "day"
    return "month" if months > 1.5 * np.unique(year).size else "year"


def _calendar(step: str, year: Array, month: Array, day: Array) -> str:
    february = day[(month == 2) & (year % 4 == 0)]
    if step != "day" or not february.size or february.max() == 29:
        return "proleptic_gregorian"
    return "360_day" if february.max() == 30 else "noleap"
