"""All constraints at once: ECS and the predictors as one Gaussian, after Bretherton and Caldwell (2020)."""

from typing import NamedTuple

import numpy as np

from climrepro.constraints.regression import LIKELY_SDS
from climrepro.constraints.skill import Scores, Weigh, scores
from climrepro.core.arrays import Array
from climrepro.core.errors import NotAvailable

MIN_MODELS = 8


class Combined(NamedTuple):
    models: int
    best: float
    sd: float
    low: float
    high: float
    shrinkage: float


class Joint(NamedTuple):
    """Means and covariance of ECS (first) and the predictors."""

    mean: Array
    covariance: Array
    shrinkage: float
    size: float

    def given(self, x: Array, errors: Array) -> tuple[float, float]:
        """The mean and standard deviation of ECS, given the predictors that are not NaN."""
        known = np.flatnonzero(~np.isnan(x))
        among = self.covariance[np.ix_(known + 1, known + 1)] + np.diag(errors[known] ** 2)
        with_ecs, departure = self.covariance[0, known + 1], x[known] - self.mean[known + 1]
        gain, scaled = np.linalg.solve(among, np.column_stack([with_ecs, departure])).T
        # As in Eq. 3, the fit itself is uncertain, and more so far from the models' mean.
        inflation = 1 + (1 + departure @ scaled) / self.size
        return self.mean[0] + gain @ departure, float(np.sqrt((self.covariance[0, 0] - gain @ with_ecs) * inflation))


def fit_joint(values: Array, weights: Array) -> Joint:
    """Fit to (model, quantity) with gaps, shrinking correlations by the rule of Schäfer and Strimmer (2005)."""
    present = weights[:, None] * ~np.isnan(values)
    counts = present.sum(axis=0)
    mean = (present * np.nan_to_num(values)).sum(axis=0) / counts
    centred = np.nan_to_num(values - mean)
    sd = np.sqrt((present * centred**2).sum(axis=0) / (counts - 1))
    standard = centred / np.where(sd > 0, sd, 1)
    pairs = np.maximum(present.T @ (present > 0), 2)
    products = (weights * standard.T) @ standard / pairs
    correlation = products * pairs / (pairs - 1)
    noise = ((weights * standard.T**2) @ standard**2 / pairs - products**2) * pairs**2 / (pairs - 1) ** 3
    apart = ~np.eye(mean.size, dtype=bool)
    shrinkage = float(np.clip(noise[apart].sum() / (correlation[apart] ** 2).sum(), 0, 1))
    # Correlations from different sets of models need not fit together.
    eigenvalues, vectors = np.linalg.eigh(np.where(apart, (1 - shrinkage) * correlation, 1))
    shrunk = (vectors * np.maximum(eigenvalues, 1e-6)) @ vectors.T
    return Joint(mean, shrunk * np.outer(sd, sd), shrinkage, float(weights.sum()))


def combine(values: Array, models: Array, weigh: Weigh, observed: Array, errors: Array) -> tuple[Combined, Scores]:
    """The combined constraint from (model, [ECS, predictors...]), with its leave-one-out check."""
    if values.shape[1] < 3 or weigh(models).sum() < MIN_MODELS:
        raise NotAvailable(f"it needs two constraints and {MIN_MODELS} independent models")
    joint = fit_joint(values, weigh(models))
    best, sd = joint.given(observed, errors)
    others = [fit_joint(values[kept], weigh(models[kept])) for kept in ~np.eye(models.size, dtype=bool)]
    predicted, error = np.array([fit.given(own[1:], 0 * errors) for fit, own in zip(others, values, strict=True)]).T
    check = scores(values[:, 0], predicted, error, np.array([fit.mean[0] for fit in others]))
    return Combined(models.size, best, sd, best - LIKELY_SDS * sd, best + LIKELY_SDS * sd, joint.shrinkage), check
