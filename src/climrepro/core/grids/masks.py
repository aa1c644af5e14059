"""The members of an ensemble must lack the same values, such as those over land. One that lacks others is bad."""

import hashlib
from collections import Counter

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError


class Masks:
    """Gathers where each member has no value, piece by piece, without keeping the pieces."""

    def __init__(self, ensemble: str, variable: str, members: list[str]) -> None:
        self._ensemble, self._variable, self._members = ensemble, variable, members
        self._digests = [hashlib.sha256() for _ in members]
        self._counts = [0] * len(members)

    def add(self, member: int, missing: Array) -> None:
        self._digests[member].update(np.packbits(missing).tobytes())
        self._counts[member] += int(np.count_nonzero(missing))

    def require_shared(self) -> None:
        """Refuse the members that differ from the most common mask; of equally common ones, from the smallest."""
        masks = [(count, digest.digest()) for count, digest in zip(self._counts, self._digests, strict=True)]
        usual = Counter(sorted(masks)).most_common(1)[0][0]
        if odd := [label for label, mask in zip(self._members, masks, strict=True) if mask != usual]:
            lacking = masks[self._members.index(odd[0])][0]
            raise DataError(
                f"{self._ensemble}, member {', '.join(odd)}: {self._variable} is missing in other cells or time steps "
                f"than in the other members ({lacking:,} values in {odd[0]}, against {usual[0]:,}). Replace the "
                f"files, or set `exclude: {odd}` for the dataset; from an array, drop these along 'member'."
            )
