"""An event in the observations against the same event in the members: its frequency, and the drivers' dependence.

Whatever is done to the observations is done to every member, so a member used as the observations takes any rank.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from climrepro.compound.alignment import aligned
from climrepro.compound.correlation import spearman
from climrepro.compound.samples import regional_means
from climrepro.compound.study import EventLike, Study, border, no_value
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.coordinates import on_grid
from climrepro.core.errors import NotAvailable
from climrepro.core.events.counting import in_a_row
from climrepro.core.events.drivers import Drivers
from climrepro.core.events.records import Record
from climrepro.core.events.thresholds import Threshold
from climrepro.core.fields import Variables
from climrepro.core.grids.grid import Grid
from climrepro.core.grids.masks import Masks
from climrepro.core.threads import ahead

QUANTITIES = ("frequency", "dependence")


def evaluate(dataset: Variables, observed: Variables, event: EventLike, **settings: Any) -> xr.Dataset:
    """Rank an event's observed frequency, and its drivers' observed dependence, among those of the members.

    ``rank = #{members m : f_m < f_observed}``, from 0 to their number, with ties broken at random: the method of
    Suarez-Gutierrez et al. (2021), applied to the frequency of Bevacqua et al. (2023). Both sides are on the coarser
    of their grids, in the historical period, and lack the same steps. The dependence is Spearman's correlation of
    the first two drivers, detrended if they have one value a year.

    Parameters
    ----------
    dataset, event
        As for `frequency`.
    observed : xarray.Dataset or mapping of DataArray
        The same variables without `member`. They may have gaps.
    **settings
        As for `frequency`. With ``thresholds_from="own"``, the observations and each member have their own
        percentiles; with ``"observations"``, all use those of the observations.

    Returns
    -------
    xarray.Dataset
        `frequency_observed`, `frequency_by_member`, `frequency_rank` and `frequency_outside` (-1 below all members,
        1 above) in each cell, the regional numbers of evaluation.csv (`frequency_regional_...`), and the same for
        `dependence`.
    """
    study = Study(dataset, event, settings)
    members, seen = aligned(study, observed)
    grid, comparison = members.grid, _Comparison(study, members, seen)
    bands = ahead((partial(comparison.band, rows) for rows in comparison.bands()), study.threads)
    found = np.concatenate(list(bands), axis=-1)
    if np.isnan(found[0]).any(axis=0).all():
        raise NotAvailable(
            "the observations and the members share no place with enough values in {}-{}".format(*members.reference)
        )
    first, last = min(comparison.years), max(comparison.years)
    result = xr.Dataset({"members": len(study.members), "first_year": first, "last_year": last})
    for name, values in zip(QUANTITIES, found, strict=False):
        # Only the places that have a number in every record are compared.
        values = np.where(np.isnan(values).any(axis=0), np.nan, values)
        result = result.merge(_ranked(study, grid, name, values), join="outer", compat="override")
    if not study.event.across:
        result = result.assign(border("region", study.event.region))
    name = seen.indices[0].attrs.get("ensemble", "observations")
    about = {"kind": "evaluation", "observations": name, "thresholds_from": study.settings.thresholds_from}
    return study.finished(result.assign_attrs(about), grid)


class _Comparison:
    def __init__(self, study: Study, members: Drivers, observed: Drivers) -> None:
        self._study, self._members, self._observed, event = study, members, observed, study.event
        self._regions = {name: study.weights(own, members.grid) for name, own in event.across.items()}
        self._quantities = min(len(event.drivers), 2)
        self.years: set[int] = set()

    def bands(self) -> Iterator[slice]:
        first, last = self._members.reference
        # Two records are in memory, each beside a copy with gaps.
        return iter([slice(None)]) if self._study.event.yearly else self._members.bands(1, 3 * (last - first + 1))

    def band(self, rows: slice) -> Array:
        """(quantity, the observations and then each member, cell)."""
        study, observed = self._study, Record(self._observed, 0, rows)
        if all(np.isnan(values).all() for values in observed.values) and not self._regions:
            return np.full((self._quantities, 1 + len(study.members), observed.values[0].shape[1]), np.nan)
        masks = [Masks(study.ensemble, index.name, study.members) for index in self._members.indices]
        found, shared, shares = [], None, study.settings.thresholds_from == "observations"
        for member in range(len(study.members)):
            record = Record(self._members, member, rows)
            if not member:
                observed.drop(record.gaps_on(observed.axis))
                gaps = observed.gaps_on(record.axis)
                thresholds = self._in_regions(observed).thresholds(elsewhere=shares)
                found.append(self._measured(observed, thresholds))
                shared = thresholds if shares else None
            record.drop(gaps)
            for mask, values in zip(masks, record.values, strict=True):
                mask.add(member, np.isnan(values))
            found.append(self._measured(self._in_regions(record), shared or record.thresholds()))
        for mask in masks:
            mask.require_shared()
        return np.stack(found, axis=1)

    def _in_regions(self, record: Record) -> Record:
        if self._regions:
            record.values = [regional_means(values, self._regions) for values in record.values]
        return record

    def _measured(self, record: Record, thresholds: list[Threshold]) -> Array:
        """(quantity, cell)."""
        event, axis = self._study.event, record.drivers.axis(record.drivers.reference)
        values = [record.on(driver, axis) for driver in range(len(event.drivers))]
        joint = record.drivers.occurrences(values, thresholds, axis)
        self.years.update(axis.years[joint.trials.any(axis=(0, 2))].tolist())
        frequency = in_a_row(joint, event.consecutive_years).frequency()[0]
        for driver, own in zip(event.drivers, values, strict=True):
            if driver.percentile is not None:
                # A percentile needs at least one value that is expected to lie beyond it.
                frequency[(~np.isnan(own[0])).sum(axis=0) * driver.share < 1 - 1e-9] = np.nan
        if self._quantities == 1:
            return frequency[None]
        return np.array([frequency, spearman(values[0], values[1], detrend=event.yearly)[0]])


def _ranked(study: Study, grid: Grid, quantity: str, values: Array) -> xr.Dataset:
    """From (the observations and then each member, cell)."""
    across, rng = study.event.across, study.rng(f"ranks of {quantity}")
    weights = dict(zip(across, np.eye(len(across)), strict=True)) or {
        name: study.weights(region, grid) for name, region in study.regions.items()
    }
    regions, surfaces = {}, {name: study.surface_in(region) for name, region in (across or study.regions).items()}
    for name, own in weights.items():
        with study.optional(f"The observed {quantity} in {name}"):
            if np.isnan(weighted_mean(values[0], own)):
                raise no_value(name, surfaces[name])
            regions[name] = own
    observed, members = values[0], values[1:]
    outside = np.where(np.isnan(observed), np.nan, 1.0 * (observed > members.max(0)) - (observed < members.min(0)))
    result = xr.Dataset()
    if not across:
        maps = {"observed": observed, "rank": _rank(values, rng), "outside": outside}
        result = result.assign({f"{quantity}_{key}": on_grid(own, grid) for key, own in maps.items()})
        result[f"{quantity}_by_member"] = on_grid(members, grid, "member")
    if not regions:
        return result
    means, dim = regional_means(values, regions), f"{quantity}_regional_region"
    numbers = {
        "surface": [surfaces[name] for name in regions],
        "observed": means[0],
        "members_low": means[1:].min(axis=0),
        "members_high": means[1:].max(axis=0),
        "members_mean": means[1:].mean(axis=0),
        "rank": _rank(means, rng).astype(int),
        "outside_pct": 100 * regional_means(np.abs(outside), regions),
        "perfect_outside_pct": 100 * regional_means(_chance_of_outside(members), regions),
    }
    result = result.assign({f"{quantity}_regional_{key}": (dim, own) for key, own in numbers.items()})
    return result.assign({f"{quantity}_regional_by_member": (("member", dim), means[1:])}).assign_coords(
        {dim: list(regions)}
    )


def _rank(values: Array, rng: np.random.Generator) -> Array:
    # Means of the same counts in another order differ by rounding.
    tied = np.isclose(values[1:], values[0], rtol=1e-12, atol=0)
    below = ((values[1:] < values[0]) & ~tied).sum(axis=0)
    return np.where(np.isnan(values[0]), np.nan, below + rng.integers(tied.sum(axis=0) + 1))


def _chance_of_outside(members: Array) -> Array:
    """That one more member lies outside these: 2 / (n + 1), or less where ties share the lowest or highest value."""
    alone = sum((members == extreme).sum(axis=0) == 1 for extreme in (members.min(axis=0), members.max(axis=0)))
    return np.where(np.isnan(members[0]), np.nan, alone / (len(members) + 1))
