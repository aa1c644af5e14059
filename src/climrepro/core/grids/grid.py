"""Horizontal grids: regular, meshes (curvilinear or unstructured), points, and series that have none."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from climrepro.core.arrays import Array

# Members of one model differ by up to about 1e-3 degree through rounding.
TOLERANCE = 2e-3
GLOBAL_COVERAGE = 0.98


def _nothing() -> Array:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Grid:
    """Cell centres in the order of the data.

    A regular grid has one latitude a row and one longitude a column, with bounds of shape (n, 2). A mesh has
    centres in the shape of the data, and the corners of each cell along a further axis where they are known.
    """

    kind: Literal["regular", "mesh", "points", "series"]
    lat: Array = field(default_factory=_nothing)
    lon: Array = field(default_factory=_nothing)
    lat_bounds: Array = field(default_factory=_nothing)
    lon_bounds: Array = field(default_factory=_nothing)
    names: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        if self.kind == "series":
            return ()
        return (self.lat.size, self.lon.size) if self.kind == "regular" else self.lat.shape

    @property
    def dims(self) -> tuple[str, ...]:
        return {"regular": ("lat", "lon"), "points": ("location",), "series": ()}[self.kind]

    @cached_property
    def key(self) -> str:
        arrays = (self.lat, self.lon, self.lat_bounds, self.lon_bounds)
        content = b"".join(array.tobytes() for array in arrays) + repr((self.kind, self.names)).encode()
        return hashlib.sha256(content).hexdigest()

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and self.key == other.key

    @property
    def row_weights(self) -> Array:
        return np.diff(np.sin(np.radians(self.lat_bounds)))[:, 0] / 2

    @property
    def column_weights(self) -> Array:
        return np.diff(self.lon_bounds)[:, 0] / 360

    @property
    def areas(self) -> Array:
        """Each cell's share of the sphere; points and series weigh alike."""
        if self.kind == "regular":
            return np.outer(self.row_weights, self.column_weights)
        return np.ones(self.shape)

    @property
    def has_cells(self) -> bool:
        """Whether a mesh tells the extent of its cells, by their corners or by their order in rows and columns."""
        return bool(self.lat_bounds.size) or (self.lat.ndim == 2 and min(self.lat.shape) > 1)

    @property
    def is_global(self) -> bool:
        if self.kind == "mesh":
            from climrepro.core.grids.mesh import globe_share  # which imports this module

            return self.has_cells and globe_share(self) > GLOBAL_COVERAGE
        return self.kind == "regular" and self.row_weights.sum() * self.column_weights.sum() > GLOBAL_COVERAGE

    @property
    def spacing(self) -> float:
        """The smaller of a regular grid's typical cell height and width, in degrees."""
        return float(min(np.median(np.diff(self.lat_bounds)), np.median(np.diff(self.lon_bounds))))

    @property
    def resolution(self) -> float:
        """The side in degrees of a square as large as a regular grid's typical cell."""
        return float(np.sqrt(np.median(np.diff(self.lat_bounds)) * np.median(np.diff(self.lon_bounds))))

    def band(self, rows: slice) -> "Grid":
        """Some rows of a regular grid."""
        return replace(self, lat=self.lat[rows], lat_bounds=self.lat_bounds[rows])

    def sorted(self) -> tuple["Grid", Array, Array]:
        """This regular grid from south to north and west to east, and the order of rows and columns."""
        rows = np.argsort(self.lat)
        columns = np.argsort(self.lon)
        columns = columns[self.column_weights[columns] > 0]
        grid = Grid("regular", self.lat[rows], self.lon[columns], self.lat_bounds[rows], self.lon_bounds[columns])
        return grid, rows, columns

    def matches(self, other: "Grid") -> bool:
        """Whether the cells are the same, in the same order, up to rounding."""
        return (self.kind, self.shape, self.names) == (other.kind, other.shape, other.names) and all(
            np.allclose(ours, theirs, rtol=0, atol=TOLERANCE, equal_nan=True)
            for ours, theirs in ((self.lat, other.lat), (self.lon, other.lon))
        )

    def describe(self) -> str:
        if self.kind == "regular":
            return f"{self.lat.size} x {self.lon.size} cells from ({self.lat[0]:.3f}, {self.lon[0]:.3f})"
        return "a single series" if self.kind == "series" else f"{self.kind} of shape {self.shape}"

    def coordinates(self) -> dict[str, tuple[Any, ...]]:
        """CF coordinate variables as (dimensions, values, attributes)."""
        north = {"standard_name": "latitude", "long_name": "latitude", "units": "degrees_north"}
        east = {"standard_name": "longitude", "long_name": "longitude", "units": "degrees_east"}
        if self.kind == "series":
            return {}
        if self.kind == "points":
            return {
                "location": (("location",), np.array(self.names), {"long_name": "name of the place"}),
                "lat": (("location",), self.lat, north),
                "lon": (("location",), self.lon, east),
            }
        return {
            "lat": (("lat",), self.lat, north | {"bounds": "lat_bnds"}),
            "lon": (("lon",), self.lon, east | {"bounds": "lon_bnds"}),
            "lat_bnds": (("lat", "bnds"), self.lat_bounds, {}),
            "lon_bnds": (("lon", "bnds"), self.lon_bounds, {}),
        }

    def to_json(self) -> list[Any]:
        return [array.tolist() for array in (self.lat, self.lon, self.lat_bounds, self.lon_bounds)]

    @classmethod
    def from_json(cls, arrays: list[Any]) -> Self:
        lat, lon, lat_bounds, lon_bounds = (np.array(array, dtype=float) for array in arrays)
        return cls("regular", lat, lon, lat_bounds, lon_bounds)

    @classmethod
    def from_variables(cls, variables: Any) -> Self:
        """The grid of a file of ours, from its netCDF4 or xarray variables."""
        if "lat" not in variables:
            return cls("series")
        lat, lon = np.asarray(variables["lat"][:]), np.asarray(variables["lon"][:])
        if "location" in variables:
            return cls("points", lat, lon, names=tuple(map(str, np.asarray(variables["location"][:]))))
        return cls("regular", lat, lon, np.asarray(variables["lat_bnds"][:]), np.asarray(variables["lon_bnds"][:]))


SERIES = Grid("series")


def global_grid(degrees: float, west: float = 0.0) -> Grid:
    """A global grid of square cells whose first column begins at `west`."""
    lat_edges = np.linspace(-90, 90, round(180 / degrees) + 1)
    lon_edges = np.linspace(west, west + 360, round(360 / degrees) + 1)
    lat_bounds, lon_bounds = (np.column_stack([edges[:-1], edges[1:]]) for edges in (lat_edges, lon_edges))
    return Grid("regular", lat_bounds.mean(1), lon_bounds.mean(1), lat_bounds, lon_bounds)
