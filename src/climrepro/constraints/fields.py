"""Monthly fields, and the few operations from which the predictors are built."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from climrepro.archive.steps import Axis
from climrepro.arrays import Array
from climrepro.errors import NotAvailable
from climrepro.grids.grid import Grid, area_mean
from climrepro.grids.regions import box_share, land_share
from climrepro.grids.regrid import regridder

# A grid must cover this much of a predictor's box.
MIN_BOX_COVERAGE = 0.95


@dataclass(frozen=True)
class Monthly:
    """Values (month, [level], lat, lon) over whole years."""

    values: Array
    axis: Axis
    grid: Grid
    levels: Array | None = None

    def at(self, hpa: float) -> Self:
        assert self.levels is not None
        return replace(self, values=self.values[:, list(self.levels).index(hpa * 100)], levels=None)

    def on(self, grid: Grid) -> Self:
        """Interpolated bilinearly, where the grids differ."""
        if self.grid.matches(grid):
            return self
        return replace(self, values=regridder(self.grid, grid, "bilinear")(self.values), grid=grid)

    def climatology(self, months: tuple[int, ...] | None = None) -> Array:
        """The mean over the months that have a value, weighted by their length."""
        weights = self.axis.days * (1 if months is None else np.isin(self.axis.keys % 12 + 1, months))
        return area_mean(np.moveaxis(self.values, 0, -1), weights)

    def annual_cycle(self) -> Array:
        """The mean of each calendar month."""
        by_year = self.values.reshape(-1, 12, *self.values.shape[1:])
        return area_mean(np.moveaxis(by_year, 0, -1), np.ones(len(by_year)))


@dataclass(frozen=True)
class Fields:
    """The fields that a predictor declared, of one model or of the observations."""

    load: Callable[[str], Monthly]
    land_fraction: Monthly | None = None

    def __getitem__(self, variable: str) -> Monthly:
        return self.load(variable)

    def ocean(self, grid: Grid) -> Array:
        """Cells that are mostly sea: by the model's own mask, else by Natural Earth."""
        land = self.land_fraction
        if land is None or land.grid.kind != "regular":
            return land_share(grid) < 0.5
        percent = (
            land.values[0] if land.grid.matches(grid) else regridder(land.grid, grid, "conservative")(land.values[0])
        )
        return ~(percent >= 50)


def box(grid: Grid, lat: tuple[float, float], lon: tuple[float, float] | None = None) -> Array:
    """The area of each cell that lies inside a box."""
    if grid.kind != "regular":
        raise NotAvailable(f"it needs gridded fields, not {grid.describe()}")
    weights = grid.areas * box_share(grid, lat, lon)
    width = 1 if lon is None else (lon[1] - lon[0]) % 360 / 360
    if weights.sum() < MIN_BOX_COVERAGE * width * np.diff(np.sin(np.radians(lat)))[0] / 2:
        raise NotAvailable(f"the grid does not cover its region, latitudes {lat[0]:g} to {lat[1]:g}")
    return weights


def mean_where(values: Array, selected: Array, weights: Array) -> Array:
    return area_mean(np.where(selected, values, np.nan), weights)


def slope(x: Array, y: Array) -> float:
    """The least-squares slope of y on x, over the pairs that have both."""
    both = ~np.isnan(x + y)
    x, y = x[both].astype(float), y[both].astype(float)
    if x.size < 3 or not np.ptp(x):
        raise NotAvailable("its regression has no spread to work on")
    return float((x - x.mean()) @ (y - y.mean()) / ((x - x.mean()) ** 2).sum())
