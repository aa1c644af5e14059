"""Cache files as one labelled array, whose values stay on disk until they are used."""

import json
from collections.abc import Sequence
from typing import Any, Self
from uuid import uuid4

import numpy as np
import xarray as xr
from xarray.core import indexing

from climrepro.archive.reduce.cache import CacheFile
from climrepro.archive.reduce.unlike_masks import unlike_cells
from climrepro.core.arrays import Array
from climrepro.core.coordinates import array_coordinates, dates_of
from climrepro.core.errors import DataError
from climrepro.core.notes import Note
from climrepro.core.provenance import Provenance
from climrepro.core.quantities import variable_attributes
from climrepro.core.time.axis import Axis


def stack_members(
    name: str, files: Sequence[CacheFile], notes: Sequence[Note] = (), keep: object = None, dataset: str = ""
) -> xr.DataArray:
    """The members of the ensemble `name`. The array holds on to `keep`, such as the folder of its files."""
    first = files[0]
    for other in files[1:]:
        _check_alike(name, first, other)
    axis = Axis(first.axis.step, np.unique(np.concatenate([file.axis.keys for file in files])), first.axis.calendar)
    coordinates: dict[str, Any] = {"member": [file.attrs["member"] for file in files]}
    if axis.step != "fixed":
        coordinates |= {"year": axis.years} if axis.step == "year" else {"time": dates_of(axis)}
    if first.levels is not None:
        coordinates["plev"] = ("plev", first.levels, {"standard_name": "air_pressure", "units": "Pa"})
    origin = Provenance.of(files)
    origin.notes = [*notes, *(note._replace(dataset=dataset or name) for note in origin.notes)]
    if calendars := {file.axis.calendar for file in files} - {axis.calendar}:
        detail = f"months have their length in the calendar {axis.calendar}, also in members with {min(calendars)}"
        origin.notes.append(Note("chosen", detail, name, variable=first.name))
    if (unlike := unlike_cells(name, files)) is not None:
        detail = f"{unlike.sum()} cells that are constant or missing in only some members were masked in all"
        origin.notes.append(Note("repaired", detail, dataset or name, variable=first.name))
    attributes = variable_attributes(first.name, first.units, first.anomaly) | origin.origin()
    attributes |= {"ensemble": name, "model": first.attrs["model"], "anomaly": int(first.anomaly)}
    attributes |= {"season": first.attrs["season"]} if first.attrs["season"] else {}
    if any(file.attrs["averaged_from_curvilinear"] for file in files):
        attributes["averaged_from_curvilinear"] = 1
    places = {source: number for number, source in enumerate(dict.fromkeys(origin.inputs))}
    owned = {file.attrs["member"]: [places[source] for source in json.loads(file.attrs["inputs"])] for file in files}
    attributes["member_inputs"] = json.dumps(owned)
    values = _Selection(_Members(files, axis, unlike, keep))
    variable = xr.Variable((*coordinates, *first.grid.dims), values, attributes)
    return xr.DataArray(variable, coordinates | array_coordinates(first.grid), name=first.name)


class _PickledAsValues:
    """A pickle may outlive the files, so it holds the values. Copies and Dask's names must not read them."""

    array: Any
    key: Any
    get_duck_array: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return indexing.NumpyIndexingAdapter, (self.get_duck_array(),)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __dask_tokenize__(self) -> object:
        return self.array.token, self.key.tuple


class _Points(_PickledAsValues, indexing.LazilyVectorizedIndexedArray):
    """Values that were transposed, or picked one by one."""


class _Selection(_PickledAsValues, indexing.LazilyIndexedArray):
    def transpose(self, order: Any) -> Any:
        return _Points(self.array, self.key).transpose(order)

    def _vindex_get(self, indexer: indexing.VectorizedIndexer) -> Any:
        return _Points(self.array, self.key).vindex[indexer]


class _Members(xr.backends.BackendArray):
    def __init__(self, files: Sequence[CacheFile], axis: Axis, masked: Array | None, keep: object) -> None:
        self._files, self._axis, self._masked, self._keep = files, axis, masked, keep
        first, self.token = files[0], uuid4().hex
        steps, levels = [axis.keys.size] * (axis.step != "fixed"), [] if first.levels is None else [first.levels.size]
        self.shape = (len(files), *steps, *levels, *first.grid.shape)
        self.dtype = np.dtype("f4" if first.grid.kind == "regular" else "f8")

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Array:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._read)

    def _read(self, key: tuple[Any, ...]) -> Array:
        if not isinstance(key[0], slice):
            return self._of_member(self._files[key[0]], key[1:])
        values = np.empty(np.broadcast_to(0, self.shape)[key].shape, self.dtype)
        for number, file in enumerate(self._files[key[0]]):
            values[number] = self._of_member(file, key[1:])
        return values

    def _of_member(self, file: CacheFile, key: tuple[Any, ...]) -> Array:
        values = self._on_axis(file, key)
        return values if self._masked is None else np.where(self._masked[key[-self._masked.ndim :]], np.nan, values)

    def _on_axis(self, file: CacheFile, key: tuple[Any, ...]) -> Array:
        if file.axis.keys.size == self._axis.keys.size:
            return np.asarray(file.read(*key))
        # The members of an observational product may end in different months.
        wanted = np.atleast_1d(self._axis.keys[key[0]])
        shape = np.broadcast_to(0, self.shape[1:])[key].shape
        values = np.full(shape if isinstance(key[0], slice) else (1, *shape), np.nan, self.dtype)
        if (held := np.isin(wanted, file.axis.keys)).any():
            steps = np.searchsorted(file.axis.keys, wanted[held])
            values[held] = file.read(slice(steps[0], steps[-1] + 1), *key[1:])[steps - steps[0]]
        return values.reshape(shape)


def _check_alike(name: str, first: CacheFile, other: CacheFile) -> None:
    def traits(file: CacheFile) -> dict[str, str]:
        return {
            "grid": file.grid.describe(),
            "time step": file.axis.step,
            "calendar": file.axis.calendar if file.axis.step == "day" else "",
            "levels": str(file.levels),
            "units": file.units,
            "season": file.attrs["season"],
            "kind of value": "anomalies" if file.anomaly else "absolute values",
        }

    for trait, ours in traits(first).items():
        theirs = traits(other)[trait]
        if not first.grid.matches(other.grid) if trait == "grid" else ours != theirs:
            members = [file.attrs["member"] for file in (first, other)]
            raise DataError(
                f"{name}: members {members[0]} and {members[1]} differ in their {trait} ({ours}; {theirs}). "
                + (
                    f"Make them agree, or set `exclude: ['{members[1]}']`"
                    if trait != "kind of value"
                    else "If they are of one kind, set `anomaly: true` or `anomaly: false`"
                )
                + " for the dataset."
            )
