"""ECS and the predictors of each model, and the observed predictors, from cached fields."""

from functools import cache, reduce
from typing import Any

import numpy as np
import xarray as xr

from climrepro.archive.cache import Field
from climrepro.archive.inputs import Inputs
from climrepro.arrays import Array
from climrepro.constraints.fields import Fields, Monthly
from climrepro.constraints.gregory import Gregory, gregory
from climrepro.constraints.own import all_predictors
from climrepro.constraints.predictors import Predictor
from climrepro.constraints.settings import ConstraintsNeeds
from climrepro.errors import DataError, NotAvailable
from climrepro.outputs import Outputs, with_rows


def measure_models(
    ensemble: Inputs, observations: Inputs | None, predictors: dict[str, Predictor], out: Outputs
) -> xr.Dataset:
    rows, fits, regressions = [], [], []
    for model, facts in ensemble.facts.items():
        row: dict[str, Any] = {"ensemble": ensemble.name, "model": model or ensemble.name}
        for name in ["ECS"] * bool(facts["runs"]) + facts["predictors"]:
            try:
                if name == "ECS":
                    fit = _gregory(ensemble, model)
                    fits.append(fit)
                    regressions.append(row | _describe(fit, facts["runs"]))
                    row[name] = fit.ecs
                else:
                    row[name] = _value(predictors[name], _fields(ensemble, name, model), observations)
            except NotAvailable as error:
                out.leave_out(name, error, ensemble.name, model)
        rows.append(row)
    length = max((fit.warming.size for fit in fits), default=0)
    points = np.full((2, len(fits), length), np.nan)
    for number, fit in enumerate(fits):
        points[:, number, : fit.warming.size] = fit.warming, fit.imbalance
    scatter = {
        "warming": (("gregory", "year"), points[0], {"units": "K"}),
        "imbalance": (("gregory", "year"), points[1], {"units": "W m-2"}),
    }
    return with_rows(
        xr.Dataset(scatter if fits else {}, attrs={"ensemble": ensemble.name}), models=rows, gregory=regressions
    )


def measure_observed(observations: Inputs, settings: ConstraintsNeeds) -> dict[str, float]:
    values = {}
    for name, predictor in all_predictors(settings.own).items():
        if name in settings.observations and predictor.requests:
            try:
                values[name] = _value(predictor, _fields(observations, name, None), observations)
            except NotAvailable as error:
                raise DataError(
                    f"The observed {name} cannot be computed from {', '.join(settings.observations[name])}: {error}."
                ) from None
    return values


def _value(predictor: Predictor, fields: Fields, observations: Inputs | None) -> float:
    reference = [_fields(observations, predictor.name, None)] if predictor.bias and observations else []
    with np.errstate(invalid="ignore", divide="ignore"):
        value = predictor.compute(fields, *reference)
    if not np.isfinite(value):
        raise NotAvailable("its fields have no values where the predictor needs them")
    return value


def _fields(inputs: Inputs, predictor: str, model: str | None) -> Fields:
    @cache
    def load(variable: str) -> Monthly:
        fields = inputs.fields(f"{predictor}/{variable}", model)
        if fields[0].anomaly and variable == "ta":
            raise NotAvailable("ta holds anomalies, and absolute values are needed")
        if fields[0].axis.step == "year" and predictor != "COX":
            raise NotAvailable(f"{variable} holds annual means, and monthly ones are needed")
        return _monthly(fields)

    return Fields(load, load("sftlf") if inputs.has(f"{predictor}/sftlf", model) else None)


def _monthly(fields: list[Field]) -> Monthly:
    """The first field, with its gaps filled from the others."""
    values = reduce(lambda best, other: np.where(np.isnan(best), other, best), (field.read() for field in fields))
    return Monthly(values, fields[0].axis, fields[0].grid, fields[0].levels)


def _gregory(ensemble: Inputs, model: str) -> Gregory:
    def series(role: str) -> Array:
        return ensemble.fields(role, model)[0].read()

    def net(run: str) -> Array:
        if ensemble.has(f"{run}/rtmt", model):
            return series(f"{run}/rtmt")
        return series(f"{run}/rsdt") - series(f"{run}/rsut") - series(f"{run}/rlut")

    return gregory(series("abrupt/tas"), net("abrupt"), series("control/tas"), net("control"))


def _describe(fit: Gregory, runs: dict[str, Any]) -> dict[str, Any]:
    years = {
        f"{run}_{end}": year
        for run in ("abrupt", "control")
        for end, year in zip(("start", "end"), runs[run], strict=True)
    }
    numbers = {
        "ECS": fit.ecs,
        "forcing_4xCO2": fit.forcing,
        "feedback": fit.feedback,
        "r2": fit.r2,
        "years": fit.warming.size,
    }
    return numbers | years | {key: value for key, value in runs.items() if isinstance(value, str)}
