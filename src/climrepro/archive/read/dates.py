"""The numbers of a NetCDF time coordinate as dates."""

import re
from functools import lru_cache
from typing import NamedTuple

import cftime
import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.units import conversion

_ORIGIN = re.compile(r"\s*(\w+) (?:since|after|from)\s+(\d{1,4})(?:-(\d{1,2}))?(?:-(\d{1,2}))?(.*)", re.IGNORECASE)
_PLAIN_YEARS = re.compile(r"1?|y(ea)?rs?( a\.?d\.?)?|a|year as %y\.%f|yyyy(\.fraction.*)?|decimal[ _]years?")
_JULIAN_DAY_OF_1970 = 2_440_587.5


class Stamps(NamedTuple):
    """Dates as arrays, with days counted evenly for judging the spacing."""

    year: Array
    month: Array
    day: Array
    hour: Array
    elapsed: Array
    at_month_start: bool = False
    has_days: bool = True


def stamps_of(values: Array, units: str, calendar: str) -> tuple[Stamps, str]:
    """The dates, and how unusual units were read."""
    return _stamps(values.astype(float).tobytes(), units, calendar)


def units_in_a_day(units: str) -> float:
    unit = units.split()[0].lower()
    return (conversion("day", {"hrs": "hour", "mins": "minute", "secs": "second"}.get(unit, unit)) or (1.0,))[0]


@lru_cache(maxsize=16)
def _stamps(content: bytes, units: str, calendar: str) -> tuple[Stamps, str]:
    """Members share their time axis, so it is decoded once."""
    values, plain = np.frombuffer(content), units.strip().lower()
    if origin := _ORIGIN.fullmatch(units):
        unit, year, month, day, clock = origin.groups()
        if unit.lower().rstrip("s") in ("month", "year"):
            months = int(year) * 12 + int(month or 1) - 1 + values * (12 if unit.lower()[0] == "y" else 1)
            return _from_months(months), f"time units {units!r} were read as calendar months"
        clock = re.sub(r"^-(\d\d)-(\d\d)-(\d\d)$", r" \1:\2:\3", clock)
        clock = re.sub(
            r"(:\d\d(?:\.\d+)?) *[-+]\d\d?(:?\d\d)?$", r"\1", clock
        )  # Days and months are those of its time zone.
        mended = f"{unit.lower()} since {int(year):04d}-{int(month or 1):02d}-{int(day or 1):02d}{clock}"
        unusual = not day or clock != origin[5] or int(year) == 0
        repair = f"time units {units!r} were read as {mended!r}" if unusual else ""
        return _from_offsets(values, mended, calendar, int(year) == 0), repair
    if plain == "julian_day":
        return _from_offsets(values - _JULIAN_DAY_OF_1970, "days since 1970-01-01", "standard", False), ""
    if _PLAIN_YEARS.fullmatch(plain) and (1 if len(plain) > 1 else 1000) <= values.min() <= values.max() <= 9999:
        return _from_months(values * 12), ""
    digits = re.search(r"yyyy-?mm(-?dd)?(-?hh)?|%y%m(%d)?", plain)
    # Without units, six or more digits that all make valid dates can be nothing else.
    pairs = sum(map(bool, digits.groups())) if digits else {6: 0, 8: 1, 10: 2}.get(len(str(int(values[0]))))
    if pairs is not None and (digits or plain in ("", "1")) and (stamps := _from_digits(values, pairs)):
        return stamps, f"time units {units!r} were read as dates of the form {'YYYYMMDDHH'[: 6 + 2 * pairs]}"
    raise DataError(
        f"its time values ({values[0]:.10g} and on, in {units!r}) cannot be read as dates. Give the file a time "
        "axis in the form 'days since 1850-01-01'."
    )


def _from_digits(values: Array, pairs: int) -> Stamps | None:
    """`pairs` of digits follow the month."""
    whole = values.astype(int) * 100 ** (2 - pairs)
    year, month, day, hour = whole // 10**6, whole // 10**4 % 100, whole // 100 % 100 + (not pairs), whole % 100
    if not ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (hour < 24)).all():
        return None
    hours = hour + 24 * (values % 1) * (pairs == 1)
    elapsed = year * 365.25 + month * 30.4 + day + hours / 24
    return Stamps(year, month, day, (hours + 0.01).astype(int), elapsed, has_days=pairs > 0)


def _from_months(months: Array) -> Stamps:
    whole = np.floor(months + 0.05).astype(int)
    return Stamps(whole // 12, whole % 12 + 1, np.ones_like(whole), np.zeros_like(whole), months * 30.4, has_days=False)


def _from_offsets(values: Array, units: str, calendar: str, year_zero: bool) -> Stamps:
    # Single precision can put a stamp just before its hour. But daily means stamped 23:59:59 stay in their day.
    nudge = units_in_a_day(units) / 288 * (values.size > 1 and abs(values[1] - values[0]) < 0.9 * units_in_a_day(units))
    try:
        dates = cftime.num2date(values + nudge, units, calendar, has_year_zero=year_zero or None)
    except (ValueError, OverflowError, TypeError) as error:
        raise DataError(
            f"its time axis ({units!r}, calendar {calendar!r}) cannot be decoded: {error}. "
            "Mend the attributes, or set `calendar` for the dataset."
        ) from None
    year, month, day, hour = np.array([(d.year, d.month, d.day, d.hour) for d in dates]).T
    return Stamps(year, month, day, hour, values / units_in_a_day(units), bool(((day == 1) & (hour == 0)).all()))
