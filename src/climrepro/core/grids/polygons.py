"""The polygons of a file as one shape within -180..180, also where they cross the date line or hold a pole."""

from typing import Any

import numpy as np
import shapely
import shapely.affinity

from climrepro.core.arrays import Array
from climrepro.core.errors import ConfigError

_POINTS_PER_RING = 2000
# In degrees: the rounding of a projection, and the margin that people leave at the seam, as in 179.99.
_ROUNDING = 1e-6
_SEAM_MARGIN = 0.1
# An edge this long in longitude is more likely a short one across the seam.
_LIKELY_JUMP = 270


def read_polygons(path: str) -> tuple[shapely.Geometry, list[str]]:
    """The union of a file's polygons in longitude and latitude, and what was inferred about them."""
    import geopandas  # slow to import

    try:
        frame = geopandas.read_file(path)
    except (OSError, RuntimeError) as error:
        raise ConfigError(f"{path}: no polygons can be read ({error}). Save it as GeoJSON.") from None
    parts = shapely.get_parts(shapely.get_parts(frame.get("geometry", [])))
    pieces, inferred = [], [] if getattr(frame, "crs", None) else ["it states no CRS, and is read as degrees"]
    try:
        for polygon in (part for part in parts if part.geom_type == "Polygon" and not part.is_empty):
            outer, *holes = (
                _enclosed(*_border(ring, frame.crs or 4326, number > 0, inferred), inferred)
                for number, ring in enumerate(shapely.get_rings(polygon))
            )
            pieces.append(outer.difference(shapely.union_all(holes)) if holes else outer)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    shape = shapely.union_all(pieces)
    if not shape.area:
        raise ConfigError(f"{path}: it holds no polygon. A region needs an area, not points or lines.")
    return shape, [f"{path}: {text}" for text in dict.fromkeys(inferred)]


def _border(ring: shapely.Geometry, crs: Any, is_hole: bool, inferred: list[str]) -> tuple[Array, Array]:
    """A ring's longitudes, without jumps, and its latitudes. Its edges are straight in its own CRS."""
    import geopandas

    points = shapely.get_coordinates(ring)
    cuts = np.ceil(np.hypot(*np.diff(points, axis=0).T) * _POINTS_PER_RING / (ring.length or 1)).clip(1)
    written = np.r_[0, np.cumsum(cuts)].astype(int)
    dense = shapely.linestrings(*(np.interp(np.arange(written[-1] + 1), written, axis) for axis in points.T))
    lon, lat = shapely.get_coordinates(geopandas.GeoSeries([dense], crs=crs).to_crs(4326)).T
    if not ((np.abs(lat) <= 90 + _ROUNDING) & (np.abs(lon) <= 720)).all():
        raise ConfigError("its coordinates are no places on the globe. Save it with its true CRS, longitude first.")
    # Rounding closes the ring again, and lets the pieces on both sides of the seam meet.
    lon, lat = np.unwrap(lon, period=360).round(8), lat.round(8)
    if _jumps_the_seam(lon[written], lat[written], is_hole, inferred):
        inferred.append("edges over 180 degrees of longitude are taken the short way, across the seam")
        return np.unwrap(lon[written], period=360), lat[written]
    return lon, lat


def _jumps_the_seam(lon: Array, lat: Array, is_hole: bool, inferred: list[str]) -> bool:
    """Whether edges of over 180 degrees, such as from 160 to -150, are meant the short way round."""
    lengths = np.abs(np.diff(lon))
    along_pole = np.minimum(np.abs(lat[1:]), np.abs(lat[:-1])) > 90 - _ROUNDING
    long = (lengths > 180 + _ROUNDING) & ~along_pole
    if not long.any():
        return False
    jump = lengths[long].min()
    at_seam = np.minimum(lon - lon.min(), lon.max() - lon) < _ROUNDING
    follows_seam = (at_seam[1:] & (lengths < _ROUNDING) & (np.abs(np.diff(lat)) > _ROUNDING)).any()
    if jump > 360 - _SEAM_MARGIN:
        return not follows_seam
    flat = shapely.Polygon(np.column_stack([lon, lat]))
    like_its_other_edges = 360 - jump <= 2 * lengths[lengths <= 180].max(initial=0)
    if not flat.is_valid or flat.area < _ROUNDING or (jump >= _LIKELY_JUMP and like_its_other_edges):
        return True
    # Both ways give a polygon, so the edge's length and the ring's direction must agree. Outer rings run anticlockwise.
    backwards = flat.exterior.is_ccw == is_hole
    if backwards != (jump >= _LIKELY_JUMP):
        raise ConfigError(
            f"an edge spans {jump:g} degrees of longitude, or {360 - jump:g} across the seam, and either may be meant. "
            "Add points to keep the edges under 90 degrees, or give the region as `lat` and `lon: [west, east]`."
        )
    if not backwards:
        inferred.append("edges over 180 degrees of longitude are taken as written, not across the seam")
    return bool(backwards)


def _enclosed(lon: Array, lat: Array, inferred: list[str]) -> shapely.Geometry:
    """The area within a border, cut at the date line. One that circles the globe holds the pole on its smaller side."""
    if abs(lon[-1] - lon[0]) > 180:
        side = np.trapezoid(np.sin(np.radians(lat)), lon) / (lon[-1] - lon[0])
        if abs(side) < 0.01:
            raise ConfigError("a ring halves the globe, so either half may be meant. Add its corners at the pole.")
        inferred.append(f"a ring circles the globe, and is taken to hold the {'North' if side > 0 else 'South'} Pole")
        # From the point nearest to the pole, the way there crosses no edge.
        start, turn = np.argmax(lat * side), lon[-1] - lon[0]
        lon = np.r_[lon[start:], lon[1 : start + 1] + turn, lon[start] + turn, lon[start]]
        lat = np.r_[lat[start:], lat[1 : start + 1], [np.copysign(90, side)] * 2]
    shape = shapely.make_valid(shapely.Polygon(np.column_stack([lon, lat])), method="structure", keep_collapsed=False)
    turns = range(int((lon.min() + 180) // 360), int((lon.max() + 180) // 360) + 1)
    moved = [shapely.affinity.translate(shape, -360 * turn) for turn in turns]
    pieces = shapely.get_parts(shapely.intersection(moved, shapely.box(-180, -90, 180, 90)))
    return shapely.union_all(pieces[shapely.area(pieces) > 0])
