"""The analysis of one event in one ensemble, whole or in its parts."""

from typing import Any

import numpy as np
import xarray as xr

from climrepro.compound import concurrent, future, historical
from climrepro.compound.correlation import spearman
from climrepro.compound.counting import Counts, in_a_row, together
from climrepro.compound.daily import DailyEvent
from climrepro.compound.samples import YearlyEvent
from climrepro.compound.study import EventLike, Study, joined
from climrepro.compound.warming import warming_periods
from climrepro.compound.worst import worst_days
from climrepro.core.arrays import Array
from climrepro.core.coordinates import on_grid
from climrepro.core.errors import NotAvailable
from climrepro.core.fields import Variables
from climrepro.core.settings import Period


def frequency(dataset: Variables, event: EventLike, **settings: Any) -> xr.Dataset:
    """Count how often all drivers are extreme at once, after Bevacqua et al. (2023).

    ``f = #{t : x_i(t) is beyond q_i for every driver i} / #{t}``, for each member and cell. The threshold q_i is a
    percentile of the historical period, pooled over members, and exceedance is strict.

    Parameters
    ----------
    dataset : xarray.Dataset or mapping of DataArray
        The drivers' variables under their CMIP names, along `member`, `time` or `year`, and `lat` and `lon`,
        `location` or nothing more. They are read one member at a time, and days in bands of latitude.
    event : str or mapping
        One of the paper's (`hot_dry`, `precipitation_wind`, `drought`, `breadbaskets`), or a mapping as in the config.
    **settings
        The keys of the config's section `compound`, such as `historical` and `grid`; `name`, for the ensemble;
        `seed`; and `threads`.

    Returns
    -------
    xarray.Dataset
        `frequency` (member, ...) from 0 to 1, the thresholds, and what independent drivers would give. An event
        `across` regions has the `probability` of each number of `regions_hit`.
    """
    study = Study(dataset, event, settings)
    return study.finished(_Counted(study).result)


def sample_size(dataset: Variables, event: EventLike, **settings: Any) -> xr.Dataset:
    """Find the uncertainty of the frequency against the years in a member: Fig. 2 of Bevacqua et al. (2023).

    ``U(N) = 2 sd(f) / mean(f)`` across members that are made of N pooled years drawn at random, averaged over land.

    Parameters
    ----------
    dataset, event, **settings
        As for `frequency`.

    Returns
    -------
    xarray.Dataset
        `relative_uncertainty` (curve, sample_years), for one driver and for the event.
    """
    study = Study(dataset, event, settings)
    return study.finished(_Counted(study).against_sample_size())


def project(
    dataset: Variables, event: EventLike, global_temperature: xr.DataArray | None = None, **settings: Any
) -> xr.Dataset:
    """Count an event at each level of global warming, with the historical thresholds (Bevacqua et al. 2023).

    A level L is reached in the first period, as long as the historical one, in which the ensemble-mean global
    temperature satisfies ``T - T_historical >= L - historical_warming``.

    Parameters
    ----------
    dataset, event, **settings
        As for `frequency`. The drivers must have one value a year.
    global_temperature : xarray.DataArray, optional
        A global mean or a global field. By default the dataset's `tas`, if that covers the globe.

    Returns
    -------
    xarray.Dataset
        What `frequency` gives, each level's years, and `future_frequency` (level, member, ...). An event `across`
        regions has the change in each probability at the first level.
    """
    study = Study(dataset, event, settings)
    counted = _Counted(_yearly(study))
    assert isinstance(counted.data, YearlyEvent)
    periods = warming_periods(study, global_temperature)
    if not future.reachable(counted.data, periods):
        raise NotAvailable(study.reasons())
    return study.finished(joined(joined(counted.result, _years_of(periods)), counted.projected(periods)))


def correlation_change(
    dataset: Variables, event: EventLike, global_temperature: xr.DataArray | None = None, **settings: Any
) -> xr.Dataset:
    """Find how the drivers' dependence changes at the first warming level: Fig. 4 of Bevacqua et al. (2023).

    ``d = rho_future - rho_historical``, where rho is Spearman's correlation of the first two drivers, each
    detrended within a member and period.

    Parameters
    ----------
    dataset, event, global_temperature, **settings
        As for `project`.

    Returns
    -------
    xarray.Dataset
        `correlation_change`, the mean of d over members; `correlation_uncertainty`, twice its standard deviation;
        and the members at the 5th and 95th percentiles over `correlation_region`.
    """
    study = _yearly(Study(dataset, event, settings))
    if len(study.event.drivers) < 2 or study.event.across:
        raise NotAvailable("a correlation needs an event of two drivers in one place")
    data, level = YearlyEvent(study), study.settings.warming_levels[0]
    periods = future.reachable(data, warming_periods(study, global_temperature))
    if level not in periods:
        raise NotAvailable(study.reasons())
    return study.finished(future.change_in_correlation(data, data.samples(periods[level]), level))


def analyse(
    dataset: Variables, event: EventLike, global_temperature: xr.DataArray | None = None, **settings: Any
) -> xr.Dataset:
    """Compute everything that the data allow for one event, as a run does.

    Parameters
    ----------
    dataset, event, global_temperature, **settings
        As for `project`. Daily `psl` in the dataset adds isobars to the worst day.

    Returns
    -------
    xarray.Dataset
        The results of `frequency`, `sample_size`, `project` and `correlation_change`; the worst day or year by the
        empirical copula (Fig. 7); and the vine test (Fig. 8). `climrepro.notes_of` lists what was left out.
    """
    study = Study(dataset, event, settings)
    counted = _Counted(study)
    data, result = counted.data, counted.result
    if not study.event.across:
        with study.optional("The uncertainty against sample size"):
            result = joined(result, counted.against_sample_size())
    if isinstance(data, DailyEvent):
        del counted  # The yearly counts of a fine grid are large.
        with study.optional("The worst event"):
            result = joined(result, worst_days(data))
        return study.finished(result)
    periods = warming_periods(study, global_temperature)
    result = joined(result, _years_of(periods))
    with study.optional("The projected change" if study.event.across else "The future"):
        result = joined(result, counted.projected(periods))
    if study.event.across:
        with study.optional("The worst year"):
            result = joined(result, concurrent.worst_year(data))
        with study.optional("The vine copula test"):
            result = joined(result, concurrent.vine_test(data, result["probability"].to_numpy()))
    return study.finished(result)


class _Counted:
    """An event counted in the historical period, from which the other results follow."""

    def __init__(self, study: Study) -> None:
        self.study, event = study, study.event
        self.data = data = YearlyEvent(study) if event.yearly else DailyEvent(study)
        if isinstance(data, DailyEvent):
            self._drivers, self._joint, thresholds = data.counts()
            self.result = historical.frequencies(study, self._drivers, self._joint, thresholds)
        elif event.across:
            self.result = concurrent.across_regions(data)
        else:
            self._drivers = data.drivers(data.past)
            self._joint = together(self._drivers)
            runs = in_a_row(self._joint, event.consecutive_years)
            self.result = historical.frequencies(study, self._drivers, runs, data.thresholds)
            if any(driver.period == "warm season" for driver in event.drivers):
                self.result["warm_season_first_month"] = on_grid(data.warm_season + 1, study.grid)

    def against_sample_size(self) -> xr.Dataset:
        event = self.study.event
        if event.across:
            raise NotAvailable("it is defined for events in one place")
        # As in the paper: temperature stands for hot-dry seasons, and wind for precipitation-wind days.
        single = 0 if event.yearly else -1
        curves: dict[str, Counts] = {
            f"{event.drivers[single].tail} {event.drivers[single].variable}": self._drivers[single]
        }
        curves |= {"compound": self._joint} if len(event.drivers) > 1 else {}
        curves |= {f"{n} years in a row": in_a_row(self._joint, n) for n in range(2, event.consecutive_years + 1)}
        return historical.against_sample_size(self.study, curves, self._coupling())

    def projected(self, periods: dict[float, Period]) -> xr.Dataset:
        assert isinstance(self.data, YearlyEvent)
        if self.study.event.across:
            return concurrent.projected_change(self.data, self.result["probability"].to_numpy(), periods)
        return future.at_warming_levels(self.data, periods)

    def _coupling(self) -> Array | None:
        """Positive where the extremes of two drivers favour each other."""
        drivers = self.study.event.drivers
        if not isinstance(self.data, YearlyEvent) or len(drivers) != 2:
            return None
        x, y = (values.reshape(1, -1, values.shape[2]) for values in self.data.past)
        return spearman(x, y, detrend=False)[0] * (1 if drivers[0].high == drivers[1].high else -1)


def _yearly(study: Study) -> Study:
    if not study.event.yearly:
        raise NotAvailable("only events with one value a year are projected, not those of days or months")
    return study


def _years_of(periods: dict[float, Period]) -> xr.Dataset:
    if not periods:
        return xr.Dataset()
    first, last = np.transpose(list(periods.values()))
    years = {"window_first_year": ("window_level", first), "window_last_year": ("window_level", last)}
    return xr.Dataset(years, {"window_level": list(periods)})
