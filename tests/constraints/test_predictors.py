"""The eleven predictors of labelled arrays, against separate calculations."""

import cf_units
import pytest
import xarray as xr
from reference import EXPECTED, LAT, fields, vol

from climrepro import ConfigError, DataError, NotAvailable, constraints

OTHER_UNITS = {
    "K": ("degC", 1, -273.15),
    "%": ("1", 0.01, 0),
    "1": ("g/kg", 1000, 0),
    "Pa s-1": ("hPa/day", 864, 0),
    "kg m-2 s-1": ("mm/day", 86400, 0),
    "W m-2": ("mW m-2", 1000, 0),
    "m s-1": ("km/h", 3.6, 0),
}


@pytest.fixture
def model():
    return fields(1)


@pytest.fixture
def observed():
    return fields(2)


def rearranged(array):
    """The same field with every convention the other way round."""
    units, scale, offset = OTHER_UNITS[array.units]
    array = (array * scale + offset).assign_attrs(units=units)
    array = array.assign_coords(lon=(array["lon"] + 180) % 360 - 180).sortby("lon").sortby("lat", ascending=False)
    if "plev" in array.dims:
        array = array.assign_coords(plev=("plev", array["plev"].values / 100, {"units": "hPa"})).sortby("plev")
    return array.transpose(*array.dims[::-1])


@pytest.mark.parametrize("name", EXPECTED)
def test_each_predictor_equals_a_separate_calculation_and_changes_no_input(name, model, observed):
    copies = {variable: array.copy(deep=True) for variable, array in model.items()}
    found, expected = constraints.predictor(name, copies, observed), EXPECTED[name](model, observed)
    assert abs(expected) > 0.01
    assert found.item() == pytest.approx(expected, rel=2e-5)
    assert found.name == name and found.long_name and not cf_units.Unit(found.units).is_unknown()
    assert all(copies[variable].identical(array) for variable, array in model.items())


@pytest.mark.parametrize("name", EXPECTED)
def test_order_units_and_dask_change_nothing(name, model, observed):
    lazy = {variable: rearranged(array).chunk(lon=9) for variable, array in model.items()}
    assert constraints.predictor(name, lazy, observed).item() == pytest.approx(
        EXPECTED[name](model, observed), rel=2e-5
    )


def test_a_dataset_or_a_named_array_serves_and_years_replace_the_papers(model):
    expected = pytest.approx(vol(model, None, (1990, 1994)), rel=2e-5)
    assert constraints.predictor("vol", xr.Dataset({"clt": model["clt"]}), years=(1990, 1994)).item() == expected
    assert constraints.predictor("VOL", model["clt"].rename("clt"), years=[1990, 1994]).item() == expected


def test_a_second_product_only_fills_the_gaps_of_the_first(model, observed):
    north = model["clt"]["lat"] > -30
    products = [{"clt": model["clt"].where(north)}, observed]
    joined = {"clt": model["clt"].where(north, observed["clt"])}
    assert constraints.predictor("VOL", products, gaps=True).item() == pytest.approx(vol(joined, None), rel=2e-5)


def test_without_a_land_fraction_the_continents_are_left_out(model):
    def shd(lon, lat):
        """With outflow over one cell that would swamp the rest."""
        cell = (model["wap"]["lon"] == lon) & (model["wap"]["lat"] == lat) & (model["wap"]["plev"] == 85_000)
        return constraints.predictor("SHD", {"wap": model["wap"].where(~cell, -15)}).item()

    plain, amazon, pacific = constraints.predictor("SHD", {"wap": model["wap"]}).item(), shd(310, -12), shd(230, -12)
    assert amazon == plain < pacific / 2
    assert shd(270, 12) > 2 * plain, "Central America fills less than half of its cell"


def test_a_field_on_another_grid_is_interpolated_bilinearly(model):
    ta = model["ta"]
    expected = EXPECTED["SHS"](model | {"ta": 0.75 * ta + 0.25 * ta.roll(lon=-1)}, None)
    found = constraints.predictor("SHS", model | {"ta": ta.assign_coords(lon=ta["lon"] - 5)})
    assert found.item() == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize(
    ("name", "variable", "spoil", "message"),
    [
        ("VOL", "clt", lambda a: a.rename(lat="latitude"), "clt needs the dimension 'lat'"),
        ("VOL", "clt", lambda a: a.rename(time="t"), "clt needs the dimension 'time'"),
        ("VOL", "clt", lambda a: a.expand_dims(run=2), "unknown dimension 'run'"),
        ("VOL", "clt", lambda a: a.expand_dims(member=["a", "b"]), "2 entries along 'member'"),
        ("VOL", "clt", lambda a: a.assign_attrs(units="K"), "units 'K', which cannot be converted to '%'"),
        ("VOL", "clt", lambda a: a.drop_attrs(), "clt has the units None"),
        ("VOL", "clt", lambda a: a.sel(time=slice("1985", None)), "covers 1985-2011, not all of 1980-2000"),
        ("VOL", "clt", lambda a: a.where(a["time.year"] > 1984), "no values in 60 of its months in 1980-2000"),
        ("VOL", "clt", lambda a: a.isel(lat=LAT > -40), "does not cover its region, latitudes -56 to -36"),
        ("VOL", "clt", lambda a: a.groupby("time.year").mean(keep_attrs=True), "annual means"),
        ("SHD", "wap", lambda a: a.isel(plev=0), "wap needs the dimension 'plev'"),
        ("SHD", "wap", lambda a: a.assign_coords(plev=a["plev"].values / 100), "no pressures in Pa"),
        ("LIP", "va", lambda a: abs(a).assign_attrs(a.attrs), "does not change sign"),
        ("COX", "tas", lambda a: a.copy(data=287 + 0 * a.values + (-1) ** a["year"].values[:, None, None]), "autocorr"),
    ],
)
def test_an_error_names_what_is_wrong_with_a_field(name, variable, spoil, message, model):
    with pytest.raises(DataError, match=message):
        constraints.predictor(name, model | {variable: spoil(model[variable])})


@pytest.mark.parametrize(
    ("name", "keywords", "error", "message"),
    [
        ("XYZ", {}, ConfigError, "use one of BRI, COX"),
        ("TII", {}, NotAvailable, "pass one as `observed`"),
        ("VOL", {"years": (2000, 1990)}, ConfigError, "years: 2000 comes after 1990"),
        ("COX", {"years": (1950, 2000)}, NotAvailable, "more than 55 years"),
    ],
)
def test_an_error_names_what_is_wrong_with_the_call(name, keywords, error, message, model):
    with pytest.raises(error, match=message):
        constraints.predictor(name, model, **keywords)


def test_a_missing_variable_is_named(model):
    with pytest.raises(NotAvailable, match="no variable 'clt', only pr"):
        constraints.predictor("VOL", {"pr": model["pr"]})
