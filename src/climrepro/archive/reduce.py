"""From a member's checked fields to what a request asks for: levels, then space, then time."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from climrepro.archive.quantities import PARTIAL
from climrepro.archive.request import Request
from climrepro.archive.steps import KEYS_PER_YEAR, Axis, full_axis
from climrepro.arrays import Array
from climrepro.errors import DataError
from climrepro.grids.grid import GLOBAL_COVERAGE, SERIES, Grid, area_mean, global_grid
from climrepro.grids.regrid import averager, mesh_regridder, regridder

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
    return (lambda values, complete: area_mean(step(values, complete), widths)[..., None]), ring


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


class TimeMean:
    """Means over longer steps, weighted by days. A mean needs all of its steps, or it is missing."""

    def __init__(self, axis: Axis, step: str) -> None:
        self.step = min(axis.step, step, key=KEYS_PER_YEAR.__getitem__)
        self._source = axis
        self._groups = axis.coarsened(self.step)
        self.axis = Axis(self.step, np.unique(self._groups), axis.calendar)
        self._open: Array | None = None
        if self.step != axis.step:
            self._shares = axis.days / self.axis.days[np.searchsorted(self.axis.keys, self._groups)]
            whole = full_axis(axis.step, *self.axis.month_span, axis.calendar)
            self._shares[np.isin(self._groups, whole.coarsened(self.step)[~np.isin(whole.keys, axis.keys)])] = np.nan

    def add(self, start: int, values: Array) -> Array:
        """Take the steps from position `start` on, and give the means that they finish."""
        if self.step == self._source.step:
            return values
        stop = start + len(values)
        groups = self._groups[start:stop]
        shares = self._shares[start:stop].reshape(-1, *[1] * (values.ndim - 1))
        sums = np.add.reduceat(values * shares, np.flatnonzero(np.diff(groups, prepend=-1)))
        if self._open is not None:
            sums[0] += self._open
        unfinished = stop < self._groups.size and self._groups[stop] == groups[-1]
        self._open = sums[-1] if unfinished else None
        return sums[:-1] if unfinished else sums
