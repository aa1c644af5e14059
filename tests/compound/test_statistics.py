import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, signal, stats

from climrepro import open_ensemble
from climrepro.compound import attribution, power, uncertainty, vine
from climrepro.compound.concurrent import regions_at_once
from climrepro.compound.copula import dominated_in_plane, most_extreme
from climrepro.compound.correlation import spearman
from climrepro.compound.settings import Attribution
from climrepro.compound.warming import Warming
from climrepro.core.errors import NotAvailable
from climrepro.core.events.counting import Counts, extremes, in_a_row, together
from climrepro.core.events.thresholds import pooled_threshold


@given(
    st.integers(1, 6),
    st.sampled_from([11, 31, 101, 400]),
    st.sampled_from([1, 10, 25, 50, 80, 90, 99.45]),
    st.sampled_from(["f4", "f8"]),
)
def test_streamed_thresholds_equal_numpys_with_missing_values(blocks, length, percentile, dtype):
    rng = np.random.default_rng(length)
    values = rng.normal(280, 1, (blocks, length, 70)).astype(dtype)
    values[..., :20][rng.random((blocks, length, 20)) < 0.2] = np.nan
    high, pooled = percentile > 50, values.reshape(-1, 70)
    found = pooled_threshold(iter(values), len(pooled), (100 - percentile if high else percentile) / 100, high)
    expected = np.nanpercentile(pooled.astype(float), percentile, axis=0)
    np.testing.assert_allclose(found.values, expected, rtol=2e-7)
    np.testing.assert_array_equal(
        found.exceeded(pooled), pooled > expected + 1e-11 if high else pooled < expected - 1e-11
    )


def test_ties_and_empty_cells_are_masked(rng):
    rain = rng.exponential(1, (300, 4))
    rain[:, 0], rain[:100, 1], rain[:, 2] = 5, 0, np.nan
    assert np.isnan(pooled_threshold([rain], 300, 0.1, False).values).tolist() == [True, True, True, False]


@pytest.mark.parametrize("correlation", [0, -0.5])
def test_the_frequency_of_normal_drivers_is_their_joint_tail(rng, correlation):
    x, y = np.moveaxis(rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], (50, 31, 300)), -1, 0)
    drivers = [extremes(v, pooled_threshold([v.reshape(-1, 300)], 1550, 0.1, q > 50)) for v, q in ((x, 90), (y, 10))]
    expected = stats.multivariate_normal(cov=[[1, -correlation], [-correlation, 1]]).cdf([stats.norm.ppf(0.1)] * 2)
    assert together(drivers).frequency().mean() == pytest.approx(expected, rel=0.04)


def test_runs_never_cross_members_or_gaps():
    hits = np.array([[0, 0, 1, 1], [1, 0, 0, 0], [1, 1, 1, 1]], dtype=bool)[..., None]
    trials = np.ones_like(hits)
    assert in_a_row(Counts(hits, trials), 3).frequency().ravel().tolist() == [0, 0, 1]
    hits[2, 0] = trials[2, 0] = False
    assert in_a_row(Counts(hits, trials), 3).trials[2].ravel().tolist() == [False, True]


def test_independent_regions_are_binomial(rng):
    hits = rng.random((200, 100, 5)) < 0.25
    np.testing.assert_allclose(
        regions_at_once(Counts(hits, np.ones_like(hits))).mean(axis=0), stats.binom.pmf(range(6), 5, 0.25), atol=0.01
    )


def test_relative_uncertainty_of_independent_years(rng):
    hits = rng.random((100, 31, 200)) < 0.1
    sizes = uncertainty.sample_sizes(3100, 12, 31)
    curve = uncertainty.relative_uncertainty(Counts(hits, np.ones_like(hits)), np.arange(200), sizes, 12, rng).mean(
        axis=1
    )
    np.testing.assert_allclose(curve[sizes > 20], 2 * np.sqrt(0.9 / (0.1 * sizes[sizes > 20])), rtol=0.05)
    assert uncertainty.years_to_match(sizes, 6 / np.sqrt(sizes), 0.6) == (pytest.approx(100), False)
    assert uncertainty.years_to_match(sizes, 6 / np.sqrt(sizes), 0.06) == (pytest.approx(10_000), True)
    assert np.median(uncertainty.members_needed(hits.mean(axis=1), 0.2)) == pytest.approx(
        4 * 0.9 / 3.1 / 0.04, rel=0.07
    )


def test_planted_model_offsets_and_noise(rng):
    offsets = np.array([-1, 0, 1, 2]) * 0.3
    found = uncertainty.split_uncertainty(
        [offset + rng.standard_normal((size, 20_000)) for offset, size in zip(offsets, (8, 16, 30, 50), strict=True)]
    )
    assert np.mean(found.internal**2) == pytest.approx(1, abs=0.01)
    assert np.mean(found.model**2) == pytest.approx(
        offsets.var(ddof=1) + np.mean([1 / 8, 1 / 16, 1 / 30, 1 / 50]), abs=0.005
    )
    assert np.mean(found.model_corrected**2) == pytest.approx(offsets.var(ddof=1), abs=0.01)


def test_the_partition_of_the_seven_real_ensembles(real):
    paths = sorted(real.glob("smile7/*.nc"))
    theirs = [xr.load_dataset(path)["data"].sel(time=2080) for path in paths]
    options = {"variables": {"tas": "data"}, "units": {"tas": "K"}, "anomaly": True, "years": (2080, 2080)}
    ours = [open_ensemble(path, **options).values[:, 0] for path in paths]
    found = uncertainty.split_uncertainty(ours)
    assert len(ours) == 7
    assert found.internal == pytest.approx(np.sqrt(np.mean([array.var(ddof=1) for array in theirs])))
    assert found.model == pytest.approx(np.std([array.mean() for array in theirs], ddof=1))
    assert found.model_share() > 75


@given(st.sampled_from([6, 31, 130]), st.booleans(), st.booleans())
def test_spearman_equals_scipys_with_ties_and_gaps(years, detrend, gaps):
    rng = np.random.default_rng(years)
    x, y = rng.standard_normal((2, 2, years, 5)) + np.arange(years)[:, None] / 10
    y = y if detrend else y.round()
    x[0, 2, 1] = np.nan if gaps else x[0, 2, 1]
    found = spearman(x, y, detrend)
    for member, cell in np.ndindex(found.shape):
        time = np.flatnonzero(~np.isnan(x[member, :, cell]))
        pair = [
            v[member, time, cell] - detrend * np.polyval(np.polyfit(time, v[member, time, cell], 1), time)
            for v in (x, y)
        ]
        assert found[member, cell] == pytest.approx(stats.spearmanr(*pair).statistic, abs=1e-6)


def test_spearman_of_single_precision_temperatures(rng):
    x, y = rng.normal(300, 0.5, (2, 1, 31, 500)).astype("f4")
    expected = [
        stats.spearmanr(*(signal.detrend(v[0, :, cell].astype(float)) for v in (x, y))).statistic for cell in range(500)
    ]
    np.testing.assert_allclose(spearman(x, y)[0], expected, atol=1e-6)


@given(st.integers(1, 300), st.sampled_from([1, 2, 3, 5]), st.sampled_from([0, 1, 9]), st.sampled_from([-9, 0, 2]))
def test_the_empirical_copula_equals_all_pairs(size, dimensions, decimals, coupling):
    points = np.random.default_rng(size).standard_normal((size, dimensions))
    points[:, 0] += coupling * points[:, -1]
    points = points.round(decimals)
    at_or_below = points[:, None] >= points
    counts, rank_sums = at_or_below.all(axis=2).sum(axis=1), at_or_below.sum(axis=(1, 2))
    assert most_extreme(points) == max(range(size), key=lambda point: (counts[point], rank_sums[point]))
    np.testing.assert_array_equal(dominated_in_plane(*points[:, [0, -1]].T), at_or_below[..., [0, -1]].all(2).sum(1))


def test_warming_levels():
    years = np.arange(1920, 2100)
    warming = Warming(years, 0.28 + 0.02 * (years - 1965), 0.28)
    assert warming.first_window(1.99, 31) == (2036, 2066)
    with pytest.raises(NotAvailable, match=r"at most 2\.66 K"):
        warming.first_window(3, 31)


def koopman_lower_limit(now, before, size):
    def score(ratio):
        b = ratio * (size + before) + now + size
        p = (b - np.sqrt(b**2 - 8 * ratio * size * (now + before))) / (4 * size)
        return (now - size * p) ** 2 / (size * p * (1 - p)) * (1 + (ratio - p) / (1 - p)) - stats.chi2.ppf(0.95, 1)

    return optimize.brentq(score, 1e-3, now / before * 0.9999)


@pytest.mark.parametrize(("before", "size"), [(1, 20), (4, 43), (30, 321), (7, 652)])
def test_the_critical_count_is_where_koopmans_interval_leaves_one(before, size):
    least = power.least_attributable(np.array(before), size)
    assert koopman_lower_limit(least - 1, before, size) < 1 < koopman_lower_limit(least, before, size)


@pytest.mark.parametrize("before", [0.3, 0.1, 0.01, 0.0007])
@pytest.mark.parametrize("wanted", [0.5, 0.9])
def test_the_search_finds_the_smallest_size_despite_the_sawtooth(before, wanted):
    now, sizes = np.linspace(before + 0.03, 0.95, 25), np.arange(5, 601)
    powers = np.array([power.power(sizes, before, np.full(sizes.size, p)) for p in now]) >= wanted
    np.testing.assert_array_equal(
        power.smallest_size(before, now, wanted, 600), np.where(powers.any(1), sizes[powers.argmax(1)], np.nan)
    )


@pytest.mark.parametrize(("size", "correlation", "trend"), [(652, 0, 0.4), (91, -0.5, 1), (53, 0.5, 1), (43, 1, 1)])
def test_exact_power_equals_the_papers_monte_carlo(rng, size, correlation, trend):
    limits = stats.norm.ppf(0.9) - np.array([0, trend])
    before, now = stats.norm.sf(limits) if correlation == 1 else power.joint_exceedance(limits, limits, correlation)
    simulated = power.simulated_power(size, correlation, np.array([0, trend]), Attribution(repeats=5000), rng)[1, 1]
    assert power.power(np.array([size]), before, np.array([now]))[0] == pytest.approx(simulated, abs=0.015)


def test_estimated_thresholds_give_similar_sizes():
    sizes = attribution(thresholds="estimated", correlations=[0], max_trend=1, max_sample_size=150, repeats=500)
    sizes = sizes.sel(trend_x=1, trend_y=1)
    assert [sizes["univariate"].item(), sizes["compound"].item()] == pytest.approx([43, 62], rel=0.3)


def test_a_vine_recovers_a_gaussian_and_is_the_same_on_any_threads(rng):
    points = rng.multivariate_normal(np.zeros(3), 0.5 + 0.5 * np.eye(3), 400_000)
    limits = np.full(3, stats.norm.ppf(0.25))
    truth = np.bincount((points < limits).sum(axis=1)) / len(points)
    np.testing.assert_allclose(vine.at_once(points[:1500], limits, 1), truth, atol=0.03)
    one, two = (vine.bootstrap(points[:31], limits, 6, np.random.default_rng(1), threads) for threads in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert one.std(axis=0).min() > 0.005
