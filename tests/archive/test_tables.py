"""Tables as people and spreadsheets save them."""

import calendar

import numpy as np
import pytest
from support import holdings

from climrepro.archive.read.text import read_table
from climrepro.core.errors import DataError

CLEAN = "year,r1,r2\n2000,287.5,288.25\n2001,287.75,288.5\n2002,288.0,288.75\n"
SAVED = {
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN.encode(),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'year,r1,r2\n2000,"287,5","288,25"\n2001,"287,75","288,5"\n2002,288,"288,75"\n',
    "titles": "Global mean, by year\nmade in 2020,,\n\n" + CLEAN,
    "Windows title": ("Température (°C)\n" + CLEAN).encode("cp1252"),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,\n\n"),
    "letter case and spaces": CLEAN.replace("year", " YEAR ").replace(",", " , "),
    "aligned": CLEAN.replace(",", "   "),
    "comments": "# a note\n# " + CLEAN + "# the end\n",
    "row numbers": ",year,r1,r2\n0,2000,287.5,288.25\n1,2001,287.75,288.5\n2,2002,288.0,288.75\n",
    "newest first": "\n".join([CLEAN.split("\n")[0], *CLEAN.split("\n")[:0:-1]]),
    "dates": CLEAN.replace("year", "date").replace("\n200", "\n01/07/200"),
    "years as floats": CLEAN.replace(",287.", ".0,287.").replace("2002,", "2002.0,"),
    "a column of means": "year,r1,r2,Mean\n2000,287.5,288.25,1\n2001,287.75,288.5,1\n2002,288.0,288.75,1\n",
    "long": "Member,Year,TAS (K)\n"
    + "".join(f"{m},{2000 + y},{v + y / 4}\n" for m, v in (("r1", 287.5), ("r2", 288.25)) for y in range(3)),
    "Celsius": "year,r1,r2\n2000,14.35,15.1\n2001,14.6,15.35\n2002,14.85,15.6\n",
}


def saved(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "table.csv"


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms_read_the_same(tmp_path, read, name):
    path = saved(tmp_path, SAVED[name])
    assert holdings(path)[0].members("tas", "year") == ["r1", "r2"]
    field = read(path, member="r2")
    assert list(field.axis.years) == [2000, 2001, 2002]
    np.testing.assert_allclose(field.read(), [288.25, 288.5, 288.75])


@pytest.mark.parametrize(
    "spell",
    [
        "{y}-{m:02d}",
        "{y}/{m}",
        "{y}{m:02d}",
        "{y}-{m:02d}-15 00:00:00",
        "01.{m:02d}.{y}",
        "{m}/1/{y}",
        "{name} {y}",
        "{y}.{m:02d}",
        "{decimal:.3f}",
    ],
)
def test_month_spellings(tmp_path, read, spell):
    names = calendar.month_abbr[1:]
    dates = [
        spell.format(y=y, m=m, name=names[m - 1], decimal=y + (m - 0.5) / 12)
        for y in (2000, 2001)
        for m in range(1, 13)
    ]
    field = read(saved(tmp_path, "time,tas\n" + "".join(f"{date},{280 + n}\n" for n, date in enumerate(dates))))
    assert (field.axis.step, field.axis.keys[0]) == ("month", 2000 * 12)
    np.testing.assert_array_equal(field.read(), 280 + np.arange(24))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (CLEAN.replace("year", "when"), "no header row"),
        (CLEAN.replace("288.5", "oops"), "line 3: 'oops' is not a number"),
        ("date,tas\n2000-01,oops\n2000-02,281\n", "line 2: 'oops' is not a number"),
        (CLEAN.replace("r2", "R1"), "two columns are named"),
        (CLEAN[:-8], "line 4: 2 cells"),
        (CLEAN + "Total,1,2\n", "line 5: 'Total' is not a date"),
        (CLEAN.replace("287.75", '"1,287.75"'), "comma in a column that also has points"),
        (CLEAN.replace("287.75", ""), "blank .* in 2001"),
        (CLEAN.replace("2001,287.75,288.5\n", ""), "missing for all or part of 2001"),
        (CLEAN + "2001,280,280\n", "two different copies of 2001"),
        ("date,tas\n01/02/2000,280\n02/03/2000,281\n03/04/2000,282\n", "day/month or month/day"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, read, content, cause):
    with pytest.raises(DataError, match=rf"(?s)table\.csv.*{cause}"):
        read(saved(tmp_path, content))


def test_a_typeset_minus_and_an_empty_first_cell(tmp_path):
    table = read_table(saved(tmp_path, "model,x\nCanESM5,\nMIROC6,−0.5\nCESM2,1234.5\n"), ("model",))
    np.testing.assert_array_equal(table.numbers(1), [np.nan, -0.5, 1234.5])
