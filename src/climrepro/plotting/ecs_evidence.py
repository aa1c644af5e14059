"""The evidence on climate sensitivity, line by line: Figs. 1 to 19 of the assessment."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from climrepro.outputs import rows_of
from climrepro.plotting.style import BLUE, GREEN, GREY, ORANGE, PALETTE, PURPLE, RED, SKY, Data, Pages, letter, panels

S_LABEL = "Effective climate sensitivity S (K)"
DENSITY = "Probability density (K⁻¹)"
FEEDBACK = "Net feedback λ (W m⁻² K⁻¹)"
LIKELIHOOD = "Likelihood, scaled to a peak of 1"
QUANTITIES = {"tcr": "TCR", "rcp26": "RCP2.6", "rcp45": "RCP4.5", "rcp60": "RCP6.0", "rcp85": "RCP8.5"}
# A curve's case, label, colour and line style.
Curve = tuple[str, str, str, str]


def curves(ax: Axes, result: xr.Dataset, variable: str, shown: list[Curve], limit: float = 10) -> None:
    for case, label, colour, style in shown:
        if case in result["case"]:
            ax.plot(result["S"], result[variable].sel(case=case), style, color=colour, label=label)
    scaled = variable == "scaled"
    ax.set(
        xlabel=S_LABEL, ylabel=LIKELIHOOD if scaled else DENSITY, xlim=(0, limit), ylim=(0, 1.05 if scaled else None)
    )


def fits(data: Data) -> Pages:
    lines, points = (data.rows("related", name) for name in ("fits", "points"))
    figure, ((left, right),) = panels(1, 2, 2.9)
    s = np.array([1, 6])
    for fit, colour in zip(lines.itertuples(), PALETTE, strict=False):
        ax = left if fit.quantity == "tcr" else right
        y = fit.intercept + fit.slope * s
        ax.plot(s, y, color=colour, label=f"{QUANTITIES.get(fit.quantity, fit.quantity)}: {fit.method}")
        ax.fill_between(s, y - fit.sd, y + fit.sd, color=colour, alpha=0.18, linewidth=0)
        if len(points):
            ax.plot(*points[points["quantity"] == fit.quantity][["S", "value"]].to_numpy().T, "o", color=colour)
    for ax, label in ((left, "Transient climate response (K)"), (right, "Warming over 1986-2005 (K)")):
        ax.set(xlabel=S_LABEL, ylabel=label, ylim=(0, 1.15 * ax.get_ylim()[1]))
        ax.legend(loc="upper left")
    letter([left, right])
    yield "", figure


def forcing(data: Data) -> Pages:
    inputs = data.rows("inputs", "inputs").set_index("input")
    bars = {
        "forcing_parts.instantaneous": ("Instantaneous", SKY),
        "forcing_parts.stratospheric_adjustment": ("Stratospheric adjustment", SKY),
        "forcing_parts.stratosphere_adjusted": ("Stratosphere-adjusted forcing", ORANGE),
        "forcing_parts.other_adjustments": ("Tropospheric and albedo adjustments", ORANGE),
        "forcing": ("Effective forcing", ORANGE),
    }
    rows = inputs.loc[list(bars)]
    errors = np.where(rows["sd"] > 0, [rows["median"] - rows["p05"], rows["p95"] - rows["median"]], np.nan)
    labels, colours = map(list, zip(*bars.values(), strict=True))
    yield "", _bars(rows, labels, colours, errors, "Forcing from a doubling of CO₂ (W m⁻²)")


def clouds(data: Data) -> Pages:
    inputs = data.rows("inputs", "inputs").set_index("input")
    parts = [name for name in inputs.index if name.startswith("cloud_parts.")]
    rows = inputs.loc[[*parts, "process.cloud"]]
    labels = [name.partition(".")[2].replace("_", " ").capitalize() for name in parts]
    yield ("", _bars(rows, [*labels, "Total"], [SKY] * len(parts) + [BLUE], rows["sd"], "Cloud feedback (W m⁻² K⁻¹)"))


def process(data: Data) -> Pages:
    inputs = data["inputs"]
    figure, ((left, middle, right),) = panels(1, 3, 2.2)
    left.plot(inputs["feedback"], inputs["process"], color=BLUE)
    middle.plot(inputs["feedback"], inputs["emergent"], color=GREEN)
    for ax, title, label in (
        (left, "Process evidence", "Probability density (m² K W⁻¹)"),
        (middle, "Emergent constraints", "Likelihood"),
    ):
        ax.set(title=title, xlabel=FEEDBACK, ylabel=label, ylim=(0, None))
    curves(right, data["lines"], "density", [("process_ul", "", BLUE, "-")])
    right.set(title="Process evidence", xlabel="S (K)")
    letter([left, middle, right])
    yield "", figure


def historical_forcing(data: Data) -> Pages:
    result = data["historical"]
    figure, ((ax,),) = panels(1, 1, 2.8, 4.6)
    for name, label, colour in (
        ("baseline", "Prior", "black"),
        ("ar5_aerosol", "Prior with AR5 aerosol", GREEN),
        ("posterior", "Posterior", ORANGE),
    ):
        if f"forcing_{name}" in result:
            ax.plot(result["forcing"], result[f"forcing_{name}"], color=colour, label=label)
    ax.set(xlabel="Historical forcing ΔF (W m⁻²)", ylabel="Probability density (m² W⁻¹)", xlim=(-2, 4), ylim=(0, None))
    ax.legend(loc="upper left")
    yield "", figure


def historical(data: Data) -> Pages:
    result = data["historical"]
    figure, ((left, right),) = panels(1, 2, 2.8)
    shown = [
        ("baseline", "Baseline", "black", "-"),
        ("precise", "ΔT and ΔN 90% surer", "black", "--"),
        ("blended", "Blended temperatures", GREY, "-"),
        ("from_1850_1900", "From 1850-1900", ORANGE, "-"),
        ("ar5_aerosol", "AR5 aerosol", RED, "-"),
    ]
    curves(left, result, "scaled", shown)
    right.plot(result["S"], result["energy_budget"], color=GREEN, label="Directly from Eq. 19")
    curves(right, result, "density", [("baseline", "Uniform prior", "black", "-")])
    for ax in (left, right):
        ax.set_xlabel("Historical sensitivity (K)")
        ax.legend()
    letter([left, right])
    yield "", figure


def pattern_effect(data: Data) -> Pages:
    shown = [
        ("observed_pattern", "Observed pattern", "black", "-"),
        ("pattern_halved", "Its uncertainty halved", "black", ":"),
        ("transient", "Transient simulations", GREEN, "-"),
        ("baseline", "No pattern effect", GREY, "--"),
    ]
    yield _likelihoods(data["historical"], shown)


def cold(data: Data) -> Pages:
    yield _likelihoods(
        data["lines"],
        [("glacial", "Cold periods", BLUE, "-"), ("glacial_linear", "Without state dependence", BLUE, "--")],
    )


def pliocene(data: Data) -> Pages:
    yield _likelihoods(data["lines"], [("pliocene", "Mid-Pliocene", RED, "-")])


def petm(data: Data) -> Pages:
    yield _likelihoods(data["lines"], [("petm", "PETM", GREEN, "-")])


def warm(data: Data) -> Pages:
    lines = data["lines"]
    joint = lines["warm_climates"].expand_dims(case=["joint"])
    both = xr.concat([lines["scaled"], joint], "case").to_dataset(name="scaled")
    yield _likelihoods(
        both,
        [
            ("pliocene", "Mid-Pliocene", RED, "--"),
            ("petm", "PETM", GREEN, "--"),
            ("joint", "Both, correlated", "black", "-"),
        ],
    )


def paleo(data: Data) -> Pages:
    yield _likelihoods(
        data["lines"],
        [
            ("glacial", "Cold periods", BLUE, "--"),
            ("pliocene", "Warm periods", RED, "--"),
            ("paleo", "Combined", PURPLE, "-"),
        ],
    )


def summary_of(result: xr.Dataset, table: str) -> pd.DataFrame:
    return rows_of(result, table).set_index("case")


def _likelihoods(result: xr.Dataset, shown: list[Curve]) -> tuple[str, Any]:
    figure, ((ax,),) = panels(1, 1, 2.8, 4.6)
    curves(ax, result, "scaled", shown)
    figure.legend(loc="outside upper center", ncols=2 if len(shown) == 4 else 3)
    return "", figure


def _bars(rows: pd.DataFrame, labels: list[str], colours: list[str], errors: Any, label: str) -> Any:
    figure, ((ax,),) = panels(1, 1, 0.6 + 0.3 * len(rows), 5.6)
    ax.barh(labels, rows["median"], 0.6, xerr=errors, color=colours, error_kw={"linewidth": 0.8, "capsize": 2})
    ax.axvline(0, color="black", linewidth=0.5)
    ax.set_xlabel(label)
    ax.invert_yaxis()
    return figure
