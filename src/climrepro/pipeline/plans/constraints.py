"""What the emergent constraints read: for each model, whatever its files allow."""

from typing import Any

from climrepro.archive.find.catalogue import Catalogue
from climrepro.archive.find.holdings import Holdings, models_of, product_of
from climrepro.archive.find.tasks import Task
from climrepro.constraints.needs import ABRUPT, CONTROL, SCENARIO, all_predictors, of_gregory
from climrepro.constraints.predictors import Predictor
from climrepro.constraints.settings import ConstraintsNeeds
from climrepro.core.errors import DataError, NotAvailable
from climrepro.core.names import model_key
from climrepro.core.notes import Note
from climrepro.core.requests import LAND_FRACTION, Request
from climrepro.pipeline.plans.gregory_runs import find_runs
from climrepro.pipeline.plans.groups import Group


def plan(values: dict[str, Any], catalogues: dict[str, Catalogue]) -> list[Group]:
    settings = ConstraintsNeeds(**values)
    predictors = [predictor for predictor in all_predictors(settings.own).values() if predictor.requests]
    groups = [_ensemble(catalogues[name], predictors, settings) for name in settings.ensembles]
    models = [model for group in groups for model in group.facts]
    idle = [("members", name) for name in settings.members if name not in models]
    idle += [("control_years", n) for n in settings.control_years if model_key(n) not in map(model_key, models)]
    for key, name in idle if groups else ():
        groups[0].warnings.append(f"`constraints.{key}` lists {name!r}, which matches no model")
        groups[0].notes.append(Note("left out", groups[0].warnings[-1], model=name))
    if settings.observations:
        groups.append(_observations(catalogues, predictors, settings))
    return groups


def _ensemble(catalogue: Catalogue, predictors: list[Predictor], settings: ConstraintsNeeds) -> Group:
    models = models_of(catalogue)
    group = Group(
        catalogue.name, "ensemble", [], catalogue.notes + catalogue.unreadable, len(models) > 1, memory_mb=1500
    )
    for model in models:
        facts = group.facts[model.model] = {"predictors": [], "runs": None}
        try:
            runs = find_runs(model, settings)
            for experiment, member, years in (
                (ABRUPT, runs.abrupt_member, (runs.abrupt_start, runs.abrupt_end)),
                (CONTROL, runs.control_member, (runs.control_start, runs.control_end)),
            ):
                requests = of_gregory(runs.flux, years)
                group.tasks += [model.task(f"{experiment}/{r.variable}", r, member, experiment) for r in requests]
            facts["runs"] = runs._asdict()
        except DataError as error:
            group.tasks = [task for task in group.tasks if task.model != model.model]
            _leave_out(model, "ECS", error, group.tolerant)
        for predictor in predictors:
            try:
                group.tasks += _predictor_tasks(model, predictor, settings)
                facts["predictors"].append(predictor.name)
            except DataError as error:
                _leave_out(model, predictor.name, error, group.tolerant)
        group.notes += model.notes
    return group


def _leave_out(model: Holdings, what: str, error: DataError, tolerant: bool) -> None:
    if not (tolerant or isinstance(error, NotAvailable)):
        raise error
    model.note("left out" if isinstance(error, NotAvailable) else "excluded", f"{what}: {error}")


def _predictor_tasks(model: Holdings, predictor: Predictor, settings: ConstraintsNeeds) -> list[Task]:
    if predictor.bias and predictor.name not in settings.observations:
        raise NotAvailable(
            f"it is measured against an observed field; name one in `constraints.observations.{predictor.name}`"
        )
    having = {request.variable: model.members(request.variable, request.step) for request in predictor.requests}
    if absent := [variable for variable, members in having.items() if not members]:
        raise NotAvailable(f"there is no historical {', '.join(absent)}")
    wanted = settings.members.get(model.model)
    shared = [m for m in next(iter(having.values())) if wanted in (None, m) and all(m in ms for ms in having.values())]
    if not shared:
        raise NotAvailable(f"no {f'member {wanted}' if wanted else 'one member'} has all of {', '.join(having)}")
    if len(shared) > 1:
        model.note("chosen", f"{predictor.name}: the first of {len(shared)} members that have its variables", shared[0])
    for request in predictor.requests:
        _check_reach(model, request, shared[0])
    tasks = [model.task(f"{predictor.name}/{r.variable}", r, shared[0], scenario=SCENARIO) for r in predictor.requests]
    land = (
        model.fixed_task(f"{predictor.name}/sftlf", LAND_FRACTION, tasks[0].parts[0].grid) if predictor.ocean else None
    )
    return [*tasks, land] if land else tasks


def _check_reach(holdings: Holdings, request: Request, member: str) -> None:
    """A run that is shorter than a predictor's period is no fault of its files, unlike a gap within it."""
    first, last = holdings.span(request.variable, member, request.step)
    if first > request.years[0] * 12 or last < request.years[1] * 12 + 11:
        raise NotAvailable(
            f"{request.variable} covers {first // 12}-{last // 12}, not all of {request.years[0]}-{request.years[1]}"
        )
    if request.step == "month" and holdings.step_of(request.variable, member, "month") == "year":
        raise NotAvailable(f"{request.variable} holds annual means, and monthly ones are needed")


def _observations(catalogues: dict[str, Catalogue], predictors: list[Predictor], settings: ConstraintsNeeds) -> Group:
    group = Group("observations", "observations")
    for predictor in predictors:
        products = [product_of(catalogues[name]) for name in settings.observations.get(predictor.name, [])]
        for request in predictor.requests if products else ():
            holding = [p for p in products if p.members(request.variable, request.step)]
            if not holding:
                raise DataError(
                    f"constraints.observations.{predictor.name}: none of these datasets holds {request.variable}. "
                    "Add one that does, or remove the entry to use the published value."
                )
            # Later products fill the gaps of earlier ones only where all share one grid.
            for product in holding if request.grid else holding[:1]:
                member, *others = product.members(request.variable, request.step)
                if others:
                    product.note("chosen", f"the first of {len(others) + 1} members", member, request.variable)
                try:
                    _check_reach(product, request, member)
                except NotAvailable as error:
                    raise DataError(f"{product.title} cannot give the observed {predictor.name}: {error}.") from None
                group.tasks.append(
                    product.task(f"{predictor.name}/{request.variable}", request._replace(observed=True), member)
                )
                group.notes += product.catalogue.notes + product.notes
    return group
