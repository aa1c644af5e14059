"""Computations whose usual peer is another method, in CPU time on one thread without imports."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyvinecopulib as pv
from harness import Row, largest, sized, timed
from sampler import percentiles, sample
from scipy import stats

from climrepro.compound import attribution, power, vine
from climrepro.compound.copula import dominated_in_plane
from climrepro.ecs import posterior
from climrepro.ecs.cases import table_10
from climrepro.ecs.evidence import load_evidence
from climrepro.ecs.model import bellouin, build_model
from climrepro.ecs.quadrature import Case, solve

RNG = np.random.default_rng(0)
PERCENT = [5, 17, 50, 83, 95]


def attribution_sizes(_: Path) -> Iterator[Row]:
    """The Monte Carlo shares its draws among all trends, and tries only every tenth sample size."""
    ours, result = timed(attribution)
    trends, limit = result["trend_x"].to_numpy(), stats.norm.ppf(0.9)
    size = int(result["compound"].sel(correlation=0).isel(trend_x=4, trend_y=4))

    def monte_carlo():
        past, present = RNG.standard_normal((2, 2, 5000, size))
        needed = power.least_attributable((past > limit).all(axis=0).sum(axis=1), size)
        x, y = ([values > limit - trend for trend in trends] for values in present)
        return np.array([[(np.count_nonzero(a & b, axis=1) >= needed).mean() for b in y] for a in x])

    once, simulated = timed(monte_carlo, 2)
    theirs = once / size * np.arange(5, 3001, 10).sum() * result.sizes["correlation"]
    # At the size that we found, the simulated power must be the 90% that was asked for.
    difference, note = largest(simulated[4, 4], 0.9), "peer scaled from one size"
    yield Row("Attribution sample sizes", "Monte Carlo", 1000, ours, theirs, difference, 0.015, note, other_method=True)


def copulas(_: Path) -> Iterator[Row]:
    x, y = RNG.standard_normal((2, sized(110_000, 10_000)))
    ours, found = timed(lambda: dominated_in_plane(x, y) / x.size)
    theirs, expected = timed(
        lambda: [np.count_nonzero((x <= a) & (y <= b)) / x.size for a, b in zip(x, y, strict=True)], 1
    )
    task = f"Empirical copula of {x.size:,} days"
    yield Row(task, "All pairs in NumPy", 40, ours, theirs, largest(found, expected), 1e-12, other_method=True)

    points = RNG.multivariate_normal(np.zeros(5), 0.25 + 0.75 * np.eye(5), 31)
    limits, refits = np.full(5, -0.67), sized(20, 3)

    def loop(draws, quasi_random):
        """With the seeds of `vine.bootstrap`, so that both refit the same records."""
        *seeds, last = np.random.default_rng(1).integers(2**31 - 1, size=refits + 1).tolist()
        controls = pv.FitControlsVinecop(family_set=pv.families.parametric, selection_criterion="aic")
        shares = pv.Vinecop.from_data(pv.to_pseudo_obs(points), controls=controls).sample(31 * refits, seeds=[last])
        found = []
        for record, seed in zip(vine.Margins.fit(points).quantile(shares).reshape(refits, 31, 5), seeds, strict=True):
            model = pv.Vinecop.from_data(pv.to_pseudo_obs(record), controls=controls)
            below = model.sample(draws, qrng=quasi_random, seeds=[seed + 1]) < vine.Margins.fit(record).cdf(limits)
            found.append(np.bincount(below.sum(axis=1), minlength=6) / draws)
        return found

    ours, found = timed(lambda: vine.bootstrap(points, limits, refits, np.random.default_rng(1)), 1)
    task = f"Vine bootstrap, {refits} refits"
    theirs, expected = timed(lambda: loop(vine.DRAWS, True), 1)
    yield Row(task, "pyvinecopulib, as many quasi-random draws", 2, ours, theirs, largest(found, expected), 0.015)
    theirs, expected = timed(lambda: loop(31_000, False), 1)
    peer = "pyvinecopulib, the paper's 31,000 random draws"
    yield Row(task, peer, None, ours, theirs, largest(found, expected), 0.015, other_method=True)


def sensitivity(_: Path) -> Iterator[Row]:
    """The sampler needs as many draws as put two standard errors of every percentile at 0.005 K."""
    evidence, size, batches = load_evidence(), 250_000, sized(40, 20)

    def batch():
        s, _, _, weights = sample(evidence, size, RNG)
        return percentiles(s, weights, PERCENT)

    seconds, estimates = timed(lambda: np.array([batch() for _ in range(batches)]), 1)
    needed = (2 * estimates.std(axis=0, ddof=1).max() / 0.005) ** 2
    theirs, note = seconds / batches * needed, f"peer scaled to {needed * size:.1e} draws of the baseline"
    tasks = {
        "ECS baseline to 0.005 K, by `ecs.posterior`": (100, posterior),
        "ECS baseline, as in a run": (None, lambda: solve(build_model(evidence), {"": Case()})[""]),
        "All ten rows of Table 10, as in a run": (10, lambda: table_10(build_model(evidence), evidence)[0]),
    }
    for task, (target, function) in tasks.items():

        def cold(function=function):
            bellouin.cache_clear()
            return function()

        ours, found = timed(cold)
        difference = largest(found.percentile(PERCENT), estimates.mean(axis=0))
        yield Row(task, "Importance sampling", target, ours, theirs, difference, 0.01, note, other_method=True)
