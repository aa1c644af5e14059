"""Each kind of defect is repaired and recorded, or refused with its cause."""

import netCDF4
import numpy as np
import pytest
from support import centres, step_bounds, warm, write_cmip, write_raw

from climrepro.core.errors import DataError


def without_bounds(file):
    file["time"].delncattr("bounds")
    file.renameVariable("time_bnds", "unrelated")


def test_end_stamps_without_bounds_follow_the_name_or_are_refused(tmp_path, rng, read):
    def spoil(file):
        file["time"][:] = file["time_bnds"][:, 1]
        without_bounds(file)

    values = warm(rng, 24)
    path = write_cmip(tmp_path, "tas", values, edit=spoil)
    field = read(path)
    np.testing.assert_array_equal(field.read(), values)
    assert "a month off" in field.attrs["said"]
    with pytest.raises(DataError, match="start or its end"):
        read(path.rename(tmp_path / "plain.nc"))


def test_an_axis_a_month_early_is_moved_only_if_both_ends_agree(tmp_path, rng, read):
    values = warm(rng, 36)
    name = "tas_Amon_M_historical_r1i1p1f1_gn_185001-185212.nc"
    np.testing.assert_array_equal(
        read(write_raw(tmp_path / "a" / name, "tas", values, 1849, first_month=12)).read(), values
    )
    with pytest.raises(DataError, match="missing for all or part of 1852"):
        read(write_raw(tmp_path / "b" / name, "tas", values[:-1], 1849, first_month=12))


@pytest.mark.parametrize("calendar", ["noleap", "360_day", "standard", "proleptic_gregorian", "julian", "all_leap"])
def test_annual_means_weigh_months_by_the_calendar_not_the_bounds(tmp_path, rng, read, calendar):
    def narrow(file):
        file["time_bnds"][:] = file["time"][:][:, None] + np.array([-10, 10])

    values = warm(rng, 24)
    write_cmip(tmp_path, "tas", values, calendar=calendar, edit=narrow)
    days = np.diff(step_bounds(2000, 24, calendar=calendar)).reshape(2, 12, 1, 1)
    expected = (values.reshape(2, 12, 4, 6) * days).sum(axis=1) / days.sum(axis=1)
    np.testing.assert_allclose(read(tmp_path / "*.nc", step="year").read(), expected, atol=1e-4)


def test_daily_data_give_monthly_means_and_a_lost_day_is_a_gap(tmp_path, rng, read):
    values = warm(rng, 365)
    write_cmip(tmp_path / "a", "tas", values, step="day")
    np.testing.assert_allclose(read(tmp_path / "a/*.nc").read()[1], values[31:59].mean(axis=0), atol=1e-4)
    write_cmip(tmp_path / "b", "tas", values[:-1], step="day")
    with pytest.raises(DataError, match="missing for all or part of 2000"):
        read(tmp_path / "b/*.nc")


def test_copies_count_once_and_unequal_ones_matter_only_where_used(tmp_path, rng, read):
    values = warm(rng, 48)
    write_cmip(tmp_path, "tas", values)
    write_cmip(tmp_path, "tas", values[:24])
    field = read(tmp_path / "*.nc")
    np.testing.assert_array_equal(field.read(), values)
    assert "equal copies of steps in 2000-2001" in field.attrs["said"]
    other = write_cmip(tmp_path, "tas", values[:1], 2003, first_month=12)
    assert len(read(tmp_path / "*.nc", years=(2000, 2002)).read()) == 36
    with pytest.raises(DataError, match=f"{other.name}.*two different copies of 2003-12.*Remove"):
        read(tmp_path / "*.nc")


def test_steps_that_run_backwards(tmp_path, rng, read):
    def reverse(file):
        for name in ("time", "time_bnds", "tas"):
            file[name][:] = file[name][::-1]

    values = warm(rng, 24)
    np.testing.assert_array_equal(read(write_cmip(tmp_path, "tas", values, edit=reverse)).read(), values)


def test_a_december_start_counts_only_whole_years(tmp_path, rng, read):
    values = warm(rng, 25)
    field = read(write_cmip(tmp_path, "tas", values, 1859, first_month=12, calendar="360_day"), step="year")
    assert list(field.axis.years) == [1860, 1861]
    np.testing.assert_allclose(field.read()[0], values[1:13].mean(axis=0), atol=1e-4)


def test_gaps_are_named_as_year_ranges(tmp_path, rng, read):
    for first in (1900, 1920, 1931):
        write_cmip(tmp_path, "tas", warm(rng, 120), first)
    with pytest.raises(DataError, match=r"r1i1p1f1.*1910-1919, 1930\. Add the data"):
        read(tmp_path / "*.nc")


@pytest.mark.parametrize("first_year", [1, 2299, 5201])
def test_years_beyond_nanosecond_dates(tmp_path, rng, read, first_year):
    field = read(write_cmip(tmp_path, "tas", warm(rng, 24), first_year, calendar="proleptic_gregorian"))
    assert list(np.unique(field.axis.years)) == [first_year, first_year + 1]


MIDDLES = step_bounds(1850, 24).mean(axis=1)


@pytest.mark.parametrize(
    ("units", "calendar", "stamps"),
    [
        ("days since 0001-01", "noleap", MIDDLES + 1849 * 365),
        ("days since 0000-01-01 00:00:00", "standard", MIDDLES + 1850 * 365.2425 + 2),
        ("days since 1850-01-01-00-00-00", "noleap", MIDDLES),
        ("months since 1850-01-01", "standard", np.arange(24) + 0.5),
        ("day as %Y%m%d.%f", "standard", 18500116.5 + np.arange(24) // 12 * 10000 + np.arange(24) % 12 * 100),
    ],
)
def test_known_odd_time_units(tmp_path, rng, read, units, calendar, stamps):
    def spoil(file):
        without_bounds(file)
        file["time"].setncatts({"units": units, "calendar": calendar})
        file["time"][:] = stamps

    values = warm(rng, 24)
    field = read(write_cmip(tmp_path, "tas", values, 1850, edit=spoil))
    np.testing.assert_array_equal(field.read(), values)
    assert units in field.attrs["said"]


def test_unknown_time_units_and_odd_steps_are_refused(tmp_path, rng, read):
    path = write_cmip(tmp_path / "a", "tas", warm(rng, 24), edit=lambda file: file["time"].setncattr("units", "ticks"))
    with pytest.raises(DataError, match=f"{path.name}.*'ticks'. cannot be read"):
        read(path)
    hourly = write_raw(
        tmp_path / "b.nc",
        "tas",
        warm(rng, 99),
        step="day",
        edit=lambda f: f["time"].setncattr("units", "minutes since 2000-01-01"),
    )
    with pytest.raises(DataError, match="Only steps of a year"):
        read(hourly)


def test_an_undeclared_noleap_calendar_does_not_drift(tmp_path, rng, read):
    def spoil(file):
        without_bounds(file)
        file["time"].delncattr("calendar")

    values = warm(rng, 150 * 12, 2, 2)
    np.testing.assert_array_equal(read(write_cmip(tmp_path, "tas", values, 1850, edit=spoil)).read(), values)


def test_a_cell_missing_one_month_has_no_annual_mean(tmp_path, rng, read):
    values = warm(rng, 24)
    values[3, 1, 1] = np.nan
    path = write_cmip(tmp_path, "tas", values)
    assert np.argwhere(np.isnan(read(path, step="year").read())).tolist() == [[0, 1, 1]]
    with pytest.raises(DataError, match="would bias its global mean"):
        read(path, space="mean")


def test_grids_that_differ_by_rounding_or_direction_join_and_others_do_not(tmp_path, rng, read):
    values, (lat, lon) = warm(rng, 36), centres(4, 6)
    write_cmip(tmp_path, "tas", values[:12], 2000)
    write_cmip(tmp_path, "tas", values[12:24], 2001, lat=lat + 1e-3)
    write_cmip(tmp_path, "tas", np.roll(values[24:, ::-1], 3, axis=2), 2002, lat=lat[::-1], lon=lon - 180)
    np.testing.assert_array_equal(read(tmp_path / "*.nc").read(), values)
    write_cmip(tmp_path, "tas", values[:12], 2003, lat=lat + 1)
    with pytest.raises(DataError, match="on another grid"):
        read(tmp_path / "*.nc")


@pytest.mark.parametrize("ends", [(-100, 100), (-80, 80)])
def test_bad_bounds_are_mended_so_that_areas_fill_the_sphere(tmp_path, rng, read, ends):
    def spoil(file):
        bounds = file["lat"][:][:, None] + np.array([-22.5, 22.5])
        bounds[0, 0], bounds[-1, 1] = ends
        file.createVariable("lat_bnds", "f8", ("lat", "bnds"))[:] = bounds

    field = read(write_cmip(tmp_path, "tas", warm(rng, 12), edit=spoil))
    assert field.grid.areas.sum() == pytest.approx(1)
    assert "latitude bounds" in field.attrs["said"]


def test_a_repeated_seam_column_counts_once(tmp_path, rng, read):
    values = warm(rng, 12)
    plain = read(write_cmip(tmp_path / "a", "tas", values, lon=np.arange(6) * 60), space="mean")
    cyclic = read(
        write_cmip(tmp_path / "b", "tas", values[..., [0, 1, 2, 3, 4, 5, 0]], lon=np.arange(7) * 60), space="mean"
    )
    np.testing.assert_allclose(cyclic.read(), plain.read(), atol=1e-4)


def test_a_regional_grid_has_no_global_mean(tmp_path, rng, read):
    path = write_cmip(tmp_path, "tas", warm(rng, 12), lat=np.arange(40.0, 44), lon=np.arange(-2.0, 4))
    with pytest.raises(DataError, match="no global mean"):
        read(path, space="mean")
    assert read(path, space="mean", partial_coverage=True).read() == pytest.approx(280, abs=1)


def test_levels_match_despite_noise_and_are_never_extrapolated(tmp_path, rng, read):
    values = 250 + rng.standard_normal((12, 3, 4, 6)).astype("f4")
    path = write_cmip(tmp_path, "ta", values, levels=[85_000.00000001, 69_999.999, 50_000])
    np.testing.assert_array_equal(read(path, "ta", levels=(70_000.0, 85_000.0)).read(), values[:, [1, 0]])
    with pytest.raises(DataError, match="without 925 hPa"):
        read(path, "ta", levels=(92_500.0,))


@pytest.mark.parametrize(
    ("variable", "units", "typical", "fill", "offset"),
    [
        ("tos", "K", 290, 273.15, 0),
        ("tos", "K", 290, 0, 0),
        ("tos", "degC", 15, 0, 273.15),
        ("tos", "degC", 15, -1000, 273.15),
        ("mrsos", "kg m-2", 30, -9999, 0),
        ("mrso", "kg m-2", 500, 0, 0),
        ("mrso", "kg m-2", 500, 3000, 0),
        ("hus", "1", 0.01, 1e4, 0),
        ("tas", "K", 280, 9.96921e36, 0),
    ],
)
def test_undeclared_fill_is_masked_before_conversion(tmp_path, rng, read, variable, units, typical, fill, offset):
    values = typical * (1 + 0.003 * rng.standard_normal((24, 4, 6)))
    land = np.zeros((4, 6), dtype=bool)
    land[1:3, 2] = True
    field = read(write_cmip(tmp_path, variable, np.where(land, fill, values), units=units, fill=False), variable)
    np.testing.assert_allclose(field.read(), np.where(land, np.nan, values + offset), rtol=1e-6)
    assert "masked" in field.attrs["said"]


def test_a_sea_that_touches_or_stays_at_freezing_is_kept(tmp_path, rng, read):
    values = warm(rng, 24)
    values[:5, 1, 1], values[:, 0] = 273.15, 271.35
    np.testing.assert_array_equal(read(write_cmip(tmp_path, "tos", values), "tos").read(), values)


def test_fractions_labelled_percent_are_rescaled_only_on_the_globe(tmp_path, rng, read):
    values = rng.uniform(0, 1, (12, 4, 6))
    np.testing.assert_allclose(read(write_cmip(tmp_path / "a", "clt", values), "clt").read(), 100 * values, rtol=1e-6)
    desert = write_cmip(tmp_path / "b", "clt", values, lat=np.arange(20.0, 24), lon=np.arange(6.0))
    np.testing.assert_allclose(read(desert, "clt").read(), values, rtol=1e-6)


def test_temperature_units_are_judged_file_by_file(tmp_path, rng, read):
    values = warm(rng, 36)
    write_cmip(tmp_path, "tos", values[:12] - 273.15, 2000, units="degC")
    write_cmip(tmp_path, "tos", values[12:24], 2001, units="degC")
    write_cmip(tmp_path, "tos", values[24:], 2002)
    field = read(tmp_path / "*.nc", "tos")
    np.testing.assert_allclose(field.read(), values, atol=1e-4)
    assert "the values are kelvin" in field.attrs["said"]


def test_celsius_labelled_kelvin_is_refused_until_the_config_says_so(tmp_path, rng, read):
    values = warm(rng, 12) + 8
    path = write_cmip(tmp_path, "tas", values - 273.15)
    with pytest.raises(DataError, match=r"outside the possible 150 to 350.*units: \{tas"):
        read(path)
    np.testing.assert_allclose(read(path, units={"tas": "degC"}).read(), values, atol=1e-4)


@pytest.mark.parametrize("units", ["K", "degC"])
def test_anomalies_get_no_offset(tmp_path, rng, read, units):
    values = warm(rng, 12) - 280
    field = read(write_cmip(tmp_path, "tas", values, units=units))
    assert field.anomaly
    np.testing.assert_array_equal(field.read(), values)


@pytest.mark.parametrize("units", ["furlongs per fortnight", "blorp"])
def test_unknown_units(tmp_path, rng, read, units):
    with pytest.raises(DataError, match=r"tas_Amon.*units.*State the true units"):
        read(write_cmip(tmp_path, "tas", warm(rng, 12), units=units))


@pytest.mark.parametrize(("variable", "typical"), [("pr", 3e-8), ("pr", 3.0), ("mrso", 5.0), ("rlut", -240)])
def test_a_wrong_scale_or_sign_is_refused(tmp_path, rng, read, variable, typical):
    with pytest.raises(DataError, match="outside the possible"):
        read(write_cmip(tmp_path, variable, typical * warm(rng, 12) / 280), variable)


@pytest.mark.parametrize(
    ("variable", "scale", "blank"), [("tas", 1, 0), ("tas", 1, np.nan), ("mrso", 2, 0), ("pr", 1e-7, 0)]
)
def test_a_blank_month_is_refused_only_where_used(tmp_path, rng, read, variable, scale, blank):
    values = scale * warm(rng, 48)
    values[36] = blank
    path = write_cmip(tmp_path, variable, values)
    with pytest.raises(DataError, match="2003-01"):
        read(path, variable)
    assert len(read(path, variable, years=(2000, 2002)).read()) == 36


def test_negative_rain(tmp_path, rng, read):
    values = warm(rng, 12) * 1e-7
    values[2, 1, 1] = -1e-12
    assert read(write_cmip(tmp_path, "pr", values), "pr").read().min() == 0
    values[2, 1, 1] = -1e-4
    with pytest.raises(DataError, match="2000-03"):
        read(write_cmip(tmp_path, "pr", values), "pr")


@pytest.mark.parametrize("jump", [0, 50])
def test_a_step_in_soil_moisture_at_the_splice(tmp_path, rng, read, jump):
    write_cmip(tmp_path, "mrso", warm(rng, 240), 1995)
    write_cmip(tmp_path, "mrso", warm(rng, 240) + jump, 2015, experiment="ssp585")
    if jump:
        with pytest.raises(DataError, match="jumps by"):
            read(tmp_path / "*.nc", "mrso")
    else:
        assert len(read(tmp_path / "*.nc", "mrso").read()) == 480


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"])
@pytest.mark.parametrize("kept", [0, 0.5, -8])
def test_truncated_and_empty_files(tmp_path, rng, read, format, kept):
    path = write_cmip(tmp_path, "tas", warm(rng, 120) - 280, format=format)
    content = path.read_bytes()
    path.write_bytes(content[: kept if kept < 0 else int(kept * len(content))])
    with pytest.raises(DataError, match=f"{path.name}.*(truncated|empty).*again"):
        read(path)


def test_a_damaged_chunk_and_a_broken_link(tmp_path, rng, read):
    path = write_cmip(tmp_path, "tas", warm(rng, 24, 30, 40), zlib=True, chunksizes=(1, 30, 40))
    content = bytearray(path.read_bytes())
    content[-3000:-2900] = bytes(100)
    path.write_bytes(content)
    with pytest.raises(DataError, match="damaged"):
        read(path)
    path.unlink()
    path.symlink_to("nowhere")
    with pytest.raises(DataError, match="link to nothing"):
        read(tmp_path / "*.nc")


def test_an_absurd_header_is_refused_before_anything_is_read(tmp_path, read):
    with netCDF4.Dataset(tmp_path / "huge.nc", "w") as file:
        for name, size in (("time", 12), ("lat", 10**6), ("lon", 10**6)):
            file.createDimension(name, size)
            file.createVariable(name, "f8", (name,))
        file.createVariable("tas", "f4", ("time", "lat", "lon"), chunksizes=(1, 100, 100))
    with pytest.raises(DataError, match="1,000,000,000,000 values in one time step; the limit"):
        read(tmp_path / "huge.nc")
