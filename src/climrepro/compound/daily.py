"""Events of days or months on the files' own grid, in latitude bands so that memory stays bounded."""

from collections.abc import Iterator

import numpy as np

from climrepro.archive.cache import Field
from climrepro.archive.inputs import Inputs
from climrepro.arrays import Array
from climrepro.compound.counting import Counts, extremes, together
from climrepro.compound.needs import role
from climrepro.compound.samples import Period, event_fields
from climrepro.compound.settings import Event
from climrepro.compound.thresholds import Threshold, pooled_threshold, tail_size
from climrepro.errors import DataError, NotAvailable

# The values of one band that are in memory at once: a member's record, and the tail so far.
BAND_VALUES = 20_000_000


class DailyEvent:
    def __init__(self, inputs: Inputs, event: Event, historical: Period) -> None:
        self.event, self.historical = event, historical
        fields, self.members, self.grid = event_fields(inputs, event)
        self.fields = [fields[role(driver.variable, driver.step)] for driver in event.drivers]
        for same_member in zip(*self.fields, strict=True):
            if same_member[0].axis.step == "year":
                raise NotAvailable(f"{same_member[0].name} holds annual means, and the event needs months")
            dates = [field.axis.keys[self.steps(field)] for field in same_member]
            if any(not np.array_equal(dates[0], others) for others in dates):
                raise DataError(
                    f"{inputs.name}: the drivers of member {same_member[0].attributes['member']} differ in "
                    "their calendar."
                )

    def steps(self, field: Field, months: tuple[int, ...] | None = None) -> Array:
        """The positions of the historical steps in these months; by default in the event's."""
        axis = field.axis
        inside = (axis.years >= self.historical[0]) & (axis.years <= self.historical[1])
        return np.flatnonzero(inside & np.isin(axis.months % 12 + 1, months or self.event.drivers[0].months))

    def read(self, field: Field, rows: slice, months: tuple[int, ...] | None = None) -> Array:
        """Values (step, cell) of some rows of the grid."""
        steps = self.steps(field, months)
        values = field.read(slice(steps[0], steps[-1] + 1), *[rows] * bool(self.grid.shape))
        values = values.reshape(len(values), -1)
        return values if len(values) == steps.size else values[steps - steps[0]]

    def threshold(
        self, driver: int, rows: slice, percentile: float, months: tuple[int, ...] | None = None
    ) -> Threshold:
        fields = self.fields[driver]
        total = sum(self.steps(field, months).size for field in fields)
        blocks = (self.read(field, rows, months) for field in fields)
        return pooled_threshold(blocks, total, percentile, self.event.drivers[driver].tail == "high")

    def bands(self, rows: slice | None = None) -> Iterator[slice]:
        count, *columns = self.grid.shape or (1,)
        rows = rows or slice(0, count)
        steps = self.steps(self.fields[0][0]).size
        tail = max(tail_size(steps * len(self.members), d.percentile, d.tail == "high") for d in self.event.drivers)
        height = max(1, BAND_VALUES // ((steps + tail) * int(np.prod(columns))))
        return (slice(start, min(start + height, rows.stop)) for start in range(rows.start, rows.stop, height))

    def counts(self) -> tuple[list[Counts], Counts, list[Threshold]]:
        """Each driver's extremes and the compound event, counted by year, and the thresholds."""
        drivers = self.event.drivers
        years = np.arange(self.historical[0], self.historical[1] + 1)
        totals = np.zeros((len(drivers) + 2, len(self.members), years.size, self.grid.areas.size), np.uint16)
        thresholds: list[list[Array]] = [[] for _ in drivers]
        done = 0
        for rows in self.bands():
            limits = [self.threshold(number, rows, driver.percentile) for number, driver in enumerate(drivers)]
            cells = slice(done, done := done + limits[0].values.size)
            for member, fields in enumerate(zip(*self.fields, strict=True)):
                single = [extremes(self.read(field, rows), limit) for field, limit in zip(fields, limits, strict=True)]
                joint = together(single)
                starts = np.searchsorted(fields[0].axis.years[self.steps(fields[0])], [*years, years[-1] + 1])
                for total, found in zip(totals, [*(each.hits & joint.trials for each in single), *joint], strict=True):
                    for year in range(years.size):
                        total[member, year, cells] = found[starts[year] : starts[year + 1]].sum(axis=0, dtype=np.uint16)
            for kept, limit in zip(thresholds, limits, strict=True):
                kept.append(limit.values)
        whole = [Threshold(np.concatenate(kept), d.tail == "high") for kept, d in zip(thresholds, drivers, strict=True)]
        return [Counts(hits, totals[-1]) for hits in totals[:-2]], Counts(totals[-2], totals[-1]), whole
