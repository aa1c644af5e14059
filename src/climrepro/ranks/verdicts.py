"""A verdict on an ensemble, with p-values from its members treated as observations.

The observations join the members in one pool, and every series in it is scored against the rest in the same
way. For a perfect model the series are exchangeable, so the p-values are exact whatever the serial correlation.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array
from climrepro.ranks.ranking import member_ranks

_WORDS = {
    "response_bias": ("forced response too weak", "forced response too strong"),
    "variability_bias": ("variability too small", "variability too large"),
    "mean_bias": ("mean too low", "mean too high"),
}


class Bias(IntEnum):
    """The model against the observations."""

    TOO_LOW = -1
    NOT_SHOWN = 0
    TOO_HIGH = 1


class Verdict(NamedTuple):
    """Ratios are the model's over the observations'. Slope and curvature follow Jolliffe and Primo (2008)."""

    response_bias: Bias
    variability_bias: Bias
    mean_bias: Bias
    # Whether there are enough members for a rejection to be possible.
    testable: bool
    p_value: float
    response_ratio: float
    response_p: float
    variability_ratio: float
    variability_p: float
    slope: float
    slope_p: float
    curvature: float
    curvature_p: float

    @property
    def words(self) -> str:
        findings = [_WORDS[name][bias > 0] for name in _WORDS if (bias := getattr(self, name))]
        return "; ".join(findings) or ("adequate" if self.testable else "too few members to test")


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
    scores = [_standardised(growth), _standardised(shape_of(member_ranks(residuals, rng), size)[1])]
    if not anomalies:
        scores.append(_standardised(means))
    # One maximum over the tests holds the overall rate even with p-values as coarse as 1 / (n + 1).
    extremes = np.abs(scores).max(axis=0)[1:]
    p_values = [_p_value(abs(score[0]), extremes) for score in scores]
    if p_values[1] <= significance and 0 < variability_ratio < 1:
        # Observations that are noisier than the members also have larger trends by chance.
        p_values[0] = _p_value(abs(_standardised(growth)[0]) * variability_ratio, extremes)
    # A score above that of the members means that the observations have more, and the model too little.
    biases = [Bias(-int(np.sign(score[0])) * (p <= significance)) for score, p in zip(scores, p_values, strict=True)]
    slope, curvature = shape_of(member_ranks(pool, rng), size)
    return Verdict(
        biases[0],
        biases[1],
        Bias.NOT_SHOWN if anomalies else biases[2],
        (size + 1) * significance >= 1,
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
