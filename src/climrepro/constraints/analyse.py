"""Every constraint on every ensemble, with the tests beyond the paper, as tables and one data file."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.arrays import Array
from climrepro.constraints import skill
from climrepro.constraints.combined import combine
from climrepro.constraints.families import weigher
from climrepro.constraints.regression import Line, constrain, fit_line
from climrepro.constraints.settings import PAPER_CONSTRAINTS, ConstraintsSettings
from climrepro.errors import NotAvailable
from climrepro.modelnames import model_key
from climrepro.outputs import Outputs, with_rows
from climrepro.paths import slug

COLUMNS = ["constraint", "ensemble", "models", "r2", "p", "best", "low", "high"]
ECS_AXIS = np.linspace(-2, 12, 701)
# The CMIP5 models of Zhai et al. (2015) that Fig. 6 sets apart.
ZHAI_MODELS = (
    *("CNRM-CM5", "MRI-CGCM3", "inmcm4", "CSIRO-Mk3-6-0", "CanESM2", "FGOALS-g2", "GFDL-CM3", "GISS-E2-H"),
    *("GISS-E2-R", "HadGEM2-ES", "IPSL-CM5A-LR", "MIROC-ESM", "MIROC5", "MPI-ESM-LR", "NorESM1-M"),
)


@dataclass
class _Fit:
    """One predictor in one set of models."""

    observed: dict[str, Any]
    ensemble: str
    x: Array
    y: Array
    models: Array
    sources: str
    line: Line

    @property
    def key(self) -> dict[str, str]:
        return {"constraint": self.observed["constraint"], "ensemble": self.ensemble}


def analyse(models: pd.DataFrame, observed: pd.DataFrame, settings: ConstraintsSettings, out: Outputs) -> None:
    weigh = weigher(settings)
    ensembles = {str(name): frame for name, frame in models.groupby("ensemble", sort=False)}
    fits = []
    for row in observed.to_dict("records"):
        for name, frame in ensembles.items():
            try:
                fits.append(_fit(row, name, frame, weigh))
            except NotAvailable as error:
                out.leave_out(f"The constraint {row['constraint']}", error, name)
    results, curves = _constrain_all(fits, models)
    tables = {
        "leave_one_out": _leave_one_out(fits, weigh, out),
        "out_of_sample": _out_of_sample(fits),
        "combined": _combined(fits, ensembles, weigh, out),
        "headline": _headline(results),
    }
    out.table("models", models)
    out.table("observations", observed)
    out.table("constraints", results)
    for name, frame in ensembles.items():
        appendix = {"CMIP5": "tableA1_", "CMIP6": "tableA2_"}.get(name, "")
        out.table(f"{appendix}models_{slug(name)}", frame.round(2))
    for name, frame in (tables | {"table4": _table4(results)}).items():
        if len(frame):
            out.table(name, frame)
    out.data("constraints", with_rows(curves, fits=results, models=models, observations=observed, **tables))
    _zha_subsets(fits, ensembles, weigh, out)


def _fit(observed: dict[str, Any], ensemble: str, frame: pd.DataFrame, weigh: skill.Weigh) -> _Fit:
    usable = frame.dropna(subset=["ECS", observed["constraint"]])
    x, y, names = (usable[column].to_numpy() for column in (observed["constraint"], "ECS", "model"))
    counts = usable["source"].value_counts()
    sources = "".join(counts.index) if len(counts) == 1 else ", ".join(f"{n} {source}" for source, n in counts.items())
    return _Fit(observed, ensemble, x, y, names, sources, fit_line(x, y, weigh(names)))


def _constrain_all(fits: list[_Fit], models: pd.DataFrame) -> tuple[pd.DataFrame, xr.Dataset]:
    rows, curves = [], []
    for fit in fits:
        x0, sd, line = fit.observed["observed"], fit.observed["observed_sd"], fit.line
        found = constrain(line, x0, sd)
        rows.append(
            fit.key
            | {
                "models": fit.x.size,
                "r2": line.r2,
                "p": line.p,
                "best": found.best,
                "low": found.low,
                "high": found.high,
            }
            | {"half_width": (found.high - found.low) / 2, "slope": line.slope, "intercept": line.intercept}
            | {
                "independent_models": line.size,
                "mean_x": fit.x.mean(),
                "mean_ecs": fit.y.mean(),
                "model_values": fit.sources,
            }
            | {key: fit.observed[key] for key in ("observed", "observed_sd", "observed_source")}
        )
        reach = np.array([*models[fit.key["constraint"]].dropna(), x0 - sd, x0 + sd])
        x = np.linspace(reach.min() - 0.08 * np.ptp(reach), reach.max() + 0.08 * np.ptp(reach), 60)
        curves.append((x, line.predict(x), line.error(x), found.density(ECS_AXIS)))
    names = (("line_x", "along"), ("line_ecs", "along"), ("line_error", "along"), ("density", "ecs"))
    variables = {
        name: (("fits", dim), np.array([curve[n] for curve in curves])) for n, (name, dim) in enumerate(names) if curves
    }
    return pd.DataFrame(rows, columns=None if rows else COLUMNS), xr.Dataset(
        variables, {"ecs": ("ecs", ECS_AXIS, {"units": "K"})}
    )


def _leave_one_out(fits: list[_Fit], weigh: skill.Weigh, out: Outputs) -> pd.DataFrame:
    rows = []
    for fit in fits:
        try:
            rows.append(fit.key | skill.leave_one_out(fit.x, fit.y, fit.models, weigh, fit.observed["observed"]))
        except NotAvailable as error:
            out.leave_out(f"Leave-one-out of {fit.key['constraint']}", f"without one model, {error}", fit.ensemble)
    return pd.DataFrame(rows)


def _out_of_sample(fits: list[_Fit]) -> pd.DataFrame:
    rows = []
    for trained, tested in permutations(fits, 2):
        unseen = ~np.isin([model_key(m) for m in tested.models], [model_key(m) for m in trained.models])
        if trained.key["constraint"] == tested.key["constraint"] and unseen.any():
            about = {
                "constraint": trained.key["constraint"],
                "fitted_on": trained.ensemble,
                "tested_on": tested.ensemble,
            }
            rows.append(
                about | {"models": unseen.sum()} | skill.out_of_sample(trained.line, tested.x[unseen], tested.y[unseen])
            )
    return pd.DataFrame(rows)


def _combined(fits: list[_Fit], ensembles: dict[str, pd.DataFrame], weigh: skill.Weigh, out: Outputs) -> pd.DataFrame:
    rows = []
    for ensemble, frame in ensembles.items():
        used = {fit.key["constraint"]: fit.observed for fit in fits if fit.ensemble == ensemble}
        if {"SHD", "SHS"} <= used.keys():
            used.pop("SHL", None)  # It is their sum, and would count the same evidence twice.
        usable = frame[frame["ECS"].notna() & frame[list(used)].notna().any(axis=1)]
        observed, errors = (np.array([row[key] for row in used.values()]) for key in ("observed", "observed_sd"))
        try:
            found = combine(usable[["ECS", *used]].to_numpy(), usable["model"].to_numpy(), weigh, observed, errors)
            rows.append({"ensemble": ensemble, "constraints": " ".join(used)} | found)
        except NotAvailable as error:
            out.leave_out("The combined constraint", error, ensemble)
    return pd.DataFrame(rows)


def _headline(results: pd.DataFrame) -> pd.DataFrame:
    """Means over the paper's constraints that all ensembles have, and their rise over the first ensemble."""
    papers = results[results["constraint"].isin(PAPER_CONSTRAINTS)]
    shared = papers[papers.groupby("constraint")["ensemble"].transform("size") == papers["ensemble"].nunique()]
    if not len(shared):
        return pd.DataFrame()
    table = shared.assign(width=shared["high"] - shared["low"], significant=shared["p"] < skill.SIGNIFICANCE).groupby(
        "ensemble", sort=False
    )
    means = table.agg(
        constraints=("best", "size"),
        significant=("significant", "sum"),
        mean_best=("best", "mean"),
        mean_width=("width", "mean"),
    )
    changes = {
        f"{key}_change_pct": 100 * (means[f"mean_{key}"] / means[f"mean_{key}"].iloc[0] - 1)
        for key in ("best", "width")
    }
    return means.assign(**changes).reset_index()


def _table4(results: pd.DataFrame) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for fit in results.itertuples():
        row = rows.setdefault(fit.constraint, {"constraint": fit.constraint})
        row[f"{fit.ensemble} ECS (K)"] = f"{fit.best:.2f} ± {fit.half_width:.2f}"
        row[f"{fit.ensemble} p"] = f"{fit.p:.4f}" if fit.p >= 1e-4 else "<0.0001"
    return pd.DataFrame(rows.values())


def _zha_subsets(fits: list[_Fit], ensembles: dict[str, pd.DataFrame], weigh: skill.Weigh, out: Outputs) -> None:
    original = {model_key(name) for name in ZHAI_MODELS}
    for whole in (fit for fit in fits if fit.key["constraint"] == "ZHA"):
        frame = ensembles[whole.ensemble]
        frame = frame.assign(original=frame["model"].map(model_key).isin(original))
        try:
            subset = _fit(whole.observed, "Models of Zhai et al.", frame[frame["original"]], weigh)
        except NotAvailable:
            continue
        results, curves = _constrain_all([subset, whole], frame)
        out.table("zha_subsets", results)
        out.data("zha_subsets", with_rows(curves, fits=results, models=frame, observations=[whole.observed]))
        return
