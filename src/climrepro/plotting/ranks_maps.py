"""The maps of the ranks paper: Figs. 2 and 5 to 8, and those of its supplement."""

from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.colors import BoundaryNorm, ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from climrepro.errors import NotAvailable
from climrepro.outputs import rows_of
from climrepro.paths import slug
from climrepro.plotting.maps import Map, extent_of, grid_of
from climrepro.plotting.ranks_series import axis_label, envelope, evaluations
from climrepro.plotting.style import WIDTH, Data, Pages, in_pages, letter, short

# Adequate, then light and dark for above, below and both.
_COLOURS = ("#ffffff", "#f4a582", "#ca0020", "#92c5de", "#0571b0", "#c2a5cf", "#7b3294")
_ROWS_PER_PAGE = 5
_ROW_HEIGHT = 2.15


def whole_record(data: Data) -> Pages:
    yield from _one_case(data, "whole")


def common_period(data: Data) -> Pages:
    yield from _one_case(data, "common_period")


def first_members(data: Data) -> Pages:
    yield from _one_case(data, "first_members")


def relaxed_threshold(data: Data) -> Pages:
    yield from _one_case(data, "relaxed_threshold")


def periods_first_half(data: Data) -> Pages:
    yield from _periods(data, 0)


def periods_second_half(data: Data) -> Pages:
    yield from _periods(data, 1)


def cells(data: Data) -> Pages:
    results = next(evaluations(data, mapped=True))[1]
    known = [result for result in results if not np.isnan(result.attrs["ecs"])]
    named = [result for result in results if result.attrs["ensemble"] == data["summary"].attrs["example"]]
    result = (named or known[::-1] or results)[0]
    count = result.sizes["cell"]
    figure = Figure(figsize=(WIDTH, 4.3 + 1.6 * ((count + 1) // 2)))
    places = figure.add_gridspec(1 + (count + 1) // 2, 2, height_ratios=[2.6] + [1] * ((count + 1) // 2))
    panel = _evaluation_map(figure, places[0, :], result, "whole")
    axes = []
    for number in range(count):
        cell = result.isel(cell=number)
        lat, lon = cell["cell_lat"].item(), cell["cell_lon"].item()
        panel.label(lon, lat, "abcd"[number], weight="bold")
        axes.append(ax := figure.add_subplot(places[1 + number // 2, number % 2]))
        envelope(ax, cell, data.colour(result.attrs["ensemble"]), "cell_")
        ax.set(title=f"{_place(lat, lon)}: {cell['cell_kind'].item()}", ylabel=axis_label(result), xlabel="Year")
    letter(axes)
    _legend(figure, result, "whole")
    yield "", figure


def adequate_count(data: Data) -> Pages:
    next(evaluations(data, mapped=True))
    for number, product in enumerate(data["summary"]["product"].to_numpy()):
        if (data.folder / f"adequate_count_{number + 1}.nc").is_file():
            yield ((f"_{slug(str(product))}" if number else ""), _count_figure(data[f"adequate_count_{number + 1}"]))


def variability(data: Data) -> Pages:
    for product, results in evaluations(data, mapped=True):
        top = max(float(result["model_sd"].quantile(0.98)) for result in results)
        for page, some in in_pages(results, _ROWS_PER_PAGE):
            figure, places = _sheet(len(some), 2)
            axes = []
            for row, result in enumerate(some):
                grid, name = grid_of(result), short(result.attrs["ensemble"])
                left, right = (Map(figure, places[row, column], extent_of(grid)) for column in (0, 1))
                spread = left.cells(grid, result["model_sd"], cmap="viridis", vmin=0, vmax=top)
                ratio = right.cells(grid, result["sd_ratio"], cmap="PuOr", norm=LogNorm(0.5, 2))
                left.ax.set_title(name)
                right.ax.set_title(f"{name}, over observed")
                axes += [left.ax, right.ax]
            _bar(figure, spread, axes[::2], f"Standard deviation ({some[0]['model_sd'].attrs['units']})", extend="max")
            _bar(figure, ratio, axes[1::2], "Ratio", extend="both", ticks=[0.5, 0.7, 1, 1.4, 2]).minorticks_off()
            letter(axes)
            yield product + page, figure


def _place(lat: float, lon: float) -> str:
    east = (lon + 180) % 360 - 180
    return f"{abs(lat):.4g}°{'S' if lat < 0 else 'N'}, {abs(east):.4g}°{'W' if east < 0 else 'E'}"


def _count_figure(counts: xr.Dataset) -> Figure:
    figure, places = _sheet(2, 2, 0.9)
    grid, total = grid_of(counts), int(counts.attrs["ensembles"])
    maps = [Map(figure, places[n // 2, n % 2], extent_of(grid)) for n in range(4)]
    for panel, case in zip(maps, ("whole", "early", "late", None), strict=True):
        values = counts["change"] if case is None else counts["count"].sel(case=case)
        low = -total if case is None else 0
        colours = mpl.colormaps["BrBG" if case is None else "YlGnBu"].resampled(total - low + 1)
        mesh = panel.cells(grid, values, cmap=colours, norm=BoundaryNorm(np.arange(low - 0.5, total + 1), colours.N))
        panel.hatch(grid, np.isnan(values), "....", "#999999")
        years = None if case is None else [int(counts[end].sel(case=case)) for end in ("first_year", "last_year")]
        panel.ax.set_title(
            "Late minus early" if years is None else f"{years[0]}-{years[1]}" if years[0] <= years[1] else "No years"
        )
        if case in ("late", None):
            label = "Change in their number" if case is None else f"Adequate ensembles, of {total}"
            _bar(figure, mesh, [panel.ax], label, ticks=mpl.ticker.MaxNLocator(integer=True)).minorticks_off()
    letter(panel.ax for panel in maps)
    return figure


def _sheet(rows: int, columns: int, below: float = 0.7) -> tuple[Figure, Any]:
    figure = Figure(figsize=(WIDTH, rows * _ROW_HEIGHT * (1.8 if columns == 1 else 1) + below))
    return figure, figure.add_gridspec(rows, columns)


def _bar(figure: Figure, mesh: Any, axes: list[Any], label: str, **options: Any) -> Any:
    return figure.colorbar(mesh, ax=axes, location="bottom", label=label, shrink=0.8, aspect=30, pad=0.02, **options)


def _area(result: xr.Dataset, case: str) -> Any:
    return rows_of(result, "areas").set_index("case").loc[case]


def _one_case(data: Data, case: str) -> Pages:
    for product, results in evaluations(data, mapped=True):
        yield from _maps([(result, case) for result in results], product)


def _periods(data: Data, half: int) -> Pages:
    for product, results in evaluations(data, mapped=True, half=half):
        yield from _maps([(result, case) for result in results for case in ("early", "late")], product)


def _maps(shown: list[tuple[xr.Dataset, str]], product: str) -> Pages:
    if not any(_area(*panel)["cells"] for panel in shown):
        raise NotAvailable("no cell has enough observed years in its period")
    for page, some in in_pages(shown, 2 * _ROWS_PER_PAGE):
        columns = min(2, len(some))
        figure, places = _sheet((len(some) + 1) // 2, columns)
        letter([_evaluation_map(figure, places[n // columns, n % columns], *panel).ax for n, panel in enumerate(some)])
        _legend(figure, *some[0])
        yield product + page, figure


def _evaluation_map(figure: Figure, place: Any, result: xr.Dataset, case: str) -> Map:
    grid, area, shares = grid_of(result), _area(result, case), result.sel(case=case)
    panel = Map(figure, place, extent_of(grid))
    above, below, central = (shares[name].to_numpy() for name in ("above", "below", "central"))
    limit = area["outside_threshold"]
    kind = (above >= limit) + 2 * (below >= limit)
    classes = np.where(kind, 2 * kind - 1 + (np.maximum(above, below) >= 2 * limit), 0)
    panel.cells(grid, classes, cmap=ListedColormap(_COLOURS), vmin=-0.5, vmax=6.5)
    strong = central > _darker(area)
    panel.hatch(grid, (central > area["central_threshold"]) & ~strong, "//////", "#888888")
    panel.hatch(grid, strong, "xxxxxx", "#222222")
    panel.hatch(grid, np.isnan(central), "....", "#999999")
    name = f"{short(result.attrs['ensemble'], 22)} ({area['members']:.0f})"
    if area["cells"]:
        scores = (
            f"adequate {area['adequate_area_pct']:.0f}%; a perfect model "
            f"{area['perfect_area_low']:.0f}-{area['perfect_area_high']:.0f}%"
        )
        panel.ax.set_title(f"{name}, {area['first_year']:.0f}-{area['last_year']:.0f}\n{scores}")
    else:
        panel.ax.set_title(f"{name}\ntoo few years in this period")
    return panel


def _darker(area: Any) -> float:
    return (area["central_threshold"] + 100) / 2


def _legend(figure: Figure, result: xr.Dataset, case: str) -> None:
    area = _area(result, case)
    labels = [
        f"{where} ≥ {factor * area['outside_threshold']:g}%"
        for where in ("above", "below", "both")
        for factor in (1, 2)
    ]
    handles = [Patch(facecolor=colour, label=label) for colour, label in zip(_COLOURS[1:], labels, strict=True)]
    hatches = {
        f"central > {area['central_threshold']:g}%": "//////",
        f"central > {_darker(area):g}%": "xxxxxx",
        "left out": "....",
        "adequate": "",
    }
    handles += [
        Patch(facecolor="white", edgecolor="#555555", linewidth=0.4, hatch=hatch, label=label)
        for label, hatch in hatches.items()
    ]
    surfaces = rows_of(result, "summary")["observations"].iloc[0]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=5, title=f"Share of the years of {short(surfaces, 50)}"
    )
