"""Ties may mask a cell, but never take some of its days out of a frequency."""

import numpy as np
import pytest
import xarray as xr
from arrays import ensemble_of

from climrepro import compound, notes_of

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
