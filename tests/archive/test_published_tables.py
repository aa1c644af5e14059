"""Tables as their makers publish them, and columns that are not members."""

import calendar

import numpy as np
import pandas as pd
import pytest
from support import TEST_DATA, holdings

import climrepro
from climrepro.archive.find.table_members import require_plain_members
from climrepro.archive.read import tables
from climrepro.core.errors import DataError

YEARS = (2000, 2001, 2002)
MONTHLY = (np.arange(36).reshape(3, 12) - 10) / 100
ANNUAL = np.array([-0.25, 0.5, 0.75])
NAMES = calendar.month_abbr[1:]


def by_year(row, values=MONTHLY):
    return "".join(row(year, value) + "\n" for year, value in zip(YEARS, values, strict=True))


def by_month(row):
    return "".join(row(2000 + n // 12, n % 12 + 1, value) + "\n" for n, value in enumerate(MONTHLY.ravel()))


def cells(values, form):
    return "".join(format(value, form) for value in values)


def cru_country(parameter, units, values):
    return (
        f"Climatic Research Unit Country File created today\nCountry = Iceland : parameter = {parameter} : "
        f"Units = {units}\nPeriod = 2000.2003 : missing value = -999.0 : format = (i5,17f8.1)\n"
        f" YEAR {' '.join(NAMES).upper()} MAM JJA SON DJF ANN\n"
        + by_year(lambda y, v: f"{y:5}{cells(v, '8.2f')}" + "     9.0" * 5, values)
        + " 2003" + "  -999.0" * 17
    )  # fmt: skip


GISS_HEADER = f"Year   {'  '.join(NAMES)}    J-D D-N    DJF  MAM  JJA  SON  Year"
BERKELEY = "% Year, Month,  Anomaly, Unc.,   Anomaly, Unc.\n \n" + by_month(lambda y, m, v: f" {y} {m} {v} 0.1 NaN NaN")
ANOMALIES = {
    "GLB.Ts+dSST.csv": (
        f"Land-Ocean: Global Means\nYear,{','.join(NAMES)},J-D,D-N,DJF,MAM,JJA,SON\n"
        + by_year(lambda y, v: f"{y},{','.join(map(str, v))},9,***,***,9,9,9"),
        MONTHLY,
    ),
    "GLB.Ts+dSST.txt": (
        "GLOBAL Land-Ocean Temperature Index in 0.01 degrees Celsius   base period: 1951-1980\n\n"
        + by_year(lambda y, v: f"   AnnMean\n{GISS_HEADER}\n{y} {cells(v * 100, '5.0f')}  9 ***  ****  9 9 9  {y}\n")
        + "Divide by 100 to get changes in degrees Celsius (deg-C).\n",
        MONTHLY,
    ),
    "ZonAnn.Ts+dSST.csv": ("Year,Glob,NHem,SHem,24N-90N\n" + by_year(lambda y, v: f"{y},{v},1,2,3", ANNUAL), ANNUAL),
    "graph.csv": ("Index (C)\n---\nYear,No_Smoothing,Lowess(5)\n" + by_year(lambda y, v: f"{y},{v},9", ANNUAL), ANNUAL),
    "graph.txt": ("Year No_Smoothing  Lowess(5)\n-----\n" + by_year(lambda y, v: f"{y}   {v}  9", ANNUAL), ANNUAL),
    "Land_and_Ocean_complete.txt": (
        BERKELEY + "% Anomaly with Sea Ice Temperature Inferred from Water Temperatures\n" + BERKELEY.replace("-", ""),
        MONTHLY,
    ),
    "Complete_TMAX_complete.txt": (BERKELEY, MONTHLY, "tasmax"),
    "Land_and_Ocean_summary.txt": (
        "% Year, Annual Anomaly, Annual Unc., Five-year Anomaly\n" + by_year(lambda y, v: f" {y} {v} 0.1 NaN", ANNUAL),
        ANNUAL,
    ),
    "aravg.ann.land_ocean.90S.90N.v6.asc.txt": (by_year(lambda y, v: f"{y}  {v}" + " -999.0" * 4, ANNUAL), ANNUAL),
    "aravg.mon.ocean.90S.90N.v6.asc.txt": (by_month(lambda y, m, v: f"{y} {m:2} {v}" + " 0.1" * 7), MONTHLY, "tos"),
    "data.csv": (
        "# Title: Global Temperature Departures\n# Units: Degrees Celsius\n# Missing: -9\nDate,Value\n"
        + by_month(lambda y, m, v: f"{y}{m:02},{v}")
        + "200301,-9\n",
        MONTHLY,
    ),
    "CRUTEM4-gl.dat": (
        by_year(lambda y, v: f" {y}{cells(v, '7.3f')}  9.000\n {y}" + "     40" * 12)
        + f" 2003{'  0.000' * 13}\n 2003{'      0' * 12}\n",
        MONTHLY,
    ),
}


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_text(content)
    return tmp_path / name


def stated_anomaly(path, **settings):
    (model,) = holdings(path, **settings)
    return tables.open_table(str(path), 0, model.catalogue.vocabulary).attributes.get("stated_anomaly")


@pytest.mark.parametrize("name", ANOMALIES)
def test_published_anomalies_need_only_a_glob(tmp_path, name):
    content, expected, *variable = ANOMALIES[name]
    path = saved(tmp_path, content, name)
    found = climrepro.open_observations(path, *variable)
    assert found.dims == (("time",) if expected is MONTHLY else ("year",))
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-6)
    assert stated_anomaly(path) == "1"


def test_a_cold_country_is_in_celsius(tmp_path):
    path = saved(tmp_path, cru_country("Mean Temperature", "degrees Celsius", MONTHLY), "Iceland.tmp.txt")
    assert stated_anomaly(path) is None
    np.testing.assert_allclose(climrepro.open_observations(path), MONTHLY.ravel() + 273.15, atol=1e-4)


def test_a_range_of_temperature_is_not_a_temperature(tmp_path):
    path = saved(tmp_path, cru_country("Diurnal Temperature Range", "degrees Celsius", MONTHLY + 9), "dtr.txt")
    assert holdings(path)[0].variables() == ["other"]


@pytest.mark.skipif(not (TEST_DATA / "series").is_dir(), reason="needs the real files")
def test_real_files_against_pandas():
    giss, berkeley = (TEST_DATA / "series" / name for name in ("GLB.Ts+dSST.csv", "Land_and_Ocean_complete.txt"))
    frame = pd.read_csv(giss, skiprows=1, na_values="***")
    np.testing.assert_allclose(climrepro.open_observations(giss), frame[NAMES].stack().dropna(), atol=1e-6)
    annual = climrepro.open_observations(giss, variables={"tas": "J-D"})
    np.testing.assert_allclose(annual, frame["J-D"].dropna(), atol=1e-6)
    first = pd.read_csv(berkeley, comment="%", sep=r"\s+", header=None).drop_duplicates([0, 1])
    np.testing.assert_allclose(climrepro.open_observations(berkeley), first[2], atol=1e-6)


@pytest.mark.parametrize(
    "extra",
    ["Total", "sum", "Lowess(5)", "smoothed", "11yr running mean", "5-year mean", "trend", "Unc.", "DJF", "lat"],
)
def test_a_derived_column_is_left_out_with_a_note(tmp_path, read, extra):
    path = saved(tmp_path, f"year,r1,r2,{extra},remark\n" + by_year(lambda y, v: f"{y},288,289,577,fine"))
    assert holdings(path)[0].members("tas", "year") == ["r1", "r2"]
    assert f"the columns {extra}, remark" in read(path).attrs["said"]


@pytest.mark.parametrize(
    ("header", "observed", "advice", "settings", "members"),
    [
        ("r1,r2,r3,Gesamt", False, r"exclude: \['Gesamt'\]", {"exclude": ["Gesamt"]}, ["r1", "r2", "r3"]),
        ("r1,r2,r3,ctrl", False, r"members: '\*'", {"members": "*"}, ["ctrl", "r1", "r2", "r3"]),
        ("raw,adjusted,north,south", True, "members: 'raw'", {"members": "raw"}, ["raw"]),
        ("NINO3,NINO4,NINO3.4,NINO1+2", True, "members: 'NINO3'", {"members": "NINO3"}, ["NINO3"]),
    ],
)
def test_doubtful_columns_are_named_and_the_advice_works(tmp_path, header, observed, advice, settings, members):
    path = saved(tmp_path, f"year,{header}\n" + by_year(lambda y, v: f"{y},288,289,290,291"))
    with pytest.raises(DataError, match=advice):
        require_plain_members(holdings(path)[0].catalogue, observed)
    (model,) = holdings(path, **settings)
    require_plain_members(model.catalogue, observed)
    assert model.members("tas", "year") == members


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("year,DJF,MAM,JJA,SON\n2000,280,281,282,283\n", "part of a year"),
        ("year,JJA\n2000,280\n2001,281\n", "JJA covers part of a year"),
        ("SEAS,YR,ANOM\nDJF,2000,1\nDJF,2001,1\n", "season DJF covers part of a year"),
        ("year,month,tas\n2000,7,280\n2001,7,281\n", "12 months or more apart"),
        ("date,tas\n2000-01-16,280\n2001-01-16,281\n", "12 months or more apart"),
        ("date,tas\n2000-01,280\n2000-04,281\n2000-07,282\n2000-10,281\n", "3 months or more apart"),
        ("date,tas\n2000-01,280\n2000-02,281\n2000,282\n", "line 4: a year stands among months"),
        ("date,tas\n2001-02-27,280\n2001-02-28,281\n2001-02-29,282\n", "line 4.*no such day.*`calendar`"),
        ("time,tas\n2000-01-01 00:00,280\n2000-01-01 06:00,281\n", "shorter than a day"),
        ("year,smooth,trend\n2000,280,281\n", "variables: {tas: 'smooth'}"),
    ],
)
def test_what_a_row_covers_is_certain_or_refused(tmp_path, content, cause):
    with pytest.raises(DataError, match=cause):
        holdings(saved(tmp_path, content))


def test_annual_means_on_another_date_need_the_time_step(tmp_path, read):
    path = saved(tmp_path, "date,tas\n2000-06-16,280\n2001-06-16,281\n")
    with pytest.raises(DataError, match="time_step: year"):
        holdings(path)
    field = read(path, time_step="year")
    assert (field.axis.step, list(field.axis.keys), list(field.read())) == ("year", [2000, 2001], [280, 281])


def test_rain_of_a_country_is_a_total_of_each_month(tmp_path):
    days = np.array([[calendar.monthrange(year, month)[1] for month in range(1, 13)] for year in YEARS])
    path = saved(tmp_path, cru_country("Precipitation", "mm/month", 2.0 * days), "Iceland.pre.txt")
    np.testing.assert_allclose(climrepro.open_observations(path, "pr"), 2 / 86400, rtol=1e-6)


def test_two_months_across_new_year_are_months(tmp_path):
    (part,) = holdings(saved(tmp_path, "date,tas\n1999-12,280\n2000-01,281\n"))[0].parts
    assert (part.step, part.last - part.first) == ("month", 1)


def test_holes_and_empty_columns_cost_only_their_member(tmp_path, read):
    path = saved(tmp_path, "year,r1,r2,r3\n2000,287,288,\n2001,,289,\n2002,287,290,\n")
    assert holdings(path)[0].members("tas", "year") == ["r1", "r2"]
    field = read(path, member="r2")
    np.testing.assert_array_equal(field.read(), [288, 289, 290])
    assert "wholly empty: the columns r3" in field.attrs["said"]


def test_sources_in_one_table_are_chosen_with_select(tmp_path, read):
    path = saved(tmp_path, "Source,Year,Mean\n" + by_year(lambda y, v: f"a,{y},288\nb,{y},289"))
    with pytest.raises(DataError, match=r"Source: a, b.*select: {'Source': 'a'}"):
        holdings(path)
    np.testing.assert_array_equal(read(path, select={"Source": "b"}).read(), [289] * 3)


def test_each_run_has_its_own_calendar(tmp_path):
    days = {
        "A": ("02-28", "02-29", "03-01", "03-02"),
        "B": ("02-27", "02-28", "03-01", "03-02"),
        "C": ("02-29", "02-30", "03-01", "03-02"),
    }
    path = saved(tmp_path, "model,date,tas\n" + "".join(f"{m},2000-{d},280\n" for m in days for d in days[m]))
    found = tables.read_series(str(path), holdings(path)[0].catalogue.vocabulary)
    assert [series.axis.calendar for series in found] == ["proleptic_gregorian", "noleap", "360_day"]


def test_each_table_is_parsed_once_for_all_members(tmp_path, monkeypatch):
    parsed, parse = [], tables._parse
    monkeypatch.setattr(tables, "_parse", lambda path, words: parsed.append(path) or parse(path, words))
    for year in range(2000, 2004):
        saved(tmp_path, f"year,r1,r2,r3\n{year},{year - 1720},288,289\n", f"{year}.csv")
    np.testing.assert_array_equal(climrepro.open_ensemble(tmp_path / "*.csv")[0], [280, 281, 282, 283])
    assert len(parsed) == 4
