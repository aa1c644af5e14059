"""From a file's time coordinate to steps, with the repairs that the file's own evidence supports."""

import re
from functools import lru_cache
from typing import NamedTuple

import cftime
import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.time.axis import Axis, label, make_keys

_CALENDARS = {"gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap"}
_ORIGIN = re.compile(r"\s*(\w+) since\s+(\d{1,4})(?:-(\d{1,2}))?(?:-(\d{1,2}))?(.*)", re.IGNORECASE)


class Stamps(NamedTuple):
    """Dates as arrays, with days counted evenly for judging the spacing."""

    year: Array
    month: Array
    day: Array
    elapsed: Array
    at_month_start: bool


def decode(
    values: Array, bounds: Array | None, units: str, calendar: str, step_hint: str = ""
) -> tuple[Axis, bool, list[str]]:
    """The axis, whether it is stamped at the edges of months without bounds, and the repairs made."""
    repairs = []
    if not values.size or not np.isfinite(values).all():
        raise DataError("its time axis is empty or has missing values. Copy or download the file again.")
    calendar = _CALENDARS.get(calendar.strip().lower(), calendar.strip().lower())
    if not calendar:
        calendar = _calendar_from_spacing(values, units)
        if calendar != "standard":
            repairs.append(f"no calendar is stated; the spacing of the steps shows {calendar}")
    bounded = bounds is not None and "since" in units and _bounds_fit(values, bounds)
    if bounds is not None and bounded:
        if values.size > 1 and np.allclose(values, bounds.max(axis=1), rtol=0, atol=1e-6):
            repairs.append("steps are stamped at their end; the dates come from the middle of the time bounds")
        values = bounds.mean(axis=1)
    stamps, repair = _stamps(values.astype(float).tobytes(), units, calendar)
    if repair:
        repairs.append(repair)
    spacing = np.diff(np.unique(stamps.elapsed))
    if not spacing.size and bounds is not None and bounded:
        spacing = np.diff(_stamps(np.sort(bounds[0]).astype(float).tobytes(), units, calendar)[0].elapsed)
    step = _step(spacing, step_hint or ("" if "since" in units or "%m" in units else "year"))
    keys = make_keys(step, stamps.year, stamps.month, stamps.day)
    # Model years before 1582 must not lose the ten days of the calendar reform.
    axis = Axis(step, keys, "proleptic_gregorian" if calendar == "standard" and stamps.year.max() > 1582 else calendar)
    return axis, stamps.at_month_start and not bounded, repairs


def reconcile(axis: Axis, at_edges: bool, named: tuple[int, int] | None, trust: str | None) -> tuple[Axis, list[str]]:
    """Move a monthly axis that lies a month off the dates in the file's name."""
    if axis.step != "month" or trust == "axis":
        return axis, []
    first, last = axis.month_span
    if named is None:
        if not (at_edges and first % 12 == 1 and last % 12 == 0):
            return axis, []
        raise DataError(
            "its months are stamped on the 1st from February to January without time bounds, so each stamp may "
            "mark a month's start or its end. Add the dates to the file name (_185001-200512.nc), or set "
            "`dates: axis` for the dataset if the stamps are right."
        )
    offset = named[0] - first
    if abs(offset) != 1 or named[1] - last != offset or axis.keys.size != last - first + 1:
        return axis, []
    stated, found = (f"{label('month', a)} to {label('month', b)}" for a, b in (named, (first, last)))
    # A single year is often a cut that was made a month off and then named by intent, so it proves nothing.
    if trust == "name" or (at_edges and offset == -1) or axis.keys.size > 12:
        moved = Axis("month", axis.keys + offset, axis.calendar)
        return moved, [f"the time axis runs {found}, a month off the name at both ends; moved to {stated}"]
    raise DataError(
        f"its name says {stated} but its time axis runs {found}, and either may be right. "
        "Set `dates: axis` or `dates: name` for the dataset."
    )


def _bounds_fit(values: Array, bounds: Array) -> bool:
    if bounds.shape != (values.size, 2) or not np.isfinite(bounds).all():
        return False
    widths = np.abs(bounds[:, 1] - bounds[:, 0])
    middles = bounds.mean(axis=1)
    alike = np.unique(middles).size == np.unique(values).size
    return bool(alike and (widths > 0).all() and (np.abs(middles - values) <= widths * 0.501).all())


def _calendar_from_spacing(values: Array, units: str) -> str:
    """Monthly or annual stamps that repeat every 365 or 360 days through a leap cycle have no leap years."""
    if units.lower().startswith("days since") and values.size > 1:
        lag = 12 if 27 < np.median(np.diff(values)) < 32 else 1
        if values.size > 9 * lag:
            for calendar, length in (("noleap", 365), ("360_day", 360)):
                if np.allclose(values[lag:] - values[:-lag], length, rtol=0, atol=0.01):
                    return calendar
    return "standard"


def _step(spacing: Array, hint: str) -> str:
    typical = float(np.quantile(spacing, 0.5, method="lower")) if spacing.size else np.nan
    for step, shortest, longest in (("day", 0.9, 1.1), ("month", 19, 32), ("year", 325, 367)):
        if shortest <= typical <= longest:
            return step
    if hint in ("day", "month", "year") and not typical < 0.9 and spacing.size < 3:
        return hint
    problem = "it has one time step of unknown length" if np.isnan(typical) else f"its steps are {typical:g} days apart"
    raise DataError(f"{problem}. Only daily, monthly and annual means can be read: average it to one of these.")


@lru_cache(maxsize=16)
def _stamps(content: bytes, units: str, calendar: str) -> tuple[Stamps, str]:
    """Members share their time axis, so it is decoded once."""
    values = np.frombuffer(content)
    if origin := _ORIGIN.fullmatch(units):
        unit, year, month, day, clock = origin.groups()
        if unit.lower().rstrip("s") in ("month", "year"):
            months = int(year) * 12 + int(month or 1) - 1 + values * (12 if unit.lower()[0] == "y" else 1)
            return _from_months(months), f"time units {units!r} were read as calendar months"
        clock = re.sub(r"^-(\d\d)-(\d\d)-(\d\d)$", r" \1:\2:\3", clock)
        mended = f"{unit.lower()} since {int(year):04d}-{int(month or 1):02d}-{int(day or 1):02d}{clock}"
        unusual = not day or clock != origin[5] or int(year) == 0
        repair = f"time units {units!r} were read as {mended!r}" if unusual else ""
        return _from_offsets(values, mended, calendar, int(year) == 0), repair
    if "%Y%m%d" in units:
        whole = values.astype(int)
        year, month, day = whole // 10000, whole // 100 % 100, whole % 100
        stamps = Stamps(year, month, day, year * 365.25 + month * 30.4 + day + values % 1, False)
        return stamps, f"time units {units!r} were read as dates"
    plain_years = units.strip().lower() in ("", "1", "year", "years", "yr", "a", "year as %y.%f")
    if plain_years and (1 if len(units.strip()) > 1 else 1000) <= values.min() <= values.max() <= 9999:
        return _from_months(values * 12), ""
    raise DataError(f"its time units {units!r} cannot be read. Set them to the form 'days since 1850-01-01'.")


def _from_months(months: Array) -> Stamps:
    whole = np.floor(months + 0.05).astype(int)
    return Stamps(whole // 12, whole % 12 + 1, np.ones_like(whole), months * 30.4, False)


def _from_offsets(values: Array, units: str, calendar: str, year_zero: bool) -> Stamps:
    try:
        dates = cftime.num2date(values, units, calendar, has_year_zero=year_zero or None)
        per_day = cftime.date2num(dates[0] + (dates[0].replace(day=2) - dates[0].replace(day=1)), units) - values[0]
    except (ValueError, OverflowError, TypeError) as error:
        raise DataError(
            f"its time axis ({units!r}, calendar {calendar!r}) cannot be decoded: {error}. "
            "Mend the attributes, or set `calendar` for the dataset."
        ) from None
    year, month, day, hour = np.array([(d.year, d.month, d.day, d.hour) for d in dates]).T
    return Stamps(year, month, day, values / per_day, bool(((day == 1) & (hour == 0)).all()))
