"""What every output records about its origin."""

import json
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

from climrepro import __version__
from climrepro.errors import DataError
from climrepro.notes import Note, distinct

FORMAT_VERSION = 1
SYNTHETIC = "climrepro_synthetic"
SYNTHETIC_LABEL = "Made from synthetic data: it says nothing about the real world."
LIBRARIES = ("numpy", "scipy", "pandas", "xarray", "netCDF4", "cftime", "matplotlib", "snakemake")


@cache
def software() -> str:
    versions = {"climrepro": __version__, "python": platform.python_version()}
    return json.dumps(versions | {name: version(name) for name in LIBRARIES})


@dataclass
class Provenance:
    """The inputs, settings and seed of a result, and what was repaired or left out on the way."""

    settings: Any = None
    seed: int | None = None
    inputs: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    synthetic: bool = False

    def absorb(self, attributes: Mapping[Any, Any]) -> None:
        """Take over the origin of a data file that this result builds on."""
        self.inputs += json.loads(attributes["inputs"])
        self.notes += [Note(**note) for note in json.loads(attributes["audit"])]

    def attributes(self) -> dict[str, Any]:
        label = {SYNTHETIC: 1, "comment": SYNTHETIC_LABEL} if self.synthetic else {}
        return label | {
            "Conventions": "CF-1.11",
            "climrepro_format": FORMAT_VERSION,
            "inputs": json.dumps(list(dict.fromkeys(self.inputs))),
            "settings": json.dumps(self.settings),
            "seed": "none" if self.seed is None else str(self.seed),
            "software_versions": software(),
            "audit": json.dumps([note._asdict() for note in distinct(self.notes)]),
        }


def one_origin(inputs: Iterable[tuple[str, bool]]) -> bool:
    """Whether inputs, given as a name and whether it is synthetic, are synthetic. A mixture is an error."""
    names = {synthetic: name for name, synthetic in inputs}
    if len(names) > 1:
        raise DataError(
            f"{names[True]} holds files of the synthetic archive and {names[False]} real ones. "
            "They never meet in one result: remove one of them from the config."
        )
    return True in names
