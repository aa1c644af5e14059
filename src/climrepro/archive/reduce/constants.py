"""Cells that hold a constant in place of a fill value: land under `tos`, and sea and ice under soil moisture.

Soil can rest at its floor for years, so a cell is constant only if it is in every step that is read.
"""

from collections.abc import Sequence

import numpy as np

from climrepro.archive.read.values import constant_fill
from climrepro.archive.reduce.cache import CacheFile
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError

# Members may disagree on this share of their cells, as where ice melts in only some of them, or on a few cells.
MAX_UNLIKE_SHARE, FEW_CELLS = 0.1, 4


class Constants:
    """Follows a record block by block. `cells` have not changed so far; None if there are none."""

    def __init__(self, variable: str, steps: int) -> None:
        self._variable, self._steps = variable, steps
        self.first: Array | None = None
        self.cells: Array | None = None

    @property
    def is_undecided(self) -> bool:
        return self.first is None or self.cells is not None

    def add(self, values: Array) -> None:
        if self.first is None:
            self.first = values[0].copy()
            self.cells = constant_fill(self._variable, values, self._steps)
        elif self.cells is not None:
            self.cells &= (values == self.first).all(axis=0)
        if self.cells is not None and not self.cells.any():
            self.cells = None

    def finish(self) -> None:
        """A field that is constant everywhere has no fill value."""
        if self.cells is not None and self.cells.all():
            self.cells = None


def unlike_cells(name: str, files: Sequence[CacheFile]) -> Array | None:
    """The cells from which the members left out different constants, so that their values cannot be compared."""
    known = [file.constant_share for file in files if file.constant_share is not None]
    if not known:
        return None
    shares = np.array([0 * known[0] if file.constant_share is None else file.constant_share for file in files])
    unlike = np.ptp(shares, axis=0) > 1e-5
    if unlike.sum() > max(FEW_CELLS, MAX_UNLIKE_SHARE * (shares.min(axis=0) < 1).sum()):
        member = files[shares[:, unlike].sum(axis=1).argmax()].attrs["member"]
        raise DataError(
            f"{name}: in {unlike.sum():,} cells {files[0].name} never changes in some members, most of all {member}, "
            f"but does in others. Replace the files, or set `exclude: ['{member}']` for the dataset."
        )
    return unlike if unlike.any() else None
