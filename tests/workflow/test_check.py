"""`climrepro check` says what the run will do."""

import numpy as np
import pandas as pd
import pytest
from support import ingest_for, warm, write_cmip

from climrepro import DataError
from climrepro.archive.find.listing import matches
from climrepro.archive.reduce.filling import LacksLevels
from climrepro.config import load_config
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.pipeline.check import check
from climrepro.ranks.settings import RanksSettings

RANKS = {"ensembles": "E", "observations": "O", "years": [2000, 2009], "reference": [2000, 2009]}
DATASETS = {"E": {"files": "model/*.nc"}, "O": {"files": "observed.csv"}}


@pytest.fixture
def checked(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "observed.csv").write_text("year,tas\n" + "".join(f"{year},0.1\n" for year in range(1990, 2015)))

    def report(details=False, **config):
        return check(load_config({"datasets": DATASETS} | config), details=details), capsys.readouterr().out

    return report


def promised(report):
    return " ".join(line for line in report.splitlines() if line.startswith(("  figures", "  if the values")))


def test_no_usable_model_fails_the_check_and_the_plan(tmp_path, rng, checked):
    for model in "AB":
        write_cmip(tmp_path / "model", "tas", warm(rng, 120), model=model)
    ready, report = checked(ranks=RANKS)
    assert not ready and "PROBLEM: E, A has too few members" in report
    with pytest.raises(DataError, match=r"(?s)nothing to work on.*too few members"):
        ingest_for("ranks", tmp_path, DATASETS, RanksSettings(**RANKS))
    ready, report = checked(compound={"ensembles": "E", "historical": [2000, 2004]})
    assert not ready and "compound has nothing to work on" in report


def test_constraint_figures_need_four_models_with_ecs_and_the_predictor(tmp_path, rng, checked):
    def add_ecs(model):
        for experiment in ("abrupt-4xCO2", "piControl"):
            for variable in ("tas", "rtmt"):
                write_cmip(tmp_path / "model", variable, warm(rng, 120), model=model, experiment=experiment)

    for model in "ABCDE":
        write_cmip(tmp_path / "model", "clt", warm(rng, 12 * 30) / 5, 1976, model=model)
    for model in "ABC":
        add_ecs(model)
    constraints = {"ensembles": "E", "gregory_years": 10, "min_gregory_years": 10}
    assert promised(checked(constraints=constraints)[1]).count("fig05_vol_zha") == 0
    assert "fig05_vol_zha" in promised(checked(constraints=constraints | {"add_to": {"E": "CMIP6"}})[1])
    add_ecs("D")
    figures = promised(checked(constraints=constraints)[1])
    assert "fig05_vol_zha" in figures and "extra_gregory" in figures
    assert not any(name in figures for name in ("fig02_bri", "fig06_zha", "extra_out_of_sample"))
    next((tmp_path / "model").glob("clt_Amon_D_*")).write_bytes(b"")
    assert "fig05_vol_zha" not in promised(checked(constraints=constraints)[1])


def test_lacking_levels_cost_one_predictor(tmp_path, rng, checked):
    write_cmip(tmp_path / "model", "wap", np.full((360, 1, 4, 6), 0.02), 1976, levels=[50_000])
    write_cmip(tmp_path / "model", "clt", warm(rng, 360) / 5, 1976)
    ready, report = checked(details=True, constraints={"ensembles": "E"})
    assert ready and "SHD: E, M, member r1i1p1f1: wap: its levels span 500 to 500 hPa" in report
    (group,) = ingest_for("constraints", tmp_path / "cache", DATASETS, ConstraintsSettings(ensembles="E"))
    faults = {entry.task.role: type(entry.error) for entry in group.entries if entry.error}
    assert faults == {"SHD/wap": LacksLevels}


def test_a_large_dataset_takes_a_screen_and_the_table_has_the_rest(tmp_path, rng, checked):
    for member in ("r1i1p1f1", "r2i1p1f1"):
        write_cmip(tmp_path / "model", "tas", warm(rng, 120), member=member)
    for number in range(100):
        for end in ("tas_Amon_N{}_historical_r1i1p1_200001-200012", "ua_6hrLev_N{}_rcp45_r1i1p1_2010010100-2010123118"):
            (tmp_path / "model" / f"{end.format(number)}.nc").touch()
    datasets = DATASETS | {"E": {"files": "model/*.nc", "exclude": "r9i1p1f1"}}
    ready, report = checked(datasets=datasets, ranks=RANKS)
    assert ready and len(report.splitlines()) < 40, report
    assert "WARNING: `exclude` lists 'r9i1p1f1'" in report
    assert set(pd.read_csv("results/missing.csv").query("effect == 'excluded'")["model"]) == {
        f"N{number}" for number in range(100)
    }
    assert checked(details=True, ranks=RANKS)[1].count("ua (sub-daily): rcp45 2010-2010") == 100


def test_the_table_is_no_data_and_replaces_no_file_of_the_user(tmp_path, rng, checked):
    write_cmip(tmp_path / "model", "tas", warm(rng, 60))
    checked(results=".")
    assert (tmp_path / "missing.csv").exists()
    assert [list(matches(pattern)) for pattern in ("*.csv", "m*.csv")] == [["observed.csv"], []]
    (tmp_path / "missing.csv").write_text("year,tas\n")
    assert "left as it is" in checked(results=".")[1]
    assert (tmp_path / "missing.csv").read_text() == "year,tas\n"
    assert list(matches("m*.csv")) == ["missing.csv"]


def test_an_event_that_a_bad_header_costs_promises_no_figure(tmp_path, rng, checked):
    for model in "AB":
        write_cmip(tmp_path / "model", "tas", warm(rng, 120), model=model)
        write_cmip(tmp_path / "model", "pr", warm(rng, 120) * 1e-7, model=model)
    compound = {"ensembles": "E", "historical": [2000, 2004]}
    for units, expected in (("kg m-2", True), ("ticks", False)):
        write_cmip(tmp_path / "model", "mrso", warm(rng, 120), model="A", units=units)
        ready, report = checked(compound=compound)
        assert ready and ("fig05_concurrent" in promised(report)) == expected
