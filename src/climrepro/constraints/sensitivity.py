"""Equilibrium climate sensitivity by the regression of Gregory et al. (2004)."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from climrepro.constraints import needs
from climrepro.constraints.outputs import MEANINGS
from climrepro.constraints.settings import checked_keys
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError, NotAvailable
from climrepro.core.fields import Field, Variables, field_of
from climrepro.core.provenance import Provenance
from climrepro.core.time.trends import linear_trend

# Real controls reach about 4 W m-2; a flux of the wrong sign gives hundreds.
MAX_CONTROL_IMBALANCE = 15.0
_KEYS = ("gregory_years", "min_gregory_years")


def gregory(abrupt: Variables, control: Variables, **settings: int) -> xr.Dataset:
    """Find a model's equilibrium climate sensitivity, after Gregory et al. (2004).

    The net flux N is regressed on the warming T as ``N = F + lambda T``, both less a straight line through the
    control. The forcing F is that of a quadrupling of CO2, so ``ECS = -F / (2 lambda)``.

    Parameters
    ----------
    abrupt : xarray.Dataset or mapping of DataArray
        `tas`, and either `rsdt`, `rsut` and `rlut` or `rtmt`, of one abrupt-4xCO2 run: global fields or global means,
        along `time` or `year`.
    control : xarray.Dataset or mapping of DataArray
        The same for the parallel years of piControl. A longer control must hold the very years of `abrupt`.
    **settings
        `gregory_years` and `min_gregory_years`, as in the config.

    Returns
    -------
    xarray.Dataset
        `ecs`, `forcing`, `feedback` and `r2`, and the yearly `warming` and `imbalance`.
    """
    method = checked_keys(settings, *_KEYS)
    (years, run, fields), (held, base, more) = _series(abrupt, "abrupt"), _series(control, "control")
    length = min(years.size, method.gregory_years)
    if length < min(method.min_gregory_years, method.gregory_years):
        raise NotAvailable(
            f"its {needs.ABRUPT} run has {length} years; `min_gregory_years` is {method.min_gregory_years}"
        )
    if held.size not in (years.size, length):
        if not np.isin(years[:length], held).all():
            raise DataError(
                f"The control covers {held[0]}-{held[-1]} and the abrupt run {years[0]}-{years[-1]}. "
                f"Select the {length} years of the control that run parallel to it."
            )
        base = base[held >= years[0]]
    run, base = run[:length], base[:length]
    if np.isnan(run + base).any():
        raise NotAvailable("some years have no global mean")
    if abs(base[:, 1].mean()) > MAX_CONTROL_IMBALANCE:
        raise NotAvailable(
            f"the control's net flux is {base[:, 1].mean():.1f} W m-2, not near 0: check the fluxes' signs"
        )
    warming, imbalance = (run - base.mean(axis=0) - linear_trend(base)).T
    if not 0.1 < warming.mean() < 50:
        raise NotAvailable(f"its abrupt-4xCO2 run is {warming.mean():.1f} K warmer than the control: check the runs")
    feedback, forcing = np.polyfit(warming, imbalance, 1)
    if feedback >= 0 or forcing <= 0:
        raise NotAvailable(f"its regression gives forcing {forcing:.2f} and feedback {feedback:.2f}, so no equilibrium")
    result = xr.Dataset(
        {
            "ecs": -forcing / feedback / 2,
            "forcing": forcing,
            "feedback": feedback,
            "r2": np.corrcoef(warming, imbalance)[0, 1] ** 2,
        },
        {"year": np.arange(1, length + 1)},
    ).assign(warming=("year", warming), imbalance=("year", imbalance))
    provenance = Provenance.of([*fields, *more], method.model_dump(include=set(_KEYS)))
    return MEANINGS.describe(result, "Gregory regression", provenance.attributes())


def one_member(field: Field) -> Field:
    if len(field.members) > 1:
        raise DataError(
            f"{field.name} has {len(field.members)} entries along 'member', where one is needed. Select one."
        )
    return field


def _series(run: Variables, role: str) -> tuple[Array, Array, Sequence[Field]]:
    """The years, and the global annual temperature and net flux as two columns."""
    flux = next((name for name, terms in needs.FLUXES.items() if all(term in run for term in terms)), None)
    if flux is None or "tas" not in run:
        raise NotAvailable(f"the {role} run needs tas and either rsdt, rsut and rlut or rtmt")
    fields = []
    for request in needs.of_gregory(flux):
        field = one_member(field_of(run, request.variable, f"{request.variable} of the {role} run"))
        field = field.in_units("K" if request.variable == "tas" else "W m-2") if field.units else field
        fields.append(field.reduced(request).in_steps("year"))
    years = fields[0].axis.years
    if (np.diff(years) != 1).any() or any(not np.array_equal(field.axis.years, years) for field in fields):
        raise DataError(f"The variables of the {role} run must have the same years, without a gap.")
    tas, first, *others = (field.read().astype(float) for field in fields)
    return years, np.column_stack([tas, first - sum(others)]), fields
