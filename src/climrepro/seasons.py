"""Monthly values arranged by year, and their means over seasons."""

from typing import NamedTuple

import numpy as np

from climrepro.archive.cache import Field
from climrepro.archive.steps import full_axis
from climrepro.arrays import Array
from climrepro.settings import ANNUAL


class Monthly(NamedTuple):
    """Values (year, month, cell) and the days of each (year, month). Annual data have a single month."""

    values: Array
    days: Array

    @property
    def is_monthly(self) -> bool:
        return self.values.shape[1] == 12


def read_years(field: Field, years: tuple[int, int]) -> Monthly:
    """These years of a monthly or annual field, with NaN in the steps that it lacks."""
    axis = full_axis(field.axis.step, years[0] * 12, years[1] * 12 + 11, field.axis.calendar)
    steps = field.steps_in(years)
    values = field.read(steps).reshape(steps.stop - steps.start, field.grid.areas.size)
    if len(values) < axis.keys.size:
        held, values = values, np.full((axis.keys.size, values.shape[1]), np.nan, values.dtype)
        values[field.axis.keys[steps] - axis.keys[0]] = held
    count = years[1] - years[0] + 1
    return Monthly(values.reshape(count, -1, values.shape[1]), axis.days.reshape(count, -1))


def season_mean(months: Monthly, season: tuple[int, ...] = ANNUAL, weights: Array | None = None) -> Array:
    """The mean (year, cell) of consecutive months: by their length, or with `season_weights`.

    A season belongs to the year of its first month. It is missing where one of its months is, and where it
    runs past the last year.
    """
    if not months.is_monthly:
        return months.values[:, 0]
    values = _by_season(months.values, season)
    result = np.full((len(months.values), values.shape[2]), np.nan, values.dtype)
    if weights is None:
        days = _by_season(months.days, season).astype(values.dtype)
        result[: len(values)] = (days[:, None] @ values)[:, 0] / days.sum(axis=1, keepdims=True)
    else:
        result[: len(values)] = np.einsum("ymc,ymc->yc", values, weights)
    return result


def season_weights(seen: Array, days: Array, season: tuple[int, ...], min_months: int) -> Array:
    """Weights that count only the months that are `seen` (year, month, cell); NaN where those are too few."""
    seen = _by_season(seen, season)
    lengths = seen * _by_season(days, season)[..., None]
    enough = seen.sum(axis=1, keepdims=True) >= min(min_months, len(season))
    return lengths / np.where(enough, lengths.sum(axis=1, keepdims=True), np.nan)


def _by_season(by_year: Array, season: tuple[int, ...]) -> Array:
    if season == ANNUAL:
        return by_year
    whole = len(by_year) - (season[0] + len(season) > 13)
    return by_year.reshape(-1, *by_year.shape[2:])[
        np.arange(whole)[:, None] * 12 + season[0] - 1 + np.arange(len(season))
    ]
