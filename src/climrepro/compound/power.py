"""The sample size at which a trend in an extreme can be attributed (Fig. 3).

A change is attributed when the 95% score (Koopman) interval of the probability ratio lies above 1. With the
true percentile as threshold both counts are binomial, so the power is an exact sum.
"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import bdtrc, gammaln, ndtr, ndtri

from climrepro.compound.outputs import MEANINGS
from climrepro.compound.settings import Attribution
from climrepro.core.arrays import Array
from climrepro.core.execution import Execution
from climrepro.core.provenance import Provenance
from climrepro.core.seeds import stream
from climrepro.core.settings import SEED, checked

Z = float(ndtri(0.975))
TREND_STEP = 0.1
MIN_SIZE = 5


def joint_exceedance(a: Array, b: Array, correlation: float) -> Array:
    """P(X > a, Y > b) for standard normals, by Plackett's integral over the correlation."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    angles = (nodes + 1) / 2 * np.arcsin(correlation)
    a, b = np.asarray(a)[..., None], np.asarray(b)[..., None]
    density = np.exp((2 * a * b * np.sin(angles) - a**2 - b**2) / (2 * np.cos(angles) ** 2))
    return (ndtr(-a) * ndtr(-b))[..., 0] + density @ weights * np.arcsin(correlation) / (4 * np.pi)


def least_attributable(before: Array, size: Array | int) -> Array:
    """The smallest present-day count whose interval lies above 1, from the score test of a ratio of 1."""
    share = Z**2 / (2 * size)
    # The larger root of (x - before)² = z² (x + before) (1 - (x + before) / 2N).
    half = before * (1 - share) + Z**2 / 2
    root = (half + np.sqrt(half**2 - (1 + share) * (before**2 * (1 + share) - Z**2 * before))) / (1 + share)
    return np.floor(root).astype(int) + 1


def power(size: Array, before: float, now: Array) -> Array:
    """The probability of attribution with `size` samples of each climate, whose event probabilities are given."""
    mean = size * before
    reach = 5.5 * np.sqrt(mean) + 3
    first = np.maximum(mean - reach, 0).astype(int)
    lengths = np.minimum(mean + reach, size).astype(int) - first + 1
    starts = np.cumsum(lengths) - lengths
    case = np.repeat(np.arange(size.size), lengths)
    count, n = np.arange(case.size) - starts[case] + first[case], size[case]
    log_factorial = gammaln(np.arange(size.max() + 1) + 1)
    chance = np.exp(
        log_factorial[n]
        - log_factorial[count]
        - log_factorial[n - count]
        + count * np.log(before)
        + (n - count) * np.log1p(-before)
    )
    return np.add.reduceat(chance * bdtrc(np.minimum(least_attributable(count, n) - 1, n), n, now[case]), starts)


def smallest_size(before: float, now: Array, wanted: float, largest: int) -> Array:
    """For each present-day probability, the smallest N with that power; NaN if over `largest`."""
    distinct, inverse = np.unique(now.round(14), return_inverse=True)
    low, high = np.full(distinct.size, MIN_SIZE - 1), np.full(distinct.size, round(1.1 * largest))
    possible = power(high, before, distinct) >= wanted
    while (open_cases := possible & (high - low > 1)).any():
        middle = np.clip(np.sqrt(low * high).astype(int), low + 1, high - 1)[open_cases]
        enough = power(middle, before, distinct[open_cases]) >= wanted
        high[open_cases] = np.where(enough, middle, high[open_cases])
        low[open_cases] = np.where(enough, low[open_cases], middle)
    # Power is a sawtooth in N, so look below the crossing that bisection found until it has fallen clear.
    searching, size = np.flatnonzero(possible), low[possible]
    while searching.size:
        found = power(np.maximum(size, MIN_SIZE), before, distinct[searching])
        high[searching] = np.where((found >= wanted) & (size >= MIN_SIZE), size, high[searching])
        near = (size > MIN_SIZE) & (found > wanted - 2.5 / size)
        searching, size = searching[near], size[near] - 1
    return np.where(possible & (high <= largest), high, np.nan)[inverse].reshape(now.shape)


def simulated_power(
    size: int, correlation: float, trends: Array, settings: Attribution, rng: np.random.Generator
) -> Array:
    """The paper's Monte Carlo for every pair of trends (x, y); with a correlation of 1, the univariate case."""
    steps = trends.size + 1
    attributed = np.zeros((trends.size, trends.size), int)
    for repeats in np.diff(np.linspace(0, settings.repeats, 2 + size * settings.repeats // 1_000_000).astype(int)):
        past, present = rng.standard_normal((2, 2, repeats, size))
        for sample in (past, present):
            sample[1] = correlation * sample[0] + np.sqrt(1 - correlation**2) * sample[1]
        estimated = settings.thresholds == "estimated"
        limits = (
            np.percentile(past, settings.percentile, axis=2, keepdims=True)
            if estimated
            else ndtri(settings.percentile / 100)
        )
        # Each draw is extreme from some trend upwards, so one histogram serves all trends.
        from_x, from_y = np.searchsorted(trends, limits - present, "right")
        bins = (np.arange(repeats)[:, None] * steps + from_x) * steps + from_y
        counts = np.bincount(bins.ravel(), minlength=repeats * steps**2).reshape(-1, steps, steps).cumsum(1).cumsum(2)
        needed = least_attributable((past > limits).all(axis=0).sum(axis=1), size)
        attributed += (counts[:, :-1, :-1] >= needed[:, None, None]).sum(axis=0)
    return attributed / settings.repeats


def attribution(seed: int = SEED, **keys: object) -> xr.Dataset:
    """Find the samples needed to attribute a trend in an extreme: Fig. 3 of Bevacqua et al. (2023).

    The size is the smallest N for which ``P(the 95% score interval of p_now / p_before lies above 1) >= power``,
    with N samples of each climate and two Gaussian drivers. The interval is that of Koopman (1984).

    Parameters
    ----------
    seed : int
        Seeds the simulation, with `thresholds="estimated"`.
    **keys
        The keys of the config's section `compound.attribution`, such as `correlations`, `percentile` and `power`.

    Returns
    -------
    xarray.Dataset
        `univariate` (trend_x) and `compound` (correlation, trend_x, trend_y); NaN above `max_sample_size`.
    """
    seed = checked(Execution, {"seed": seed}).seed
    settings, rng = checked(Attribution, keys), stream(seed, "compound", "attribution")
    trends = np.round(np.arange(0, settings.max_trend + 1e-9, TREND_STEP), 1)
    limit = float(ndtri(settings.percentile / 100))
    if settings.thresholds == "true":
        wanted = settings.power, settings.max_sample_size
        univariate = smallest_size(float(ndtr(-limit)), ndtr(trends - limit), *wanted)
        chances = (joint_exceedance(limit - trends[:, None], limit - trends, rho) for rho in settings.correlations)
        compound = [smallest_size(max(chance[0, 0], 1e-300), chance.clip(0, 1), *wanted) for chance in chances]
    else:
        univariate = np.diag(_simulated_sizes(1.0, trends, settings, rng))
        compound = [_simulated_sizes(rho, trends, settings, rng) for rho in settings.correlations]
    dims = ("correlation", "trend_x", "trend_y")
    harder = np.nan_to_num(compound, nan=np.inf) > np.maximum.outer(univariate, univariate)
    sizes = xr.Dataset(
        {
            "univariate": ("trend_x", univariate),
            "compound": (dims, np.array(compound)),
            "harder_than_both": (dims, harder.astype(np.int8)),
        },
        {"correlation": settings.correlations, "trend_x": trends, "trend_y": trends},
        {"threshold": limit, "thresholds": settings.thresholds, "max_sample_size": settings.max_sample_size},
    )
    return MEANINGS.describe(
        sizes, "Sample sizes for attribution", Provenance(settings.model_dump(), seed).attributes()
    )


def _simulated_sizes(correlation: float, trends: Array, settings: Attribution, rng: np.random.Generator) -> Array:
    """Sizes 6% apart are simulated, and the crossing between two of them is interpolated."""
    steps = round(np.log(settings.max_sample_size / MIN_SIZE) / 0.06)
    sizes = np.unique(np.geomspace(MIN_SIZE, settings.max_sample_size, steps).round().astype(int))
    powers = np.array([simulated_power(size, correlation, trends, settings, rng) for size in sizes])
    after = (powers >= settings.power).argmax(axis=0)
    before = np.maximum(after - 1, 0)
    low, high = (np.take_along_axis(powers, index[None], 0)[0] for index in (before, after))
    share = (settings.power - low) / np.where(high > low, high - low, np.inf)
    return np.where(high >= settings.power, np.ceil(sizes[before] + share * (sizes[after] - sizes[before])), np.nan)


def attribution_table(sizes: xr.Dataset) -> pd.DataFrame:
    """The univariate rows depend on one trend alone; they carry it twice, with a correlation of 0."""
    univariate = sizes["univariate"].to_dataframe("sample_size").reset_index()
    frames = [
        univariate.assign(event="univariate", correlation=0.0, trend_y=univariate["trend_x"]),
        sizes["compound"].to_dataframe("sample_size").reset_index().assign(event="compound"),
    ]
    return pd.concat(frames)[["event", "correlation", "trend_x", "trend_y", "sample_size"]].astype(
        {"sample_size": "Int64"}
    )
