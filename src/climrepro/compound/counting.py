"""Counting extremes that coincide in a place or follow each other from year to year."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from climrepro.compound.thresholds import Threshold
from climrepro.core.arrays import Array


class Counts(NamedTuple):
    """Events and chances for them, as (member, year, cell): 0 or 1 for seasons, numbers of days for days."""

    hits: Array
    trials: Array

    def frequency(self) -> Array:
        """For each member and cell, 0 to 1; NaN without a trial."""
        short = self.hits.dtype == bool and self.hits.shape[1] < 256  # Sums of bytes are several times faster.
        hits, trials = (p.view(np.uint8).sum(axis=1, dtype=np.uint8) if short else p.sum(axis=1) for p in self)
        return np.divide(hits, trials, out=np.full(hits.shape, np.nan), where=trials > 0)


def extremes(samples: Array, threshold: Threshold) -> Counts:
    """Where samples (..., cell) lie strictly beyond the threshold."""
    valid = samples == samples
    valid[..., np.isnan(threshold.values)] = False
    return Counts(threshold.exceeded(samples), valid)


def together(drivers: Sequence[Counts]) -> Counts:
    return Counts(*(reduce(np.logical_and, parts) for parts in zip(*drivers, strict=True)))


def in_a_row(yearly: Counts, years: int) -> Counts:
    """Runs that end in each year. The year axis lies within a member, so no run crosses two."""
    length = max(yearly.hits.shape[1] - years + 1, 0)
    return together([Counts(*(part[:, lag : lag + length] for part in yearly)) for lag in range(years)])


def regions_at_once(regional: Counts) -> Array:
    """For each member, the share of years in which exactly 0, 1, 2 ... of the regions (last axis) are hit."""
    whole = np.logical_and.reduce(regional.trials, axis=2)
    exactly = (regional.hits.sum(axis=2)[..., None] == np.arange(regional.hits.shape[2] + 1)) & whole[..., None]
    with np.errstate(invalid="ignore"):
        return exactly.sum(axis=1) / whole.sum(axis=1)[:, None]
