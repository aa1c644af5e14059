import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from climrepro.constraints import skill
from climrepro.constraints.assemble import model_table, observed_table
from climrepro.constraints.assessment import analyse
from climrepro.constraints.combined import combine
from climrepro.constraints.families import weigher
from climrepro.constraints.regression import constrain, fit_line
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.core.errors import NotAvailable
from climrepro.core.provenance import Provenance
from climrepro.pipeline.writing import Outputs


def equal(models):
    return np.ones(models.size)


@given(st.integers(4, 60), st.floats(-3, 3), st.floats(0, 2))
def test_the_line_equals_scipys_and_the_range_a_simulation(size, observed, sd):
    rng = np.random.default_rng(size)
    x = rng.standard_normal(size)
    y = 3 + x + rng.standard_normal(size)
    line, theirs = fit_line(x, y), stats.linregress(x, y)
    assert (line.slope, line.r2, line.p) == pytest.approx((theirs.slope, theirs.rvalue**2, theirs.pvalue))
    true_x = observed + sd * rng.standard_normal(200_000)
    variance = np.var(y - theirs.intercept - theirs.slope * x, ddof=2) * (
        1 + 1 / size + (true_x - x.mean()) ** 2 / (size * x.var())
    )
    draws = theirs.intercept + theirs.slope * true_x + np.sqrt(variance) * rng.standard_normal(true_x.size)
    assert constrain(line, observed, sd)[:3] == pytest.approx(
        [draws.mean(), *np.percentile(draws, [17, 83])], abs=0.015 * draws.std()
    )


def test_too_few_models_or_a_constant_predictor_give_a_reason():
    with pytest.raises(NotAvailable, match="3 models"):
        fit_line(np.arange(3.0), np.arange(3.0))
    with pytest.raises(NotAvailable, match="predictor is constant"):
        fit_line(np.full(9, 0.1), np.arange(9.0))


def test_duplicates_of_a_family_add_no_significance(rng):
    x, y = rng.standard_normal((2, 6))
    names = np.array(["CESM2", "CESM2-FV2", "NorESM2-LM", "B", "C", "D", "E", "F"])
    copies = [0, 0, 0, 1, 2, 3, 4, 5]
    weights = weigher(ConstraintsSettings(weight_by_family=True))(names)
    assert fit_line(x[copies], y[copies], weights) == pytest.approx(fit_line(x, y))


def test_skill_and_coverage_of_a_true_relationship(rng):
    x = rng.standard_normal(4000)
    y = 3 + x + rng.standard_normal(4000)
    for found in (
        skill.out_of_sample(fit_line(x[:500], y[:500]), x[500:], y[500:]),
        skill.leave_one_out(x[:600], y[:600], np.arange(600).astype(str), equal, 0),
    ):
        assert [found["rmse"], found["skill"], found["coverage_66_pct"] / 100] == pytest.approx(
            [1, 0.5, 0.66], abs=0.07
        )


def test_the_model_on_which_a_result_hangs(rng):
    x, y = np.append(rng.standard_normal((2, 12)), [[9], [9]], axis=1)
    found = skill.leave_one_out(x, y, np.array([*"abcdefghijkl", "outlier"]), equal, 3)
    assert found["most_influential"] == found["significance_hangs_on"] == "outlier"


def test_the_combination_equals_the_gaussian_conditional_despite_gaps(rng):
    covariance = np.array([[1, 0.6, 0.5], [0.6, 1, 0.7], [0.5, 0.7, 1]])
    values = rng.multivariate_normal([3, 0, 0], covariance, 1500)
    values[:, 1:][rng.random((1500, 2)) < 0.1] = np.nan
    observed, errors = np.array([1, 0.5]), np.array([0.3, 0.2])
    gain = np.linalg.solve(covariance[1:, 1:] + np.diag(errors**2), covariance[0, 1:])
    found = combine(values, np.arange(1500), equal, observed, errors)
    assert [found["best"], found["sd"]] == pytest.approx(
        [3 + gain @ observed, np.sqrt(1 - gain @ covariance[0, 1:])], abs=0.05
    )
    assert found["loo_coverage_66_pct"] == pytest.approx(66, abs=3)


def analysed(tmp_path, computed, **settings):
    settings, out = ConstraintsSettings(**settings), Outputs(tmp_path, "constraints", Provenance())
    analyse(model_table(pd.DataFrame(computed), settings, out), observed_table({}, settings), settings, out)
    return lambda name: pd.read_csv(tmp_path / f"constraints/tables/{name}.csv")


def test_the_papers_headline_and_fig_6(tmp_path):
    table = analysed(tmp_path, [])
    assert list(table("headline")["significant"]) == [8, 5]
    assert list(table("headline").iloc[1][["best_change_pct", "width_change_pct"]]) == pytest.approx([12, 51], abs=0.5)
    assert list(table("zha_subsets")["r2"]) == pytest.approx([0.38, 0.05], abs=0.005)
    assert len(table("out_of_sample")) == 22


def test_a_model_that_joins_the_published_ones_is_marked(tmp_path):
    computed = [{"ensemble": "mine", "model": name, "ECS": 4.0, "VOL": -20.0} for name in ("New", "CanESM5")]
    table = analysed(tmp_path, computed, ensembles="mine", add_to={"mine": "CMIP6"})
    assert table("models").query("model == 'CanESM5'")[["ECS", "source"]].values.tolist() == [[4, "computed"]]
    assert table("constraints").set_index("constraint").loc["VOL", "model_values"] == "39 published, 2 computed"


def test_three_models_give_no_constraint(tmp_path):
    table = analysed(
        tmp_path,
        [{"ensemble": "mine", "model": f"m{n}", "ECS": 2.0 + n, "VOL": -n} for n in range(3)],
        ensembles="mine",
    )
    assert (len(table("models")), len(table("constraints"))) == (3, 0)
