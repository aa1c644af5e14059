"""Model differences against internal variability at each warming level (Fig. 6)."""

import numpy as np
import xarray as xr

from climrepro.arrays import Array
from climrepro.compound.context import border, on_grid, region_name, regional_mean
from climrepro.compound.settings import CompoundSettings
from climrepro.compound.uncertainty import partition
from climrepro.errors import NotAvailable
from climrepro.grids.grid import Grid
from climrepro.grids.regrid import regridder
from climrepro.outputs import Outputs, with_rows


def partition_event(name: str, results: list[xr.Dataset], settings: CompoundSettings, out: Outputs) -> xr.Dataset:
    """From one event's result in each ensemble. Frequencies on other grids go to the coarsest one."""
    usable = [result for result in results if "future_frequency" in result and result.sizes["member"] > 1]
    levels = {}
    for level in settings.warming_levels:
        reaching = [result for result in usable if level in result["level"]]
        if len(reaching) > 1:
            levels[level] = reaching
        elif len(usable) > 1:
            out.leave_out(f"The partition of {name} at {level:g} K", "fewer than two ensembles reach it")
    if not levels:
        raise NotAvailable("it needs two ensembles of several members that reach a warming level")
    grid = min((Grid.from_variables(result.variables) for result in usable), key=lambda grid: grid.areas.size)
    region = settings.storyline_region
    maps, stories, rows, members = [], [], [], []
    for level, reaching in levels.items():
        frequencies = [_on(grid, result, level) for result in reaching]
        cells = partition(frequencies)
        maps.append([*cells, cells.model_share(), cells.model_share(corrected=True)])
        try:
            regional, where = [regional_mean(frequency, grid, region) for frequency in frequencies], region
        except NotAvailable as error:
            out.leave_out(f"The storyline region of {name}", f"{error}; the mean over all cells is used")
            regional, where = [regional_mean(frequency, grid, None) for frequency in frequencies], None
        whole, means = partition(regional), [values.mean() for values in regional]
        rows.append(
            {
                "event": name,
                "level": level,
                "region": region_name(where),
                "ensembles": len(reaching),
                "mean_frequency": np.mean(means),
            }
            | {
                "u_iv": float(whole.internal),
                "u_md": float(whole.model),
                "u_md_corrected": float(whole.model_corrected),
            }
            | {
                "model_share_pct": float(whole.model_share()),
                "model_share_corrected_pct": float(whole.model_share(corrected=True)),
            }
            | {
                "lowest_model": reaching[np.argmin(means)].attrs["ensemble"],
                "highest_model": reaching[np.argmax(means)].attrs["ensemble"],
            }
            | {"storyline_ensemble": reaching[0].attrs["ensemble"]}
            | {
                "lowest_member": str(reaching[0]["member"].data[regional[0].argmin()]),
                "highest_member": str(reaching[0]["member"].data[regional[0].argmax()]),
            }
        )
        by_member = frequencies[0][[regional[0].argmin(), regional[0].argmax()]]
        stories.append([by_member, [frequencies[int(pick(means))].mean(axis=0) for pick in (np.argmin, np.argmax)]])
        for result, values in zip(reaching, regional, strict=True):
            about = {"event": name, "level": level, "ensemble": result.attrs["ensemble"]}
            members += [
                about | {"member": str(m), "frequency": v, "ensemble_mean": values.mean()}
                for m, v in zip(result["member"].data, values, strict=True)
            ]
    names = ("u_iv", "u_md", "u_md_corrected", "model_share", "model_share_corrected")
    fields = {
        key: on_grid(np.array(maps)[:, n], grid, "level", units="%" if "share" in key else "1")
        for n, key in enumerate(names)
    }
    fields |= {"storyline": on_grid(np.array(stories), grid, "level", "origin", "risk"), **border("region", where)}
    coordinates = grid.coordinates() | {
        "level": list(levels),
        "origin": ["member", "model"],
        "risk": ["lowest", "highest"],
    }
    return with_rows(
        xr.Dataset(fields, coordinates, {"title": results[0].attrs["title"], "event": name}),
        partition=rows,
        regional=members,
    )


def _on(grid: Grid, result: xr.Dataset, level: float) -> Array:
    own, values = (Grid.from_variables(result.variables), result["future_frequency"].sel(level=level).to_numpy())
    if not own.matches(grid):
        if {own.kind, grid.kind} != {"regular"}:
            raise NotAvailable("the ensembles are not all gridded, nor all at the same points")
        values = regridder(own, grid, "conservative")(values)
    return values.reshape(len(values), -1)
