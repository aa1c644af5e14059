"""A driver's threshold in each cell: a fixed amount, or a percentile of all days, of wet days or of a calendar day."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.events.amounts import ROUNDING, in_units_of, mm_per_day
from climrepro.core.events.definitions import Driver
from climrepro.core.events.tails import OWN_TIES, Tail, Ties
from climrepro.core.fields import Field
from climrepro.core.threads import ahead
from climrepro.core.time.axis import KEYS_PER_YEAR, Axis

# The percentiles of these multiples of the tail's share show how much a frequency hangs on its threshold.
LOOSER, STRICTER = 1.5, 0.5
# A percentile means nothing where ties at it cost this share of the extremes.
MAX_TIE_LOSS = 0.5
# In mm/day. Packed or drizzling data give a day without rain a tiny amount, which no gauge would record.
_NO_RAIN = 0.05
_DATES = KEYS_PER_YEAR["day"]
_FEBRUARY_28 = 31 + 27

# Reads the values (member, step, cell) of some members on an axis.
Sampler = Callable[[Axis], Array]


class Threshold(NamedTuple):
    """Values (cell), or (calendar day, cell). NaN where a cell has no values, or its percentile means nothing."""

    values: Array
    high: bool
    # For a percentile, the values at LOOSER and STRICTER.
    nearby: tuple[Array, ...] = ()
    # Where the percentile of daily rain is that of a dry day, so that all such days count.
    takes_ties: Array | None = None
    # Where other ties, or a lack of wet days, leave a cell without its percentile.
    lost_to_ties: Array | None = None

    def exceeded(self, samples: Array, values: Array | None = None) -> Array:
        values = self.values if values is None else values
        return samples > values if self.high else samples < values

    def on(self, axis: Axis) -> Self:
        """With values (step, cell) if they depend on the calendar day."""
        if self.values.ndim == 1:
            return self
        dates = axis.keys % _DATES
        return self._replace(values=self.values[dates], nearby=tuple(values[dates] for values in self.nearby))

    def of_cells(self, cells: slice) -> Self:
        return self._replace(values=self.values[..., cells], nearby=tuple(v[..., cells] for v in self.nearby))


def side_by_side(parts: Sequence[Threshold]) -> Threshold:
    """One threshold from those of neighbouring groups of cells."""

    def joined(arrays: Sequence[Any]) -> Any:
        return None if arrays[0] is None else np.concatenate(arrays, axis=-1)

    if len(parts) == 1:
        return parts[0]
    values, high, nearby, takes_ties, lost = zip(*parts, strict=True)
    return Threshold(
        joined(values), high[0], tuple(map(joined, zip(*nearby, strict=True))), joined(takes_ties), joined(lost)
    )


def threshold_of(
    driver: Driver, index: Field, axis: Axis, samplers: Sequence[Sampler], members: int, threads: int, ties: Ties
) -> Threshold:
    """Percentiles are those of the steps of `axis`, pooled over all `members` that the samplers read of `index`."""
    if driver.fixed:
        value, rounding = in_units_of(driver.fixed, index.units, driver, bool(index.anomaly), index.attrs["made_of"])
        cells = samplers[0](Axis(axis.step, axis.keys[:1], axis.calendar))[0, 0]
        return Threshold(np.full_like(cells, value + rounding if driver.high else value - rounding), driver.high)
    to_mm = mm_per_day(index.name, index.units)
    is_rain = driver.period == "day" and (index.name == "pr" or bool(to_mm))
    no_rain = _NO_RAIN / (to_mm or 1) if is_rain and not driver.high else None
    windows = _Windows(axis, driver.calendar_window) if driver.calendar_window else None
    reads = ahead((partial(read, windows.axis if windows else axis) for read in samplers), threads)
    blocks: Iterable[Array] = map(windows.gathered if windows else _pooled, reads)
    total, dates = (members * windows.size, windows.dates.size) if windows else (members * axis.keys.size, 1)
    if driver.wet_days:
        value, rounding = in_units_of(driver.wet_days, index.units, driver)
        blocks = wet_days = _WetDays(blocks, value - rounding)
    found = pooled_threshold(blocks, total, driver.share, driver.high, no_rain, dates, ties)
    if driver.wet_days:
        seen, lacking = (columns.reshape(dates, -1) for columns in (wet_days.seen, np.isnan(found.values)))
        found = found._replace(lost_to_ties=np.logical_and(seen.any(axis=0), lacking.all(axis=0)))
    if not windows:
        return found
    limits = [found.values, *found.nearby]
    if driver.wet_days:
        # On a date that was always dry, any wet day is extreme. Without a threshold its days would not count at all.
        kept = np.tile(~np.isnan(found.values).reshape(dates, -1).all(axis=0), dates)
        always_dry = wet_days.seen & kept & np.isnan(found.values)
        limits = [np.where(always_dry, wet_days.least, values) for values in limits]
    values, *nearby = map(windows.by_date, limits)
    taken = None if found.takes_ties is None else np.logical_or.reduce(windows.by_date(found.takes_ties))
    return Threshold(values, driver.high, tuple(nearby), taken, found.lost_to_ties)


def pooled_threshold(
    blocks: Iterable[Array],
    total: int,
    share: float,
    high: bool,
    no_rain: float | None = None,
    dates: int = 1,
    ties: Ties = OWN_TIES,
) -> Threshold:
    """The percentile of each column over blocks (sample, column) of at most `total` samples in all.

    The columns are (date, cell). A cell that ties spoil has no percentile on any date, since a frequency of only its
    other dates would be too high. Dry days, with at most `no_rain`, spoil nothing: they all count.
    """
    tail = Tail(blocks, total, LOOSER * share, high, ties)
    limits = [tail.percentile(factor * share) for factor in (1, LOOSER, STRICTER)]
    found, expected = tail.beyond(share, limits[0])
    dry = None
    if no_rain is not None:
        dry = (limits[0] == 0) | (_too_few(found, expected) & (np.abs(limits[0]) <= no_rain))
        just_above = np.nextafter(limits[0] + 10 * ROUNDING * np.abs(limits[0]), np.array(np.inf, limits[0].dtype))
        limits = [np.where(dry, just_above, values) for values in limits]
        found = np.where(dry, np.maximum(expected, 1), found)
    values, *nearby = limits
    lost = _too_few(*(count.reshape(dates, -1).sum(axis=0) for count in (found, expected)))
    lost &= ~np.isnan(values).reshape(dates, -1).all(axis=0)
    spoilt = np.tile(lost, dates)
    return Threshold(
        np.where(spoilt, np.nan, values), high, tuple(nearby), None if dry is None else dry & ~spoilt, lost
    )


def _too_few(found: Array, expected: Array) -> Array:
    return found < (1 - MAX_TIE_LOSS) * np.maximum(expected, 1)


class _WetDays:
    """Blocks without their days below `least`. `seen` marks the columns that had any value, wet or dry."""

    def __init__(self, blocks: Iterable[Array], least: float) -> None:
        self._blocks, self.least = blocks, least
        self.seen: Array = np.array(False)

    def __iter__(self) -> Iterator[Array]:
        for block in self._blocks:
            self.seen = self.seen | ~np.isnan(block).all(axis=0)
            yield np.where(block >= self.least, block, np.nan)


def _pooled(values: Array) -> Array:
    return values.reshape(-1, values.shape[-1])


class _Windows:
    """The days around each calendar day of a daily axis. They may reach beyond its season, but not beyond its years."""

    def __init__(self, season: Axis, width: int) -> None:
        self.axis = season.whole_years()
        years, dates = np.divmod(season.keys, _DATES)
        # 29 February is too rare for a percentile of its own.
        usual = (dates != _FEBRUARY_28 + 1) | (season.calendar == "360_day")
        self.dates = np.unique(dates[usual])
        centres = np.full((np.ptp(years) + 1, self.dates.size), -width)
        places = np.searchsorted(self.axis.keys, season.keys[usual])
        centres[years[usual] - years[0], np.searchsorted(self.dates, dates[usual])] = places
        self._steps = np.concatenate([centres + offset for offset in range(-(width // 2), width // 2 + 1)])
        self.size = len(self._steps)

    def gathered(self, values: Array) -> Array:
        """From (member, step, cell) to (sample, calendar day and cell)."""
        samples = values.take(self._steps, axis=1, mode="clip")
        samples[:, (self._steps < 0) | (self._steps >= values.shape[1])] = np.nan
        return samples.reshape(len(values) * self.size, -1)

    def by_date(self, columns: Array) -> Array:
        """As (date, cell) for the dates of any calendar. One that this calendar lacks follows the day before it."""
        before = np.searchsorted(self.dates, np.arange(_DATES), "right") - 1
        return columns.reshape(self.dates.size, -1)[before]
