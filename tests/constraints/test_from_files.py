"""Planted predictors on two grids, from raw files that are planned and read as in a run."""

import re
from types import SimpleNamespace

import pytest
from planted import planted, psi, temperature, write_model, write_observations
from support import ROOT, ingest_for

from climrepro import constraints, plotting
from climrepro.archive.read.model_tables import read_predictor
from climrepro.constraints.measure import measure_models
from climrepro.constraints.needs import all_predictors
from climrepro.constraints.own import with_function
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.pipeline.constraint_inputs import models_of, observed_fields, observed_values
from climrepro.plotting.registry import FIGURES

GRIDS = ((18, 24), (30, 36))
OWN = re.search(r"# mine.py\n(.*?)```", (ROOT / "docs/constraints.md").read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predictors")
    for k in range(5):
        write_model(folder / "cmip", k, GRIDS[k % 2])
    write_model(folder / "cmip", 5, GRIDS[0], "Sparse", only={"tas", "clt"})
    write_model(folder / "cmip", 6, GRIDS[0], "Broken", only={"clt", "pr"})
    next(folder.glob("cmip/clt*Broken*")).write_bytes(b"half a file")
    write_observations(folder, (36, 72))
    (folder / "mine.csv").write_text("My values\n\nModel;X\n" + "".join(f"m{k};{k},5\n" for k in range(5)))
    own = {
        "TROP": {
            "function": "mine.py:tropical_cloud",
            "variables": "clt",
            "years": [1980, 2000],
            "observed": {"sd": 1},
        },
        "TABLE": {"table": str(folder / "mine.csv"), "observed": {"value": 2.5, "sd": 0.1}},
    }
    observations = {"SU": ["AIRS", "MLS"], "TIH": "AIRS", "TII": "GPCP", "VOL": "ISCCP", "TROP": "ISCCP"}
    datasets = {name: folder / name / "*.nc" for name in ("cmip", "AIRS", "MLS", "GPCP", "ISCCP")}
    settings = ConstraintsSettings(ensembles="cmip", observations=observations, own=own)
    ensemble, *observed = ingest_for("constraints", folder / "cache", datasets, settings)
    predictors, documented = all_predictors(settings.own), {}
    exec(OWN, documented)
    predictors["TROP"] = with_function(predictors["TROP"], documented["tropical_cloud"])
    job, biases = SimpleNamespace(notes=[]), {name: found for name, found in predictors.items() if found.bias}
    measured = measure_models("cmip", models_of(job, ensemble), observed_fields(observed, biases), predictors)
    tables = {"TABLE": read_predictor(str(folder / "mine.csv"))}
    results = constraints.assess([measured], observed_values(observed, predictors), tables, **settings.model_dump())
    results.data["models_cmip"] = measured
    results.notes += ensemble.notes + job.notes
    return results


@pytest.mark.parametrize("name", planted(0))
@pytest.mark.parametrize("k", [2, 3])
def test_each_predictor_recovers_its_planted_value(run, name, k):
    assert run.tables["models"].set_index("model").loc[f"M{k}", name] == pytest.approx(planted(k)[name], abs=2e-3)


def test_psi(run):
    assert run.tables["models"].set_index("model").loc["M1", "COX"] == pytest.approx(psi(temperature(1)), abs=1e-4)


def test_control_years_come_from_the_branch_attributes(run):
    row = run.tables["gregory"].set_index("model").loc["M1"]
    assert list(row[["control_start", "control_end", "control_years_from"]]) == [521, 670, "branch attributes"]
    assert list(row[["abrupt_start", "abrupt_end", "years", "flux"]]) == [1850, 1999, 150, "rtnt"]
    assert list(row[["forcing_4xCO2", "feedback"]]) == pytest.approx([7, -7 / 6], abs=1e-3)


def test_a_model_gets_what_its_files_allow_and_a_bad_file_is_listed(run):
    models = run.tables["models"].set_index("model")
    assert list(models.loc["Sparse", "ECS":"ZHA"].dropna().index) == ["COX", "VOL"]
    assert list(models.loc["Broken", "ECS":"ZHA"].dropna().index) == ["TII"]
    assert {note.model for note in run.notes if "clt_Amon_Broken" in note.detail} == {"Broken"}


def test_observed_values_and_their_sources(run):
    observed = run.tables["observations"].set_index("constraint")
    assert list(observed.loc[["SU", "TIH", "VOL", "TROP", "ZHA"], "observed"]) == pytest.approx(
        [1, 0, -22, 53, -1.28], abs=1e-4
    )
    assert observed.loc["VOL", "observed_source"] == "computed from ISCCP"
    assert observed.loc["ZHA", "observed_source"].startswith("published")


def test_constraints_own_and_built_in_find_the_planted_sensitivity(run):
    best = run.tables["constraints"].set_index("constraint")["best"]
    assert list(best[["VOL", "TROP", "TABLE", "ZHA"]]) == pytest.approx([3, 3, 3.5, 2.5 - 0.08 / 0.6], abs=0.01)


def test_the_figures_of_computed_models_and_own_constraints(run):
    pages = {entry.name: entry.pages for entry in FIGURES["constraints"]}
    shown = [list(pages[name](run.data)) for name in ("fig02_bri_cox_lip", "fig05_vol_zha", "extra_own_constraints")]
    assert [page.arguments[0] for (page,) in shown] == [
        ["fit_BRI", "fit_COX", "fit_LIP"],
        ["fit_VOL", "fit_ZHA"],
        ["fit_TROP", "fit_TABLE"],
    ]
    (page,) = pages["extra_gregory"](run.data)
    figure = plotting.gregory(run.data[page.arguments[0]], **page.options)
    assert page.suffix == "_cmip"
    assert [ax.lines[1].get_xdata()[1] / 2 for ax in figure.axes[:5]] == pytest.approx(
        [planted(k)["ECS"] for k in range(5)], abs=2e-3
    )
