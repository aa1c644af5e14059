"""Users' own constraints: from a table of values, or from one Python function."""

import runpy
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from climrepro.constraints.fields import Fields
from climrepro.constraints.predictors import PREDICTORS, Predictor, monthly
from climrepro.constraints.settings import PAPER_CONSTRAINTS, OwnConstraint
from climrepro.errors import ClimreproError, ConfigError
from climrepro.modelnames import model_key
from climrepro.textio import read_table


def all_predictors(users: dict[str, OwnConstraint]) -> dict[str, Predictor]:
    """The paper's predictors and the user's. One from a table has no requests."""
    predictors = {name: PREDICTORS[name] for name in PAPER_CONSTRAINTS}
    for name, own in users.items():
        requests = tuple(monthly(v, *own.levels.get(v, ()), years=own.years) for v in own.variables if own.function)
        predictors[name] = Predictor(name, name, own.units, requests, partial(_call, own))
    return predictors


def read_values(path: str) -> dict[tuple[str, str], tuple[str, float]]:
    """The model's name and x, by ensemble (empty for any) and model key."""
    table = read_table(path, ("model",))
    model, ensemble = table.find("model") or 0, table.find("ensemble")
    others = [column for column in range(len(table.header)) if column not in (model, ensemble)]
    column = others[0] if len(others) == 1 else table.find("x")
    if column is None:
        raise ConfigError(f"{path}: name the column of the predictor `x`.")
    values = {}
    for row, (cells, x) in enumerate(zip(table.rows, table.numbers(column), strict=True)):
        key = ("" if ensemble is None else cells[ensemble].casefold(), model_key(cells[model]))
        if not key[1]:
            raise table.fault(row, "the model's name is missing. Add it, or remove the row.")
        if key in values:
            raise table.fault(row, f"{cells[model]} is listed twice. Keep one row, or add a column `ensemble`.")
        values[key] = (cells[model], x)
    return values


@cache
def _function(place: str) -> Callable[..., float]:
    path, _, name = place.rpartition(":")
    found = runpy.run_path(path).get(name)
    if not callable(found):
        raise ConfigError(f"{path} defines no function {name!r}.")
    return found


def _call(own: OwnConstraint, data: Fields) -> float:
    import xarray as xr  # only users' functions need it

    arrays = {}
    for variable in own.variables:
        field = data[variable]
        levels = {} if field.levels is None else {"plev": field.levels}
        axis = field.axis
        time = {"year": ("time", axis.years), "month": ("time", axis.keys % 12 + 1), "days": ("time", axis.days)}
        cells = {name: value for name, value in field.grid.coordinates().items() if "bnds" not in name}
        coordinates = time | levels | cells | {"area": (field.grid.dims, field.grid.areas)}
        arrays[variable] = xr.DataArray(field.values, coordinates, ("time", *levels, *field.grid.dims), variable)
    try:
        return float(np.asarray(_function(str(own.function))(**arrays)).item())
    except ClimreproError:
        raise
    except Exception as error:
        raise ConfigError(f"Your function {own.function} must return one number, but failed: {error!r}") from error
