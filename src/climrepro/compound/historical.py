"""Historical frequencies (Fig. 1) and their uncertainty against sample size (Fig. 2)."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from climrepro.compound import uncertainty
from climrepro.compound.counting import Counts
from climrepro.compound.study import Study, border, joined, regional_mean
from climrepro.compound.thresholds import Threshold
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.coordinates import on_grid
from climrepro.core.errors import NotAvailable
from climrepro.core.grids.regions import land_share, region_weights
from climrepro.core.settings import region_name

# How many members of each sample size the paper compares.
YEARLY_GROUPS, DAILY_GROUPS = 12, 30
COUPLING_SHARE = 0.35


def frequencies(study: Study, drivers: list[Counts], counts: Counts, thresholds: Sequence[Threshold]) -> xr.Dataset:
    grid, event, frequency = study.grid, study.event, counts.frequency()
    if np.isnan(frequency).all():
        raise NotAvailable("no cell has enough distinct values for its percentiles")
    mean = frequency.mean(axis=0)
    independent = np.prod([driver.frequency().mean(axis=0) for driver in drivers], axis=0) ** event.consecutive_years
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
    for number, (driver, threshold) in enumerate(zip(event.drivers, thresholds, strict=True), start=1):
        described = {
            "units": study.fields[driver.variable].units or "1",
            "long_name": f"threshold of {driver.variable}",
        }
        result[f"threshold_{number}_{driver.variable}"] = on_grid(threshold.values, grid, **described)
    with study.optional("The comparison of members"):
        study.needs_several_members()
        regional = regional_mean(frequency, grid, event.region)
        low, high = (uncertainty.member_at(regional, percentile) for percentile in (5, 95))
        result = result.assign(
            regional_frequency=("member", regional),
            regional_mean=regional.mean(),
            regional_p05=regional[low],
            regional_p95=regional[high],
        ).assign_attrs(region=region_name(event.region), p05_member=study.members[low], p95_member=study.members[high])
    return joined(result, _members_needed(study, frequency, counts.hits.shape[1]))


def _members_needed(study: Study, frequency: Array, years: int) -> xr.Dataset:
    precisions, needed = np.array(study.settings.precisions), {}
    for name, region in ({region_name(study.event.region): study.event.region} | study.settings.regions).items():
        with study.optional(f"The members needed in {name}"):
            study.needs_several_members()
            regional, cells = (
                regional_mean(frequency, study.grid, region),
                frequency[:, region_weights(study.grid, region) > 0],
            )
            if not regional.any():
                raise NotAvailable("the event never occurs there")
            needed[name] = [
                [np.nanmedian(uncertainty.members_needed(values, share)) for share in precisions / 100]
                for values in (regional, cells)
            ]
    if not needed or not precisions.size:
        return xr.Dataset()
    dims, (for_mean, for_cell) = ("needed_region", "precision_pct"), np.swapaxes(list(needed.values()), 0, 1)
    return xr.Dataset(
        {
            "members_for_regional_mean": (dims, for_mean),
            "members_for_median_cell": (dims, for_cell),
            "years_per_member": years,
        },
        {"needed_region": list(needed), "precision_pct": precisions},
    )


def against_sample_size(study: Study, curves: dict[str, Counts], coupling: Array | None) -> xr.Dataset:
    """The first curve is the univariate case, and the last the event itself."""
    grid, (first, last) = study.grid, study.settings.historical
    members, years, _ = list(curves.values())[-1].hits.shape
    study.needs_several_members()
    groups = min(YEARLY_GROUPS if study.event.yearly else DAILY_GROUPS, max(members, YEARLY_GROUPS))
    sizes = uncertainty.sample_sizes(members * years, groups, last - first + 1)
    if sizes.size < 2:
        raise NotAvailable(f"{members * years} pooled years are too few for {groups} members of several lengths")
    land = (grid.areas * land_share(grid) if grid.kind == "regular" else grid.areas).ravel()
    weights = land if land.any() else grid.areas.ravel()
    cells = np.flatnonzero(weights)
    ratios = {
        name: uncertainty.relative_uncertainty(counts, cells, sizes, groups, study.rng("sizes"))
        for name, counts in curves.items()
    }
    means = {name: weighted_mean(ratio, weights[cells]) for name, ratio in ratios.items()}
    if coupling is not None and (~np.isnan(coupling[cells])).sum() >= 3:
        weak, strong = np.nanquantile(coupling[cells], [COUPLING_SHARE, 1 - COUPLING_SHARE])
        for name, chosen in {
            "strong coupling": coupling[cells] >= strong,
            "weak coupling": coupling[cells] <= weak,
        }.items():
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
