"""The empirical copula: for each point, the share of points that are at or below it in every dimension."""

import numpy as np

from climrepro.core.arrays import Array

_BLOCK_PAIRS = 4_000_000


def empirical_copula(points: Array) -> Array:
    """For points (n, dimension) without NaN."""
    if points.shape[1] == 2:
        return _dominated_in_plane(points[:, 0], points[:, 1]) / len(points)
    # In order of the first dimension, a block of points need only meet those before its end.
    order = np.argsort(points[:, 0])
    columns = points[order].T.copy()
    counts = np.empty(len(points))
    for block in np.array_split(np.arange(len(points)), 1 + len(points) ** 2 // _BLOCK_PAIRS):
        if block.size:
            end = np.searchsorted(columns[0], columns[0, block[-1]], "right")
            counts[order[block]] = np.logical_and.reduce([c[:end] <= c[block, None] for c in columns]).sum(axis=1)
    return counts / len(points)


def most_extreme(points: Array) -> int:
    """The point of highest copula value; of several, the one whose ranks are highest on average."""
    copula = empirical_copula(points)
    best = np.flatnonzero(copula == copula.max())
    return int(best[np.argmax([(points <= point).sum() for point in points[best]])])


def _dominated_in_plane(x: Array, y: Array) -> Array:
    """In n log n steps: with the points in order of x, count the earlier ones of lower rank in y, bit by bit."""
    size = x.size
    y_rank = np.unique(y, return_inverse=True)[1]
    keys = np.unique(x, return_inverse=True)[1] * size + y_rank
    order = np.argsort(keys)
    # Equal y are ranked by position, so that an earlier one counts as lower.
    by_y = np.sort(y_rank[order] * size + np.arange(size)) % size
    ranks = np.empty(size, np.int32)
    ranks[by_y] = np.arange(size)
    state = np.column_stack([ranks, np.ones(size, np.int32)])
    position = np.arange(size, dtype=np.int32)
    for bit in reversed(range((size - 1).bit_length())):
        # Ranks that agree above this bit lie side by side, from `start` on, in their original order.
        high = (state[:, 0] >> bit) & 1
        start = position & -(2 << bit)
        ones_before = np.cumsum(high, dtype=np.int32) - high - (start >> 1)
        zeros_before = position - start - ones_before
        state[:, 1] += high * zeros_before
        moved = np.empty_like(state)
        moved.view(np.int64)[start + zeros_before + high * ((1 << bit) + ones_before - zeros_before), 0] = state.view(
            np.int64
        )[:, 0]
        state = moved
    counts = np.empty(size)
    # Identical points all get the count of the last of them.
    counts[order] = state[ranks, 1][np.searchsorted(keys[order], keys[order], "right") - 1]
    return counts
