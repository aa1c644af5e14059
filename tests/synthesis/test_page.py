"""The findings and the results page, from tables with planted values."""

import html
import re

from climrepro.core.notes import Note
from climrepro.synthesis.findings import findings
from climrepro.synthesis.page import Chapter, Shown, render_page
from climrepro.synthesis.scorecard import scorecard

VERDICT = {"ensemble": "E", "observations": "O", "members": "5", "first_year": "1950", "last_year": "2000"}
EVENT = {"event": "dry", "ensemble": "E", "region": "SAS", "surface": "land"}
TABLES = {
    "ranks/tables/summary.csv": [VERDICT | {"verdict": "not rejected", "region": "everywhere", "season": "JJA"}],
    "compound/tables/frequencies.csv": [
        EVENT | {"mean_frequency": "0.031", "regional_mean": "0.05", "data": "synthetic"}
    ],
    "compound/tables/projections.csv": [
        EVENT | {"period": period, "frequency": "0.2", "ratio": "4"} for period in ("historical", "2 K")
    ],
    "constraints/tables/models.csv": [{"source": "published"}],
    "constraints/tables/headline.csv": [
        {"ensemble": "C", "mean_best": "3.456", "significant": "4", "significant_by_family": "2", "constraints": "11"}
    ],
    "ecs/tables/posterior.csv": [{"case": "Baseline", "p17": "2.51", "p50": "3.19", "p83": "3.86"}],
}


def table(path):
    return TABLES.get(path, [])


def page_of(configured=(), notes=(), of_ingest=()):
    figure = Shown("fig", "A <title>", "Caption", ["a b.png"], [], ["here.csv", "absent.csv"], False)
    chapters = [
        Chapter(
            name, f"About {name}", "Paper", "", "", [figure], ["here.csv"], list(notes), ["Mine"], name in configured
        )
        for name in ("ranks", "constraints", "ecs")
    ]
    return render_page(chapters, table, scorecard({})[:1], of_ingest)


def test_each_finding_names_its_origin():
    assert [(passage.title, *passage.lines) for passage in findings(table)] == [
        ("Rank evaluation:", "E against O, JJA, 5 members, 1950-2000: not rejected"),
        (
            "Historical frequency of compound events (synthetic data):",
            "dry in E: 3.1% over all places with a value, 5% in SAS (land)",
        ),
        ("Projections (synthetic data):", "dry in E, SAS (land), 2 K: 20%, 4 times the historical"),
        (
            "Emergent constraints (the paper's published tables; no model output was read):",
            "C: mean best estimate 3.46 K, 4 of 11 significant (2 with family weights)",
        ),
        ("Climate sensitivity (the paper's published evidence):", "median 3.19 K, 66% range 2.51-3.86 K."),
    ]


def test_a_users_results_come_first_and_alone():
    everything, own = (page.partition("</header>") for page in (page_of(), page_of(["ranks"])))
    assert "3.46 K" in everything[0] and "no model output was read" in everything[0]
    assert "not rejected" in own[0] and "From your data" in own[0] and "3.46 K" not in own[0]
    assert re.findall(r'id="(ranks|notes|scorecard|ecs)"', own[2]) == ["ranks", "notes", "scorecard", "ecs"]
    assert 'src="a%20b.png"' in own[2] and "A &lt;title&gt;" in own[2] and "absent.csv" not in own[2]


def test_hundreds_of_notes_are_all_listed_once():
    read = [Note("repaired", f"units <{n}>", "E", "", f"r{m}", file=f"f{m}.nc") for n in range(300) for m in range(5)]
    lost = [Note("left out", f"The figure {n}: no data") for n in range(100)]
    listed = (
        page_of(notes=read + lost, of_ingest=set(read)).partition('<section id="notes">')[2].partition("<script")[0]
    )
    items = [html.unescape(item) for item in re.findall(r"<li>(.*?)</li>", listed, re.DOTALL)]
    assert len(items) == 400
    assert all(
        note.detail in item and "ranks/tables/audit.csv" in item for note, item in zip(lost, items, strict=False)
    )
    for number, item in enumerate(items[100:]):
        assert f"units <{number}>" in item and '5 rows of <a href="audit.csv"' in item and "r0, r1, r2, r3, r4" in item
