"""The cache's file format: one variable of one member, as CF NetCDF, followed by its checksum.

Values are stored as they are, which is fastest, unless that would take more room than the raw data do. Then they are
compressed in chunks of one row and many steps, since the analyses read bands of latitude.
"""

import math
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import deflate
import h5py
import netCDF4
import numpy as np

from climrepro.archive.read.chunks import MIN_CHUNK_BYTES, ChunkReader
from climrepro.archive.reduce.deflation import deflated, is_best_shuffled
from climrepro.core.arrays import Array
from climrepro.core.files import writing_netcdf
from climrepro.core.grids.grid import Grid
from climrepro.core.notes import Note
from climrepro.core.provenance import notes_of
from climrepro.core.time.axis import TIME_UNITS, Axis, full_axis

# What is held between writes. Compression needs more, for chunks of many steps.
_WRITE_BYTES, _COMPRESSION_BYTES = 2_000_000, 32_000_000
_CHUNK_BYTES = 400_000
_CHECKSUM_BYTES = 4
_MASKED_SHARE = "masked_share"


def write_coordinates(file: netCDF4.Dataset, axis: Axis, grid: Grid, levels: Array | None) -> tuple[str, ...]:
    """Write CF coordinates with their bounds, and give the dimensions of the values."""
    coordinates = grid.coordinates()
    if levels is not None:
        coordinates["plev"] = (("plev",), levels, {"standard_name": "air_pressure", "units": "Pa"})
    if axis.step != "fixed":
        bounds = axis.bounds
        described = {"standard_name": "time", "units": TIME_UNITS, "calendar": axis.calendar, "bounds": "time_bnds"}
        coordinates["time"] = (("time",), bounds.mean(axis=1), described)
        coordinates["time_bnds"] = (("time", "bnds"), bounds, {})
    for name, (dims, values, attributes) in coordinates.items():
        if values.dtype.kind == "U":
            letters = np.char.encode(values, "utf-8")[:, None].view("S1")
            dims, values, attributes = (*dims, "letter"), letters, attributes | {"_Encoding": "utf-8"}
        for dim, size in zip(dims, values.shape, strict=True):
            if dim not in file.dimensions:
                file.createDimension(dim, size)
        variable = file.createVariable(name, values.dtype, dims)
        variable[:] = values
        variable.setncatts(attributes)
    return (*["time"] * (axis.step != "fixed"), *["plev"] * (levels is not None), *grid.dims)


class CacheWriter:
    """Writes steps in order, a few megabytes at a time. `room` is the bytes of the raw data that it stands for."""

    def __init__(self, path: Path, name: str, axis: Axis, grid: Grid, levels: Array | None, room: float) -> None:
        self._path, self._name, self._steps, self._timed = path, name, axis.keys.size, axis.step != "fixed"
        dtype = _dtype_on(grid)
        field = (*([] if levels is None else [levels.size]), *grid.shape)
        step_bytes = dtype.itemsize * math.prod(field)
        too_large = grid.kind == "regular" and self._timed and self._steps * step_bytes > room
        self._chunks = _chunks_of(self._steps, field) if too_large else None
        self._room_share, self._shuffled = room / (self._steps * step_bytes), True
        with writing_netcdf(path):
            self._file = file = netCDF4.Dataset(path, "w")
            file.set_fill_off()
            self._dims = write_coordinates(file, axis, grid, levels)
            file.setncatts({"variable_id": name, "time_step": axis.step, "calendar": axis.calendar})
            file.first_and_last_step = axis.keys[[0, -1]]
        self._of_points = grid.kind == "points"
        length = self._chunks[0] if self._chunks else min(self._steps, 1 + _WRITE_BYTES // step_bytes)
        self._buffer = np.empty((length, *field), dtype)
        self._held = self._written = 0

    def append(self, values: Array) -> None:
        while len(values):
            count = min(len(values), len(self._buffer) - self._held)
            self._buffer[self._held : self._held + count] = values[:count]
            self._held += count
            values = values[count:]
            if self._held == len(self._buffer):
                self._flush()

    def finish(self, described: dict[str, str], attributes: dict[str, Any], masked_share: Array | None) -> None:
        self._flush()
        assert self._written == self._steps, "a cache file must be whole"
        with writing_netcdf(self._path):
            if self._chunks:
                self._file = netCDF4.Dataset(self._path, "a")
            self._file[self._name].setncatts(described)
            if masked_share is not None:
                share = self._file.createVariable(_MASKED_SHARE, "f4", self._dims[self._timed :], fill_value=np.nan)
                share[...] = masked_share
                share.setncatts(
                    {"long_name": "share of the cell that is constant, or missing at the first step", "units": "1"}
                )
            self._file.setncatts(attributes)
            self._file.close()
            checksum = _checksum(self._path, self._path.stat().st_size)
            with self._path.open("ab") as file:
                file.write(checksum)

    def close(self) -> None:
        """After a failure, which a second one must not hide."""
        if self._file.isopen():
            with suppress(RuntimeError):
                self._file.close()

    def _flush(self) -> None:
        with writing_netcdf(self._path):
            if not self._written:
                self._create_variable()
            if self._held and self._chunks:
                self._write_chunks(self._chunks)
            elif self._held:
                place = slice(self._written, self._written + self._held) if self._timed else ...
                self._variable[place] = self._buffer[: self._held] if self._timed else self._buffer[0]
        self._written += self._held
        self._held = 0

    def _create_variable(self) -> None:
        """Once the first values show how they are best compressed."""
        storage: dict[str, Any] = {"contiguous": True}
        if self._chunks:
            self._shuffled = is_best_shuffled(self._buffer[: self._held], self._room_share)
            storage = {"chunksizes": self._chunks, "compression": "zlib", "complevel": 1, "shuffle": self._shuffled}
        file, dtype = self._file, self._buffer.dtype
        self._variable = file.createVariable(self._name, dtype, self._dims, fill_value=np.nan, **storage)
        self._variable.set_auto_maskandscale(False)
        if self._of_points:
            self._variable.coordinates = "lat lon"
        if self._chunks:  # Only h5py takes chunks that are compressed already.
            file.close()

    def _write_chunks(self, shape: tuple[int, ...]) -> None:
        with h5py.File(self._path, "r+") as file:
            variable = file[self._name].id
            for corner in product(*map(range, [0] * len(shape), self._buffer.shape, shape)):
                chunk = self._buffer[: self._held][tuple(map(slice, corner, np.add(corner, shape)))]
                if chunk.shape != shape:
                    chunk = np.pad(chunk, [(0, whole - held) for whole, held in zip(shape, chunk.shape, strict=True)])
                variable.write_direct_chunk((self._written, *corner[1:]), deflated(chunk, self._shuffled))


@dataclass(frozen=True)
class CacheFile:
    """Its values are ([step], [level], *grid.shape), NaN where missing."""

    path: Path
    name: str
    units: str
    axis: Axis
    grid: Grid
    levels: Array | None
    attrs: dict[str, Any]
    shape: tuple[int, ...]
    compressed: bool
    masked_share: Array | None

    @property
    def anomaly(self) -> bool:
        return bool(self.attrs["anomaly"])

    @property
    def notes(self) -> list[Note]:
        return notes_of(self)

    def read(self, *index: Any) -> Array:
        """`index` holds positions or slices. The NetCDF library would be slower, and serve one thread at a time."""
        index += (slice(None),) * (len(self.shape) - len(index))
        wanted = [np.arange(size)[at] for size, at in zip(self.shape, index, strict=True)]
        if not all(at.size for at in wanted):
            return np.empty([at.size for at in wanted if at.ndim], _dtype_on(self.grid))
        box = tuple(slice(int(at.min()), int(at.max()) + 1) for at in wanted)
        values = self._inflated(box) if self.compressed else self._as_stored(box)
        return values[tuple(slice(None, None, at.step) if isinstance(at, slice) else 0 for at in index)]

    def _inflated(self, box: tuple[slice, ...]) -> Array:
        # Each read has a copy of the reader, and so a file handle, of its own.
        with closing(copy(_reader(self.path, self.path.stat().st_ctime_ns, self.name, self.shape))) as reader:
            return reader.read(box)

    def _as_stored(self, box: tuple[slice, ...]) -> Array:
        """Whole steps lie side by side in the file. Of some rows or levels, each step is read on its own."""
        values = np.empty([edge.stop - edge.start for edge in box[:2]] + [*self.shape[2:]], _dtype_on(self.grid))
        strides = [values.itemsize * math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]
        start = _offset(self.path, self.path.stat().st_ctime_ns, self.name)
        start += sum(edge.start * stride for edge, stride in zip(box[:2], strides, strict=False))
        with self.path.open("rb") as file:
            for number, piece in enumerate([values] if values.shape[1:] == self.shape[1:] else values):
                file.seek(start + number * strides[0] if number else start)
                count = file.readinto(piece.data)
                assert count == piece.nbytes, "a cache file must be whole"
        return values[:, :, *box[2:]] if box[2:] else values


def _dtype_on(grid: Grid) -> np.dtype[Any]:
    return np.dtype("f4" if grid.kind == "regular" else "f8")


def _chunks_of(steps: int, field: tuple[int, ...]) -> tuple[int, ...] | None:
    """Many steps of one row, or of several where there are few steps. None if all of that is too small to inflate."""
    rows, columns = field[-2:]
    longest = max(1, min(_CHUNK_BYTES // (4 * columns), _COMPRESSION_BYTES // (4 * math.prod(field))))
    # Chunks of equal length leave nothing to pad.
    length = math.ceil(steps / math.ceil(steps / longest))
    height = min(rows, math.ceil(_CHUNK_BYTES / 8 / (4 * length * columns)))
    chunks = (length, *[1] * (len(field) - 2), height, columns)
    return chunks if 4 * math.prod(chunks) >= MIN_CHUNK_BYTES else None


@lru_cache(maxsize=512)
def _reader(path: Path, time_stamp: int, name: str, shape: tuple[int, ...]) -> ChunkReader:
    reader = ChunkReader.open(str(path), name, shape)
    assert reader, "a cache file must be whole"
    return reader


@lru_cache(maxsize=4096)
def _offset(path: Path, time_stamp: int, name: str) -> int:
    """Where uncompressed values start in their file."""
    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        return int(file[name].id.get_offset())


def open_cached(path: Path) -> CacheFile:
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        attributes = file.__dict__
        name, step, calendar = (attributes[key] for key in ("variable_id", "time_step", "calendar"))
        first, last = attributes["first_and_last_step"]
        axis = Axis(step, np.arange(first, last + 1), calendar)
        if step == "day":
            keys = full_axis(step, *axis.month_span, calendar).keys
            axis = Axis(step, keys[(keys >= first) & (keys <= last)], calendar)
        levels = file["plev"][:] if "plev" in file.variables else None
        grid, stored = Grid.from_variables(file.variables), file[name]
        share = file[_MASKED_SHARE][...] if _MASKED_SHARE in file.variables else None
        return CacheFile(
            path, name, stored.units, axis, grid, levels, attributes, stored.shape, stored.filters()["zlib"], share
        )


def is_sound(path: Path) -> bool:
    """Whether a cache file is there, and holds what was written to it."""
    if not path.is_file() or (size := path.stat().st_size - _CHECKSUM_BYTES) <= 0:
        return False
    with path.open("rb") as file:
        file.seek(size)
        return file.read() == _checksum(path, size)


def _checksum(path: Path, size: int) -> bytes:
    value = 0
    with path.open("rb") as file:
        for start in range(0, size, 2**20):
            value = deflate.crc32(file.read(min(2**20, size - start)), value)
    return value.to_bytes(_CHECKSUM_BYTES)
