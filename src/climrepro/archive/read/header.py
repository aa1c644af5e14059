"""What the header and the coordinates of a NetCDF file say about its variables."""

import errno
import math
import mmap
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from climrepro.archive.find.names import month_span, step_of
from climrepro.archive.read import netcdf_time
from climrepro.archive.settings import Reading
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError, MachineError
from climrepro.core.grids.bounds import regular_grid
from climrepro.core.grids.grid import SERIES, Grid
from climrepro.core.time.axis import Axis

MAX_CELLS = 30_000_000
MAX_STEPS = 1_000_000
MAX_MEMBERS = 10_000
RECOPY = "Copy or download it again."

_TIME_NAMES = ("time", "valid_time", "year", "years", "t", "date", "time_counter")
_MEMBER_NAMES = re.compile(r"(ens(emble)?_?)?(mem(ber)?s?|reali[sz]ations?)(_?id)?|ens(emble)?|number|runs?", re.I)
_AXES = {
    "latitude": (re.compile(r"degrees?_?n(orth)?", re.I), ("lat", "latitude", "nav_lat", "lats")),
    "longitude": (re.compile(r"degrees?_?e(ast)?", re.I), ("lon", "longitude", "nav_lon", "lons")),
}
_KEPT_ATTRIBUTES = re.compile(r"branch_|parent_|climrepro_synthetic")


class _Problem(DataError):
    """A fault whose message already names the file."""


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Put the file's name before whatever goes wrong while reading it."""
    try:
        yield
    except _Problem:
        raise
    except DataError as error:
        raise _Problem(str(error) if str(error).startswith(path) else f"{path}: {error}") from None
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        _blame_the_machine(path, error)
        raise _Problem(
            f"{path}: cannot be read, as it is truncated, damaged or no NetCDF ({reason}). {RECOPY}"
        ) from None


def _blame_the_machine(path: str, error: Exception) -> None:
    """The NetCDF library reports a failing disk as it does a damaged file. A plain read tells them apart."""
    try:
        # The library has codes of its own below zero, and reads past the end of a mapped file as "not permitted".
        if isinstance(error, OSError) and (error.errno or 0) > 0 and error.errno not in (errno.EPERM, errno.EINVAL):
            raise error
        with Path(path).open("rb") as file:
            while file.read(2**24):
                pass
    except OSError as plain:
        raise MachineError(path, "read", plain.strerror) from None


def open_file(path: str) -> netCDF4.Dataset:
    if not Path(path).exists():
        raise DataError("the file is gone, or is a link to nothing. Restore it or remove the link.")
    if not Path(path).stat().st_size:
        raise DataError(f"the file is empty. {RECOPY}")
    # An absolute path can never be taken for an address on the network.
    file = netCDF4.Dataset(Path(path).absolute())
    file.set_auto_maskandscale(False)
    if file.file_format.startswith("NETCDF3"):
        try:
            _check_length(path, file)
        except BaseException:
            file.close()
            raise
    return file


def _check_length(path: str, file: netCDF4.Dataset) -> None:
    """The library reads zeros past the end of a truncated classic file, but refuses to from memory."""
    stored = sum(math.prod(v.shape) * v.dtype.itemsize for v in file.variables.values())
    size = Path(path).stat().st_size
    if size < stored:
        raise DataError(f"the file is truncated: it has {size:,} bytes of at least {stored:,}. {RECOPY}")
    with Path(path).open("rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        mapped = netCDF4.Dataset("mapped", memory=content)
    except PermissionError:
        return  # The library reads ahead past the end of a very small file.
    with mapped:
        mapped.set_auto_maskandscale(False)
        for variable in mapped.variables.values():
            if variable.size:
                variable[(-1,) * variable.ndim]


def attribute(holder: Any, name: str, default: str = "") -> str:
    return str(holder.getncattr(name)).strip() if name in holder.ncattrs() else default


def coordinate_values(variable: netCDF4.Variable) -> Array:
    """Values as floats, unpacked, with NaN for fill values whether declared or not."""
    values = np.array(variable[...], dtype=float)
    values[np.isin(values, fill_values(variable)) | (np.abs(values) > 1e19)] = np.nan
    return values * getattr(variable, "scale_factor", 1) + getattr(variable, "add_offset", 0)


def fill_values(variable: netCDF4.Variable) -> tuple[float, ...]:
    declared = [np.ravel(getattr(variable, name, [])) for name in ("_FillValue", "missing_value")]
    numbers = [float(value) for values in declared if values.dtype.kind in "fiu" for value in values]
    if variable.dtype.kind == "i" and variable.dtype.itemsize > 1 and not numbers:
        numbers = [float(netCDF4.default_fillvals[variable.dtype.str[1:]])]
    return tuple({value for value in numbers if not math.isnan(value)})


def data_variables(file: netCDF4.Dataset) -> list[str]:
    """The variables that are neither coordinates nor their bounds."""
    auxiliary = set(file.dimensions)
    for variable in file.variables.values():
        for name in ("bounds", "coordinates", "formula_terms"):
            auxiliary.update(attribute(variable, name).split())
    return [
        name
        for name, variable in file.variables.items()
        if name not in auxiliary
        and variable.ndim
        and np.dtype(variable.dtype).kind in "fiu"
        and not re.search(r"_(bnds|bounds)$", name)
        and not any(_is_axis(variable, axis) for axis in _AXES)
    ]


def identity(file: netCDF4.Dataset) -> dict[str, str]:
    """Model, experiment and member, as far as the global attributes give them."""
    member = attribute(file, "variant_label") or attribute(file, "case")
    if not member and attribute(file, "realization"):
        numbers = (attribute(file, n, "1") for n in ("realization", "initialization_method", "physics_version"))
        member = "r{}i{}p{}".format(*numbers)
    return {
        "model": attribute(file, "source_id") or attribute(file, "model_id"),
        "experiment": attribute(file, "experiment_id"),
        "member": member,
    }


def kept_attributes(file: netCDF4.Dataset) -> dict[str, str]:
    return {name: attribute(file, name) for name in file.ncattrs() if _KEPT_ATTRIBUTES.match(name)}


def _is_axis(variable: netCDF4.Variable, axis: str) -> bool:
    units, names = _AXES[axis]
    return (
        bool(units.fullmatch(attribute(variable, "units")))
        or attribute(variable, "standard_name") == axis
        or variable.name.lower() in names
    )


class Layout:
    """The role of each dimension of one variable."""

    def __init__(self, file: netCDF4.Dataset, name: str) -> None:
        if name not in file.variables:
            raise DataError(
                f"it has no variable {name!r}, only {', '.join(data_variables(file)) or 'coordinates'}. "
                "Name the right one under `variables` for the dataset."
            )
        self.file = file
        self.variable = file[name]
        self.sizes = dict(zip(self.variable.dimensions, self.variable.shape, strict=True))
        self.time = next((dim for dim in self.sizes if self._is_time(dim)), None)
        self.member = next((dim for dim in self.sizes if _MEMBER_NAMES.fullmatch(dim)), None)
        self.lat, self.lon = self._horizontal("latitude"), self._horizontal("longitude")
        self.cells: tuple[str, ...] = ()
        if self.lat is not None and self.lon is not None:
            self.cells = tuple(dict.fromkeys(self.lat.dimensions + self.lon.dimensions))
        taken = (self.time, self.member, *self.cells)
        self.others = [dim for dim in self.sizes if dim not in taken]
        self._check_size()

    def axis(self, reading: Reading, dates: str = "", table: str = "") -> tuple[Axis, list[str]]:
        if self.time is None:
            return Axis("fixed", np.zeros(1, dtype=int)), []
        if self.time not in self.file.variables or np.dtype(self.file[self.time].dtype).kind not in "fiu":
            raise DataError(f"its dimension {self.time!r} has no numeric coordinate. Add the dates or years.")
        time = self.file[self.time]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # cftime objects to year 0, which some control runs have
            axis, at_edges, repairs = netcdf_time.decode(
                coordinate_values(time),
                self._bounds(time),
                attribute(time, "units", "year" if self.time.lower().startswith("year") else ""),
                reading.calendar or attribute(time, "calendar"),
                step_of(table) or step_of(attribute(self.file, "frequency")),
            )
        axis, moved = netcdf_time.reconcile(axis, at_edges, month_span(dates), reading.dates)
        return axis, repairs + moved

    def members(self) -> list[str]:
        """The labels along the member dimension."""
        if self.member is None:
            return []
        labels = self._labels(self.member)
        if len(set(labels)) < len(labels):
            raise DataError(f"its {self.member!r} coordinate repeats a label. Give each member its own.")
        return labels

    def grid(self) -> tuple[Grid, list[str]]:
        if self.lat is None or self.lon is None or not self.cells:
            return SERIES, []
        lat, lon = coordinate_values(self.lat), coordinate_values(self.lon)
        lat_bounds, lon_bounds = self._bounds(self.lat), self._bounds(self.lon)
        if self.lat.dimensions != self.lon.dimensions:
            if lat.ndim + lon.ndim != 2:
                raise DataError("its latitudes and longitudes have different shapes. Mend the coordinates.")
            # Tools that average over the globe leave one cell at 0 degrees.
            if lat.size == lon.size == 1 and lat[0] == 0 and lon[0] in (0, 180):
                return SERIES, []
            return regular_grid(lat, lon, lat_bounds, lon_bounds)
        if lat_bounds is not None and lon_bounds is not None and lat_bounds.shape[-1] > 2:
            return Grid("mesh", lat, lon, lat_bounds, lon_bounds), []
        if lat.ndim > 1 or re.fullmatch(r"n?cells?|ncol|i|nod.*", self.cells[0]):
            return Grid("mesh", lat, lon), []
        return Grid("points", lat, lon, names=tuple(self._labels(self.cells[0]))), []

    def _is_time(self, dim: str) -> bool:
        units = attribute(self.file[dim], "units") if dim in self.file.variables else ""
        return dim.lower() in _TIME_NAMES or " since " in units

    def _horizontal(self, axis: str) -> netCDF4.Variable | None:
        candidates = [
            variable
            for variable in self.file.variables.values()
            if variable.ndim
            and set(variable.dimensions) <= self.sizes.keys() - {self.time, self.member}
            and _is_axis(variable, axis)
        ]
        named = attribute(self.variable, "coordinates").split()
        return max(candidates, key=lambda v: (v.name in named, v.name in self.sizes), default=None)

    def _bounds(self, variable: netCDF4.Variable) -> Array | None:
        names = (attribute(variable, "bounds"), f"{variable.name}_bnds", f"{variable.name}_bounds")
        found = next((self.file[name] for name in names if name in self.file.variables), None)
        return None if found is None or found.shape[:-1] != variable.shape else coordinate_values(found)

    def _labels(self, dim: str) -> list[str]:
        if dim not in self.file.variables:
            return [str(number + 1) for number in range(self.sizes[dim])]
        values = np.asarray(self.file[dim][...])
        if values.ndim == 2:
            values = netCDF4.chartostring(values)
        return [f"{value:.10g}" if values.dtype.kind in "fiu" else str(value).strip() for value in values]

    def _check_size(self) -> None:
        field = math.prod(size for dim, size in self.sizes.items() if dim not in (self.time, self.member))
        for count, limit, what in (
            (field, MAX_CELLS, "values in one time step"),
            (self.sizes.get(self.time, 1), MAX_STEPS, "time steps"),
            (self.sizes.get(self.member, 1), MAX_MEMBERS, "members"),
        ):
            if count > limit:
                raise DataError(f"its header claims {count:,} {what}; the limit is {limit:,}. Coarsen or split it.")
        if not math.prod(self.sizes.values()):
            raise DataError(f"its variable {self.variable.name!r} holds no values. {RECOPY}")
