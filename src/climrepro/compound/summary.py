"""The tables over all ensembles and events."""

from collections.abc import Sequence
from itertools import combinations

import xarray as xr

from climrepro.compound.model_spread import partition
from climrepro.compound.outputs import EVENT_TABLES, MEANINGS, MEMBER_FREQUENCIES, PARTITION
from climrepro.compound.study import same_name
from climrepro.core.names import slug
from climrepro.core.notes import Note, optional
from climrepro.core.provenance import Provenance, notes_of
from climrepro.core.results import Results


def file_name(event: str, ensemble: str) -> str:
    return f"{slug(event)}_{slug(ensemble)}"


def summarise(analysed: Sequence[xr.Dataset], events: Sequence[str] = (), **settings: object) -> Results:
    """Gather analysed events into the tables of a run, and partition the uncertainty of each.

    Parameters
    ----------
    analysed : sequence of xarray.Dataset
        Results of `analyse`, or of its parts, for any events and ensembles.
    events : sequence of str, optional
        The order of the events in figures. By default that of the results.
    **settings
        As for `partition`.

    Returns
    -------
    Results
        Tables such as `frequencies` and `partition`, and a dataset `partition_<event>` for each event that allows one.
    """
    results = Results()
    if not analysed:
        results.notes.append(Note("left out", "The events: `compound.ensembles` names no dataset that allows one"))
        return results
    files: dict[str, int] = {}
    for name in dict.fromkeys([*events, *(result.attrs["event"] for result in analysed)]):
        own = [result for result in analysed if result.attrs["event"] == name]
        for one, other in combinations(own, 2):
            if one.attrs["ensemble"] == other.attrs["ensemble"] and not _are_parts_of_one(one, other):
                raise same_name(one)
        files |= {file_name(name, result.attrs["ensemble"]): result.sizes["member"] for result in own}
        if any(result.attrs["kind"] == "yearly" for result in own):
            with optional(results.notes, f"The uncertainty partition of {name}"):
                results.data[f"partition_{slug(name)}"] = found = partition(own, **settings)
                files[f"partition_{slug(name)}"] = found.sizes["run"]
                results.notes += notes_of(found)
    partitions = list(results.data.values())
    for name, table in EVENT_TABLES.items():
        sources = [result for result in analysed if table.needs in result.variables]
        results.add_tables(Provenance.of(sources, settings), {name: table.rows(sources).drop_duplicates()})
    tables = {
        "partition": PARTITION.rows(partitions),
        "future_regional_frequency": MEMBER_FREQUENCIES.rows(partitions).dropna(),
    }
    results.add_tables(Provenance.of(partitions, settings), tables)
    overview = xr.Dataset({"members": ("file", list(files.values()))}, {"file": list(files)})
    results.data["summary"] = MEANINGS.describe(
        overview, "The events of a run", Provenance.of(analysed, settings).attributes()
    )
    return results


def _are_parts_of_one(one: xr.Dataset, other: xr.Dataset) -> bool:
    """The parts of one analysis agree in all that they share."""
    return all(
        variable.equals(other.variables[key]) for key, variable in one.variables.items() if key in other.variables
    )
