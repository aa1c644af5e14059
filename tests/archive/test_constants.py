"""A cell holds a constant in place of a fill value only if it never changes in the years that are read."""

import numpy as np
import pytest
import xarray as xr
from support import holdings, write_cmip

import climrepro
from climrepro.archive.reduce import ingest
from climrepro.archive.reduce.cache import open_cached
from climrepro.core.requests import Request

FLOOR = 12.5


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(ingest, "BLOCK_VALUES", 2000)


def soil(rng, steps):
    """The first column is sea."""
    values = (20 + 3 * rng.random((steps, 6, 12))).astype("f4")
    values[..., 0] = 0
    return values


def write(folder, values, first_year=2000, member=1, **options):
    return write_cmip(folder, "mrsos", values, first_year, member=f"r{member}i1p1f1", units="kg m-2", **options)


def without_sea(values):
    return np.where(np.arange(12) == 0, np.nan, values)


@pytest.mark.parametrize("years_a_file", [1, 5])
@pytest.mark.parametrize("floor", [0, FLOOR])
def test_soil_that_leaves_its_floor_only_once_is_kept(tmp_path, rng, read, years_a_file, floor):
    values = soil(rng, 60)
    values[:-1, 2, 3] = floor
    for year in range(0, 5, years_a_file):
        write(tmp_path, values[12 * year : 12 * (year + years_a_file)], 2000 + year)
    field = read(tmp_path / "*.nc", "mrsos")
    np.testing.assert_array_equal(field.read(), without_sea(values))
    assert "6 cells that never change" in field.attrs["said"]


@pytest.mark.parametrize(("variable", "units", "rest"), [("mrsos", "kg m-2", FLOOR), ("tos", "degC", 0)])
def test_days_that_stand_still_for_most_of_each_year_are_kept(tmp_path, rng, read, variable, units, rest):
    values = 1 + soil(rng, 23 * 365)
    values[:, :, 0] += rng.random((len(values), 6))
    values[abs(np.arange(len(values)) % 365 - 180) > 5, 2, 3] = rest
    path = write_cmip(tmp_path, variable, values, step="day", units=units, calendar="noleap")
    assert not np.isnan(read(path, variable, "day").read()).any()


def test_a_request_has_the_same_mask_alone_and_beside_a_longer_one(tmp_path, rng):
    values = soil(rng, 60)
    values[:24, 2, 3] = FLOOR
    (model,) = holdings(write(tmp_path, values))
    tasks = [model.task("", Request("mrsos", "month", (2000, last)), "r1i1p1f1", None) for last in (2001, 2004)]
    alone, short, long = (tmp_path / name for name in ("alone", "short", "long"))
    ingest.ingest(tasks[:1], [alone])
    ingest.ingest(tasks, [short, long])
    np.testing.assert_array_equal(open_cached(short).read(), open_cached(alone).read())
    assert [np.isnan(open_cached(path).read(0, 2, 3)) for path in (short, long)] == [True, False]


@pytest.mark.parametrize(("grid", "cell"), [(None, (2, 3)), (60, (1, 1))])
def test_a_cell_that_never_changes_in_one_member_is_masked_in_all(tmp_path, rng, grid, cell):
    """Else a coarse cell would be the mean of other cells in that member, and far from the others."""
    for member in (1, 2, 3):
        values = soil(rng, 24)
        values[:, 2, 3] = 300 + (member != 2) * rng.random(24)
        write(tmp_path, values, member=member)
    opened = climrepro.open_ensemble(tmp_path / "*.nc", "mrsos", grid=grid)
    missing = opened.isnull().to_numpy()
    assert (missing == missing[0, 0]).all()
    assert opened.max() < 23
    assert opened[1, 5, *cell].isnull()
    assert missing[0, 0].sum() <= (2 if grid else 7)
    assert any("in only some members" in note.detail for note in climrepro.notes_of(opened))


def test_a_member_that_stands_still_over_a_continent_is_refused(tmp_path, rng):
    for member in (1, 2, 3):
        values = soil(rng, 24)
        if member == 2:
            values[:, :, 1:4] = values[0, :, 1:4]
        write(tmp_path, values, member=member)
    with pytest.raises(
        climrepro.DataError, match=r"in other cells in r2i1p1f1 .* 18 in all.* `exclude: \['r2i1p1f1'\]`"
    ):
        climrepro.open_ensemble(tmp_path / "*.nc", "mrsos")


def test_global_means_of_different_areas_are_refused(tmp_path, rng):
    for member in (1, 2):
        values = soil(rng, 24)
        values[:, 2, 3] = 300 + (member != 2) * rng.random(24)
        write(tmp_path, values, member=member)
    with pytest.raises(climrepro.DataError, match=r"in r2i1p1f1 .* global means cover different areas"):
        climrepro.open_ensemble(tmp_path / "*.nc", "mrsos", grid="mean")


@pytest.mark.parametrize("grid", [None, 60, "mean"])
def test_members_may_mark_the_sea_in_different_ways(tmp_path, rng, grid):
    values = soil(rng, 24)
    write(tmp_path, values)
    write(tmp_path, without_sea(values), member=2)
    opened = climrepro.open_ensemble(tmp_path / "*.nc", "mrsos", grid=grid)
    np.testing.assert_array_equal(opened[0], opened[1])
    assert opened.count() == 2 * 24 * {None: 66, 60: 18, "mean": 1}[grid]


@pytest.mark.parametrize("gap", [slice(0, 1), slice(7, 8), slice(0, 24), slice(24, 48)])
def test_land_is_found_where_it_is_missing_in_some_steps(tmp_path, rng, read, gap):
    values = soil(rng, 48)
    values[gap, :, 0] = np.nan
    for first in (0, 24):
        write_cmip(tmp_path, "tos", values[first : first + 24], 2000 + first // 12, units="degC")
    np.testing.assert_allclose(read(tmp_path / "*.nc", "tos").read(), without_sea(values) + 273.15, rtol=1e-6)


def test_a_zero_that_was_observed_once_is_kept(tmp_path, rng, read):
    values = soil(rng, 48)
    values[1:, 2, 3], values[0, 2, 3] = np.nan, 0
    field = read(write_cmip(tmp_path, "tos", values, units="degC"), "tos", observed=True)
    assert field.read(0, 2, 3) == pytest.approx(273.15)


@pytest.mark.parametrize(
    ("variable", "units", "fill", "offset"), [("tos", "degC", 0, 273.15), ("mrsos", "kg m-2", 90, 0)]
)
def test_a_constant_is_found_in_files_that_are_packed_one_by_one(tmp_path, rng, read, variable, units, fill, offset):
    values = soil(rng, 48)
    values[..., 0] = fill
    for year in range(4):
        path = write_cmip(tmp_path, variable, values[12 * year : 12 * year + 12], 2000 + year, units=units)
        packing = {"dtype": "i2", "scale_factor": 0.0041, "add_offset": 20.3 + year, "_FillValue": -32767}
        xr.load_dataset(path, decode_times=False).drop_encoding().to_netcdf(path, encoding={variable: packing})
    np.testing.assert_allclose(read(tmp_path / "*.nc", variable).read(), without_sea(values) + offset, atol=0.003)


def test_soil_a_hair_below_zero_is_dry_and_not_missing(tmp_path, rng, read):
    values = soil(rng, 24)
    values[5, 2, 3] = -1e-6
    field = read(write(tmp_path, values), "mrsos")
    assert field.read(5, 2, 3) == 0
    assert "negative soil moisture was masked" not in field.attrs["said"]


@pytest.mark.parametrize("jump", [0, 5])
def test_the_step_at_the_splice_is_that_of_the_soil_alone(tmp_path, rng, read, jump):
    values = soil(rng, 480)
    write(tmp_path, values[:240], 1995)
    write(tmp_path, without_sea(values[240:]) + jump, 2015, experiment="ssp585")
    if jump:
        with pytest.raises(climrepro.DataError, match=r"jumps by (4\.9|5)"):
            read(tmp_path / "*.nc", "mrsos")
    else:
        np.testing.assert_array_equal(read(tmp_path / "*.nc", "mrsos").read(), without_sea(values))
