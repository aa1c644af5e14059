"""The Gregory regression of labelled arrays."""

import json

import numpy as np
import pytest
import xarray as xr
from scipy.stats import linregress

from climrepro import ConfigError, DataError, constraints, plotting

LAT, LON = np.array([-60.0, 0, 60]), np.array([90.0, 270])
YEARS = np.arange(160)
NOISE = np.random.default_rng(3).standard_normal((4, 160))
WARMING = 6 * (1 - 0.7 * np.exp(-YEARS / 40)) + 0.1 * NOISE[0]
CONTROL = np.array([287 + 0.004 * YEARS + 0.1 * NOISE[1], 1 - 0.003 * YEARS + 0.2 * NOISE[2]])
ABRUPT = np.array([287 + 0.004 * YEARS + WARMING, 1 - 0.003 * YEARS + 7 - 1.1 * WARMING + 0.3 * NOISE[3]])


def run(series, first_year=1850):
    """Fields with these global means, about which a pattern grows that vanishes only under area weights."""
    pattern = np.outer([2, -2, 2], [0.5, 1.5]) * np.linspace(0, 1, series.shape[1])[:, None, None]
    tas, net = series[..., None, None] + pattern
    fluxes = {"rsdt": 340 + pattern, "rsut": 100 - net / 3, "rlut": 240 + pattern - 2 * net / 3}
    variables = {name: (("year", "lat", "lon"), values, {"units": "W m-2"}) for name, values in fluxes.items()}
    return xr.Dataset(
        variables | {"tas": (("year", "lat", "lon"), tas, {"units": "K"})},
        {"year": first_year + np.arange(len(tas)), "lat": LAT, "lon": LON},
    )


def anomalies(length):
    years = YEARS[:length]
    return [
        a[:length] - np.polyval(np.polyfit(years, c[:length], 1), years) for a, c in zip(ABRUPT, CONTROL, strict=True)
    ]


def expected_ecs(length=150):
    line = linregress(*anomalies(length))
    return pytest.approx(-line.intercept / line.slope / 2, rel=1e-4)


def test_every_number_equals_a_separate_regression():
    abrupt, control = run(ABRUPT), run(CONTROL, 500)
    result, line = constraints.gregory(abrupt, control), linregress(*anomalies(150))
    assert result.ecs.item() == expected_ecs()
    assert result.ecs.item() == pytest.approx(7 / 1.1 / 2, abs=0.1)
    assert [result.forcing, result.feedback, result.r2] == pytest.approx(
        [line.intercept, line.slope, line.rvalue**2], rel=1e-4
    )
    np.testing.assert_allclose([result.warming, result.imbalance], anomalies(150), atol=1e-4)
    assert all(variable.attrs["units"] and variable.attrs["long_name"] for variable in result.variables.values())
    assert abrupt.identical(run(ABRUPT)) and control.identical(run(CONTROL, 500))


def test_the_length_is_a_keyword_and_is_recorded():
    result = constraints.gregory(run(ABRUPT), run(CONTROL), gregory_years=np.int64(40))
    assert result.ecs.item() == expected_ecs(40)
    assert json.loads(result.settings) == {"gregory_years": 40, "min_gregory_years": 100}


def test_a_longer_control_gives_its_parallel_years():
    padded = np.pad(CONTROL, ((0, 0), (30, 9)), "reflect")
    assert constraints.gregory(run(ABRUPT), run(padded, 1820)).ecs.item() == expected_ecs()
    with pytest.raises(DataError, match="Select the 150 years of the control"):
        constraints.gregory(run(ABRUPT), run(padded, 500))


def monthly(data):
    dates = xr.date_range("1850-01-01", periods=12 * data.sizes["year"], freq="MS")
    return data.isel(year=np.arange(dates.size) // 12).rename(year="time").assign_coords(time=dates)


@pytest.mark.parametrize(
    "change",
    [
        monthly,
        lambda d: d.transpose("lon", "year", "lat").sortby("lat", ascending=False).assign_coords(lon=[90, -90]),
        lambda d: d.assign(tas=(d.tas - 273.15).assign_attrs(units="degC")).chunk(year=50),
        lambda d: d[["tas"]].assign(rtmt=(d.rsdt - d.rsut - d.rlut).assign_attrs(units="W/m2")),
        lambda d: d.weighted(xr.DataArray([1, 2, 1], {"lat": LAT})).mean(["lat", "lon"], keep_attrs=True),
    ],
)
def test_other_forms_of_the_same_run(change):
    assert constraints.gregory(change(run(ABRUPT)), run(CONTROL)).ecs.item() == expected_ecs()


@pytest.mark.parametrize(
    ("abrupt", "control", "message"),
    [
        (run(ABRUPT), run(CONTROL + np.array([[0], [480]])), "check the fluxes' signs"),
        (run(CONTROL), run(ABRUPT), "warmer than the control"),
        (run(ABRUPT * [[1], [-1]]), run(CONTROL), "no equilibrium"),
        (run(ABRUPT[:, :80]), run(CONTROL), "has 80 years; `min_gregory_years` is 100"),
        (run(ABRUPT).drop_vars("rlut"), run(CONTROL), "the abrupt run needs tas and either"),
        (run(ABRUPT), run(CONTROL).drop_sel(year=1900), "control run must have the same years, without a gap"),
        (run(ABRUPT).rename(year="t"), run(CONTROL), "tas of the abrupt run needs the dimension 'time' or 'year'"),
        (run(ABRUPT).assign(tas=lambda d: d.tas.assign_attrs(units="m")), run(CONTROL), "tas.* has the units 'm'"),
    ],
)
def test_faulty_runs_give_a_reason(abrupt, control, message):
    with pytest.raises(DataError, match=message):
        constraints.gregory(abrupt, control)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"gregory_years": 5}, "gregory_years.*greater than or equal to 10"),
        ({"gregory_year": 50}, "Did you mean 'gregory_years'"),
        ({"paper_control_years": True}, "paper_control_years: this key has no effect here"),
    ],
)
def test_keywords_have_the_configs_checks(keywords, message):
    with pytest.raises(ConfigError, match=message):
        constraints.gregory(run(ABRUPT), run(CONTROL), **keywords)


def test_the_figure_shows_the_years_and_their_line():
    (ax,), line = plotting.gregory(constraints.gregory(run(ABRUPT), run(CONTROL))).axes, linregress(*anomalies(150))
    np.testing.assert_allclose(ax.lines[0].get_data(), anomalies(150), atol=1e-4)
    np.testing.assert_allclose(ax.lines[1].get_data(), [[0, -line.intercept / line.slope], [line.intercept, 0]], 1e-4)
    assert ax.texts[0].get_text().split()[1::3] == [f"{-line.intercept / line.slope / 2:.2f}", f"{line.intercept:.2f}"]
