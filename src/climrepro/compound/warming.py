"""The periods in which an ensemble reaches each level of global warming."""

import numpy as np

from climrepro.archive.inputs import Inputs
from climrepro.arrays import Array
from climrepro.compound.samples import Period
from climrepro.compound.settings import CompoundSettings
from climrepro.errors import NotAvailable
from climrepro.grids.grid import area_mean


def first_window(years: Array, temperature: Array, historical: Period, rise: float) -> Period:
    """The first window, as long as the historical period, whose mean lies `rise` above that period's."""
    length = historical[1] - historical[0] + 1
    if years[0] > historical[0] or years[-1] < historical[1]:
        raise NotAvailable("its global temperature does not cover the historical period")
    means = np.convolve(temperature[years >= historical[0]], np.ones(length) / length, "valid")
    reached = np.flatnonzero(means - means[0] >= rise)
    if not reached.size:
        raise NotAvailable(
            f"by {years[-1]} it warms by at most {(means - means[0]).max():.2f} K of the {rise:.2f} K needed"
        )
    return historical[0] + int(reached[0]), historical[1] + int(reached[0])


def global_temperature(inputs: Inputs, settings: CompoundSettings) -> tuple[Array, Array]:
    """The years and the ensemble-mean global temperature."""
    if not inputs.has("global"):
        raise NotAvailable("it has no global temperature; name a dataset in `compound.global_temperature`")
    fields = inputs.fields("global")
    grid, mean = fields[0].grid, np.mean([field.read() for field in fields], axis=0, dtype=float)
    # A series may be regional, so it counts only where the config names it as global.
    named = fields[0].attributes["dataset"] in settings.global_temperature.values()
    if not (named if grid.kind == "series" else grid.kind == "regular") or np.isnan(mean).any():
        raise NotAvailable("its tas does not cover the globe; name a global one in `compound.global_temperature`")
    return fields[0].axis.years, area_mean(mean, grid.areas) if grid.shape else mean
