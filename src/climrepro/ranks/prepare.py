"""Members and observations as comparable yearly anomalies.

One rule settles every choice: what is done to the observations is done to every member.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from climrepro.archive.cache import Field
from climrepro.archive.inputs import Inputs
from climrepro.arrays import Array
from climrepro.errors import DataError
from climrepro.grids.grid import GLOBAL_COVERAGE, Grid, area_mean
from climrepro.grids.regions import region_share
from climrepro.ranks.settings import RanksSettings
from climrepro.seasons import Monthly, read_years, season_mean, season_weights
from climrepro.settings import ANNUAL, season_name


class Yearly(NamedTuple):
    """Values (..., year, cell) on a grid, NaN where unobserved, and the weight of each cell."""

    values: Array
    grid: Grid
    weights: Array

    def mean(self) -> Array:
        return area_mean(self.values, self.weights)


@dataclass
class Comparison:
    """An ensemble and an observational product over the years that they share."""

    years: Array
    labels: list[str]
    members: Yearly
    observed: Yearly
    masked: bool
    surface: str
    units: str
    # The same for each member of the observations' own ensemble.
    alternatives: Iterator[Array]

    @property
    def has_maps(self) -> bool:
        return self.masked and self.members.grid.kind == "regular"


def prepare(ensemble: Inputs, product: Inputs, settings: RanksSettings) -> Comparison:
    key = product.facts["grid"]
    fields = ensemble.fields(f"main/{key}")
    observed = _Observed(product, fields[0], ensemble.name, settings)
    years, grid = observed.years, fields[0].grid
    blend = _Blend(ensemble, key, observed) if ensemble.has(f"tos/{key}") and grid.shape else None
    members = np.empty((len(fields), years.size, grid.areas.size), np.float32 if grid.kind == "regular" else float)
    for number, field in enumerate(fields):
        months = observed.without_cycle(read_years(field, observed.span))
        members[number] = observed.like_observed(blend.of(number, months) if blend else months)
    values = observed.yearly(observed.central)
    studied = (years >= settings.years[0]) & (years <= settings.years[1])
    gaps = np.isnan(values) if observed.masked else np.zeros(members.shape[1:], dtype=bool)
    for member in members:
        gaps |= np.isnan(member)
    observed_gaps = gaps if observed.masked else np.isnan(values)

    def centred(yearly: Array, missing: Array) -> Array:
        return _centre(yearly, missing, years, studied, settings)

    for member in members:
        member[:] = centred(member, gaps)
    kept = slice(np.argmax(studied), years.size - np.argmax(studied[::-1]))
    comparison = Comparison(
        years[kept],
        ensemble.members(f"main/{key}"),
        Yearly(members[:, kept], grid, _weights(grid, settings)),
        Yearly(centred(values, observed_gaps)[kept], observed.grid, _weights(observed.grid, settings)),
        observed.masked,
        blend.label if blend else ensemble.facts["variable"],
        fields[0].units,
        (centred(observed.yearly(read_years(f, observed.span)), observed_gaps)[kept] for f in observed.spread),
    )
    _check_overlap(comparison, ensemble.name, product.name, settings)
    return comparison


class _Observed:
    """The observations, and what their gaps mean for a member."""

    def __init__(self, product: Inputs, member: Field, name: str, settings: RanksSettings) -> None:
        self._settings = settings
        fields = product.fields("observed")
        labels = product.members("observed")
        self.spread = [f for f, label in zip(fields, labels, strict=True) if label] if len(fields) > 1 else []
        best = fields[labels.index("")] if "" in labels else fields[0]
        self.grid = best.grid
        self.masked = bool(self.grid.shape) and bool(member.grid.shape)
        _check_kinds(name, member, product.name, best, settings)
        self.span = _shared_years(name, member, product, best, settings)
        self.years = np.arange(self.span[0], self.span[1] + 1)
        self.central = read_years(best, self.span)
        if self.spread and "" not in labels:
            total = reduce(np.add, (read_years(field, self.span).values.astype(float) for field in fields))
            self.central = self.central._replace(values=total / len(fields))
        self._reference = slice(settings.reference[0] - self.span[0], settings.reference[1] - self.span[0] + 1)
        self._has_cycle = settings.anomalies and not best.anomaly
        self._seen = ~np.isnan(self.central.values)
        if self._has_cycle and self.central.is_monthly:
            self._seen &= self._seen[self._reference].any(axis=0)
        # Gaps carry over month by month where both sides have months at the same places.
        same_places = self.masked or self.grid.shape == member.grid.shape
        self._shares_gaps = same_places and best.axis.step == member.axis.step == "month"
        self._weights: dict[tuple[bytes, str], Array] = {}

    def without_cycle(self, months: Monthly) -> Monthly:
        """Anomalies from the mean of each calendar month over the reference years that have a value."""
        if self._settings.anomalies:
            np.subtract(
                months.values,
                _mean_of_valid(months.values[self._reference]).astype(months.values.dtype),
                out=months.values,
            )
        return months

    def yearly(self, months: Monthly) -> Array:
        """The yearly means of the observations, or of a member of their own ensemble."""
        if not months.is_monthly:
            return months.values[:, 0]
        return self._over_seen_months(months._replace(values=np.where(self._seen, months.values, 0)))

    def like_observed(self, months: Monthly) -> Array:
        """A member's yearly means, with the observations' gaps where they apply."""
        return self._over_seen_months(months) if self._shares_gaps else season_mean(months, self._settings.season)

    def _over_seen_months(self, months: Monthly) -> Array:
        settings, dtype = self._settings, months.values.dtype
        if self._has_cycle:
            # Such observations know their cycle only from the months that they saw, so the members must too.
            seen = np.where(self._seen[self._reference], months.values[self._reference], np.nan)
            months = months._replace(values=months.values - np.nan_to_num(_mean_of_valid(seen)).astype(dtype))
        key = months.days.tobytes(), dtype.char
        if key not in self._weights:
            needed = settings.min_months if settings.anomalies or self._shares_gaps else 12
            self._weights[key] = season_weights(self._seen, months.days, settings.season, needed).astype(dtype)
        return season_mean(months, settings.season, self._weights[key])


class _Blend:
    """Air temperature over land and, on request, sea ice; sea-surface temperature elsewhere."""

    def __init__(self, ensemble: Inputs, key: str, observed: _Observed) -> None:
        self._observed = observed
        self._land = np.nan_to_num(ensemble.fields(f"sftlf/{key}")[0].read().ravel() / 100, nan=1).clip(0, 1)
        self._sea = ensemble.fields(f"tos/{key}")
        self._ice = ensemble.fields(f"siconc/{key}") if ensemble.has(f"siconc/{key}") else None
        self.label = "tas and tos blended" + (", tas over sea ice" if self._ice else "")

    def of(self, number: int, air: Monthly) -> Monthly:
        span = self._observed.span
        sea = self._observed.without_cycle(read_years(self._sea[number], span)).values
        open_water = 1 - self._land
        if self._ice:
            open_water = open_water * (1 - np.nan_to_num(read_years(self._ice[number], span).values) / 100)
        return air._replace(values=air.values + open_water * np.nan_to_num(sea - air.values))


def _mean_of_valid(values: Array) -> Array:
    if not np.isnan(mean := values.mean(axis=0, dtype=float)).any():
        return mean
    valid = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(valid, values, 0).sum(axis=0, dtype=float) / valid.sum(axis=0)


def _centre(values: Array, gaps: Array, years: Array, studied: Array, settings: RanksSettings) -> Array:
    """Centre each cell on its observed reference years, and drop the cells that have too few years."""
    values = np.where(gaps, np.nan, values)
    if settings.anomalies:
        values -= _mean_of_valid(values[(years >= settings.reference[0]) & (years <= settings.reference[1])])
    values[:, (~gaps[studied]).sum(axis=0) < settings.min_years] = np.nan
    return values


def _weights(grid: Grid, settings: RanksSettings) -> Array:
    share = region_share(grid, settings.region) if settings.region and grid.shape else 1
    return np.ravel(grid.areas * share)


def _check_kinds(name: str, member: Field, product: str, observed: Field, settings: RanksSettings) -> None:
    if member.grid.shape and observed.grid.shape and not member.grid.matches(observed.grid):
        raise DataError(
            f"{name} holds {member.grid.describe()} and {product} {observed.grid.describe()}. "
            "Points can be compared only with the same points, in the same order."
        )
    if settings.season != ANNUAL and "year" in (member.axis.step, observed.axis.step):
        annual = name if member.axis.step == "year" else product
        raise DataError(
            f"{annual} holds annual means, which give no {season_name(settings.season)}. Use monthly files."
        )
    if not settings.anomalies and member.anomaly != observed.anomaly:
        raise DataError(f"Only one of {name} and {product} holds anomalies. Set `ranks.anomalies: true`.")
    if member.units != observed.units:
        raise DataError(f"{name} is in {member.units} and {product} in {observed.units}. Convert one of them.")


def _shared_years(
    name: str, member: Field, product: Inputs, observed: Field, settings: RanksSettings
) -> tuple[int, int]:
    """The years of both, without an unfinished last year of the observations."""
    values = observed.read()
    filled = np.flatnonzero(~np.isnan(values.reshape(len(values), -1)).all(axis=1))
    if not filled.size:
        raise DataError(f"{product.name} has no value in {settings.years[0]}-{settings.years[1]}. Check its files.")
    first, last = (int(observed.axis.years[step]) for step in filled[[0, -1]])
    if observed.axis.step == "year":
        last -= last == product.facts["doubtful_year"]
    else:
        last -= int(observed.axis.keys[filled[-1]]) % 12 + 1 < min(12, settings.season[0] + len(settings.season) - 1)
    shared = max(first, int(member.axis.years[0])), min(last, int(member.axis.years[-1]))
    if settings.anomalies and not shared[0] <= settings.reference[0] <= settings.reference[1] <= shared[1]:
        raise DataError(
            f"{product.name} has complete years for {first}-{last}, so the reference period {settings.reference[0]}-"
            f"{settings.reference[1]} lies outside the data that it shares with {name}. Change `ranks.reference`."
        )
    if max(shared[0], settings.years[0]) > min(shared[1], settings.years[1]):
        raise DataError(f"{name} and {product.name} share none of `ranks.years`. Change the years.")
    return shared


def _check_overlap(comparison: Comparison, name: str, product: str, settings: RanksSettings) -> None:
    members, observed = comparison.members, comparison.observed
    first_member = area_mean(members.values[0], members.weights)
    if (~np.isnan(observed.mean() + first_member)).sum() < settings.min_years:
        where = " in the region" if settings.region else ""
        raise DataError(
            f"{name} and {product} share no cell{where} with {settings.min_years} observed years. "
            "Widen the years or the region, or lower `ranks.min_years`."
        )
    covered = members.weights[~np.isnan(members.values[0]).all(axis=0)].sum()
    if members.grid.kind == "regular" and not comparison.masked and not settings.region and covered < GLOBAL_COVERAGE:
        raise DataError(
            f"{name} covers {covered:.0%} of the globe, but {product} is a global mean. Set `ranks.region`."
        )
