"""How well a constraint predicts models that it has not seen."""

from collections.abc import Callable
from typing import Any

import numpy as np

from climrepro.arrays import Array
from climrepro.constraints.regression import LIKELY_SDS, Line, fit_line

Weigh = Callable[[Array], Array]
SIGNIFICANCE = 0.05


def scores(truth: Array, predicted: Array, error: Array, baseline: Array | float) -> dict[str, float]:
    """Skill is 1 - MSE / MSE of the baseline, the mean ECS of the training models."""
    miss = predicted - truth
    return {
        "rmse": float(np.sqrt(np.mean(miss**2))),
        "bias": float(miss.mean()),
        "skill": float(1 - np.mean(miss**2) / np.mean((baseline - truth) ** 2)),
        "coverage_66_pct": float(100 * np.mean(np.abs(miss) <= LIKELY_SDS * error)),
    }


def out_of_sample(line: Line, x: Array, y: Array) -> dict[str, float]:
    return scores(y, line.predict(x), line.error(x), float(line.predict(line.x_mean)))


def leave_one_out(x: Array, y: Array, models: Array, weigh: Weigh, observed: float) -> dict[str, Any]:
    """Skill on each model left out in turn, and the models on which the result hangs."""
    whole = fit_line(x, y, weigh(models))
    lines = [fit_line(x[kept], y[kept], weigh(models[kept])) for kept in ~np.eye(x.size, dtype=bool)]
    predicted, error, baseline = np.array(
        [(line.predict(own), line.error(own), line.predict(line.x_mean)) for line, own in zip(lines, x, strict=True)]
    ).T
    shifts = np.array([line.predict(observed) for line in lines]) - whole.predict(observed)
    decisive = [m for m, line in zip(models, lines, strict=True) if (line.p < SIGNIFICANCE) != (whole.p < SIGNIFICANCE)]
    return scores(y, predicted, error, baseline) | {
        "most_influential": models[np.abs(shifts).argmax()],
        "best_shift_without_it": shifts[np.abs(shifts).argmax()],
        "p_min": min(line.p for line in lines),
        "p_max": max(line.p for line in lines),
        "significance_hangs_on": "; ".join(decisive),
    }
