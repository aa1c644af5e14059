"""What the compound events read: each event that an ensemble's variables allow."""

from typing import Any

from climrepro.archive.find.catalogue import Catalogue
from climrepro.archive.find.holdings import Holdings, models_of
from climrepro.archive.find.tasks import Task
from climrepro.compound import needs
from climrepro.compound.settings import CompoundNeeds, Event
from climrepro.core.errors import DataError, NotAvailable, OutsideYears
from climrepro.core.notes import optional
from climrepro.core.requests import Request
from climrepro.pipeline.inputs import GLOBAL
from climrepro.pipeline.plans.groups import Group, ensemble_groups

_MEMORY_MB_PER_MEMBER = 12


def plan(values: dict[str, Any], catalogues: dict[str, Catalogue]) -> list[Group]:
    settings = CompoundNeeds(**values)

    def fill(model: Holdings, group: Group) -> None:
        _ensemble(model, group, settings, catalogues)

    return list(ensemble_groups([catalogues[name] for name in settings.ensembles], fill))


def _ensemble(model: Holdings, group: Group, settings: CompoundNeeds, catalogues: dict[str, Catalogue]) -> None:
    reasons, warming = [], None
    for name, event in settings.active_events.items():
        if event.ensembles and model.catalogue.name not in event.ensembles:
            continue
        try:
            group.tasks += _tasks(model, name, needs.of_event(event, settings), settings)
            group.events.append(name)
        except NotAvailable as error:
            reasons.append(error)
            model.note("left out", f"The event {name}: {error}")
            continue
        if event.yearly:
            warming = _global_tasks(model, settings, catalogues) if warming is None else warming
            group.tasks += [task._replace(role=f"{name}/{GLOBAL}") for task in warming]
        pressure = needs.isobars(event, settings)
        if pressure and model.members("psl", "day") and all(driver.variable != "psl" for driver in event.drivers):
            with optional(model.notes, "Isobars on the storyline maps", model.catalogue.name, model.model):
                group.tasks += _tasks(model, name, [pressure], settings)
    if not group.events:
        if outside := [error for error in reasons if isinstance(error, OutsideYears)]:
            raise outside[0]
        if not reasons:
            model.note("left out", f"No event lists {model.catalogue.name} among its `ensembles`.")
        group.warnings.append(f"{model.title} allows no compound event. {model.notes[-1].detail}")
    group.offers = {name: _offers(settings.active_events[name], warming or [], settings) for name in group.events}
    members = len({task.member for task in group.tasks})
    group.memory_mb = round(members * _MEMORY_MB_PER_MEMBER * (2.5 / settings.grid) ** 2)
    group.memory_mb += 1200 * any("daily" in kinds for kinds in group.offers.values())


def _offers(event: Event, warming: list[Task], settings: CompoundNeeds) -> set[str]:
    length = settings.historical[1] - settings.historical[0]
    future = any(task.request.years[1] > settings.historical[1] + length for task in warming)
    kind = event.kind if event.kind != "yearly" else "pair" if len(event.drivers) > 1 else "local"
    return {kind, f"future {kind}"} if future else {kind}


def _tasks(model: Holdings, event: str, requests: list[Request], settings: CompoundNeeds) -> list[Task]:
    """In the members that have all variables."""
    for variable, step, *_ in requests:
        having = model.members(variable, step) or model.ensemble([variable], step)
        if step == "month" and model.step_of(variable, having[0], step) == "year":
            raise NotAvailable(f"{model.title} has annual {variable}, and the event needs months.")
    variables, step = [request.variable for request in requests], requests[0].step
    members = model.ensemble(variables, step)
    first, last = settings.historical
    years = model.common_years(variables, members, step, requests[0].years)
    if years[0] > first or years[1] < last:
        raise OutsideYears(
            f"{model.title} has {' and '.join(variables)} for only {years[0]}-{years[1]}, not for all of the "
            f"historical period {first}-{last}. Change `compound.historical`."
        )
    tasks = []
    for request in requests:
        own = model.common_years([request.variable], members, request.step, request.years)
        tasks += model.tasks(f"{event}/{request.variable}", request._replace(years=own), members)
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
    request = needs.global_temperature(settings)
    with optional(model.notes, "Warming levels", model.catalogue.name, model.model):
        members = source.ensemble(["tas"], "year")
        return source.tasks(
            "", request._replace(years=source.common_years(["tas"], members, "year", request.years)), members
        )
    return []
