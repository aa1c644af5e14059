"""Cells that hold a constant in place of a fill value: land under `tos`, and sea and ice under soil moisture."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.quantities import SOIL_MOISTURE

CONSTANT_FILLS = ("tos", *SOIL_MOISTURE)
_ENOUGH_STEPS = 12


class Packing(NamedTuple):
    """How a file stores its values as integers. `step` is 0 if it does not."""

    step: float = 0
    offset: float = 0


class Constants:
    """Follows fields block by block. A missing value is no change.

    Files with different `packings` round one constant differently.
    """

    def __init__(self, variable: str, packings: Collection[Packing]) -> None:
        self._variable, self._packing, self._is_repacked = variable, max(packings).step, len(set(packings)) > 1
        self._steps = 0
        self.lowest = self._highest = np.array(np.nan)
        self._seen: Array = np.array(0)

    def add(self, values: Array) -> None:
        self.lowest = np.fmin(self.lowest, np.fmin.reduce(values))
        self._highest = np.fmax(self._highest, np.fmax.reduce(values))
        self._seen = self._seen + (~np.isnan(values)).sum(axis=0)
        self._steps += len(values)

    def cells(self) -> Array:
        """Of a field that is constant everywhere, none."""
        constant = self._highest - self.lowest <= self._is_repacked * self._packing
        constant &= self._seen >= min(_ENOUGH_STEPS, self._steps / 2)
        if self._variable == "tos":
            constant &= self._holds(0) | self._holds(273.15)
        else:
            constant &= self._holds(0) | (self._seen >= _ENOUGH_STEPS)
        return constant & ~constant.all()

    def _holds(self, value: float) -> Array:
        return np.abs(self.lowest - value) <= 1e-4 + self._packing / 2
