"""Writing arrays as raw CMIP-style files."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from climrepro.archive.reduce.cache import write_coordinates
from climrepro.core.arrays import Array
from climrepro.core.files import atomic, writing_netcdf
from climrepro.core.grids.grid import Grid
from climrepro.core.time.axis import Axis

_TABLES = {"year": "Eyr", "month": "Amon", "day": "day", "fixed": "fx"}
_DATE_DIGITS = {"year": ("", ""), "month": ("01", "12"), "day": ("0101", "1231")}


def cmip_name(variable: str, model: str, experiment: str, member: str, axis: Axis) -> str:
    """The CMIP6 name of a file of whole years."""
    stem = f"{variable}_{_TABLES[axis.step]}_{model}_{experiment}_{member}_gn"
    if axis.step == "fixed":
        return f"{stem}.nc"
    first, last = _DATE_DIGITS[axis.step]
    return f"{stem}_{axis.years[0]:04d}{first}-{axis.years[-1]:04d}{last}.nc"


def write_field(
    path: Path,
    variable: str,
    units: str,
    values: Array,
    axis: Axis,
    grid: Grid,
    levels: Array | None = None,
    attributes: dict[str, Any] | None = None,
    **storage: Any,
) -> None:
    """Write values of shape (step, [level], *grid.shape); `storage` goes to netCDF4's createVariable."""
    with atomic(path) as temporary, writing_netcdf(temporary), netCDF4.Dataset(temporary, "w") as file:
        file.setncatts(attributes or {})
        dims = write_coordinates(file, axis, grid, levels)
        stored = file.createVariable(variable, "f4", dims, fill_value=np.float32(1e20), **storage)
        stored.set_auto_maskandscale(False)
        stored.units = units
        stored[:] = np.where(np.isnan(values), np.float32(1e20), values).reshape(stored.shape)
