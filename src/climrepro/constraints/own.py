"""Users' own predictors, as Python functions of labelled arrays."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

from climrepro.constraints.fields import Fields
from climrepro.constraints.predictors import Predictor
from climrepro.core.errors import ClimreproError, ConfigError


def with_function(predictor: Predictor, function: Callable[..., float]) -> Predictor:
    return predictor._replace(compute=partial(_call, predictor, function))


def _call(predictor: Predictor, function: Callable[..., float], data: Fields) -> float:
    arrays = {}
    for variable in (request.variable for request in predictor.requests):
        field = data[variable]
        levels = {} if field.levels is None else {"plev": field.levels}
        axis = field.axis
        time = {"year": ("time", axis.years), "month": ("time", axis.keys % 12 + 1), "days": ("time", axis.days)}
        cells = {name: value for name, value in field.grid.coordinates().items() if "bnds" not in name}
        coordinates = time | levels | cells | {"area": (field.grid.dims, field.grid.areas)}
        arrays[variable] = xr.DataArray(field.values, coordinates, ("time", *levels, *field.grid.dims), variable)
    try:
        return float(np.asarray(function(**arrays)).item())
    except ClimreproError:
        raise
    except Exception as error:
        raise ConfigError(
            f"Your function for {predictor.name} must return one number, but failed: {error!r}"
        ) from error
