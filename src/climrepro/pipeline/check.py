"""`climrepro check`: what was found, what is missing, and which figures the data allow."""

from collections import Counter

from climrepro.archive.find.catalogue import Catalogue, Part, build_catalogue
from climrepro.archive.find.listing import require_files
from climrepro.archive.find.survey import Finding, describe, inspect_headers
from climrepro.config import READING_ANALYSES, Config
from climrepro.constraints.settings import PAPER_CONSTRAINTS
from climrepro.core.errors import DataError
from climrepro.core.notes import distinct, listed, year_ranges
from climrepro.core.quantities import QUANTITIES
from climrepro.pipeline.plans import planning
from climrepro.pipeline.plans.groups import Group
from climrepro.plotting.registry import FIGURES

_MAX_LINES = 25


def check(config: Config, names_only: bool) -> bool:
    """Print the report, and tell whether a run can go ahead."""
    for analysis in (*READING_ANALYSES, "ecs"):
        config.own_files(analysis)
    if config.is_synthetic:
        print("The config is valid. It names no datasets, so ranks and compound will use the synthetic archive.")
        return True
    for name, dataset in config.datasets.items():
        require_files(f"datasets.{name}.files", dataset.files)
    catalogues = {name: build_catalogue(name, dataset, config.products) for name, dataset in config.datasets.items()}
    plans: dict[str, list[Group] | DataError] = {}
    for analysis in READING_ANALYSES:
        section = getattr(config, analysis)
        try:
            plans[analysis] = planning.plan(analysis, section.model_dump(include=section.needed_keys()), catalogues)
        except DataError as error:
            plans[analysis] = error
    needed = {
        part
        for groups in plans.values()
        if isinstance(groups, list)
        for g in groups
        for task in g.tasks
        for part in task.parts
    }
    findings: dict[Part, Finding] = {}
    for catalogue in catalogues.values():
        findings |= _report_dataset(catalogue, needed, names_only)
    ready = [_report_analysis(analysis, plan, findings, config) for analysis, plan in plans.items()]
    print(f"ecs\n  figures: {_figures('ecs', set())[0]}")
    print("\nThe run can go ahead." if all(ready) else "\nThe run would stop. Mend what is marked PROBLEM.")
    return all(ready)


def _report_dataset(catalogue: Catalogue, needed: set[Part], names_only: bool) -> dict[Part, Finding]:
    usable = [
        part for part in catalogue.parts if part.step != "hour" and (part.variable in QUANTITIES or part in needed)
    ]
    findings = {} if names_only else inspect_headers(catalogue, usable)
    sizes = {part.path: max(part.size, 0) for part in catalogue.parts}
    print(f"{catalogue.name}: {len(sizes):,} file{'s' * (len(sizes) != 1)}, {sum(sizes.values()) / 1e6:,.1f} MB")
    print("\n".join(describe(catalogue, findings)))
    problems = [note.detail for note in catalogue.unreadable] + [
        finding.problem for finding in findings.values() if finding.problem
    ]
    _print_some("  unreadable: ", list(dict.fromkeys(problems)))
    print(flush=True)
    return findings


def _report_analysis(
    analysis: str, plan: list[Group] | DataError, findings: dict[Part, Finding], config: Config
) -> bool:
    print(analysis)
    if isinstance(plan, DataError):
        _print_some("  PROBLEM: ", str(plan).splitlines(), None)
        return False
    problems = {
        tolerant: [p for g in plan if g.tolerant == tolerant for p in _problems(g, findings)]
        for tolerant in (False, True)
    }
    _print_some("  PROBLEM: ", problems[False])
    _print_some("  will be excluded: ", problems[True])
    reasons: dict[tuple[str, str], list[str]] = {}
    for note in distinct(note for group in plan for note in group.notes if note.action in ("excluded", "left out")):
        reasons.setdefault((note.action, note.detail), []).append(f"{note.model or note.dataset} {note.member}".strip())
    _print_some("  ", [f"{action} for {listed(who, 3)}: {detail}" for (action, detail), who in reasons.items()])
    counts = Counter(offer for group in plan for offer in group.offers)
    offers = {*counts, *(f"several {offer}" for offer, count in counts.items() if count > 1)}
    if analysis == "constraints":
        offers |= set(PAPER_CONSTRAINTS if config.constraints.published_ensembles() else ()) | (
            {"own"} if config.constraints.own else set()
        )
    possible, impossible = _figures(analysis, offers)
    print(f"  figures: {possible}" + (f"\n  not from these data: {impossible}" if impossible else ""))
    return not problems[False]


def _problems(group: Group, findings: dict[Part, Finding]) -> list[str]:
    """What the headers show to be wrong within the years that are needed."""
    problems = []
    for task in (task for task in group.tasks if all(part in findings for part in task.parts)):
        found, request = [findings[part] for part in task.parts], task.request
        held = {month for finding in found for first, last in finding.spans for month in range(first, last + 1)}
        lacking = set(range(request.years[0] * 12, request.years[1] * 12 + 12)) - held
        if broken := [finding.problem for finding in found if finding.problem]:
            problems += broken
        elif lacking and request.step != "fixed" and not request.observed:
            problems.append(
                f"{task.who}: {request.variable} is missing for all or part of {year_ranges(m // 12 for m in lacking)}."
            )
    return list(dict.fromkeys(problems))


def _figures(analysis: str, offers: set[str]) -> tuple[str, str]:
    allowed = {entry.name: not entry.needs or bool(offers.intersection(entry.needs)) for entry in FIGURES[analysis]}
    return ", ".join(name for name in allowed if allowed[name]), ", ".join(
        name for name in allowed if not allowed[name]
    )


def _print_some(prefix: str, lines: list[str], limit: int | None = _MAX_LINES) -> None:
    for line in lines[:limit]:
        print(prefix + line)
    if limit and len(lines) > limit:
        print(f"{prefix}{len(lines) - limit:,} more")
