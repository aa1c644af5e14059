"""From fields to the grid, or the mean, that a request asks for."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import GLOBAL_COVERAGE, SERIES, Grid, global_grid
from climrepro.core.grids.regrid import averager, mesh_regridder, regridder
from climrepro.core.quantities import PARTIAL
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
    elif given is not None:
        step = mesh_regridder(source, target, given, request.min_valid_share)
    else:
        method = "conservative" if request.space == "native" else request.space
        step = regridder(source, target, method, request.min_valid_share)
    if not request.zonal_mean:
        return step, target
    widths = target.column_weights
    ring = Grid("regular", target.lat, np.array([180.0]), target.lat_bounds, np.array([[0.0, 360.0]]))
    return (lambda values, complete: weighted_mean(step(values, complete), widths)[..., None]), ring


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
    if (strict and not source.is_global) or (source.kind == "points" and source.lat.size > 1):
        share = f", {source.areas.sum():.1%} of the globe" if source.kind == "regular" else ""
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
