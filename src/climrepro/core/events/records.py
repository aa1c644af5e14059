"""The drivers of one member or of the observations, which has its own percentiles and can take another's gaps."""

from functools import partial

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.events.drivers import Drivers
from climrepro.core.events.thresholds import Threshold
from climrepro.core.settings import ANNUAL, Period
from climrepro.core.time.axis import Axis


class Record:
    """A band of rows in whole `years`, by default those of the drivers' reference period."""

    def __init__(self, drivers: Drivers, member: int, rows: slice, years: Period | None = None) -> None:
        self.drivers, self.axis = drivers, drivers.axis(years or drivers.reference, ANNUAL)
        self.values = [index.read_on(self.axis, member, rows) for index in drivers.indices]

    def gaps_on(self, axis: Axis) -> list[Array]:
        """A date that this calendar lacks, such as 30 February, follows the day before it."""
        steps = np.searchsorted(self.axis.keys, axis.keys, "right") - 1
        return [np.isnan(values)[steps] for values in self.values]

    def drop(self, gaps: list[Array]) -> None:
        self.values = [np.where(own, np.nan, values) for own, values in zip(gaps, self.values, strict=True)]

    def on(self, driver: int, axis: Axis) -> Array:
        return self.values[driver][None, np.searchsorted(self.axis.keys, axis.keys)]

    def thresholds(self, elsewhere: bool = False) -> list[Threshold]:
        samplers = [[partial(self.on, driver)] for driver in range(len(self.values))]
        return self.drivers.thresholds(samplers, 1, self.values[0].shape[1], elsewhere=elsewhere)
