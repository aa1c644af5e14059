"""Events across regions, and the worst events: Figs. 5, 7 and 8."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from climrepro.outputs import rows_of
from climrepro.plotting.compound_maps import bar, first_of_each_event, suffixes
from climrepro.plotting.maps import Map, around, extent_of, grid_of
from climrepro.plotting.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    WIDTH,
    Data,
    Pages,
    in_pages,
    letter,
    panels,
    short,
)

_BROWN = "#8c510a"
_SCOPE_COLOURS = ("#5e3c99", ORANGE)
# Units that readers know better than the cache's.
_SHOWN = {"kg m-2 s-1": (86_400, "mm/day"), "Pa": (0.01, "hPa"), "m s-1": (1, "m/s")}
_NO_REGIONS = "no event across regions could be made"


def concurrent(data: Data) -> Pages:
    results = first_of_each_event(data, "historical", _NO_REGIONS)
    for suffix, result in zip(suffixes(results), results, strict=True):
        future = "change" in result
        figure = Figure(figsize=(WIDTH, 5.3))
        places = figure.add_gridspec(2, 1 + future)
        world = Map(figure, places[0, :])
        world.outline(result["regions"].to_numpy(), RED)
        world.ax.set_title(short(", ".join(result["region"].to_numpy()), 70))
        axes = [figure.add_subplot(places[1, column]) for column in range(1 + future)]
        axes[0].plot(result["regions_hit"], 100 * result["probability"].T, color=BLUE, linewidth=0.3, alpha=0.25)
        _ranges(axes[0], result["historical"], -0.17 * future, BLUE, result.attrs["historical"])
        if future:
            level = f"{result['level'].item():g} K"
            _ranges(axes[0], result["future"], 0.17, ORANGE, level)
            _ranges(axes[1], result["chance_change"], -0.17, GREY, "between historical members")
            _ranges(axes[1], result["change"], 0.17, _BROWN, f"at {level}")
            significant = result["change"].isel(regions_hit=result["change_p"] < 0.05)
            axes[1].plot(
                significant["regions_hit"] + 0.17,
                100 * significant.sel(statistic="high") + 3,
                "*",
                color="black",
                markersize=4,
            )
            axes[1].axhline(0, color="black", linewidth=0.5)
        for ax, label in zip(axes, ("Probability (%)", "Change (percentage points)"), strict=False):
            _finish(ax, result, label)
        letter([world.ax, *axes])
        figure.suptitle(f"{short(result.attrs['title'], 40)}: {short(result.attrs['ensemble'])}")
        yield suffix, figure


def vine(data: Data) -> Pages:
    results = _with_vines(data)
    for suffix, result in zip(suffixes(results), results, strict=True):
        figure, ((ax,),) = panels(1, 1, 3, 4.6)
        _vine_panel(ax, result, 0)
        yield suffix, figure


def vine_members(data: Data) -> Pages:
    result = _with_vines(data)[0]
    for page, members in in_pages(list(range(1, result.sizes["observed_member"])), 8):
        figure, axes = panels((len(members) + 1) // 2, min(2, len(members)), 2.6, sharey=True)
        for ax, member in zip(axes.flat, members, strict=False):
            _vine_panel(ax, result, member)
        for ax in axes.flat[len(members) :]:
            ax.set_axis_off()
        letter(axes.flat[: len(members)])
        yield page, figure


def storylines(data: Data) -> Pages:
    results = first_of_each_event(
        data, "storylines.date", "it needs a daily event with cells in its region, or an event across regions"
    )
    for page, some in in_pages(results, 3):
        figure = Figure(figsize=(1.25 * WIDTH, 3.3 * len(some)))
        axes = []
        for part, result in zip(figure.subfigures(len(some), 1, squeeze=False)[:, 0], some, strict=True):
            axes += (_worst_year if "worst_anomaly" in result else _worst_day)(part, result)
            part.suptitle(f"{short(result.attrs['title'], 40)}: {short(result.attrs['ensemble'])}")
        letter(axes)
        yield page, figure


def _with_vines(data: Data) -> list[xr.Dataset]:
    return first_of_each_event(data, "vine", "it needs an event across regions, in several members")


def _ranges(ax: Axes, summary: xr.DataArray, offset: float, colour: str, label: str) -> None:
    mean, low, high = 100 * summary.to_numpy()
    x = summary["regions_hit"].to_numpy() + offset
    ax.bar(x, high - low, 0.3, bottom=low, color=colour, alpha=0.6, label=label, zorder=3)
    ax.hlines(mean, x - 0.15, x + 0.15, color="black", linewidth=1, zorder=4)
    ax.use_sticky_edges = False


def _finish(ax: Axes, result: xr.Dataset, label: str) -> None:
    low, high = ax.get_ylim()
    ax.set(
        xlabel="Regions hit in one year",
        ylabel=label,
        xticks=result["regions_hit"],
        ylim=(low, high + 0.22 * (high - low)),
    )
    ax.legend(loc="upper right")


def _vine_panel(ax: Axes, result: xr.Dataset, member: int) -> None:
    _ranges(ax, result["historical"], -0.17, BLUE, "all members")
    _ranges(ax, result["vine"][member], 0.17, GREY, "vine copula")
    ax.plot(result["regions_hit"], 100 * result["probability"][member], "o-", color=RED, label="this member", zorder=5)
    ax.set_title(f"{short(result.attrs['ensemble'], 20)}, fitted to {short(result['member'].to_numpy()[member], 16)}")
    _finish(ax, result, "Probability (%)")


def _event_labels(result: xr.Dataset) -> list[str]:
    return [f"{row.scope}: {short(row.member, 14)}, {row.date}" for row in rows_of(result, "storylines").itertuples()]


def _worst_year(figure: Any, result: xr.Dataset) -> list[Axes]:
    ax = figure.subplots()
    x = np.arange(result.sizes["region"])
    for values, offset, colour, label in zip(
        result["worst_anomaly"], (-0.18, 0.18), _SCOPE_COLOURS, _event_labels(result), strict=True
    ):
        ax.bar(x + offset, values, 0.34, color=colour, label=f"worst of {label}")
    ax.set_xticks(x, [short(name, 14) for name in result["region"].to_numpy()])
    ax.axhline(0, color="black", linewidth=0.5)
    ax.set_ylabel(f"Anomaly of {result.attrs['variable']} (%)")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return [ax]


def _worst_day(figure: Any, result: xr.Dataset) -> list[Axes]:
    factors, units = zip(*(_SHOWN.get(unit, (1, unit)) for unit in result["driver_units"].to_numpy()), strict=True)
    names = [f"{name} ({unit})" for name, unit in zip(result["driver"].to_numpy(), units, strict=True)]
    mapped = "worst_fields" in result and min(result["map_lat"].size, result["lon"].size) > 1
    places = figure.add_gridspec(1, 3 if mapped else 1)
    ax = figure.add_subplot(places[0])
    points, worst = (
        result[name].to_numpy()[:, [0, -1]] * np.array(factors)[[0, -1]] for name in ("regional_values", "worst_values")
    )
    for shown, colour in (
        (points, _SCOPE_COLOURS[1]),
        (points[: result.attrs["first_member_samples"]], _SCOPE_COLOURS[0]),
    ):
        ax.plot(*shown.T, ".", color=colour, markersize=1, rasterized=True)
    for point, colour, label in zip(
        worst, _SCOPE_COLOURS, result["scope"].to_numpy() if mapped else _event_labels(result), strict=True
    ):
        ax.plot(*point, "o", color=colour, markersize=7, markeredgecolor="black", markeredgewidth=0.6, label=label)
    ax.set(xlabel=names[0], ylabel=names[-1], title="Regional means")
    ax.legend(loc="lower right")
    return [ax, *_day_maps(figure, places, result, factors[0], names[0])] if mapped else [ax]


def _day_maps(figure: Any, places: Any, result: xr.Dataset, factor: float, name: str) -> list[Axes]:
    near = result.sel(lat=result["map_lat"].to_numpy())
    grid, border = grid_of(near), result["region"].to_numpy()
    maps = [Map(figure, places[column], extent_of(grid) or around(border, 10)) for column in (1, 2)]
    fields = factor * result["worst_fields"][:, 0]
    marks = [
        *(
            (f"{driver}", colour)
            for driver, colour in zip(
                result["driver"].to_numpy(), (BLUE, GREEN, GREY, _BROWN, RED, "black"), strict=False
            )
        ),
        ("all", PURPLE),
    ]
    for scope, (panel, label) in enumerate(zip(maps, _event_labels(result), strict=True)):
        mesh = panel.cells(
            grid,
            fields[scope],
            cmap="Greys",
            vmin=float(fields.min()),
            vmax=float(fields.min() + 1.4 * np.ptp(fields.to_numpy())),
        )
        order = np.argsort(lon := panel.unrolled(grid.lon))
        if "worst_pressure" in result:
            lines = panel.ax.contour(
                *panel.project(*np.meshgrid(lon[order], grid.lat)),
                result["worst_pressure"][scope, :, order] / 100,
                6,
                colors=_BROWN,
                linewidths=0.6,
            )
            panel.ax.clabel(lines, fmt="%.0f", fontsize="x-small")
        beyond = result["beyond_return_level"][scope].to_numpy().astype(bool)
        for where, (_, colour) in zip([*beyond, beyond.all(axis=0)], marks, strict=True):
            rows, columns = np.nonzero(where)
            panel.ax.plot(
                *panel.project(lon[columns], grid.lat[rows]),
                "o",
                color=colour,
                markersize=min(4, 1 + grid.spacing * 1.3),
                markeredgewidth=0,
                scalex=False,
                scaley=False,
            )
        panel.outline(border, RED)
        panel.ax.set_title(label.replace(": ", ":\n", 1))
    bar(figure, mesh, maps, name, location="right", aspect=18)
    handles = [Line2D([], [], marker="o", linestyle="", color=colour, label=label) for label, colour in marks]
    figure.legend(
        handles=handles,
        loc="outside lower right",
        ncols=len(handles),
        title=f"Beyond the {result.attrs['return_period']:g}-year level",
    )
    return [panel.ax for panel in maps]
