"""Compound-event projections from only the ensembles that are adequate in the region."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.compound.outputs import MEMBER_FREQUENCIES
from climrepro.compound.uncertainty import split_uncertainty
from climrepro.core.arrays import weighted_mean
from climrepro.core.errors import ConfigError, NotAvailable
from climrepro.core.grids.grid import Grid
from climrepro.core.grids.regions import region_weights
from climrepro.core.provenance import SYNTHETIC, Provenance
from climrepro.core.results import Results, along
from climrepro.core.settings import Region, checked, region_name
from climrepro.synthesis.outputs import EXTENSION, MEANINGS
from climrepro.synthesis.settings import SynthesisSettings


class _Projection(NamedTuple):
    event: str
    level: float
    selection: str
    ensembles: int
    names: str
    mean_frequency: float = np.nan
    u_iv: float = np.nan
    u_md: float = np.nan
    model_share_pct: float = np.nan


def adequate_projections(
    partitions: Sequence[xr.Dataset], evaluations: Sequence[xr.Dataset], region: Any, **settings: float
) -> Results:
    """Repeat the partition of uncertainty with only the ensembles whose rank maps are adequate in a region.

    Parameters
    ----------
    partitions : sequence of xarray.Dataset
        Results of `compound.partition`.
    evaluations : sequence of xarray.Dataset
        Results of `ranks.evaluate`. Each ensemble's first with maps counts.
    region : str or mapping
        The partitions' `storyline_region`.
    **settings
        `min_adequate_pct`, as in the config.

    Returns
    -------
    Results
        The tables `regional_adequacy` and `adequate_projections`, and a dataset of the latter name.
    """
    method = checked(SynthesisSettings, settings)
    if not partitions:
        raise NotAvailable("it needs two ensembles that reach a warming level")
    region = checked(Region, {"srex": region} if isinstance(region, str) else dict(region))
    # A partition whose grid misses the region has said so, and holds the mean over all cells.
    labels = {str(label) for partition in partitions for label in partition["regional_region"].to_numpy()}
    if others := labels - {region.label, region_name(None)}:
        raise ConfigError(f"region: the partitions were made for {min(others)}. Give their `storyline_region`.")
    members = MEMBER_FREQUENCIES.rows(partitions).dropna()
    names = list(members["ensemble"].unique())
    mapped = {r.attrs["ensemble"]: r for r in reversed(evaluations) if "adequate" in r and r.attrs["ensemble"] in names}
    if len({SYNTHETIC in result.attrs for result in (*partitions, *evaluations)}) > 1:
        raise NotAvailable("one of ranks and compound is synthetic, and the other real")
    areas = {name: _adequate_area(result, region) for name, result in mapped.items()}
    adequacy = pd.DataFrame({"ensemble": names, "adequate_area_pct": [areas.get(name, np.nan) for name in names]})
    if adequacy["adequate_area_pct"].isna().all():
        raise NotAvailable("none of the compound ensembles has a rank map of the region")
    adequacy["adequate"] = (adequacy["adequate_area_pct"] >= method.min_adequate_pct).astype(int)
    selections = {"all": adequacy["ensemble"], "adequate": adequacy["ensemble"][adequacy["adequate"] == 1]}
    table = pd.DataFrame(
        _project(event, level, selection, frame[frame["ensemble"].isin(chosen)])
        for (event, level), frame in members.groupby(["event", "level"], sort=False)
        for selection, chosen in selections.items()
    )
    provenance = Provenance.of([*partitions, *mapped.values()], method.model_dump())
    results = Results({"adequate_projections": projections_dataset(table, adequacy, provenance.attributes())})
    results.add_tables(
        provenance, {"regional_adequacy": adequacy, "adequate_projections": table.assign(extension=EXTENSION)}
    )
    return results


def projections_dataset(table: pd.DataFrame, adequacy: pd.DataFrame, attributes: dict[str, Any]) -> xr.Dataset:
    selections = dict(list(table.groupby("selection", sort=False)))
    values = {
        name: (("selection", "projection"), [frame[name].to_numpy() for frame in selections.values()])
        for name in ("mean_frequency", "u_md", "model_share_pct")
    }
    labels = along("projection", selections["all"][["event", "level"]]) | {"selection": list(selections)}
    dataset = xr.Dataset(values | along("ensemble", adequacy[["ensemble", "adequate_area_pct"]]), labels)
    return MEANINGS.describe(dataset, "Projections from the adequate ensembles", attributes)


def _project(event: str, level: float, selection: str, members: pd.DataFrame) -> _Projection:
    chosen = {name: values.to_numpy() for name, values in members.groupby("ensemble", sort=False)["frequency"]}
    row = _Projection(event, level, selection, len(chosen), "; ".join(chosen))
    if not chosen:
        return row
    row = row._replace(mean_frequency=np.mean([values.mean() for values in chosen.values()]))
    if len(chosen) == 1:
        return row._replace(u_iv=members["frequency"].std())
    found = split_uncertainty(list(chosen.values()))
    return row._replace(u_iv=float(found.internal), u_md=float(found.model), model_share_pct=float(found.model_share()))


def _adequate_area(evaluation: xr.Dataset, region: Region) -> float:
    weights = region_weights(Grid.from_variables(evaluation.variables), region)
    return 100 * float(weighted_mean(evaluation["adequate"].sel(case="whole").to_numpy().ravel(), weights))
