"""Historical frequencies (Fig. 1) and their uncertainty against sample size (Fig. 2)."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from climrepro.compound import uncertainty
from climrepro.compound.samples import Samples
from climrepro.compound.study import Study, border, joined
from climrepro.compound.tally import History
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.coordinates import on_grid
from climrepro.core.errors import NotAvailable
from climrepro.core.events.counting import Counts
from climrepro.core.grids.regions import region_weights
from climrepro.core.notes import Note
from climrepro.core.settings import region_name
from climrepro.core.time.axis import full_axis

# How many members of each sample size the paper compares.
YEARLY_GROUPS, DAILY_GROUPS = 12, 30
COUPLING_SHARE = 0.35


def frequencies(data: Samples, history: History, drivers: list[Counts]) -> xr.Dataset:
    study, frequency = data.study, history.frequency
    grid, event = study.grid, study.event
    if np.isnan(frequency).all():
        raise NotAvailable("no cell has values, or enough distinct ones for its percentiles")
    mean = frequency.mean(axis=0)
    chance, days = np.prod([driver.frequency().mean(axis=0) for driver in drivers], axis=0), event.consecutive_days
    # As if one year, or one day, said nothing about the next.
    independent = chance**event.consecutive_years if days == 1 else chance**days * (days - (days - 1) * chance)
    result = xr.Dataset(
        {
            "frequency": on_grid(frequency, grid, "member"),
            "mean_frequency": on_grid(mean, grid),
            "independent_frequency": on_grid(independent, grid),
            "rarer_than_independent": on_grid((mean < independent).astype(np.int8), grid),
            "overall_mean_frequency": weighted_mean(mean, grid.areas.ravel()),
            "members": len(frequency),
            **border("region", event.region),
        }
    )
    result = result.assign(_thresholds(data))
    if study.drivers.warm_season is not None:
        result["warm_season_first_month"] = on_grid(study.drivers.warm_season + 1, grid)
    if days > 1:
        spells = {"spells_per_year": history.number, "spell_length": history.length, "longest_spell": history.longest}
        result = result.assign({name: on_grid(values, grid, "member") for name, values in spells.items()})
    with study.optional("The comparison of members"):
        study.needs_several_members()
        regional = study.regional_mean(frequency, event.region)
        low, high = (uncertainty.member_at(regional, percentile) for percentile in (5, 95))
        result = result.assign(
            regional_frequency=("member", regional),
            regional_mean=regional.mean(),
            regional_p05=regional[low],
            regional_p95=regional[high],
        ).assign_attrs(region=region_name(event.region), p05_member=study.members[low], p95_member=study.members[high])
    return joined(result, _members_needed(study, history.effective(history)))


def _thresholds(data: Samples) -> dict[str, xr.Variable]:
    study, found = data.study, {}
    for number, (index, threshold) in enumerate(zip(study.drivers.indices, data.thresholds, strict=True)):
        values, dims = threshold.values, []
        if values.ndim == 2:
            year = full_axis("day", 12, 23, index.axis.calendar)
            values, dims = threshold.on(year).values, ["day_of_year"]
            values[~np.isin(year.months % 12 + 1, study.event.drivers[number].months)] = np.nan
            found["day_of_year"] = xr.Variable(dims, np.arange(len(values)) + 1)
        described = {"units": index.units or "1", "long_name": f"threshold of {study.index_names[number]}"}
        found[f"threshold_{number + 1}_{index.name}"] = on_grid(values, study.grid, *dims, **described)
        if threshold.takes_ties is not None and threshold.takes_ties.any():
            detail = (
                f"{study.name}: in {threshold.takes_ties.sum():,} of {data.cells:,} places the percentile is that of a "
                "day without rain, so all such days count as dry"
            )
            study.notes.append(Note("chosen", detail, study.ensemble, variable=index.name))
        if threshold.lost_to_ties is not None and threshold.lost_to_ties.any():
            or_dry = " or no day is wet" * bool(study.event.drivers[number].wet_days)
            detail = (
                f"{study.name}: {threshold.lost_to_ties.sum():,} of {data.cells:,} places have no percentile of "
                f"{study.index_names[number]}, as too many values equal it{or_dry}. Means are of the other places"
            )
            study.notes.append(Note("chosen", detail, study.ensemble, variable=index.name))
    return found


def _members_needed(study: Study, effective: Array) -> xr.Dataset:
    precisions, needed, (first, last) = np.array(study.settings.precisions), {}, study.settings.historical
    for name, region in study.regions.items():
        with study.optional(f"The members needed in {name}"):
            study.needs_several_members()
            regional = study.regional_mean(effective, region)
            if not regional.any():
                raise NotAvailable("the event never occurs there")
            cells = effective[:, (study.weights(region) > 0) & ~np.isnan(effective[0])]
            needed[name] = [
                [np.median(uncertainty.members_needed(values, share)) for share in precisions / 100]
                for values in (regional, cells)
            ]
    if not needed or not precisions.size:
        return xr.Dataset()
    dims, (for_mean, for_cell) = ("needed_region", "precision_pct"), np.swapaxes(list(needed.values()), 0, 1)
    return xr.Dataset(
        {
            "members_for_regional_mean": (dims, for_mean),
            "members_for_median_cell": (dims, for_cell),
            "needed_surface": ("needed_region", [study.surface_in(study.regions[name]) for name in needed]),
            "years_per_member": last - first + 1,
        },
        {"needed_region": list(needed), "precision_pct": precisions},
    )


def against_sample_size(study: Study, curves: dict[str, Counts], coupling_in: Callable[[Array], Array]) -> xr.Dataset:
    """The first curve is the univariate case, and the last the event itself."""
    grid, (first, last) = study.grid, study.settings.historical
    members, years, _ = list(curves.values())[-1].hits.shape
    study.needs_several_members()
    groups = min(YEARLY_GROUPS if study.event.yearly else DAILY_GROUPS, max(members, YEARLY_GROUPS))
    sizes = uncertainty.sample_sizes(members * years, groups, last - first + 1)
    if sizes.size < 2:
        raise NotAvailable(f"{members * years} pooled years are too few for {groups} members of several lengths")
    # The paper's figure is of the land, whatever the regional means are of.
    land = region_weights(grid, None, "ocean" if study.surface == "ocean" else "land")
    weights = land if land.any() else grid.areas.ravel()
    cells = np.flatnonzero(weights)
    ratios = {
        name: uncertainty.relative_uncertainty(counts, cells, sizes, groups, study.rng("sizes"))
        for name, counts in curves.items()
    }
    means = {name: weighted_mean(ratio, weights[cells]) for name, ratio in ratios.items()}
    if (~np.isnan(coupling := coupling_in(cells))).sum() >= 3:
        weak, strong = np.nanquantile(coupling, [COUPLING_SHARE, 1 - COUPLING_SHARE])
        for name, chosen in {"strong coupling": coupling >= strong, "weak coupling": coupling <= weak}.items():
            means[name] = weighted_mean(list(ratios.values())[-1], weights[cells] * chosen)
    means = {name: mean for name, mean in means.items() if not np.isnan(mean).any()}
    if not means:
        raise NotAvailable("the event never occurs in the shortest samples")
    values, at_period = np.array(list(means.values())), np.abs(sizes - (last - first + 1)).argmin()
    matching = np.array([uncertainty.years_to_match(sizes, curve, values[0, at_period]) for curve in values])
    return xr.Dataset(
        {
            "relative_uncertainty": (("curve", "sample_years"), values),
            "period_years": sizes[at_period],
            "period_relative_uncertainty": ("curve", values[:, at_period]),
            "years_to_match_univariate": ("curve", matching[:, 0]),
            "extrapolated": ("curve", matching[:, 1].astype(np.int8)),
        },
        {"curve": list(means), "sample_years": sizes},
    )
