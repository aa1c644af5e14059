"""The predictors of a model or of the observations, and of each model of an ensemble."""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.constraints.fields import Fields, MonthlyField
from climrepro.constraints.needs import Runs
from climrepro.constraints.outputs import MEANINGS, cf_units
from climrepro.constraints.predictors import PREDICTORS, Predictor
from climrepro.constraints.sensitivity import gregory, one_member
from climrepro.constraints.settings import PredictorKeys
from climrepro.core.arrays import Array
from climrepro.core.errors import ConfigError, DataError, NotAvailable
from climrepro.core.fields import Field, Variables, field_of
from climrepro.core.grids.grid import Grid
from climrepro.core.grids.regrid import regridder
from climrepro.core.names import slug
from climrepro.core.notes import Note, listed, optional
from climrepro.core.provenance import Provenance
from climrepro.core.quantities import QUANTITIES
from climrepro.core.requests import Request
from climrepro.core.results import along
from climrepro.core.settings import Period, checked
from climrepro.core.time.axis import full_axis

Sources = Variables | Sequence[Variables]


class Model(NamedTuple):
    """What one model has: the runs for ECS, and the variables of each predictor."""

    fields: Mapping[str, Variables]
    regression: tuple[Runs, Variables, Variables] | None = None


def predictor(
    name: str | Predictor,
    fields: Sources,
    observed: Sources | None = None,
    *,
    years: Period | None = None,
    gaps: bool = False,
    paper_boxes: bool = False,
) -> xr.DataArray:
    """Compute one of the eleven predictors of Schlund et al. (2020).

    `climrepro.constraints.predictors` gives the definition and the source of each.

    Parameters
    ----------
    name : str
        BRI, COX, LIP, SHD, SHL, SHS, SU, TIH, TII, VOL or ZHA.
    fields : xarray.Dataset or mapping of DataArray
        One run's monthly variables under their CMIP names, with `units`, along `time`, `lat`, `lon` and, where
        needed, `plev`. `sftlf` gives the ocean, else Natural Earth does. ZHA's `tos` may be on its curvilinear grid,
        with two-dimensional `lat` and `lon` or `latitude` and `longitude`, or from `open_ensemble` with `grid=2` and
        `interpolate=True`. Of a list of these, each fills the gaps of those before it.
    observed : same kinds, optional
        The observed fields, for SU, TIH and TII, which measure a bias.
    years : (int, int), optional
        In place of the paper's years.
    gaps : bool
        Whether `fields` are observations, which may lack cells and levels.
    paper_boxes : bool
        Use the boxes, quartiles and ocean mask that made the paper's numbers, as is needed to compare with them.
        Otherwise each cell counts by its area inside a box.

    Returns
    -------
    xarray.DataArray
        One number, with its units and the attribute `paper_boxes`.
    """
    chosen = PREDICTORS.get(name.upper()) if isinstance(name, str) else name
    if chosen is None or chosen.compute is None:
        raise ConfigError(f"{name!r} is no predictor; use one of {', '.join(sorted(PREDICTORS))}")
    if chosen.bias and observed is None:
        raise NotAvailable(f"{chosen.name} is measured against an observed field; pass one as `observed`")
    used: list[Field] = []
    keys = checked(PredictorKeys, {"years": years, "paper_boxes": paper_boxes})
    requests = {r.variable: r._replace(years=keys.years or r.years) for r in chosen.requests}
    arguments = [_loader(fields, requests, gaps, chosen.ocean, keys.paper_boxes, used)]
    if chosen.bias and observed is not None:
        arguments.append(_loader(observed, requests, True, False, keys.paper_boxes, used))
    with np.errstate(invalid="ignore", divide="ignore"):
        value = chosen.compute(*arguments)
    if not np.isfinite(value):
        raise NotAvailable("its fields have no values where the predictor needs them")
    described = {"units": cf_units(chosen.units), "long_name": chosen.title, "paper_boxes": int(keys.paper_boxes)}
    return xr.DataArray(value, name=chosen.name, attrs=described | Provenance.of(used).origin())


def measure_models(
    ensemble: str,
    models: Mapping[str, Model],
    observed: Mapping[str, Sources],
    predictors: Mapping[str, Predictor],
    paper_boxes: bool = False,
) -> xr.Dataset:
    """ECS and every predictor that each model allows, along `model`."""
    notes: list[Note] = []
    fits, runs, values = {}, {}, {}
    for model, (fields, regression) in models.items():
        if regression:
            with optional(notes, "ECS", ensemble, model):
                length = max(regression[0].abrupt_end - regression[0].abrupt_start + 1, 10)
                fits[model] = gregory(*regression[1:], gregory_years=length, min_gregory_years=10)
                runs[model] = regression[0]
        for name, variables in fields.items():
            with optional(notes, name, ensemble, model):
                values[name, model] = predictor(
                    predictors[name], variables, observed.get(name), paper_boxes=paper_boxes
                )
    result = xr.Dataset(coords={"model": list(models)})
    if fits:
        regressions = xr.concat(fits.values(), "model", data_vars="all", join="outer").assign_coords(model=list(fits))
        regressions = regressions.rename(ecs="ECS", forcing="forcing_4xCO2").drop_attrs(deep=False)
        result = regressions.assign(years=regressions["warming"].count("year").drop_attrs()).reindex(model=list(models))
        result = result.assign(along("model", pd.DataFrame(runs.values(), list(runs)).reindex(list(models))))
    for name in dict.fromkeys(name for name, _ in values):
        described = {"units": cf_units(predictors[name].units), "long_name": predictors[name].title, "constraint": name}
        result[_variable(name)] = ("model", [float(values.get((name, model), np.nan)) for model in models], described)
    provenance = Provenance.of([*fits.values(), *values.values()])
    provenance.notes += notes
    result = result.assign_coords(model=[model or ensemble for model in models])
    about = {"ensemble": ensemble, "paper_boxes": int(paper_boxes)}
    return MEANINGS.describe(result, f"The models of {ensemble}", provenance.attributes() | about)


def model_values(measured: xr.Dataset) -> pd.DataFrame:
    """A row for each model of `measure_models`, with its ECS and predictors."""
    columns = {
        v.attrs.get("constraint", name): v.to_numpy()
        for name, v in measured.items()
        if name == "ECS" or "constraint" in v.attrs
    }
    return pd.DataFrame({"ensemble": measured.attrs["ensemble"], "model": measured["model"].to_numpy(), **columns})


def _variable(name: str) -> str:
    return name if name in PREDICTORS else f"own_{slug(name).replace('-', '_')}"


def _loader(
    sources: Sources, requests: Mapping[str, Request], gaps: bool, ocean: bool, paper_boxes: bool, used: list[Field]
) -> Fields:
    every = [
        {str(s.name): s} if isinstance(s, xr.DataArray) else s
        for s in (sources if isinstance(sources, Sequence) else [sources])
    ]

    def fill(best: Array, other: Array) -> Array:
        # The paper joins climatologies, so a later product serves only where the earlier has no value at all.
        return np.where(np.isnan(best).all(axis=0) if paper_boxes else np.isnan(best), other, best)

    @cache
    def load(variable: str) -> MonthlyField:
        request = requests[variable]._replace(observed=gaps)
        found = [_checked(_field(source, request), request) for source in every if variable in source]
        if not found:
            raise NotAvailable(f"there is no variable {variable!r}, only {listed(name for s in every for name in s)}")
        if any(not field.grid.matches(found[0].grid) for field in found):
            raise DataError(f"The products of {variable} are on different grids, so one cannot fill another's gaps.")
        used.extend(found)
        pieces = (field.read(0, field.steps_in(request.years)) for field in found)
        values = reduce(fill, pieces)
        if not gaps and (empty := np.isnan(values).reshape(len(values), -1).all(axis=1).sum()):
            first, last = request.years
            raise NotAvailable(f"{variable} has no values in {empty} of its {request.step}s in {first}-{last}")
        axis = full_axis(request.step, request.years[0] * 12, request.years[1] * 12 + 11, found[0].axis.calendar)
        return MonthlyField(values, axis, found[0].grid, found[0].levels)

    if paper_boxes or not (ocean and "sftlf" in every[0]):
        return Fields(load, paper_boxes)
    used.append(land := field_of(every[0], "sftlf", timed=False).in_units("%"))
    return Fields(load, paper_boxes, MonthlyField(land.read(), land.axis, land.grid))


def _field(source: Variables, request: Request) -> Field:
    """A field that is wanted `pointwise` may be on a curvilinear grid, as an ocean model's is."""
    array = source[request.variable]
    if request.space != "pointwise" or not isinstance(array, xr.DataArray):
        return field_of(source, request.variable)
    if array.attrs.get("averaged_from_curvilinear"):
        raise DataError(
            f"{request.variable} was averaged from its curvilinear grid when it was opened, which blurs the coast and "
            f"would change the predictor. Open it with `grid={request.grid:g}, interpolate=True`."
        )
    where = {str(name).removeprefix("nav_")[:3]: values for name, values in array.coords.items() if values.ndim == 2}
    if not {"lat", "lon"} <= where.keys():
        return field_of(source, request.variable)
    cells, target = where["lat"].dims, request.target()
    mesh = Grid("mesh", *(where[name].transpose(*cells).to_numpy().astype(float) for name in ("lat", "lon")))
    regridded = xr.apply_ufunc(
        regridder(mesh, target, "pointwise", request.min_valid_share),
        array.drop_vars([name for name, values in array.coords.items() if set(values.dims) & set(cells)]).compute(),
        input_core_dims=[cells],
        output_core_dims=[target.dims],
        exclude_dims=set(cells),
        keep_attrs=True,
    )
    return field_of(regridded.assign_coords(lat=target.lat, lon=target.lon), request.variable)


def _checked(field: Field, request: Request) -> Field:
    name, (first, last) = field.name, request.years
    if field.anomaly and name == "ta":
        raise NotAvailable("ta holds anomalies, and absolute values are needed")
    if field.axis.step == "year" != request.step:
        raise NotAvailable(f"{name} holds annual means, and monthly ones are needed")
    if name in QUANTITIES:
        field = field.in_units(QUANTITIES[name].units, bool(field.anomaly))
    field = one_member(field).reduced(request).in_steps(request.step)
    steps = field.steps_in(request.years)
    if steps.stop - steps.start != (last - first + 1) * (12 if request.step == "month" else 1):
        raise NotAvailable(f"{name} covers {field.axis.years[0]}-{field.axis.years[-1]}, not all of {first}-{last}")
    return field
