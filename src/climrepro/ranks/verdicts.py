"""A verdict on an ensemble, with p-values from its members treated as observations.

The observations join the members in one pool, and every series in it is scored against the rest in the same
way. For a perfect model the series are exchangeable, so the p-values are exact whatever the serial correlation.
"""

from typing import NamedTuple

import numpy as np

from climrepro.arrays import Array
from climrepro.ranks.ranking import member_ranks

ADEQUATE = "adequate"
UNTESTED = "too few members to test"


class Verdict(NamedTuple):
    """Ratios are the model's over the observations'. Slope and curvature follow Jolliffe and Primo (2008)."""

    verdict: str
    p_value: float
    response_ratio: float
    response_p: float
    variability_ratio: float
    variability_p: float
    slope: float
    slope_p: float
    curvature: float
    curvature_p: float


def judge(
    members: Array, observed: Array, rng: np.random.Generator, significance: float = 0.05, anomalies: bool = True
) -> Verdict:
    """Test the forced response and the variability of series (member, year) without gaps.

    Anomalies share their zero, so a wrong response is a departure in proportion to the forced warming.
    Other values have their mean tested too, and then removed.
    """
    pool = np.vstack([observed, members]).astype(float)
    size, means = len(members), pool.mean(axis=1)
    series = pool if anomalies else pool - means[:, None]
    forced = series.mean(axis=0)
    departures = series - forced
    growth = _ratio(departures @ forced, forced @ forced)
    residuals = departures - growth[:, None] * forced
    residuals -= residuals.mean(axis=1, keepdims=True)
    noise = residuals.std(axis=1)
    variability_ratio = float(_ratio(np.sqrt((noise[1:] ** 2).mean()), noise[0]))
    scores = {
        ("forced response too", "weak", "strong"): _standardised(growth),
        ("variability too", "small", "large"): _standardised(shape_of(member_ranks(residuals, rng), size)[1]),
    }
    if not anomalies:
        scores["mean too", "low", "high"] = _standardised(means)
    # One maximum over the tests holds the overall rate even with p-values as coarse as 1 / (n + 1).
    extremes = np.abs(list(scores.values())).max(axis=0)[1:]
    p_values = [_p_value(abs(score[0]), extremes) for score in scores.values()]
    if p_values[1] <= significance and 0 < variability_ratio < 1:
        # Observations that are noisier than the members also have larger trends by chance.
        p_values[0] = _p_value(abs(_standardised(growth)[0]) * variability_ratio, extremes)
    findings = [
        f"{what} {if_above if score[0] > 0 else if_below}"
        for ((what, if_above, if_below), score), p in zip(scores.items(), p_values, strict=True)
        if p <= significance
    ]
    slope, curvature = shape_of(member_ranks(pool, rng), size)
    return Verdict(
        "; ".join(findings) or (ADEQUATE if (size + 1) * significance >= 1 else UNTESTED),
        min(p_values),
        float(_ratio(1 + growth[1:].mean(), 1 + growth[0])),
        p_values[0],
        variability_ratio,
        p_values[1],
        float(slope[0]),
        _p_value(abs(slope[0]), np.abs(slope[1:])),
        float(curvature[0]),
        _p_value(abs(curvature[0]), np.abs(curvature[1:])),
    )


def shape_of(ranks: Array, size: int) -> tuple[Array, Array]:
    """The linear and the U-shaped component of chi for the histogram of each row of ranks (0 to `size`).

    Each is standard normal for independent years and a flat histogram.
    """
    linear = np.arange(size + 1) - size / 2
    slope, curvature = (
        _standardised(contrast)[ranks].sum(axis=-1) / np.sqrt(ranks.shape[-1]) for contrast in (linear, linear**2)
    )
    return slope, curvature


def _standardised(scores: Array) -> Array:
    return _ratio(scores - scores.mean(), scores.std())


def _ratio(top: Array, bottom: Array | float) -> Array:
    return top / np.where(bottom == 0, np.inf, bottom)


def _p_value(observed: float, members: Array) -> float:
    return float((1 + (members >= observed - 1e-12).sum()) / (1 + members.size))
