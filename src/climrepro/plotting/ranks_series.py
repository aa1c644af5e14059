"""Time series and rank histograms: Figs. 1, 3 and 4 of the ranks paper."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from climrepro.plotting.figure import Figure
from climrepro.plotting.style import (
    PALETTE,
    Datasets,
    colour_of,
    figure_of,
    letter,
    panels,
    several,
    short,
)


@figure_of("A result of `ranks.idealised_cases`.", "response")
def idealised_ranks(cases: xr.Dataset) -> Figure:
    """Draw the series and rank histograms of a perfect model and five planted biases (Fig. 1)."""
    figure, axes = panels(cases.sizes["case"], 2, 1.45, width_ratios=[2.1, 1])
    for number, (left, right) in enumerate(axes):
        case = cases.isel(case=number)
        _row(left, right, case, PALETTE[number], "Anomaly (K)")
        left.set_title(str(case["case"].item()))
    _finish(axes)
    return figure


@figure_of("A result of `ranks.evaluate`, or a list of them.", "observed_rank")
def rank_series(results: Datasets) -> Figure:
    """Draw each ensemble's series beside the observations, and its rank histogram (Figs. 3 and 4)."""
    results = several(results)
    figure, axes = panels(len(results), 2, 1.75, width_ratios=[2.1, 1])
    for result, (left, right) in zip(results, axes, strict=True):
        name, members, ecs, surface, coverage = (
            result[key].item() for key in ("ensemble", "members", "ecs", "surface", "coverage")
        )
        _row(left, right, result, colour_of(name), axis_label(result))
        sensitivity = "" if np.isnan(ecs) else f", ECS {ecs:.1f} K"
        left.set_title(f"{short(name)} ({members} members{sensitivity})\n{surface}, {coverage}")
        right.set_title(result["verdict"].item().replace("; ", ";\n"))
    about = results[0].attrs
    reference = f", relative to {about['reference']}" if about["reference"] else ""
    figure.suptitle(f"Against {short(results[0]['observations'].item(), 50)}: {about['season']} means{reference}")
    _finish(axes)
    return figure


def axis_label(result: xr.Dataset) -> str:
    return (
        f"{result.attrs['variable']}{' anomaly' * bool(result.attrs['reference'])} "
        f"({result['observed'].attrs['units']})"
    )


def envelope(ax: Axes, result: xr.Dataset, colour: str, prefix: str = "") -> None:
    years, bounds, observed = (result[prefix + name].to_numpy() for name in ("year", "envelope", "observed"))
    ax.fill_between(years, bounds[1], bounds[2], color=colour, alpha=0.35, linewidth=0)
    ax.plot(years, bounds[[0, 3]].T, color=colour, linewidth=0.6)
    ax.plot(years, observed, "o", color="black", markersize=1.5)
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.16 * (high - low))
    ax.margins(x=0.01)
    ax.locator_params("x", integer=True)
    text = "   ".join(f"{name} {result[f'{prefix}{name}_pct'].item():.1f}%" for name in ("below", "above", "central"))
    ax.text(0.015, 0.99, text, transform=ax.transAxes, va="top", size="small")


def _row(left: Axes, right: Axes, result: xr.Dataset, colour: str, label: str) -> None:
    envelope(left, result, colour)
    left.set_ylabel(label)
    ranks, line, perfect = (result[name].to_numpy() for name in ("rank", "slope_line", "perfect_range"))
    dark: Any = tuple(0.55 * channel for channel in to_rgb(colour))
    right.bar(ranks, result["frequency"], width=1, color=colour, alpha=0.3, linewidth=0)
    right.plot(ranks[1:-1], line[1:-1], color=colour, marker="." if ranks.size < 5 else None)
    right.plot(ranks[1:-1], perfect[:, 1:-1].T, "--", color=dark, linewidth=0.7)
    right.plot(ranks[[0, -1]], perfect[:, [0, -1]].T, "+", color=dark, markersize=5, clip_on=False)
    right.plot(ranks[[0, -1]], line[[0, -1]], "x", color=colour, markersize=5, markeredgewidth=1.3, clip_on=False)
    right.set(ylabel="Frequency (%)", ylim=(0, None))
    right.locator_params("x", integer=True)


def _finish(axes: Any) -> None:
    axes[-1, 0].set_xlabel("Year")
    axes[-1, 1].set_xlabel("Rank")
    letter(axes[:, 0])
