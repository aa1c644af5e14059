"""Exact percentiles of each cell, pooled over members, from only the values in the tail."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from climrepro.arrays import Array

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
    tail.sort(axis=1)
    position = np.round((100 - percentile if high else percentile) / 100 * np.maximum(count - 1, 0), 9)
    inner = position.astype(int)
    cells = np.arange(len(tail))
    near, far = tail[cells, inner], tail[cells, np.minimum(inner + 1, tail.shape[1] - 1)]
    fraction = position - inner
    values = np.where(fraction > 0, near + fraction * (far.astype(float) - near), near).astype(tail.dtype)
    # Rounding must not move the threshold onto a value that lies beyond it.
    values = np.where((fraction > 0) & (far > near) & (values == near), np.nextafter(near, far), values)
    meaningless = (tail < values[:, None]).sum(axis=1) < (1 - MAX_TIE_LOSS) * np.maximum(np.ceil(position), 1)
    return Threshold(np.where(meaningless, np.nan, -values if high else values), high)


def _merge(tail: Array | None, block: Array, size: int, high: bool) -> tuple[Array, Array]:
    """The `size` lowest of each cell as (cell, value), with a high tail negated, and the block's valid count."""
    held = 0 if tail is None else tail.shape[1]
    samples, cells = block.shape
    merged = np.empty((cells, min(size, held + samples)), block.dtype)
    valid = np.full(cells, samples)
    work = np.empty((_TRANSPOSE_CELLS, held + samples), block.dtype)
    for start in range(0, cells, _TRANSPOSE_CELLS):
        some = slice(start, min(cells, start + _TRANSPOSE_CELLS))
        rows = work[: some.stop - start]
        rows[:, held:] = np.multiply(block[:, some], -1 if high else 1).T
        if np.isnan(rows[:, held:].min()):
            valid[some] -= np.isnan(rows[:, held:]).sum(axis=1)
        if tail is not None:
            rows[:, :held] = tail[some]
        rows.partition(merged.shape[1] - 1, axis=1)  # NaN goes last
        merged[some] = rows[:, : merged.shape[1]]
    return merged, valid
