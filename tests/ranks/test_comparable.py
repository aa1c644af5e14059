"""Fine observations, holes in one member, partial years, and what the plan refuses."""

import numpy as np
import pytest
import xarray as xr
from arrays import assert_same_answers, ensemble_of, lazy_noise, observations_of, peak_bytes
from support import ingest_for, write_cmip, write_raw

from climrepro import ConfigError, DataError, notes_of, ranks
from climrepro.archive.find.catalogue import build_catalogue
from climrepro.archive.settings import Dataset
from climrepro.pipeline.plans.ranks import plan
from climrepro.ranks import prepare
from climrepro.ranks.settings import RanksSettings

SHORT = {"reference": (2000, 2002), "min_years": 3}
FINE = {"lat": np.arange(40.25, 50, 0.5), "lon": np.arange(0.25, 10, 0.5)}


def said(result):
    return " | ".join(note.detail for note in notes_of(result))


def fine_and_coarse(rng, degrees=5):
    """Observations at half a degree that are constant within cells of 5 degrees, and three members."""
    truth = 280 + rng.standard_normal((36, 2, 2))
    cells = {"lat": np.arange(40 + degrees / 2, 50, degrees), "lon": np.arange(degrees / 2, 10, degrees)}
    members = 280 + rng.standard_normal((3, 36, *map(len, cells.values())))
    return truth, truth.repeat(10, 1).repeat(10, 2), members, cells


def test_fine_observations_go_to_the_members_grid(rng):
    truth, fine, members, cells = fine_and_coarse(rng)
    fine[:, :7, :10] = truth[:, 0, 0] = np.nan
    members, observed = ensemble_of(members, 2000, "month", **cells), observations_of(fine, 2000, "month", **FINE)
    result = ranks.evaluate(members, observed, **SHORT)
    assert_same_answers(result, ranks.evaluate(members, observations_of(truth, 2000, "month", **cells), **SHORT))
    assert "compared on the members' grid (5 degrees)" in said(result)
    chosen = ranks.evaluate(members, observed, grid=10, **SHORT)
    assert (chosen.sizes["lat"], said(chosen)) == (18, "")


def test_a_run_reads_fine_observations_on_each_ensembles_grid(tmp_path, rng):
    for name, degrees in {"A": 5, "B": 2.5}.items():
        _, fine, members, cells = fine_and_coarse(rng, degrees)
        for number, values in enumerate(members, start=1):
            write_cmip(tmp_path / name, "tas", values, member=f"r{number}i1p1f1", **cells)
    write_raw(tmp_path / "O/obs.nc", "tas", fine, **FINE)
    settings = RanksSettings(ensembles=["A", "B"], observations="O", **SHORT)
    product, *groups = ingest_for("ranks", tmp_path / "cache", {n: tmp_path / n / "*.nc" for n in "ABO"}, settings)
    assert not product.variables("observed")
    keys = [group.facts["coarsened"]["O"] for group in groups]
    results = [ranks.evaluate(g.variables(k), product.variables(k), **SHORT) for g, k in zip(groups, keys, strict=True)]
    assert [result.sizes["lat"] for result in results] == [2, 4]
    assert all("compared on the members' grid" in said(result) for result in results)
    np.testing.assert_allclose(results[0]["observed"], results[1]["observed"], atol=1e-4)
    for result, verdict in zip(results, (0, 1), strict=True):
        result["adequate"][:] = verdict
    np.testing.assert_array_equal(ranks.summarise(results).data["adequate_count_1"]["count"], np.ones((6, 2, 2)))


def test_bands_of_latitude_change_nothing(rng, monkeypatch):
    members = xr.Dataset({v: ensemble_of(rng.normal(280, 1, (4, 36, 9, 12)), 2000, "month") for v in ("tas", "tos")})
    members["sftlf"] = (("lat", "lon"), 100 * rng.random((9, 12)), {"units": "%"})
    values = np.where(rng.random((36, 6, 8)) < 0.3, np.nan, rng.normal(280, 1, (3, 36, 6, 8)))
    observed = ensemble_of(values, 2000, "month").isel(lat=slice(None, None, -1))
    whole = ranks.evaluate(members, observed, **SHORT)
    monkeypatch.setattr(prepare, "BAND_VALUES", 1)
    assert_same_answers(ranks.evaluate(members, observed, **SHORT), whole)


def test_only_a_band_of_the_months_is_in_memory(monkeypatch):
    monkeypatch.setattr(prepare, "BAND_VALUES", 400_000)
    pool = ensemble_of(lazy_noise((3, 480, 90, 180), (1, 480, 4, 180), 0), 1960, "month")
    _, peak = peak_bytes(lambda: ranks.evaluate(pool[1:], pool[0]))
    assert peak < 3 * pool[0].nbytes


@pytest.mark.parametrize("hole", [np.s_[24:, 3:], np.s_[7], np.s_[:, 0, 0]])
@pytest.mark.parametrize("variable", ["tas", "tos"])
def test_a_member_with_a_hole_is_refused_by_name(rng, hole, variable):
    members = xr.Dataset({v: ensemble_of(rng.normal(280, 1, (4, 36, 6, 8)), 2000, "month") for v in ("tas", "tos")})
    members["sftlf"] = (("lat", "lon"), np.full((6, 8), 50.0), {"units": "%"})
    members[variable].values[:, :, 2, 2] = members[variable].values[0][hole] = np.nan
    observed = observations_of(rng.normal(280, 1, (36, 6, 8)), 2000, "month")
    with pytest.raises(DataError, match=rf"member r1: {variable} is missing.*`exclude: \['r1'\]`"):
        ranks.evaluate(members, observed, **SHORT)
    assert ranks.evaluate(members.drop_sel(member="r1"), observed, **SHORT)["members"] == 3


@pytest.mark.parametrize(
    ("season", "step", "years"),
    [("annual", "year", (1982, 2014)), ("JJA", "month", (1982, 2015)), ("DJF", "month", (1981, 2013))],
)
def test_partial_first_and_last_years_are_not_ranked(rng, season, step, years):
    members = ensemble_of(rng.standard_normal((5, 45 * (12 if step == "month" else 1))), 1975, step)
    observed = observations_of(rng.standard_normal(35 * 12), 1981, "month")[10:-3]
    result = ranks.evaluate(members, observed, reference=(1982, 2011), season=season)
    assert (result["first_year"], result["last_year"]) == years
    assert ("1981 is not ranked" in said(result)) == (years[0] == 1982)


@pytest.mark.parametrize(
    ("observed", "keys", "message"),
    [
        ({"step": "year"}, {"season": "DJF"}, "O holds annual means, which give no DJF"),
        ({"first_month": 11}, {}, "share the complete years 2001-2002"),
        ({}, {"min_years": 4}, "share 3 of `ranks.years`"),
        (FINE, {"region": "SAF"}, "O has no cell in SAF"),
    ],
)
def test_the_plan_refuses_what_the_headers_show(tmp_path, rng, observed, keys, message):
    for number in (1, 2):
        write_cmip(tmp_path / "E", "tas", rng.normal(280, 1, (36, 4, 6)), member=f"r{number}i1p1f1")
    write_raw(tmp_path / "O/obs.nc", "tas", rng.normal(280, 1, (36, 20, 20)), **observed)
    catalogues = {name: build_catalogue(name, Dataset(files=str(tmp_path / name / "*.nc"))) for name in "EO"}
    with pytest.raises(DataError, match=message):
        plan({"ensembles": "E", "observations": "O"} | SHORT | keys, catalogues)


def test_names_seeds_and_threads(rng):
    pool = ensemble_of(rng.standard_normal((7, 40)), 1960)
    with pytest.raises(DataError, match="`name=`"):
        ranks.summarise([ranks.evaluate(members, pool[0]) for members in (pool[1:4], pool[4:])])
    for key, value in (("seed", -1), ("seed", 1.5), ("seed", None), ("threads", 0)):
        with pytest.raises(ConfigError, match=f"^{key}: "):
            ranks.evaluate(pool[1:], pool[0], **{key: value})


def test_a_region_that_series_cannot_obey_is_noted(rng):
    members = xr.DataArray(rng.standard_normal((3, 40)), {"member": range(3), "year": range(1960, 2000)})
    result = ranks.evaluate(members, members[0].drop_vars("member") / 2, region="CEU")
    assert "`region` is not applied" in result.attrs["audit"]
