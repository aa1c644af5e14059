"""Means over time and area, and linear trends."""

import json

import numpy as np
import pytest
import xarray as xr
from arrays import AREAS, MONTH_DAYS
from scipy import signal

from climrepro.core.arrays import mean_of_valid, weighted_mean
from climrepro.core.coordinates import grid_of
from climrepro.core.grids.grid import SERIES, Grid, global_grid
from climrepro.core.grids.regions import region_weights
from climrepro.core.settings import Region
from climrepro.core.time.axis import Axis, full_axis, label
from climrepro.core.time.means import ByYear, LongerSteps, mean_of_seen, season_mean, seen_share, without_cycle
from climrepro.core.time.trends import linear_trend

DAYS = np.tile(MONTH_DAYS, (3, 1))
# Each month's value is its position in the record.
MONTHS = ByYear(np.arange(36.0).reshape(3, 12, 1), DAYS)


@pytest.mark.parametrize(
    ("season", "first"),
    [
        ((12, 1, 2), (11 * 31 + 12 * 31 + 13 * 28) / 90),
        ((10, 11, 12), 10),
        ((2,), 1),
        (tuple(range(1, 13)), np.arange(12) @ MONTH_DAYS / 365),
    ],
)
def test_a_season_weighs_months_by_length_and_belongs_to_its_first(season, first):
    expected = first + np.array([0, 12, np.nan if season[0] == 12 else 24])
    np.testing.assert_allclose(season_mean(MONTHS, season)[:, 0], expected)


def test_a_season_needs_all_its_months_unless_only_the_seen_are_asked_for():
    values = np.where(MONTHS.values == 13, np.nan, MONTHS.values)
    assert np.isnan(season_mean(ByYear(values, DAYS), (1, 2, 3))[:, 0]).tolist() == [False, True, False]
    assert mean_of_seen(values[1, :4], MONTH_DAYS[:4]) == pytest.approx((12 * 31 + 14 * 31 + 15 * 30) / 92)
    for least, share in ((2, 62 / 90), (3, np.nan), (12, np.nan)):
        np.testing.assert_allclose(seen_share(~np.isnan(values), DAYS, (1, 2, 3), least)[:, 0], [1, share, 1])


def test_the_cycle_is_that_of_the_reference():
    np.testing.assert_array_equal(without_cycle(MONTHS.values)[:, 5, 0], [-12, 0, 12])
    np.testing.assert_array_equal(without_cycle(MONTHS.values, MONTHS.values[:2])[:, 5, 0], [-6, 6, 18])


@pytest.mark.parametrize(("calendar", "days"), [("proleptic_gregorian", 29), ("noleap", 28), ("360_day", 30)])
def test_february_has_its_calendars_length(calendar, days):
    axis = full_axis("day", 2000 * 12 + 1, 2000 * 12 + 1, calendar)
    assert label("day", axis.keys[-1]) == f"2000-02-{days}"
    assert Axis("month", np.array([2000 * 12 + 1]), calendar).days.tolist() == [days]


@pytest.mark.parametrize("block", [1, 45, 1000])
@pytest.mark.parametrize(("step", "frequency"), [("month", "MS"), ("year", "YS")])
def test_means_of_blocks_equal_xarrays_and_need_every_day(rng, block, step, frequency):
    days = xr.DataArray(rng.standard_normal(731), {"time": xr.date_range("2000", "2001-12-31")})
    days[400] = np.nan
    kept = days.notnull().values
    whole = full_axis("day", 2000 * 12, 2001 * 12 + 11, "proleptic_gregorian")
    means, values = LongerSteps(Axis("day", whole.keys[kept]), step), days.values[kept]
    found = np.concatenate([means.add(start, values[start : start + block]) for start in range(0, 730, block)])
    np.testing.assert_allclose(found, days.resample(time=frequency).mean(skipna=False))


def test_means_leave_out_missing_values_and_their_weights():
    values = np.array([[1, 2, np.nan], [np.nan] * 3, [3, 8, np.nan]])
    np.testing.assert_allclose(weighted_mean(values, np.array([1, 3, 5])), [7 / 4, np.nan, 27 / 4])
    np.testing.assert_allclose(mean_of_valid(values), [2, 5, np.nan])


def test_a_linear_trend_equals_scipys_and_skips_gaps(rng):
    values = rng.standard_normal((30, 3)) + np.outer(np.arange(30), [1, -2, 0.1]) + 5
    np.testing.assert_allclose(linear_trend(values), values - signal.detrend(values, axis=0) - values.mean(axis=0))
    values[:7, 1] = np.nan
    line = np.polyval(np.polyfit(np.arange(7, 30), values[7:, 1], 1), np.arange(7, 30))
    np.testing.assert_allclose(linear_trend(values)[7:, 1], line - line.mean(), atol=1e-12)


@pytest.mark.parametrize("west", [0, -180])
def test_a_box_across_the_meridian_weighs_its_exact_area(west):
    array = xr.DataArray(AREAS, {"lat": np.arange(-75, 90, 30), "lon": west + np.arange(22.5, 360, 45)})
    grid = grid_of(array, "tas", array)[0]
    np.testing.assert_allclose(region_weights(grid, None), AREAS.ravel())
    weights = region_weights(grid, Region(lat=(10, 45), lon=(-15, 45))).reshape(AREAS.shape)
    expected = np.zeros(AREAS.shape)
    columns = [7, 0] if west == 0 else [3, 4]
    expected[3:5, columns] = np.outer(np.diff(np.sin(np.radians([10, 30, 45]))) / 2, [15 / 360, 45 / 360])
    np.testing.assert_allclose(weights, expected, atol=1e-15)


def test_a_polygon_weighs_its_area_within_each_cell(tmp_path):
    corners = [[0, 60], [45, 60], [45, 75], [0, 75], [0, 60]]
    (path := tmp_path / "arctic.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    weights = region_weights(global_grid(30), Region(file=str(path))).reshape(6, 12)
    expected = np.zeros((6, 12))
    expected[5, :2] = np.diff(np.sin(np.radians([60, 75]))) / 2 * np.array([30, 15]) / 360
    np.testing.assert_allclose(weights, expected, rtol=1e-6)


def test_points_weigh_alike_and_a_series_stands_for_any_region():
    points = Grid("points", np.array([40.0, 40, 70]), np.array([355.0, 20, 0]), names=("a", "b", "c"))
    assert region_weights(points, Region(lat=(30, 80), lon=(-10, 10))).tolist() == [1, 0, 1]
    assert region_weights(points, Region(locations="B")).tolist() == [0, 1, 0]
    assert region_weights(SERIES, Region(lat=(30, 80))).tolist() == [1]
