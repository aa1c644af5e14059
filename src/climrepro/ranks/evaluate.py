"""The whole evaluation of one ensemble against one observational product, as one data file."""

from typing import Any

import numpy as np
import xarray as xr

from climrepro import published
from climrepro.archive.inputs import Inputs, provenance_of
from climrepro.arrays import Array
from climrepro.errors import DataError
from climrepro.grids.grid import area_mean
from climrepro.jobs import log
from climrepro.modelnames import model_key
from climrepro.notes import Note
from climrepro.outputs import Outputs, with_rows
from climrepro.paths import slug
from climrepro.ranks import maps
from climrepro.ranks.histograms import PERFECT_RANGE, describe_series, shares
from climrepro.ranks.prepare import Comparison, prepare
from climrepro.ranks.ranking import CENTRAL, place
from climrepro.ranks.settings import RanksSettings
from climrepro.ranks.verdicts import judge
from climrepro.seeds import stream
from climrepro.settings import season_name

_CELL_KINDS = ("adequate", "most often above", "most often below", "most often central")


def evaluate_ensemble(
    ensemble: Inputs, products: list[Inputs], settings: RanksSettings, seed: int, threads: int, out: Outputs
) -> None:
    out.provenance.notes += [note for group in (ensemble, *products) for note in group.notes]
    if not ensemble.entries or ensemble.errors:
        out.leave_out(ensemble.name, "its files cannot be used, as listed", ensemble.name)
        return
    for product in products:
        provenance = provenance_of([ensemble, product], out.provenance.settings, seed)
        try:
            comparison = prepare(ensemble, product, settings)
        except DataError as error:
            if not ensemble.tolerant:
                raise
            out.leave_out(f"{ensemble.name} against {product.name}", error, ensemble.name)
            continue
        result = evaluate(
            comparison,
            settings,
            stream(seed, "ranks", ensemble.name, product.name),
            ensemble.name,
            product.name,
            threads,
        )
        twins = _identical_members(result, ensemble.name)
        provenance.notes += twins
        out.provenance.notes += twins
        model = ensemble.facts["model"]
        result.attrs |= {"model": model, "ecs": _sensitivity(ensemble.name, model, settings)}
        suffix = "" if product.name == settings.observations[0] else f"_vs_{slug(product.name)}"
        out.data(f"ranks_{slug(ensemble.name)}{suffix}", result, provenance)


def evaluate(
    comparison: Comparison, settings: RanksSettings, rng: np.random.Generator, name: str, product: str, threads: int = 1
) -> xr.Dataset:
    members = np.array([area_mean(member, comparison.members.weights) for member in comparison.members.values])
    observed = comparison.observed.mean()
    kept = ~np.isnan(observed + members.sum(axis=0))
    years, members, observed = comparison.years[kept], members[:, kept], observed[kept]
    result = describe_series(years, members, observed, rng).assign_coords(member=comparison.labels)
    for variable in ("members", "observed", "envelope"):
        result[variable].attrs["units"] = comparison.units
    names = {"ensemble": name, "observations": product}
    row: dict[str, Any] = {"ensemble": name, "members": len(members), "first_year": years[0], "last_year": years[-1]}
    row |= {key: float(result[key]) for key in ("below_pct", "above_pct", "central_pct")}
    row |= dict.fromkeys(("adequate_area_pct", "perfect_area_pct", "perfect_area_low", "perfect_area_high"), np.nan)
    if comparison.has_maps:
        mapped, areas = _maps(comparison, settings, rng, threads)
        result = with_rows(result.merge(mapped), areas=[names | area for area in areas])
        row |= {key: value for key, value in areas[0].items() if "_area_" in key}
    row |= judge(members, observed, rng, settings.significance, settings.anomalies)._asdict()
    row |= {
        "observations": product,
        "surface": comparison.surface,
        "coverage": "masked" if comparison.masked else "not masked",
    }
    spread = _observational_spread(comparison, members, kept, settings, rng)
    result = with_rows(result, summary=[row], spread=[names | statistic for statistic in spread])
    reference = f"{settings.reference[0]}-{settings.reference[1]}" if settings.anomalies else ""
    return result.assign_attrs(
        names, variable=settings.variable, season=season_name(settings.season), reference=reference
    )


def _maps(
    comparison: Comparison, settings: RanksSettings, rng: np.random.Generator, threads: int
) -> tuple[xr.Dataset, list[dict[str, Any]]]:
    (members, grid, weights), observed, years = (comparison.members, comparison.observed.values, comparison.years)
    results = maps.evaluate_cells(years, members, observed, weights, settings, rng, threads)
    areas = []
    for case, found in results.items():
        low, high = np.percentile(found.perfect_areas, PERFECT_RANGE)
        areas.append(
            {"case": case.name, "members": case.members}
            | {"first_year": max(case.years[0], years[0]), "last_year": min(case.years[1], years[-1])}
            | {"adequate_area_pct": found.adequate_area, "perfect_area_pct": found.perfect_areas.mean()}
            | {"perfect_area_low": low, "perfect_area_high": high, "cells": int((~np.isnan(found.adequate)).sum())}
            | {f"mean_{key}_pct": float(area_mean(share, weights)) for key, share in found.shares._asdict().items()}
            | {"outside_threshold": settings.outside_threshold, "central_threshold": case.central_threshold}
        )
    stack = np.array([[*found.shares, found.adequate] for found in results.values()]).reshape(
        len(results), 4, *grid.shape
    )
    fields: dict[str, Any] = {
        key: (("case", "lat", "lon"), stack[:, number], {"units": "1" if key == "adequate" else "%"})
        for number, key in enumerate(("below", "above", "central", "adequate"))
    }
    model_sd, observed_sd = (
        np.where(weights > 0, sd, np.nan).reshape(grid.shape) for sd in maps.variability(members, observed)
    )
    fields["model_sd"] = (grid.dims, model_sd, {"units": comparison.units})
    fields["observed_sd"] = (grid.dims, observed_sd, {"units": comparison.units})
    fields["sd_ratio"] = (grid.dims, model_sd / np.where(observed_sd > 0, observed_sd, np.nan), {"units": "1"})
    dataset = xr.Dataset(fields, grid.coordinates() | {"case": [case.name for case in results]})
    return dataset.merge(_example_cells(comparison, next(iter(results.values())), settings)), areas


def _example_cells(comparison: Comparison, whole: maps.MapResult, settings: RanksSettings) -> xr.Dataset:
    grid, observed = comparison.members.grid, comparison.observed.values
    lat, lon = (axis.ravel() for axis in np.meshgrid(grid.lat, grid.lon, indexing="ij"))
    included = ~np.isnan(whole.adequate)
    if settings.cells:
        kinds = ["chosen"] * len(settings.cells)
        scores = [
            -np.hypot(lat - north, ((lon - east + 180) % 360 - 180) * np.cos(np.radians(north)))
            for north, east in settings.cells
        ]
    else:
        # Prefer long records, in which a bias is not chance.
        record = (~np.isnan(observed)).mean(axis=0)
        kinds = list(_CELL_KINDS)
        scores = [
            record * s
            for s in (
                whole.adequate - np.abs(whole.shares.central - 75) / 100,
                whole.shares.above,
                whole.shares.below,
                whole.shares.central,
            )
        ]
    cells = [int(np.where(included, score, -np.inf).argmax()) for score in scores]
    envelope = np.quantile(comparison.members.values[..., cells], [0, *CENTRAL, 1], axis=0)
    return xr.Dataset(
        {
            "cell_envelope": (("quantile", "cell_year", "cell"), envelope),
            "cell_observed": (("cell_year", "cell"), observed[:, cells]),
            "cell_lat": ("cell", lat[cells]),
            "cell_lon": ("cell", lon[cells]),
            "cell_kind": ("cell", kinds),
            **{f"cell_{key}_pct": ("cell", share[cells]) for key, share in whole.shares._asdict().items()},
        },
        {"cell_year": comparison.years},
    )


def _observational_spread(
    comparison: Comparison, series: Array, kept: Array, settings: RanksSettings, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Each statistic over the members of the observations' own ensemble."""
    rows = []
    for values in comparison.alternatives:
        observed = area_mean(values, comparison.observed.weights)[kept]
        seen = ~np.isnan(observed)
        verdict = judge(series[:, seen], observed[seen], rng, settings.significance, settings.anomalies)._asdict()
        row = shares(place(series[:, seen], observed[seen], rng)) | verdict
        row["rejected_pct"] = 100.0 * (verdict["p_value"] <= settings.significance)
        if comparison.has_maps:
            row["adequate_area_pct"] = maps.adequate_area(
                comparison.members.values, values, comparison.members.weights, settings, rng
            )
        rows.append(row)
    statistics = {key: np.array([row[key] for row in rows]) for key in (rows[0] if rows else ()) if key != "verdict"}
    return [
        {"statistic": key, "observed_members": len(rows), "mean": values.mean(), "sd": values.std(ddof=1)}
        | dict(zip(("p05", "p50", "p95"), np.percentile(values, [5, 50, 95]), strict=True))
        for key, values in statistics.items()
    ]


def _identical_members(result: xr.Dataset, name: str) -> list[Note]:
    first: dict[bytes, str] = {}
    notes = []
    for label, series in zip(result["member"].to_numpy().tolist(), result["members"].to_numpy(), strict=True):
        if (twin := first.setdefault(series.tobytes(), label)) != label:
            log.warning("%s: the members %s and %s are identical. If one is a copy, exclude it.", name, twin, label)
            notes.append(Note("noticed", f"its values are identical to those of {twin}", name, member=label))
    return notes


def _sensitivity(name: str, model: str, settings: RanksSettings) -> float:
    known = {model_key(row["model"]): float(row["ECS"]) for row in published.models()}
    return settings.sensitivity.get(name, known.get(model_key(model), known.get(model_key(name), np.nan)))
