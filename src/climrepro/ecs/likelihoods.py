"""The likelihood of each line of evidence, given the feedback and the forcing of a doubling.

Each line predicts a temperature from a feedback and a forcing. The forcing's probability in each bin meets the
observation's density averaged over the same bin, so that neither can be too narrow for the grid.
"""

from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array
from climrepro.ecs import distributions as dist
from climrepro.ecs.distributions import Distribution
from climrepro.ecs.model import Model, group

# Points to a standard deviation, at resolution 1.
_BINS = 5
_FEEDBACK_POINTS = 9
_CONVOLUTION_STEPS = 60


class Response(NamedTuple):
    """A likelihood in three factors: over the feedback grid, over the forcing bins, and the bins' probability."""

    to_grid: Array
    score: Array
    masses: Array
    edges: Array

    def likelihood(self) -> Array:
        """As (feedback, forcing of a doubling)."""
        return self.to_grid @ (self.score @ self.masses.T)


def net_feedback(model: Model, resolution: float) -> Distribution:
    """The process evidence: with flat priors, the likelihood of λ is the density of the feedbacks' sum."""
    return dist.total(list(group(model, "process").values()), _CONVOLUTION_STEPS * resolution)


def other_forcing(model: Model, resolution: float, less_imbalance: bool) -> Distribution:
    """The historical forcing of all but CO2, or that less the planet's heat uptake."""
    terms = [*group(model, "historical.agents").values(), model["historical.aerosol"]]
    if less_imbalance:
        terms.append(dist.Affine(model["historical.imbalance"], 0, -1))
    return dist.total(terms, _CONVOLUTION_STEPS * resolution)


def historical(model: Model, feedback: Array, forcing: Array, resolution: float) -> Response:
    """Warming = (ΔF - ΔN) / (Δλ - λ)."""
    co2 = model["historical.co2_doublings"].median * forcing
    edges, masses = _bins(other_forcing(model, resolution, True), co2, model, "historical", resolution)
    grid, to_grid = _feedback_grid(-feedback, model["historical.pattern_effect"], resolution)
    return Response(to_grid, model["historical.warming"].mean_density(edges / grid[:, None]), masses, edges)


def glacial(model: Model, feedback: Array, forcing: Array, resolution: float) -> Array:
    """The cooling T solves (α/2) T² + μ T + G = 0, on the root that is stable. `feedback` is μ."""
    co2 = model["glacial.co2_doublings"].median * forcing
    edges, masses = _bins(model["glacial.other_forcing"], co2, model, "glacial", resolution)
    grid, to_grid = _feedback_grid(-feedback, model["glacial.pattern_effect"], resolution)
    damping, score = grid[:, None], np.zeros((grid.size, edges.size - 1))
    for curvature, weight in zip(*model["glacial.state_dependence"].nodes(round(15 * resolution**0.6)), strict=True):
        # Beyond the fold there is no root: the part of a bin that lies there scores nothing.
        fold = damping**2 / (2 * curvature) if curvature else np.inf
        reached = np.minimum(edges, fold) if curvature >= 0 else np.maximum(edges, fold)
        root = np.sqrt(np.maximum(damping**2 - 2 * curvature * reached, 0)) + damping
        cooling = 2 * reached / np.where(np.abs(root) > 1e-12, root, 1e-12)
        score += weight * model["glacial.temperature"].mean_density(cooling) * (np.diff(reached) / np.diff(edges))
    return Response(to_grid, score, masses, edges).likelihood()


def pliocene(model: Model, ecs: Array, resolution: float) -> Array:
    """Warming = log2(C / 284) (1 + f_CH4) (1 + f_ESS) ECS."""
    doublings = _doublings(model, "pliocene", ("methane", "earth_system"), resolution)
    edges = _edges(doublings, doublings.spread, doublings.span, resolution)
    return model["pliocene.temperature"].mean_density(ecs[:, None] * edges) @ _sharpened(doublings.masses(edges))


def petm(model: Model, feedback: Array, forcing: Array, resolution: float) -> Array:
    """Warming = -log2(C / 900) (1 + f) F / (μ + β). `feedback` is μ."""
    doublings = _doublings(model, "petm", ("methane",), resolution)
    typical, corners = model["forcing"].median, np.outer(doublings.span, forcing[[0, -1]])
    scale = np.hypot(doublings.spread * typical, doublings.median * model["forcing"].spread)
    edges = _edges(dist.Fixed(doublings.median * typical), scale, (corners.min(), corners.max()), resolution)
    grid, to_grid = _feedback_grid(-feedback, dist.Affine(model["petm.state_dependence"], 0, -1), resolution)
    score = model["petm.temperature"].mean_density(edges / grid[:, None])
    return Response(to_grid, score, _sharpened(doublings.masses(edges / forcing[:, None])), edges).likelihood()


def _sharpened(masses: Array) -> Array:
    """Take back the variance of a sixth of a bin squared that binning both sides adds (Sheppard's correction)."""
    return np.maximum(masses - np.diff(masses, 2, prepend=0, append=0) / 12, 0)


def _edges(around: Distribution, scale: float, span: tuple[float, float], resolution: float) -> Array:
    scale = max(scale, 1e-6)
    return dist.stretched(around.median, scale, (span[0] - scale, span[1] + scale), _BINS * resolution)


def _bins(other: Distribution, co2: Array, model: Model, line: str, resolution: float) -> tuple[Array, Array]:
    """Bins of the total forcing, and their probability (forcing of a doubling, bin)."""
    doublings, doubling = model[f"{line}.co2_doublings"].median, model["forcing"]
    span = other.span[0] + co2.min(), other.span[1] + co2.max()
    scale = np.hypot(other.spread, doublings * doubling.spread)
    edges = _edges(other.moved(doublings * doubling.median), scale, span, resolution)
    return edges, _sharpened(other.masses(edges - co2[:, None]))


def _feedback_grid(damping: Array, offset: Distribution, resolution: float) -> tuple[Array, Array]:
    """A grid for damping + offset, and the matrix that averages over the offset."""
    values, weights = offset.nodes(round(60 * resolution))
    points = damping[:, None] + values
    grid = dist.stretched(0, 0.1, (points.min() - 1e-6, points.max() + 1e-6), _FEEDBACK_POINTS * resolution)
    return np.where(grid == 0, 1e-9, grid), dist.shared_out(points, weights, grid)


def _doublings(model: Model, period: str, amplifiers: tuple[str, ...], resolution: float) -> Distribution:
    """Doublings of CO2, times 1 + each amplifying factor. A concentration below zero has no weight."""
    count = round(31 * resolution**0.5)
    co2, weights = model[f"{period}.co2"].nodes(2 * count)
    points, weights = np.log2(co2[co2 > 0] / model[f"{period}.reference_co2"].median), weights[co2 > 0]
    for name in amplifiers:
        factors, shares = model[f"{period}.{name}"].nodes(count)
        points, weights = np.outer(points, 1 + factors).ravel(), np.outer(weights, shares).ravel()
    return dist.from_points(points, weights, 2 * _BINS * resolution)
