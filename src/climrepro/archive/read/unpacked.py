"""Chunks that many reads share, inflated once into a temporary file."""

import itertools
import math
import tempfile
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from climrepro.archive.stores.lookalikes import Box
from climrepro.core.arrays import Array
from climrepro.core.errors import MachineError

_PIECE_VALUES = 4_000_000


class Unpacked:
    """A `box` of a variable with these `chunks`. The file holds it piece after piece, each of whole chunks."""

    def __init__(self, box: Box, chunks: Sequence[int], dtype: np.dtype[Any], read: Callable[[Box], Array]) -> None:
        self.box, self._dtype, self._pieces = box, dtype, _pieces(box, chunks)
        self._edges = np.array([[(edge.start, edge.stop) for edge in piece] for piece in self._pieces])
        self._offsets = []
        self._file = _on_disk(tempfile.TemporaryFile)
        weakref.finalize(self, self._file.raw.close)
        for piece in self._pieces:
            self._offsets.append(self._file.tell())
            _on_disk(self._file.write, np.ascontiguousarray(read(piece), dtype).view(np.uint8).data)
        _on_disk(self._file.flush)

    def holds(self, box: Box) -> bool:
        return overlap(box, self.box) == box

    def read(self, box: Box) -> Array:
        values = np.empty(_shape(box), self._dtype)
        starts, stops = np.array([(edge.start, edge.stop) for edge in box]).T
        for number in np.flatnonzero(((self._edges[..., 0] < stops) & (self._edges[..., 1] > starts)).all(axis=1)):
            piece = self._pieces[number]
            # Mapped one at a time, as what is mapped counts as the job's memory.
            held = np.memmap(self._file, self._dtype, "r", self._offsets[number], _shape(piece))
            both = overlap(box, piece)
            values[within(both, box)] = held[within(both, piece)]
        return values


def within(slices: Sequence[slice], box: Box) -> Box:
    return tuple(slice(own.start - edge.start, own.stop - edge.start) for own, edge in zip(slices, box, strict=True))


def overlap(one: Box, other: Box) -> Box:
    return tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True))


def _shape(box: Box) -> tuple[int, ...]:
    return tuple(edge.stop - edge.start for edge in box)


def _pieces(box: Box, chunks: Sequence[int]) -> list[Box]:
    """Whole chunks at a time, and enough of them to make Python's cost small."""
    shape = _shape(box)
    steps = [min(chunk, size) for chunk, size in zip(chunks, shape, strict=True)]
    for number in reversed(range(len(box))):
        steps[number] = min(shape[number], steps[number] * max(1, _PIECE_VALUES // math.prod(steps)))
    cuts = [
        [slice(at, min(at + step, edge.stop)) for at in range(edge.start, edge.stop, step)]
        for edge, step in zip(box, steps, strict=True)
    ]
    return list(itertools.product(*cuts))


def _on_disk(action: Callable[..., Any], *arguments: Any) -> Any:
    """A full disk is no fault of the raw file."""
    try:
        return action(*arguments)
    except OSError as error:
        raise MachineError(f"{tempfile.gettempdir()} (TMPDIR)", "written", error.strerror) from None
