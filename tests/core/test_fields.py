"""A caller's array as a checked field."""

import numpy as np
import pytest
import xarray as xr
from arrays import LAT, LON, SHAPE, ensemble_of

from climrepro import DataError
from climrepro.core import fields
from climrepro.core.coordinates import array_coordinates, dates_of, levels_of
from climrepro.core.fields import field_of
from climrepro.core.requests import Request
from climrepro.core.results import Table


@pytest.fixture
def months(rng):
    return ensemble_of(rng.standard_normal((2, 36, *SHAPE)), 2000, "month")


@pytest.mark.parametrize("lazy", [False, True])
def test_any_order_is_read_from_south_to_north_and_west_to_east(months, lazy):
    shuffled = months.isel(lat=slice(None, None, -1)).roll(lon=3, roll_coords=True).transpose("lon", "time", "lat", ...)
    field = field_of(shuffled.chunk(lat=2) if lazy else shuffled, "tas")
    np.testing.assert_array_equal(np.r_[field.grid.lat, field.grid.lon], np.r_[LAT, LON])
    np.testing.assert_array_equal(field.read(1, slice(3, 9), slice(1, 3)), months[1, 3:9, 1:3])


@pytest.mark.parametrize("use_cftime", [False, True])
@pytest.mark.parametrize(
    ("frequency", "step", "days"),
    [("YS", "year", [366, 365]), ("YE", "year", [366, 365]), ("ME", "month", [31, 29]), ("D", "day", [1, 1])],
)
def test_the_step_follows_from_the_dates(frequency, step, days, use_cftime):
    time = xr.date_range("2000", periods=2, freq=frequency, use_cftime=use_cftime)
    axis = field_of(xr.DataArray([1, 2], {"time": time}), "tas").axis
    assert (axis.step, axis.days.tolist(), axis.years[0]) == (step, days, 2000)


def test_dates_lie_in_the_middle_of_their_steps(months):
    dates = xr.DataArray(dates_of(field_of(months, "tas").axis))
    assert dates.dt.strftime("%F %H").values[:2].tolist() == ["2000-01-16 12", "2000-02-15 00"]


def test_months_that_the_field_lacks_are_missing(months):
    values, days = field_of(months.drop_isel(time=[0, 14]), "tas").by_year(1, (1999, 2001))
    expected = np.concatenate([np.full((12, 48), np.nan), months.values[1, :24].reshape(24, 48)])
    expected[[12, 26]] = np.nan
    np.testing.assert_array_equal(values.reshape(36, 48), expected)
    assert days.sum(axis=1).tolist() == [365] * 3


def test_longer_steps_are_read_in_blocks(months, monkeypatch):
    monkeypatch.setattr(fields, "_BLOCK_VALUES", 5 * 48)
    days = months["time"].dt.days_in_month
    expected = (months * days).groupby("time.year").sum() / 365
    found = field_of(months, "tas").in_steps("year").read(1, slice(1, 3))
    np.testing.assert_allclose(found, expected.transpose("member", "year", ...)[1, 1:])


def test_cell_edges_come_from_bounds_and_travel_with_an_array():
    edges = np.array([[-90.0, -10], [-10, 20], [20, 90]])
    array = ensemble_of(np.zeros((1, 2, 3, 4)), 2000, lat=edges.mean(axis=1))
    grid = field_of(array.to_dataset().assign(lat_bnds=(("lat", "bnds"), edges)), "tas").grid
    np.testing.assert_array_equal(grid.lat_bounds, edges)
    assert field_of(array.assign_coords(array_coordinates(grid)), "tas").grid == grid


def test_levels_need_to_be_pressures(months):
    levels = months.expand_dims(plev=[850.0, 500])
    with pytest.raises(DataError, match="no pressures in Pa"):
        levels_of(levels, "ta")
    levels["plev"].attrs["units"] = "hPa"
    assert levels_of(levels, "ta").tolist() == pytest.approx([85_000, 50_000])
    with pytest.raises(DataError, match="Select a level"):
        field_of(levels, "ta").reduced(Request("ta", "month"))


def with_a_missing_date(array):
    time = xr.date_range("2000", periods=36, freq="MS").values.copy()
    time[0] = np.datetime64("NaT", "ns")
    return array.assign_coords(time=time)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: a.isel(time=slice(None, None, -1)), "'time' of tas must rise"),
        (lambda a: a.assign_coords(time=xr.date_range("2000", periods=36, freq="6h")), "at most one step a day"),
        (lambda a: a.assign_coords(time=np.arange(36)), "dates along 'time', or whole numbers along 'year'"),
        (lambda a: a.rename(time="year").drop_vars("year"), "whole numbers along 'year'"),
        (with_a_missing_date, "'time' of tas has a missing date"),
        (lambda a: a.isel(lon=0), "needs the dimension 'lon'"),
        (lambda a: a.drop_vars("lat"), "'lat', with degrees as its coordinate"),
        (lambda a: a.assign_coords(lat=2 * LAT), "beyond the poles"),
        (lambda a: a.assign_coords(member=["r1", "r1"]), "repeats a label along 'member'"),
        (lambda a: a.isel(time=slice(0)), "holds no numbers"),
        (lambda a: a.isel(lat=slice(0)), "holds no numbers"),
        (lambda a: a.astype(str), "holds no numbers"),
    ],
)
def test_errors_name_what_is_wrong(months, spoil, message):
    with pytest.raises(DataError, match=message):
        field_of(spoil(months), "tas")


def test_a_table_takes_prefixed_variables_first_and_skips_other_datasets():
    dataset = xr.Dataset({"own_a": ("n", [1, 2]), "a": 9, "b": 3}, attrs={"c": "text"})
    rows = Table("own_a", "c a b absent", "own_").rows([dataset, xr.Dataset({"a": 1})])
    assert rows.to_dict("list") == {"c": ["text"] * 2, "a": [1, 2], "b": [3, 3]}
