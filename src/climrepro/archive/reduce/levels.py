"""Pressure levels from pressure, hybrid, sigma or height coordinates."""

import numpy as np

from climrepro.archive.read.source import Vertical
from climrepro.core.arrays import Array
from climrepro.core.grids.pressure import levels_around


def needed_levels(vertical: Vertical, wanted: tuple[float, ...] | str, partial: bool) -> tuple[int, int]:
    """The range of stored levels that must be read."""
    stored = vertical.constant
    if vertical.factor is not None or isinstance(wanted, str):
        return 0, stored.size
    return levels_around(stored, wanted, partial)


def pressures(vertical: Vertical, levels: slice, surface: Array | None) -> Array:
    """The pressure of the levels read: one value each, or a field (step, level, ...) on model levels."""
    if vertical.factor is None or surface is None:
        return vertical.constant[levels]
    column = (levels, *[None] * (surface.ndim - 1))
    values = (
        vertical.constant[column].astype(np.float32) + vertical.factor[column].astype(np.float32) * surface[:, None]
    )
    return _standard_atmosphere(values) if vertical.heights else values


def _standard_atmosphere(height: Array) -> Array:
    """The US Standard Atmosphere of 1976, exact up to 20 km."""
    troposphere = 101_325 * (1 - 0.0065 * np.minimum(height, 11_000) / 288.15) ** 5.25588
    return troposphere * np.exp(-np.maximum(height - 11_000, 0) / 6341.6)
