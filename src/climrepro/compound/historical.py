"""Historical frequencies (Fig. 1) and their uncertainty against sample size (Fig. 2)."""

from typing import Any

import numpy as np
import xarray as xr

from climrepro.arrays import Array
from climrepro.compound import uncertainty
from climrepro.compound.context import Context, border, on_grid, region_name, regional_mean, several
from climrepro.compound.counting import Counts
from climrepro.compound.samples import region_weights
from climrepro.errors import NotAvailable
from climrepro.grids.grid import Grid, area_mean
from climrepro.grids.regions import land_share
from climrepro.outputs import with_rows

# How many members of each sample size the paper compares.
YEARLY_GROUPS, DAILY_GROUPS = 12, 30
COUPLING_SHARE = 0.35


def frequencies(context: Context, grid: Grid, members: list[str], drivers: list[Counts], counts: Counts) -> xr.Dataset:
    frequency = counts.frequency()
    if np.isnan(frequency).all():
        raise NotAvailable("no cell has enough distinct values for its percentiles")
    independent = (
        np.prod([driver.frequency().mean(axis=0) for driver in drivers], axis=0) ** context.event.consecutive_years
    )
    result = xr.Dataset(
        {
            "frequency": on_grid(frequency, grid, "member"),
            "mean_frequency": on_grid(frequency.mean(axis=0), grid),
            "independent_frequency": on_grid(independent, grid),
            "rarer_than_independent": on_grid((frequency.mean(axis=0) < independent).astype(np.int8), grid),
            **border("region", context.event.region),
        },
        grid.coordinates() | {"member": members},
    )
    row = context.labels | {
        "members": len(members),
        "mean_frequency": float(area_mean(frequency.mean(axis=0), grid.areas.ravel())),
    }
    needed = []
    with context.optional("The comparison of members"):
        several(len(members))
        regional = regional_mean(frequency, grid, context.event.region)
        low, high = (uncertainty.member_at(regional, percentile) for percentile in (5, 95))
        result = result.assign(regional_frequency=("member", regional)).assign_attrs(
            low_member=members[low], high_member=members[high]
        )
        row |= {
            "region": region_name(context.event.region),
            "regional_mean": regional.mean(),
            "regional_p05": regional[low],
        }
        row |= {"regional_p95": regional[high], "p05_member": members[low], "p95_member": members[high]}
    regions = {region_name(context.event.region): context.event.region} | context.settings.regions
    for name, region in regions.items():
        with context.optional(f"The members needed in {name}"):
            several(len(members))
            regional, cells = (regional_mean(frequency, grid, region), frequency[:, region_weights(grid, region) > 0])
            if not regional.any():
                raise NotAvailable("the event never occurs there")
            for precision in context.settings.precisions:
                needed.append(
                    context.labels
                    | {"region": name, "precision_pct": precision, "years_per_member": counts.hits.shape[1]}
                    | {"members_for_regional_mean": float(uncertainty.members_needed(regional, precision / 100))}
                    | {
                        "members_for_median_cell": float(
                            np.nanmedian(uncertainty.members_needed(cells, precision / 100))
                        )
                    }
                )
    return with_rows(result, frequencies=[row], members_needed=needed)


def against_sample_size(context: Context, grid: Grid, curves: dict[str, Counts], coupling: Array | None) -> xr.Dataset:
    """The first curve is the univariate case, and the last the event itself."""
    period = context.settings.historical[1] - context.settings.historical[0] + 1
    members, years, _ = list(curves.values())[-1].hits.shape
    several(members)
    groups = min(YEARLY_GROUPS if context.event.yearly else DAILY_GROUPS, max(members, YEARLY_GROUPS))
    sizes = uncertainty.sample_sizes(members * years, groups, period)
    if sizes.size < 2:
        raise NotAvailable(f"{members * years} pooled years are too few for {groups} members of several lengths")
    land = (grid.areas * land_share(grid) if grid.kind == "regular" else grid.areas).ravel()
    weights = land if land.any() else grid.areas.ravel()
    cells = np.flatnonzero(weights)
    ratios = {
        name: uncertainty.relative_uncertainty(counts, cells, sizes, groups, context.rng("sizes"))
        for name, counts in curves.items()
    }
    means = {name: area_mean(ratio, weights[cells]) for name, ratio in ratios.items()}
    if coupling is not None and (~np.isnan(coupling[cells])).sum() >= 3:
        weak, strong = np.nanquantile(coupling[cells], [COUPLING_SHARE, 1 - COUPLING_SHARE])
        for name, chosen in (
            ("strong coupling", coupling[cells] >= strong),
            ("weak coupling", coupling[cells] <= weak),
        ):
            means[name] = area_mean(list(ratios.values())[-1], weights[cells] * chosen)
    means = {name: mean for name, mean in means.items() if not np.isnan(mean).any()}
    if not means:
        raise NotAvailable("the event never occurs in the shortest samples")
    at_period = int(np.argmin(np.abs(sizes - period)))
    rows: list[dict[str, Any]] = []
    for name, mean in means.items():
        years_needed, extrapolated = uncertainty.years_to_match(sizes, mean, next(iter(means.values()))[at_period])
        rows.append(
            context.labels
            | {"curve": name, "years": sizes[at_period], "relative_uncertainty": mean[at_period]}
            | {"years_to_match_univariate": years_needed, "extrapolated": int(extrapolated)}
        )
    curves_stored = {"relative_uncertainty": (("curve", "sample_years"), np.array(list(means.values())))}
    return with_rows(xr.Dataset(curves_stored, {"curve": list(means), "sample_years": sizes}), sample_size=rows)
