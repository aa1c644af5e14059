"""Means over time, weighted by the length of each step, and the mean seasonal cycle."""

from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array, mean_of_valid
from climrepro.core.settings import ANNUAL
from climrepro.core.time.axis import KEYS_PER_YEAR, Axis, full_axis


class ByYear(NamedTuple):
    """Values (year, month, cell) and the days of each (year, month). Annual data have a single month."""

    values: Array
    days: Array

    @property
    def is_monthly(self) -> bool:
        return self.values.shape[1] == 12


def day_weighted_mean(values: Array, days: Array) -> Array:
    """The mean of (..., step, cell) over steps that last `days` (..., step); missing where one of them is."""
    days = days.astype(values.dtype)
    return (days[..., None, :] @ values)[..., 0, :] / days.sum(axis=-1, keepdims=True)


def mean_of_seen(values: Array, days: Array) -> Array:
    """The same over only the steps that have a value."""
    seen = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return day_weighted_mean(np.where(seen, values, 0), days) / day_weighted_mean(seen.astype(values.dtype), days)


def season_mean(months: ByYear, season: tuple[int, ...] = ANNUAL) -> Array:
    """The mean (year, cell) of consecutive months.

    A season belongs to the year of its first month. It is missing where one of its months is, and where it
    runs past the last year.
    """
    if not months.is_monthly:
        return months.values[:, 0]
    result = np.full(months.values.shape[::2], np.nan, months.values.dtype)
    means = day_weighted_mean(_by_season(months.values, season), _by_season(months.days, season))
    result[: len(means)] = means
    return result


def seen_share(seen: Array, days: Array, season: tuple[int, ...], min_months: int) -> Array:
    """The share of each season's days that lie in months `seen` (year, month, cell); NaN where those are too few."""
    months = season_mean(ByYear(seen.astype(float), np.ones_like(days)), season) * len(season)
    share = season_mean(ByYear(seen.astype(float), days), season)
    return np.where(months > min(min_months, len(season)) - 0.5, share, np.nan)


def without_cycle(by_year: Array, reference: Array | None = None) -> Array:
    """(year, month, ...) less each calendar month's mean in `reference`, by default in all of its own years."""
    return by_year - mean_of_valid(by_year if reference is None else reference).astype(by_year.dtype)


def _by_season(by_year: Array, season: tuple[int, ...]) -> Array:
    if season == ANNUAL:
        return by_year
    whole = len(by_year) - (season[0] + len(season) > 13)
    months = np.arange(whole)[:, None] * 12 + season[0] - 1 + np.arange(len(season))
    return by_year.reshape(-1, *by_year.shape[2:])[months]


class LongerSteps:
    """Means over longer steps, of a record that arrives in blocks. A mean needs all of its steps, or it is missing."""

    def __init__(self, axis: Axis, step: str) -> None:
        self.step = min(axis.step, step, key=KEYS_PER_YEAR.__getitem__)
        self._source = axis
        self.axis = Axis(self.step, np.unique(axis.coarsened(self.step)), axis.calendar)
        self._open: Array | float = 0.0
        if self.step != axis.step:
            self._days, self._totals = axis.days, self.axis.days
            self._groups = np.searchsorted(self.axis.keys, axis.coarsened(self.step))
            whole = full_axis(axis.step, *self.axis.month_span, axis.calendar)
            self._totals[np.isin(self.axis.keys, whole.coarsened(self.step)[~np.isin(whole.keys, axis.keys)])] = np.nan

    def add(self, start: int, values: Array) -> Array:
        """Take the steps from position `start` on, and give the means that they finish."""
        if self.step == self._source.step:
            return values
        groups, firsts, counts = np.unique(self._groups[start:][: len(values)], return_index=True, return_counts=True)
        flat, finished = values.reshape(len(values), -1), []
        for group, first, stop in zip(groups, firsts, firsts + counts, strict=True):
            days = self._days[start + first : start + stop]
            self._open += day_weighted_mean(flat[first:stop].astype(float), days) * (days.sum() / self._totals[group])
            if start + stop == self._groups.size or self._groups[start + stop] != group:
                finished.append(self._open)
                self._open = 0.0
        return np.reshape(finished, (len(finished), *values.shape[1:]))
