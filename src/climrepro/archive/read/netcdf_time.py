"""From a file's time coordinate to steps, with the repairs that the file's own evidence supports."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from climrepro.archive.read.dates import Stamps, stamps_of, units_in_a_day
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.notes import listed
from climrepro.core.time.axis import KEYS_PER_YEAR, Axis, label, make_keys

_CALENDARS = {"gregorian": "standard", "360": "360_day", "365": "noleap", "366": "all_leap", "allleap": "all_leap"}
_HOURS = [int(step[:-2]) for step in KEYS_PER_YEAR if step.endswith("hr")]
# Bounds that tools derive from mid-month stamps span 334 days of a whole year.
_WHOLE_YEAR = 325


class Timing(NamedTuple):
    """An axis with what Source says of its steps. `at_edges`: it is stamped where months meet, and has no bounds."""

    axis: Axis
    repairs: list[str]
    at_edges: bool = False
    partial: tuple[int, ...] = ()
    instants: tuple[int, ...] = ()
    season: tuple[int, ...] = ()
    bounded: bool = False

    @property
    def month_span(self) -> tuple[int, int]:
        return replace(self.axis, keys=np.delete(self.axis.keys, self.partial + self.instants)).month_span


def decode(
    values: Array, bounds: Array | None, units: str, calendar: str, step_hint: str = "", file_name: str = ""
) -> Timing:
    repairs = []
    if not values.size or not np.isfinite(values).all():
        raise DataError("its time axis is empty or has missing values. Copy or download the file again.")
    calendar = re.sub(r"^(36\d)[ _]?d(ays?)?$", r"\1", calendar.strip().lower()).replace("no_leap", "noleap")
    calendar = _CALENDARS.get(calendar, calendar)
    if not calendar:
        calendar = _calendar_from_spacing(values, units)
        if calendar != "standard":
            repairs.append(f"no calendar is stated; the spacing of the steps shows {calendar}")
    instants: Array = np.zeros(values.size, dtype=bool)
    if bounds is not None and "since" in units and _bounds_fit(values, bounds):
        bounds = np.sort(bounds)
        if (instants := bounds[:, 0] == bounds[:, 1]).any():
            bounds[instants, 0] -= np.median(np.diff(bounds[~instants]))
        if values.size > 1 and np.allclose(values, bounds[:, 1], rtol=0, atol=1e-6):
            repairs.append("steps are stamped at their end; the dates come from the middle of the time bounds")
        values = bounds.mean(axis=1)
    elif bounds is not None:
        repairs += ["the time bounds do not fit the stamps, and were not used"] * bool(np.ptp(bounds, axis=-1).any())
        bounds = None
    stamps, repair = stamps_of(values, units, calendar)
    repairs += [repair] if repair else []
    spacing = np.diff(np.unique(stamps.elapsed))
    lengths = None if bounds is None else np.diff(bounds)[:, 0] / units_in_a_day(units)
    step = _step(
        spacing if spacing.size or lengths is None else lengths, step_hint or _named_step(stamps, units, file_name)
    )
    keys = make_keys(step, stamps.year, stamps.month, stamps.day, stamps.hour)
    # Model years before 1582 must not lose the ten days of the calendar reform.
    axis = Axis(step, keys, "proleptic_gregorian" if calendar == "standard" and stamps.year.max() > 1582 else calendar)
    timing = Timing(
        axis, repairs, stamps.at_month_start and bounds is None, (), tuple(np.flatnonzero(instants).tolist())
    )
    if bounds is None and step == "year" != step_hint and stamps.has_days:
        day = 100 * stamps.month + stamps.day
        # Tools stamp an annual mean at the start, the middle or the end of its year.
        if ((day > 102) & (day < 615) | (day > 718) & (day < 1215)).mean() > 0.5:
            raise DataError(
                f"it has one step a year, stamped in month {stamps.month[-1]} and without bounds, "
                "which may be a season. If they are annual means, set `time_step: year` for the dataset. Else add "
                "time bounds, or use months."
            )
    timing = timing._replace(bounded=bounds is not None)
    if bounds is None or step not in ("month", "year"):
        return timing
    return _with_coverage(timing, bounds, units, calendar, step_hint == step)


def _with_coverage(timing: Timing, bounds: Array, units: str, calendar: str, step_is_stated: bool) -> Timing:
    """Obey bounds that show steps to be seasons, running means, or a part of their year or month."""
    axis, day = timing.axis, units_in_a_day(units)
    lengths = np.diff(bounds)[:, 0] / day
    usual = int(np.argsort(lengths)[lengths.size // 2])
    if lengths[usual] > {"month": 45, "year": 400}[axis.step]:
        raise DataError(
            f"its steps are one {axis.step} apart, but by their bounds each covers {lengths[usual]:.0f} days. Running "
            "means cannot be analysed: use the data from which they were made."
        )
    if lengths[usual] < 10 and not step_is_stated:
        raise DataError(
            f"its steps are one {axis.step} apart, but by their bounds each covers only {lengths[usual]:g} days. "
            f"If they are means of the whole {axis.step}, set `time_step: {axis.step}` for the dataset."
        )
    # Some models give whole months bounds of 20 days.
    partial = lengths < (0.5 * lengths[usual] if axis.step == "month" else min(_WHOLE_YEAR, 0.9 * lengths[usual]))
    if axis.step == "year" and lengths[usual] >= 20:
        # A few days beyond a month's edge do not count.
        inner = stamps_of((bounds + np.array([3, -3]) * day).ravel(), units, calendar)[0]
        first, last = make_keys("month", inner.year, inner.month, inner.day).reshape(-1, 2).T
        at_edges = inner.day.reshape(-1, 2)[usual] * [1, -1] < [7, -23]
        season = tuple(month % 12 + 1 for month in range(first[usual], last[usual] + 1))
        near_january = season[0] == 1 or (season[0] in (12, 2) and len(season) != 12)
        loosely_dated = lengths[usual] >= _WHOLE_YEAR and near_january
        if at_edges[0] != at_edges[1] and not loosely_dated:
            if not step_is_stated:
                raise DataError(
                    f"it has one step a year, but by its bounds each covers {lengths[usual]:.0f} days that are no "
                    "whole months. If they are annual means, set `time_step: year` for the dataset."
                )
            timing.repairs.append("the time bounds cover no whole months, and the steps were read as annual means")
        elif not loosely_dated:
            partial |= first % 12 != first[usual] % 12
            # A season belongs to the year of its first month.
            timing = timing._replace(
                axis=replace(axis, keys=np.where(partial, axis.keys, first // 12)), season=season[:12]
            )
    if partial.any():
        dates = listed(label(axis.step, key) for key in axis.keys[partial])
        timing.repairs.append(f"by its time bounds, {dates} covers only a part of a step, and was dropped")
    return timing._replace(partial=tuple(np.flatnonzero(partial).tolist()))


def _named_step(stamps: Stamps, units: str, file_name: str) -> str:
    """For a single stamp: what its units, or the dates in its file's name, say of its length."""
    if "since" not in units:
        return (
            "" if stamps.has_days else "month" if re.search("%m|mm", units.lower()) or stamps.month[0] > 1 else "year"
        )
    month = rf"(?<!\d){stamps.year[0]:04d}[-_.]?{stamps.month[0]:02d}"
    if re.search(rf"{month}(?![-_.]?\d\d)|{month}01(00)?[-_]{month}(2[89]|3[01])", file_name):
        return "month"
    return (
        "day"
        if re.search(rf"{month}[-_.]?{stamps.day[0]:02d}(?![-_.T]?\d)", file_name)
        and stamps.day[0] not in (1, 14, 15, 16)
        else ""
    )


def reconcile(timing: Timing, named: tuple[int, int] | None, trust: str | None) -> Timing:
    """Move a monthly axis that lies a month off the dates in the file's name."""
    axis, at_edges = timing.axis, timing.at_edges
    if axis.step != "month" or trust == "axis":
        return timing
    first, last = axis.month_span
    if named is None:
        if not (at_edges and first % 12 == 1 and last % 12 == 0):
            return timing
        raise DataError(
            "its months are stamped on the 1st from February to January without time bounds, so each stamp may "
            "mark a month's start or its end. Add the dates to the file name (_185001-200512.nc), or set "
            "`dates: axis` for the dataset if the stamps are right."
        )
    offset = named[0] - first
    if abs(offset) != 1 or named[1] - last != offset or axis.keys.size != last - first + 1:
        return timing
    stated, found = (f"{label('month', a)} to {label('month', b)}" for a, b in (named, (first, last)))
    # A single year is often a cut that was made a month off and then named by intent, so it proves nothing.
    if trust == "name" or (at_edges and offset == -1) or axis.keys.size > 12:
        moved = Axis("month", axis.keys + offset, axis.calendar)
        repair = f"the time axis runs {found}, a month off the name at both ends; moved to {stated}"
        return timing._replace(axis=moved, repairs=[*timing.repairs, repair])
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
    # CESM begins a run with one step of no length.
    return bool(
        alike
        and (widths > 0).mean() > 0.5
        and (np.abs(middles - values) <= np.maximum(widths, np.median(widths)) * 0.501).all()
    )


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
    lengths = {"day": (0.9, 1.1), "month": (19, 32), "year": (_WHOLE_YEAR, 367)}
    for step, (shortest, longest) in (lengths | {f"{n}hr": (0.93 * n / 24, 1.07 * n / 24) for n in _HOURS}).items():
        if shortest <= typical <= longest:
            return step
    if hint in lengths and not typical < 0.9 and spacing.size < 3:
        return hint
    if np.isnan(typical):
        raise DataError(
            "it has one time step and does not say what that covers. "
            "Set `time_step` for the dataset: day, month or year."
        )
    raise DataError(
        f"its steps are {typical:g} days apart. Only steps of a year, a month, a day, or {listed(_HOURS)} hours "
        "can be read: use the data from which it was made, or average it to one of these."
    )
