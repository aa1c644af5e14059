"""What the rank evaluation reads."""

import math
from contextlib import closing
from typing import Any

from climrepro.archive.catalogue import Catalogue
from climrepro.archive.holdings import Holdings, product_of
from climrepro.archive.plan import Group, ensemble_groups
from climrepro.archive.record import open_part
from climrepro.archive.reduce import MESH_DEGREES
from climrepro.archive.request import Request
from climrepro.errors import DataError
from climrepro.grids.grid import Grid, global_grid
from climrepro.ranks.settings import RanksNeeds

MIN_MEMBERS = 2
MAX_VALUES = 4_000_000_000
# Blending and regions need a grid even where the observations are a series.
SERIES_DEGREES = 5.0


def plan(values: dict[str, Any], catalogues: dict[str, Catalogue]) -> list[Group]:
    settings = RanksNeeds(**values)
    if not settings.ensembles:
        return []
    observed = [_observations(product_of(catalogues[name]), settings) for name in settings.observations]
    grids = {group.facts["grid"]: grid for group, grid in observed}

    def fill(model: Holdings, group: Group) -> None:
        _ensemble(model, group, settings, grids)

    return [group for group, _ in observed] + list(ensemble_groups([catalogues[n] for n in settings.ensembles], fill))


def _limits(settings: RanksNeeds) -> tuple[int, int]:
    periods = (settings.years, settings.reference) if settings.anomalies else (settings.years,)
    return min(first for first, _ in periods), max(last for _, last in periods)


def _variable(holdings: Holdings, settings: RanksNeeds) -> str:
    """Surface temperature stands in where there is no air temperature."""
    has_only_ts = (
        settings.variable == "tas" and not holdings.members("tas", "month") and holdings.members("ts", "month")
    )
    return "ts" if has_only_ts else settings.variable


def _observations(product: Holdings, settings: RanksNeeds) -> tuple[Group, Grid]:
    variable = _variable(product, settings)
    members = product.ensemble([variable], "month")
    product.common_years([variable], members, "month", settings.years)
    request = Request(variable, "month", _limits(settings), observed=True)
    if settings.grid:
        request = request._replace(space="conservative", grid=settings.grid)
    tasks = product.tasks("observed", request, members)
    with closing(open_part(tasks[0].parts[0], product.catalogue.vocabulary)) as source:
        grid = source.grid
    if grid.kind in ("regular", "mesh"):
        regridded = settings.grid or grid.kind == "mesh"
        grid = global_grid(settings.grid or MESH_DEGREES) if regridded else grid.sorted()[0]
    last_year = product.span(variable, members[0], "month")[1] // 12
    facts = {"grid": grid.key[:8], "doubtful_year": None if product.settings.last_year_complete else last_year}
    return Group(
        product.catalogue.name, "observations", tasks, product.catalogue.notes + product.notes, facts=facts
    ), grid


def _ensemble(model: Holdings, group: Group, settings: RanksNeeds, grids: dict[str, Grid]) -> None:
    variable = _variable(model, settings)
    members = model.ensemble([variable], "month")
    if len(members) < MIN_MEMBERS:
        raise DataError(
            f"{model.title} has too few members for ranks: {len(members)}, where at least {MIN_MEMBERS} are needed. "
            "If it has more, put {member} in the dataset's glob where the label stands."
        )
    model.common_years([variable], members, "month", settings.years)
    years = model.common_years([variable], members, "month", _limits(settings))
    if settings.anomalies and not years[0] <= settings.reference[0] <= settings.reference[1] <= years[1]:
        raise DataError(
            f"{model.title} covers {years[0]}-{years[1]}, so the reference period {settings.reference[0]}-"
            f"{settings.reference[1]} lies outside its data. Choose a `ranks.reference` within those years."
        )
    extras = _blend_variables(model, settings, variable, members, years)
    group.facts = {"variable": variable, "model": model.model}
    group.offers = {"series"}
    for key, grid in grids.items():
        request = Request(variable, "month", years, "native" if grid.kind == "points" else "mean")
        if grid.kind == "regular" or (grid.kind == "series" and (extras or settings.region)):
            request = request._replace(space="conservative", grid=grid.to_json() if grid.shape else SERIES_DEGREES)
        tasks = model.tasks(f"main/{key}", request, members)
        group.tasks += tasks
        for extra in extras if request.grid else ():
            group.tasks += model.tasks(f"{extra}/{key}", request._replace(variable=extra), members)
        if extras and request.grid:
            land = Request("sftlf", "fixed", space="conservative", grid=request.grid)
            group.tasks += filter(None, [model.fixed_task(f"sftlf/{key}", land)])
        if grid.kind == "regular" and tasks[0].parts[0].cells != 1:
            group.offers.add("maps")
            _check_size(model, group, len(members) * (years[1] - years[0] + 1) * math.prod(grid.shape))


def _blend_variables(
    model: Holdings, settings: RanksNeeds, variable: str, members: list[str], years: tuple[int, int]
) -> list[str]:
    if not (settings.blend and settings.anomalies and variable == "tas"):
        return []
    extras = ["tos", "siconc"] if settings.air_over_sea_ice else ["tos"]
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
