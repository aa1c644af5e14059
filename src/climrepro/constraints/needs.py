"""What the emergent constraints need of each model."""

from typing import NamedTuple

from climrepro.constraints.predictors import PREDICTORS, Predictor, monthly
from climrepro.constraints.settings import PAPER_CONSTRAINTS, OwnConstraint
from climrepro.core.requests import Request
from climrepro.core.settings import Period

ABRUPT, CONTROL = "abrupt-4xCO2", "piControl"
FLUXES = {"rtnt": ("rsdt", "rsut", "rlut"), "rtmt": ("rtmt",)}
# The scenario that carries a run past its historical years, where it has several.
SCENARIO = "rcp85"


class Runs(NamedTuple):
    """The runs and years of a Gregory regression."""

    abrupt_start: int
    abrupt_end: int
    control_start: int
    control_end: int
    abrupt_member: str
    control_member: str
    flux: str
    control_years_from: str


def of_gregory(flux: str, years: Period = (0, 0)) -> list[Request]:
    return [Request(variable, "year", years, "mean") for variable in ("tas", *FLUXES[flux])]


def all_predictors(users: dict[str, OwnConstraint]) -> dict[str, Predictor]:
    """The paper's predictors and the user's, whose functions are not loaded here. One from a table has no requests."""
    predictors = {name: PREDICTORS[name] for name in PAPER_CONSTRAINTS}
    for name, own in users.items():
        requests = tuple(monthly(v, *own.levels.get(v, ()), years=own.years) for v in own.variables if own.function)
        predictors[name] = Predictor(name, name, own.units, requests, None)
    return predictors
