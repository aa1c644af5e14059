"""What every step of one ensemble's analysis shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climrepro.archive.inputs import Inputs
from climrepro.arrays import Array
from climrepro.compound.samples import Period, region_weights
from climrepro.compound.settings import CompoundSettings, Event
from climrepro.errors import NotAvailable
from climrepro.grids.grid import Grid, area_mean
from climrepro.grids.regions import outline
from climrepro.outputs import Outputs
from climrepro.paths import slug
from climrepro.seeds import stream
from climrepro.settings import Region


@dataclass
class Context:
    """One event in one ensemble."""

    inputs: Inputs
    name: str
    event: Event
    settings: CompoundSettings
    windows: dict[float, Period]
    seed: int
    threads: int
    out: Outputs

    @property
    def labels(self) -> dict[str, str]:
        return {"event": self.name, "ensemble": self.inputs.name}

    @property
    def file(self) -> str:
        return f"{slug(self.name)}_{slug(self.inputs.name)}"

    def rng(self, purpose: str) -> np.random.Generator:
        return stream(self.seed, "compound", self.inputs.name, self.name, purpose)

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """If the data do not allow this part, list it and go on."""
        try:
            yield
        except NotAvailable as error:
            self.out.leave_out(f"{what} of {self.name}", error, self.inputs.name)


def joined(result: xr.Dataset, more: xr.Dataset) -> xr.Dataset:
    return result.merge(more, compat="override", combine_attrs="no_conflicts")


def several(members: int) -> None:
    if members < 2:
        raise NotAvailable("it needs more than one member")


def regional_mean(values: Array, grid: Grid, region: Region | None) -> Array:
    """The area mean of (..., cell) over a region in which the data must have values."""
    mean = area_mean(values, region_weights(grid, region))
    if np.isnan(mean).any():
        raise NotAvailable(f"the data have no value in the region {region_name(region)}")
    return mean


def region_name(region: Region | None) -> str:
    if region is None:
        return "everywhere"
    if region.lat:
        return f"{region.lat[0]:g} to {region.lat[1]:g}°N" + (
            f", {region.lon[0]:g} to {region.lon[1]:g}°E" if region.lon else ""
        )
    return region.srex or region.file or ", ".join(region.locations or [])


def on_grid(values: Array, grid: Grid, *dims: str, units: str = "1") -> xr.Variable:
    """Values (..., cell) in the grid's shape."""
    return xr.Variable((*dims, *grid.dims), values.reshape((*values.shape[:-1], *grid.shape)), {"units": units})


def border(name: str, *regions: Region | None) -> dict[str, xr.Variable]:
    """Regions' outlines, stored so that figures need not look them up."""
    rings = [outline(region) for region in regions if region] or [np.full((1, 2), np.nan)]
    return {name: xr.Variable((f"{name}_point", "lon_lat"), np.vstack(rings))}
