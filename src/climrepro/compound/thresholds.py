"""Exact percentiles of each cell, pooled over members, from only the values in the tail."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array

_TRANSPOSE_CELLS = 64
# A cell is masked if ties at the threshold cost it this share of its extremes.
MAX_TIE_LOSS = 0.5


class Threshold(NamedTuple):
    """NaN where a cell has no values, or so many equal ones that the percentile means nothing."""

    values: Array
    high: bool

    def exceeded(self, samples: Array) -> Array:
        return samples > self.values if self.high else samples < self.values


def tail_size(total: int, percentile: float, high: bool) -> int:
    """How many of the most extreme values fix the percentile."""
    return min(total, int((100 - percentile if high else percentile) / 100 * (total - 1)) + 3)


def pooled_threshold(blocks: Iterable[Array], total: int, percentile: float, high: bool) -> Threshold:
    """The linear percentile of each column over blocks (sample, cell) of at most `total` samples in all.

    Memory holds one block and the tail, however many blocks there are.
    """
    size = tail_size(total, percentile, high)
    tail: Array | None = None
    count: Array | int = 0
    for block in blocks:
        tail, valid = _merge(tail, block, size, high)
        count = count + valid
    assert tail is not None
    if high:
        np.negative(tail, out=tail)
    tail.sort(axis=1)
    position = np.round((100 - percentile if high else percentile) / 100 * np.maximum(count - 1, 0), 9)
    inner = position.astype(int)
    cells = np.arange(len(tail))
    near, far = tail[cells, inner], tail[cells, np.minimum(inner + 1, tail.shape[1] - 1)]
    fraction = position - inner
    with np.errstate(invalid="ignore"):  # A cell without values holds infinities.
        values = np.where(fraction > 0, near + fraction * (far.astype(float) - near), near).astype(tail.dtype)
    # Rounding must not move the threshold onto a value that lies beyond it.
    values = np.where((fraction > 0) & (far > near) & (values == near), np.nextafter(near, far), values)
    meaningless = (tail < values[:, None]).sum(axis=1) < (1 - MAX_TIE_LOSS) * np.maximum(np.ceil(position), 1)
    return Threshold(np.where(meaningless, np.nan, -values if high else values), high)


def _merge(tail: Array | None, block: Array, size: int, high: bool) -> tuple[Array, Array]:
    """The `size` most extreme of each cell as (cell, value), and the number of the block's values in each."""
    held = 0 if tail is None else tail.shape[1]
    samples, cells = block.shape
    size = min(size, held + samples)
    merged, valid = np.empty((cells, size), block.dtype), np.full(cells, samples)
    work = np.empty((_TRANSPOSE_CELLS, held + samples), block.dtype)
    for start in range(0, cells, _TRANSPOSE_CELLS):
        some = slice(start, min(cells, start + _TRANSPOSE_CELLS))
        rows, piece = work[: some.stop - start], block[:, some].copy()
        if np.isnan(piece.min()):
            valid[some] -= (missing := np.isnan(piece)).sum(axis=0)
            piece[missing] = -np.inf if high else np.inf
        rows[:, held:] = piece.T
        if tail is not None:
            rows[:, :held] = tail[some]
        rows.partition(-size if high else size - 1, axis=1)
        merged[some] = rows[:, -size:] if high else rows[:, :size]
    return merged, valid
