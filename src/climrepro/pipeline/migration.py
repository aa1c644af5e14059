"""Data files of format 1 (version 0.1.0) as the figures now take them. The files themselves stay as they are.

Format 1 held each table as variables `<table>.<column>`, and some figures' numbers only in such tables.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.constraints.assessment import overview
from climrepro.constraints.fits import Observation, fits_dataset
from climrepro.core.errors import DataError
from climrepro.core.names import slug
from climrepro.core.provenance import FORMAT_VERSION
from climrepro.core.results import along
from climrepro.ecs import outputs
from climrepro.pipeline.writing import load_data
from climrepro.plotting.pages import listed_files
from climrepro.ranks.map_results import with_biases
from climrepro.synthesis.projections import projections_dataset
from climrepro.synthesis.sensitivity import axis_dataset

Data = dict[str, xr.Dataset]


def stored_data(analysis: str, paths: list[Path]) -> Data:
    """An analysis's data files by name, in the present format. A user's own files among them are passed over."""
    data = {}
    for path in paths:
        try:
            data[path.stem] = load_data(path)
        except (OSError, ValueError, RuntimeError) as error:
            raise DataError(f"{path} cannot be read ({error}). Restore it, or run the analysis again.") from None
    formats = {
        name: int(found.attrs["climrepro_format"]) for name, found in data.items() if "climrepro_format" in found.attrs
    }
    if len(set(formats.values())) > 1 or max(formats.values(), default=0) > FORMAT_VERSION:
        raise DataError(f"{paths[0].parent} holds files of another version of climrepro. Run the analysis again.")
    data = {name: data[name] for name in formats}
    try:
        data = _MIGRATIONS[analysis](data) if 1 in formats.values() else data
        return data | {name: data[name] for name in listed_files(data)}
    except KeyError as error:
        raise DataError(
            f"{paths[0].parent} lacks {error.args[0]}, which its other files need. Run `{analysis}` first."
        ) from None


def _table(old: xr.Dataset, name: str) -> pd.DataFrame:
    columns = json.loads(old.attrs.get(f"{name}.columns", "[]"))
    return pd.DataFrame({column: old[f"{name}.{column}"].to_numpy() for column in columns})


def _plain(old: xr.Dataset, **renamed: str) -> xr.Dataset:
    """Without its tables."""
    kept = old.drop_vars([name for name in old.variables if "." in str(name)])
    return kept.rename({name: new for name, new in renamed.items() if name in kept.variables})


def _split(old: xr.Dataset, name: str, dim: str, names: list[str]) -> dict[str, xr.Variable]:
    """A variable for each entry along a dimension."""
    return {new: old[name].variable.isel({dim: number}) for number, new in enumerate(names) if name in old}


def _ranks(data: Data) -> Data:
    new = {name: _plain(old, members="member_series") for name, old in data.items()}
    for name, old in data.items():
        if "observed_rank" in old and name != "idealised":
            new[name] = new[name].assign(_table(old, "summary").iloc[0].to_dict() | {"ecs": old.attrs["ecs"]})
        if "adequate" in old:
            areas = _table(old, "areas").drop(columns=["ensemble", "observations"])
            new[name] = with_biases(new[name].assign(along("case", areas, "case_")))
    if "summary" in data:
        new["summary"] = new["summary"].assign_coords(file=_table(data["summary"], "panels")["file"].tolist())
    return new


def _constraints(data: Data) -> Data:
    new, old = {}, data["constraints"]
    fits, models = _table(old, "fits"), _table(old, "models")

    def fitted(source: xr.Dataset, rows: pd.DataFrame, members: list[pd.DataFrame]) -> xr.Dataset:
        seen = _table(source, "observations").set_index("constraint", drop=False).loc[rows["constraint"].iloc[0]]
        points = pd.concat(
            own.dropna(subset=["ECS", seen.constraint])
            .rename(columns={seen.constraint: "x", "ECS": "ecs"})
            .assign(ensemble=name)
            for name, own in zip(rows["ensemble"], members, strict=True)
        )[["model", "source", "index", "x", "ecs", "ensemble"]]
        curves = [source[name].to_numpy()[rows.index] for name in ("line_x", "line_ecs", "line_error", "density")]
        return fits_dataset(Observation(**seen), rows, points, curves, source.attrs)

    for name, rows in fits.groupby("constraint", sort=False) if len(fits) else ():
        new[f"fit_{slug(name)}"] = fitted(old, rows, [models[models["ensemble"] == e] for e in rows["ensemble"]])
    if subsets := data.get("zha_subsets"):
        every = _table(subsets, "models")
        new["zha_subsets"] = fitted(subsets, _table(subsets, "fits"), [every[every["original"].astype(bool)], every])
    for name, measured in data.items():
        if "imbalance" in measured:
            regressions = _plain(measured).rename(gregory="model").assign(along("model", _table(measured, "gregory")))
            new[name] = regressions.assign_coords(year=np.arange(1, measured.sizes["year"] + 1))
    return new | {
        "constraints": overview(
            models, fits, _table(old, "combined"), _table(old, "out_of_sample"), list(new), old.attrs
        )
    }


def _compound(data: Data) -> Data:
    new = {
        name: _partition(old) if "u_iv" in old else _event(old) if "kind" in old.attrs else old
        for name, old in data.items()
    }
    if "summary" in data:
        new["summary"] = xr.Dataset(coords={"file": _table(data["summary"], "index")["file"].tolist()})
    return new


def _event(old: xr.Dataset) -> xr.Dataset:
    outlines = {
        name: f"{name}_outline" for name in ("region", "regions", "correlation_region") if name in old.data_vars
    }
    new = _plain(old, **outlines, level="change_level" if "probability" in old else "level").drop_vars(
        "worst_values", errors="ignore"
    )
    new.attrs |= {
        f"p{p}_member": old.attrs[f"{end}_member"]
        for p, end in (("05", "low"), ("95", "high"))
        if f"{end}_member" in old.attrs
    }
    new.attrs["variables"] = " ".join(old["driver"].to_numpy()) if "driver" in old else old.attrs.get("variable", "")
    new = new.assign({key: old.attrs[key] for key in ("correlation_level", "return_period") if key in old.attrs})
    for row in _table(old, "frequencies").itertuples():
        new.attrs["region"] = getattr(row, "region", "")
    for row in _table(old, "correlation").itertuples():
        new.attrs |= {f"correlation_{key}": getattr(row, key) for key in ("region", "p05_member", "p95_member")}
    if len(sizes := _table(old, "sample_size")):
        new["period_years"] = sizes["years"].iloc[0]
    for name in ("historical", "future", "change", "chance_change", "vine"):
        stem = "vine_model" if name == "vine" else name
        new = new.assign(_split(old, name, "statistic", [f"{stem}_{part}" for part in ("mean", "low", "high")]))
    if len(tests := _table(old, "vine_test")):
        shape = (old.sizes["observed_member"], -1)
        new = new.rename(observed_member="vine_observations").assign(
            vine_observed=(("vine_observations", "regions_hit"), tests["observed"].to_numpy().reshape(shape)),
            vine_truth=("regions_hit", tests["truth"].to_numpy().reshape(shape)[0]),
            vine_refits=tests["refits"].iloc[0],
            vine_observations=tests["observations"].unique().tolist(),
        )
    if len(worst := _table(old, "storylines")):
        new = new.assign(along("scope", worst[["member", "date", "values"]], "worst_"))
    return _worst_days(old, new) if "regional_values" in old else new


def _worst_days(old: xr.Dataset, new: xr.Dataset) -> xr.Dataset:
    """The maps covered only some latitudes, and the members' days lay end to end."""
    for number, units in enumerate(old["driver_units"].to_numpy()):
        own, name = old.isel(driver=number, drop=True), f"driver_{number + 1}"
        regional = own["regional_values"].to_numpy().reshape(old.sizes["member"], -1)
        new[f"{name}_regional"] = (("member", "sample_day"), regional, {"units": units})
        new[f"{name}_worst"] = own["worst_values"].variable
        maps = {
            "worst_fields": f"{name}_field",
            "return_level": f"{name}_return_level",
            "beyond_return_level": f"{name}_beyond",
        }
        for stored, now in (maps | {"worst_pressure": "worst_pressure"}).items():
            if stored in own:
                padded = (
                    own[stored]
                    .rename(map_lat="lat")
                    .reindex(lat=old["lat"], fill_value=0 if "beyond" in now else np.nan)
                )
                new[now] = padded.assign_attrs(units=units)
    return new


def _partition(old: xr.Dataset) -> xr.Dataset:
    new = _plain(old, region="region_outline").assign_attrs(kind="partition")
    new = new.assign(
        along("level", _table(old, "partition").drop(columns=["event", "level"]).rename(columns=_regional))
    )
    for number, origin in enumerate(("member", "model")):
        names = [f"{risk}_{origin}_frequency" for risk in ("lowest", "highest")]
        new = new.assign(_split(old.isel(origin=number), "storyline", "risk", names))
    runs = _table(old, "regional")
    labels = runs[["ensemble", "member"]].drop_duplicates()
    for name in ("frequency", "ensemble_mean"):
        values = runs.pivot(index="level", columns=["ensemble", "member"], values=name)
        new[f"run_{name}"] = (
            ("level", "run"),
            values.loc[old["level"].to_numpy(), pd.MultiIndex.from_frame(labels)].to_numpy(),
        )
    return new.assign_coords(along("run", labels, "run_"))


def _regional(column: str) -> str:
    return f"regional_{column}" if column.startswith(("u_", "model_share", "region")) else column


def _ecs(data: Data) -> Data:
    new = {name: _plain(old) for name, old in data.items()}
    for name, old in data.items():
        if name in ("posterior", "lines", "evidence_sets"):
            new[name] = new[name].assign(outputs.percentiles(_table(old, name.removeprefix("evidence_"))))
        elif name == "inputs":
            new[name] = new[name].assign(outputs.parts(_table(old, "inputs")))
        elif name == "related":
            new[name] = new[name].assign(outputs.straight_lines(_table(old, "fits"), _table(old, "points")))
        elif name == "influence":
            new[name] = outputs.shifts(_table(old, "influence"))
    return new


def _synthesis(data: Data) -> Data:
    new = {}
    if old := data.get("sensitivity_axis"):
        models = _table(old, "models")
        models["passes"] = models["verdict"].map(
            lambda words: words == "adequate" if isinstance(words, str) and words else np.nan
        )
        curve = _plain(old).assign({key: old.attrs[key] for key in ("p05", "p17", "p83", "p95")})
        new["sensitivity_axis"] = axis_dataset(curve, models, old.attrs)
    if old := data.get("rebuilt_constraints"):
        new["rebuilt_constraints"] = _plain(old).assign(outputs.percentiles(_table(old, "cases")))
    if old := data.get("adequate_projections"):
        new["adequate_projections"] = projections_dataset(
            _table(old, "projections"), _table(old, "adequacy"), old.attrs
        )
    return new


_MIGRATIONS: dict[str, Callable[[Data], Data]] = {
    "ranks": _ranks,
    "constraints": _constraints,
    "compound": _compound,
    "ecs": _ecs,
    "synthesis": _synthesis,
}
