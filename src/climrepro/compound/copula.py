"""The empirical copula: for each point, the share of points that are at or below it in every dimension."""

import numpy as np

from climrepro.core.arrays import Array


def most_extreme(points: Array) -> int:
    """Of (n, dimension) without NaN, the point of highest copula value; of several, that of highest mean rank."""
    ranks = np.array([np.searchsorted(np.sort(values), values, "right") for values in points.T])
    counts = dominated_in_plane(*ranks) if len(ranks) == 2 else _dominated_by_contenders(ranks)
    best = np.flatnonzero(counts == counts.max())
    return int(best[ranks[:, best].sum(axis=0).argmax()])


def _dominated_by_contenders(ranks: Array) -> Array:
    """The counts of the points that could have the highest, and 0 for the others, from ranks (dimension, n).

    A point is out once it lies at or below one that was counted, or its lowest rank is less than that one's count.
    """
    counts, lowest = np.zeros(ranks.shape[1], int), ranks.min(axis=0)
    contenders = np.argsort(-ranks.sum(axis=0), kind="stable")
    while contenders.size:
        point = contenders[0]
        below = np.logical_and.reduce(ranks <= ranks[:, point, None])
        counts[point] = np.count_nonzero(below)
        contenders = contenders[~below[contenders] & (lowest[contenders] >= counts[point])]
    return counts


def dominated_in_plane(x: Array, y: Array) -> Array:
    """With the points in order of x, count for each the earlier ones that are no higher in y, as a merge sort would.

    Cut the row into pairs of halves of 1, 2, 4 ... points. Any two points lie in the two halves of exactly one pair, so
    each second half need only look its values up in the sorted first half. That takes n log² n steps, not n².
    """
    size = x.size
    x_rank, y_rank = (np.unique(values, return_inverse=True)[1] for values in (x, y))
    keys = x_rank * size + y_rank
    order = np.argsort(keys)
    keys, y_rank = keys[order], y_rank[order]
    position, found = np.arange(size), np.ones(size, int)
    for level in range((size - 1).bit_length()):
        half = 2**level
        pair = position // (2 * half)
        in_second = position - pair * 2 * half >= half
        # This offset keeps the pairs apart, so that one sort and one search serve them all.
        values = pair * size + y_rank
        first_halves = np.sort(values[~in_second])
        found[in_second] += np.searchsorted(first_halves, values[in_second], "right") - pair[in_second] * half
    counts = np.empty(size)
    # Identical points all get the count of the last of them.
    counts[order] = found[np.searchsorted(keys, keys, "right") - 1]
    return counts
