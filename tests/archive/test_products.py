"""Public products' headers on small grids, read with no more than a glob."""

import netCDF4
import numpy as np
import pytest
import xarray as xr
import yaml
from support import centres, warm, write_cmip, write_raw

import climrepro
from climrepro.core.errors import DataError
from climrepro.paths import PACKAGE

MONTHS = xr.date_range("2000", periods=24, freq="MS")
LAT, LON = centres(4, 6)


def write(path, variables, time=MONTHS, dim="time", **more):
    """`variables` gives each one's values and units, and may give further attributes."""
    path.parent.mkdir(exist_ok=True)
    fields = {
        name: (
            (dim, "latitude", "longitude"),
            values * np.ones((len(time[1] if isinstance(time, tuple) else time), 4, 6)),
            {"units": units, **dict(*stated)},
        )
        for name, (values, units, *stated) in variables.items()
    }
    xr.Dataset(fields | more, {dim: time, "latitude": LAT, "longitude": LON}).to_netcdf(path)
    return path


RAMP = np.linspace(0, 1, 24).reshape(4, 6)


@pytest.mark.parametrize(
    ("name", "stored", "units", "typical", "variable", "expected"),
    [
        ("gistemp1200_GHCNv4_ERSSTv5.nc", "tempanomaly", "K", 4, "tas", 4 + RAMP),
        ("NOAAGlobalTemp_v6.0.0_gridded.nc", "anom", "Degree C", 4, "tas", 4 + RAMP),
        ("Land_and_Ocean_LatLong1.nc", "temperature", "degree C", 4, "tas", 4 + RAMP),
        ("Complete_TMAX_LatLong1.nc", "temperature", "degree C", 1, "tasmax", 1 + RAMP),
        ("cru_ts4.08.1901.2023.tmp.dat.nc", "tmp", "degrees Celsius", 12, "tas", 285.15 + RAMP),
        ("tg_ens_mean_0.25deg_reg_v30.0e.nc", "tg", "Celsius", 12, "tas", 285.15 + RAMP),
        ("pp_ens_mean_0.25deg_reg_v30.0e.nc", "pp", "hPa", 1000, "psl", 1e5 + 100 * RAMP),
        ("sst.mnmean.nc", "sst", "Celsius_scale", 15, "tos", 288.15 + RAMP),
        ("CERES_EBAF_Edition4.2.nc", "toa_sw_clr_t_mon", "W m-2", 50, "rsutcs", 50 + RAMP),
        ("era5.nc", "tp", "m", 0.003, "pr", None),
        ("era5.nc", "tp", "mm/day", 3, "pr", None),
        ("era5.nc", "tp", "kg m-2 s-1", 3 / 86400, "pr", None),
    ],
)
def test_names_and_units(tmp_path, name, stored, units, typical, variable, expected):
    path = write(tmp_path / name, {stored: (typical + (0 if expected is None else RAMP), units)})
    found = climrepro.open_observations(path, variable)
    np.testing.assert_allclose(found[5], 3 / 86400 if expected is None else expected, rtol=1e-6)
    assert f"its variable {stored} was read as {variable}" in [note.detail for note in climrepro.notes_of(found)]


def test_a_variable_that_cannot_be_read_does_not_cost_the_others(tmp_path):
    climatology = {
        "solar_clim": ("ctime", np.ones(12)),
        "ctime": ("ctime", np.zeros(12), {"axis": "T", "units": "none"}),
    }
    assert (
        climrepro.open_observations(
            write(tmp_path / "a.nc", {"solar_mon": (340, "W m-2")}, **climatology), "rsdt"
        ).mean()
        == 340
    )


def test_a_wind_component_is_no_wind_speed(tmp_path):
    both = write(tmp_path / "a.nc", {"u10": (4, "m s**-1"), "si10": (9, "m s**-1")})
    assert climrepro.open_observations(both, "sfcWind").mean() == 9
    with pytest.raises(DataError, match="has no monthly or annual sfcWind"):
        climrepro.open_observations(write(tmp_path / "b.nc", {"u10": (4, "m s**-1")}), "sfcWind")
    with pytest.raises(DataError, match="one component"):
        climrepro.open_observations(
            write(tmp_path / "c.nc", {"U10": (4, "m/s", {"long_name": "10 metre U wind component"})}), "sfcWind"
        )


def test_expver_is_merged_with_final_data_first(tmp_path, rng):
    values = warm(rng, 24)
    entries = np.stack([values + 1, values], axis=1)
    entries[:21, 0], entries[22:, 1], entries[22:, 0] = np.nan, np.nan, values[22:]
    t2m = xr.DataArray(
        entries, {"time": MONTHS, "expver": [5, 1], "latitude": LAT, "longitude": LON}, attrs={"units": "K"}
    )
    packed = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 280.0, "_FillValue": -32767}
    t2m.to_dataset(name="t2m").to_netcdf(tmp_path / "era5.nc", encoding={"t2m": packed})
    np.testing.assert_allclose(climrepro.open_observations(tmp_path / "era5.nc"), values, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("2t_era5_moda_sfc_{0:%Y%m}01-{0:%Y%m}{0.days_in_month}.nc", {}),
        ("ersst.v5.{0:%Y%m}.nc", {}),
        ("era5_{0:%Y_%m}.nc", {}),
        ("era5_{0:%Y%m%d}.nc", {"time_step": "month"}),
    ],
)
def test_a_file_for_each_month(tmp_path, rng, name, keys):
    values = warm(rng, 12)
    for number, month in enumerate(MONTHS[:12]):
        write(tmp_path / name.format(month), {"t2m": (values[number], "K")}, MONTHS[number : number + 1])
    np.testing.assert_array_equal(climrepro.open_observations(tmp_path / "*.nc", **keys), values)
    if keys:
        with pytest.raises(DataError, match="Set `time_step`"):
            climrepro.open_observations(tmp_path / "*.nc")


@pytest.mark.parametrize(
    ("stamps", "stated"),
    [
        (MONTHS.strftime("%Y%m%d").astype(int), {}),
        (MONTHS.strftime("%Y%m").astype(int), {"units": "YYYYMM"}),
        (MONTHS.strftime("%Y%m%d%H").astype(int), {"units": "yyyymmddhh"}),
        (MONTHS.strftime("%Y%m").astype(float), {"units": "month as %Y%m.%f"}),
        (2000 + (np.arange(24) + 0.5) / 12, {"units": "year A.D."}),
        (480.5 + np.arange(24), {"units": "months since 1960-01-01", "calendar": "360", "pointwidth": 1.0}),
        (MONTHS.to_julian_date() + 14, {"units": "julian_day"}),
        (15.0 + 30 * np.arange(24), {"units": "days after 2000-1-1", "calendar": "360_days"}),
        (15.0 + 30.4 * np.arange(24), {"units": "days since 2000-1-1", "calendar": "365"}),
    ],
)
def test_time_axes_as_other_tools_write_them(tmp_path, rng, stamps, stated):
    values = warm(rng, 24)
    found = climrepro.open_observations(
        write(tmp_path / "a.nc", {"tas": (values, "K")}, ("T", np.array(stamps), stated), "T")
    )
    assert list(found["time"].dt.strftime("%Y-%m")) == list(MONTHS.strftime("%Y-%m"))
    np.testing.assert_array_equal(found, values)


@pytest.mark.parametrize("hours", [1, 6])
def test_sub_daily_steps_give_daily_and_monthly_means(tmp_path, rng, hours):
    time = xr.date_range("2001", "2002", freq=f"{hours}h", inclusive="left")
    values = warm(rng, time.size)
    for name, steps in (("a", slice(100)), ("b", slice(100, None))):
        write(tmp_path / f"{name}.nc", {"t2m": (values[steps], "K")}, time[steps])
    daily = values.astype(float).reshape(365, -1, 4, 6).mean(axis=1)
    np.testing.assert_allclose(climrepro.open_ensemble(tmp_path / "*.nc", step="day")[0], daily, atol=1e-4)
    np.testing.assert_allclose(
        climrepro.open_ensemble(tmp_path / "*.nc", step="month")[0, 1], daily[31:59].mean(axis=0), atol=1e-4
    )


def test_hourly_rain_belongs_to_the_hour_before_its_stamp(tmp_path, rng):
    time = xr.date_range("2001", "2002", freq="h")
    rain = rng.exponential(1e-4, (time.size, 4, 6))
    found = climrepro.open_observations(
        write(tmp_path / "a.nc", {"tp": (rain, "m")}, time), "pr", step="day", years=(2001, 2001)
    )
    np.testing.assert_allclose(found * 86.4, rain[1:].reshape(365, 24, 4, 6).sum(axis=1), rtol=1e-5)
    running = write(
        tmp_path / "land.nc", {"tp": (rain[1:].reshape(365, 24, 4, 6).cumsum(axis=1).reshape(-1, 4, 6), "m")}, time[1:]
    )
    with pytest.raises(DataError, match="add up through each day"):
        climrepro.open_observations(running, "pr", step="day", years=(2001, 2001))


def test_airs_levels_in_pascal_that_say_hectopascal(real):
    path = next(real.glob("cmip-raw/ta_AIRS*"))
    found = climrepro.open_observations(path, "ta", levels=[500], years=(2003, 2003))
    np.testing.assert_allclose(found.squeeze(), xr.load_dataset(path)["ta"].sel(plev=50_000, time="2003"))


@pytest.mark.parametrize("kind", ["misspelt", "on the bounds", "only reversed edges"])
def test_the_formula_of_model_levels_wherever_it_stands(tmp_path, read, kind):
    b = np.array([0.3, 0.6, 0.95])

    def hybrid(file):
        file["plev"].setncatts({"units": "hPa", "standard_name": "alevel", "bounds": "lev_bnds"})
        edges = (b[::-1] if "reversed" in kind else b)[:, None] + [0.05, -0.05]
        terms = {"lev_bnds": edges, "a_bnds": 0 * edges, "b_bnds": edges} | (
            {} if "edges" in kind else {"a": 0 * b, "b": b}
        )
        for name, values in terms.items():
            file.createVariable(name, "f8", ("plev", "bnds")[: values.ndim])[:] = values
        file.createVariable("p0", "f8")[:] = 1e5
        file.createVariable("ps", "f4", ("time", "lat", "lon"))[:] = 1e5
        if kind == "misspelt":
            file["plev"].formula_term = "p0: p0 a: a b: b ps: ps"
        else:
            file["lev_bnds"].formula_terms = "p0: p0 a: a_bnds b: b_bnds ps: ps"

    path = write_cmip(
        tmp_path, "cl", np.array([10, 20, 40.0])[:, None, None] * np.ones((12, 3, 4, 6)), levels=-1000 * b, edit=hybrid
    )
    assert read(path, "cl", levels="low cloud").read() == pytest.approx(40)


def test_the_real_cesm2_cloud_is_the_right_way_up(real, read):
    path = next(real.glob("cmip-raw/cl_*"))
    raw = xr.load_dataset(path, decode_times=False)
    # The tropical stratosphere has no cloud, so the top comes first, as `lev` says and the edges do not.
    assert raw["cl"][:, :8, 1, 0].max() < 0.01
    found = read(path, "cl", levels="low cloud", experiment="amip").read()[:, 1, 0]
    low = raw["cl"].where(-raw["lev"] > 710, 0)[:, :, 1, 0]
    assert found.mean() == pytest.approx(100 * (1 - (1 - low / 100).prod("lev")).mean().item(), rel=0.1)


def test_a_file_that_netcdf4_holds_open_is_read(tmp_path, rng, read):
    path = write_raw(tmp_path / "a.nc", "tas", values := warm(rng, 12, 30, 40), zlib=True, chunksizes=(1, 30, 40))
    with netCDF4.Dataset(path):
        np.testing.assert_array_equal(read(path).read(), values)


def test_the_product_tables_repeat_no_name():
    tables = [yaml.safe_load(path.read_text()) for path in (PACKAGE / "archive").glob("*products.yaml")]
    assert len(set().union(*tables)) == sum(map(len, tables)) > 10


def with_bounds(path, variables, edges):
    hours = np.array((edges - edges[0]) / np.timedelta64(1, "h"))
    time = "time", (hours[1:] + hours[:-1]) / 2, {"units": "hours since 2000-01-01", "bounds": "time_bnds"}
    return write(path, variables, time, time_bnds=(("time", "bnds"), np.column_stack([hours[:-1], hours[1:]])))


@pytest.mark.parametrize(
    ("step", "stored", "units"), [("MS", "tp", "m"), ("6h", "tp", "m"), ("6h", "pr", "mm"), ("6h", "pr", "mm/6hr")]
)
def test_sums_that_the_file_states_outrank_the_products_rule(tmp_path, step, stored, units):
    edges = xr.date_range("2000", "2001", freq=step)
    amounts = 2 * (np.diff(edges) / np.timedelta64(1, "D"))[:, None, None] / (1000 if units == "m" else 1)
    path = with_bounds(tmp_path / "a.nc", {stored: (amounts, units, {"cell_methods": "time: sum"})}, edges)
    np.testing.assert_allclose(climrepro.open_observations(path, "pr") * 86400, 2, rtol=1e-5)


@pytest.mark.parametrize(
    ("stored", "units", "stated"),
    [
        ("tp", "m", {"GRIB_stepType": "accum"}),
        ("tp", "m", {"cell_methods": "time: mean"}),
        ("pr", "mm/day", {"cell_methods": "time: sum"}),
    ],
)
def test_rain_whose_units_are_in_doubt_is_refused(tmp_path, stored, units, stated):
    path = write(tmp_path / "a.nc", {stored: (0.002, units, stated)})
    with pytest.raises(DataError, match=r"units: \{pr"):
        climrepro.open_observations(path, "pr")
    assert climrepro.open_observations(path, "pr", units={"pr": "m/day"}).mean() * 86400 == pytest.approx(2)


def test_one_step_a_year_on_an_unusual_date_may_be_a_season(tmp_path):
    path = write(tmp_path / "a.nc", {"tas": (280 + RAMP, "K")}, xr.date_range("2000-06", periods=5, freq="YS-JUN"))
    with pytest.raises(DataError, match="may be a season"):
        climrepro.open_observations(path)
    assert list(climrepro.open_observations(path, time_step="year")["year"]) == list(range(2000, 2005))


def test_a_time_zone_and_single_precision_move_no_date(tmp_path, rng):
    values = warm(rng, 365 * 24)
    days = np.float32(18_628 + np.arange(len(values)) / 24)
    path = write(
        tmp_path / "a.nc", {"tas": (values, "K")}, ("time", days, {"units": "days since 1950-01-01 00:00:00 +08:00"})
    )
    found = climrepro.open_ensemble(path, step="day")[0]
    np.testing.assert_allclose(found.sel(time="2001"), values.reshape(365, 24, 4, 6).mean(axis=1), atol=1e-3)


def test_the_ensemble_mean_is_no_member(tmp_path, rng):
    coordinates = {"M": ("M", ["a", "b", "ensmean"], {"long_name": "Ensemble Member"}), "time": MONTHS}
    xr.Dataset({"tas": (("M", "time"), 280 + rng.random((3, 24)), {"units": "K"})}, coordinates).to_netcdf(
        tmp_path / "a.nc"
    )
    rows = [f"{member},{year},{280 + rng.random()}" for member in ("a", "b", "ensmean") for year in range(2000, 2010)]
    (tmp_path / "a.csv").write_text("\n".join(["member,year,tas", *rows]))
    for path in tmp_path.glob("a.*"):
        assert list(climrepro.open_ensemble(path)["member"]) == ["a", "b"]
        assert list(climrepro.open_ensemble(path, members="ensmean")["member"]) == ["ensmean"]


def test_a_rain_table_without_units_is_not_masked_as_fill_values(tmp_path):
    (tmp_path / "a.csv").write_text("year,pr\n" + "".join(f"{year},{700 + year % 7}\n" for year in range(2000, 2010)))
    with pytest.raises(DataError, match=r"units: \{pr"):
        climrepro.open_observations(tmp_path / "a.csv", "pr")
