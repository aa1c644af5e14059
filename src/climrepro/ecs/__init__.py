"""The Bayesian assessment of climate sensitivity (Sherwood et al. 2020).

>>> from climrepro.ecs import posterior
>>> s = posterior(changes={"process.cloud": {"mean": 0.27, "sd": 0.25}})
>>> s.percentile([17, 50, 83]), s.exceedance(4.5)  # doctest: +SKIP
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from climrepro.ecs.quadrature import Posterior


def posterior(
    evidence: str = "sherwood2020",
    changes: Mapping[str, Any] | None = None,
    *,
    prior: Literal["UL", "US"] = "UL",
    lines: Sequence[str] = ("process", "historical", "glacial", "pliocene"),
    fat_tails: bool = False,
) -> "Posterior":
    """The distribution of the effective sensitivity S; its `ecs` is that of the equilibrium sensitivity.

    `evidence` is a built-in set or a file. `lines` may also hold "emergent" and "petm".
    """
    # Imported here, because checking a config imports this package and must not wait for SciPy.
    from climrepro.ecs.evidence import load_evidence
    from climrepro.ecs.model import QUICK_AEROSOL_POINTS, build_model, with_fat_tails
    from climrepro.ecs.quadrature import Case, solve

    loaded = load_evidence(evidence, changes)
    model = build_model(loaded, QUICK_AEROSOL_POINTS)
    if fat_tails:
        model = with_fat_tails(model, loaded)
    return solve(model, {"posterior": Case(tuple(dict.fromkeys(lines)), prior)})["posterior"]
