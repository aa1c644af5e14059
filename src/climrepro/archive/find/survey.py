"""What a dataset holds and where its gaps are, from names and headers alone."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from climrepro.archive.find.catalogue import Catalogue, Part
from climrepro.archive.find.names import natural, scenario_of
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.record import open_part, stated_units
from climrepro.core.errors import DataError
from climrepro.core.notes import listed, year_ranges
from climrepro.core.quantities import QUANTITIES
from climrepro.core.time.axis import Axis, full_axis
from climrepro.core.units import conversion

Span = tuple[int, int]
_MAX_PROCESSES = 8
_STEP_NAMES = {"year": "annual", "month": "monthly", "day": "daily", "fixed": "fixed", "hour": "sub-daily (not read)"}


class Finding(NamedTuple):
    """The stretches of whole months that a file holds, or what is wrong with it."""

    spans: list[Span]
    problem: str = ""


def inspect_headers(catalogue: Catalogue, parts: list[Part]) -> dict[Part, Finding]:
    look = partial(_inspect, Vocabulary(catalogue.settings, catalogue.products))
    progress = partial(tqdm, total=len(parts), desc=f"Checking {catalogue.name}", unit=" files", delay=2, leave=False)
    if len(parts) < 200 or parts[0].is_table:
        return dict(zip(parts, progress(map(look, parts)), strict=True))
    with ProcessPoolExecutor(min(os.cpu_count() or 1, _MAX_PROCESSES), mp_context=get_context("fork")) as pool:
        return dict(zip(parts, progress(pool.map(look, parts, chunksize=100)), strict=True))


def describe(catalogue: Catalogue, findings: dict[Part, Finding]) -> Iterator[str]:
    """For each model its members, and for each variable and experiment its years and gaps."""
    for model, parts in catalogue.by_model.items():
        members = sorted({part.member for part in parts if part.step != "fixed"} - {""}, key=natural)
        yield f"  {model or catalogue.name}: " + (
            f"{len(members)} member{'s' * (len(members) > 1)}: {listed(members, 6)}" if members else "one run"
        )
        runs: dict[tuple[str, str, str], dict[str, list[Part]]] = defaultdict(lambda: defaultdict(list))
        for part in parts:
            record = part.experiment == "historical" or scenario_of(part.experiment) or part.step == "fixed"
            runs[part.variable, part.step, "" if record else part.experiment][part.member].append(part)
        for (variable, step, _), by_member in sorted(runs.items()):
            yield from _describe_run(variable, step, by_member, findings)


def _describe_run(
    variable: str, step: str, by_member: dict[str, list[Part]], findings: dict[Part, Finding]
) -> Iterator[str]:
    title = f"    {variable} ({_STEP_NAMES.get(step, step)})"
    if step in ("fixed", "hour"):
        yield title
        return
    spans = {
        member: _merged([s for p in parts for s in (findings[p].spans if p in findings else [(p.first, p.last)])])
        for member, parts in by_member.items()
    }
    held = [span for own in spans.values() for span in own]
    experiments = " + ".join(sorted({part.experiment for parts in by_member.values() for part in parts} - {""}))
    years = f"{min(held)[0] // 12}-{max(last for _, last in held) // 12}" if held else "no years"
    yield f"{title}: {' '.join(filter(None, (experiments, years)))}" + (
        f", {len(spans)} members" if len(spans) > 1 else ""
    )
    if not held:
        return
    first, last = min(held)[0], max(end for _, end in held)
    gaps: dict[str, list[str]] = defaultdict(list)
    for member, own in spans.items():
        edges = [first - 1, *(month for span in own for month in span), last + 1]
        holes = [
            (before + 1, after - 1) for before, after in zip(edges[::2], edges[1::2], strict=True) if after - before > 1
        ]
        gaps[year_ranges(year for start, end in holes for year in range(start // 12, end // 12 + 1))].append(member)
    for missing, members in gaps.items():
        if missing:
            yield f"      lacks {missing}" + (f": {', '.join(sorted(members, key=natural))}" if any(members) else "")
    versions = defaultdict(list)
    for part in (part for parts in by_member.values() for part in parts):
        versions[part.version].append((part.first // 12, part.last // 12))
    for version, own in sorted(versions.items()) if len(versions) > 1 else ():
        yield (
            f"      version {version}: {year_ranges(year for start, end in set(own) for year in range(start, end + 1))}"
        )


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged


def _inspect(vocabulary: Vocabulary, part: Part) -> Finding:
    try:
        with closing(open_part(part, vocabulary)) as source:
            units, expected = (stated_units(part, source, vocabulary) or source.units, QUANTITIES.get(part.variable))
            if expected and (
                conversion(units, expected.units) is None
                if units
                else not (part.is_table or expected.units in ("1", "%"))
            ):
                raise DataError(
                    f"{part.path}: {part.variable} has the units {units!r}, which are not {expected.units}. "
                    f"State the true ones as `units: {{{part.variable}: ...}}` for the dataset."
                )
            axis = source.axis
            if part.is_table:
                axis = Axis(axis.step, axis.keys[~np.isnan(source.read(0, axis.keys.size, None))], axis.calendar)
    except DataError as error:
        return Finding([], str(error))
    if axis.step == "fixed":
        return Finding([])
    whole = full_axis(axis.step, *axis.month_span, axis.calendar)
    months = np.setdiff1d(axis.months, whole.months[~np.isin(whole.keys, axis.keys)])
    return Finding(_merged([(month, month + 11 * (axis.step == "year")) for month in months.tolist()]))
