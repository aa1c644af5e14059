"""Values at other pressure levels, and the cloud cover of the lowest ones."""

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import NotAvailable

LOW_CLOUD_TOP = 70_000.0
# Some files store 850 hPa as 85000.00000001 or 84999.99.
_LEVEL_TOLERANCE = 1e-4


def levels_around(stored: Array, wanted: tuple[float, ...], partial: bool) -> tuple[int, int]:
    """The range of stored levels that give the wanted ones. With `partial`, some of those may lie beyond it."""
    found = {level: _neighbours(stored, level) for level in wanted}
    absent = [f"{level / 100:g}" for level, around in found.items() if around is None]
    if absent and not (partial and len(absent) < len(wanted)):
        raise NotAvailable(
            f"its levels span {stored.min() / 100:g} to {stored.max() / 100:g} hPa, without {', '.join(absent)} hPa. "
            "Get the files with those levels."
        )
    used = [index for around in found.values() if around for index in around[:2]]
    return min(used), max(used) + 1


def at_levels(values: Array, pressure: Array, wanted: tuple[float, ...]) -> Array:
    """Interpolate linearly in pressure along axis 1, without extrapolation."""
    return np.stack([_at_level(values, pressure, level) for level in wanted], axis=1)


def low_cloud(cover: Array, pressure: Array) -> Array:
    """The cover in % of the layers below 700 hPa, combined by random overlap."""
    if pressure.ndim == 1:
        pressure = pressure.reshape(-1, *[1] * (cover.ndim - 2))
    low = (pressure >= LOW_CLOUD_TOP) & ~np.isnan(cover)
    combined = 100 * (1 - np.where(low, 1 - cover / 100, 1).prod(axis=1))
    return np.where(low.any(axis=1), combined, np.nan).astype(cover.dtype)


def _neighbours(stored: Array, level: float) -> tuple[int, int, float] | None:
    """The two stored levels around one, and the weight of the second."""
    nearest = int(np.abs(stored - level).argmin())
    if abs(stored[nearest] - level) <= _LEVEL_TOLERANCE * level:
        return nearest, nearest, 0.0
    if not stored.min() < level < stored.max():
        return None
    above = int(np.where(stored < level, stored, -np.inf).argmax())
    below = int(np.where(stored > level, stored, np.inf).argmin())
    return above, below, float((level - stored[above]) / (stored[below] - stored[above]))


def _at_level(values: Array, pressure: Array, level: float) -> Array:
    if pressure.ndim == 1:
        above, below, share = _neighbours(pressure, level) or (0, -1, np.nan)
        return values[:, above] if share == 0 else values[:, above] * (1 - share) + values[:, below] * share
    crossed = (pressure[:, :-1] - level) * (pressure[:, 1:] - level) <= 0
    layer = crossed.argmax(axis=1)[:, None]
    p0, p1, v0, v1 = (np.take_along_axis(a, layer + step, 1)[:, 0] for a in (pressure, values) for step in (0, 1))
    return np.where(crossed.any(axis=1), v0 + (v1 - v0) * (level - p0) / (p1 - p0), np.nan).astype(values.dtype)
