"""The ten field predictors against ESMValTool's values for two mock models. Both lie beside the real test data."""

import json
import os
import runpy
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from support import TEST_DATA, centres, ingest_for

import climrepro
from climrepro import constraints
from climrepro.constraints.measure import measure_models
from climrepro.constraints.needs import all_predictors
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.core.grids.bounds import regular_grid
from climrepro.core.grids.regrid import regridder
from climrepro.pipeline.constraint_inputs import models_of, observed_fields

ORACLE = TEST_DATA.parent / "oracle"
pytestmark = pytest.mark.skipif(not (ORACLE.is_dir() or os.environ.get("CI")), reason="needs the test data's `oracle`")
MODELS = ("MOCK-G", "MOCK-R")
# In % of the spread between the published models.
LIMITS = dict.fromkeys(("VOL", "TII", "TIH", "LIP", "SU"), 0.2) | {"ZHA": 2}
LIMITS |= dict.fromkeys(("BRI", "SHD", "SHS", "SHL"), 6)


@pytest.fixture(scope="module")
def mock():
    return SimpleNamespace(**runpy.run_path(str(ORACLE / "make_models.py")))


@pytest.fixture(scope="module")
def expected():
    return json.loads((ORACLE / "expected.json").read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory, mock):
    folder = tmp_path_factory.mktemp("esmvaltool")
    for model in MODELS:
        mock.write_model(folder, model, 1)
    mock.write_observations(folder)
    yield folder
    shutil.rmtree(folder)  # It holds over 1 GB.


def miss(expected, name, model, value):
    return 100 * abs(value.item() - expected["esmvaltool"][name][model]) / expected["esmvaltool"][name]["spread"]


def test_a_run_with_paper_boxes_agrees(folder, expected):
    config, predictors = expected["config"], all_predictors({})
    datasets = {name: given["files"].replace("OUTDIR", str(folder)) for name, given in config["datasets"].items()}
    settings = ConstraintsSettings(**config["constraints"])
    ensemble, *observations = ingest_for("constraints", folder / "cache", datasets, settings)
    models, observed = models_of(SimpleNamespace(notes=[]), ensemble), observed_fields(observations, predictors)
    misses = {}
    for paper_boxes in (True, False):
        found = measure_models("MOCK", models, observed, predictors, paper_boxes)
        misses[paper_boxes] = {
            name: np.max([miss(expected, name, model, found[name].sel(model=model)) for model in MODELS])
            for name in LIMITS
        }
    print(*(f"{name}: {misses[True][name]:.3f}%, by area {misses[False][name]:.3f}%" for name in LIMITS), sep="\n")
    assert all(misses[True][name] < limit for name, limit in LIMITS.items()), misses[True]
    assert min(misses[False][name] for name in ("VOL", "TII", "TIH")) > 5


def test_the_library_agrees_from_arrays(folder, expected):
    def path(variable):
        return next(folder.glob(f"CMIP6/{variable}_*MOCK-G*"))

    fields = {name: xr.load_dataset(path(name))[name] for name in ("tos", "clt")}
    fields["cl"] = climrepro.open_ensemble(path("cl"), "cl", levels="low cloud")
    fields["wap"] = xr.open_dataset(path("wap"))["wap"].sel(plev=[85_000, 70_000, 60_000, 50_000, 40_000])
    for name in ("VOL", "SHD", "ZHA"):
        assert miss(expected, name, "MOCK-G", constraints.predictor(name, fields, paper_boxes=True)) < LIMITS[name]


@pytest.mark.parametrize("model", MODELS)
def test_zha_from_opened_files_agrees_or_is_refused(folder, expected, model):
    def opened(variable, **keys):
        return climrepro.open_ensemble(next(folder.glob(f"CMIP6/{variable}_*{model}*")), variable, **keys)

    def zha(**keys):
        return constraints.predictor("ZHA", air | {"tos": opened("tos", **keys)}, paper_boxes=True)

    air = {"cl": opened("cl", levels="low cloud"), "wap": opened("wap", levels=[500])}
    assert miss(expected, "ZHA", model, zha(grid=2, interpolate=True)) < 0.2
    if model == "MOCK-R":  # Its ocean grid is regular.
        assert miss(expected, "ZHA", model, zha()) < 0.2
        return
    for keys in ({}, {"grid": 2}):
        with pytest.raises(climrepro.DataError, match=r"tos was averaged .* `grid=2, interpolate=True`"):
            zha(**keys)
    with pytest.raises(climrepro.ConfigError, match="interpolate: give the degrees"):
        zha(interpolate=True)


def cmip_like_grids():
    """Gaussian grids, those with rows on the poles, and those whose cells start at the poles."""
    for rows in (64, 96, 128, 160):
        yield np.degrees(np.arcsin(np.polynomial.legendre.leggauss(rows)[0])), np.arange(2 * rows) * 180 / rows
    for rows, columns in ((96, 144), (145, 192), (192, 288)):
        yield (np.arange(rows) - (rows - 1) / 2) * 180 / (rows - 1), np.arange(columns) * 360 / columns
    yield from (centres(90, 144), centres(144, 192))


def test_the_papers_boxes_give_a_perfect_model_a_bias(mock):
    """One climate is averaged onto the grids of the observations and of models, so each true bias is zero."""
    fine = regular_grid(*centres(360, 720))[0]
    world = mock.World("OBS", fine.lat, fine.lon, (2003, 2003))
    truth = {"pr": world.pr().mean(axis=0), "hus": world.on_levels("hus", np.array([50_000.0])).mean(axis=(0, 1))}

    def on(variable, lat, lon):
        values = regridder(fine, regular_grid(lat, lon)[0], "conservative")(truth[variable])
        array = xr.DataArray(values, {"lat": lat, "lon": lon}, name=variable, attrs={"units": mock.CF[variable][1]})
        array = array.expand_dims(time=xr.date_range("2003", periods=12, freq="MS"))
        return array.expand_dims(plev=[50_000.0], axis=1) if variable == "hus" else array

    for name, variable, observed_grid in (("TII", "pr", centres(72, 144)), ("TIH", "hus", centres(180, 360))):
        pairs = [(on(variable, *grid), on(variable, *observed_grid)) for grid in cmip_like_grids()]
        papers, by_area = (
            np.array([constraints.predictor(name, *pair, years=(2003, 2003), paper_boxes=rule) for pair in pairs])
            for rule in (True, False)
        )
        print(name, papers.round(3), by_area.round(3))
        assert abs(by_area).max() < 0.1 * abs(papers).max()
        assert name != "TII" or (papers < 0).all()
