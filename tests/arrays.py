"""Labelled arrays as a notebook holds them, and checks that apply to every result."""

import tracemalloc

import dask.array
import numpy as np
import xarray as xr

# Cells of 30 by 45 degrees.
SHAPE = (6, 8)
LAT, LON = np.arange(-75.0, 90, 30), np.arange(22.5, 360, 45)
AREAS = np.outer(np.diff(np.sin(np.radians(np.arange(-90, 91, 30)))), np.ones(8)) / 16
MONTH_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def ensemble_of(values, first_year, step="year", name="tas", units="K", calendar="noleap", lat=None, lon=None):
    """Values (member, step), (member, step, location) or (member, step, lat, lon); a grid is global by default."""
    members, steps, *space = values.shape
    coordinates = {"member": [f"r{number + 1}" for number in range(members)]}
    if step == "year":
        coordinates["year"] = first_year + np.arange(steps)
    else:
        frequency = {"month": "MS", "day": "D"}[step]
        coordinates["time"] = xr.date_range(f"{first_year}-01-01", periods=steps, freq=frequency, calendar=calendar)
    if len(space) == 1:
        coordinates["location"] = [f"place {number}" for number in range(space[0])]
    elif space:
        coordinates["lat"] = -90 + 180 * (np.arange(space[0]) + 0.5) / space[0] if lat is None else lat
        coordinates["lon"] = 360 * (np.arange(space[1]) + 0.5) / space[1] if lon is None else lon
    return xr.DataArray(values, coordinates, list(coordinates), name, {"units": units})


def observations_of(values, first_year, step="year", **options):
    return ensemble_of(values[None], first_year, step, **options).isel(member=0, drop=True)


def area_mean(values, weights=AREAS):
    """Over the last two axes, of the cells that have a value."""
    return np.nansum(values * weights, axis=(-2, -1)) / (~np.isnan(values) * weights).sum(axis=(-2, -1))


def _with_dates(data, **options):
    first = f"{data['year'][0].item()}-07-01"
    return data.rename(year="time").assign_coords(
        time=xr.date_range(first, periods=data.sizes["year"], freq="YS-JUL", **options)
    )


def _read_only(data):
    data = data.copy(deep=True)
    for array in data.values() if isinstance(data, xr.Dataset) else [data]:
        array.data.flags.writeable = False
    return data


# Other ways to hold the same gridded annual values.
LAYOUTS = {
    "reversed dimensions": lambda data: data.transpose(*reversed(list(data.dims))),
    "descending latitudes": lambda data: data.isel(lat=slice(None, None, -1)),
    "longitudes from -180": lambda data: data.assign_coords(lon=(data["lon"] + 180) % 360 - 180).sortby("lon"),
    "unsorted longitudes": lambda data: data.roll(lon=3, roll_coords=True),
    "datetime64": lambda data: _with_dates(data),
    "cftime": lambda data: _with_dates(data, calendar="360_day"),
    "dask": lambda data: data.chunk(lat=4),
    "dask, upside down": lambda data: data.isel(lat=slice(None, None, -1)).roll(lon=3, roll_coords=True).chunk(lat=4),
    "read-only": _read_only,
}


def assert_same_answers(found, expected, ignore=(), atol=1e-5):
    """Longitudes may follow another convention."""
    if "lon" in found.dims:
        found = found.assign_coords(lon=found["lon"] % 360).sortby("lon")
    ignore = ["lon_bnds", *ignore]
    xr.testing.assert_allclose(*(r.drop_vars(ignore, errors="ignore") for r in (found, expected)), atol=atol)


def assert_described(result):
    """Every variable has a long name, and units unless it is a label. CF's bounds take both from their axis."""
    assert result.attrs["title"]
    for name, variable in result.variables.items():
        if not name.endswith("_bnds"):
            assert variable.attrs.get("long_name"), name
            assert variable.attrs.get("units") or variable.dtype.kind in "UOMT", name


def rows_of(table, key):
    """A table as {key: {column: value}}."""
    return table.set_index(key).to_dict("index")


def lazy_noise(shape, chunks, seed):
    """Values that exist only while a chunk is in use."""
    return dask.array.random.default_rng(seed).random(shape, dtype="f4", chunks=chunks)


def peak_bytes(function):
    """What the function gives, and the most memory that it held."""
    tracemalloc.start()
    try:
        with dask.config.set(scheduler="synchronous"):
            return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
