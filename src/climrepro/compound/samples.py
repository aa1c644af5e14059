"""The values of an event's drivers in any period, in pieces that bound the memory."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from climrepro.compound.study import Study, no_value
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import NotAvailable
from climrepro.core.events.counting import Counts, extremes, in_a_row
from climrepro.core.events.thresholds import Threshold, side_by_side
from climrepro.core.grids.masks import Masks
from climrepro.core.notes import Note, year_ranges
from climrepro.core.settings import Period
from climrepro.core.threads import ahead
from climrepro.core.time.axis import Axis

_PIECE_VALUES = 2_000_000


class Piece(NamedTuple):
    """Each driver's values (member, step, cell) in some members and cells. `past` reads the historical ones."""

    members: slice
    cells: slice
    thresholds: list[Threshold]
    values: list[Array]
    past: Callable[[], list[Array]]


class Samples:
    """What events of years and events of days share. With `across`, the cells are the event's regions."""

    thresholds: list[Threshold]

    def __init__(self, study: Study) -> None:
        self.study, self.event, self.drivers = study, study.event, study.drivers
        self.historical = study.settings.historical
        self.cells = len(self.event.across) or study.grid.areas.size

    def pieces(self, period: Period) -> Iterator[Piece]:
        raise NotImplementedError

    def occurrences(self, singles: list[Counts], axis: Axis) -> Counts:
        return in_a_row(self.drivers.joined(singles, axis), self.event.consecutive_years)

    def _masks(self) -> list[Masks]:
        return [Masks(self.study.ensemble, driver.variable, self.study.members) for driver in self.event.drivers]

    def _note_empty_years(self, variable: str, period: Period, has_values: Array) -> None:
        # The first and last years are left aside, as a lag or a season across the new year often lacks them.
        start = self.event.years_before
        if (empty := period[0] + start + np.flatnonzero(~has_values[start:-1])).size:
            detail = f"{variable} has no value in {year_ranges(empty.tolist())}; the other years are counted"
            self.study.notes.append(Note("noticed", detail, self.study.ensemble))


class YearlySamples(Samples):
    """One value a year, so that all members fit in memory."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.regions = {name: study.weights(region) for name, region in self.event.across.items()}
        if self.regions and not study.grid.shape:
            raise NotAvailable("a single series has no regions")
        self._latest: dict[Period, list[Array]] = {}
        self.past = self._read(self.historical)
        if empty := [name for number, name in enumerate(self.regions) if np.isnan(self.past[0][..., number]).all()]:
            raise no_value(", ".join(empty), study.surface)
        samplers = [[partial(_as_read, values)] for values in self.past]
        self.thresholds = self.drivers.thresholds(samplers, len(study.members), self.cells)

    def values(self, period: Period) -> list[Array]:
        if period != self.historical and period not in self._latest:
            self._latest.clear()
            self._latest[period] = self._read(period)
        return self._latest.get(period, self.past)

    def counts(self, period: Period) -> Counts:
        singles = [extremes(*pair) for pair in zip(self.values(period), self.thresholds, strict=True)]
        return self.occurrences(singles, self.drivers.axis(period))

    def pieces(self, period: Period) -> Iterator[Piece]:
        values = self.values(period)
        width = max(1, _PIECE_VALUES // values[0][..., 0].size)
        for cells in (slice(start, start + width) for start in range(0, self.cells, width)):
            thresholds = [threshold.of_cells(cells) for threshold in self.thresholds]
            yield Piece(slice(None), cells, thresholds, _of_cells(values, cells), partial(_of_cells, self.past, cells))

    def _read(self, period: Period) -> list[Array]:
        axis, found = self.drivers.axis(period), []
        used = np.logical_or.reduce([weights > 0 for weights in self.regions.values()]) if self.regions else True
        for index, masks in zip(self.drivers.indices, self._masks(), strict=True):
            members, reads = [], (partial(index.read_on, axis, member) for member in range(len(self.study.members)))
            for member, values in enumerate(ahead(reads, self.study.threads)):
                masks.add(member, np.isnan(values) & used)
                members.append(regional_means(values, self.regions) if self.regions else values)
            masks.require_shared()
            self._note_empty_years(index.name, period, np.isnan(members[0]).mean(axis=1) < 1)
            found.append(np.array(members))
        return found


class DailySamples(Samples):
    """Days or months, one member and one band of latitudes at a time."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        settings = study.settings
        longest = max(settings.window, *(last - first + 1 for first, last in (self.historical, *settings.periods)))
        self._bands = list(self.drivers.bands(len(study.members), longest))
        self._thresholds: list[list[Threshold]] = []

    @cached_property
    def thresholds(self) -> list[Threshold]:  # type: ignore[override]
        """Of the whole grid, once the historical period has been counted."""
        return [side_by_side(bands) for bands in zip(*self._thresholds, strict=True)]

    def pieces(self, period: Period) -> Iterator[Piece]:
        axis, past, masks = self.drivers.axis(period), self.drivers.axis(self.historical), self._masks()
        members, drivers, done = range(len(self.study.members)), range(len(masks)), 0
        has_values = np.zeros((len(masks), axis.keys.size), bool)

        def checked(member: int, rows: slice) -> list[Array]:
            values = self._read(axis, member, rows)
            for driver in drivers:
                masks[driver].add(member, missing := np.isnan(values[driver]))
                if member == 0:
                    has_values[driver] |= ~missing[0].all(axis=1)
            return values

        for number, rows in enumerate(self._bands):
            if number == len(self._thresholds):
                samplers = [[self.drivers.sampler(driver, member, rows) for member in members] for driver in drivers]
                count = np.atleast_1d(self.study.grid.areas)[rows].size
                self._thresholds.append(self.drivers.thresholds(samplers, len(members), count, self.study.threads))
            thresholds = self._thresholds[number]
            cells = slice(done, done := done + thresholds[0].values.shape[-1])
            reads = ahead((partial(checked, member, rows) for member in members), self.study.threads)
            for member in members:
                earlier = partial(self._read, past, member, rows)
                yield Piece(slice(member, member + 1), cells, thresholds, next(reads), earlier)
        for index, mask, steps in zip(self.drivers.indices, masks, has_values, strict=True):
            mask.require_shared()
            self._note_empty_years(index.name, period, np.isin(np.unique(axis.years), axis.years[steps]))

    def _read(self, axis: Axis, member: int, rows: slice) -> list[Array]:
        return [index.read_on(axis, member, rows)[None] for index in self.drivers.indices]


def regional_means(values: Array, regions: dict[str, Array]) -> Array:
    """From (..., cell) to (..., region), by each region's weights."""
    return np.stack([weighted_mean(values, weights) for weights in regions.values()], axis=-1)


def _as_read(values: Array, _: Axis) -> Array:
    return values


def _of_cells(values: list[Array], cells: slice) -> list[Array]:
    return [own[..., cells] for own in values]
