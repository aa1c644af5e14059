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


def season_mean(months: Monthly, season: tuple[int, ...] = ANNUAL, min_months: int = 12) -> Array:
    """The mean (year, cell) of consecutive months, weighted by their length.

    A season belongs to the year of its first month. It needs `min_months` values, or all if it is shorter,
    and is missing where it runs past the last year.
    """
    if not months.is_monthly:
        return months.values[:, 0]
    years, _, cells = months.values.shape
    first, length = season[0] - 1, len(season)
    whole = years - (first + length > 12)
    steps = np.arange(whole)[:, None] * 12 + first + np.arange(length)
    values = months.values if season == ANNUAL else months.values.reshape(-1, cells)[steps]
    days = months.days.ravel()[steps][:, None].astype(values.dtype)
    result = np.full((years, cells), np.nan, values.dtype)
    if min_months >= length:
        result[:whole] = (days @ values)[:, 0] / days.sum(axis=2)
        return result
    seen = ~np.isnan(values)
    weight = (days @ seen.astype(values.dtype))[:, 0]
    enough = weight > 0 if min_months == 1 else seen.sum(axis=1) >= min_months
    np.divide((days @ np.where(seen, values, 0))[:, 0], weight, out=result[:whole], where=enough)
    return result
