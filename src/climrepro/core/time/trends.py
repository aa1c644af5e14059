"""Linear trends."""

import numpy as np

from climrepro.core.arrays import Array


def linear_trend(values: Array) -> Array:
    """The least-squares line through each column of (step, column), less its mean. Missing steps are left out."""
    time = np.arange(len(values), dtype=values.dtype) - (len(values) - 1) / 2
    valid = ~np.isnan(values)
    if valid.all():
        return np.outer(time, time @ values / (time @ time))
    with np.errstate(invalid="ignore", divide="ignore"):
        centred = (time[:, None] - time @ valid / valid.sum(axis=0)) * valid
        return centred * (np.nansum(centred * values, axis=0) / (centred**2).sum(axis=0))
