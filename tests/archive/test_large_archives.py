"""What names alone tell, and that no other file is opened for it."""

import csv
import gzip
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import TEST_DATA, holdings, warm, write_cmip, write_raw

from climrepro import ConfigError, DataError, notes_of, open_ensemble
from climrepro.archive.find.catalogue import Wanted, build_catalogue
from climrepro.archive.settings import Dataset
from climrepro.core.requests import Request


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def advice_in(error):
    return yaml.safe_load(re.search(r"`(\w+: [^`]+)`", str(error.value))[1])


@pytest.mark.parametrize("listing", ["glade-cesm1-le", "glade-cmip5"])
def test_each_kind_of_name_at_ncar_gives_the_step_and_variable_of_their_catalogue(tmp_path, listing):
    path = TEST_DATA / "listings" / f"{listing}.csv.gz"
    if not path.exists():
        pytest.skip("needs NCAR's listings")
    with gzip.open(path, "rt") as file:
        rows = {(row.get("case") or row["mip_table"], row.get("stream")): row for row in csv.DictReader(file)}
    rows = {Path(row["path"]).name: row for row in rows.values()}
    touch(tmp_path, *rows)
    catalogue = build_catalogue("all", Dataset(files=str(tmp_path / "*.nc")))
    assert not catalogue.unreadable and not catalogue.headers
    assert {Path(part.path).name for part in catalogue.parts} == rows.keys()
    steps = {"mon": "month", "monthly": "month", "day": "day", "daily": "day", "yr": "year", "fx": "fixed"}
    for part in catalogue.parts:
        row = rows[Path(part.path).name]
        assert part.step == steps.get(row.get("frequency") or row["path"].split("/")[-3], "hour")
        assert part.stored.startswith(re.sub("_[ns]h$", "", row["variable"]))


def test_cesm1_keeps_other_ensembles_and_components_apart(tmp_path):
    case = "b.e11.B20TRC5CNBDRD.f09_g16"
    ends = ["002.cam.h0.U10", "002.clm2.h0.U10", "003.clm2.h0.U10", "OIC.004.cam.h0.U10", "002.cice.h.aice_nh"]
    touch(tmp_path, *(f"{case}.{end}.192001-200512.nc" for end in ends))
    (model,) = holdings(tmp_path / "*.nc")
    assert (model.members("sfcWind", "month"), model.members("siconc", "month")) == (["002"], [])
    (part,) = model.task("", Request("sfcWind", "month", (1950, 1960)), "002").parts
    assert ".cam." in part.path
    assert holdings(tmp_path / "*.nc", experiment="historical-OIC")[0].members("sfcWind", "month") == ["004"]


@pytest.mark.parametrize(
    ("stream", "dates", "variable", "step"),
    [
        ("cam.h0.TREFHT", "201001-201412", "tas", "month"),
        ("cam.h1.TREFHTMX", "20100101-20141231", "tasmax", "day"),
        ("cam.h2.PRECT", "2010010100-2014123100", "pr", "hour"),
        ("clm2.h5.SOILWATER_10CM", "20100101-20141231", "mrsos", "day"),
        ("pop.h.nday1.SST", "20100102-20141231", "tos", "day"),
        ("cice.h.aice", "201001-201412", "siconc", "month"),
    ],
)
def test_cesm2_streams(tmp_path, stream, dates, variable, step):
    touch(tmp_path, f"b.e21.BHISTsmbb.f09_g17.LE2-1011.001.{stream}.{dates}.nc")
    (part,) = (part for part in holdings(tmp_path / "*.nc")[0].parts if part.variable == variable)
    assert (part.model, part.experiment, part.member, part.step) == ("CESM2", "historical", "1011.001-smbb", step)


def test_cesm2_joins_its_halves_and_keeps_the_forcings_apart(tmp_path, rng):
    values = {run: warm(rng, 24) for run in (("cmip6", "1001.001"), ("cmip6", "1021.002"), ("smbb", "1011.001"))}
    for (forcing, member), run in values.items():
        for case, year, half in (("HIST", 2014, run[:12]), ("SSP370", 2015, run[12:])):
            name = f"b.e21.B{case}{forcing}.f09_g17.LE2-{member}.cam.h0.TREFHT.{year}01-{year}12.nc"
            write_raw(tmp_path / name, "TREFHT", half, year)
    with pytest.raises(DataError, match="2 x cmip6, 1 x smbb") as error:
        open_ensemble(tmp_path / "*.nc")
    tas = open_ensemble(tmp_path / "*.nc", **advice_in(error))
    assert list(tas["member"]) == ["1001.001", "1021.002"]
    np.testing.assert_array_equal(tas, list(values.values())[:2])


@pytest.mark.parametrize(
    "name",
    [
        "od550aer_aero_M_historical_r1i1p1f1_gn_200001-200012.nc",
        "pr_Amon_M_historical_r1i1p1f1_gn.nc",
        "tas_Amon_M_amip_r1i1p1f1_gn.nc",
        "tas_3hr_M_historical_r1i1p1f1_gn_200001010300-200101010000.nc",
        "tas_Amon_M_historical_r1i1p1f1_gn_200001-200012-clim.nc",
        "my.case.clm2.h0.TLAI.200001-200012.nc",
    ],
)
def test_an_unreadable_file_that_is_not_needed_stops_nothing(tmp_path, rng, name):
    values = warm(rng, 12)
    write_cmip(tmp_path, "tas", values)
    touch(tmp_path, name)
    np.testing.assert_array_equal(open_ensemble(tmp_path / "*.nc")[0], values)
    wanted = Wanted(frozenset({"tas"}))
    assert not build_catalogue("", Dataset(files=str(tmp_path / "*.nc")), wanted=wanted).unreadable


@pytest.mark.parametrize("name", ["tas_Amon_M_historical_r2i1p1f1_gn.nc", "unknown.nc"])
def test_an_unreadable_file_that_could_be_needed_stops_it(tmp_path, rng, name):
    write_cmip(tmp_path, "tas", warm(rng, 12))
    touch(tmp_path, name)
    with pytest.raises(DataError, match=name):
        open_ensemble(tmp_path / "*.nc")


def test_variables_in_a_glob_are_trusted_if_they_are_names(tmp_path, rng):
    write_raw(tmp_path / "a/tas/1.nc", "tas", warm(rng, 12))
    write_raw(tmp_path / "b/temperature/1.nc", "tas", warm(rng, 12))
    touch(tmp_path, "a/zg/1.nc")
    for folder in "ab":
        assert open_ensemble(tmp_path / folder / "{variable}/{member}.nc").shape == (1, 12, 4, 6)


def test_the_oceans_rain_is_not_the_atmospheres(tmp_path):
    touch(tmp_path, "pr_Omon_M_historical_r1i1p1_200001-200012.nc", "pr_Amon_M_historical_r2i1p1_200001-200012.nc")
    assert holdings(tmp_path / "*.nc")[0].members("pr", "month") == ["r2i1p1"]


@pytest.mark.parametrize("key", ["exclude", "members", "models"])
def test_a_pattern_that_matches_nothing_is_reported(tmp_path, rng, caplog, key):
    write_cmip(tmp_path, "tas", warm(rng, 12))
    tas = open_ensemble(tmp_path / "*.nc", **{key: ["other*"] + ["*"] * (key != "exclude")})
    assert f"`{key}` lists 'other*'" in caplog.text
    assert f"`{key}` lists 'other*'" in " ".join(note.detail for note in notes_of(tas))


@pytest.mark.parametrize("typo", ["r2i1p1", "R2i1p1f1", "r02i1p1f1", "m/r2i1p1f1"])
def test_a_misspelt_exclusion_is_refused(tmp_path, typo):
    touch(tmp_path, *(f"tas_Amon_M_historical_r{n}i1p1f1_gn_200001-200012.nc" for n in (1, 2)))
    with pytest.raises(ConfigError, match=r"Write '(M/)?r2i1p1f1'"):
        holdings(tmp_path / "*.nc", exclude=typo)


def test_the_advice_for_absent_members_works(tmp_path):
    name = "b.e11.B20TRC5CNBDRD.f09_g16.{:03d}.cam.h0.{}.200001-200012.nc"
    touch(tmp_path, name.format(1, "PSL"), *(name.format(number, "TREFHT") for number in range(1, 11)))
    with pytest.raises(DataError, match="lack psl") as error:
        holdings(tmp_path / "*.nc")[0].ensemble(["tas", "psl"], "month")
    assert holdings(tmp_path / "*.nc", **advice_in(error))[0].ensemble(["tas", "psl"], "month") == ["001"]


@pytest.mark.parametrize(
    ("past", "futures", "doubt"),
    [("historical", ("ssp126", "ssp585"), "among its members"), ("hist-nat", ("ssp585",), "may not be one run")],
)
def test_doubtful_scenarios_are_not_joined(tmp_path, past, futures, doubt):
    for number, future in enumerate(futures):
        name = f"tas_Amon_M_{{}}_r{number}i1p1f1_gn_{{}}.nc"
        touch(tmp_path, name.format(past, "201401-201412"), name.format(future, "201501-201512"))
    (model,) = holdings(tmp_path / "*.nc", experiment=past)
    with pytest.raises(DataError, match=f"{doubt}.*`scenario: ssp585`"):
        model.tasks("", Request("tas", "month", (2014, 2015)), model.members("tas", "month"))
