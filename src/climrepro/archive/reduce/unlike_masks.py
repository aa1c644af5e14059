"""Members that have different constant cells. Their means of cells would cover different areas."""

from collections.abc import Sequence

import numpy as np

from climrepro.archive.reduce.cache import CacheFile
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError

# Members may disagree on this share of their cells, as where ice melts in only some of them, or on a few cells.
MAX_UNLIKE_SHARE, FEW_CELLS = 0.1, 4


def unlike_cells(name: str, files: Sequence[CacheFile]) -> Array | None:
    """The cells of which the members lack different parts, if any member has constant cells."""
    if not any(file.attrs["constant_cells"] for file in files):
        return None
    shares = np.array([file.masked_share for file in files], float)
    spread = np.nan_to_num(np.ptp(shares, axis=0))
    if not (unlike := spread > 1e-6).any():
        return None
    member = files[np.nansum(shares.reshape(len(files), -1), axis=1).argmax()].attrs["member"]
    cause = f"{name}: {files[0].name} is constant or missing in other cells in {member} than in other members"
    if not unlike.ndim:
        raise DataError(f"{cause}, so their global means cover different areas. Open them on a grid, and average that.")
    if spread.sum() > max(FEW_CELLS, MAX_UNLIKE_SHARE * np.nansum(1 - shares.min(axis=0))):
        raise DataError(
            f"{cause}, {unlike.sum():,} in all. Replace the files, or set `exclude: ['{member}']` for the dataset."
        )
    return unlike
