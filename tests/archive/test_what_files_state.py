"""What a NetCDF file states about its values, its grid and its steps is obeyed."""

import warnings

import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import step_bounds, warm, write_cmip, write_raw

import climrepro
from climrepro.archive.read import blocks
from climrepro.archive.read.encoding import Encoding
from climrepro.core.errors import DataError


@st.composite
def encodings(draw):
    """A type, and attributes as CF allows them: fill values and ranges are of that type."""
    dtype = np.dtype(draw(st.sampled_from(["i1", "u1", "i2", "u2", "i4", "f4", "f8"])))
    some = st.sampled_from([0, 3, 100, 127] + [-1, -100] * (dtype.kind != "u")).map(dtype.type)
    options = {
        "_FillValue": some,
        "missing_value": st.lists(some, min_size=1, max_size=2).map(np.array),
        "scale_factor": st.sampled_from([0.5, -2.0, np.float32(0.25)]),
        "add_offset": st.sampled_from([-3.0, 100.0]),
        "_Unsigned": st.sampled_from(["true", "false"]),
    }
    attributes = draw(st.fixed_dictionaries({}, optional=options))
    unsigned = attributes.get("_Unsigned") == "true" and dtype.kind == "i"
    ends = np.array(draw(st.tuples(some, some)))
    ends = ends[np.argsort(ends.view(f"u{dtype.itemsize}") if unsigned else ends)]
    ranges = [{}, {"valid_range": ends}, {"valid_min": ends[0]}, {"valid_max": ends[1]}]
    return dtype, attributes | draw(st.sampled_from(ranges))


@settings(max_examples=300)
@given(encodings(), st.booleans())
def test_every_encoding_gives_what_netcdf4_gives(encoding, filled):
    dtype, attributes = encoding
    stored = np.array([0, 1, 3, 50, 100, 127, -1, -100, -127, netCDF4.default_fillvals[dtype.str[1:]]]).astype(dtype)
    with netCDF4.Dataset("memory", "w", diskless=True) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        file.createDimension("x", stored.size)
        variable = file.createVariable(
            "v", dtype, "x", fill_value=attributes.pop("_FillValue", None if filled else False)
        )
        variable[:] = stored
        variable.setncatts(attributes)
        try:
            expected = np.ma.filled(np.ma.masked_outside(variable[:].astype(float), -1e19, 1e19), np.nan)
        except TypeError:
            return  # netCDF4 itself fails on some unsigned bytes without a fill value.
        np.testing.assert_allclose(Encoding.of(variable).values(stored), expected, rtol=1e-6)


@pytest.mark.parametrize("storage", [{"format": "NETCDF3_CLASSIC"}, {"zlib": True, "chunksizes": (12, 20, 30)}])
def test_unsigned_bytes_and_a_valid_range_reach_the_cache(tmp_path, rng, read, storage):
    counts = rng.integers(100, 250, (12, 20, 30)).astype("u1")
    stated = {"_Unsigned": "true", "scale_factor": 0.15, "add_offset": -3.0, "valid_max": np.uint8(240).view("i1")}
    path = write_raw(
        tmp_path / "a.nc",
        "sst",
        counts.view("i1"),
        units="degC",
        dtype="i1",
        fill=False,
        **storage,
        edit=lambda file: file["sst"].setncatts(stated),
    )
    field = read(path, "tos")
    np.testing.assert_allclose(field.read(), np.where(counts > 240, np.nan, counts * 0.15 + 270.15), atol=1e-4)
    assert "valid range" in field.attrs["said"]


def test_a_range_in_floats_on_packed_integers_is_in_unpacked_units(tmp_path, read):
    stated = {"scale_factor": np.float32(0.01), "add_offset": np.float32(400), "valid_range": np.float32([150, 400])}
    path = write_raw(
        tmp_path / "a.nc",
        "tas",
        np.full((12, 2, 2), -11_000) + np.eye(2),
        dtype="i2",
        fill=False,
        edit=lambda file: file["tas"].setncatts(stated),
    )
    assert read(path).read() == pytest.approx(290, abs=0.02)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
@pytest.mark.parametrize(
    ("step", "units", "stated"),
    [
        ("month", "mm/month", {}),
        ("month", "kg m-2 mon-1", {}),
        ("month", "mm", {"cell_methods": "time: sum"}),
        ("month", "mm", {"long_name": "GPCC Monthly total of precipitation"}),
        ("year", "mm/yr", {}),
        ("day", "mm", {}),
    ],
)
def test_totals_are_spread_over_the_true_length_of_their_step(tmp_path, read, calendar, step, units, stated):
    days = np.diff(step_bounds(2000, 800 if step == "day" else 24, step, calendar))[:, :, None]
    path = write_raw(
        tmp_path / "a.nc",
        "pr",
        3 * days * np.ones((2, 2)),
        step=step,
        calendar=calendar,
        units=units,
        edit=lambda file: file["pr"].setncatts(stated),
    )
    np.testing.assert_allclose(read(path, "pr", years=(2000, 2001)).read() * 86400, 3, rtol=1e-6)


def test_a_monthly_amount_that_may_be_a_daily_mean_is_refused_until_the_config_says(tmp_path, read):
    path = write_raw(tmp_path / "a.nc", "rr", np.full((12, 2, 2), 2.0), units="mm")
    with pytest.raises(DataError, match=r"units: \{pr"):
        read(path, "pr")
    assert read(path, "pr", units={"pr": "mm/day"}).read() * 86400 == pytest.approx(2)


def rotated(folder, names=("rlat", "rlon"), mapping=True, **stated):
    """EURO-CORDEX's pole. Each cell holds 250 plus its true latitude, by the textbook rotation."""
    y, x = np.arange(-10, 10.1, 0.25), np.arange(-10, 10.1, 0.25)
    (north, east), pole = np.radians(np.meshgrid(y, x, indexing="ij")), np.radians(39.25)
    lat = np.degrees(np.arcsin(np.sin(north) * np.sin(pole) + np.cos(north) * np.cos(east) * np.cos(pole)))
    time = xr.date_range("2000", periods=12, freq="MS")
    data = xr.DataArray(250 + lat * np.ones((12, 1, 1)), {"time": time, names[0]: y, names[1]: x}, attrs={"units": "K"})
    data[names[0]].attrs = stated
    data.attrs |= {"grid_mapping": "pole"} if mapping else {}
    about = {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_latitude": 39.25,
        "grid_north_pole_longitude": -162.0,
    }
    xr.Dataset({"tas": data, "pole": ((), 0, about)}).to_netcdf(folder / "rotated.nc")
    return folder / "rotated.nc"


@pytest.mark.parametrize("names", [("rlat", "rlon"), ("lat", "lon")])
def test_rotated_axes_are_put_where_they_lie(tmp_path, names):
    tas = climrepro.open_ensemble(rotated(tmp_path, names, units="degrees"), grid=2).isel(member=0, time=0)
    inside = tas.sel(lat=[45, 51, 57], lon=[13, 19, 23])
    np.testing.assert_allclose(inside - 250, inside["lat"].broadcast_like(inside), atol=0.05)
    assert tas.sel(lat=1, lon=1).isnull()
    assert "conservatively to 1 degree" in str(climrepro.notes_of(climrepro.open_ensemble(tmp_path / "rotated.nc")))


def test_rotated_axes_that_are_unclear_are_refused(tmp_path):
    with pytest.raises(DataError, match="neither a `grid_mapping`"):
        climrepro.open_ensemble(rotated(tmp_path, mapping=False))
    with pytest.raises(DataError, match="Set its `standard_name`"):
        climrepro.open_ensemble(rotated(tmp_path, ("lat", "lon"), units="degrees_north"))


def test_a_projection_in_kilometres(tmp_path):
    """On a sphere's polar stereographic plane, the distance from the pole is 2 R tan(colatitude / 2)."""
    axis = ("y", np.arange(-2000.0, 2001, 25), {"units": "km"})
    lat = 90 - 2 * np.degrees(np.arctan(np.hypot(axis[1], axis[1][:, None]) / 2 / 6371))
    about = {"grid_mapping_name": "polar_stereographic", "latitude_of_projection_origin": 90.0, "earth_radius": 6371e3}
    about |= {"straight_vertical_longitude_from_pole": 0.0, "scale_factor_at_projection_origin": 1.0}
    tas = (("time", "y", "x"), (170 + lat) * np.ones((12, 1, 1)), {"units": "K", "grid_mapping": "crs"})
    coordinates = {"time": xr.date_range("2000", periods=12, freq="MS"), "y": axis, "x": ("x", *axis[1:])}
    xr.Dataset({"tas": tas, "crs": ((), 0, about)}, coordinates).to_netcdf(tmp_path / "a.nc")
    found = climrepro.open_ensemble(tmp_path / "a.nc", grid=4).sel(lat=80, method="nearest")
    np.testing.assert_allclose(found - 170, found["lat"].item(), atol=0.35)


def with_bounds(change):
    def edit(file):
        file["time_bnds"][:] = change(file["time_bnds"][:].copy())
        file["time"][:] = file["time_bnds"][:].mean(axis=1)

    return edit


def test_a_step_of_no_length_moves_no_day(tmp_path, read):
    """CESM stamps a day at its end, and begins each run with a snapshot."""

    def stamped_at_the_end(file):
        bounds = file["time_bnds"][:] - 1
        bounds[0, 0] = bounds[0, 1]
        file["time_bnds"][:], file["time"][:] = bounds, bounds[:, 1]

    values = (250 + (np.arange(730) - 1) % 365 / 10)[:, None, None] + np.eye(2)
    for experiment, first in (("historical", 2004), ("rcp85", 2006)):
        write_cmip(tmp_path, "tas", values, first, step="day", experiment=experiment, edit=stamped_at_the_end)
    field = read(tmp_path / "*.nc", step="day", years=(2004, 2006))
    np.testing.assert_allclose(field.read()[:, 0, 1], np.tile(250 + np.arange(365) / 10, 3), atol=1e-4)
    assert "stands in for 2005-12-31" in field.attrs["said"]


def test_a_year_of_two_months_is_dropped_and_running_means_are_refused(tmp_path, rng, read):
    def late_start(bounds):
        bounds[0, 0] += 304
        return bounds

    values = warm(rng, 10)
    field = read(write_raw(tmp_path / "a.nc", "tas", values, step="year", edit=with_bounds(late_start)))
    assert list(field.axis.years) == list(range(2001, 2010))
    np.testing.assert_array_equal(field.read(), values[1:])
    for step in ("month", "year"):
        widen = with_bounds(lambda bounds: bounds + np.diff(bounds) * [-1, 1])
        with pytest.raises(DataError, match="Running means"):
            read(write_raw(tmp_path / f"{step}.nc", "tas", warm(rng, 24), step=step, edit=widen))


@pytest.mark.parametrize(
    ("shift", "season", "first"),
    [
        ([151, -122], "6 7 8", 2000),
        ([-31, -306], "12 1 2", 1999),
        ([181, 181], "7 8 9 10 11 12 1 2 3 4 5 6", 2000),
        ([30, 0], "", 2000),
    ],
)
def test_one_step_a_year_may_be_a_season(tmp_path, rng, read, shift, season, first):
    path = write_raw(
        tmp_path / "a.nc", "tas", warm(rng, 10), step="year", edit=with_bounds(lambda bounds: bounds + shift)
    )
    field = read(path)
    assert (field.attrs["season"], field.axis.years[0]) == (season, first)
    if season:
        with pytest.raises(DataError, match="not of whole years"):
            read(path, step="year")


def test_the_real_winter_means(real):
    sst = climrepro.open_observations(real / "seasonal/*.nc", "tos")
    assert (sst.attrs["season"], sst.attrs["anomaly"], sst["year"][0]) == ("11 12 1 2 3", 1, 1962)


def celsius(folder, mean, cycle, step="month", shape=(3, 4), **stated):
    count = {"month": 72, "day": 2190, "year": 30}[step]
    season = -cycle * np.cos(2 * np.pi * (np.arange(count) + 0.5) / {"month": 12, "day": 365, "year": 1}[step])
    values = mean + season[:, None, None] + np.random.default_rng(1).standard_normal((count, *shape))
    place = {"lat": 60.0 + np.arange(shape[0]), "lon": 10.0 + np.arange(shape[1])}
    edit = lambda file: file["tas"].setncatts(stated)  # noqa: E731
    return write_raw(folder / "a.nc", "tas", values, step=step, units="degC", **place, edit=edit), values


@pytest.mark.parametrize(
    ("options", "anomaly"),
    [
        ({"mean": 10.5, "cycle": 9, "step": "day"}, False),
        ({"mean": 0.5, "cycle": 12}, False),
        ({"mean": -1, "cycle": 15, "shape": (1, 1), "step": "day"}, False),
        ({"mean": np.array([[-8], [0], [2]]), "cycle": 0, "step": "year"}, False),
        ({"mean": 1.5, "cycle": 0, "step": "year", "units_metadata": "temperature: on_scale"}, False),
        ({"mean": 2, "cycle": 0}, True),
        ({"mean": 0.3, "cycle": 0, "step": "year"}, True),
        ({"mean": 6, "cycle": 0, "long_name": "Temperature Anomaly"}, True),
        ({"mean": 6, "cycle": 0, "units_metadata": "temperature: difference"}, True),
    ],
)
def test_celsius_is_told_from_anomalies(tmp_path, read, options, anomaly):
    path, values = celsius(tmp_path, **options)
    field = read(path, step=options.get("step", "month"))
    np.testing.assert_allclose(field.read(), values + 273.15 * (not anomaly), atol=1e-4)
    assert field.anomaly == anomaly


def test_annual_celsius_near_zero_is_refused_until_the_config_says(tmp_path, read):
    path, values = celsius(tmp_path, 2, 0, "year")
    with pytest.raises(DataError, match="`anomaly: false`"):
        read(path)
    np.testing.assert_allclose(read(path, anomaly=False).read(), values + 273.15, atol=1e-4)


def members_along_a_dimension(path, values, dims=("member", "time", "lat", "lon"), chunks=None, **coordinates):
    sizes = dict(zip(dims, values.shape, strict=True))
    coordinates |= {"time": xr.date_range("2000", periods=sizes["time"], freq="MS")}
    coordinates |= {name: np.arange(sizes[name], dtype=float) for name in ("lat", "lon")}
    encoding = {"tas": {"zlib": True, "chunksizes": chunks}} if chunks else {}
    xr.Dataset({"tas": (dims, values, {"units": "K"})}, coordinates).to_netcdf(path, encoding=encoding)
    return path


@pytest.mark.parametrize("chunks", [(20, 24, 8, 9), (7, 5, 4, 9), (20, 1, 8, 9)])
def test_each_chunk_of_many_members_is_inflated_once(tmp_path, rng, monkeypatch, chunks):
    values, read = (280 + rng.standard_normal((20, 24, 8, 9))).astype("f4"), []
    plain = blocks.Blocks._from_file
    monkeypatch.setattr(blocks.Blocks, "_from_file", lambda self, box: read.append(found := plain(self, box)) or found)
    np.testing.assert_array_equal(
        climrepro.open_ensemble(members_along_a_dimension(tmp_path / "a.nc", values, chunks=chunks)), values
    )
    assert sum(piece.size for piece in read) == values.size
    assert len(read) == -(-20 // chunks[0])


def test_select_and_empty_members(tmp_path, rng):
    values = 280 + rng.standard_normal((2, 3, 24, 4, 2, 2))
    values[1, 2, :, 1] = values[0, 2, :, 0] = np.nan
    labels = {"scen": ["rcp45", "rcp85"], "height": np.float32([0.1, 2, 10.3]), "run": [1, 2, 3, 10]}
    path = members_along_a_dimension(
        tmp_path / "a.nc", values, ("scen", "height", "time", "run", "lat", "lon"), **labels
    )
    tas = climrepro.open_ensemble(path, select={"scen": "rcp85", "height": 10.3})
    assert list(tas["member"]) == ["1", "3", "10"]
    np.testing.assert_allclose(tas.transpose("time", ...), values[1, 2][:, [0, 2, 3]], rtol=1e-6)
    assert [note.member for note in climrepro.notes_of(tas) if note.action == "left out"] == ["2"]
    with pytest.raises(DataError, match=r"select: \{scen: 'rcp45'\}"):
        climrepro.open_ensemble(path, select={"height": 2})
    with pytest.raises(DataError, match="no single 'rcp26', only rcp45, rcp85"):
        climrepro.open_ensemble(path, select={"scen": "rcp26", "height": 2})


def test_select_in_the_real_cmip5_means(real):
    path, chosen = real / "series/cmip5_tas_global_mon.nc", {"scen": "rcp85", "model": "CSIRO-Mk3-6-0"}
    expected = xr.load_dataset(path)["tas"].sel(chosen).sel(time=slice("2010", "2099")).dropna("run", how="all")
    tas = climrepro.open_ensemble(path, select=chosen, years=(2010, 2099))
    assert (tas.attrs["model"], tas.sizes["member"]) == ("CSIRO-Mk3-6-0", expected.sizes["run"])
    np.testing.assert_allclose(tas.sortby("member"), expected.sortby("run").transpose("run", "time"), rtol=1e-6)
