"""Polygons across the date line and around a pole, against the areas of boxes and caps."""

import geopandas
import numpy as np
import pytest
import shapely
from shapely import Point, Polygon, box

from climrepro.core.errors import ConfigError
from climrepro.core.grids.grid import Grid, global_grid
from climrepro.core.grids.regions import box_share, region_notes, region_share
from climrepro.core.settings import Region

GRID = global_grid(5)
PACIFIC, ARCTIC, ANTARCTIC = ((-30, 30), (160, 210)), ((70, 90), None), ((-90, -60), None)


def saved(tmp_path, shape, crs=4326, to=None, suffix="gpkg"):
    frame = geopandas.GeoDataFrame(geometry=[shape], crs=crs)
    (frame.to_crs(to) if to else frame).to_file(tmp_path / f"region.{suffix}")
    return Region(file=str(tmp_path / f"region.{suffix}"))


def ring(lat, lons):
    return Polygon([(lon, lat) for lon in lons])


def wrapped(shape):
    return shapely.transform(shape, lambda points: np.column_stack([(points[:, 0] + 180) % 360 - 180, points[:, 1]]))


WRITTEN = {
    "jump": (box(160, -30, -150, 30), {"suffix": "geojson"}, PACIFIC),
    "jump in a shapefile": (box(160, -30, -150, 30), {"suffix": "shp"}, PACIFIC),
    "many points": (wrapped(box(160, -30, 210, 30).segmentize(7)), {}, PACIFIC),
    "many points, clockwise": (wrapped(box(160, -30, 210, 30).segmentize(7)).reverse(), {}, PACIFIC),
    "0 to 360": (box(160, -30, 210, 30), {}, PACIFIC),
    "below -180": (box(-200, -30, -150, 30), {}, PACIFIC),
    "split": (box(160, -30, 180, 30) | box(-180, -30, -150, 30), {}, PACIFIC),
    "Pacific Mercator": (box(160, -30, 210, 30), {"to": 3832}, PACIFIC),
    "web Mercator": (box(160, -30, 210, 30), {"to": 3857}, PACIFIC),
    "wide, Pacific Mercator": (box(100, -30, 300, 30), {"to": 3832}, ((-30, 30), (100, 300))),
    "0 to 360 across Greenwich": (box(350, 40, 20, 60), {}, ((40, 60), (-10, 20))),
    "wide": (box(-120, -30, 120, 30), {}, ((-30, 30), (-120, 120))),
    "belt": (box(-180, -30, 180, 30), {"suffix": "shp"}, ((-30, 30), None)),
    "belt from 0": (box(0, -30, 360, 30), {}, ((-30, 30), None)),
    "cap as a box": (box(-180, 70, 180, 90), {}, ARCTIC),
    "cap as a ring": (ring(70, range(-180, 180, 10)), {}, ARCTIC),
    "cap with both ends": (ring(70, range(-180, 181, 10)), {}, ARCTIC),
    "cap of three points": (ring(-60, [240, 120, 0]), {}, ANTARCTIC),
    "north stereographic": (ring(70, range(360)), {"to": 3413}, ARCTIC),
    "south stereographic": (ring(-60, range(360)), {"to": 3031}, ANTARCTIC),
    "sector": (Polygon([(0, 90), *((lon, 70) for lon in range(150, 221))]), {"to": 3413}, ((70, 90), (150, 220))),
    "ring with a hole": (
        Polygon(ring(60, range(360)).exterior, [ring(80, range(360)).exterior]),
        {"to": 3413},
        ((60, 80), None),
    ),
}


@pytest.mark.parametrize("way", WRITTEN)
def test_each_way_to_write_a_polygon_selects_its_area(tmp_path, way):
    shape, options, expected = WRITTEN[way]
    np.testing.assert_allclose(
        region_share(GRID, saved(tmp_path, shape, **options)), box_share(GRID, *expected), atol=0.01
    )


def test_an_equal_area_circle_off_the_pole_keeps_its_area(tmp_path):
    circle = Point(1.2e6, 5e5).buffer(2e6, quad_segs=64)
    share = region_share(GRID, saved(tmp_path, circle, "+proj=laea +lat_0=90 +R=6371000"))
    assert (share * GRID.areas).sum() == pytest.approx(circle.area / (4 * np.pi * 6371000**2), rel=2e-3)


def test_points_and_the_audit_of_a_jump(tmp_path):
    region = saved(tmp_path, box(160, -30, -150, 30))
    points = Grid("points", np.zeros(4), np.array([180, -170, 200, 0.0]), names=tuple("abcd"))
    assert region_share(points, region).tolist() == [1, 1, 1, 0]
    assert "taken the short way" in region_notes(region)[0].detail
    assert region_notes(saved(tmp_path, box(160, -30, 210, 30))) == []


@pytest.mark.parametrize(
    ("shape", "message", "mended"),
    [
        (box(-170, -60, 170, 60), "either may be meant", ((-60, 60), (-170, 170))),
        (box(120, -30, -80, 30), "either may be meant", ((-30, 30), (-80, 120))),
        (ring(0, range(0, 360, 30)), "halves the globe", None),
        (box(4e5, 5e6, 5e5, 6e6), "no places on the globe", None),
        (Point(0, 0), "no polygon", None),
    ],
)
def test_doubtful_polygons_are_refused(tmp_path, shape, message, mended):
    with pytest.raises(ConfigError, match=rf"region\.gpkg: .*{message}"):
        region_share(GRID, saved(tmp_path, shape))
    if mended:
        share = region_share(GRID, saved(tmp_path, shape.segmentize(80)))
        np.testing.assert_allclose(share, box_share(GRID, *mended), atol=1e-9)
