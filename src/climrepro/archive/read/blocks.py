"""Reading a NetCDF variable's stored values, a block of time steps at a time."""

import math
import os

import deflate
import netCDF4
import numpy as np

from climrepro.archive.read.chunks import ChunkReader
from climrepro.archive.read.encoding import Encoding
from climrepro.archive.read.header import blaming, open_file
from climrepro.archive.read.layout import Layout
from climrepro.archive.read.unpacked import Unpacked
from climrepro.archive.stores.lookalikes import Box
from climrepro.core.arrays import Array
from climrepro.core.grids.grid import Grid

# The most that is held of a file whose chunks span many time steps.
SLAB_BYTES = 150_000_000
# Chunks that span more slabs than this are not inflated anew for each.
_MAX_PASSES = 3
# For each file's variable, the members that share their chunks.
_UNPACKED: dict[tuple[str, int, str], Unpacked] = {}
_MAX_UNPACKED = 32


class Blocks:
    """Reads time steps in the order (step, level, cells), a whole layer of chunks at a time."""

    def __init__(self, path: str, layout: Layout, level: str | None, member: int | None, grid: Grid) -> None:
        variable = layout.variable
        self._path, self._name, self._sizes = path, variable.name, layout.sizes
        self._time, self._level, self._member, self._encoding = layout.time, level, layout.member, Encoding.of(variable)
        positions = layout.selected | ({layout.member: member or 0} if layout.member else {})
        self._box = {dim: slice(0, size) for dim, size in layout.sizes.items()}
        self._box |= {dim: slice(position, position + 1) for dim, position in positions.items()}
        # Each of ERA5's steps is in one entry of `expver`: final data first, then preliminary ones.
        self._versions = np.argsort(np.array(layout.labels("expver"), float)) if "expver" in layout.others else None
        wanted = [dim for dim in ("expver" * ("expver" in layout.others), layout.time, level, *layout.cells) if dim]
        dims = list(layout.sizes)
        self._order = [dims.index(dim) for dim in wanted + [dim for dim in dims if dim not in wanted]]
        self._grid_shape, self._dtype = grid.shape, np.dtype(variable.dtype)
        chunking = variable.chunking()
        chunked = isinstance(chunking, list)
        self._chunks = chunks = dict(zip(dims, chunking if chunked else [1] * len(dims), strict=True))
        field = math.prod(size for dim, size in layout.sizes.items() if dim not in (layout.time, *positions))
        step_bytes = field * variable.dtype.itemsize
        self._layer = min(chunks.get(layout.time, 1), max(1, SLAB_BYTES // step_bytes))
        layer_bytes = step_bytes * math.prod(chunks.get(dim, 1) for dim in (layout.time, *positions))
        self._try_fast = chunked and layer_bytes <= SLAB_BYTES
        self._shares_chunks = chunks.get(layout.member, 1) > 1
        if self._shares_chunks:
            self._layer = 1
        self._has_long_chunks = chunks.get(layout.time, 1) > _MAX_PASSES * self._layer
        self._unpacked: Unpacked | None = None
        self._slabs_read = 0
        self._open: ChunkReader | netCDF4.Dataset | None = None
        self._held: tuple[int, slice | None, Array] | None = None

    def read(self, start: int, stop: int, levels: slice | None) -> Array:
        if self._layer == 1:
            return self._read(start, stop, levels)
        pieces = []
        while start < stop:
            first = start - start % self._layer
            if self._held is None or self._held[1] != levels or not 0 <= start - self._held[0] < len(self._held[2]):
                self._held = None
                last = stop - stop % self._layer if stop - first > self._layer else first + self._layer
                self._held = (first, levels, self._read(first, min(last, self._sizes[self._time]), levels))
            pieces.append(self._held[2][start - self._held[0] : stop - self._held[0]])
            start += len(pieces[-1])
        return np.concatenate(pieces)

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
        self._open = self._held = self._unpacked = None

    def _read(self, start: int, stop: int, levels: slice | None) -> Array:
        chosen = {self._time: slice(start, stop)} | ({} if levels is None else {self._level: levels})
        slices = tuple(chosen.get(dim, whole) for dim, whole in self._box.items())
        with blaming(self._path):
            values = self._stored(slices)
        values = values.transpose(self._order)
        if self._versions is not None:
            entries, values = values[self._versions[1:]], values[self._versions[0]]
            for entry in entries:
                values = np.where(np.isnan(self._encoding.values(values)), entry, values)
        return values.reshape(stop - start, *[-1] * bool(self._level), *self._grid_shape)

    def _stored(self, slices: Box) -> Array:
        if self._shares_chunks:
            return self._with_other_members().read(slices)
        self._slabs_read += 1
        # A single look at a file is not worth the room on disk.
        if self._has_long_chunks and self._slabs_read > 1:
            return self._with_other_steps(slices).read(slices)
        return self._from_file(slices)

    def _from_file(self, slices: Box) -> Array:
        if self._open is None and self._try_fast:
            self._open = ChunkReader.open(self._path, self._name, tuple(self._sizes.values()))
        if self._open is None:
            self._open = open_file(self._path)
        try:
            return self._open.read(slices) if isinstance(self._open, ChunkReader) else self._open[self._name][slices]
        except (deflate.DeflateError, ValueError) as error:
            raise OSError(error) from None

    def _with_other_members(self) -> Unpacked:
        """Inflating a chunk anew for each of its members would take a time that grows with their square."""
        key = (self._path, os.stat(self._path).st_ctime_ns, self._name)
        box = self._to_whole_chunks(tuple(self._box.values()), self._member)
        if key not in _UNPACKED or _UNPACKED[key].box != box:
            _UNPACKED.pop(key if key in _UNPACKED or len(_UNPACKED) < _MAX_UNPACKED else next(iter(_UNPACKED)), None)
            _UNPACKED[key] = self._unpack(box)
        return _UNPACKED[key]

    def _with_other_steps(self, slices: Box) -> Unpacked:
        """The same holds for the years of a file that is chunked for reading the series of a place."""
        if self._unpacked is None or not self._unpacked.holds(slices):
            self._unpacked = None
            self._unpacked = self._unpack(self._to_whole_chunks(slices, self._time))
        return self._unpacked

    def _to_whole_chunks(self, box: Box, dim: str | None) -> Box:
        edges, size = dict(zip(self._sizes, box, strict=True)), self._chunks[dim]
        start, stop = edges[dim].start // size * size, math.ceil(edges[dim].stop / size) * size
        return tuple((edges | {dim: slice(start, min(stop, self._sizes[dim]))}).values())

    def _unpack(self, box: Box) -> Unpacked:
        return Unpacked(box, list(self._chunks.values()), self._dtype, self._from_file)
