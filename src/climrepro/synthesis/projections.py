"""Compound-event projections from only the ensembles that are adequate in the region."""

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.compound.uncertainty import partition
from climrepro.errors import NotAvailable
from climrepro.grids.grid import Grid, area_mean
from climrepro.grids.regions import region_share
from climrepro.outputs import Outputs, Written, derived, rows_of, with_rows
from climrepro.provenance import SYNTHETIC
from climrepro.settings import Region
from climrepro.synthesis.settings import SynthesisSettings


def adequate_projections(written: Written, region: Region, settings: SynthesisSettings, out: Outputs) -> None:
    compound, ranks = written.dataset("compound/data/summary"), written.dataset("ranks/data/summary")
    if (SYNTHETIC in compound.attrs) != (SYNTHETIC in ranks.attrs):
        raise NotAvailable("one of ranks and compound is synthetic, and the other real")
    members = rows_of(compound, "future_regional_frequency")
    if not len(members):
        raise NotAvailable("it needs two ensembles that reach a warming level")
    adequacy = _adequacy(written, ranks, region, list(members["ensemble"].unique()))
    if adequacy["adequate_area_pct"].isna().all():
        raise NotAvailable("none of the compound ensembles has a rank map of the region")
    adequacy["adequate"] = (adequacy["adequate_area_pct"] >= settings.min_adequate_pct).astype(int)
    selections = {"all": adequacy["ensemble"], "adequate": adequacy["ensemble"][adequacy["adequate"] == 1]}
    rows = []
    for (event, level), frame in members.groupby(["event", "level"], sort=False):
        for selection, names in selections.items():
            chosen = dict(list(frame[frame["ensemble"].isin(names)].groupby("ensemble", sort=False)["frequency"]))
            row = {
                "event": event,
                "level": level,
                "selection": selection,
                "ensembles": len(chosen),
                "names": "; ".join(chosen),
            }
            row |= {"mean_frequency": np.mean([v.mean() for v in chosen.values()]) if chosen else np.nan}
            row |= dict.fromkeys(("u_iv", "u_md", "model_share_pct"), np.nan)
            if len(chosen) > 1:
                found = partition([values.to_numpy() for values in chosen.values()])
                row |= {
                    "u_iv": float(found.internal),
                    "u_md": float(found.model),
                    "model_share_pct": float(found.model_share()),
                }
            elif chosen:
                row["u_iv"] = next(iter(chosen.values())).std()
            rows.append(row)
    provenance = derived(out.provenance.settings, out.provenance.seed, [compound, ranks])
    out.table("regional_adequacy", adequacy, provenance)
    out.table("adequate_projections", pd.DataFrame(rows).assign(extension="ours, in none of the papers"), provenance)
    out.data("adequate_projections", with_rows(xr.Dataset(), projections=rows, adequacy=adequacy), provenance)


def _adequacy(written: Written, ranks: xr.Dataset, region: Region, ensembles: list[str]) -> pd.DataFrame:
    """The adequate share of the region's observed area, against the first observational product that has maps."""
    panels = rows_of(ranks, "panels")
    panels = panels[panels["maps"] == 1].sort_values(
        "observations", key=lambda names: names.map(list(ranks["product"].data).index), kind="stable"
    )
    areas = {}
    for panel in panels.drop_duplicates("ensemble").itertuples():
        if panel.ensemble in ensembles:
            result = written.dataset(f"ranks/data/{panel.file}")
            grid = Grid.from_variables(result.variables)
            areas[panel.ensemble] = 100 * float(
                area_mean(result["adequate"].sel(case="whole").to_numpy(), grid.areas * region_share(grid, region))
            )
    return pd.DataFrame({"ensemble": ensembles, "adequate_area_pct": [areas.get(name, np.nan) for name in ensembles]})
