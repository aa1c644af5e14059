"""The drivers of an event with one value a year, for any period."""

from functools import cached_property

import numpy as np

from climrepro.archive.cache import Field
from climrepro.archive.inputs import Inputs
from climrepro.arrays import Array
from climrepro.compound.counting import Counts, extremes, in_a_row, together
from climrepro.compound.needs import role
from climrepro.compound.settings import Driver, Event
from climrepro.compound.thresholds import Threshold, pooled_threshold
from climrepro.errors import DataError, NotAvailable
from climrepro.grids.grid import Grid, area_mean
from climrepro.grids.regions import region_share
from climrepro.seasons import Monthly, read_years, season_mean
from climrepro.settings import Region

Period = tuple[int, int]


def event_fields(inputs: Inputs, event: Event) -> tuple[dict[str, list[Field]], list[str], Grid]:
    """Each needed variable's fields, the members' labels, and the grid that they all share."""
    fields = {role(*need): inputs.fields(role(*need)) for need in event.needs()}
    (first_role, first), *others = fields.items()
    for other_role, other in others:
        if not other[0].grid.matches(first[0].grid):
            raise DataError(
                f"{inputs.name}: {first[0].name} is on {first[0].grid.describe()} and {other[0].name} on "
                f"{other[0].grid.describe()}. Put them on one grid, or choose a coarser `compound.grid`."
            )
        assert inputs.members(other_role) == inputs.members(first_role)
    return fields, inputs.members(first_role), first[0].grid


def region_weights(grid: Grid, region: Region | None) -> Array:
    """Flat weights of a region's cells. A series stands for whatever region it is used with."""
    return np.ravel(grid.areas * (region_share(grid, region) if region and grid.shape else 1))


def warm_season_start(climatology: Array) -> Array:
    """From (12, cell): the first month, 0 to 11, of the three consecutive ones with the highest mean."""
    return np.nan_to_num(sum(np.roll(climatology, -lag, axis=0) for lag in range(3)), nan=-np.inf).argmax(axis=0)


class YearlyEvent:
    """An event's drivers as (member, year, cell); with `across`, the cells are its regions."""

    def __init__(self, inputs: Inputs, event: Event, historical: Period) -> None:
        self.event, self.historical = event, historical
        self.fields, self.members, self.grid = event_fields(inputs, event)
        for driver in event.drivers:
            if driver.step == "month" and self.fields_of(driver)[0].axis.step == "year":
                raise NotAvailable(f"{driver.variable} holds annual means, and the event needs months")
        self.last_year = min(int(fields[0].axis.years[-1]) for fields in self.fields.values())
        self.regions = {name: region_weights(self.grid, region) for name, region in event.across.items()}
        if self.regions and not self.grid.shape:
            raise NotAvailable("a single series has no regions")
        self.past = self.samples(historical)
        if empty := [name for number, name in enumerate(self.regions) if np.isnan(self.past[0][..., number]).all()]:
            raise NotAvailable(f"the data have no value in {', '.join(empty)}")

    def fields_of(self, driver: Driver) -> list[Field]:
        return self.fields[role(driver.variable, driver.step)]

    def samples(self, period: Period) -> list[Array]:
        return [
            np.array([self._of_member(driver, field, period) for field in self.fields_of(driver)])
            for driver in self.event.drivers
        ]

    @cached_property
    def thresholds(self) -> list[Threshold]:
        pooled = (values.reshape(-1, values.shape[2]) for values in self.past)
        return [
            pooled_threshold([v], len(v), d.percentile, d.tail == "high")
            for v, d in zip(pooled, self.event.drivers, strict=True)
        ]

    def drivers(self, samples: list[Array]) -> list[Counts]:
        return [extremes(values, threshold) for values, threshold in zip(samples, self.thresholds, strict=True)]

    def counts(self, samples: list[Array]) -> Counts:
        return in_a_row(together(self.drivers(samples)), self.event.consecutive_years)

    @cached_property
    def warm_season(self) -> Array:
        cycles = (
            read_years(field, self.historical).values.mean(axis=0, dtype=float)
            for field in self.fields[role("tas", "month")]
        )
        return warm_season_start(area_mean(np.stack(list(cycles), axis=-1), np.ones(len(self.members))))

    def _of_member(self, driver: Driver, field: Field, period: Period) -> Array:
        # One more year completes the seasons that cross the new year.
        months = read_years(field, (period[0], period[1] + 1))
        if driver.period == "warm season":
            values = np.empty((len(months.values), months.values.shape[2]), months.values.dtype)
            for start in np.unique(self.warm_season):
                cells = self.warm_season == start
                season = tuple((start + lag) % 12 + 1 for lag in range(3))
                values[:, cells] = season_mean(Monthly(months.values[..., cells], months.days), season)
        else:
            values = season_mean(months, driver.months)
        if self.regions:
            values = np.column_stack([area_mean(values, weights) for weights in self.regions.values()])
        return values[:-1]
