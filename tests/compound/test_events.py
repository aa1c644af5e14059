"""Events from raw files, through the library."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr
from support import ingest_for, write_cmip

from climrepro.compound import daily
from climrepro.compound.events import analyse_ensemble
from climrepro.compound.settings import CompoundSettings
from climrepro.core.errors import DataError
from climrepro.core.provenance import Provenance
from climrepro.pipeline.writing import Outputs, load_data, rows_of


def analysed(tmp_path, files, **options):
    settings = CompoundSettings(ensembles="E", **options)
    (inputs,) = ingest_for("compound", tmp_path / "results", {"E": files}, settings)
    out = Outputs(tmp_path / "results", "compound", Provenance(notes=inputs.notes))
    analyse_ensemble(inputs, settings, 1, 1, out)
    return (lambda name: load_data(tmp_path / f"results/compound/data/{name}.nc")), " | ".join(
        n.detail for n in out.provenance.notes
    )


@pytest.mark.parametrize("years_after", [0, 1])
def test_a_warm_season_across_the_new_year(tmp_path, rng, years_after):
    steps = 12 * (20 + years_after)
    tas = 280 + 9 * np.cos(np.arange(steps) * np.pi / 6)[:, None, None] + 0.1 * rng.standard_normal((steps, 2, 3))
    pr = 3e-5 * (1 + 0.01 * rng.standard_normal(tas.shape))
    # December 2004 to February 2005 is hot and dry, though no calendar year's months are both.
    tas[4 * 12 + 11] += 5
    pr[5 * 12 + 1] /= 2
    tas[9 * 12 + 11] += 5
    pr[14 * 12] /= 2
    pr[:, 0, 0] = 0
    for variable, values in (("tas", tas), ("pr", pr)):
        write_cmip(tmp_path, variable, values, calendar="360_day")
    data, said = analysed(tmp_path, tmp_path / "*.nc", historical=(2000, 2019))
    result = data("hot_dry_E")
    expected = np.full((1, 2, 3), 1 / (19 + years_after))
    expected[0, 0, 0] = np.nan
    np.testing.assert_allclose(result["frequency"], expected)
    assert (result["warm_season_first_month"] == 12).all()
    assert "more than one member" in said
    assert "The event drought" in said


def test_real_daily_points_equal_a_plain_count(real, tmp_path):
    path = real / "points/daily_surface_cancities_1990-1993.nc"
    cold_still = [
        {"variable": v, "period": "day", "months": "DJF", "tail": "low", "percentile": q}
        for v, q in (("tas", 10), ("sfcWind", 30))
    ]
    events = {"cold_still": {"drivers": cold_still}, "precipitation_wind": {"region": {"locations": "halifax"}}}
    data, _ = analysed(tmp_path, path, historical=(1990, 1993), events=events)
    raw = xr.load_dataset(path)
    winter = raw.sel(time=raw["time"].dt.season == "DJF")
    expected = (
        (winter["tas"] < winter["tas"].quantile(0.1, "time"))
        & (winter["sfcWind"] < winter["sfcWind"].quantile(0.3, "time"))
    ).mean("time")
    np.testing.assert_allclose(data("cold_still_E")["frequency"][0], expected)
    beyond = raw[["pr", "sfcWind"]] > raw[["pr", "sfcWind"]].quantile(1 - 2 / 365, "time")
    np.testing.assert_allclose(
        data("precipitation_wind_E")["frequency"][0], (beyond["pr"] & beyond["sfcWind"]).mean("time")
    )
    points = winter[["pr", "sfcWind"]].sel(location="Halifax").to_dataarray().values.T
    worst = winter["time"].values[(points[:, None] >= points).all(axis=2).sum(axis=1).argmax()]
    assert rows_of(data("precipitation_wind_E"), "storylines")["date"][1] == str(worst)[:10]


def test_real_model_points_with_an_event_of_ones_own(real, tmp_path):
    drivers = [
        {"variable": v, "period": "season", "months": "JJA", "tail": t, "percentile": q}
        for v, t, q in (("tasmax", "high", 70), ("pr", "low", 30))
    ]
    data, said = analysed(tmp_path, real / "points/CanESM2*.nc", events={"summer": {"drivers": drivers}})
    raw = xr.load_dataset(next(real.glob("points/CanESM2*"))).sel(time=slice("1950", "1980"))
    summer = raw.sel(time=raw["time"].dt.season == "JJA").groupby("time.year").mean()
    expected = (
        (summer["tasmax"] > summer["tasmax"].quantile(0.7, "year"))
        & (summer["pr"] < summer["pr"].quantile(0.3, "year"))
    ).mean("year")
    np.testing.assert_allclose(data("summer_E")["frequency"][0], expected)
    assert "no global temperature" in said


def storms(folder, rng, members, shape=(10, 12)):
    values = rng.exponential(1, (2, members, 730, *shape)).astype("f4") * np.array([3e-5, 5], "f4").reshape(
        2, 1, 1, 1, 1
    )
    values[:, 1, 400, 6:8, -1] = np.array([[1e-3], [99]])
    for member in range(members):
        for variable, field in zip(("pr", "sfcWind"), values[:, member], strict=True):
            write_cmip(folder, variable, field, step="day", member=f"r{member + 1}i1p1f1")
    return values


def test_daily_thresholds_in_bands_are_exact_and_the_worst_day_is_found(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(daily, "BAND_VALUES", 30_000)
    values = storms(tmp_path, rng, 3)
    data, _ = analysed(tmp_path, tmp_path / "*.nc", historical=(2000, 2001))
    result, limits = data("precipitation_wind_E"), np.percentile(values.astype(float), 100 * (1 - 2 / 365), axis=(1, 2))
    np.testing.assert_allclose(result["threshold_2_sfcWind"], limits[1], rtol=1e-6)
    np.testing.assert_allclose(result["frequency"], (values > limits[:, None, None]).all(axis=0).mean(axis=1))
    assert rows_of(result, "storylines").iloc[1][["member", "date"]].tolist() == ["r2i1p1f1", "2001-02-05"]
    np.testing.assert_array_equal(data("storyline_precipitation_wind_E_worst")["sfcWind"][0], values[1, 1, 400])
    winter = values[1][:, np.isin(np.arange(730) % 365, np.r_[:59, 334:365])]
    rows = np.isin(result["lat"], result["map_lat"])
    np.testing.assert_allclose(
        result["return_level"][1], np.percentile(winter, 100 * (1 - 1 / 900), axis=(0, 1))[rows], rtol=1e-5
    )


def test_daily_memory_is_bounded_by_the_band(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(daily, "BAND_VALUES", 200_000)
    size = storms(tmp_path, rng, 8, (30, 40)).nbytes
    settings = CompoundSettings(ensembles="E", historical=(2000, 2001))
    (inputs,) = ingest_for("compound", tmp_path / "results", {"E": tmp_path / "*.nc"}, settings)
    tracemalloc.start()
    daily.DailyEvent(inputs, settings.events["precipitation_wind"], settings.historical).counts()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10


def test_years_outside_the_data_are_an_error(tmp_path, rng):
    storms(tmp_path, rng, 2)
    with pytest.raises(DataError, match=r"covers 2000-2001.*1950-1980"):
        analysed(tmp_path, tmp_path / "*.nc")
