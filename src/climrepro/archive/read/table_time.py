"""The date column of a table, in the spellings that people and spreadsheets use."""

import calendar
import re
from typing import NamedTuple

import numpy as np

from climrepro.archive.read.text import Table
from climrepro.archive.settings import Reading
from climrepro.core.arrays import Array
from climrepro.core.time.axis import Axis, full_axis, make_keys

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
# The month and day on which annual means are stamped: the start, the middle and the end of the year.
_ANNUAL_STAMPS = {(1, 1), (6, 30), (7, 1), (7, 2), (12, 30), (12, 31)}


class Dates(NamedTuple):
    """The date of each row. A month or day that the table does not give is 0."""

    year: Array
    month: Array
    day: Array
    notes: list[str]


def table_dates(table: Table, date: int, month: int | None = None, day: int | None = None) -> Dates:
    """From a date column, or from year, month and day columns."""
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
            parsed[text] = {name: part for name, part in match.groupdict().items() if part}
    fields = [parsed[text] for text in texts]
    notes = _settle_day_and_month(table, fields) + _settle_fractions(table, list(parsed.values()))
    numbers = {text: _numbers(found) for text, found in parsed.items()}
    year, months, days = np.array([numbers[text] for text in texts]).T
    if (wrong := np.flatnonzero((months < 0) | (months > 12) | (days < 0) | (days > 31))).size:
        raise table.fault(int(wrong[0]), f"{texts[wrong[0]]!r} is not a date. Write it as 1850-01-31.")
    return Dates(year, months, days, notes)


def run_axis(table: Table, dates: Dates, rows: Array, reading: Reading) -> tuple[Axis, list[str]]:
    """The step of each row of one run, and what was inferred on the way."""
    year, month, day = dates.year[rows], dates.month[rows], dates.day[rows]
    if month.any() and not month.all():
        raise table.fault(int(rows[month == 0][0]), "a year stands among months. Remove the row, or add its month.")
    step, notes = _step(table, int(rows[0]), year, month, day, reading.time_step), list(dates.notes)
    if step == "year" and month.any():
        notes.append("one date in each year was read as that year's mean")
    name = reading.calendar or (_calendar(year, month, day) if step == "day" else "proleptic_gregorian")
    if not reading.calendar and name != "proleptic_gregorian":
        notes.append(f"the calendar is {name}, by the length of February")
    axis = Axis(step, make_keys(step, year, month, day), name)
    if step == "day" and (wrong := ~np.isin(axis.keys, full_axis(step, *axis.month_span, name).keys)).any():
        problem = f"the {name} calendar has no such day. Correct it, or set `calendar` for the dataset."
        raise table.fault(int(rows[wrong][0]), problem)
    return axis, notes


def _numbers(found: dict[str, str]) -> tuple[int, int, int]:
    """Year, month and day, with 0 for one that is not given and -1 for one that cannot be."""
    month, day = (
        0 if text is None else (int(text) if text.isdecimal() else MONTHS.get(text.casefold())) or -1
        for text in (found.get("month"), found.get("day"))
    )
    return int(found["year"]), month, day


def _settle_day_and_month(table: Table, fields: list[dict[str, str]]) -> list[str]:
    """In 01/02/1850, the day is the field that passes 12, or else the one that never changes."""
    rows = [row for row, found in enumerate(fields) if "one" in found]
    if not rows:
        return []
    one, other = ({int(fields[row][name]) for row in rows} for name in ("one", "other"))
    if max(one) > 12 or (max(other) <= 12 and len(one) == 1 and (len(other) == 12 or _is_annual(other, one))):
        day, month = "one", "other"
    elif max(other) > 12 or (len(other) == 1 and (len(one) == 12 or _is_annual(one, other))):
        day, month = "other", "one"
    else:
        raise table.fault(rows[0], "the dates may be day/month or month/day. Write them as 1850-01-31.")
    for row in rows:
        fields[row] |= {"day": fields[row][day], "month": fields[row][month]}
    return [f"the dates were read as {'day/month' if day == 'one' else 'month/day'}/year"]


def _is_annual(months: set[int], days: set[int]) -> bool:
    return all((month, day) in _ANNUAL_STAMPS for month in months for day in days)


def _settle_fractions(table: Table, fields: list[dict[str, str]]) -> list[str]:
    """1850.042 is a decimal year, 1850.5 a whole one, and 1850.01 to 1850.12 count months."""
    values = [float("0." + found.get("fraction", "0")) for found in fields]
    if not any(values) or all(abs(value - 0.5) < 0.01 for value in values):
        return []
    if len(set(values)) > 40:
        raise table.fault(0, "decimal years finer than months cannot be read. Write dates as 1850-01-31.")
    counts_months = len(set(values)) > 2 and max(values) <= 0.12
    for found, value in zip(fields, values, strict=True):
        found.setdefault("month", str(round(value * 100) if counts_months else int(value * 12 + 0.05) + 1))
    return ["the digits after the year were read as " + ("the month" if counts_months else "a fraction of it")]


def _step(table: Table, row: int, year: Array, month: Array, day: Array, stated: str | None) -> str:
    if not month.any():
        return "year"
    months = np.unique(make_keys("month", year, month, day))
    if day.all() and np.unique(make_keys("day", year, month, day)).size > 1.5 * months.size:
        return "day"
    apart = np.diff(months).min(initial=12)
    if stated == "month" or (stated == "day" and day.all()):
        return stated
    if apart >= 11 and (stated == "year" or set(zip(month.tolist(), day.tolist(), strict=True)) <= _ANNUAL_STAMPS):
        return "year"
    if apart > 1 and months.size > 1:
        if_annual = ", or set `time_step: year` for the dataset if they are annual means" if apart >= 11 else ""
        raise table.fault(
            row,
            f"the rows lie {apart} months or more apart, so each may be a month, a season or a year. "
            f"Give every month{if_annual}.",
        )
    return "month"


def _calendar(year: Array, month: Array, day: Array) -> str:
    if ((month == 2) & (day == 30)).any():
        return "360_day"
    in_leap_years = np.isin(year, [each for each in np.unique(year) if calendar.isleap(each)])
    has_leap_day, passes_it = ((month == 2) & (day == 29)).any(), (in_leap_years & (month == 3) & (day == 1)).any()
    reaches_it = (in_leap_years & (month == 2) & (day == 28)).any()
    return "noleap" if reaches_it and passes_it and not has_leap_day else "proleptic_gregorian"
