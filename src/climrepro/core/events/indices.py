"""From a variable to an index: running sums, the statistic of a month, season or year, and lags.

Each is a field again, whose values are made when they are read. An index is missing where one of its days is.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from climrepro.core.arrays import Array, mean_of_valid
from climrepro.core.errors import NotAvailable
from climrepro.core.events.amounts import mm_per_day, units_of_index
from climrepro.core.events.definitions import Index
from climrepro.core.events.wording import words
from climrepro.core.fields import Field
from climrepro.core.settings import ANNUAL, Period
from climrepro.core.threads import ahead
from climrepro.core.time.axis import KEYS_PER_YEAR, Axis, full_axis
from climrepro.core.time.means import day_weighted_mean

_BLOCK_VALUES = 10_000_000


def index_of(field: Field, index: Index, lag: int = 0, warm_season: Array | None = None, calendar: str = "") -> Field:
    """`lag` is in steps of the index's period. `warm_season` is each cell's first month, 0 to 11.

    A sum over days is scaled to the days that its period has in `calendar`, if one is given.
    """
    step = index.step(field.axis.step == "day")
    if KEYS_PER_YEAR[field.axis.step] < KEYS_PER_YEAR[step]:
        raise NotAvailable(
            f"{field.name} has one value a {field.axis.step}, and its {words(index, step)} needs {step}s"
        )
    units, to_mm = units_of_index(index, field.units), mm_per_day(field.name, field.units)
    field = field if step == "day" else field.in_steps("month")
    if index.running_days > 1:
        field = _running(field, index.running_days, (to_mm or 1) if index.running_sum > 1 else 1 / index.running_mean)
    if index.period != "day" and (index.period, index.statistic) != (field.axis.step, "mean"):
        field = _by_period(field, index, to_mm, warm_season, calendar)
    return replace(_lagged(field, lag), units=units, attrs={**field.attrs, "made_of": step})


def warm_season_start(tas: Field, years: Period, threads: int = 1) -> Array:
    """In each cell the first, 0 to 11, of the three consecutive months with the highest mean over all members."""

    def cycle_of(member: int) -> Array:
        return mean_of_valid(tas.by_year(member, years).values)

    cycle = mean_of_valid(np.array(list(ahead((partial(cycle_of, m) for m in range(len(tas.members))), threads))))
    return np.nan_to_num(sum(np.roll(cycle, -lag, axis=0) for lag in range(3)), nan=-np.inf).argmax(axis=0)


def days_from(first_months: Array, length: int, calendar: str) -> Array:
    """The days in each period of `length` months, as (period, 1). Months are counted from year 0."""
    months = first_months[:, None] + np.arange(length)
    return Axis("month", months.ravel(), calendar).days.reshape(months.shape).sum(axis=1, keepdims=True)


def _gapless(field: Field, before: int = 0, after: int = 0) -> Axis:
    """Every step of the field's whole years, and of some more."""
    first, last = field.axis.years[0] - before, field.axis.years[-1] + after
    return full_axis(field.axis.step, first * 12, last * 12 + 11, field.axis.calendar)


def _running(field: Field, days: int, factor: float) -> Field:
    calendar = _gapless(field, before=2)
    start, stop = np.searchsorted(calendar.keys, field.axis.keys[[0, -1]])
    places = range(start, stop + 1)

    def reader(member: int, steps: slice, rows: slice) -> Array:
        keys = calendar.keys[places[steps].start - days + 1 : places[steps].stop]
        values = field.read_on(replace(calendar, keys=keys), member, rows)
        sums = sliding_window_view(values, days, axis=0).sum(axis=-1, dtype=float)
        sums *= factor
        return _in_rows(sums.astype(values.dtype), field)

    return replace(field, axis=replace(calendar, keys=calendar.keys[start : stop + 1]), reader=reader)


def _lagged(field: Field, lag: int) -> Field:
    """Each value under the date that lies `lag` steps after its own."""
    if not lag or field.axis.step != "day":
        return replace(field, axis=replace(field.axis, keys=field.axis.keys + lag))
    days = _gapless(field, after=2).keys
    return replace(field, axis=replace(field.axis, keys=days[np.searchsorted(days, field.axis.keys) + lag]))


def _by_period(field: Field, index: Index, to_mm: float | None, warm_season: Array | None, calendar: str) -> Field:
    """One value for each month, or for each season or year under the year of its first month."""
    step = "year" if index.yearly else "month"
    axis = replace(field.axis, step=step, keys=np.unique(field.axis.coarsened(step)))
    if index.period == "warm season":
        assert warm_season is not None
        starts, length = warm_season, 3
    else:
        starts, length = (np.array(index.months[0] - 1), len(index.months)) if index.yearly else (np.array(0), 1)
    per_block = max(1, _BLOCK_VALUES * KEYS_PER_YEAR[step] // (KEYS_PER_YEAR[field.axis.step] * field.grid.areas.size))

    is_scaled = calendar not in ("", axis.calendar) and index.statistic == "sum" and (to_mm or field.axis.step == "day")

    def block(member: int, months: Array, rows: slice) -> Array:
        own = starts.reshape(field.grid.shape)[rows].ravel() if starts.ndim and field.grid.shape else starts.ravel()
        source = full_axis(field.axis.step, months[0] + own.min(), months[-1] + own.max() + length - 1, axis.calendar)
        values, days = field.read_on(source, member, rows), source.days
        result = np.empty((months.size, values.shape[1]), values.dtype)
        for start in np.unique(own):
            cells = np.flatnonzero(np.broadcast_to(own == start, values.shape[1]))
            firsts, stops = np.searchsorted(source.months, [months + start, months + start + length])
            # Periods that have as many steps are taken at once.
            for size in np.unique(stops - firsts):
                periods = np.flatnonzero(stops - firsts == size)
                steps = firsts[periods, None] + np.arange(size)
                chosen = values[steps] if own.size == 1 else values[steps].take(cells, axis=2)
                result[np.ix_(periods, cells)] = _statistic(chosen, days[steps], index, to_mm)
            if is_scaled:
                theirs, ours = (days_from(months + start, length, name) for name in (calendar, axis.calendar))
                result[:, cells] *= theirs / ours
        return result

    def reader(member: int, steps: slice, rows: slice) -> Array:
        months = axis.months[steps]
        blocks = [block(member, months[n : n + per_block], rows) for n in range(0, months.size, per_block)]
        return _in_rows(np.concatenate(blocks), field)

    return replace(field, axis=axis, reader=reader, season=index.months if index.yearly else ANNUAL)


def _statistic(values: Array, days: Array, index: Index, to_mm: float | None) -> Array:
    """Of (period, step, cell), where each step lasts `days` (period, step)."""
    if index.statistic == "mean":
        # In single precision, the mean of many equal days would hang on their number.
        return values.mean(axis=1, dtype=float) if (days == 1).all() else day_weighted_mean(values, days)
    if index.statistic == "sum":
        return ((days[:, None] * to_mm) @ values)[:, 0] if to_mm else values.sum(axis=1, dtype=float)
    return values.max(axis=1) if index.statistic == "max" else values.min(axis=1)


def _in_rows(values: Array, field: Field) -> Array:
    """(step, cell) in the shape of some rows of the field's grid."""
    return values.reshape(len(values), *([-1, *field.grid.shape[1:]] if field.grid.shape else []))
