"""What an analysis sees of ingest: the cache files of a group, by role, model and member."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from climrepro.archive.cache import Field, open_field
from climrepro.errors import DataError, NotAvailable
from climrepro.notes import Note
from climrepro.paths import read_json
from climrepro.provenance import Provenance, one_origin


@dataclass
class Inputs:
    results: Path
    name: str
    kind: str
    tolerant: bool
    facts: dict[str, Any]
    entries: list[dict[str, Any]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        return [entry["error"] for entry in self.entries if entry["error"]]

    def has(self, role: str, model: str | None = None) -> bool:
        return bool(self._matching(role, model))

    def members(self, role: str) -> list[str]:
        return [entry["member"] for entry in self._matching(role, None)]

    def fields(self, role: str, model: str | None = None) -> list[Field]:
        """The members' fields, checked to be of one kind. Their grids are equal up to rounding."""
        entries = self._matching(role, model)
        if failed := [entry["error"] for entry in entries if entry["error"]]:
            raise NotAvailable(failed[0])
        if not entries:
            raise NotAvailable(f"{model or self.name} has no {role}.")
        fields = [open_field(self.results / entry["file"]) for entry in entries]
        for other in fields[1:]:
            _check_alike(self.name, fields[0], other)
        return fields

    def _matching(self, role: str, model: str | None) -> list[dict[str, Any]]:
        return [entry for entry in self.entries if entry["role"] == role and model in (None, entry["model"])]


def load_inputs(results: Path, manifests: Iterable[str | Path]) -> list[Inputs]:
    """The groups that these batch manifests make up."""
    groups: dict[tuple[str, str], Inputs] = {}
    for manifest in map(read_json, manifests):
        name, kind = manifest["name"], manifest["kind"]
        group = groups.setdefault((name, kind), Inputs(results, name, kind, manifest["tolerant"], manifest["facts"]))
        group.entries += manifest["entries"]
        group.notes += [Note(*note) for note in manifest["notes"]]
    return list(groups.values())


def provenance_of(groups: Sequence[Inputs], settings: Any, seed: int | None) -> Provenance:
    """The origin of a result that is made from these groups, which must be all real or all synthetic."""
    provenance = Provenance(settings, seed, notes=[note for group in groups for note in group.notes])
    made = [(group.name, entry) for group in groups for entry in group.entries if not entry["error"]]
    provenance.inputs = [source for _, entry in made for source in entry["inputs"]]
    provenance.synthetic = one_origin((name, entry["synthetic"]) for name, entry in made)
    return provenance


def _check_alike(name: str, first: Field, other: Field) -> None:
    def traits(field: Field) -> dict[str, str]:
        return {
            "grid": field.grid.describe(),
            "time step": field.axis.step,
            "units": field.units,
            "kind of value": "anomalies" if field.anomaly else "absolute values",
        }

    for trait, ours in traits(first).items():
        theirs = traits(other)[trait]
        if not first.grid.matches(other.grid) if trait == "grid" else ours != theirs:
            members = [field.attributes["member"] for field in (first, other)]
            raise DataError(
                f"{name}: members {members[0]} and {members[1]} differ in their {trait} ({ours}; {theirs}). "
                f"Make them agree, or set `exclude: [{members[1]}]` for the dataset."
            )
