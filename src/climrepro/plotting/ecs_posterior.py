"""The assessed distribution of climate sensitivity: Figs. 20 to 24, and our own."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from climrepro.plotting.ecs_evidence import DENSITY, FEEDBACK, QUANTITIES, S_LABEL, Curve, assessed, curves, summary_of
from climrepro.plotting.figure import Figure
from climrepro.plotting.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    PURPLE,
    RED,
    SKY,
    figure_of,
    letter,
    panels,
    short,
)

AR5_LIKELY = (1.5, 4.5)
WARMING_BY_1986_2005 = 0.6


@figure_of(assessed("posterior", "lines"), "joint", "warm_climates")
def posterior(posterior: xr.Dataset, lines: xr.Dataset) -> Figure:
    """Draw the baseline distribution of S beside each line of evidence (Fig. 20)."""
    row = summary_of(posterior).loc["Baseline"]
    figure, ((left, right),) = panels(1, 2, 3.1)
    shared: list[Curve] = [("historical", "Historical", ORANGE, "-"), ("paleo", "Paleoclimate", PURPLE, "-")]
    curves(left, lines, "density", [("process_ul", "Process", BLUE, "-"), *shared], 8)
    curves(left, posterior, "density", [("Baseline", "Baseline", "black", "-")], 8)
    parts: list[Curve] = [("glacial", "Cold periods", SKY, "--"), ("pliocene", "Warm periods", RED, "--")]
    curves(right, lines, "scaled", [("process", "Process", BLUE, "-"), *shared, *parts], 8)
    left.set(
        title=f"Median {row['p50']:.2f} K; 66%: {row['p17']:.2f}-{row['p83']:.2f} K",
        ylim=(0, 1.05 * posterior["density"].sel(case="Baseline").max()),
    )
    right.set(title="Marginal likelihoods", ylim=(0, 1.38), yticks=np.linspace(0, 1, 6))
    for ax in (left, right):
        ax.vlines(row[["p17", "p83"]], 0, ax.get_ylim()[1] if ax is left else 1.02, color=GREY, linewidth=0.6, zorder=0)
        ax.legend(loc="upper right", ncols=1 if ax is left else 2)
    letter([left, right])
    return figure


@figure_of(assessed("inputs"), "ul_prior")
def priors(inputs: xr.Dataset) -> Figure:
    """Draw what the two priors imply for the net feedback and for S (Fig. 21)."""
    figure, ((left, right),) = panels(1, 2, 2.6)
    left.plot(inputs["broad_feedback"], inputs["ul_feedback_prior"], color=RED, label="Uniform in λ (UL)")
    left.plot(inputs["feedback"], inputs["us_feedback_prior"], color=ORANGE, label="Uniform in S (US)")
    left.set(xlabel=FEEDBACK, ylabel="Probability density (m² K W⁻¹)", xlim=(-3.5, 1), yscale="log", ylim=(3e-3, 10))
    right.plot(inputs["S"], inputs["ul_prior"], color=RED)
    right.plot(inputs["S"], inputs["us_prior"], color=ORANGE)
    right.set(xlabel=S_LABEL, ylabel=DENSITY, xlim=(0, 20), ylim=(0, 0.3))
    left.legend(loc="upper left")
    letter([left, right])
    return figure


@figure_of(assessed("posterior"), "p50")
def sensitivity_tests(posterior: xr.Dataset) -> Figure:
    """Draw the rows of Table 10 (Fig. 22)."""
    rows = summary_of(posterior)
    figure, ((ax,),) = panels(1, 1, 3.4, 5.6)
    y = np.arange(len(rows))
    ax.hlines(y, rows["p05"], rows["p95"], color=BLUE, linewidth=1, label="5-95%")
    ax.hlines(y, rows["p17"], rows["p83"], color=SKY, linewidth=7, label="17-83%")
    for column, marker, label in (("p50", "|", "median"), ("mode", "x", "mode"), ("mean", "o", "mean")):
        ax.plot(
            rows[column],
            y,
            marker,
            color="black",
            markersize=8 if marker == "|" else 3.5,
            markerfacecolor="none",
            label=label,
        )
    ax.set_yticks(y, rows.index)
    ax.set(xlabel=S_LABEL, ylim=(len(rows) - 0.4, -0.6))
    figure.legend(loc="outside upper center", ncols=5)
    return figure


@figure_of(assessed("related"), "intercept")
def future_warming(related: xr.Dataset) -> Figure:
    """Draw the warming by 2080-2099 that follows from the baseline (Fig. 23)."""
    figure, ((ax,),) = panels(1, 1, 3, 4.8)
    for name, colour in zip(related["quantity"].to_numpy(), PALETTE, strict=False):
        if name != "tcr":
            ax.plot(
                related["warming"],
                related["density"].sel(quantity=name),
                color=colour,
                label=QUANTITIES.get(name, name),
            )
    ax.set(xlabel="Warming over 1986-2005 (K)", ylabel=DENSITY, xlim=(-0.5, 7), ylim=(0, None))
    shifted = (lambda x: np.add(x, WARMING_BY_1986_2005), lambda x: np.subtract(x, WARMING_BY_1986_2005))
    ax.secondary_xaxis("top", functions=shifted).set_xlabel("Approximate warming over pre-industrial times (K)")
    ax.legend()
    return figure


@figure_of(assessed("posterior"), "joint")
def against_ar5(posterior: xr.Dataset) -> Figure:
    """Draw the baseline and its structural tests, beside the range of the IPCC's fifth report (Fig. 24)."""
    rows = summary_of(posterior)
    shown: list[Curve] = [
        ("Baseline", "Baseline", "black", "-"),
        ("US", "Uniform in S", RED, "-"),
        ("UL No Historical", "No historical evidence", ORANGE, "-"),
        ("UL No Paleo Cold", "No cold periods", BLUE, "-"),
    ]
    figure, ((ax,),) = panels(1, 1, 3.3, 5.6)
    curves(ax, posterior, "density", shown, 8)
    tested = rows.loc[[case for case, *_ in shown]]
    for (case, _, colour, _), (_, row) in zip(shown, tested.iterrows(), strict=True):
        ends = row[["p17", "p83"]].to_numpy(dtype=float)
        ax.plot(ends, posterior["density"].sel(case=case).interp(S=ends), "o", color=colour, markerfacecolor="white")
    spans = {
        "Baseline": (*rows.loc["Baseline", ["p17", "p83"]], GREY),
        "Any of these": (tested["p17"].min(), tested["p83"].max(), PURPLE),
        "AR5": (*AR5_LIKELY, SKY),
    }
    _spans(ax, spans)
    ax.legend(loc="center right")
    return figure


@figure_of(assessed("evidence_sets"), "p50")
def evidence_sets(sets: xr.Dataset) -> Figure:
    """Draw the baseline calculation under each set of evidence."""
    rows = summary_of(sets)
    colours = dict(zip(rows.index, ("black", *PALETTE), strict=False))
    figure, ((ax,),) = panels(1, 1, 3.3, 6.4)
    curves(ax, sets, "density", [(name, name, colour, "-") for name, colour in colours.items()], 9)
    _spans(ax, {short(name, 40): (*rows.loc[name, ["p17", "p83"]], colour) for name, colour in colours.items()})
    return figure


@figure_of(assessed("influence"), "up_p50")
def influence(influences: xr.Dataset) -> Figure:
    """Draw how far each input moves and narrows the distribution."""
    rows: pd.DataFrame = influences.to_dataframe().reset_index().sort_values("up_p50", key=np.abs)
    figure, ((left, right),) = panels(1, 2, 0.7 + 0.17 * len(rows), sharey=True, width_ratios=[1.4, 1])
    y = np.arange(len(rows))
    left.barh(y + 0.2, rows["up_p50"], 0.4, color=BLUE, label="median")
    left.barh(y - 0.2, rows["up_p95"], 0.4, color=ORANGE, label="95th percentile")
    right.barh(y, rows["narrowing_66_pct"], 0.7, color=GREEN)
    left.set_yticks(y, rows["input"])
    left.set(xlabel="Shift in S (K)", title="Input one sd higher", ylim=(-0.7, len(rows) - 0.3))
    right.set(xlabel="66% range narrower by (%)", title="Its sd halved")
    for ax in (left, right):
        ax.axvline(0, color="black", linewidth=0.5)
    left.legend(loc="lower right")
    letter([left, right])
    return figure


def _spans(ax: Axes, spans: dict[str, tuple[Any, ...]]) -> None:
    """66% ranges as bars above the curves."""
    top = ax.get_ylim()[1]
    for number, (name, (low, high, colour)) in enumerate(reversed(spans.items())):
        y = top * (1.03 + 0.07 * number)
        ax.plot([low, high], [y, y], "o-", color=colour, linewidth=2)
        ax.text(
            max(span[1] for span in spans.values()) + 0.15,
            y,
            f"{name}: {low:.2f}-{high:.2f} K",
            va="center",
            size="small",
        )
    ax.set_ylim(0, top * (1.03 + 0.07 * len(spans)))
