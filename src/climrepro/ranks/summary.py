"""The tables over all ensembles, and the number of adequate ensembles in each cell."""

import numpy as np
import xarray as xr

from climrepro.errors import ConfigError
from climrepro.grids.grid import Grid
from climrepro.outputs import Outputs, derived, stacked, with_rows
from climrepro.ranks.settings import RanksSettings

COLUMNS = [
    "ensemble",
    "members",
    "first_year",
    "last_year",
    "below_pct",
    "above_pct",
    "central_pct",
    "adequate_area_pct",
]


def summarise(results: dict[str, xr.Dataset], settings: RanksSettings, out: Outputs) -> None:
    """`results` holds each evaluation under the name of its data file."""
    provenance = derived(out.provenance.settings, out.provenance.seed, results.values())
    by_product = sorted(results.items(), key=lambda item: settings.observations.index(item[1].attrs["observations"]))
    datasets = [dataset for _, dataset in by_product]
    summary = stacked(datasets, "summary")
    out.table("summary", summary if results else summary.reindex(columns=COLUMNS), provenance)
    if not results:
        out.leave_out("The evaluation of ensembles", "`ranks.ensembles` names none that can be used")
        return
    if settings.example and settings.example not in summary["ensemble"].to_numpy():
        raise ConfigError(f"ranks.example: {settings.example!r} is none of {', '.join(summary['ensemble'].unique())}.")
    for table, name in (("areas", "adequate_area"), ("spread", "observational_spread")):
        if len(frame := stacked(datasets, table)):
            out.table(name, frame, provenance)
    panels = []
    # Ensembles of unknown sensitivity follow the others, in the order of the config.
    for name, dataset in sorted(by_product, key=lambda item: np.nan_to_num(item[1].attrs["ecs"], nan=np.inf)):
        about = {key: dataset.attrs[key] for key in ("ensemble", "model", "observations", "ecs")}
        panels.append(about | {"file": name, "maps": int("adequate" in dataset)})
    overview = xr.Dataset(coords={"product": settings.observations}, attrs={"example": settings.example or ""})
    out.data("summary", with_rows(overview, panels=panels, summary=summary), provenance)
    for number, product in enumerate(settings.observations):
        mapped = [d for d in datasets if d.attrs["observations"] == product and "adequate" in d]
        if mapped:
            out.data(f"adequate_count_{number + 1}", count_adequate(mapped), provenance)


def count_adequate(results: list[xr.Dataset]) -> xr.Dataset:
    """How many ensembles are adequate in each cell, and the change among those judged in both periods."""
    adequate = xr.concat([result["adequate"] for result in results], "ensemble")
    change = adequate.sel(case="late", drop=True) - adequate.sel(case="early", drop=True)
    counts = {"count": adequate.sum("ensemble", min_count=1), "change": change.sum("ensemble", min_count=1)}
    areas = (
        stacked(results, "areas")
        .groupby("case", sort=False)
        .agg(first_year=("first_year", "min"), last_year=("last_year", "max"))
    )
    dataset = xr.Dataset(counts | {key: ("case", areas[key].to_numpy()) for key in areas})
    return dataset.assign_coords(Grid.from_variables(results[0].variables).coordinates()).assign_attrs(
        ensembles=len(results), observations=results[0].attrs["observations"]
    )
