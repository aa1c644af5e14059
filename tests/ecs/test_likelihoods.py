"""Each line's likelihood of S, against the mean over plain draws of the density of its observation."""

import numpy as np
import pytest
from baseline import data
from sampler import draw
from scipy import stats

from climrepro.ecs import posterior
from climrepro.ecs.evidence import load_evidence

S = np.array([1, 1.5, 2, 2.5, 3, 4, 6, 9])[:, None]
SIZE = 100_000
NO_PATTERN = {"historical.pattern_effect": {"value": 0}}


def drawer(evidence, rng):
    return lambda prefix: sum(
        draw(given, SIZE, rng) for name, given in evidence.inputs.items() if name.startswith(prefix)
    )


def assert_same_shape(curve, densities):
    found, expected = curve.interp(S=S[:, 0]).values, np.nan_to_num(densities).mean(axis=1)
    np.testing.assert_allclose(found, expected * found.sum() / expected.sum(), atol=0.015)
    assert curve.max() == pytest.approx(1)


@pytest.mark.parametrize(
    ("case", "variant", "changes"),
    [
        ("baseline", None, NO_PATTERN),
        ("precise", None, NO_PATTERN | {"historical.warming.sd": 0.014 / 1.64, "historical.imbalance.sd": 0.03 / 1.64}),
        ("blended", "blended", NO_PATTERN),
        ("from_1850_1900", "from_1850_1900", NO_PATTERN),
        ("ar5_aerosol", "ar5_aerosol", NO_PATTERN),
        ("observed_pattern", None, {}),
        ("pattern_halved", None, {"historical.pattern_effect.sd": 0.25 / 1.64}),
        ("transient", "transient_pattern_effect", {}),
    ],
)
def test_the_historical_record(case, variant, changes, rng):
    evidence = (load_evidence().variant(variant) if variant else load_evidence()).changed(changes)
    x, seen = drawer(evidence, rng), evidence.inputs["historical.warming"]
    forcing = draw(evidence.inputs["forcing"], SIZE, rng)
    others = np.sort(x("historical.agents.") + x("historical.aerosol") - x("historical.imbalance"))
    damping = x("historical.pattern_effect") + forcing / S
    # The density of the forcing that gives a drawn warming, which stays smooth however sure the warming is.
    needed = rng.normal(seen.mean, seen.sd, SIZE) * damping - x("historical.co2_doublings") * forcing
    density = (np.searchsorted(others, needed + 0.05) - np.searchsorted(others, needed - 0.05)) * np.abs(damping)
    assert_same_shape(data("historical")["scaled"].sel(case=case), density)


def test_process_and_paleoclimate_evidence(rng):
    forcing, zeta = rng.normal(4, 0.3, SIZE), rng.normal(0.06, 0.2, SIZE)
    ecs, lines = S * (1 + zeta), data("lines")
    cold, curvature = rng.normal(-6.15, 2, SIZE) - 0.57 * forcing, rng.normal(0.1, 0.1, SIZE)
    with np.errstate(invalid="ignore"):
        cooling = (forcing / ecs - np.sqrt((forcing / ecs) ** 2 - 2 * curvature * cold)) / curvature
        first, second = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], SIZE).T
        pliocene = np.log2((375 + 25 * first) / 284) * rng.normal(1.4, 0.1, SIZE) * rng.normal(1.5, 0.25, SIZE) * ecs
        petm = np.log2((2400 + 700 * second) / 900) * rng.normal(1.4, 0.2, SIZE) * forcing
        petm = petm / (forcing / ecs - rng.normal(0, 0.5, SIZE))
    expected = {
        "process": stats.norm.pdf(-forcing / S, -1.3, 0.4432),
        "glacial": stats.norm.pdf(cooling, -5),
        "glacial_linear": stats.norm.pdf(cold * ecs / forcing, -5),
        "pliocene": stats.norm.pdf(pliocene, 3),
        "petm": stats.norm.pdf(petm, 5, 2),
        "paleo": stats.norm.pdf(cooling, -5) * stats.norm.pdf(pliocene, 3),
    }
    for case, densities in expected.items():
        assert_same_shape(lines["scaled"].sel(case=case), densities)
    together = stats.multivariate_normal([3, 5], [[1, 1.6], [1.6, 4]]).pdf(np.stack([pliocene, petm], axis=-1))
    assert_same_shape(lines["warm_climates"], together)
    np.testing.assert_allclose(
        lines["scaled"].sel(case="historical"), data("historical")["scaled"].sel(case="observed_pattern"), atol=0.01
    )


def test_a_state_dependence_above_zero_amplifies_the_petm(rng):
    found = posterior(changes={"petm.state_dependence": {"mean": 0.5, "sd": 0.1}}, prior="US", lines="petm")
    forcing, ecs = rng.normal(4, 0.3, SIZE), S * rng.normal(1.06, 0.2, SIZE)
    doublings = np.log2(rng.normal(2400, 700, SIZE).clip(1e-9) / 900) * rng.normal(1.4, 0.2, SIZE)
    expected = stats.norm.pdf(doublings * forcing / (forcing / ecs - rng.normal(0.5, 0.1, SIZE)), 5, 2).mean(axis=1)
    np.testing.assert_allclose(found.pdf(S[:, 0]) / found.pdf(S[1, 0]), expected / expected[1], atol=0.015)
