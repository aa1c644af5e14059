"""The periods in which an ensemble reaches each level of global warming."""

import numpy as np
import xarray as xr

from climrepro.compound import needs
from climrepro.compound.study import Study
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import NotAvailable
from climrepro.core.fields import field_of
from climrepro.core.grids.masks import Masks
from climrepro.core.notes import optional
from climrepro.core.settings import Period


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


def warming_periods(study: Study, temperature: xr.DataArray | None) -> dict[float, Period]:
    """The period of each level that is reached, by `temperature` or else by the ensemble's own fields of `tas`."""
    settings, periods, series = study.settings, {}, None
    for level in settings.warming_levels:
        with optional(study.notes, f"The warming level {level:g} K", study.ensemble):
            series = series or _global_mean(study, temperature)
            periods[level] = first_window(*series, settings.historical, level - settings.historical_warming)
    return periods


def _global_mean(study: Study, temperature: xr.DataArray | None) -> tuple[Array, Array]:
    """The years and the ensemble mean. A series may be regional, so it counts only where it is named as global."""
    if temperature is None and "tas" not in study.dataset:
        raise NotAvailable("it has no global temperature; name one in `global_temperature`")
    field = field_of(study.dataset if temperature is None else temperature, "tas", "The global temperature")
    if field.grid.kind == "points" or (field.grid.kind == "series" and temperature is None):
        raise NotAvailable(
            "it has no global temperature, as its tas is no global field; name one in `global_temperature`"
        )
    request = needs.global_temperature(study.settings)
    field = field.reduced(request).in_steps("year").in_units("K" if field.units else "")
    steps = field.steps_in(request.years)
    if steps.stop <= steps.start:
        raise NotAvailable("its global temperature does not cover the historical period")
    members = [field.read(member, steps) for member in range(len(field.members))]
    masks = Masks(study.ensemble, "the global temperature", field.members)
    for member, values in enumerate(members):
        masks.add(member, np.isnan(values))
    masks.require_shared()
    mean = np.mean(members, axis=0, dtype=float)
    whole = ~np.isnan(mean).reshape(len(mean), -1).any(axis=1)
    years = field.axis.years[steps][whole]
    if not years.size or (np.diff(years) != 1).any():
        raise NotAvailable("its tas does not cover the globe in every year; name a global one in `global_temperature`")
    study.sources.append(field)
    return years, weighted_mean(mean[whole], field.grid.areas) if field.grid.shape else mean[whole]
