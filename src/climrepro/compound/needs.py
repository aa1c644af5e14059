"""What the compound events read: each event that an ensemble's variables allow."""

from typing import Any

from climrepro.archive.catalogue import Catalogue
from climrepro.archive.holdings import Holdings, models_of
from climrepro.archive.plan import Group, ensemble_groups
from climrepro.archive.request import Request, Task
from climrepro.compound.settings import CompoundNeeds, Event
from climrepro.errors import DataError, NotAvailable, OutsideYears
from climrepro.jobs import log

# The global mean comes from a coarse grid, which shows whether the files cover the globe.
GLOBAL_DEGREES = 30.0
_MEMORY_MB_PER_MEMBER = 12


def plan(values: dict[str, Any], catalogues: dict[str, Catalogue]) -> list[Group]:
    settings = CompoundNeeds(**values)

    def fill(model: Holdings, group: Group) -> None:
        _ensemble(model, group, settings, catalogues)

    return list(ensemble_groups([catalogues[name] for name in settings.ensembles], fill))


def role(variable: str, step: str) -> str:
    return f"{variable}/{step}"


def _ensemble(model: Holdings, group: Group, settings: CompoundNeeds, catalogues: dict[str, Catalogue]) -> None:
    tasks: dict[str, list[Task]] = {}
    events, reasons = [], []
    for name, event in settings.active_events.items():
        if event.ensembles and model.catalogue.name not in event.ensembles:
            continue
        try:
            tasks |= _event_tasks(model, event, settings)
            events.append(name)
        except NotAvailable as error:
            reasons.append(error)
            model.note("left out", f"The event {name}: {error}")
    if not events:
        if outside := [error for error in reasons if isinstance(error, OutsideYears)]:
            raise outside[0]
        log.warning("%s allows no compound event. %s", model.title, reasons[0] if reasons else "")
    chosen = [settings.active_events[name] for name in events]
    if any(event.yearly for event in chosen):
        try:
            tasks["global"] = _global_tasks(model, settings, catalogues)
        except NotAvailable as error:
            model.note("left out", f"Warming levels: {error}")
    if any(driver.period == "day" for event in chosen for driver in event.drivers) and model.members("psl", "day"):
        try:
            tasks |= _tasks(model, [("psl", "day")], settings)
        except NotAvailable as error:
            model.note("left out", f"Isobars on the storyline maps: {error}")
    group.tasks = [task for same_role in tasks.values() for task in same_role]
    group.facts = {"events": events, "model": model.model}
    group.offers = _offers(chosen, tasks, settings)
    members = len({task.member for task in group.tasks})
    group.memory_mb = round(members * _MEMORY_MB_PER_MEMBER * (2.5 / settings.grid) ** 2) + 1200 * (
        "daily" in group.offers
    )


def _offers(events: list[Event], tasks: dict[str, list[Task]], settings: CompoundNeeds) -> set[str]:
    length = settings.historical[1] - settings.historical[0]
    future = any(task.request.years[1] > settings.historical[1] + length for task in tasks.get("global", []))
    kinds = {
        "across" if e.across else "daily" if not e.yearly else "pair" if len(e.drivers) > 1 else "local" for e in events
    }
    return kinds | {f"future {kind}" for kind in kinds if future}


def _event_tasks(model: Holdings, event: Event, settings: CompoundNeeds) -> dict[str, list[Task]]:
    needs = event.needs()
    for variable, step in needs:
        members = (
            model.ensemble([variable], step) if not model.members(variable, step) else model.members(variable, step)
        )
        if step == "month" and model.step_of(variable, members[0], step) == "year":
            raise NotAvailable(f"{model.title} has annual {variable}, and the event needs months.")
    return _tasks(model, needs, settings)


def _tasks(model: Holdings, needs: list[Any], settings: CompoundNeeds) -> dict[str, list[Task]]:
    variables, step = [variable for variable, _ in needs], needs[0][1]
    members = model.ensemble(variables, step)
    first, last = settings.historical
    years = model.common_years(variables, members, step, (first, last if step == "day" else settings.last_year))
    if years[0] > first or years[1] < last:
        raise OutsideYears(
            f"{model.title} has {' and '.join(variables)} for only {years[0]}-{min(years[1], last)} of the historical "
            f"period {first}-{last}. Change `compound.historical`."
        )
    tasks = {}
    for variable, step in needs:
        own = model.common_years([variable], members, step, (first, last if step == "day" else settings.last_year))
        request = Request(variable, step, own)
        if step != "day":
            request = request._replace(space="bilinear", grid=settings.grid, keep_coarser=True)
        tasks[role(variable, step)] = model.tasks(role(variable, step), request, members)
    return tasks


def _global_tasks(model: Holdings, settings: CompoundNeeds, catalogues: dict[str, Catalogue]) -> list[Task]:
    other = settings.global_temperature.get(model.catalogue.name)
    source = model
    if other:
        candidates = models_of(catalogues[other])
        matching = [found for found in candidates if len(candidates) == 1 or found.model == model.model]
        if not matching:
            raise DataError(f"compound.global_temperature: {other} has no model {model.model}.")
        source = matching[0]
    members = source.ensemble(["tas"], "year")
    years = source.common_years(["tas"], members, "year", (settings.historical[0], settings.last_year))
    return source.tasks("global", Request("tas", "year", years, "conservative", GLOBAL_DEGREES), members)
