from collections import Counter

import numpy as np
import pytest
import xarray as xr
import xskillscore
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from climrepro.ranks.histograms import describe_series, slope_line
from climrepro.ranks.idealised import CASES, simulate
from climrepro.ranks.ranking import histogram, member_ranks, place, place_members, rank
from climrepro.ranks.verdicts import judge, shape_of

SIZES = st.sampled_from([2, 3, 4, 9, 10, 17, 50, 255, 300])


def test_histograms_equal_xskillscores(rng):
    members, observed = rng.standard_normal((20, 60, 200)), rng.standard_normal((60, 200))
    theirs = xskillscore.rank_histogram(
        xr.DataArray(observed, dims=("t", "c")), xr.DataArray(members, dims=("member", "t", "c"))
    )
    np.testing.assert_allclose(histogram(rank(members, observed, rng), 20), 100 * theirs / observed.size)


@given(SIZES, st.booleans())
def test_placement_equals_the_definitions(size, observed_is_a_member):
    rng = np.random.default_rng(size)
    members = rng.standard_normal((size, 700))
    observed = members[0] if observed_is_a_member else rng.standard_normal(700)
    found, (low, high) = place(members, observed, rng), np.percentile(members, [12.5, 87.5], axis=0)
    np.testing.assert_array_equal(found.central, (low <= observed) & (observed <= high))
    np.testing.assert_array_equal(found.below, observed < members.min(axis=0))
    np.testing.assert_array_equal(found.above, observed > members.max(axis=0))


@given(SIZES, st.sampled_from(["f4", "f8"]))
def test_the_perfect_model_is_each_member_against_the_others(size, dtype):
    rng = np.random.default_rng(size)
    members = rng.standard_normal((size, 3, 200)).astype(dtype)
    members[:, 0, :5] = np.nan
    found = place_members(members, rng)
    assert (np.abs(found.rank + 1 - stats.rankdata(members, axis=0))[:, 1:] <= 0.5).all()
    others = members[1:]
    low, high = np.percentile(others.astype(float), [12.5, 87.5], axis=0)
    np.testing.assert_array_equal(found.central[0], (low <= members[0]) & (members[0] <= high))
    np.testing.assert_array_equal(found.above[0], members[0] > others.max(axis=0))


@pytest.mark.parametrize("dry_share", [0.6, 1.0])
def test_dry_years_give_no_spike(rng, dry_share):
    rain = np.where(rng.random((21, 20_000)) < dry_share, 0, rng.exponential(1, (21, 20_000)))
    found = place(rain[1:], rain[0], rng)
    for ranks in (found.rank, member_ranks(rain, rng)[0]):
        assert stats.chisquare(np.bincount(ranks, minlength=21)).pvalue > 0.001
    assert found.central.mean() < 0.8
    assert found.below.mean() == pytest.approx(1 / 21, abs=0.006)


def test_slope_line_and_perfect_range(rng):
    frequency = np.arange(12.0) ** 2
    assert list(slope_line(frequency)[[0, 5, 11]]) == [0, frequency[2:8].mean(), 121]
    series = rng.standard_normal((11, 50_000))
    described = describe_series(np.arange(50_000), series[1:], series[0], rng)
    np.testing.assert_allclose(described["perfect_range"], 100 / 11, rtol=0.04)


def test_slope_and_curvature_are_components_of_chi_square(rng):
    ranks = rng.choice(3, 90, p=[0.5, 0.2, 0.3])
    slope, curvature = shape_of(ranks, 2)
    assert slope < 0 < curvature
    assert slope**2 + curvature**2 == pytest.approx(stats.chisquare(np.bincount(ranks)).statistic)


@pytest.mark.parametrize("size", [20, 50, 100])
def test_a_perfect_model_is_rejected_at_the_stated_rate(rng, size):
    rejected = sum(judge(*simulate(CASES[0], size, rng, persistence=0.6), rng).words != "adequate" for _ in range(1500))
    assert stats.binomtest(rejected, 1500, int(0.05 * (size + 1)) / (size + 1)).pvalue > 0.005


@pytest.mark.parametrize("size", [20, 50, 100])
@pytest.mark.parametrize(
    ("case", "name"),
    [
        (1, "forced response too weak"),
        (2, "forced response too strong"),
        (3, "variability too small"),
        (4, "variability too large"),
        (5, "forced response too weak; variability too large"),
    ],
)
def test_each_bias_gets_its_name(rng, size, case, name):
    verdicts = Counter(judge(*simulate(CASES[case], size, rng, persistence=0.5), rng).words for _ in range(100))
    assert verdicts.most_common(1)[0][0] == name
    assert sum(count for verdict, count in verdicts.items() if name.split("; ")[-1] in verdict) >= 90


def test_noisy_observations_are_not_mistaken_for_another_response(rng):
    quiet = CASES[0]._replace(variability=0.3)
    verdicts = [judge(*simulate(quiet, 50, rng), rng) for _ in range(200)]
    assert all(verdict.variability_bias == -1 for verdict in verdicts)
    assert np.mean([verdict.response_bias != 0 for verdict in verdicts]) < 0.1


def test_values_that_are_not_centred_have_their_mean_tested(rng):
    members, observed = simulate(CASES[0], 40, rng)
    assert judge(members + 288, observed + 287, rng, anomalies=False).words == "mean too high"
