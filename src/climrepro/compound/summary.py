"""The tables over all ensembles and events."""

import xarray as xr

from climrepro.compound.partition import partition_event
from climrepro.compound.settings import CompoundSettings
from climrepro.errors import NotAvailable
from climrepro.outputs import Outputs, derived, stacked, with_rows
from climrepro.paths import slug

TABLES = (
    "frequencies",
    "members_needed",
    "sample_size",
    "warming_levels",
    "correlation",
    "concurrent",
    "storylines",
    "vine_test",
)


def summarise(results: dict[str, xr.Dataset], settings: CompoundSettings, out: Outputs) -> None:
    """`results` holds each event of each ensemble under the name of its data file."""
    if not results:
        out.leave_out("The events", "`compound.ensembles` names no dataset that allows one")
        return
    provenance = derived(out.provenance.settings, out.provenance.seed, results.values())
    tables = {name: stacked(results.values(), name).drop_duplicates() for name in TABLES}
    index, partitions = [], []
    for name in settings.active_events:
        own = {file: result for file, result in results.items() if result.attrs["event"] == name}
        index += [
            {"file": file, **{key: result.attrs[key] for key in ("event", "ensemble", "kind", "model")}}
            for file, result in own.items()
        ]
        if any(result.attrs["kind"] == "yearly" for result in own.values()):
            try:
                partitions.append(partition_event(name, list(own.values()), settings, out))
                out.data(f"partition_{slug(name)}", partitions[-1], provenance)
                index.append(
                    {"file": f"partition_{slug(name)}", "event": name, "ensemble": "", "kind": "partition", "model": ""}
                )
            except NotAvailable as error:
                out.leave_out(f"The uncertainty partition of {name}", error)
    tables |= {
        "partition": stacked(partitions, "partition"),
        "future_regional_frequency": stacked(partitions, "regional"),
    }
    for name, frame in tables.items():
        if len(frame):
            out.table(name, frame, provenance)
    out.data("summary", with_rows(xr.Dataset(), index=index, **tables), provenance)
