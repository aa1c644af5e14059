"""The cache's file format: one variable of one member, as uncompressed CF NetCDF."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from climrepro.archive.steps import TIME_UNITS, Axis
from climrepro.arrays import Array
from climrepro.grids.grid import Grid
from climrepro.notes import Note

_WRITE_BYTES = 8_000_000


def write_coordinates(file: netCDF4.Dataset, axis: Axis, grid: Grid, levels: Array | None) -> tuple[str, ...]:
    """Write CF coordinates with their bounds, and give the dimensions of one time step."""
    coordinates = grid.coordinates()
    if levels is not None:
        coordinates["plev"] = (("plev",), levels, {"standard_name": "air_pressure", "units": "Pa"})
    if axis.step != "fixed":
        bounds = axis.bounds
        described = {"standard_name": "time", "units": TIME_UNITS, "calendar": axis.calendar, "bounds": "time_bnds"}
        coordinates["time"] = (("time",), bounds.mean(axis=1), described)
        coordinates["time_bnds"] = (("time", "bnds"), bounds, {})
    for name, (dims, values, attributes) in coordinates.items():
        for dim, size in zip(dims, values.shape, strict=True):
            if dim not in file.dimensions:
                file.createDimension(dim, size)
        variable = file.createVariable(name, str if values.dtype == object else values.dtype, dims)
        variable.setncatts(attributes)
        variable[:] = values
    return grid.dims if levels is None else ("plev", *grid.dims)


class CacheWriter:
    """Writes steps in order, a few megabytes at a time."""

    def __init__(self, path: Path, name: str, axis: Axis, grid: Grid, levels: Array | None) -> None:
        self._file = file = netCDF4.Dataset(path, "w")
        file.set_fill_off()
        dims = ("time", *write_coordinates(file, axis, grid, levels))
        if "time" not in file.dimensions:
            file.createDimension("time", 1)
        keys = file.createVariable("step_key", "i8", ("time",))
        keys.long_name = f"{axis.step} counted from year 0"
        keys[:] = axis.keys
        dtype = "f4" if grid.kind == "regular" else "f8"
        self._variable = file.createVariable(name, dtype, dims, contiguous=True)
        self._variable.set_auto_maskandscale(False)
        self._variable.coordinates = "step_key" + (" lat lon" if grid.kind == "points" else "")
        file.setncatts({"variable_id": name, "time_step": axis.step, "calendar": axis.calendar})
        steps, *field = self._variable.shape
        self._buffer = np.empty((min(steps, 1 + _WRITE_BYTES // (4 * int(np.prod(field)))), *field), dtype)
        self._held = self._written = 0

    def append(self, values: Array) -> None:
        while len(values):
            count = min(len(values), len(self._buffer) - self._held)
            self._buffer[self._held : self._held + count] = values[:count]
            self._held += count
            values = values[count:]
            if self._held == len(self._buffer):
                self._flush()

    def finish(self, units: str, attributes: dict[str, Any]) -> None:
        self._flush()
        assert self._written == len(self._variable), "a cache file must be whole"
        self._variable.units = units
        self._file.setncatts(attributes)

    def close(self) -> None:
        self._file.close()

    def _flush(self) -> None:
        if self._held:
            self._variable[self._written : self._written + self._held] = self._buffer[: self._held]
        self._written += self._held
        self._held = 0


@dataclass(frozen=True)
class Field:
    """A cache file. Its values are (step, [level], *grid.shape), NaN where missing."""

    path: Path
    name: str
    units: str
    axis: Axis
    grid: Grid
    levels: Array | None
    attributes: dict[str, Any]

    @property
    def anomaly(self) -> bool:
        return bool(self.attributes["anomaly"])

    @property
    def notes(self) -> list[Note]:
        return [Note(**note) for note in json.loads(self.attributes["audit"])]

    def read(self, *index: Any) -> Array:
        with netCDF4.Dataset(self.path) as file:
            file.set_auto_maskandscale(False)
            return file[self.name][index or ...]

    def steps_in(self, years: tuple[int, int]) -> slice:
        return slice(*np.searchsorted(self.axis.years, [years[0], years[1] + 1]).tolist())


def open_field(path: Path) -> Field:
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        attributes = file.__dict__
        name = attributes["variable_id"]
        axis = Axis(attributes["time_step"], file["step_key"][:], attributes["calendar"])
        levels = file["plev"][:] if "plev" in file.variables else None
        return Field(path, name, file[name].units, axis, Grid.from_variables(file.variables), levels, attributes)
