"""The scorecard and the results page, from tables with planted values."""

import pandas as pd
import pytest

from climrepro.core.notes import Note
from climrepro.synthesis.page import Chapter, Shown, headlines, render_page, summary_lines
from climrepro.synthesis.scorecard import scorecard

# The paper prints 2.3, 2.6, 3.1 and 3.9, and the tolerance is 0.08.
POSTERIOR = pd.DataFrame({"case": ["Baseline", "US"], "p05": [2.38, 9], "p17": [2.51, 9], "p50": 3.19, "p83": 3.83})
TABLES = {"ecs/tables/posterior.csv": POSTERIOR}


def test_a_number_is_reproduced_up_to_its_tolerance_on_either_side():
    rows = scorecard(TABLES).set_index("quantity").loc[[f"Table 10, Baseline, p{p:02d}" for p in (5, 17, 50, 83, 95)]]
    assert list(rows["status"]) == ["reproduced", "differs", "differs", "reproduced", "needs data"]
    assert rows[["paper", "ours"]][:4].values.tolist() == [[2.3, 2.38], [2.6, 2.51], [3.1, 3.19], [3.9, 3.83]]
    assert list(rows["note"] == "") == [True, False, False, True, False]


def test_differences_and_ratios_take_the_rows_that_meet_every_condition():
    rows = [
        ("compound", 0, 0.8, 50),
        ("univariate", 0, 0.4, 300),
        ("compound", 0.5, 0.4, 70),
        ("compound", 0, 0.4, 900),
    ]
    table = pd.DataFrame(rows, columns=["event", "correlation", "trend_y", "sample_size"]).assign(trend_x=0.4)
    ours = scorecard({"compound/tables/attribution.csv": table}).set_index("quantity")["ours"]
    assert ours["Fig. 3, more samples for compound than univariate attribution at 0.4 sd"] == 600
    assert ours["Fig. 3, compound over univariate sample size at 0.4 sd"] == pytest.approx(3)


def test_synthetic_data_reproduce_nothing():
    scores = scorecard({"ecs/tables/posterior.csv": POSTERIOR.assign(data="synthetic")})
    assert set(scores["status"]) == {"needs data"}
    assert scores["note"][0] == "This run used synthetic data here."


def test_the_headlines():
    means = pd.DataFrame({"ensemble": ["E"], "mean_best": 3.456, "significant": 4, "constraints": 11})
    tables = TABLES | {
        "constraints/tables/headline.csv": means,
        "ranks/tables/summary.csv": pd.DataFrame({"ensemble": "E", "verdict": ["adequate", "other"], "data": "x"}),
        "compound/tables/frequencies.csv": pd.DataFrame({"event": ["dry"], "ensemble": "E", "mean_frequency": 0.031}),
    }
    assert headlines(tables) == [
        "Climate sensitivity: median 3.19 K, 66% range 2.51-3.83 K.",
        "Emergent constraints, mean best estimate: E 3.46 K, 4 of 11 significant.",
        "Ensembles against observations (synthetic data). E: adequate.",
        "Historical frequency of compound events: dry 3.1% in E.",
    ]


def test_the_page_counts_the_scores_and_groups_the_notes():
    notes = [Note("repaired", "units <mended>", "E", member=member) for member in ("r1", "r2")]
    chapters = [Chapter("ecs", "Title", "Paper", [Shown("fig", "Caption", [], False)], [], notes)]
    scores = scorecard(TABLES)[:5]
    assert summary_lines(chapters, TABLES, scores)[1:] == [
        "Scorecard: 2 reproduced, 2 differs, 1 needs data.",
        "1 figures:",
    ]
    page = render_page(chapters, TABLES, scores)
    assert "".join(f'<td class="number">{value}</td>' for value in (2.6, 2.51, 0.08)) in page
    assert page.count("units &lt;mended&gt;") == 1 and "E r1, r2" in page
