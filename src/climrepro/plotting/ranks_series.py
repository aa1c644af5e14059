"""Time series and rank histograms: Figs. 1, 3 and 4 of the ranks paper."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from climrepro.errors import NotAvailable
from climrepro.outputs import rows_of
from climrepro.paths import slug
from climrepro.plotting.style import PALETTE, Data, Pages, in_pages, letter, panels, short

_ROWS_PER_PAGE = 5


def idealised(data: Data) -> Pages:
    cases = data["idealised"]
    figure, axes = panels(cases.sizes["case"], 2, 1.45, width_ratios=[2.1, 1])
    for number, (left, right) in enumerate(axes):
        case = cases.isel(case=number)
        _row(left, right, case, PALETTE[number], "Anomaly (K)")
        left.set_title(str(case["case"].item()))
    _finish(axes)
    yield "", figure


def first_half(data: Data) -> Pages:
    yield from _pages(data, 0)


def second_half(data: Data) -> Pages:
    yield from _pages(data, 1)


def evaluations(data: Data, mapped: bool = False, half: int | None = None) -> Iterator[tuple[str, list[xr.Dataset]]]:
    """For each observational product: its suffix, and its evaluations in the order of the panels."""
    rows = data.rows("summary", "panels")
    rows = rows[rows["maps"] >= mapped]
    if not len(rows):
        raise NotAvailable("it needs a gridded ensemble and gridded observations")
    if half == 1 and rows.groupby("observations").size().max() < 2:
        raise NotAvailable("it continues the previous figure, which holds the only ensemble")
    for number, product in enumerate(data["summary"]["product"].to_numpy()):
        files = list(rows["file"][rows["observations"] == product])
        middle = (len(files) + 1) // 2
        if chosen := files if half is None else (files[:middle], files[middle:])[half]:
            yield (f"_{slug(str(product))}" if number else ""), [data[file] for file in chosen]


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


def _pages(data: Data, half: int) -> Pages:
    for product, results in evaluations(data, half=half):
        for page, some in in_pages(results, _ROWS_PER_PAGE):
            figure, axes = panels(len(some), 2, 1.75, width_ratios=[2.1, 1])
            for result, (left, right) in zip(some, axes, strict=True):
                row = rows_of(result, "summary").iloc[0]
                _row(left, right, result, data.colour(row["ensemble"]), axis_label(result))
                ecs = "" if np.isnan(result.attrs["ecs"]) else f", ECS {result.attrs['ecs']:.1f} K"
                left.set_title(
                    f"{short(row['ensemble'])} ({row['members']} members{ecs})\n{row['surface']}, {row['coverage']}"
                )
                right.set_title(row["verdict"].replace("; ", ";\n"))
            about = some[0].attrs
            reference = f", relative to {about['reference']}" if about["reference"] else ""
            figure.suptitle(f"Against {short(about['observations'], 50)}: {about['season']} means{reference}")
            _finish(axes)
            yield product + page, figure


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
