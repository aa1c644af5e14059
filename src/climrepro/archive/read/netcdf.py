"""A NetCDF variable as a source of blocks of time steps."""

import math
import re

import deflate
import netCDF4
import numpy as np

from climrepro.archive.read.chunks import ChunkReader
from climrepro.archive.read.header import (
    Layout,
    attribute,
    blaming,
    coordinate_values,
    fill_values,
    kept_attributes,
    open_file,
)
from climrepro.archive.read.source import Source, Vertical
from climrepro.archive.settings import Reading
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import Grid
from climrepro.core.units import conversion

# The most that is held of a file whose chunks span many time steps.
SLAB_BYTES = 150_000_000


class _Blocks:
    """Reads time steps in the order (step, level, cells), a whole layer of chunks at a time."""

    def __init__(self, path: str, layout: Layout, level: str | None, member: int | None, grid: Grid) -> None:
        variable = layout.variable
        self._path, self._name, self._sizes = path, variable.name, layout.sizes
        self._time, self._level, self._member = layout.time, level, (layout.member, member or 0)
        wanted = [dim for dim in (layout.time, level, *layout.cells) if dim]
        dims = list(layout.sizes)
        self._order = [dims.index(dim) for dim in wanted + [dim for dim in dims if dim not in wanted]]
        self._grid_shape = grid.shape
        chunking = variable.chunking()
        chunked = isinstance(chunking, list)
        chunks = dict(zip(dims, chunking if chunked else [1] * len(dims), strict=True))
        field = math.prod(size for dim, size in layout.sizes.items() if dim not in (layout.time, layout.member))
        step_bytes = field * variable.dtype.itemsize
        self._layer = min(chunks.get(layout.time, 1), max(1, SLAB_BYTES // step_bytes))
        layer_bytes = step_bytes * chunks.get(layout.time, 1) * chunks.get(layout.member, 1)
        self._try_fast = chunked and layer_bytes <= SLAB_BYTES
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
        self._open = self._held = None

    def _read(self, start: int, stop: int, levels: slice | None) -> Array:
        box = {dim: slice(0, size) for dim, size in self._sizes.items()}
        chosen = {self._time: slice(start, stop), self._member[0]: slice(self._member[1], self._member[1] + 1)}
        if levels is not None:
            chosen[self._level] = levels
        slices = tuple(chosen.get(dim, whole) for dim, whole in box.items())
        with blaming(self._path):
            if self._open is None:
                shape = tuple(self._sizes.values())
                self._open = ChunkReader.open(self._path, self._name, shape) if self._try_fast else None
            if self._open is None:
                self._open = open_file(self._path)
            try:
                file = self._open
                values = file.read(slices) if isinstance(file, ChunkReader) else file[self._name][slices]
            except (deflate.DeflateError, ValueError) as error:
                raise OSError(error) from None
        return values.transpose(self._order).reshape(stop - start, *[-1] * bool(self._level), *self._grid_shape)


def open_netcdf(
    path: str, name: str, reading: Reading, member: int | None = None, dates: str = "", table: str = ""
) -> Source:
    """Read the header and the coordinates. The data are read later, on demand."""
    with blaming(path), open_file(path) as file:
        return _source(path, Layout(file, name), reading, member, dates, table)


def _source(path: str, layout: Layout, reading: Reading, member: int | None, dates: str, table: str) -> Source:
    axis, time_repairs = layout.axis(reading, dates, table)
    grid, grid_repairs = layout.grid()
    if member is None and layout.sizes.get(layout.member, 1) > 1:
        raise DataError(
            f"it holds several members along {layout.member!r}, but its name is that of one member. "
            "Rename it so that it has no member label."
        )
    level, vertical = _vertical(path, layout, reading, dates, table)
    blocks = _Blocks(path, layout, level, member, grid)
    variable = layout.variable
    attributes = kept_attributes(layout.file)
    if layout.time:
        attributes["time_units"] = attribute(layout.file[layout.time], "units")
    return Source(
        path,
        axis,
        grid,
        attribute(variable, "units") or None,
        blocks.read,
        blocks.close,
        vertical,
        fill_values(variable),
        float(getattr(variable, "scale_factor", 1)),
        float(getattr(variable, "add_offset", 0)),
        attributes=attributes,
        repairs=time_repairs + grid_repairs,
    )


def _vertical(
    path: str, layout: Layout, reading: Reading, dates: str, table: str
) -> tuple[str | None, Vertical | None]:
    found: tuple[str | None, Vertical | None] = (None, None)
    for dim in layout.others:
        coordinate = layout.file.variables.get(dim)
        terms = (
            dict(re.findall(r"(\w+):\s*(\w+)", attribute(coordinate, "formula_terms")))
            if coordinate is not None
            else {}
        )
        pressures = _pressures(coordinate) if coordinate is not None and not terms else None
        if found[0] is None and pressures is not None:
            found = dim, Vertical(pressures)
        elif found[0] is None and terms and coordinate is not None:
            found = dim, _from_formula(path, layout.file, coordinate, terms, reading, dates, table)
        elif layout.sizes[dim] > 1:
            raise DataError(
                f"its dimension {dim!r} ({layout.sizes[dim]} long) is not time, member, place or pressure, and "
                "has no formula_terms that give the pressure. Add those, or select one entry of it."
            )
    return found


def _pressures(coordinate: netCDF4.Variable) -> Array | None:
    if np.dtype(coordinate.dtype).kind not in "fiu":
        return None
    factor = conversion(attribute(coordinate, "units"), "Pa")
    if factor is None or re.search("hybrid|sigma|alevel", attribute(coordinate, "standard_name")):
        return None
    pressures = coordinate_values(coordinate) * factor[0]
    if not 0 < pressures.min() <= pressures.max() <= 110_000:
        raise DataError(f"its levels {coordinate.name!r} are no pressures in the units they state. Mend them.")
    return pressures


def _from_formula(
    path: str,
    file: netCDF4.Dataset,
    coordinate: netCDF4.Variable,
    terms: dict[str, str],
    reading: Reading,
    dates: str,
    table: str,
) -> Vertical:
    if absent := [name for name in terms.values() if name not in file.variables]:
        raise DataError(f"the formula of its levels needs {', '.join(absent)}, which it lacks. Add them to it.")

    def term(name: str) -> Array:
        return coordinate_values(file[terms[name]])

    def surface(name: str) -> Source:
        return _source(path, Layout(file, terms[name]), reading, None, dates, table)

    if {"ap", "b", "ps"} <= terms.keys():
        return Vertical(term("ap"), term("b"), surface("ps"))
    if {"a", "b", "p0", "ps"} <= terms.keys():
        return Vertical(term("a") * term("p0"), term("b"), surface("ps"))
    if {"sigma", "ps"} <= terms.keys():
        top = term("ptop") if "ptop" in terms else 0
        return Vertical(top * (1 - term("sigma")), term("sigma"), surface("ps"))
    if {"a", "b", "orog"} <= terms.keys():
        return Vertical(term("a"), term("b"), surface("orog"), heights=True)
    raise DataError(f"the formula of its levels {coordinate.name!r} is not a hybrid or sigma one. Use pressure levels.")
