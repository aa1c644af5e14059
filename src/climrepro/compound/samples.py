"""The drivers of an event with one value a year, for any period."""

from functools import cached_property

import numpy as np

from climrepro.compound.counting import Counts, extremes, in_a_row, together
from climrepro.compound.settings import Driver
from climrepro.compound.study import Study
from climrepro.compound.thresholds import Threshold, pooled_threshold
from climrepro.core.arrays import Array, mean_of_valid, weighted_mean
from climrepro.core.errors import NotAvailable
from climrepro.core.grids.masks import Masks
from climrepro.core.grids.regions import region_weights
from climrepro.core.notes import Note, year_ranges
from climrepro.core.settings import Period
from climrepro.core.time.means import ByYear, season_mean


def warm_season_start(climatology: Array) -> Array:
    """From (12, cell): the first month, 0 to 11, of the three consecutive ones with the highest mean."""
    return np.nan_to_num(sum(np.roll(climatology, -lag, axis=0) for lag in range(3)), nan=-np.inf).argmax(axis=0)


class YearlyEvent:
    """An event's drivers as (member, year, cell); with `across`, the cells are its regions."""

    def __init__(self, study: Study) -> None:
        self.study, self.event, self.historical = study, study.event, study.settings.historical
        self.last_year = min(study.settings.last_year, *(int(field.axis.years[-1]) for field in study.fields.values()))
        self.regions = {name: region_weights(study.grid, region) for name, region in self.event.across.items()}
        if self.regions and not study.grid.shape:
            raise NotAvailable("a single series has no regions")
        self.past = self.samples(self.historical)
        if empty := [name for number, name in enumerate(self.regions) if np.isnan(self.past[0][..., number]).all()]:
            raise NotAvailable(f"the data have no value in {', '.join(empty)}")

    def samples(self, period: Period) -> list[Array]:
        return [self._of_driver(driver, period) for driver in self.event.drivers]

    @cached_property
    def thresholds(self) -> list[Threshold]:
        pooled = (values.reshape(-1, values.shape[2]) for values in self.past)
        return [
            pooled_threshold([v], len(v), d.percentile, d.high) for v, d in zip(pooled, self.event.drivers, strict=True)
        ]

    def drivers(self, samples: list[Array]) -> list[Counts]:
        return [extremes(values, threshold) for values, threshold in zip(samples, self.thresholds, strict=True)]

    def counts(self, samples: list[Array]) -> Counts:
        return in_a_row(together(self.drivers(samples)), self.event.consecutive_years)

    @cached_property
    def warm_season(self) -> Array:
        tas = self.study.fields["tas"]
        cycles = [mean_of_valid(tas.by_year(member, self.historical).values) for member in range(len(tas.members))]
        return warm_season_start(mean_of_valid(np.array(cycles)))

    def _of_driver(self, driver: Driver, period: Period) -> Array:
        masks, members = Masks(self.study.ensemble, driver.variable, self.study.members), []
        used = np.logical_or.reduce([weights > 0 for weights in self.regions.values()]) if self.regions else True
        for member in range(len(self.study.members)):
            values = self._of_member(driver, member, period)
            masks.add(member, np.isnan(values) & used)
            if self.regions:
                values = np.column_stack([weighted_mean(values, weights) for weights in self.regions.values()])
            members.append(values)
        masks.require_shared()
        # The last year is left aside, as a season across the new year often lacks it.
        if (empty := period[0] + np.flatnonzero(np.isnan(members[0][:-1]).all(axis=1))).size:
            detail = f"{driver.variable} has no value in {year_ranges(empty.tolist())}; the other years are counted"
            self.study.notes.append(Note("noticed", detail, self.study.ensemble))
        return np.array(members)

    def _of_member(self, driver: Driver, member: int, period: Period) -> Array:
        # One more year completes the seasons that cross the new year.
        months = self.study.fields[driver.variable].by_year(member, (period[0], period[1] + 1))
        if driver.period == "warm season":
            values = np.empty(months.values.shape[::2], months.values.dtype)
            for start in np.unique(self.warm_season):
                cells = self.warm_season == start
                season = tuple((start + lag) % 12 + 1 for lag in range(3))
                values[:, cells] = season_mean(ByYear(months.values[..., cells], months.days), season)
        else:
            values = season_mean(months, driver.months)
        return values[:-1]
