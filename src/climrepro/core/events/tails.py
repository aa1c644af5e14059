"""Exact percentiles of each cell, pooled over members, from only the values in the tail."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.events.amounts import ROUNDING

_TRANSPOSE_CELLS, _WORK_VALUES = 64, 4_000_000
# Values within rounding of each other are ties, not neighbours by chance, if there are this many of them and they
# outnumber the others in a range that is this much wider.
_MIN_TIES, _WIDER = 4, 30


class Ties(NamedTuple):
    """What tells which values are equal up to rounding."""

    # Values smaller than this are as coarsely rounded as it is.
    zero: float = 0
    # Whether the percentile is applied to another dataset, which may hold any number of values that equal it.
    elsewhere: bool = False


OWN_TIES = Ties()


def tail_size(total: int, share: float) -> int:
    """How many of the most extreme values fix the percentile that cuts off this share."""
    return min(total, int(share * (total - 1)) + 3)


class Tail:
    """The highest or lowest `share` of each column of blocks (sample, cell), which hold at most `total` samples.

    Blocks wait until they are as long as the tail, so that time grows only with their number, and memory with the tail.
    """

    def __init__(self, blocks: Iterable[Array], total: int, share: float, high: bool, ties: Ties = OWN_TIES) -> None:
        tail: Array | None = None
        self._ties = ties
        self._count: Array = np.zeros((), int)
        size = tail_size(total, share)
        for batch in _batches(blocks, size):
            tail, valid = _merge(tail, batch, size, high)
            self._count = self._count + valid
            batch.clear()  # Before the next are read.
        assert tail is not None
        self._sign, self._values = -1 if high else 1, np.negative(tail, out=tail) if high else tail
        self._values.sort(axis=1)

    def percentile(self, share: float) -> Array:
        """The linear percentile beyond which this share lies; NaN in a cell without values."""
        tail, position = self._values, self._position(share)
        inner, cells = position.astype(int), np.arange(len(tail))
        near, far = tail[cells, inner], tail[cells, np.minimum(inner + 1, tail.shape[1] - 1)]
        fraction = position - inner
        with np.errstate(invalid="ignore"):  # A cell without values holds infinities.
            values = np.where(fraction > 0, near + fraction * (far.astype(float) - near), near).astype(tail.dtype)
        # Rounding must not move the threshold onto a value that lies beyond it.
        values = np.where((fraction > 0) & (far > near) & (values == near), np.nextafter(near, far), values)
        values[self._count == 0] = np.nan
        return self._sign * self._clear_of_ties(values, near, far)

    def beyond(self, share: float, percentile: Array) -> tuple[Array, Array]:
        """How many values of each cell lie beyond the percentile of this share, and how many would without ties."""
        return (self._values < self._sign * percentile[:, None]).sum(axis=1), np.ceil(self._position(share))

    def _clear_of_ties(self, values: Array, near: Array, far: Array) -> Array:
        """Means and changes of unit round equal values apart. A percentile among such moves beyond them all."""
        rounding = ROUNDING * np.maximum(np.abs(values), self._ties.zero)
        doubtful = np.flatnonzero((np.fmin(values - near, far - values) <= 2 * rounding) & (rounding > 0))
        for cells in np.array_split(doubtful, 1 + doubtful.size * self._values.shape[1] // _WORK_VALUES):
            tail, reach = self._values[cells], 2 * rounding[cells, None]
            distance = np.abs(tail - values[cells, None])
            ties, around = distance <= reach, (distance <= _WIDER * reach).sum(axis=1)
            enough = (ties.sum(axis=1) >= _MIN_TIES) | (self._ties.elsewhere & (values[cells] == near[cells]))
            tied = enough & (2 * ties.sum(axis=1) > around)
            outermost = tail[np.arange(cells.size), ties.argmax(axis=1)]
            values[cells] = np.where(tied, outermost - rounding[cells], values[cells])
        return values

    def _position(self, share: float) -> Array:
        return np.round(share * np.maximum(self._count - 1, 0), 9)


def _batches(blocks: Iterable[Array], size: int) -> Iterator[list[Array]]:
    batch: list[Array] = []
    for block in blocks:
        batch.append(block)
        if sum(map(len, batch)) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def _merge(tail: Array | None, blocks: list[Array], size: int, high: bool) -> tuple[Array, Array]:
    """The `size` most extreme of each cell as (cell, value), and the number of the blocks' values in each."""
    held = 0 if tail is None else tail.shape[1]
    samples, cells, dtype = sum(map(len, blocks)), blocks[0].shape[1], blocks[0].dtype
    size = min(size, held + samples)
    merged, valid = np.empty((cells, size), dtype) if tail is None else tail, np.full(cells, samples)
    work = np.empty((min(cells, _TRANSPOSE_CELLS, 1 + _WORK_VALUES // (held + samples)), held + samples), dtype)
    for start in range(0, cells, len(work)):
        some = slice(start, min(cells, start + len(work)))
        rows, piece = work[: some.stop - start], np.concatenate([block[:, some] for block in blocks])
        if np.isnan(piece.min()):
            valid[some] -= (missing := np.isnan(piece)).sum(axis=0)
            piece[missing] = -np.inf if high else np.inf
        rows[:, held:] = piece.T
        rows[:, :held] = merged[some, :held]
        rows.partition(-size if high else size - 1, axis=1)
        merged[some] = rows[:, -size:] if high else rows[:, :size]
    return merged, valid
