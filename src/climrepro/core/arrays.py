"""The array type of the numerical code, and its means over values that may be missing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def weighted_mean(values: Array, weights: Array) -> Array:
    """The weighted mean over the trailing axes that `weights` spans, of the values that are not NaN."""
    flat = values.reshape(*values.shape[: values.ndim - weights.ndim], -1)
    valid = ~np.isnan(flat)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.einsum("...c,c", np.where(valid, flat, 0), weights.ravel()) / np.einsum(
            "...c,c", valid, weights.ravel()
        )


def mean_of_valid(values: Array) -> Array:
    """The mean along the first axis of the values that are not NaN, in double precision."""
    if not np.isnan(mean := values.mean(axis=0, dtype=float)).any():
        return mean
    valid = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(valid, values, 0).sum(axis=0, dtype=float) / valid.sum(axis=0)
