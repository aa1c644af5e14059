"""The cache's file format: one variable of one member, as uncompressed CF NetCDF, followed by its checksum."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import deflate
import netCDF4
import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.files import writing_netcdf
from climrepro.core.grids.grid import Grid
from climrepro.core.notes import Note
from climrepro.core.provenance import notes_of
from climrepro.core.time.axis import TIME_UNITS, Axis, full_axis

_WRITE_BYTES = 8_000_000
_CHECKSUM_BYTES = 4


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
    """Writes steps in order, a few megabytes at a time."""

    def __init__(self, path: Path, name: str, axis: Axis, grid: Grid, levels: Array | None) -> None:
        self._path, self._steps = path, axis.keys.size
        dtype = "f4" if grid.kind == "regular" else "f8"
        with writing_netcdf(path):
            self._file = file = netCDF4.Dataset(path, "w")
            file.set_fill_off()
            dims = write_coordinates(file, axis, grid, levels)
            self._variable = file.createVariable(name, dtype, dims, contiguous=True, fill_value=np.nan)
            self._variable.set_auto_maskandscale(False)
            if grid.kind == "points":
                self._variable.coordinates = "lat lon"
            file.setncatts({"variable_id": name, "time_step": axis.step, "calendar": axis.calendar})
            file.first_and_last_step = axis.keys[[0, -1]]
        field = self._variable.shape["time" in dims :]
        self._buffer = np.empty((min(self._steps, 1 + _WRITE_BYTES // (4 * int(np.prod(field)))), *field), dtype)
        self._held = self._written = 0

    def append(self, values: Array) -> None:
        while len(values):
            count = min(len(values), len(self._buffer) - self._held)
            self._buffer[self._held : self._held + count] = values[:count]
            self._held += count
            values = values[count:]
            if self._held == len(self._buffer):
                self._flush()

    def finish(self, described: dict[str, str], attributes: dict[str, Any]) -> None:
        self._flush()
        assert self._written == self._steps, "a cache file must be whole"
        with writing_netcdf(self._path):
            self._variable.setncatts(described)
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
        timed = "time" in self._variable.dimensions
        with writing_netcdf(self._path):
            if self._held:
                place = slice(self._written, self._written + self._held) if timed else ...
                self._variable[place] = self._buffer[: self._held] if timed else self._buffer[0]
        self._written += self._held
        self._held = 0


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

    @property
    def anomaly(self) -> bool:
        return bool(self.attrs["anomaly"])

    @property
    def notes(self) -> list[Note]:
        return notes_of(self)

    def read(self, *index: Any) -> Array:
        with netCDF4.Dataset(self.path) as file:
            file.set_auto_maskandscale(False)
            return file[self.name][index or ...]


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
        return CacheFile(path, name, file[name].units, axis, Grid.from_variables(file.variables), levels, attributes)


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
