"""Spearman correlation along the year axis of (member, year, cell) arrays, leaving out missing years."""

import numpy as np

from climrepro.arrays import Array

_BLOCK_VALUES = 130_000
# Up to this length, comparing all pairs of years beats sorting each series.
_PAIRWISE_YEARS = 120
MIN_YEARS = 5


def spearman(x: Array, y: Array, detrend: bool = True) -> Array:
    """For each member and cell; ties get their mean rank. Each member is detrended on its own."""
    members, years, cells = x.shape
    result = np.empty((members, cells))
    width = max(64, _BLOCK_VALUES // years)
    for member in range(members):
        for start in range(0, cells, width):
            a, b = (values[member, :, start : start + width] for values in (x, y))
            result[member, start : start + width] = _spearman(a, b, detrend)
    return result


def _spearman(a: Array, b: Array, detrend: bool) -> Array:
    valid = ~np.isnan(a + b)
    whole = bool(valid.all())
    if detrend:
        a, b = (_residuals(values, valid, whole) for values in (a, b))
    a, b = (_centred_ranks(values if whole else np.where(valid, values, np.nan)) for values in (a, b))
    ab, aa, bb = (np.einsum("yc,yc->c", one, other).astype(float) for one, other in ((a, b), (a, a), (b, b)))
    defined = (aa * bb > 0) & (valid.sum(axis=0) >= MIN_YEARS if not whole else len(a) >= MIN_YEARS)
    return np.divide(ab, np.sqrt(aa * bb), out=np.full(ab.shape, np.nan), where=defined)


def _residuals(values: Array, valid: Array, whole: bool) -> Array:
    """Departures from the linear trend, up to a constant, which changes no rank."""
    time = np.arange(len(values), dtype=values.dtype) - (len(values) - 1) / 2
    if whole:
        values = values - values[0]
        return values - np.outer(time, time @ values / (time @ time))
    with np.errstate(invalid="ignore", divide="ignore"):
        values = np.where(valid, values - np.fmin.reduce(values, axis=0), 0)
        centred = (time[:, None] - time @ valid / valid.sum(axis=0)) * valid
        return values - centred * ((centred * values).sum(axis=0) / (centred**2).sum(axis=0))


def _centred_ranks(values: Array) -> Array:
    """Twice the rank less its mean: the values below, less those above. Missing values get 0."""
    if len(values) > _PAIRWISE_YEARS:
        from scipy.stats import rankdata  # slow to import

        ranks = rankdata(values, axis=0, nan_policy="omit" if np.isnan(values).any() else "propagate")
        return np.nan_to_num(2 * ranks - (~np.isnan(values)).sum(axis=0) - 1)
    ranks = np.zeros(values.shape, np.int8)
    for lag in range(1, len(values)):
        signs = (values[lag:] > values[:-lag]).view(np.int8)
        signs -= (values[lag:] < values[:-lag]).view(np.int8)
        ranks[lag:] += signs
        ranks[:-lag] -= signs
    return ranks.astype(np.float32)
