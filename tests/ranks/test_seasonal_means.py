"""Data with one seasonal mean a year are compared with that season only."""

import numpy as np
import pytest
from arrays import ensemble_of, observations_of
from support import ingest_for, write_cmip, write_raw

from climrepro import DataError, compound, notes_of, ranks
from climrepro.ranks.settings import RanksSettings

YEARS = {"reference": (2000, 2011), "min_years": 3}
DAYS = np.tile([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 13)


def means(months, first):
    """Twelve means of three months, from (..., month, lat, lon)."""
    seasons = [slice(start, start + 3) for start in range(first - 1, 144, 12)]
    return np.stack([np.average(months[..., s, :, :], -3, DAYS[s]) for s in seasons], -3)


@pytest.fixture
def months(rng):
    return 280 + rng.standard_normal((5, 156, 6, 8))


@pytest.mark.parametrize("series", [False, True])
@pytest.mark.parametrize("seasonal", ["members", "observed"])
@pytest.mark.parametrize(("name", "stated"), [("JJA", "6 7 8"), ("DJF", "12 1 2"), ("JJA", "JJA")])
def test_the_other_side_gives_the_same_season(months, name, stated, seasonal, series):
    yearly = means(months, 6 if name == "JJA" else 12)
    monthly = {
        "members": ensemble_of(months[1:, :144], 2000, "month"),
        "observed": observations_of(months[0, :144], 2000, "month"),
    }
    own = ensemble_of(yearly[1:], 2000) if seasonal == "members" else observations_of(yearly[0], 2000)
    found, expected = (
        ranks.evaluate(*(a.isel(lat=0, lon=0, drop=True) if series else a for a in sides.values()), **YEARS, **asked)
        for sides, asked in ((monthly | {seasonal: own.assign_attrs(season=stated)}, {}), (monthly, {"season": name}))
    )
    for key in ("member_series", "rank"):
        np.testing.assert_allclose(found[key], expected[key], atol=1e-4)
    assert found.attrs["season"] == name
    assert f"holds {name} means, so that season is compared" in notes_of(found)[0].detail


def test_what_cannot_give_the_season_is_refused(months):
    summers = ensemble_of(means(months, 6), 2000).assign_attrs(season="6 7 8")
    observed = summers.isel(member=0, drop=True)
    with pytest.raises(DataError, match=r"JJA means, which give no DJF.*season: \[6, 7, 8\]"):
        ranks.evaluate(ensemble_of(months, 2000, "month"), observed, season="DJF", **YEARS)
    for other, words in (("", "annual"), ("3 4 5", "MAM")):
        with pytest.raises(DataError, match=f"holds {words} means and observations holds JJA means"):
            ranks.evaluate(summers.assign_attrs(season=other), observed, **YEARS)
    event = {"drivers": [{"variable": "tas", "period": "year", "tail": "high", "percentile": 80}]}
    with pytest.raises(DataError, match="tas holds means of JJA, which only ranks can use"):
        compound.frequency({"tas": summers}, event, historical=(2000, 2011))


def test_the_plan_agrees(tmp_path, months):
    def summers(file):
        file[file["time"].bounds][:] += np.array([151, -122])

    for number, values in enumerate(months[1:], start=1):
        write_cmip(tmp_path / "M", "tas", values, member=f"r{number}i1p1f1")
        write_cmip(tmp_path / "Y", "tas", values[:12], member=f"r{number}i1p1f1", step="year")
    write_raw(tmp_path / "O/obs.nc", "tas", means(months[0], 6), step="year", edit=summers)

    def planned(name, **asked):
        settings = RanksSettings(ensembles=name, observations="O", reference=(2000, 2009), **asked)
        return ingest_for("ranks", tmp_path / "cache", {n: tmp_path / n / "*.nc" for n in (name, "O")}, settings)

    for asked in ({}, {"season": "JJA"}):
        product, ensemble = planned("M", **asked)
        assert "O holds JJA means, so that season is compared" in [note.detail for note in ensemble.notes]
    sides = ensemble.variables(product.facts["grid"]), product.variables("observed")
    assert ranks.evaluate(*sides, reference=(2000, 2009)).attrs["season"] == "JJA"
    with pytest.raises(DataError, match="give no DJF"):
        planned("M", season="DJF")
    with pytest.raises(DataError, match="annual means and O holds JJA means"):
        planned("Y")
