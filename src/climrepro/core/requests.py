"""What an analysis needs of a variable. Ingest, `check`, `download` and the library all follow it."""

from typing import Any, Literal, NamedTuple

from climrepro.core.grids.grid import Grid, global_grid

# A mesh is regridded conservatively, except that `pointwise` is bilinear from a curvilinear grid too.
Space = Literal["native", "mean", "conservative", "bilinear", "pointwise", "nearest"]
# The `min_valid_share` of a point that may lean on no missing neighbour, such as land. The rest allows for rounding.
ALL_NEIGHBOURS = 0.99


class Request(NamedTuple):
    """A variable at the given time step, or at the files' own where that is longer."""

    variable: str
    step: Literal["year", "month", "day", "fixed"]
    years: tuple[int, int] = (0, 0)
    space: Space = "native"
    # The target grid: the cell size of a global grid, or Grid.to_json().
    grid: float | list[Any] | None = None
    keep_coarser: bool = False
    min_valid_share: float = 1e-4
    zonal_mean: bool = False
    # Pressures in Pa; every stored level; or the cloud cover below 700 hPa by random overlap.
    levels: tuple[float, ...] | Literal["all", "low cloud"] | None = None
    # Observations may have missing values and may end within a year.
    observed: bool = False

    def target(self) -> Grid:
        return Grid.from_json(self.grid) if isinstance(self.grid, list) else global_grid(self.grid or 1)


LAND_FRACTION = Request("sftlf", "fixed")
