"""The whole assessment as tables and data files."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.arrays import Array
from climrepro.ecs import cases, dependence, historical
from climrepro.ecs import distributions as dist
from climrepro.ecs.evidence import Evidence, load_evidence
from climrepro.ecs.fits import refit
from climrepro.ecs.likelihoods import net_feedback
from climrepro.ecs.model import Model, build_model, group
from climrepro.ecs.quadrature import MAX_S, Case, Posterior, feedback_prior, solve
from climrepro.ecs.settings import EcsSettings
from climrepro.errors import ConfigError, NotAvailable
from climrepro.outputs import Outputs, with_rows

S_AXIS = np.linspace(0.025, 20, 800)
FEEDBACK_EDGES = np.linspace(-3.5, 1, 226)
FORCING_EDGES = np.linspace(-4, 5, 226)
_PER_KELVIN = {"units": "K-1"}


def analyse(settings: EcsSettings, out: Outputs) -> None:
    evidence = load_evidence(settings.evidence, settings.changes)
    model = build_model(evidence)
    out.provenance.inputs += [settings.evidence, *settings.files()]
    posteriors = cases.table_10(model, evidence)
    rows = _rows(posteriors)
    out.table("posterior", rows)
    stored = _curves(posteriors).assign(ecs_density=(("case", "S"), [p.ecs.pdf(S_AXIS) for p in posteriors.values()]))
    out.data(
        "posterior",
        with_rows(stored.merge(_joint(posteriors["Baseline"])), posterior=rows).assign_attrs(title=evidence.title),
    )
    steps: dict[str, Callable[[], None]] = {
        "The inputs": partial(_inputs, evidence, model, out),
        "The historical evidence alone": partial(_historical, evidence, model, posteriors["Baseline"], out),
        "Each line of evidence alone": partial(_lines, model, out),
        "Related quantities": partial(_related, settings, evidence, posteriors, out),
        "The dependence test": lambda: _store(out, "dependence", list(dependence.shared_pattern_effect(model))),
        "The influence of each input": lambda: _store(
            out, "influence", list(cases.influence(model, posteriors["Baseline"]))
        ),
        "Other evidence sets": partial(_sets, settings, evidence, posteriors["Baseline"], out),
    }
    for what, step in steps.items():
        try:
            step()
        except (ConfigError, NotAvailable) as error:
            # Changed evidence can suit the baseline and yet leave a side calculation without an answer.
            out.leave_out(what, error)


def _rows(posteriors: Mapping[str, Posterior]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "case": name,
            **p.summary(),
            "above_4.5": float(p.exceedance(4.5)),
            "below_1.5": float(1 - p.exceedance(1.5)),
            "numerical_error": p.error,
        }
        for name, p in posteriors.items()
    )


def _curves(posteriors: Mapping[str, Posterior]) -> xr.Dataset:
    """Each density, and the same scaled to a peak of 1, which under a flat prior is the likelihood."""
    density = np.array([posterior.pdf(S_AXIS) for posterior in posteriors.values()])
    return xr.Dataset(
        {
            "density": (("case", "S"), density, _PER_KELVIN),
            "scaled": (("case", "S"), density / density.max(axis=1, keepdims=True)),
        },
        {"case": list(posteriors), "S": ("S", S_AXIS, {"units": "K"})},
    )


def _joint(baseline: Posterior) -> xr.Dataset:
    lattice = baseline.lattice
    coordinates = {
        "feedback": ("feedback", lattice.feedback, {"units": "W m-2 K-1"}),
        "forcing": ("forcing", lattice.forcing, {"units": "W m-2"}),
    }
    return xr.Dataset(
        {"joint": (("feedback", "forcing"), baseline.weights, {"long_name": "baseline probability"})}, coordinates
    )


def _store(out: Outputs, name: str, rows: list[dict[str, Any]]) -> None:
    out.table(name, pd.DataFrame(rows))
    out.data(name, with_rows(xr.Dataset(), **{name: rows}))


def _centres(edges: Array) -> Array:
    return (edges[1:] + edges[:-1]) / 2


def _inputs(evidence: Evidence, model: Model, out: Outputs) -> None:
    net = net_feedback(model, 2)
    described = {
        name: {"distribution": given.family, "unit": given.unit, "source": given.source}
        for name, given in evidence.inputs.items()
    }
    described["net_feedback"] = {"distribution": "sum of process", "unit": "W m-2 K-1", "source": "computed"}
    every = {**model, "net_feedback": net}
    table = pd.DataFrame(
        {
            "input": name,
            "median": d.median,
            "sd": d.spread,
            **dict(zip(("p05", "p95"), d.quantile([0.05, 0.95]), strict=True)),
            **described[name],
        }
        for name, d in every.items()
    )
    out.table("evidence", table)
    out.table(
        "table01",
        table[table["input"].isin(["forcing", *group(model, "process"), *group(model, "cloud_parts"), "net_feedback"])],
    )
    broad = np.linspace(-50, 50, 401)
    typical = model["forcing"].median
    # The uniform-S prior reweights the baseline prior by 1 / (its density of S), which leaves λ = -F / S.
    forcing, weights = model["forcing"].nodes(61)
    below = np.clip(forcing / np.maximum(-FEEDBACK_EDGES[:, None], 1e-9) / MAX_S["US"], 0, 1) @ weights
    curves = {
        "process": ("feedback", net.mean_density(FEEDBACK_EDGES)),
        "emergent": ("feedback", model["emergent_constraints"].mean_density(FEEDBACK_EDGES)),
        "us_feedback_prior": ("feedback", np.diff(below) / np.diff(FEEDBACK_EDGES)),
        "ul_feedback_prior": ("broad_feedback", feedback_prior(broad)),
        "ul_prior": ("S", 2 * feedback_prior(typical / S_AXIS) * typical / S_AXIS**2),
        "us_prior": ("S", np.full(S_AXIS.size, 1 / MAX_S["US"])),
    }
    out.data(
        "inputs",
        with_rows(
            xr.Dataset(curves, {"feedback": _centres(FEEDBACK_EDGES), "broad_feedback": broad, "S": S_AXIS}),
            inputs=table,
        ),
    )


def _historical(evidence: Evidence, model: Model, baseline: Posterior, out: Outputs) -> None:
    unchanged = historical.without_pattern_effect(evidence)
    posteriors = {name: historical.alone(variant) for name, variant in unchanged.items()}
    table_5 = [historical.table_5_row(name, unchanged[name], posteriors[name]) for name in unchanged]
    plain = unchanged["baseline"]
    precise = {name: plain[name].moved(stretch=0.1) for name in ("historical.warming", "historical.imbalance")}
    patterns = {
        "observed_pattern": model,
        "pattern_halved": {**model, "historical.pattern_effect": model["historical.pattern_effect"].moved(stretch=0.5)},
    }
    if "transient_pattern_effect" in evidence.variants:
        patterns["transient"] = build_model(evidence.variant("transient_pattern_effect"))
    posteriors |= {
        name: historical.alone(variant) for name, variant in ({"precise": plain | precise} | patterns).items()
    }
    table_6 = _rows(
        {
            label: posteriors[name]
            for label, name in (
                ("none", "baseline"),
                ("transient", "transient"),
                ("observed_pattern", "observed_pattern"),
            )
            if name in posteriors
        }
    )
    out.table("table05", pd.DataFrame(table_5))
    out.table("table06", table_6)
    step = S_AXIS[1] - S_AXIS[0]
    forcing = {
        f"forcing_{name}": historical.total_forcing(unchanged[name]).mean_density(FORCING_EDGES)
        for name in ("baseline", "ar5_aerosol")
        if name in unchanged
    }
    forcing["forcing_posterior"] = historical.forcing_posterior(baseline, FORCING_EDGES)
    stored = _curves(posteriors).assign({name: ("forcing", values) for name, values in forcing.items()})
    stored["energy_budget"] = (
        "S",
        historical.energy_budget(plain).mean_density(np.append(S_AXIS, S_AXIS[-1] + step) - step / 2),
    )
    out.data(
        "historical", with_rows(stored.assign_coords(forcing=_centres(FORCING_EDGES)), table05=table_5, table06=table_6)
    )


def _lines(model: Model, out: Outputs) -> None:
    flat = {line: Case((line,), "US") for line in ("process", "historical", "glacial", "pliocene", "petm")}
    posteriors = solve(
        model, flat | {"paleo": Case(("glacial", "pliocene"), "US"), "process_ul": Case(("process",))}, tolerance=0.02
    )
    posteriors |= solve(
        {**model, "glacial.state_dependence": dist.Fixed(0)}, {"glacial_linear": flat["glacial"]}, tolerance=0.02
    )
    rows = _rows(posteriors)
    out.table("lines_of_evidence", rows)
    coarse = S_AXIS[::4]
    warm = np.interp(S_AXIS, coarse, dependence.warm_climates(model, coarse))
    out.data("lines", with_rows(_curves(posteriors).assign(warm_climates=("S", warm / warm.max())), lines=rows))


def _related(settings: EcsSettings, evidence: Evidence, posteriors: dict[str, Posterior], out: Outputs) -> None:
    own, points = refit(settings.models, list(evidence.fits)) if settings.models else ({}, pd.DataFrame())
    fits = evidence.fits | own
    origin = {name: "fit to your models" if name in own else "our refit to CMIP5" for name in fits}
    table = pd.DataFrame(cases.table_11(posteriors, fits, origin))
    lines = pd.DataFrame({"quantity": name, **fit.model_dump(), "method": origin[name]} for name, fit in fits.items())
    out.table("table11", table)
    out.table("fits", lines)
    density = [cases.mapped(posteriors["Baseline"], fit)[0] for fit in fits.values()]
    stored = xr.Dataset(
        {"density": (("quantity", "warming"), density, _PER_KELVIN)},
        {"quantity": list(fits), "warming": cases.WARMING_AXIS},
    )
    out.data("related", with_rows(stored, table11=table, fits=lines, points=points))


def _sets(settings: EcsSettings, evidence: Evidence, baseline: Posterior, out: Outputs) -> None:
    posteriors = {evidence.title: baseline}
    for other in map(load_evidence, settings.compare):
        if other.title not in posteriors:
            posteriors |= solve(build_model(other), {other.title: Case()})
    rows = _rows(posteriors)
    out.table("evidence_sets", rows)
    out.data("evidence_sets", with_rows(_curves(posteriors), sets=rows))
