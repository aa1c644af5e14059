"""An event's drivers as fields of indices on one grid, and the steps at which all of them are extreme."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.events.amounts import zero_of
from climrepro.core.events.counting import Counts, extremes, in_spells, together
from climrepro.core.events.definitions import Definition, Driver
from climrepro.core.events.indices import index_of, warm_season_start
from climrepro.core.events.tails import Ties, tail_size
from climrepro.core.events.thresholds import LOOSER, Sampler, Threshold, side_by_side, threshold_of
from climrepro.core.fields import Field
from climrepro.core.settings import ANNUAL, Period
from climrepro.core.time.axis import Axis, full_axis

# The values of one band of latitudes that are in memory at once: a member's record, and the tail so far.
BAND_VALUES = 20_000_000
# Where the tail of a single row has more values than this, its percentiles are found for some cells at a time.
TAIL_VALUES = 60_000_000


class Drivers:
    """`fields` holds the variables. The warm season is that of the `reference` years, unless it is given.

    Sums are scaled to the days of `calendar`, if one is given.
    """

    def __init__(
        self,
        event: Definition,
        fields: Mapping[str, Field],
        reference: Period,
        warm_season: Array | None = None,
        calendar: str = "",
        threads: int = 1,
    ) -> None:
        self.event, self.reference = event, reference
        if warm_season is None and any(driver.period == "warm season" for driver in event.drivers):
            warm_season = warm_season_start(fields["tas"], reference, threads)
        self.warm_season = warm_season
        self.indices = [
            index_of(fields[driver.variable], driver, lag, warm_season, calendar)
            for driver, lag in zip(event.drivers, event.lags, strict=True)
        ]
        self.grid, self.members = self.indices[0].grid, self.indices[0].members
        days = {self.axis(reference, index=index).keys.tobytes() for index in self.indices}
        if len(days) > 1:
            calendars = " and ".join(dict.fromkeys(index.axis.calendar for index in self.indices))
            raise DataError(f"The drivers differ in their calendar ({calendars}). Take them from one dataset.")

    def axis(self, years: Period, months: tuple[int, ...] | None = None, index: Field | None = None) -> Axis:
        """Every step of the event in these years, whether or not the data have it."""
        own = (index or self.indices[0]).axis
        axis = full_axis(own.step, years[0] * 12, years[1] * 12 + 11, own.calendar)
        months = ANNUAL if self.event.yearly else months or self.event.drivers[0].months
        return replace(axis, keys=axis.keys[np.isin(axis.months % 12 + 1, months)])

    def bands(self, members: int, years: int, rows: slice | None = None) -> Iterator[slice]:
        """Rows of the grid that bound the memory of reading so many years, with percentiles of so many members."""
        count, *columns = self.grid.shape or (1,)
        rows = rows or slice(0, count)
        record = self.axis((self.reference[0], self.reference[0] + years - 1), ANNUAL).keys.size
        pooled = max(self._held(driver, members) for driver in self.event.drivers)
        # Narrower bands are faster, unless each of them unpacks the whole grid.
        values = BAND_VALUES if any(index.is_chunked for index in self.indices) else BAND_VALUES // 3
        height = max(1, values // ((record + pooled) * int(np.prod(columns))))
        return (slice(start, min(start + height, rows.stop)) for start in range(rows.start, rows.stop, height))

    def sampler(self, driver: int, member: int, rows: slice) -> Sampler:
        return lambda axis: self.indices[driver].read_on(axis, member, rows)[None]

    def thresholds(
        self, samplers: Sequence[Sequence[Sampler]], members: int, cells: int, threads: int = 1, elsewhere: bool = False
    ) -> list[Threshold]:
        """From each driver's samplers, which together read so many members, each in so many cells.

        `elsewhere` says that another dataset will be held against them.
        """
        axis, found = self.axis(self.reference), []
        for driver, index, own in zip(self.event.drivers, self.indices, samplers, strict=True):
            groups = min(cells, math.ceil(cells * self._held(driver, members) / TAIL_VALUES))
            parts = [own]
            if groups > 1:
                split = np.array_split(np.arange(cells), groups)
                parts = [[partial(_of_cells, read, some) for read in own] for some in split]
            ties = Ties(zero_of(index.units), elsewhere)
            pieces = [threshold_of(driver, index, axis, part, members, threads, ties) for part in parts]
            found.append(side_by_side(pieces))
        return found

    def occurrences(self, values: Sequence[Array], thresholds: Sequence[Threshold], axis: Axis) -> Counts:
        """From each driver's values (member, step, cell)."""
        singles = [extremes(own, threshold.on(axis)) for own, threshold in zip(values, thresholds, strict=True)]
        return self.joined(singles, axis)

    def joined(self, singles: Sequence[Counts], axis: Axis) -> Counts:
        return in_spells(together(singles), self.event.consecutive_days, axis)

    def _held(self, driver: Driver, members: int) -> int:
        """The values of a cell that finding its percentile keeps in memory."""
        if driver.fixed:
            return 0
        samples = self.axis(self.reference).keys.size * (driver.calendar_window or 1)
        return tail_size(samples * members, LOOSER * driver.share) + samples * bool(driver.calendar_window)


def _of_cells(read: Sampler, cells: Array, axis: Axis) -> Array:
    return read(axis).take(cells, axis=-1)
