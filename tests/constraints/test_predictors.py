"""Planted predictors on two grids, from raw files through the workflow."""

import re

import pytest
from planted import planted, psi, temperature, write_model, write_observations
from support import ROOT, Workflow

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
    (folder / "mine.py").write_text(OWN)
    (folder / "mine.csv").write_text("My values\n\nModel;X\n" + "".join(f"m{k};{k},5\n" for k in range(5)))
    own = {
        "TROP": {
            "function": "mine.py:tropical_cloud",
            "variables": "clt",
            "years": [1980, 2000],
            "observed": {"sd": 1},
        },
        "TABLE": {"table": "mine.csv", "observed": {"value": 2.5, "sd": 0.1}},
    }
    observations = {"SU": ["AIRS", "MLS"], "TIH": "AIRS", "TII": "GPCP", "VOL": "ISCCP", "TROP": "ISCCP"}
    datasets = {name: {"files": f"{name}/*.nc"} for name in ("cmip", "AIRS", "MLS", "GPCP", "ISCCP")}
    workflow = Workflow(
        folder, {"datasets": datasets, "constraints": {"ensembles": "cmip", "observations": observations, "own": own}}
    )
    workflow.output = workflow.run("constraints")
    return workflow


@pytest.mark.parametrize("name", planted(0))
@pytest.mark.parametrize("k", [2, 3])
def test_each_predictor_recovers_its_planted_value(run, name, k):
    assert run.table("constraints", "models").set_index("model").loc[f"M{k}", name] == pytest.approx(
        planted(k)[name], abs=2e-3
    )


def test_psi(run):
    assert run.table("constraints", "models").set_index("model").loc["M1", "COX"] == pytest.approx(
        psi(temperature(1)), abs=1e-4
    )


def test_control_years_come_from_the_branch_attributes(run):
    row = run.table("constraints", "gregory").set_index("model").loc["M1"]
    assert list(row[["control_start", "control_end", "control_years_from"]]) == [521, 670, "branch attributes"]
    assert list(row[["forcing_4xCO2", "feedback"]]) == pytest.approx([7, -7 / 6], abs=1e-3)


def test_a_model_gets_what_its_files_allow_and_a_bad_file_is_listed(run):
    models = run.table("constraints", "models").set_index("model")
    assert list(models.loc["Sparse", "ECS":"ZHA"].dropna().index) == ["COX", "VOL"]
    assert list(models.loc["Broken", "ECS":"ZHA"].dropna().index) == ["TII"]
    audit = run.table("constraints", "audit").query("action == 'excluded'")
    assert list(audit["model"]) == ["Broken"]
    assert "clt_Amon_Broken" in run.output


def test_observed_values_and_their_sources(run):
    observed = run.table("constraints", "observations").set_index("constraint")
    assert list(observed.loc[["SU", "TIH", "VOL", "TROP", "ZHA"], "observed"]) == pytest.approx(
        [1, 0, -22, 53, -1.28], abs=1e-4
    )
    assert observed.loc["VOL", "observed_source"] == "computed from ISCCP"
    assert observed.loc["ZHA", "observed_source"].startswith("published")


def test_constraints_own_and_built_in_find_the_planted_sensitivity(run):
    best = run.table("constraints", "constraints").set_index("constraint")["best"]
    assert list(best[["VOL", "TROP", "TABLE", "ZHA"]]) == pytest.approx([3, 3, 3.5, 2.5 - 0.08 / 0.6], abs=0.01)
    assert {"fig02_bri_cox_lip", "fig05_vol_zha", "extra_own_constraints", "extra_gregory_cmip"} <= set(
        run.figures("constraints")
    )
