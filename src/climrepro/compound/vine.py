"""A statistical model of concurrent extremes from a short record: kernel margins and a vine copula (Fig. 8).

Values are oriented so that the extreme is low.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyvinecopulib as pv
from scipy.special import ndtr

from climrepro.core.arrays import Array

# As many quasi-random draws as match the precision of the paper's 31,000 random ones.
DRAWS = 8192
_SEED_LIMIT = 2**31 - 1


class Margins(NamedTuple):
    """Gaussian kernel densities, with the bandwidth rule of R's `density`, as in the paper."""

    points: Array
    bandwidth: Array

    @classmethod
    def fit(cls, points: Array) -> "Margins":
        sd, quartiles = (points.std(axis=0, ddof=1), np.diff(np.percentile(points, [25, 75], axis=0), axis=0)[0] / 1.34)
        return cls(points, 0.9 * np.where(quartiles > 0, np.minimum(sd, quartiles), sd) * len(points) ** -0.2)

    def cdf(self, values: Array) -> Array:
        return ndtr((values[..., None, :] - self.points) / self.bandwidth).mean(axis=-2)

    def quantile(self, shares: Array) -> Array:
        grid = np.linspace(
            self.points.min(axis=0) - 5 * self.bandwidth, self.points.max(axis=0) + 5 * self.bandwidth, 200
        )
        return np.column_stack([np.interp(*axes) for axes in zip(shares.T, self.cdf(grid).T, grid.T, strict=True)])


def fit_vine(points: Array) -> pv.Vinecop:
    """Structure and parametric pair copulas, selected by AIC on the ranks."""
    controls = pv.FitControlsVinecop(family_set=pv.families.parametric, selection_criterion="aic")
    return pv.Vinecop.from_data(pv.to_pseudo_obs(points), controls=controls)


def at_once(points: Array, thresholds: Array, seed: int, draws: int = DRAWS) -> Array:
    """By a model fitted to `points`: the probability that exactly 0, 1, 2 ... dimensions are below threshold."""
    shares = fit_vine(points).sample(draws, qrng=True, seeds=[seed])
    below = (shares < Margins.fit(points).cdf(thresholds)).sum(axis=1)
    return np.bincount(below, minlength=points.shape[1] + 1) / draws


def bootstrap(points: Array, thresholds: Array, refits: int, rng: np.random.Generator, threads: int = 1) -> Array:
    """`at_once` for models refitted to records drawn from the model of `points`, as (refit, number)."""
    seeds = rng.integers(_SEED_LIMIT, size=refits + 1).tolist()
    shares = fit_vine(points).sample(refits * len(points), seeds=seeds[-1:])
    records = Margins.fit(points).quantile(shares).reshape(refits, *points.shape)
    with ThreadPoolExecutor(threads) as pool:
        return np.array(list(pool.map(at_once, records, [thresholds] * refits, seeds)))
