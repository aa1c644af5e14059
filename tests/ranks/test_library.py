"""`ranks` as a notebook meets it."""

import json

import numpy as np
import pytest
import xarray as xr
from arrays import (
    LAYOUTS,
    SHAPE,
    area_mean,
    assert_described,
    assert_same_answers,
    ensemble_of,
    lazy_noise,
    observations_of,
    peak_bytes,
)

from climrepro import ConfigError, DataError, ranks
from climrepro.core import fields
from climrepro.ranks import maps


@pytest.fixture(scope="module")
def pair():
    rng = np.random.default_rng(5)
    values = 285 + np.linspace(0, 1, 50)[:, None, None] * np.arange(6)[:, None] + rng.standard_normal((9, 50, *SHAPE))
    values[0, :12, 1, 2:5] = np.nan
    return ensemble_of(values[1:], 1955), observations_of(values[0], 1955)


@pytest.fixture(scope="module")
def result(pair):
    return ranks.evaluate(*pair)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("changed", [(True, False), (False, True)], ids=["members", "observations"])
def test_the_layout_changes_no_answer(pair, result, layout, changed):
    arrays = [LAYOUTS[layout](array) if change else array for array, change in zip(pair, changed, strict=True)]
    found = ranks.evaluate(*arrays)
    assert_same_answers(found.assign(cell_lon=found["cell_lon"] % 360), result)


@pytest.mark.parametrize("anomalies", [True, False])
@pytest.mark.parametrize(
    ("ours", "theirs", "scale", "offset"),
    [
        ("K", "degC", 1, -273.15),
        ("degC", "K", 1, 273.15),
        ("deg C", "K", 1, 273.15),
        ("C", "°C", 1, 0),
        ("degC", "degF", 1.8, 32),
        ("kg m-2 s-1", "mm/day", 86400, 0),
        ("mm/day", "kg m-2 s-1", 1 / 86400, 0),
    ],
)
def test_the_observations_take_the_members_units(rng, ours, theirs, scale, offset, anomalies):
    values = (280 if ours == "K" else 10) + rng.standard_normal((6, 40))
    members, observed = ensemble_of(values[1:], 1960, units=ours), values[0] * scale + offset
    found = ranks.evaluate(members, observations_of(observed, 1960, units=theirs), anomalies=anomalies)
    np.testing.assert_allclose(found["observed"], values[0] - anomalies * values[0, 1:31].mean(), atol=1e-6)
    assert found["observed"].attrs["units"] == ours


def test_anomalies_take_no_offset_with_their_units(rng):
    values = rng.standard_normal((4, 40))
    members = ensemble_of(values[1:], 1960).assign_attrs(anomaly=1)
    observed = observations_of(values[0], 1960, units="degC").assign_attrs(anomaly=1)
    np.testing.assert_allclose(ranks.evaluate(members, observed, anomalies=False)["observed"], values[0])


def test_series_and_locations_give_the_numbers_of_the_same_cells(pair):
    row = [array.isel(lat=4) for array in pair]
    gridded = ranks.evaluate(*pair, region={"lat": (30, 60)})
    points = [array.drop_vars("lat").rename(lon="location") for array in row]
    for arrays in (points, [array.mean("lon", keep_attrs=True) for array in row]):
        found = ranks.evaluate(*arrays)
        for name in ("member_series", "observed", "frequency", "response_ratio", "variability_ratio"):
            np.testing.assert_allclose(found[name], gridded[name], atol=1e-5)
        assert "adequate" not in found and found["adequate_area_pct"].isnull()
    one = ranks.evaluate(*points, region={"locations": "67.5"}, anomalies=False)
    np.testing.assert_allclose(one["member_series"], row[0][..., 1])


def test_a_grid_against_a_series_takes_the_area_mean(pair):
    members, observed = pair
    series = observed.isel(lat=0, lon=0, drop=True)
    found = ranks.evaluate(members, series, anomalies=False)
    np.testing.assert_allclose(found["member_series"], area_mean(members.values), rtol=1e-6)
    found = ranks.evaluate(members, series, anomalies=False, region={"lat": (60, 90)})
    np.testing.assert_allclose(found["member_series"], members[:, :, 5].mean("lon"), rtol=1e-6)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_days_give_the_means_that_xarray_gives(rng, calendar):
    days = ensemble_of(rng.standard_normal((4, 12 * 366)), 1960, "day", calendar=calendar).sel(time=slice("1970"))
    found = ranks.evaluate(days[1:], days[0], season="JJA", anomalies=False)
    expected = days.sel(time=days["time"].dt.season == "JJA").groupby("time.year").mean()
    np.testing.assert_allclose([found["observed"], *found["member_series"]], expected, atol=1e-12)


def test_inputs_are_not_modified(pair):
    arrays = [array.astype("f4") for array in pair]
    before = [array.copy(deep=True) for array in arrays]
    ranks.evaluate(*arrays, anomalies=False)
    ranks.evaluate(*arrays)
    for array, kept in zip(arrays, before, strict=True):
        xr.testing.assert_identical(array, kept)


def test_lazy_days_are_read_in_pieces(monkeypatch):
    monkeypatch.setattr(fields, "_BLOCK_VALUES", 100_000)
    days = ensemble_of(lazy_noise((4, 3650, 12, 24), (1, 365, 12, 24), 1), 1961, "day")
    observed = observations_of(np.zeros((10, 12, 24)), 1961)
    ranks.evaluate(days[:2, :, :2], observed, anomalies=False)  # Imports are not the analysis's memory.
    found, peak = peak_bytes(lambda: ranks.evaluate(days, observed, anomalies=False))
    assert peak < days[0].nbytes
    np.testing.assert_allclose(found["member_series"], 0.5, atol=0.005)


def test_blocks_and_threads_change_no_answer(pair, result, monkeypatch):
    monkeypatch.setattr(maps, "_BLOCK_VALUES", 3000)
    assert_same_answers(ranks.evaluate(*pair, threads=2), result)


def test_the_seed_decides_ties_and_nothing_else_does():
    dry = ensemble_of(np.zeros((9, 40)), 1960)
    one, same, other = (ranks.evaluate(dry[1:], dry[0], seed=seed)["observed_rank"] for seed in (1, 1, 2))
    assert one.equals(same) and not one.equals(other)


def test_every_result_is_described_and_can_be_saved(pair, result, tmp_path):
    with_spread = ranks.evaluate(pair[0][3:], pair[0][:3])
    series = ranks.evaluate(*(array.isel(lat=0, lon=0) for array in pair))
    for dataset in (result, with_spread, series, ranks.idealised_cases(), *ranks.summarise([result]).data.values()):
        assert_described(dataset)
        dataset.to_netcdf(tmp_path / "result.nc")
        xr.testing.assert_equal(xr.load_dataset(tmp_path / "result.nc"), dataset)


def test_the_defaults_are_the_papers(result):
    used = json.loads(result.attrs["settings"])
    expected = {"years": [1850, 2020], "reference": [1961, 1990], "first_members": 30, "significance": 0.05}
    assert {key: used[key] for key in expected} == expected
    assert (result.attrs["season"], result.attrs["reference"]) == ("annual", "1961-1990")


def test_years_may_leave_out_the_reference_period(pair, result):
    found = ranks.evaluate(*pair, years=(1992, 2002))
    np.testing.assert_allclose(found["member_series"], result["member_series"].sel(year=slice(1992, 2002)), atol=1e-6)


def test_the_sensitivity_is_the_users_or_the_published_one(pair, result):
    assert ranks.evaluate(*pair, name="Mine", sensitivity={"Mine": 3.3})["ecs"] == 3.3
    assert ranks.evaluate(pair[0].assign_attrs(model="CanESM5"), pair[1])["ecs"] == pytest.approx(5.6, abs=0.05)
    assert result["ecs"].isnull()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"referense": (1961, 1990)}, "referense: unknown key. Did you mean 'reference'"),
        ({"reference": (1990, 1961)}, "reference: 1990 comes after 1961"),
        ({"season": "JAJ"}, "season: 'JAJ' is no season"),
        ({"outside_threshold": 120}, "outside_threshold: .* less than 100"),
        ({"region": "Atlantis"}, "'Atlantis' is not an SREX region"),
        ({"observations": "HadCRUT"}, "observations: .* Pass the arrays"),
    ],
)
def test_keywords_have_the_configs_checks(pair, keywords, message):
    with pytest.raises(ConfigError, match=message):
        ranks.evaluate(*pair, **keywords)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda m, o: (m.rename(member="run"), o), "The ensemble needs the dimension 'member'.*'run'"),
        (lambda m, o: (m, o.rename(year="t")), "The observational product needs the dimension 'time' or 'year'"),
        (lambda m, o: (m, o.expand_dims(height=2)), "product has the unknown dimension 'height'"),
        (lambda m, o: (m.values, o), "The ensemble must be an xarray .* not ndarray"),
        (lambda m, o: (m, o.assign_attrs(units="m")), "product has the units 'm', which cannot be converted to 'K'"),
        (lambda m, o: (m, o.drop_attrs()), "product has the units None"),
        (lambda m, o: (m, o * np.nan), "observations has no value"),
        (lambda m, o: (m[:, :, :3], o.isel(lat=0, lon=0, drop=True)), "no global mean"),
    ],
)
def test_errors_name_what_is_wrong(pair, spoil, message):
    with pytest.raises(DataError, match=message):
        ranks.evaluate(*spoil(*pair))


def test_annual_means_give_no_season(pair):
    with pytest.raises(DataError, match="annual means, which give no JJA"):
        ranks.evaluate(*pair, season="JJA")


def test_locations_in_another_order_are_refused(rng):
    points = ensemble_of(rng.standard_normal((4, 40, 3)), 1960)
    with pytest.raises(DataError, match="same points, in the same order"):
        ranks.evaluate(points[1:], points[0, :, ::-1])
