"""Grids that cover only part of the globe."""

import numpy as np
import pytest

from climrepro.core.errors import DataError
from climrepro.core.grids.bounds import regular_grid
from climrepro.core.grids.grid import Grid, global_grid
from climrepro.core.grids.regions import box_share, land_share
from climrepro.core.grids.spatial import spatial_step
from climrepro.core.requests import Request

KINDS = ("regular", "curvilinear", "corners", "areas")


def cells_of(grid, kind, kept=...):
    """A regular grid as a mesh of some kind, and its areas in square metres if only those are known."""
    lon, lat = np.meshgrid(grid.lon, grid.lat)
    if kind in ("regular", "curvilinear"):
        return (grid if kind == "regular" else Grid("mesh", lat, lon)), None
    if kind == "areas":
        return Grid("mesh", lat[kept].ravel(), lon[kept].ravel()), 5.1e14 * grid.areas[kept].ravel()
    corners = np.broadcast_arrays(grid.lat_bounds[:, None, [0, 0, 1, 1]], grid.lon_bounds[None, :, [0, 1, 1, 0]])
    return Grid("mesh", lat[kept].ravel(), lon[kept].ravel(), *(c[kept].reshape(-1, 4) for c in corners)), None


def reduced(source, areas, variable="tas", partial=False, **request):
    step, _ = spatial_step(source, Request(variable, "month", **request), lambda: areas, partial)
    return step(np.full((1, *source.shape), 288.0), True)[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("edge", "east"), [(60, 120), (70, 360)])
def test_a_domain_that_reaches_far_north_and_south_has_no_global_mean(kind, edge, east):
    source, areas = cells_of(regular_grid(np.arange(2.5 - edge, edge, 5), np.arange(2.5, east, 5))[0], kind)
    assert not source.is_global
    with pytest.raises(DataError, match=f"{np.sin(np.radians(edge)) * east / 360:.1%} of the globe"):
        reduced(source, areas, space="mean")
    assert reduced(source, areas, partial=True, space="mean") == pytest.approx(288)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("space", ["conservative", "bilinear"])
def test_a_target_cell_needs_half_of_its_area_in_the_domain(kind, space):
    source, areas = cells_of(regular_grid(np.arange(29.5, 56), np.arange(-15.5, 21))[0], kind)
    inside = box_share(global_grid(10), (29, 56), (-16, 21)) > 0.5
    assert inside.sum() == 11
    np.testing.assert_allclose(reduced(source, areas, space=space, grid=10.0), np.where(inside, 288, np.nan))
    with pytest.raises(DataError, match="less than half of each cell"):
        reduced(source, areas, space=space, grid=60.0)


def test_a_mesh_of_all_ocean_is_whole_for_the_ocean_only():
    grid = global_grid(3)
    ocean = land_share(grid) < 0.6
    source, _ = cells_of(grid, "corners", ocean)
    assert reduced(source, None, "tos", space="mean") == pytest.approx(288)
    coarse = reduced(source, None, "tos", space="conservative", grid=15.0)
    assert not np.isnan(coarse[ocean.reshape(12, 5, 24, 5).any(axis=(1, 3))]).any()
    with pytest.raises(DataError, match="no global mean"):
        reduced(source, None, space="mean")


@pytest.mark.parametrize("stated", [True, False])
def test_cells_are_not_stretched_over_a_hole(stated):
    lat = np.r_[-87.5:-60:5, 62.5:90:5]
    grid, repairs = regular_grid(lat, np.arange(5.0, 360, 10), lat[:, None] + [-2.5, 2.5] if stated else None)
    assert grid.areas.sum() == pytest.approx(1 - np.sin(np.radians(60)))
    assert not repairs


def test_guessed_widths_and_repeated_columns_are_audited():
    assert regular_grid(np.array([10.0]), np.arange(0.0, 361, 90))[1] == [
        "its only latitude has no bounds, and is taken to be 1 degree wide",
        "a repeated longitude counts once",
    ]
