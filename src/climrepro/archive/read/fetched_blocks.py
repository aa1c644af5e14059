"""Reading a store or a remote file: only the chunks of the steps and levels that are used, and each once."""

import itertools
import math
from collections import defaultdict
from functools import cached_property
from typing import cast

import numpy as np

from climrepro.archive.read.blocks import Blocks
from climrepro.archive.read.layout import Layout
from climrepro.archive.read.source import Volume
from climrepro.archive.read.unpacked import overlap, within
from climrepro.archive.stores.held_chunks import HELD
from climrepro.archive.stores.lookalikes import Box, Chunk, Variable
from climrepro.archive.stores.transfers import TransferError
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import Grid
from climrepro.core.quantities import SOIL_MOISTURE

MAX_CHUNK_BYTES = 1_000_000_000
_ALWAYS_MASKED = ("tos", "sst", "siconc", "sic", *SOIL_MOISTURE)
# No coast follows the edge of a chunk for this many cells and this share of its length.
_STRAIGHT_CELLS, _STRAIGHT_SHARE = 40, 0.5


class FetchedBlocks(Blocks):
    def __init__(self, path: str, layout: Layout, level: str | None, member: int | None, grid: Grid) -> None:
        super().__init__(path, layout, level, member, grid)
        self._variable, self._sparse = cast(Variable, layout.variable), layout.reading.sparse
        self._dims, self._layer = list(layout.sizes), 1
        self._cells, self._believed = layout.cells, set[Chunk]()
        # What was made of absent chunks, for the audit.
        self.repairs: list[str] = []
        self._expected: dict[Chunk, int] = {}
        self._queue: list[Chunk] = []
        self._steps = self._levels = np.zeros(0, dtype=int)
        if (size := math.prod(self._variable.chunks) * self._dtype.itemsize) > MAX_CHUNK_BYTES:
            raise DataError(f"its chunks hold {size:,} bytes each; the limit is {MAX_CHUNK_BYTES:,}. Rechunk it.")

    def expect(self, steps: Array, levels: Array | None) -> Volume:
        """These will be read, so their chunks may be fetched ahead. Gives the stored bytes of each chunk."""
        positions = {dim: np.arange(edge.start, edge.stop) for dim, edge in self._box.items()}
        positions |= {self._time: steps} | ({} if levels is None else {self._level: levels})
        chunks = list(itertools.product(*(np.unique(positions[d] // self._chunks[d]).tolist() for d in self._dims)))
        self._steps = np.union1d(self._steps, steps)
        self._levels = self._levels if levels is None else np.union1d(self._levels, levels)
        self._queue = sorted({*self._queue, *chunks}, key=lambda chunk: (self._along(chunk, self._time), chunk))
        self._expected = {chunk: number for number, chunk in enumerate(self._queue)}
        return {(self._path, self._name, chunk): self._stored_bytes(chunk) for chunk in chunks}

    def _stored(self, slices: Box) -> Array:
        if not (self._level and self._levels.size):
            return self._gather(slices)
        axis, step = self._dims.index(self._level), self._chunks[self._level]
        asked = np.arange(slices[axis].start, slices[axis].stop)
        # A level between those that are used is not fetched. The nearest stands in for it, to pass the checks.
        nearest = self._levels[np.abs(asked[:, None] - self._levels).argmin(axis=1)]
        taken = np.where(np.isin(asked // step, self._levels // step), asked, nearest)
        if (taken == asked).all():
            return self._gather(slices)
        layers = {
            at: self._gather((*slices[:axis], slice(at, at + 1), *slices[axis + 1 :])) for at in set(taken.tolist())
        }
        return np.concatenate([layers[at] for at in taken], axis)

    def _gather(self, box: Box) -> Array:
        values = np.empty([edge.stop - edge.start for edge in box], self._dtype)
        chunks = list(self._variable.chunks_in(box))
        for number, chunk in enumerate(chunks):
            self._stored_bytes(chunk)
            queue, at = (self._queue, self._expected[chunk]) if chunk in self._expected else (chunks, number)
            held = HELD.get(self._variable, chunk, (queue[later] for later in range(at + 1, len(queue))))
            own = self._variable.box_of(chunk)
            both = overlap(box, own)
            values[within(both, box)] = held[within(both, own)]
            if not self._shares_chunks and self._is_finished(box, own):
                HELD.release(self._variable, chunk)
        absent = [chunk for chunk in chunks if self._variable.stored_bytes(chunk) is None]
        if not self._believed.issuperset(map(self._place_of, absent)):
            self._account_for(absent, box, values)
        return values

    def _is_finished(self, box: Box, own: Box) -> bool:
        if self._time is None:
            return True
        axis = self._dims.index(self._time)
        done, end = np.searchsorted(self._steps, [box[axis].stop, own[axis].stop])
        return bool(done >= end)

    def _along(self, chunk: Chunk, dim: str | None) -> int:
        return chunk[self._dims.index(dim)] if dim else 0

    def _place_of(self, chunk: Chunk) -> Chunk:
        return tuple(at for at, dim in zip(chunk, self._dims, strict=True) if dim not in (self._time, self._member))

    def _stored_bytes(self, chunk: Chunk) -> int:
        """Zarr reads an absent chunk as its fill value, whether it held nothing else or was lost."""
        size = self._variable.stored_bytes(chunk)
        if size is None and not (self._sparse or self._may_be_masked(chunk)):
            raise self._lacks(chunk)
        return size or 0

    def _may_be_masked(self, absent: Chunk) -> bool:
        return self._place_of(absent) in self._empty_places and math.isnan(self._fill)

    def _account_for(self, absent: list[Chunk], box: Box, values: Array) -> None:
        if not self._sparse:
            self._require_mask(absent, box, values)
        self._believed.update(map(self._place_of, absent))
        reason = "`sparse` is set" if self._sparse else "they are absent at all times and look like a mask"
        note = f"chunks of {self._name} that the store lacks were read as {self._fill_text}, as {reason}"
        self.repairs += [note] * (note not in self.repairs)

    def _require_mask(self, absent: list[Chunk], box: Box, values: Array) -> None:
        """A mask goes on in the chunks that are stored, while a loss ends exactly at their edges."""
        has_value, stored = ~np.isnan(self._encoding.values(values)), np.ones(values.shape, bool)
        parts = {chunk: within(overlap(box, self._variable.box_of(chunk)), box) for chunk in absent}
        for part in parts.values():
            stored[part] = False
        if not stored.any() or (has_value[stored].all() and self._name.lower() not in _ALWAYS_MASKED):
            raise self._lacks(absent[0])
        axes = [self._dims.index(dim) for dim in self._cells]
        # The neighbours with values, and all stored ones: of each absent chunk, and along each line of the grid.
        edges: dict[object, Array] = defaultdict(lambda: np.zeros(2, int))
        touching: dict[object, Chunk] = {}
        for chunk, part in {self._place_of(chunk): (chunk, part) for chunk, part in parts.items()}.values():
            field = [edge if axis in axes else slice(edge.start, edge.start + 1) for axis, edge in enumerate(part)]
            for axis, at in ((a, at) for a in axes for at in (part[a].start - 1, part[a].stop) if at >= 0):
                side = (*field[:axis], slice(at, at + 1), *field[axis + 1 :])
                for edge in (("chunk", chunk), (axis, at)):
                    edges[edge] += has_value[side].sum(), stored[side].sum()
                    touching[edge] = chunk
        for key, (with_values, beside) in edges.items():
            if with_values >= _STRAIGHT_CELLS and with_values > _STRAIGHT_SHARE * beside:
                raise self._lacks(touching[key])

    def _lacks(self, chunk: Chunk) -> TransferError:
        return TransferError(
            self._path,
            f"it lacks the chunk {'.'.join(map(str, chunk))} of {self._name}, which was either lost or left out for "
            f"holding only {self._fill_text}",
            "If the store is complete, set `sparse: true` for the dataset to read it so. If not, copy or upload it "
            "again, or name the members that it lacks in `exclude`.",
        )

    @cached_property
    def _fill(self) -> float:
        """What an absent chunk reads as, unpacked. In a store of integers that is often 0, and not missing."""
        chunks = self._variable.chunks_in(self._variable.whole_box)
        absent = next(chunk for chunk in chunks if self._variable.stored_bytes(chunk) is None)
        corner = tuple(slice(edge.start, edge.start + 1) for edge in self._variable.box_of(absent))
        return float(self._encoding.values(self._variable.read(corner)).item())

    @property
    def _fill_text(self) -> str:
        return "missing values" if math.isnan(self._fill) else f"the value {self._fill:g}"

    @cached_property
    def _empty_places(self) -> set[Chunk]:
        """Those that lack their chunk for all of several times or members, as land does in a field of the ocean."""
        variable = self._variable
        objects = dict(zip(self._dims, variable.shards or variable.chunks, strict=True))
        if not any(self._sizes[dim] > objects[dim] for dim in (self._time, self._member) if dim):
            return set()
        chunks = list(variable.chunks_in(variable.whole_box))
        filled = {self._place_of(chunk) for chunk in chunks if variable.stored_bytes(chunk) is not None}
        return set(map(self._place_of, chunks)) - filled if filled else set()
