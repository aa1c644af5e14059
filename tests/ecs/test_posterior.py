import numpy as np
import pandas as pd
import pytest
from sampler import percentiles, sample

from climrepro.core.errors import ConfigError
from climrepro.core.provenance import Provenance
from climrepro.ecs import dependence, historical, posterior
from climrepro.ecs.assessment import analyse
from climrepro.ecs.evidence import load_evidence
from climrepro.ecs.model import build_model
from climrepro.ecs.quadrature import Case, Lattice
from climrepro.ecs.settings import EcsSettings
from climrepro.pipeline.writing import Outputs, Written, load_data
from climrepro.synthesis.scorecard import scorecard

# From a separate quadrature, itself checked against importance sampling: 5, 17, 50, 83, 95%, mode, mean.
REFERENCE = {
    "Baseline": [2.24, 2.55, 3.10, 3.88, 4.68, 2.88, 3.24],
    "US": [2.42, 2.78, 3.46, 4.47, 5.57, 3.15, 3.66],
    "UL No Process": [2.04, 2.38, 3.05, 4.06, 5.15, 2.73, 3.25],
    "UL No Historical": [2.00, 2.31, 2.90, 3.73, 4.61, 2.65, 3.05],
    "UL No Paleo Warm": [2.21, 2.52, 3.11, 4.01, 5.06, 2.83, 3.31],
    "UL No Paleo Cold": [2.27, 2.60, 3.23, 4.14, 5.12, 2.95, 3.40],
    "UL No Paleo": [2.24, 2.60, 3.32, 4.60, 6.38, 2.91, 3.75],
    "US No Process": [2.30, 2.75, 3.66, 5.14, 6.89, 3.15, 4.01],
    "UL + EC": [2.38, 2.69, 3.23, 3.99, 4.75, 3.03, 3.36],
    "Fat tails": [2.18, 2.50, 3.09, 3.95, 4.89, 2.84, 3.26],
}
PERCENTS = [5, 17, 50, 83, 95]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = Outputs(tmp_path_factory.mktemp("ecs"), "ecs", Provenance())
    analyse(EcsSettings(), out)
    assert not out.provenance.notes
    return out


def table(out, name):
    return pd.read_csv(out.results / f"ecs/tables/{name}.csv", index_col=0, keep_default_na=False)


@pytest.mark.parametrize("case", REFERENCE)
def test_table_10_against_the_reference(out, case):
    row = table(out, "posterior").loc[case]
    np.testing.assert_array_less(np.abs(row["p05":"mean"] - REFERENCE[case]), [0.015] * 5 + [0.02, 0.015])
    assert 0 < row["numerical_error"] < 0.007


def test_only_the_known_cells_differ_from_the_paper(out):
    scores = scorecard(Written(out.results, out.files, [])).query("analysis == 'ecs'")
    assert "needs data" not in set(scores["status"])
    assert set(scores.query("status == 'differs'")["quantity"]) == {
        "Table 10, Baseline, mode",
        "Table 10, US, p95",
        "Table 5, ar5_aerosol, total forcing, p95",
        "Table 11, ecs, US, p83",
        "Section 7.4, ECS, US, p95",
        "Section 6.3, independent, p95",
        "Section 6.3, shared, p95",
        "Fig. 15, peak without state dependence",
        "Fig. 19, peak of the combined paleoclimate likelihood",
    }


def test_other_numbers_against_the_reference(out):
    np.testing.assert_allclose(
        table(out, "table05").loc["baseline", "eq19_p50":"flat_s_p95"],
        [3.10, 1.85, 14.40, 4.25, 2.02, 16.12],
        atol=0.04,
    )
    np.testing.assert_allclose(
        table(out, "table06").loc["observed_pattern", ["mode", "p50", "p05", "p95"]],
        [3.70, 8.53, 2.82, 18.62],
        atol=0.02,
    )
    np.testing.assert_allclose(
        table(out, "table11").loc["ecs"].iloc[:, 1:6],
        [[2.19, 2.57, 3.21, 4.05, 4.86], [2.33, 2.75, 3.48, 4.49, 5.52]],
        atol=0.015,
    )
    np.testing.assert_allclose(
        table(out, "table11").loc["rcp85"].iloc[0][["p50", "p17", "p83"]].astype(float), [3.47, 2.94, 4.16], atol=0.015
    )
    np.testing.assert_allclose(
        table(out, "lines_of_evidence").loc[["glacial", "pliocene", "petm", "paleo"], "mode"],
        [2.51, 3.16, 1.99, 2.79],
        atol=0.02,
    )
    np.testing.assert_allclose(table(out, "dependence")["p95"], [6.24, 6.69], atol=0.04)
    cold = load_data(out.results / "ecs/data/lines.nc")["scaled"].sel(case="glacial").interp(S=[1, 6])
    np.testing.assert_allclose(cold, [0.10, 0.36], atol=0.01)


def test_runs_of_the_authors_code_and_later_evidence():
    assert posterior().percentile(PERCENTS) == pytest.approx([2.255, 2.555, 3.105, 3.885, 4.695], abs=0.015)
    assert posterior("myers2021").percentile(PERCENTS) == pytest.approx([2.175, 2.445, 2.925, 3.585, 4.245], abs=0.015)
    assert posterior("cooper2024").percentile(PERCENTS) == pytest.approx([2.1, 2.4, 2.9, 3.5, 4.1], abs=0.05)


def random_changes(seed):
    rng = np.random.default_rng(seed)
    inputs = {
        name: given
        for name, given in load_evidence().inputs.items()
        if given.sd and not name.startswith(("cloud_", "petm"))
    }
    return {
        name: {"mean": g.mean + g.sd * rng.uniform(-0.8, 0.8), "sd": g.sd * 2 ** rng.uniform(-1.5, 0.5)}
        for name, g in inputs.items()
    }


NARROW_PROCESS = {
    f"process.{name}.sd": 0.002
    for name in ("planck", "water_vapour_lapse_rate", "albedo", "cloud", "stratosphere", "composition")
}
CHANGES = {
    **{f"random {seed}": random_changes(seed) for seed in range(4)},
    "narrow process": NARROW_PROCESS,
    "narrow process and forcing": NARROW_PROCESS | {"forcing.sd": 0.01},
    "narrow history": {
        "historical": {
            "warming.sd": 0.01,
            "imbalance.sd": 0.01,
            "pattern_effect.sd": 0.01,
            "aerosol": {"mean": -1, "sd": 0.02},
        }
    },
    "narrow paleo": {
        "transfer.sd": 0,
        "glacial.temperature.sd": 0.1,
        "glacial.other_forcing.sd": 0.1,
        "glacial.state_dependence.sd": 0.005,
    },
    "far low": {"process.cloud.mean": -2.5, "historical.warming.mean": 0.45, "glacial.temperature.mean": -2},
    "far high": {
        "process.cloud": {"mean": 1.3, "sd": 0.05},
        "glacial.temperature.mean": -7,
        "pliocene.temperature.mean": 8,
    },
    "other shapes": {
        "process.cloud": {"values": [-0.2, 0.1, 1.2], "density": [0, 1, 0]},
        "transfer": {"median": 0.06, "sd_below": 0.1, "sd_above": 0.3},
        "historical.pattern_effect": {"mean": 0.5, "scale": 0.2, "dof": 3},
        "glacial.pattern_effect": {"mean": -0.37, "sd": 0.23},
    },
}


@pytest.mark.parametrize("name", CHANGES)
def test_an_independent_sampler_agrees(name, rng):
    evidence = load_evidence(changes=CHANGES[name])
    batches = [sample(evidence, 150_000, rng) for _ in range(8)]
    estimates = np.array([[percentiles(s, weights), percentiles(ecs, weights)] for s, ecs, _, weights in batches])
    found = posterior(changes=CHANGES[name])
    error = 4 * estimates.std(axis=0, ddof=1) / np.sqrt(8)
    assert (error < 0.03 * estimates.mean(axis=0)).all()
    ours = np.array([found.percentile(PERCENTS), found.ecs.percentile(PERCENTS)])
    np.testing.assert_array_less(np.abs(ours - estimates.mean(axis=0)), error + 0.005)


def test_the_stated_error_bounds_the_true_one():
    model = build_model(load_evidence())
    found = posterior()
    assert (
        np.abs(found.percentile(PERCENTS) - Lattice(model, 4).posterior(Case()).percentile(PERCENTS)).max()
        < found.error
        < 0.005
    )
    assert found.exceedance(found.percentile(83)) == pytest.approx(0.17)


def test_the_posterior_of_the_historical_forcing(rng):
    edges = np.linspace(-4, 5, 451)
    below = np.cumsum(historical.forcing_posterior(posterior(), edges) * np.diff(edges))
    _, _, forcing, weights = sample(load_evidence(), 1_000_000, rng)
    assert np.interp(np.divide(PERCENTS, 100), below, edges[1:]) == pytest.approx(
        percentiles(forcing, weights), abs=0.01
    )


def test_uncorrelated_warm_periods_equal_the_quadrature():
    changes, s = {"petm.pliocene_correlation": 0}, np.linspace(0.5, 10, 20)
    joint = dependence.warm_climates(build_model(load_evidence(changes=changes)), s)
    expected = posterior(prior="US", lines=["pliocene", "petm"]).pdf(s)
    np.testing.assert_allclose(joint / joint.max(), expected / expected.max(), atol=0.01)


def test_the_influence_of_an_input_equals_a_changed_run(out):
    row, base = table(out, "influence").loc["process.cloud"], posterior().percentile(PERCENTS)
    assert row["up_p50"] == pytest.approx(
        posterior(changes={"process.cloud.mean": 0.78}).percentile(50) - base[2], abs=0.005
    )
    narrower = np.ptp(posterior(changes={"process.cloud.sd": 0.165}).percentile([17, 83]))
    assert row["narrowing_66_pct"] == pytest.approx(100 * (1 - narrower / (base[3] - base[1])), abs=0.3)


def test_a_changed_cloud_part_reaches_the_total_and_a_file_extends_a_set(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "extends: sherwood2020\nchanges:\n  cloud_parts:\n    tropical_anvil_area: {mean: 0, sd: 0.1}\n"
    )
    cloud = load_evidence(str(tmp_path / "mine.yaml")).inputs["process.cloud"]
    assert (cloud.mean, cloud.sd) == pytest.approx((0.65, np.sqrt(0.01 + 0.0256 + 0.01 + 0.0064 + 0.0144 + 0.01)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"changes": {"process.cloud": {"sd": -1}}}, r"process\.cloud\.sd.*greater than or equal to 0"),
        ({"changes": {"process.clouds": {"mean": 1}}}, "no input 'process.clouds'. Did you mean 'process.cloud'"),
        ({"changes": {"process.cloud": {"std": 1}}}, "unknown key. Did you mean 'sd'"),
        ({"changes": {"process.cloud": 0.3}}, "give the keys"),
        ({"changes": {"process.cloud": {"dof": 3}}}, "make no distribution"),
        ({"changes": {"historical.warming.sd": 0}}, "needs an uncertainty"),
        ({"changes": {"process.cloud": {"mean": 9, "sd": 0.01}}}, "no overlap"),
        ({"changes": {"pliocene.temperature": {"mean": -30, "sd": 0.1}}}, "no overlap"),
        ({"lines": ["pliocene"]}, "does not bound S from below"),
        ({"evidence": "sherwood"}, "neither one of cooper2024"),
    ],
)
def test_faulty_evidence_is_a_clear_error(arguments, message):
    with pytest.raises(ConfigError, match=message):
        posterior(**arguments)
