"""Events of days or months, in latitude bands so that memory stays bounded."""

from collections.abc import Iterator

import numpy as np

from climrepro.compound.counting import Counts, extremes, together
from climrepro.compound.study import Study
from climrepro.compound.thresholds import Threshold, pooled_threshold, tail_size
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.fields import Field
from climrepro.core.grids.masks import Masks

# The values of one band that are in memory at once: a member's record, and the tail so far.
BAND_VALUES = 20_000_000


class DailyEvent:
    def __init__(self, study: Study) -> None:
        self.study, self.event, self.historical = study, study.event, study.settings.historical
        self.fields = [study.fields[driver.variable].in_steps(driver.step) for driver in self.event.drivers]
        dates = [field.axis.keys[self.steps(field)] for field in self.fields]
        if not dates[0].size or any(not np.array_equal(dates[0], others) for others in dates):
            raise DataError(
                f"{study.ensemble}: the drivers differ in their calendar or dates, or lack the event's months."
            )

    def steps(self, field: Field, months: tuple[int, ...] | None = None) -> Array:
        """The positions of the historical steps in these months; by default in the event's."""
        axis = field.axis
        inside = (axis.years >= self.historical[0]) & (axis.years <= self.historical[1])
        return np.flatnonzero(inside & np.isin(axis.months % 12 + 1, months or self.event.drivers[0].months))

    def read(self, field: Field, member: int, rows: slice, months: tuple[int, ...] | None = None) -> Array:
        """Values (step, cell) of some rows of the grid."""
        steps = self.steps(field, months)
        values = field.read(member, slice(steps[0], steps[-1] + 1), rows)
        values = values.reshape(len(values), -1)
        return values if len(values) == steps.size else values[steps - steps[0]]

    def threshold(
        self, driver: int, rows: slice, percentile: float, months: tuple[int, ...] | None = None
    ) -> Threshold:
        field, members = self.fields[driver], len(self.study.members)
        blocks = (self.read(field, member, rows, months) for member in range(members))
        return pooled_threshold(
            blocks, members * self.steps(field, months).size, percentile, self.event.drivers[driver].high
        )

    def bands(self, rows: slice | None = None) -> Iterator[slice]:
        count, *columns = self.study.grid.shape or (1,)
        rows = rows or slice(0, count)
        steps = self.steps(self.fields[0]).size
        tail = max(tail_size(steps * len(self.study.members), d.percentile, d.high) for d in self.event.drivers)
        height = max(1, BAND_VALUES // ((steps + tail) * int(np.prod(columns))))
        return (slice(start, min(start + height, rows.stop)) for start in range(rows.start, rows.stop, height))

    def counts(self) -> tuple[list[Counts], Counts, list[Threshold]]:
        """Each driver's extremes and the compound event, counted by year, and the thresholds."""
        drivers, members = self.event.drivers, len(self.study.members)
        years = np.arange(self.historical[0], self.historical[1] + 1)
        starts = np.searchsorted(self.fields[0].axis.years[self.steps(self.fields[0])], [*years, years[-1] + 1])
        totals = np.zeros((len(drivers) + 2, members, years.size, self.study.grid.areas.size), np.uint16)
        thresholds: list[list[Array]] = [[] for _ in drivers]
        masks = [Masks(self.study.ensemble, driver.variable, self.study.members) for driver in drivers]
        done = 0
        for rows in self.bands():
            limits = [self.threshold(number, rows, driver.percentile) for number, driver in enumerate(drivers)]
            cells = slice(done, done := done + limits[0].values.size)
            for member in range(members):
                single = [
                    extremes(self.read(f, member, rows), limit) for f, limit in zip(self.fields, limits, strict=True)
                ]
                for mask, each in zip(masks, single, strict=True):
                    mask.add(member, ~each.trials)
                joint = together(single)
                for total, found in zip(totals, [*(each.hits & joint.trials for each in single), *joint], strict=True):
                    for year in range(years.size):
                        total[member, year, cells] = found[starts[year] : starts[year + 1]].sum(axis=0, dtype=np.uint16)
            for kept, limit in zip(thresholds, limits, strict=True):
                kept.append(limit.values)
        for mask in masks:
            mask.require_shared()
        whole = [Threshold(np.concatenate(kept), d.high) for kept, d in zip(thresholds, drivers, strict=True)]
        return [Counts(hits, totals[-1]) for hits in totals[:-2]], Counts(totals[-2], totals[-1]), whole
