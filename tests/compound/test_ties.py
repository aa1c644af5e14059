"""Ties may mask a cell, but never take some of its days out of a frequency, and rounding does not break them."""

import numpy as np
import pytest
import xarray as xr
from arrays import ensemble_of

from climrepro import compound, notes_of
from climrepro.core.events.thresholds import pooled_threshold

YEARS = 6
HEAVY_RAIN = {"variable": "pr", "period": "day", "tail": "high", "percentile": 90}


def counted(rain, **driver):
    array = ensemble_of(rain, 2000, "day", name="pr").assign_attrs(units="mm/day")
    assert array["time"].dt.dayofyear.max() == 365
    event = {"drivers": [HEAVY_RAIN | driver]}
    return compound.frequency(xr.Dataset({"pr": array}), event, historical=(2000, 1999 + YEARS))


def with_dry_seasons(rng):
    """The three columns are dry on no day, on the first 120 of each year, and on the first 250."""
    rain = (1.5 + rng.exponential(5, (4, YEARS, 365, 2, 3))).astype("f4")
    rain[:, :, :120, :, 1] = rain[:, :, :250, :, 2] = 0
    return rain.reshape(4, -1, 2, 3)


def share_above_the_percentile_of_the_date(rain, least=0):
    days, hits = np.arange(len(rain[0])), 0
    for date in range(365):
        around = (days[date::365, None] + np.arange(-2, 3)).ravel()
        pool = rain[:, around[(around >= 0) & (around < days.size)]]
        if (pool >= least).any():
            hits += (rain[:, date::365] > np.percentile(pool[pool >= least].astype(float), 90)).sum()
    return hits / rain.size


def test_cells_without_a_percentile_are_counted_in_the_audit(rng):
    rain = rng.exponential(1, (3, YEARS * 365, 2, 7)).astype("f4")
    rain[..., :2], rain[..., 1, 6] = 0, np.nan
    result = counted(rain)
    assert result["mean_frequency"].isnull().sum() == 5
    assert any("4 of 14 places have no percentile" in note.detail for note in notes_of(result))


def test_a_dry_season_stays_in_the_frequency_or_masks_its_cell(rng):
    rain = with_dry_seasons(rng)
    result = counted(rain, calendar_window=5)
    expected = [share_above_the_percentile_of_the_date(rain[:, :, 0, column]) for column in (0, 1)]
    assert expected == pytest.approx([0.1, 0.1 * 245 / 365], abs=0.005)
    np.testing.assert_allclose(result["mean_frequency"][0], [*expected, np.nan])
    assert any("2 of 6 places have no percentile" in note.detail for note in notes_of(result))


def test_dates_without_wet_days_stay_in_the_frequency(rng):
    rain = with_dry_seasons(rng)
    rain[:, :, 1, 0] = 0
    rain.reshape(4, YEARS, 365, 2, 3)[:, :, :50, 1, 1] = np.nan
    result = counted(rain, calendar_window=5, wet_days=True)
    expected = [share_above_the_percentile_of_the_date(rain[:, :, 0, column], least=1) for column in range(3)]
    np.testing.assert_allclose(result["mean_frequency"][0], expected)
    assert result["mean_frequency"][1, 0].isnull()
    # Dates that were never seen are not taken for dry ones.
    np.testing.assert_allclose(result["threshold_1_pr"][[20, 80], 1, 1], [np.nan, 1], rtol=1e-5)


def test_a_cell_that_is_never_wet_is_counted_in_the_audit(rng):
    rain = with_dry_seasons(rng)
    rain[:, :, 1, 0], rain[:, :, 1, 1] = 0.5, np.nan
    for window in (None, 5):
        details = [note.detail for note in notes_of(counted(rain, wet_days=True, calendar_window=window))]
        assert any("1 of 6 places" in detail and "no day is wet" in detail for detail in details)


@pytest.mark.parametrize("window", [None, 5])
def test_only_days_without_rain_count_as_ties(rng, window):
    """Half of the days have the least amount of their column: none, a remainder of packing, or 5 mm."""
    least = np.array([0, 1e-4, 5], "f4")
    at_least = rng.random((4, YEARS * 365, 2, 3)) < 0.5
    rain = np.where(at_least, least, 6 + rng.exponential(5, at_least.shape)).astype("f4")
    result = counted(rain, tail="low", percentile=10, calendar_window=window)
    np.testing.assert_allclose(result["mean_frequency"], at_least.mean(axis=(0, 1)) * [1, 1, np.nan])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("step", "steps"), [("month", 32 * 12), ("day", 32 * 365 + 8)])
def test_leap_winters_at_the_floor_are_no_drier_than_the_others(rng, dtype, step, steps):
    soil = ensemble_of(np.zeros((3, steps, 5, 8), dtype), 1950, step, "mrsos", "kg m-2", "standard")
    winters = (soil["time"].dt.year - (soil["time"].dt.month < 7) - 1949).to_numpy()
    above_floor = np.maximum(0, rng.normal(size=(3, 33, 5, 8)))
    above_floor[..., 0, 0] = rng.random((3, 33))
    soil[:] = rng.uniform(5, 30, (5, 8)).round(2) + above_floor[:, winters]
    dry = {"variable": "mrsos", "period": "season", "months": "DJF", "tail": "low", "percentile": 20}
    found = compound.frequency({"mrsos": soil}, {"drivers": [dry]})["mean_frequency"].to_numpy().ravel()
    np.testing.assert_allclose(found, [19 / 93] + [np.nan] * 39)


@pytest.mark.parametrize("members_in_kelvin", [True, False])
@pytest.mark.parametrize(
    "driver",
    [
        {"period": "day", "tail": "low", "percentile": 25, "calendar_window": 5},
        {"period": "day", "tail": "high", "percentile": 75},
        {"period": "year", "statistic": "max", "tail": "high", "percentile": 70},
        {"period": "year", "statistic": "min", "tail": "low", "percentile": 30},
    ],
)
def test_a_member_equals_itself_as_observations_in_other_units(rng, driver, members_in_kelvin):
    celsius = ensemble_of(rng.normal(2, 4, (3, 11 * 365, 4, 6)).round(), 2000, "day", "tasmax", "degC")
    kelvin = (celsius + 273.15).astype("f4").assign_attrs(units="K")
    members, seen = (kelvin, celsius) if members_in_kelvin else (celsius, kelvin)
    result = compound.evaluate(
        {"tasmax": members},
        {"tasmax": seen.isel(member=0, drop=True)},
        {"drivers": [{"variable": "tasmax"} | driver]},
        historical=(2000, 2010),
        thresholds_from="observations",
    )
    assert result["frequency_observed"].count() >= 12
    np.testing.assert_array_equal(result["frequency_by_member"][0], result["frequency_observed"])


def test_close_values_of_a_continuous_variable_are_no_ties(rng):
    tas = rng.normal(300, 0.3, (20_000, 200)).astype("f4")
    found = pooled_threshold([tas], len(tas), 0.1, True).exceeded(tas)
    np.testing.assert_array_equal(found, tas > np.percentile(tas.astype(float), 90, axis=0))
