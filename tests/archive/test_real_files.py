"""Every real file is read as netCDF4 and xarray read it, or is refused for a true reason."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import holdings

from climrepro.core.errors import DataError

DECODE = {"decode_times": xr.coders.CFDatetimeCoder(use_cftime=True)}
READ = [
    ("access/pr_*", "pr", {}),
    ("access/tas_*", "tas", {}),
    ("access/ts_*r1i*", "ts", {}),
    ("access/ts_*r2i*", "ts", {}),
    ("cmip-raw/mrsos_*", "mrsos", {"step": "day"}),
    ("cmip-raw/ta_*CESM2*", "ta", {"levels": "all"}),
    ("cmip-raw/ta_*KACE*", "ta", {"levels": "all"}),
    ("cmip-raw/ta_*MIROC6*", "ta", {"levels": "all"}),
    ("cmip-raw/tas_*CCSM4*", "tas", {}),
    ("cmip-raw/tas_*EC-EARTH*", "tas", {}),
    ("cmip-raw/tas_*HadGEM2*", "tas", {"years": (1860, 2098)}),
    ("cmip-raw/tas_*HadGEM2*", "tas", {"years": (2100, 2299)}),
    ("cmip-raw/tas_*IPSL*", "tas", {}),
    ("cmip-raw/tas_*FGOALS*", "tas", {"years": (1850, 1850), "observed": True}),
    ("cmip-raw/tas_*CanESM2*", "tas", {"years": (2007, 2007), "observed": True, "dates": "axis"}),
    ("ipsl/*r1i*", "tas", {}),
    ("ipsl/*r2i*", "tas", {}),
    ("hadcrut/*annual_converted.nc", "temperature_anomaly", {"observed": True}),
    ("hadcrut/*global.annual.nc", "tas_mean", {"observed": True}),
    ("gmst/MPI-GE/*0150.nc", "tsurf", {}),
    ("points/CanESM2*", "pr", {"step": "day"}),
    ("points/daily*", "sfcWind", {"step": "day"}),
    *((f"pcm/*{member}*", "TREFHT", {}) for member in (57, 59, 60, 61)),
]


@pytest.mark.parametrize(("pattern", "name", "options"), READ, ids=[f"{p} {o}" for p, _, o in READ])
def test_values_and_dates_equal_xarrays(real, read, pattern, name, options):
    variable = {"temperature_anomaly": "tas", "tas_mean": "tas", "TREFHT": "tas", "tsurf": "ts"}.get(name, name)
    field = read(real / pattern, variable, **options)
    pieces = [xr.load_dataset(path, **DECODE)[name].transpose("time", ...) for path in sorted(real.glob(pattern))]
    years = np.concatenate([piece["time"].dt.year for piece in pieces])
    expected = np.concatenate(pieces)[np.isin(years, field.axis.years)].astype(float)
    expected[expected > 1e19] = np.nan
    found = field.read()
    if variable == "mrsos":
        expected[:, (expected == expected[0]).all(axis=0)] = np.nan
    np.testing.assert_allclose(found, expected.reshape(found.shape), rtol=1e-6)


@pytest.mark.parametrize(
    ("pattern", "variable", "options", "reason"),
    [
        ("cmip-raw/tas_*HadGEM2*", "tas", {}, "two different copies of 2099-12"),
        ("cmip-raw/tas_*CCSM4*", "tas", {"space": "mean"}, "no global mean"),
        ("cmip-raw/tas_*CanESM2*", "tas", {}, "either may be right"),
        ("cmip-raw/tas_*FGOALS*", "tas", {"years": (1850, 1850)}, "missing for all or part of 1850"),
        ("hadcrut/tas_hadcrut*", "tas", {"observed": True}, "missing for all or part of 1878-1892"),
        ("smile7/*CanESM2*", "tas", {"variables": {"tas": "data"}}, "blank .* in 9 steps"),
        ("cmip-series/cmip5*", "tas", {}, "no header row"),
    ],
)
def test_refusals(real, read, pattern, variable, options, reason):
    with pytest.raises(DataError, match=reason):
        read(real / pattern, variable, **options)


def test_the_canesm2_files_axis_is_right_and_its_name_wrong(real, read):
    """Moving this file to the dates in its name would put the warmest month of the globe in August."""
    field = read(real / "cmip-raw/tas_*CanESM2*", years=(2007, 2007), space="mean", observed=True, dates="axis")
    assert field.read().argmax() + 1 == 7


def test_two_far_apart_fields_with_gaps_allowed(real, read):
    field = read(real / "hadcrut/tas_hadcrut*", years=(1877, 1893), observed=True, allow_gaps=True)
    filled = ~np.isnan(field.read()).all(axis=(1, 2))
    assert [divmod(key, 12) for key in field.axis.keys[filled]] == [(1877, 8), (1893, 7)]


@pytest.mark.parametrize(
    "pattern",
    [
        "cmip-raw/tos_*CESM2*",
        "cmip-raw/tos_*CNRM*",
        "cmip-raw/tos_*FGOALS*",
        "cmip-raw/tas_*ICON*",
        "access/tos_*historical*",
    ],
)
def test_meshes_keep_their_mean_when_regridded(real, read, pattern):
    variable, year = pattern.split("/")[1][:3], holdings(real / pattern)[0].parts[0].first // 12
    options = {"years": (year, year), "observed": True}
    mean = read(real / pattern, variable, space="mean", **options).read()[0]
    field = read(real / pattern, variable, space="conservative", grid=2.0, **options)
    values = field.read()[0]
    assert 284 < mean < 293
    assert np.nansum(values * field.grid.areas) / field.grid.areas[~np.isnan(values)].sum() == pytest.approx(
        mean, abs=0.25
    )


def test_thinned_ocean_and_fixed_fields(real, read):
    ocean = read(real / "cmip-raw/tos_*MPI*", "tos").read()
    raw = xr.load_dataset(next(real.glob("cmip-raw/tos_*MPI*")))["tos"]
    assert np.nanmax(ocean) == pytest.approx(raw.max().item() + 273.15, abs=1e-3)
    for variable in ("sftlf", "areacella"):
        expected = xr.load_dataset(next(real.glob(f"access/{variable}*r1i*")))[variable]
        np.testing.assert_allclose(read(real / "access/*.nc", variable, "fixed").read(), expected)


@pytest.mark.parametrize(
    "pattern", ["*annual_ns_avg.txt", "*monthly_ns_avg.txt", "*summary*annual.csv", "*summary*monthly.csv"]
)
def test_hadcrut_series(real, read, pattern):
    path = next(real.glob(f"hadcrut/{pattern}"))
    expected = pd.read_csv(path, **({"sep": r"\s+", "header": None} if path.suffix == ".txt" else {})).iloc[:, 1]
    field = read(path, years=(1850, 2030), observed=True)
    assert (field.anomaly, field.axis.years[0]) == (True, 1850)
    np.testing.assert_allclose(field.read(), expected)
