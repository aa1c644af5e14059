"""Cell edges for regular grids, from a file's bounds where those are sound and else from its centres."""

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.grids.grid import TOLERANCE, Grid

# Centres this many times as far apart as those on both sides have a hole between them, not wider cells.
_HOLE_RATIO = 1.75


def regular_grid(
    lat: Array, lon: Array, lat_bounds: Array | None = None, lon_bounds: Array | None = None
) -> tuple[Grid, list[str]]:
    """A grid whose cells neither overlap nor pass a pole, and the repairs that this took."""
    if not (np.isfinite(lat).all() and np.isfinite(lon).all()) or np.abs(lat).max() > 90 + TOLERANCE:
        raise DataError("its latitudes or longitudes are missing or beyond the poles. Mend the coordinates.")
    repairs = []
    bounds = []
    for name, centres, given, mend in (
        ("latitude", lat, lat_bounds, _latitude_bounds),
        ("longitude", lon, lon_bounds, _longitude_bounds),
    ):
        usable = given is not None and given.shape == (centres.size, 2) and np.isfinite(given).all()
        mended = mend(centres, given if usable else None)
        if given is not None and not (usable and _same_edges(given, mended)):
            repairs.append(f"{name} bounds did not tile the grid and were rebuilt from its centres")
        elif given is None and centres.size == 1:
            repairs.append(f"its only {name} has no bounds, and is taken to be 1 degree wide")
        if (mended[:, 0] == mended[:, 1]).any():
            repairs.append(f"a repeated {name} counts once")
        bounds.append(mended)
    return Grid("regular", lat, lon, bounds[0], bounds[1]), repairs


def _same_edges(given: Array, mended: Array) -> bool:
    return any(
        np.allclose((order - mended + 180) % 360, 180, rtol=0, atol=TOLERANCE) for order in (given, given[:, ::-1])
    )


def _latitude_bounds(lat: Array, given: Array | None) -> Array:
    order = np.argsort(lat)
    centres = lat[order]
    if (np.diff(centres) < TOLERANCE).any():
        raise DataError("it holds a latitude twice, as happens when grids are merged. Regrid the parts first.")
    bounds = _tile(centres, None if given is None else np.sort(given[order], axis=1))
    if lat.size > 1 and _contiguous(bounds):
        if centres[0] + 90 < centres[1] - centres[0] - TOLERANCE:
            bounds[0, 0] = -90
        if 90 - centres[-1] < centres[-1] - centres[-2] - TOLERANCE:
            bounds[-1, 1] = 90
    return np.clip(bounds, -90, 90)[np.argsort(order)]


def _longitude_bounds(lon: Array, given: Array | None) -> Array:
    # Unroll the circle at its widest gap, so that a region across 0 or 180 degrees is in one piece.
    wrapped = (lon + TOLERANCE) % 360 - TOLERANCE
    order = np.argsort(wrapped, kind="stable")
    order = order[np.diff(wrapped[order], prepend=-np.inf) > TOLERANCE]
    gaps = np.diff(wrapped[order], prepend=wrapped[order[-1]] - 360)
    order = np.roll(order, -int(np.argmax(gaps > gaps.max() - TOLERANCE)))
    centres = np.unwrap(wrapped[order], period=360) if gaps.max() <= 180 else wrapped[order]
    centres = centres[0] + (centres - centres[0]) % 360
    edges = None
    if given is not None:
        offsets = given[order] - lon[order, None]
        if lon.size > 1:
            offsets = (offsets + 180) % 360 - 180
        edges = centres[:, None] + np.sort(offsets, axis=1)
    bounds = _tile(centres, edges)
    if order.size > 1 and _contiguous(bounds):
        closes = centres[0] + 360 - centres[-1] < 1.5 * np.diff(centres).max()
        if closes and abs(bounds[-1, 1] - bounds[0, 0] - 360) > TOLERANCE:
            bounds[0, 0] = (centres[0] + centres[-1] - 360) / 2
        if closes:
            bounds[-1, 1] = bounds[0, 0] + 360
    # A column that repeats another (0 and 360 degrees) keeps no width, so that it never counts twice.
    result = np.column_stack([lon, lon]).astype(float)
    result[order] += bounds - centres[:, None]
    return result


def _tile(centres: Array, given: Array | None) -> Array:
    """Given bounds if each holds its centre and none overlap; else edges halfway between the centres."""
    steps = np.diff(centres)
    holes = np.zeros(steps.size, dtype=bool)
    holes[1:-1] = steps[1:-1] > _HOLE_RATIO * np.maximum(steps[:-2], steps[2:])
    if given is not None:
        holds = (given[:, 0] <= centres + TOLERANCE) & (centres - TOLERANCE <= given[:, 1])
        gaps = given[1:, 0] - given[:-1, 1]
        # A thinned grid has gaps between most cells; a few gaps in a full grid are a defect.
        gapped = gaps > TOLERANCE
        thinned_or_whole = not (gapped & ~holes).any() or gapped.mean() > 0.5
        if holds.all() and (given[:, 1] > given[:, 0]).all() and (gaps > -TOLERANCE).all() and thinned_or_whole:
            return given.copy()
    if centres.size == 1:
        return centres[:, None] + np.array([-0.5, 0.5])
    after, before = np.where(holes, np.roll(steps, 1), steps), np.where(holes, np.roll(steps, -1), steps)
    middles = (centres[1:] + centres[:-1]) / 2
    lower = np.where(holes, centres[1:] - before / 2, middles)
    upper = np.where(holes, centres[:-1] + after / 2, middles)
    return np.column_stack([np.r_[2 * centres[0] - middles[0], lower], np.r_[upper, 2 * centres[-1] - middles[-1]]])


def _contiguous(bounds: Array) -> bool:
    return bool(np.allclose(bounds[1:, 0], bounds[:-1, 1], rtol=0, atol=TOLERANCE))
