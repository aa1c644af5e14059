"""Members and observations as comparable yearly anomalies.

One rule settles every choice: what is done to the observations is done to every member.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array, mean_of_valid, weighted_mean
from climrepro.core.errors import DataError
from climrepro.core.fields import Field
from climrepro.core.grids.grid import GLOBAL_COVERAGE, Grid
from climrepro.core.grids.regions import region_weights
from climrepro.core.settings import ANNUAL, Period, season_name
from climrepro.core.time.means import ByYear, season_mean, seen_share, without_cycle
from climrepro.ranks.settings import RanksSettings


class Yearly(NamedTuple):
    """Values (..., year, cell) on a grid, NaN where unobserved, and the weight of each cell."""

    values: Array
    grid: Grid
    weights: Array

    def mean(self) -> Array:
        return weighted_mean(self.values, self.weights)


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


def prepare(
    fields: dict[str, Field], product: Field, settings: RanksSettings, name: str, product_name: str
) -> Comparison:
    """The first of `fields` is the ensemble's variable. Any others are blended with it."""
    field = next(iter(fields.values()))
    _check_kinds(name, field, product_name, product, settings)
    observed = _Observed(product, field, _shared_years(name, field, product_name, product, settings), settings)
    years, grid = observed.years, field.grid
    blend = _Blend(fields, observed) if "tos" in list(fields)[1:] and grid.shape else None
    members = np.empty(
        (len(field.members), years.size, grid.areas.size), np.float32 if grid.kind == "regular" else float
    )
    for number in range(len(members)):
        months = observed.anomalies(field.by_year(number, observed.span))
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
        field.members,
        Yearly(members[:, kept], grid, region_weights(grid, settings.region)),
        Yearly(centred(values, observed_gaps)[kept], product.grid, region_weights(product.grid, settings.region)),
        observed.masked,
        blend.label if blend else field.name,
        field.units,
        (centred(observed.yearly(product.by_year(n, observed.span)), observed_gaps)[kept] for n in observed.spread),
    )
    _check_overlap(comparison, name, product_name, settings)
    return comparison


class _Observed:
    """The observations, and what their gaps mean for a member."""

    def __init__(self, product: Field, member: Field, span: Period, settings: RanksSettings) -> None:
        self._settings, self.span = settings, span
        labels = product.members
        self.spread = [number for number, label in enumerate(labels) if label] if len(labels) > 1 else []
        self.masked = bool(product.grid.shape) and bool(member.grid.shape)
        self.years = np.arange(span[0], span[1] + 1)
        self.central = product.by_year(_best(product), span)
        if self.spread and "" not in labels:
            total = sum(product.by_year(number, span).values.astype(float) for number in self.spread)
            self.central = self.central._replace(values=np.divide(total, len(labels)))
        self._reference = slice(settings.reference[0] - span[0], settings.reference[1] - span[0] + 1)
        self._has_cycle = settings.anomalies and not product.anomaly
        self._seen = ~np.isnan(self.central.values)
        if self._has_cycle and self.central.is_monthly:
            self._seen &= self._seen[self._reference].any(axis=0)
        # Gaps carry over month by month where both sides have months at the same places.
        self._shares_gaps = product.grid.shape == member.grid.shape and "year" not in (
            product.axis.step,
            member.axis.step,
        )
        self._shares: dict[bytes, Array] = {}

    def anomalies(self, months: ByYear) -> ByYear:
        if not self._settings.anomalies:
            return months
        return months._replace(values=without_cycle(months.values, months.values[self._reference]))

    def yearly(self, months: ByYear) -> Array:
        """The yearly means of the observations, or of a member of their own ensemble."""
        if not months.is_monthly:
            return months.values[:, 0]
        return self._over_seen_months(months._replace(values=np.where(self._seen, months.values, 0)))

    def like_observed(self, months: ByYear) -> Array:
        """A member's yearly means, with the observations' gaps where they apply."""
        return self._over_seen_months(months) if self._shares_gaps else season_mean(months, self._settings.season)

    def _over_seen_months(self, months: ByYear) -> Array:
        settings, (values, days) = self._settings, months
        if self._has_cycle:
            # Such observations know their cycle only from the months that they saw, so the members must too.
            seen = self._seen[self._reference]
            values = without_cycle(values, np.where(seen | ~seen.any(axis=0), values[self._reference], np.nan))
        if (key := days.tobytes()) not in self._shares:
            needed = settings.min_months if settings.anomalies or self._shares_gaps else 12
            self._shares[key] = seen_share(self._seen, days, settings.season, needed)
        means = season_mean(ByYear(values * self._seen, days), settings.season)
        return (means / self._shares[key]).astype(values.dtype)


class _Blend:
    """Air temperature over land and, on request, sea ice; sea-surface temperature elsewhere."""

    def __init__(self, fields: dict[str, Field], observed: _Observed) -> None:
        self._observed, self._sea, self._ice = observed, fields["tos"], fields.get("siconc")
        self._land = np.nan_to_num(fields["sftlf"].read().ravel() / 100, nan=1).clip(0, 1)
        self.label = "tas and tos blended" + (", tas over sea ice" if self._ice else "")

    def of(self, number: int, air: ByYear) -> ByYear:
        span = self._observed.span
        sea = self._observed.anomalies(self._sea.by_year(number, span)).values
        open_water = 1 - self._land
        if self._ice:
            open_water = open_water * (1 - np.nan_to_num(self._ice.by_year(number, span).values) / 100)
        return air._replace(values=air.values + open_water * np.nan_to_num(sea - air.values))


def _best(product: Field) -> int:
    """The member without a label is the product's best estimate."""
    return product.members.index("") if "" in product.members else 0


def _centre(values: Array, gaps: Array, years: Array, studied: Array, settings: RanksSettings) -> Array:
    """Centre each cell on its observed reference years, and drop the cells that have too few years."""
    values = np.where(gaps, np.nan, values)
    if settings.anomalies:
        values -= mean_of_valid(values[(years >= settings.reference[0]) & (years <= settings.reference[1])])
    values[:, (~gaps[studied]).sum(axis=0) < settings.min_years] = np.nan
    return values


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
    if not settings.anomalies and {member.anomaly, observed.anomaly} == {True, False}:
        raise DataError(f"Only one of {name} and {product} holds anomalies. Set `ranks.anomalies: true`.")


def _shared_years(name: str, member: Field, product: str, observed: Field, settings: RanksSettings) -> Period:
    """The years of both, without an unfinished last year of the observations."""
    held = int(observed.axis.years[0]), int(observed.axis.years[-1])
    empty = np.isnan(observed.by_year(_best(observed), held).values).all(axis=2)
    if empty.all():
        raise DataError(f"{product} has no value in {settings.years[0]}-{settings.years[1]}. Check its files.")
    years, months = np.nonzero(~empty)
    first, last = held[0] + int(years[0]), held[0] + int(years[-1])
    if observed.axis.step == "year":
        last -= int(last == observed.attrs.get("doubtful_year"))
    else:
        last -= int(months[-1] + 1 < min(12, settings.season[0] + len(settings.season) - 1))
    shared = max(first, int(member.axis.years[0])), min(last, int(member.axis.years[-1]))
    if settings.anomalies and not shared[0] <= settings.reference[0] <= settings.reference[1] <= shared[1]:
        raise DataError(
            f"{name} and {product} share the complete years {shared[0]}-{shared[1]}, so the reference period "
            f"{settings.reference[0]}-{settings.reference[1]} lies outside their data. Change `ranks.reference`."
        )
    if max(shared[0], settings.years[0]) > min(shared[1], settings.years[1]):
        raise DataError(f"{name} and {product} share none of `ranks.years`. Change the years.")
    return shared


def _check_overlap(comparison: Comparison, name: str, product: str, settings: RanksSettings) -> None:
    members, observed = comparison.members, comparison.observed
    first_member = weighted_mean(members.values[0], members.weights)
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
