"""An event at the warming levels: its frequency (for Fig. 6) and the drivers' correlation (Fig. 4)."""

import numpy as np
import xarray as xr

from climrepro.compound.correlation import spearman
from climrepro.compound.samples import YearlyEvent
from climrepro.compound.study import border, joined, regional_mean
from climrepro.compound.uncertainty import member_at
from climrepro.core.arrays import Array
from climrepro.core.coordinates import on_grid
from climrepro.core.errors import NotAvailable
from climrepro.core.notes import Note
from climrepro.core.settings import Period, region_name


def reachable(data: YearlyEvent, periods: dict[float, Period]) -> dict[float, Period]:
    """The warming levels whose periods the event's own variables cover."""
    for level in (level for level, period in periods.items() if period[1] > data.last_year):
        detail = f"{data.study.name} at {level:g} K: its variables end in {data.last_year}"
        data.study.notes.append(Note("left out", detail, data.study.ensemble))
    return {level: period for level, period in periods.items() if period[1] <= data.last_year}


def at_warming_levels(data: YearlyEvent, periods: dict[float, Period]) -> xr.Dataset:
    study, periods = data.study, reachable(data, periods)
    if not periods:
        raise NotAvailable("the ensemble reaches no warming level")
    result, frequencies = xr.Dataset(), []
    for level, period in periods.items():
        samples = data.samples(period)
        frequencies.append(data.counts(samples).frequency())
        if level == study.settings.warming_levels[0] and len(samples) > 1:
            with study.optional("The change in correlation"):
                result = change_in_correlation(data, samples, level)
            with study.optional("The storyline members"):
                study.needs_several_members()
                regional = regional_mean(frequencies[-1], study.grid, study.settings.storyline_region)
                low, high = (study.members[member] for member in (regional.argmin(), regional.argmax()))
                result.attrs |= {"low_risk_member": low, "high_risk_member": high, "risk_years": list(period)}
    future = {"future_frequency": on_grid(np.array(frequencies), study.grid, "level", "member")}
    return joined(result, xr.Dataset(future, {"level": list(periods)}))


def change_in_correlation(data: YearlyEvent, future: list[Array], level: float) -> xr.Dataset:
    study = data.study
    study.needs_several_members()
    grid, region = study.grid, study.settings.correlation_region
    change = spearman(future[0], future[1]) - spearman(data.past[0], data.past[1])
    result = xr.Dataset(
        {
            "correlation_change": on_grid(change.mean(axis=0), grid),
            "correlation_uncertainty": on_grid(2 * change.std(axis=0, ddof=1), grid),
            "correlation_level": level,
        }
    )
    with study.optional("The members that span the change in correlation"):
        regional = regional_mean(change, grid, region)
        low, high = (member_at(regional, percentile) for percentile in (5, 95))
        result = (
            result.assign(border("correlation_region", region))
            .assign(
                correlation_members=on_grid(change[[low, high]], grid, "percentile"),
                correlation_mean_change=regional.mean(),
                correlation_twice_sd=2 * regional.std(ddof=1),
                correlation_p05=regional[low],
                correlation_p95=regional[high],
            )
            .assign_coords(percentile=[5, 95])
        )
        result.attrs |= {"correlation_region": region_name(region)}
        result.attrs |= {"correlation_p05_member": study.members[low], "correlation_p95_member": study.members[high]}
    return result
