"""The archives' ways of naming and arranging files."""

import netCDF4
import numpy as np
import pytest
from support import centres, holdings, warm, write_cmip, write_raw

from climrepro.archive.find.names import parse_name
from climrepro.core.errors import DataError, NotAvailable

NAMES = {
    "tas_Amon_ACCESS1-0_rcp85_r1i1p1_200601-210012.nc": ("tas", "ACCESS1-0", "rcp85", "r1i1p1"),
    "sftlf_fx_CanESM2_historical_r0i0p0.nc": ("sftlf", "CanESM2", "historical", "r0i0p0"),
    "tas_Amon_INM-CM5-0_abrupt-4xCO2_r1i1p1f1_gr1_185001-199912.nc": ("tas", "INM-CM5-0", "abrupt-4xCO2", "r1i1p1f1"),
    "tas_tavg-h2m-hxy-u_mon_glb_g100_X_scen7-h_r1i1p1f1_202201-210012.nc": ("tas", "X", "scen7-h", "r1i1p1f1"),
    "tas_tmaxavg-h2m-hxy-u_mon_glb_g100_X_historical_r1i1p1f1_185001-202112.nc": (
        "tasmax",
        "X",
        "historical",
        "r1i1p1f1",
    ),
    "tos_tavg-u-hxy-sea_mon_glb_g101_X_historical_r2i1p1f1_185001-202112.nc": ("tos", "X", "historical", "r2i1p1f1"),
    "pr_day_CESM1-CAM5_historical_rcp85_r10i1p1_19200101-21001231.nc": (
        "pr",
        "CESM1-CAM5",
        "historical_rcp85",
        "r10i1p1",
    ),
    "tos_Omon_CESM1-CAM5_historical_rcp85_r1i1p1_g025_192001-210012.nc": (
        "tos",
        "CESM1-CAM5",
        "historical_rcp85",
        "r1i1p1",
    ),
    "psl_Amon_CESM2_cmip6_historical_ssp370_1101.006i1p1f1_g025_185001-210012.nc": (
        "psl",
        "CESM2",
        "historical_ssp370",
        "1101.006i1p1f1",
    ),
    "tas_Amon_CESM2_cmip6_historical_ssp370_r1101.006i1p1f1_g025.nc": (
        "tas",
        "CESM2",
        "historical_ssp370",
        "1101.006i1p1f1",
    ),
    "tas_Amon_MPI-ESM_rcp85_r001i2005p3_200601-209912.nc": ("tas", "MPI-ESM", "rcp85", "r001i1850p3"),
    "tas_Amon_CanESM2_historical-r2_r1i1p1_195001-202012.nc": ("tas", "CanESM2", "historical", "r2-r1i1p1"),
    "hur_mon_AIRS-2-1_BE_gn_200209-201609.nc": ("hur", "AIRS-2-1", None, ""),
}


@pytest.mark.parametrize(("name", "expected"), NAMES.items())
def test_names(name, expected):
    fields = parse_name(name)
    assert tuple(fields.get(key) for key in ("variable", "model", "experiment", "member")) == expected


@pytest.mark.parametrize("tree", ["r1i1p1f1/Amon/tas/gn/{}", "r1i1p1/{}/tas", "glb/mon/tas/g100/{}"])
@pytest.mark.parametrize("versions", [("v20190101", "v20200101"), ("v2", "v10"), ("20250101", "20260101")])
def test_the_newest_version_wins_and_links_count_once(tmp_path, rng, read, tree, versions):
    old, new = warm(rng, 24), warm(rng, 24)
    for version, values in zip(versions, (old, new), strict=True):
        write_cmip(tmp_path / tree.format(version), "tas", values)
    (tmp_path / tree.partition("{}")[0] / "latest").symlink_to(versions[1])
    field = read(tmp_path / "**/*.nc")
    np.testing.assert_array_equal(field.read(), new)
    assert "superseded" in field.attrs["said"]
    assert "copies" not in field.attrs["said"]


def test_an_older_version_fills_only_what_the_newest_lacks(tmp_path, rng, read):
    values = warm(rng, 48)
    write_cmip(tmp_path / "v20190101", "tas", values[:24])
    write_cmip(tmp_path / "v20200101", "tas", values[24:], 2002)
    field = read(tmp_path / "**/*.nc")
    np.testing.assert_array_equal(field.read(), values)
    assert "version 20190101 supplies 2000-2001" in field.attrs["said"]


def test_versions_that_disagree_are_not_joined(tmp_path, rng, read):
    write_cmip(tmp_path / "v20190101", "tas", warm(rng, 48))
    write_cmip(tmp_path / "v20200101", "tas", warm(rng, 24), 2002)
    with pytest.raises(DataError, match="two different copies of 2002-01"):
        read(tmp_path / "**/*.nc")


def test_one_run_on_two_grids_is_one_member(tmp_path, rng, read):
    write_cmip(tmp_path, "tas", warm(rng, 12))
    write_cmip(tmp_path, "tas", warm(rng, 12, 6, 8), grid="gr")
    assert holdings(tmp_path / "*.nc")[0].ensemble(["tas"], "month") == ["r1i1p1f1"]
    assert read(tmp_path / "*.nc").grid.shape == (4, 6)
    assert read(tmp_path / "*.nc", grid_label="gr").grid.shape == (6, 8)


def test_variants_are_pooled_only_on_request(tmp_path, rng):
    for member in ("r10i1p1f1", "r2i1p1f1", "r2i1p2f1"):
        write_cmip(tmp_path, "tas", warm(rng, 12), member=member)
    with pytest.raises(DataError, match="2 x p1f1, 1 x p2f1"):
        holdings(tmp_path / "*.nc")[0].ensemble(["tas"], "month")
    assert holdings(tmp_path / "*.nc", members="*p1f1")[0].ensemble(["tas"], "month") == ["r2i1p1f1", "r10i1p1f1"]
    assert len(holdings(tmp_path / "*.nc", pool_variants=True)[0].ensemble(["tas"], "month")) == 3


def test_a_member_without_one_variable_is_an_error(tmp_path, rng):
    write_cmip(tmp_path, "pr", warm(rng, 12) * 1e-7)
    for member in ("r1i1p1f1", "r2i1p1f1"):
        write_cmip(tmp_path, "tas", warm(rng, 12), member=member)
    with pytest.raises(DataError, match="r2i1p1f1 lack pr"):
        holdings(tmp_path / "*.nc")[0].ensemble(["tas", "pr"], "month")


def test_the_scenario_takes_over_from_an_overrunning_historical(tmp_path, rng, read):
    past, future = warm(rng, 48), warm(rng, 48)
    write_cmip(tmp_path, "tas", past, 2013)
    write_cmip(tmp_path, "tas", future, 2015, experiment="ssp585")
    np.testing.assert_array_equal(read(tmp_path / "*.nc").read(), np.concatenate([past[:24], future]))
    np.testing.assert_array_equal(
        read(tmp_path / "*.nc", splice_year=2015).read(), np.concatenate([past[:36], future[12:]])
    )


def test_several_scenarios_need_a_choice_only_if_they_are_used(tmp_path, rng, read):
    write_cmip(tmp_path, "tas", warm(rng, 12), 2014)
    futures = {name: warm(rng, 12) for name in ("ssp126", "ssp585")}
    for name, values in futures.items():
        write_cmip(tmp_path, "tas", values, 2015, experiment=name)
    assert len(read(tmp_path / "*.nc", years=(2014, 2014)).read()) == 12
    with pytest.raises(DataError, match="several scenarios"):
        read(tmp_path / "*.nc")
    np.testing.assert_array_equal(read(tmp_path / "*.nc", scenario="ssp126").read()[12:], futures["ssp126"])


def test_years_are_those_of_most_members_and_a_short_member_is_an_error(tmp_path, rng):
    from climrepro.core.requests import Request

    for member, first, years in (("r1i1p1f1", 1990, 15), ("r2i1p1f1", 2000, 5), ("r3i1p1f1", 2000, 2)):
        write_cmip(tmp_path, "tas", warm(rng, 12 * years), first, member=member)
    (model,) = holdings(tmp_path / "*.nc")
    members = model.ensemble(["tas"], "month")
    assert model.common_years(["tas"], members, "month", (1850, 2020)) == (2000, 2004)
    with pytest.raises(DataError, match=r"r3i1p1f1.*2002-2004.*exclude"):
        model.tasks("", Request("tas", "month", (2000, 2004)), members)
    with pytest.raises(NotAvailable, match="no whole year of 1850-1900"):
        model.common_years(["tas"], members, "month", (1850, 1900))


def test_native_cesm_with_end_stamps_and_two_rain_terms(tmp_path, rng, read):
    def stamp_at_the_end(file):
        file["time"][:] = file["time_bnds"][:, 1]

    terms = {name: rng.uniform(1e-8, 2e-8, (24, 4, 6)) for name in ("PRECC", "PRECL")}
    for name, values in terms.items():
        for case, year, part in (("B20TRC5CNBDRD", 2005, values[:12]), ("BRCP85C5CNBDRD", 2006, values[12:])):
            path = tmp_path / f"b.e11.{case}.f09_g16.002.cam.h0.{name}.{year}01-{year}12.nc"
            write_raw(path, name, part, year, units="m/s", edit=stamp_at_the_end)
    field = read(tmp_path / "*.nc", "pr")
    assert (field.attrs["member"], field.axis.keys[0]) == ("002", 2005 * 12)
    np.testing.assert_allclose(field.read(), 1000 * sum(terms.values()), rtol=1e-6)
    with pytest.raises(DataError, match="only PRECC was found"):
        read(tmp_path / "*PRECC*.nc", "pr")


def test_hadcrut5_mean_and_members_stay_anomalies(tmp_path, rng, read):
    values = rng.normal(0.5, 1, (18, 4, 6))
    values[:, 0] = np.nan
    write_raw(tmp_path / "HadCRUT.5.0.2.0.anomalies.ensemble_mean.nc", "tas_mean", values, dtype="f8", fill=-1e30)
    for number in (1, 10):
        write_raw(tmp_path / f"HadCRUT.5.0.2.0.anomalies.{number}.nc", "tas", values + number, fill=-1e30)
    assert holdings(tmp_path / "*.nc")[0].members("tas", "month") == ["", "1", "10"]
    field = read(tmp_path / "*.nc", years=(2000, 2001), observed=True)
    assert field.anomaly
    np.testing.assert_allclose(field.read(), values, rtol=1e-6)


def test_era5_packed_with_descending_latitude_and_levels_in_hpa(tmp_path, rng, read):
    lat, lon = centres(6, 8, -180)
    humidity = rng.uniform(10, 90, (12, 2, 6, 8))
    with netCDF4.Dataset(tmp_path / "download.nc", "w") as file:
        seconds = np.arange("2001-01", "2002-01", dtype="M8[M]").astype("M8[s]").astype(int)
        axes = {"valid_time": (seconds, "seconds since 1970-01-01"), "pressure_level": ([850, 500], "hPa")}
        for name, (points, units) in (
            axes | {"latitude": (lat[::-1], "degrees_north"), "longitude": (lon, "degrees_east")}
        ).items():
            file.createDimension(name, len(points))
            file.createVariable(name, "f8", (name,))[:] = points
            file[name].units = units
        file.createVariable("expver", str, ("valid_time",))[:] = np.array(["0001"] * 12, object)
        stored = file.createVariable("r", "i2", tuple(file.dimensions), fill_value=-32767)
        stored.setncatts({"scale_factor": 0.002, "add_offset": 50.0, "units": "%"})
        stored[:] = np.ma.array(humidity, mask=humidity > 89)
    field = read(tmp_path / "*.nc", "hur", levels=(50_000.0, 67_500.0), observed=True)
    expected = np.where(humidity > 89, np.nan, humidity)[:, :, ::-1]
    assert field.axis.keys[0] == 2001 * 12
    np.testing.assert_allclose(field.read(), np.stack([expected[:, 1], expected.mean(axis=1)], axis=1), atol=0.002)


@pytest.mark.parametrize(
    ("variable", "name", "units", "stored", "expected"),
    [
        ("pr", "precip", "mm/day", 2.592, 3e-5),
        ("pr", "tp", "m", 0.002592, 3e-5),
        ("rlut", "ttr", "J m**-2", -240 * 86400, 240),
        ("rsutcs", "toa_sw_clr_c_mon", "W m-2", 53, 53),
        ("clt", "tcc", "(0 - 1)", 0.6, 60),
        ("tos", "sst", "C", 15, 288.15),
        ("tas", "t2m", "K", 288, 288),
    ],
)
def test_native_products_by_their_names_and_units(tmp_path, rng, read, variable, name, units, stored, expected):
    wobble = 1 + 1e-4 * rng.standard_normal((12, 4, 6))
    write_raw(tmp_path / "product.nc", name, stored * wobble, units=units)
    np.testing.assert_allclose(read(tmp_path / "*.nc", variable, observed=True).read(), expected, rtol=1e-3)


def test_a_product_added_in_the_config(tmp_path, rng, read):
    values = rng.uniform(1, 5, (12, 4, 6))
    write_raw(tmp_path / "run7.water.nc", "WATER", values, units="unknown")
    product = {"match": r"^run(?P<member>\d+)\.", "variables": {"pr": [{"name": "WATER", "units": "mm day-1"}]}}
    field = read(tmp_path / "*.nc", "pr", products={"ours": product})
    assert field.attrs["member"] == "7"
    np.testing.assert_allclose(field.read(), values / 86400, rtol=1e-6)


def test_members_along_a_dimension_in_any_order_of_dimensions(tmp_path, rng, read):
    import xarray as xr

    values = 280 + rng.standard_normal((6, 3, 4, 12)).astype("f4")
    lat, lon = centres(4, 6)
    time = xr.date_range("2000-01-01", periods=12, freq="MS")
    array = xr.DataArray(
        values, {"lon": lon, "member": ["a", "b", "c"], "lat": lat, "time": time}, name="tas", attrs={"units": "K"}
    )
    array.to_netcdf(tmp_path / "ensemble.nc")
    assert holdings(tmp_path / "*.nc")[0].members("tas", "month") == ["a", "b", "c"]
    np.testing.assert_array_equal(read(tmp_path / "*.nc", member="b").read(), values[:, 1].T)


def test_hybrid_levels(tmp_path, rng, read):
    ap, b = np.array([0, 5000, 20_000, 10_000.0]), np.array([0.98, 0.75, 0.3, 0.0])
    surface = rng.uniform(85_000, 102_000, (12, 4, 6))
    pressure = ap[:, None, None] + b[:, None, None] * surface[:, None]

    def make_hybrid(file):
        file["plev"].setncatts({"units": "1", "formula_terms": "ap: ap b: b ps: ps"})
        for name, values, dims in (("ap", ap, ("plev",)), ("b", b, ("plev",)), ("ps", surface, ("time", "lat", "lon"))):
            file.createVariable(name, "f8", dims)[:] = values

    write_cmip(tmp_path, "ta", 200 + pressure / 1000, levels=b, edit=make_hybrid)
    write_cmip(tmp_path, "cl", np.full(pressure.shape, 20.0), levels=b, edit=make_hybrid)
    found = read(tmp_path / "*.nc", "ta", levels=(50_000.0, 92_500.0)).read()
    np.testing.assert_allclose(found[:, 0], 250, atol=1e-3)
    np.testing.assert_allclose(found[:, 1], np.where(pressure[:, 0] >= 92_500, 292.5, np.nan), atol=1e-3)
    low = read(tmp_path / "*.nc", "cl", levels="low cloud").read()
    np.testing.assert_allclose(low, 100 * (1 - 0.8 ** (pressure >= 70_000).sum(axis=1)), atol=1e-3)


def test_a_large_archive_is_catalogued_without_opening_a_file(tmp_path):
    for member in range(50):
        for year in range(1850, 1950):
            (tmp_path / f"tas_Amon_M_historical_r{member}i1p1f1_gn_{year}01-{year}12.nc").touch()
    (model,) = holdings(tmp_path / "*.nc")
    members = model.ensemble(["tas"], "month")
    assert (len(members), model.common_years(["tas"], members, "month", (0, 3000))) == (50, (1850, 1949))
