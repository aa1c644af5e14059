"""What a dataset holds and where its gaps are, from names and headers alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from climrepro.archive.find.catalogue import Part
from climrepro.archive.find.headers import Finding
from climrepro.archive.find.names import natural, scenario_of
from climrepro.core.notes import listed, year_ranges

Span = tuple[int, int]
_STEP_NAMES = {"year": "annual", "month": "monthly", "day": "daily", "hour": "sub-daily"}


class Stock(NamedTuple):
    """One variable of one model at one step, in an experiment or in the historical record with its scenarios.

    `gaps` gives, for years that some members lack, those members.
    """

    model: str
    variable: str
    step: str
    experiments: str
    years: str
    members: list[str]
    gaps: dict[str, list[str]]
    versions: dict[int, str]


def survey(parts: Iterable[Part], findings: Mapping[Part, Finding]) -> list[Stock]:
    runs: dict[tuple[str, str, str, str], list[Part]] = defaultdict(list)
    for part in parts:
        record = part.experiment == "historical" or scenario_of(part.experiment) or part.step == "fixed"
        runs[part.model, part.variable, part.step, "" if record else part.experiment].append(part)
    return [_stock(runs[key], findings) for key in sorted(runs)]


def describe(name: str, stocks: list[Stock]) -> Iterator[str]:
    """For each model its members, and for each variable and experiment its years and gaps."""
    for model in dict.fromkeys(stock.model for stock in stocks):
        own = [stock for stock in stocks if stock.model == model]
        members = sorted({m for stock in own if stock.step != "fixed" for m in stock.members} - {""}, key=natural)
        count = f"{len(members)} member{'s' * (len(members) > 1)}: {listed(members, 6)}" if members else "one run"
        yield f"  {model or name}: {count}"
        for stock in own:
            title = f"    {stock.variable} ({stock.step})"
            held = " ".join(filter(None, (stock.experiments, stock.years)))
            several = f", {len(stock.members)} members" * (len(stock.members) > 1)
            yield title if stock.step == "fixed" else f"{title}: {held}{several}"
            for years, lacking in stock.gaps.items():
                yield f"      lacks {years}" + (f": {listed(lacking)}" if any(lacking) else "")
            yield from (f"      version {version}: {years}" for version, years in stock.versions.items())


def _stock(parts: list[Part], findings: Mapping[Part, Finding]) -> Stock:
    spans: dict[str, list[Span]] = defaultdict(list)
    versions = defaultdict(set)
    for part in parts:
        spans[part.member] += _spans(part, findings.get(part, Finding()))
        versions[part.version].add((part.first, part.last))
    first, last = min(min(own)[0] for own in spans.values()), max(end for own in spans.values() for _, end in own)
    members = sorted(spans, key=natural)
    gaps = defaultdict(list)
    for member in members:
        edges = [first - 1, *(month for span in _merged(spans[member]) for month in span), last + 1]
        holes = [(end + 1, start - 1) for end, start in zip(edges[::2], edges[1::2], strict=True) if start - end > 1]
        if holes:
            gaps[_years(holes)].append(member)
    return Stock(
        parts[0].model,
        parts[0].variable,
        _STEP_NAMES.get(parts[0].step, parts[0].step),
        " + ".join(sorted({part.experiment for part in parts} - {""})),
        f"{first // 12}-{last // 12}",
        members,
        gaps,
        {version: _years(versions[version]) for version in sorted(versions) if len(versions) > 1},
    )


def _spans(part: Part, finding: Finding) -> list[Span]:
    """The months that a file reaches into. An unreadable file is reported as such, not as a gap too."""
    axis = finding.axis
    if axis is None or axis.step == "fixed" or not axis.keys.size:
        return [(part.first, part.last)]
    return _merged((month, month + 11 * (axis.step == "year")) for month in np.unique(axis.months).tolist())


def _merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for first, last in sorted(spans):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined


def _years(spans: Iterable[Span]) -> str:
    return year_ranges(year for first, last in _merged(spans) for year in range(first // 12, last // 12 + 1))
