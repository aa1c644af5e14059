"""From fields to the grid, or the mean, that a request asks for."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import GLOBAL_COVERAGE, SERIES, Grid, global_grid
from climrepro.core.grids.mesh import cell_areas, realm_of
from climrepro.core.grids.regrid import averager, interpolates, mesh_regridder, regridder
from climrepro.core.quantities import PARTIAL, SOIL_MOISTURE
from climrepro.core.requests import Request

Spatial = Callable[[Array, bool], Array]
# A mesh that is wanted "as it is" goes to this grid, since the analyses work on rows and columns.
MESH_DEGREES = 1.0


def spatial_step(
    source: Grid, request: Request, areas: Callable[[], Array | None], partial_coverage: bool
) -> tuple[Spatial, Grid]:
    """The function that takes fields to the requested space, and the grid of its result."""
    if source.kind == "series" or (source.kind == "points" and request.space != "mean"):
        return (lambda values, _: values), source
    given = areas() if source.kind == "mesh" and not source.lat_bounds.size else None
    if request.space == "mean":
        return _mean(source, request, given, partial_coverage), SERIES
    target = _target(source, request)
    if target is None:
        step, target = _sorted(source)
    else:
        step = _regridding(source, target, request, given)
    if not request.zonal_mean:
        return step, target
    widths = target.column_weights
    ring = Grid("regular", target.lat, np.array([180.0]), target.lat_bounds, np.array([[0.0, 360.0]]))
    return (lambda values, complete: weighted_mean(step(values, complete), widths)[..., None]), ring


def spatial_choices(source: Grid, request: Request) -> list[str]:
    """What `spatial_step` decides for a mesh, for the audit."""
    if source.kind != "mesh":
        return []
    choices = []
    if not source.lat_bounds.size:
        choices.append("its cells have no bounds; their areas are from areacella or areacello, else from the centres")
    if request.space == "native":
        choices.append(f"its {source.describe()} is regridded conservatively to {MESH_DEGREES:g} degree")
    elif request.space in ("bilinear", "pointwise", "nearest") and not interpolates(source, request.space):
        choices.append(f"its {source.describe()} is regridded conservatively, not by the method {request.space}")
    return choices


def averages_curvilinear(source: Grid, request: Request) -> bool:
    """Whether `spatial_step` averages a mesh that could be interpolated. Its values at points are then lost."""
    return source.kind == "mesh" and interpolates(source, "pointwise") and request.space not in ("pointwise", "mean")


def _regridding(source: Grid, target: Grid, request: Request, areas: Array | None) -> Spatial:
    assert request.space != "mean"
    method = "conservative" if request.space == "native" else request.space
    if areas is None:
        step = regridder(source, target, method, request.min_valid_share)
    else:
        step = mesh_regridder(source, target, method, request.min_valid_share, areas)
    if step.fills_nothing:
        raise DataError(
            f"it holds {source.describe()}, which covers less than half of each cell of the grid that it must go to "
            f"({target.describe()}). Use data of the same area, or a finer `ranks.grid`, `compound.grid` or `grid`."
        )
    return step


def _is_whole(source: Grid, variable: str, areas: Array | None) -> bool:
    """Whether a grid reaches wherever the variable exists."""
    if source.kind != "mesh":
        return source.is_global
    own = "land" if variable in SOIL_MOISTURE else "ocean" if variable in PARTIAL else "globe"
    return realm_of(source, areas) in ("globe", own)


def _target(source: Grid, request: Request) -> Grid | None:
    if request.space == "native":
        return global_grid(MESH_DEGREES) if source.kind == "mesh" else None
    target = request.target()
    keep = request.keep_coarser and source.kind == "regular" and source.spacing >= target.spacing - 0.01
    return None if keep else target


@lru_cache(maxsize=4)
def _sorted(source: Grid) -> tuple[Spatial, Grid]:
    target, rows, columns = source.sorted()
    if target == source:
        return (lambda values, _: values), source
    return (lambda values, _: values[..., rows[:, None], columns]), target


def _mean(source: Grid, request: Request, areas: Array | None, partial_coverage: bool) -> Spatial:
    strict = not (partial_coverage or request.observed)
    if (strict and not _is_whole(source, request.variable, areas)) or (source.kind == "points" and source.lat.size > 1):
        cells = cell_areas(source, areas) if source.kind == "mesh" else source.areas
        share = "" if source.kind == "points" else f", {cells.sum():.1%} of the globe"
        raise DataError(
            f"it holds {source.describe()}{share}, so it has no global mean. Use global files, or set "
            "`partial_coverage: true` for the dataset to take the mean of a grid's cells."
        )
    if source.kind == "points":
        return lambda values, _: values[..., 0]
    average = averager(source, areas)
    must_be_whole = strict and request.variable not in PARTIAL and not request.levels

    def mean(values: Array, complete: bool) -> Array:
        if must_be_whole and not complete and (share := average.valid_share(values).min()) < GLOBAL_COVERAGE:
            raise DataError(
                f"{request.variable} is missing over {1 - share:.0%} of the globe, which would bias its global "
                "mean. Get whole fields, or set `partial_coverage: true` for the dataset."
            )
        return average(values, complete)

    return mean
