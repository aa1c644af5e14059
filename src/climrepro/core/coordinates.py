"""Between xarray's coordinates and our time axes, grids and levels."""

import warnings
from typing import Any

import numpy as np
import xarray as xr
from pydantic import TypeAdapter

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.grids.bounds import regular_grid
from climrepro.core.grids.grid import SERIES, TOLERANCE, Grid
from climrepro.core.settings import ANNUAL, Season
from climrepro.core.time.axis import KEYS_PER_YEAR, TIME_UNITS, Axis, make_keys
from climrepro.core.units import conversion

# A DataArray cannot hold CF's bounds, so the edges of its cells travel as these coordinates.
EDGES = {"lat": ("south_edge", "north_edge"), "lon": ("west_edge", "east_edge")}


def axis_of(array: xr.DataArray, dim: str | None, name: str) -> Axis:
    if dim is None:
        return Axis("fixed", np.zeros(1, dtype=int))
    time = array[dim]
    if dim == "year" and dim in array.coords and time.dtype.kind in "iuf" and not (time % 1).any():
        axis = Axis("year", time.to_numpy().astype(int))
    elif time.dtype.kind in "MO" and hasattr(time, "dt"):
        if time.isnull().any():
            raise DataError(f"The {dim!r} of {name} has a missing date. Drop that step.")
        dates = [getattr(time.dt, part).to_numpy().astype(int) for part in ("year", "month", "day")]
        keys = {step: make_keys(step, *dates) for step in ("year", "month", "day")}
        step = next((step for step in keys if np.unique(keys[step]).size == time.size), "day")
        mixed = time.dt.calendar == "standard" and dates[0].max() > 1582
        axis = Axis(step, keys[step], "proleptic_gregorian" if mixed else time.dt.calendar)
    else:
        raise DataError(f"{name} needs dates along 'time', or whole numbers along 'year'. Its {dim!r} has neither.")
    if (np.diff(axis.keys) <= 0).any():
        raise DataError(f"The {dim!r} of {name} must rise, with at most one step a day. Sort it, or take daily means.")
    return axis


def without_leap_days(axis: Axis) -> bool:
    """Whether days pass from 28 February to 1 March in a leap year, and never hold a 29 February."""
    if axis.step != "day" or axis.calendar == "360_day":
        return False
    day = axis.keys % KEYS_PER_YEAR["day"] - 30  # of February
    skips = (day[:-1] == 28) & (np.diff(axis.keys) == 4) & (np.diff(axis.bounds[:, 0]) == 2)
    return bool(skips.any() and not (day == 29).any())


def season_of(array: xr.DataArray, axis: Axis, name: str) -> tuple[int, ...]:
    """The months that each step of an annual axis stands for."""
    stated = array.attrs.get("season", "")
    if axis.step != "year" or not np.size(stated) or not str(stated):
        return ANNUAL
    months = stated.split() if isinstance(stated, str) and stated[0].isdigit() else np.asarray(stated).tolist()
    try:
        return TypeAdapter(Season).validate_python(months)
    except ValueError:
        raise DataError(f"The attribute `season` of {name} is {stated!r}. Give months, such as '6 7 8'.") from None


def grid_of(
    array: xr.DataArray, name: str, holder: xr.DataArray | xr.Dataset
) -> tuple[Grid, dict[str, Array], list[str]]:
    """The sorted grid, the order in which to take rows and columns that are not sorted, and the repairs."""
    if "location" in array.dims:
        unknown = np.full(array.sizes["location"], np.nan)
        # Points that were picked from one row or column of a grid share a scalar coordinate.
        lat, lon = (np.full_like(unknown, array[key]) if key in array.coords else unknown for key in EDGES)
        return Grid("points", lat, lon, names=tuple(map(str, array["location"].to_numpy()))), {}, []
    if not EDGES.keys() & set(array.dims):
        return SERIES, {}, []
    if lacking := [key for key in EDGES if key not in array.dims or key not in array.coords]:
        raise DataError(
            f"{name} needs the dimension {lacking[0]!r}, with degrees as its coordinate. It has {array.dims}."
        )

    def bounds(key: str) -> Array | None:
        if set(EDGES[key]) <= set(array.coords):
            return _edges_of(array, key)
        given = array[key].attrs.get("bounds", f"{key}_bnds")
        return holder[given].to_numpy().astype(float) if isinstance(holder, xr.Dataset) and given in holder else None

    lat, lon = (array[key].to_numpy().astype(float) for key in EDGES)
    try:
        stored, repairs = regular_grid(lat, lon, bounds("lat"), bounds("lon"))
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    grid, rows, columns = stored.sorted()
    return grid, {} if grid == stored else {"lat": rows, "lon": columns}, repairs


def _edges_of(array: xr.DataArray, key: str) -> Array | None:
    """The edges that travel with an array, unless they fit worse than at first, as after `coarsen` or `interp`."""
    first, second = (array[edge] for edge in EDGES[key])
    if first.dims != (key,) or second.dims != (key,):
        return None
    edges, centres = np.column_stack([first, second]), array[key].to_numpy()
    if key == "lon":
        edges = edges + 360 * np.round((centres - edges.mean(axis=1)) / 360)[:, None]
    allowed = np.add(first.attrs.get("offset_and_gap", (np.diff(edges).max() / 2, 0)), TOLERANCE)
    return edges if (_offset_and_gap(key, centres, edges) <= allowed).all() else None


def _offset_and_gap(key: str, centres: Array, edges: Array) -> Array:
    """How far a centre lies from the middle of its cell at most, and the widest gap or overlap between cells."""
    edges, offset = edges[np.argsort(centres)], np.abs(edges.mean(axis=1) - centres).max()
    gaps = np.abs((np.roll(edges[:, 0], -1) - edges[:, 1] + 180) % 360 - 180)
    # One gap is the outside of the grid.
    return np.array([offset, (np.sort(gaps) if key == "lon" else gaps)[:-1].max(initial=0)])


def levels_of(array: xr.DataArray, name: str) -> Array | None:
    """Pressures in Pa."""
    if "plev" not in array.dims:
        return None
    factor = conversion(array["plev"].attrs.get("units", "Pa"), "Pa")
    pressures = array["plev"].to_numpy() * (factor[0] if factor else np.nan)
    if not 1100 < pressures.max() <= 110_000:
        raise DataError(f"The 'plev' of {name} are no pressures in Pa. State their `units`, such as hPa.")
    return pressures


def dates_of(axis: Axis, dim: str = "time") -> xr.Variable:
    """The middle of each step."""
    described = {"standard_name": "time", "long_name": "time", "units": TIME_UNITS, "calendar": axis.calendar}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # xarray remarks on dates that only cftime can hold
        return xr.coders.CFDatetimeCoder().decode(xr.Variable(dim, axis.bounds.mean(axis=1), described)).compute()


def array_coordinates(grid: Grid) -> dict[str, Any]:
    """A grid as the coordinates of a DataArray."""
    coordinates: dict[str, Any] = grid.coordinates()
    for key, edges in EDGES.items() if grid.kind == "regular" else ():
        coordinates[key][2].pop("bounds")
        bounds = coordinates.pop(f"{key}_bnds")[1]
        described = {"units": "degree", "offset_and_gap": _offset_and_gap(key, coordinates[key][1], bounds)}
        for edge, values in zip(edges, bounds.T, strict=True):
            coordinates[edge] = (key, values, described | {"long_name": edge.replace("_", " ")})
    return coordinates


def on_grid(values: Array, grid: Grid, *dims: str, **attributes: str) -> xr.Variable:
    """Values (..., cell) in the grid's shape."""
    return xr.Variable((*dims, *grid.dims), values.reshape((*values.shape[:-1], *grid.shape)), attributes)
