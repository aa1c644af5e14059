"""From raw files to an evaluation, through the library."""

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from support import centres, ingest_for, step_bounds, write_cmip, write_raw

from climrepro.core.errors import DataError
from climrepro.pipeline.writing import rows_of
from climrepro.ranks.evaluation import evaluate
from climrepro.ranks.prepare import prepare
from climrepro.ranks.ranking import rank
from climrepro.ranks.settings import RanksSettings

YEARS, SHAPE = 40, (6, 8)
PERIODS = {"years": (1960, 1999), "reference": (1961, 1990)}


def weather(rng, years=YEARS, shape=SHAPE):
    cycle = 10 * np.cos(np.arange(12 * years) * np.pi / 6)[:, None, None]
    return 280 + cycle + np.linspace(0, 1, 12 * years)[:, None, None] + rng.standard_normal((12 * years, *shape))


def anomalies(values):
    by_year = values.reshape(-1, 12, *values.shape[1:])
    return (by_year - by_year[1:31].mean(axis=0)).reshape(values.shape)


def ensemble(folder, members, first_year=1960, variable="tas"):
    for number, values in enumerate(members, start=1):
        write_cmip(folder / "model", variable, values, first_year, member=f"r{number}i1p1f1")


def compare(folder, observed="observed.nc", observed_settings=None, **options):
    settings = RanksSettings(ensembles="E", observations="O", **PERIODS | options)
    datasets = {"E": folder / "model/*.nc", "O": {"files": str(folder / observed), **(observed_settings or {})}}
    product, model = ingest_for("ranks", folder / "results", datasets, settings)
    return prepare(model, product, settings), settings


@pytest.mark.parametrize("as_anomalies", [True, False])
def test_a_member_as_the_observations_is_flat_on_hadcruts_real_gaps(real, tmp_path, rng, as_anomalies):
    gaps = np.isnan(
        xr.load_dataset(real / "hadcrut/HadCRUT.4.5.0.0.annual_converted.nc")["temperature_anomaly"].values[80:141]
    )
    members = [weather(rng, 61, (36, 72)) for _ in range(6)]
    monthly_gaps = np.repeat(gaps, 12, axis=0) | (rng.random(members[0].shape) < 0.3)
    monthly_gaps[np.arange(61 * 12) % 12 < 5, :10] = True
    by_year = members[0].reshape(61, 12, 36, 72)
    observed = (by_year - by_year[31:].mean(axis=0)).reshape(members[0].shape) if as_anomalies else members[0]
    ensemble(tmp_path, members[1:], 1930)
    write_raw(tmp_path / "observed.nc", "tas", np.where(monthly_gaps, np.nan, observed), 1930)
    comparison, _ = compare(tmp_path, years=(1930, 1990))
    seen = ~np.isnan(comparison.observed.values)
    np.testing.assert_array_equal(~np.isnan(comparison.members.values[0]), seen)
    counts = np.bincount(rank(comparison.members.values, comparison.observed.values, rng)[seen])
    assert counts.sum() > 90_000
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("season", ["annual", "DJF"])
def test_members_and_observations_are_treated_alike(tmp_path, rng, season):
    members = [weather(rng) for _ in range(2)]
    observed = np.where(rng.random(members[0].shape) < 0.5, np.nan, anomalies(members[0]))
    ensemble(tmp_path, members)
    write_raw(tmp_path / "observed.nc", "tas", observed, 1960)
    comparison, _ = compare(tmp_path, season=season)
    np.testing.assert_allclose(comparison.members.values[0], comparison.observed.values, atol=1e-4)
    months = np.arange(11, 14) if season == "DJF" else np.arange(12)
    steps = np.arange(YEARS - 1)[:, None] * 12 + months
    days = np.diff(step_bounds(1960, 12 * YEARS))[steps, 0]
    expected = np.ma.average(np.ma.masked_invalid(observed[:, 2, 3][steps]), axis=1, weights=days).filled(np.nan)
    np.testing.assert_allclose(
        comparison.observed.values[:-1, 2 * 8 + 3], expected - np.nanmean(expected[1:31]), atol=1e-4
    )


def test_planted_regional_biases_appear_where_they_were_planted(tmp_path, rng):
    ensemble(tmp_path, [weather(rng) for _ in range(30)])
    observed = anomalies(weather(rng))
    observed[:, 0] += 3 * (np.arange(480) >= 380)[:, None]
    observed[:, 2] -= 3 * (np.arange(480) >= 380)[:, None]
    observed[:, 4] = anomalies(np.linspace(0, 1, 480))[:, None] + 0.01 * rng.standard_normal((480, 8))
    observed[:400, 5] = np.nan
    write_raw(tmp_path / "observed.nc", "tas", observed, 1960)
    result = evaluate(*compare(tmp_path), rng, "E", "O")
    whole = result.sel(case="whole")
    assert (whole["above"][0] >= 20).all() and (whole["below"][2] >= 20).all() and (whole["central"][4] > 90).all()
    assert whole["adequate"][[1, 3]].mean() > 0.6
    assert whole["adequate"][5].isnull().all()
    assert result["above"].sel(case="early")[0].mean() < 10
    area = rows_of(result, "areas").iloc[0]
    weights = np.cos(np.radians(whole["lat"]))
    assert area["adequate_area_pct"] == pytest.approx(100 * whole["adequate"].weighted(weights).mean().item())
    assert area["adequate_area_pct"] < area["perfect_area_low"] < area["perfect_area_pct"]
    regional = evaluate(*compare(tmp_path, region={"lat": (-90, -60)}), rng, "E", "O")
    assert rows_of(regional, "areas").iloc[0][["adequate_area_pct", "cells"]].tolist() == [0, 8]


@pytest.mark.parametrize("ice", [False, True])
def test_blending_by_land_fraction(tmp_path, rng, ice):
    air, sea = ([weather(rng) for _ in range(2)] for _ in range(2))
    land = rng.uniform(0, 1, SHAPE)
    land[0] = 1
    ensemble(tmp_path, air)
    ensemble(tmp_path, [np.where(land == 1, np.nan, values) for values in sea], variable="tos")
    write_raw(tmp_path / "observed.nc", "tas", anomalies(weather(rng)), 1960)
    assert compare(tmp_path)[0].surface == "tas"
    write_cmip(tmp_path / "model", "sftlf", 100 * land, step=None)
    ensemble(tmp_path, [np.full((480, *SHAPE), 40.0)] * 2, variable="siconc")
    comparison, _ = compare(tmp_path, air_over_sea_ice=ice)
    water = (1 - land) * (0.6 if ice else 1)
    blended = ((1 - water) * anomalies(air[1]) + water * anomalies(sea[1])).reshape(YEARS, 12, -1)
    expected = np.average(blended, axis=1, weights=np.diff(step_bounds(1960, 12))[:, 0])
    assert comparison.surface.startswith("tas and tos blended")
    np.testing.assert_allclose(comparison.members.values[1], expected, atol=1e-4)


def test_unfinished_last_years_are_dropped(tmp_path, rng):
    ensemble(tmp_path, [weather(rng) for _ in range(2)])
    monthly = anomalies(weather(rng))
    write_raw(tmp_path / "short.nc", "tas", monthly[:-5], 1960)
    monthly[-5:] = np.nan
    write_raw(tmp_path / "padded.nc", "tas", monthly, 1960)
    write_raw(tmp_path / "annual.nc", "tas", monthly[::12], 1960, step="year")
    assert [compare(tmp_path, name)[0].years[-1] for name in ("short.nc", "padded.nc", "annual.nc")] == [1998] * 3
    assert compare(tmp_path, "annual.nc", {"last_year_complete": True})[0].years[-1] == 1999


def test_another_variable_as_it_is_and_against_a_series(tmp_path, rng):
    rain = [rng.exponential(3e-5, (480, *SHAPE)) for _ in range(3)]
    ensemble(tmp_path, rain, variable="pr")
    weights = np.cos(np.radians(centres(*SHAPE)[0]))
    annual = np.average(
        np.average(rain[0].mean(axis=2), axis=1, weights=weights).reshape(-1, 12),
        axis=1,
        weights=np.diff(step_bounds(1960, 12))[:, 0],
    )
    (tmp_path / "rain.csv").write_text(
        "year,pr (mm/day)\n" + "".join(f"{1960 + n},{86400 * v}\n" for n, v in enumerate(annual))
    )
    comparison, _ = compare(tmp_path, "rain.csv", {"last_year_complete": True}, variable="pr", anomalies=False)
    assert not comparison.masked
    np.testing.assert_allclose(comparison.members.mean()[0], comparison.observed.mean(), rtol=1e-5)


@pytest.mark.parametrize(
    ("members", "options", "message"),
    [
        (1, {}, "too few members"),
        (2, {"reference": (1901, 1930)}, "reference period 1901-1930 lies outside"),
        (2, {"reference": (1981, 2010)}, "reference period 1981-2010 lies outside"),
        (2, {"years": (2030, 2040)}, "no whole year of 2030-2040"),
        (2, {"variable": "pr"}, "has no monthly or annual pr"),
        (2, {"anomalies": False}, "Only one of E and O holds anomalies"),
    ],
)
def test_requests_that_the_data_cannot_meet(tmp_path, rng, members, options, message):
    ensemble(tmp_path, [weather(rng) for _ in range(members)])
    write_raw(tmp_path / "observed.nc", "tas", anomalies(weather(rng)), 1960)
    with pytest.raises(DataError, match=message):
        compare(tmp_path, **options)
