"""The rows of Table 10, and what follows from the posterior: Table 11 and the sensitivity to each input."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr

from climrepro.arrays import Array
from climrepro.ecs.density import PERCENTILES
from climrepro.ecs.evidence import Evidence, Fit
from climrepro.ecs.model import Model, with_fat_tails
from climrepro.ecs.quadrature import BASELINE_LINES, Case, Posterior, solve


def _without(*lines: str) -> tuple[str, ...]:
    return tuple(line for line in BASELINE_LINES if line not in lines)


TABLE_10 = {
    "Baseline": Case(),
    "US": Case(prior="US"),
    "UL No Process": Case(_without("process")),
    "UL No Historical": Case(_without("historical")),
    "UL No Paleo Warm": Case(_without("pliocene")),
    "UL No Paleo Cold": Case(_without("glacial")),
    "UL No Paleo": Case(_without("pliocene", "glacial")),
    "US No Process": Case(_without("process"), "US"),
    "UL + EC": Case((*BASELINE_LINES, "emergent")),
}
WARMING_AXIS = np.linspace(-2, 14, 801)
_NOT_IN_BASELINE = ("cloud_parts.", "petm.", "dependence_test.", "forcing_parts.", "emergent_constraints")


def table_10(model: Model, evidence: Evidence) -> dict[str, Posterior]:
    return solve(model, TABLE_10) | solve(with_fat_tails(model, evidence), {"Fat tails": Case()})


def mapped(posterior: Posterior, fit: Fit) -> tuple[Array, Array]:
    """The density and the CDF on WARMING_AXIS of a quantity that is a straight line in S plus noise."""
    z = (WARMING_AXIS[:, None] - fit.intercept - fit.slope * posterior.values) / fit.sd
    return np.exp(-(z**2) / 2) @ posterior.masses / (fit.sd * np.sqrt(2 * np.pi)), ndtr(z) @ posterior.masses


def table_11(
    posteriors: dict[str, Posterior], fits: dict[str, Fit], origin: dict[str, str]
) -> Iterator[dict[str, Any]]:
    for prior, posterior in (("UL", posteriors["Baseline"]), ("US", posteriors["US"])):
        percentiles = {"ecs": posterior.ecs.percentile(PERCENTILES)}
        percentiles |= {
            name: np.interp(np.divide(PERCENTILES, 100), mapped(posterior, fit)[1], WARMING_AXIS)
            for name, fit in fits.items()
        }
        for name, values in percentiles.items():
            row = {f"p{p:02d}": value for p, value in zip(PERCENTILES, values, strict=True)}
            yield {
                "quantity": name,
                "prior": prior,
                **row,
                "numerical_error": posterior.error,
                "method": origin.get(name, "posterior"),
            }


def influence(model: Model, baseline: Posterior) -> Iterator[dict[str, Any]]:
    """How the baseline moves when an input shifts by one standard deviation, or becomes twice as certain."""
    base = baseline.percentile(PERCENTILES)
    for name, given in model.items():
        if given.spread and not name.startswith(_NOT_IN_BASELINE):
            changes = (given.moved(given.spread), given.moved(-given.spread), given.moved(stretch=0.5))
            found = [solve({**model, name: change}, {name: Case()})[name] for change in changes]
            up, down, halved = (posterior.percentile(PERCENTILES) for posterior in found)
            row: dict[str, Any] = {"input": name, "sd": given.spread}
            for label, moved in (("up", up), ("down", down)):
                row |= {f"{label}_p{p:02d}": shift for p, shift in zip(PERCENTILES, moved - base, strict=True)}
            for label, (low, high) in (("66", (1, 3)), ("90", (0, 4))):
                row[f"narrowing_{label}_pct"] = 100 * (1 - (halved[high] - halved[low]) / (base[high] - base[low]))
            yield row | {"numerical_error": max(posterior.error for posterior in found)}
