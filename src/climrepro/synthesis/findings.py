"""Each analysis's main results in a few lines, from its tables. The console and the results page both show them."""

from collections import Counter
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

Rows = list[dict[str, str]]
# The rows at a path under `results`, and none if the run did not make that table.
Tables = Callable[[str], Rows]
SYNTHETIC_DATA, YOUR_DATA = "synthetic data", "your data"


class Passage(NamedTuple):
    """A title over lines, of which a screen may show only the first. `source` is the file that has them all."""

    title: str
    lines: list[str]
    source: str = ""


def findings(table: Tables, without: Container[str] = ()) -> Iterator[Passage]:
    """Those of the analyses, each named with its origin unless that is the user's data."""
    for analysis in (name for name in _LINES if name not in without):
        origin = origin_of(analysis, table)
        named = f" ({origin})" if origin != YOUR_DATA else ""
        yield from (passage._replace(title=f"{passage.title}{named}:") for passage in findings_of(analysis, table))
    if rows := table("scorecard.csv"):
        counts = Counter(row["status"] for row in rows)
        yield Passage(f"Scorecard: {', '.join(f'{count} {status}' for status, count in counts.items())}.", [])
    if rows := table("inputs.csv"):
        counts = Counter(row["dataset"] for row in rows)
        yield Passage(f"Raw files used: {len(rows):,} in {len(counts)} dataset{'s' * (len(counts) > 1)}.", [])


def findings_of(analysis: str, table: Tables) -> Iterator[Passage]:
    for title, name, line in _LINES.get(analysis, ()):
        path = f"{analysis}/tables/{name}.csv"
        if lines := list(filter(None, map(line, table(path)))):
            yield Passage(title, lines, path)


def origin_of(analysis: str, table: Tables) -> str:
    """What the numbers of an analysis are made from."""
    if analysis == "ecs":
        changed = any(row.get("changed_evidence") for row in table("ecs/tables/posterior.csv"))
        return "your evidence, not the paper's" if changed else "the paper's published evidence"
    if analysis == "synthesis":
        return "the other analyses"
    main = {"ranks": ("summary",), "compound": ("frequencies", "concurrent"), "constraints": ("models",)}[analysis]
    rows = [row for name in main for row in table(f"{analysis}/tables/{name}.csv")]
    sources = {row.get("source") for row in rows}
    if not rows:
        return "an idealised experiment"
    if sources == {"published"}:
        return "the paper's published tables; no model output was read"
    own = SYNTHETIC_DATA if any(row.get("data") == "synthetic" for row in rows) else YOUR_DATA
    return f"{own} and the paper's published tables" if "published" in sources else own


def _verdict(row: dict[str, str]) -> str:
    # The name of an index holds its season.
    keys = ("region", "index" if row.get("index") else "season")
    where = [row[key] for key in keys if row.get(key, "") not in ("", "everywhere", "annual")]
    pair = ", ".join([f"{row['ensemble']} against {row['observations']}", *where])
    return f"{pair}, {row['members']} members, {row['first_year']}-{row['last_year']}: {row['verdict']}"


def _frequency(row: dict[str, str]) -> str:
    years = f", {row['historical']}" if row.get("historical") else ""
    line = f"{row['event']} in {row['ensemble']}{years}: {_percent(row['mean_frequency'])} over all places with a value"
    has_region = row.get("regional_mean") and row.get("region") != "everywhere"
    return f"{line}, {_percent(row['regional_mean'])} in {_place(row)}" if has_region else line


def _observed(row: dict[str, str]) -> str:
    members = f"{_percent(row['members_low'])} to {_percent(row['members_high'])} in {row['ensemble']}"
    return f"{row['event']}, {_place(row)}: {_percent(row['observed'])} in {row['observations']}, {members}"


def _projection(row: dict[str, str]) -> str:
    if row["period"] == "historical":
        return ""
    ratio = f", {_number(row['ratio'], '.3g')} times the historical" if row["ratio"] not in ("", "inf") else ""
    return f"{row['event']} in {row['ensemble']}, {_place(row)}, {row['period']}: {_percent(row['frequency'])}{ratio}"


def _constraints(row: dict[str, str]) -> str:
    line = f"{row['ensemble']}: mean best estimate {_number(row['mean_best'])} K, "
    by_family = f" ({row['significant_by_family']} with family weights)" if row.get("significant_by_family") else ""
    plain = row.get("significant_unweighted") or row["significant"]
    return f"{line}{plain} of {row['constraints']} significant{by_family}"


def _sensitivity(row: dict[str, str]) -> str:
    if row["case"] != "Baseline":
        return ""
    low, median, high = (_number(row[column]) for column in ("p17", "p50", "p83"))
    changed = f"{row['changed_evidence']}." if row.get("changed_evidence") else ""
    return " ".join(filter(None, [f"median {median} K, 66% range {low}-{high} K.", row.get("note"), changed]))


def _place(row: dict[str, str]) -> str:
    return row["region"] + (f" ({row['surface']})" if row.get("surface") in ("land", "ocean") else "")


def _percent(cell: str) -> str:
    return f"{_number(cell, '.3g', 100)}%"


def _number(cell: str, style: str = ".2f", factor: float = 1) -> str:
    return format(float(cell or "nan") * factor, style)


# For each analysis: a title, a table, and the line that a row gives.
_LINES: dict[str, list[tuple[str, str, Callable[[dict[str, str]], str]]]] = {
    "ranks": [("Rank evaluation", "summary", _verdict)],
    "compound": [
        ("Historical frequency of compound events", "frequencies", _frequency),
        ("Against observations", "evaluation", _observed),
        ("Projections", "projections", _projection),
    ],
    "constraints": [("Emergent constraints", "headline", _constraints)],
    "ecs": [("Climate sensitivity", "posterior", _sensitivity)],
}
