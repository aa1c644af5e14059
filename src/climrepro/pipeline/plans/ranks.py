"""What the rank evaluation reads."""

import math
from contextlib import closing
from typing import Any

from climrepro.archive.find.catalogue import Catalogue
from climrepro.archive.find.holdings import Holdings, product_of
from climrepro.archive.read.record import open_part
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import Grid, global_grid
from climrepro.core.grids.spatial import MESH_DEGREES
from climrepro.core.requests import LAND_FRACTION
from climrepro.pipeline.plans.groups import Group, ensemble_groups
from climrepro.ranks import needs
from climrepro.ranks.settings import RanksNeeds

MAX_VALUES = 4_000_000_000


def plan(values: dict[str, Any], catalogues: dict[str, Catalogue]) -> list[Group]:
    settings = RanksNeeds(**values)
    if not settings.ensembles:
        return []
    observed = [_observations(product_of(catalogues[name]), settings) for name in settings.observations]
    grids = {group.facts["grid"]: grid for group, grid in observed}

    def fill(model: Holdings, group: Group) -> None:
        _ensemble(model, group, settings, grids)

    return [group for group, _ in observed] + list(ensemble_groups([catalogues[n] for n in settings.ensembles], fill))


def _variable(holdings: Holdings, settings: RanksNeeds) -> str:
    return needs.variable(settings, [name for name in ("tas", "ts") if holdings.members(name, "month")])


def _observations(product: Holdings, settings: RanksNeeds) -> tuple[Group, Grid]:
    variable = _variable(product, settings)
    members = product.ensemble([variable], "month")
    product.common_years([variable], members, "month", settings.years)
    tasks = product.tasks(f"observed/{variable}", needs.of_observations(settings, variable), members)
    with closing(open_part(tasks[0].parts[0], product.catalogue.vocabulary)) as source:
        grid = source.grid
    if grid.kind in ("regular", "mesh"):
        regridded = settings.grid or grid.kind == "mesh"
        grid = global_grid(settings.grid or MESH_DEGREES) if regridded else grid.sorted()[0]
    facts = {"grid": grid.key[:8], "attributes": product.doubtful_year(variable, members[0])}
    return Group(
        product.catalogue.name, "observations", tasks, product.catalogue.notes + product.notes, facts=facts
    ), grid


def _ensemble(model: Holdings, group: Group, settings: RanksNeeds, grids: dict[str, Grid]) -> None:
    variable = _variable(model, settings)
    members = model.ensemble([variable], "month")
    if len(members) < needs.MIN_MEMBERS:
        raise DataError(
            f"{model.title} has too few members for ranks: {len(members)}, where at least {needs.MIN_MEMBERS} "
            "are needed. If it has more, put {member} in the dataset's glob where the label stands."
        )
    model.common_years([variable], members, "month", settings.years)
    years = model.common_years([variable], members, "month", needs.years(settings))
    if settings.anomalies and not years[0] <= settings.reference[0] <= settings.reference[1] <= years[1]:
        raise DataError(
            f"{model.title} covers {years[0]}-{years[1]}, so the reference period {settings.reference[0]}-"
            f"{settings.reference[1]} lies outside its data. Choose a `ranks.reference` within those years."
        )
    extras = _blend_variables(model, settings, variable, members, years)
    group.offers = {"series"}
    for key, grid in grids.items():
        request = needs.of_members(settings, variable, grid, bool(extras))._replace(years=years)
        tasks = model.tasks(f"{key}/{variable}", request, members)
        group.tasks += tasks
        if extras and request.grid:
            for extra in extras:
                group.tasks += model.tasks(f"{key}/{extra}", request._replace(variable=extra), members)
            land = LAND_FRACTION._replace(space="conservative", grid=request.grid)
            group.tasks += filter(None, [model.fixed_task(f"{key}/sftlf", land)])
        if grid.kind == "regular" and tasks[0].parts[0].cells != 1:
            group.offers.add("maps")
            _check_size(model, group, len(members) * (years[1] - years[0] + 1) * math.prod(grid.shape))


def _blend_variables(
    model: Holdings, settings: RanksNeeds, variable: str, members: list[str], years: tuple[int, int]
) -> list[str]:
    extras = needs.blended_with(settings, variable)
    if not extras:
        return []
    lacking = [name for name in extras if not set(members) <= set(model.members(name, "month"))]
    if not model.fixed_parts("sftlf"):
        lacking.append("sftlf")
    if lacking:
        model.note("chosen", f"tas is used everywhere, as not every member has {' and '.join(lacking)}")
        return []
    steps = {model.step_of(name, members[0], "month") == "year" for name in ("tas", *extras)}
    first, last = model.common_years(extras, members, "month", (0, 99999))
    if len(steps) > 1 or first > years[0] or last < years[1]:
        model.note("chosen", f"tas is used everywhere, as {' or '.join(extras)} has other years or time steps")
        return []
    return extras


def _check_size(model: Holdings, group: Group, values: int) -> None:
    if values > MAX_VALUES:
        raise DataError(
            f"{model.title} has {values:,} annual values on the observations' grid; the limit is {MAX_VALUES:,}. "
            "Choose a coarser `ranks.grid`."
        )
    group.memory_mb = max(group.memory_mb, values * 6 // 10**6)
