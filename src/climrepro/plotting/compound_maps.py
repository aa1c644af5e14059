"""The maps of the compound events: Figs. 1, 4 and 6."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from climrepro.errors import NotAvailable
from climrepro.outputs import rows_of
from climrepro.paths import slug
from climrepro.plotting.maps import Map, around, extent_of, grid_of
from climrepro.plotting.style import WIDTH, Data, Pages, in_pages, letter, short

RISK = "YlOrBr"


def first_of_each_event(data: Data, variable: str, reason: str) -> list[xr.Dataset]:
    """For each event, the result of the first ensemble that has `variable`."""
    results = {}
    for row in data.rows("summary", "index").itertuples():
        if row.event not in results:
            if variable in data[row.file]:
                results[row.event] = data[row.file]
            else:
                del data.used[row.file]
    if not results:
        raise NotAvailable(reason)
    return list(results.values())


def suffixes(results: list[xr.Dataset]) -> list[str]:
    return ["", *(f"_{slug(result.attrs['event'])}" for result in results[1:])]


def frequencies(data: Data) -> Pages:
    for page, results in in_pages(
        first_of_each_event(data, "mean_frequency", "no event of one place could be made"), 3
    ):
        rows = 3 if any("low_member" in result.attrs and "lat_bnds" in result for result in results) else 1
        width = min(1.45 * WIDTH, 1.2 + 3.6 * len(results))
        figure = Figure(figsize=(width, 0.9 + 2.2 * rows))
        places = figure.add_gridspec(rows, len(results))
        columns = [
            (_mapped if "lat_bnds" in result else _at_points)(figure, places, n, result)
            for n, result in enumerate(results)
        ]
        letter(column[row] for row in range(rows) for column in columns if row < len(column))
        yield page, figure


def correlation_change(data: Data) -> Pages:
    results = _gridded(
        first_of_each_event(
            data,
            "correlation_change",
            "it needs an event of two drivers, in several members that reach the first warming level",
        )
    )
    for suffix, result in zip(suffixes(results), results, strict=True):
        grid, with_members = grid_of(result), "correlation_members" in result
        figure = Figure(figsize=(WIDTH, 5.6 if with_members else 3))
        places = figure.add_gridspec(1 + with_members, 2)
        maps = [Map(figure, places[n // 2, n % 2], extent_of(grid)) for n in range(2 + 2 * with_members)]
        bar(
            figure,
            maps[0].cells(grid, result["correlation_change"], cmap="RdBu_r", vmin=-0.3, vmax=0.3),
            maps[:1],
            "Change in correlation",
            "both",
        )
        bar(
            figure,
            maps[1].cells(grid, result["correlation_uncertainty"], cmap="viridis", vmin=0, vmax=0.8),
            maps[1:2],
            "Twice the standard deviation",
            "max",
        )
        titles = ["Ensemble mean", "Internal variability"]
        if with_members:
            row = rows_of(result, "correlation").iloc[0]
            titles += [f"{int(key[1:])}th percentile: {short(row[f'{key}_member'], 18)}" for key in ("p05", "p95")]
            for panel, values in zip(maps[2:], result["correlation_members"], strict=True):
                mesh = panel.cells(grid, values, cmap="RdBu_r", vmin=-0.8, vmax=0.8)
                panel.outline(result["correlation_region"].to_numpy())
            bar(figure, mesh, maps[2:], "Change in correlation", "both", shrink=0.4)
        for panel, title in zip(maps, titles, strict=True):
            panel.ax.set_title(title)
        letter(panel.ax for panel in maps)
        figure.suptitle(
            f"{short(result.attrs['title'], 40)} at {result.attrs['correlation_level']:g} K: "
            f"{short(result.attrs['ensemble'])}"
        )
        yield suffix, figure


def partition(data: Data) -> Pages:
    results = _partitions(data)
    for suffix, result in zip(suffixes(results), results, strict=True):
        levels, mapped = result.sizes["level"], "lat_bnds" in result
        figure = Figure(figsize=(WIDTH, (2.7 if mapped else 0.4) + 2.3 * levels))
        parts: Any = figure.subfigures(2, 1, height_ratios=[2.7, 2.3 * levels]) if mapped else (None, figure)
        top, bottom = parts
        axes = _share_maps(top, result, ["model_share"]) if top else []
        places = bottom.add_gridspec(levels, 3 if mapped else 1)
        for number in range(levels):
            axes += _level_row(data, bottom, places, number, result)
        letter(axes)
        figure.suptitle(short(result.attrs["title"], 60))
        yield suffix, figure


def partition_corrected(data: Data) -> Pages:
    results = _gridded(_partitions(data))
    for suffix, result in zip(suffixes(results), results, strict=True):
        figure = Figure(figsize=(WIDTH, 5))
        letter(_share_maps(figure, result, ["model_share", "model_share_corrected"]))
        figure.suptitle(short(result.attrs["title"], 60))
        yield suffix, figure


def bar(
    figure: Any, mesh: Any, maps: list[Map], label: str, extend: str = "neither", shrink: float = 0.8, **options: Any
) -> None:
    options = {"location": "bottom", "aspect": 28, "pad": 0.03} | options
    figure.colorbar(mesh, ax=[panel.ax for panel in maps], label=label, extend=extend, shrink=shrink, **options)


def _gridded(results: list[xr.Dataset]) -> list[xr.Dataset]:
    if gridded := [result for result in results if "lat_bnds" in result]:
        return gridded
    raise NotAvailable("it is a map, and the data are not gridded")


def _partitions(data: Data) -> list[xr.Dataset]:
    return first_of_each_event(
        data, "model_share", "it needs two ensembles of several members that reach a warming level"
    )


def _heading(result: xr.Dataset) -> str:
    return f"{short(result.attrs['title'], 34)}\n{short(result.attrs['ensemble'], 22)}, {result.attrs['historical']}"


def _mapped(figure: Figure, places: Any, column: int, result: xr.Dataset) -> list[Any]:
    grid = grid_of(result)
    fields = {_heading(result): result["mean_frequency"]}
    for percentile, key in ((5, "low_member"), (95, "high_member")):
        if key in result.attrs:
            member = result.sel(member=result.attrs[key])
            fields[
                f"{percentile}th: {short(result.attrs[key], 14)}, {100 * member['regional_frequency'].item():.2g}% "
                "in the region"
            ] = member["frequency"]
    top = 100 * max(float(values.quantile(0.98)) for values in fields.values()) or 1
    maps = [Map(figure, places[row, column], extent_of(grid)) for row in range(len(fields))]
    for panel, (title, values) in zip(maps, fields.items(), strict=True):
        mesh = panel.cells(grid, 100 * values, cmap=RISK, vmin=0, vmax=top)
        panel.outline(result["region"].to_numpy())
        panel.ax.set_title(title)
    maps[0].hatch(grid, result["rarer_than_independent"], ".....")
    bar(figure, mesh, maps, "Frequency (%)", "max")
    return [panel.ax for panel in maps]


def _at_points(figure: Figure, places: Any, column: int, result: xr.Dataset) -> list[Any]:
    ax = figure.add_subplot(places[:, column])
    names = [short(name, 16) for name in result["location"].to_numpy()[:25]] if "location" in result else ["series"]
    members, mean, independent = (
        100 * result[key].to_numpy() for key in ("frequency", "mean_frequency", "independent_frequency")
    )
    y = np.arange(len(names))
    ax.barh(y, np.ravel(mean)[: y.size], color="#f2b661", label="ensemble mean")
    ax.plot(members.reshape(len(members), -1)[:, : y.size].T, y, ".", color="#555555", markersize=2)
    ax.plot(np.ravel(independent)[: y.size], y, "|", color="black", markersize=10, label="independent drivers")
    ax.set_yticks(y, names)
    ax.set(title=_heading(result), xlabel="Frequency (%)", ylim=(y.size - 0.4, -1.3))
    ax.legend(loc="upper right", ncols=2)
    return [ax]


def _share_maps(figure: Any, result: xr.Dataset, names: list[str]) -> list[Any]:
    grid, maps = grid_of(result), []
    places = figure.add_gridspec(len(names), result.sizes["level"])
    for row, name in enumerate(names):
        for column, level in enumerate(result["level"].to_numpy()):
            maps.append(panel := Map(figure, places[row, column], extent_of(grid)))
            mesh = panel.cells(grid, result[name].sel(level=level), cmap="PuOr_r", vmin=0, vmax=100)
            panel.ax.set_title(f"{level:g} K" + (", sampling noise removed" if name.endswith("corrected") else ""))
    bar(figure, mesh, maps, "Share of model differences in the uncertainty (%)", shrink=0.5)
    return [panel.ax for panel in maps]


def _level_row(data: Data, figure: Any, places: Any, number: int, result: xr.Dataset) -> list[Any]:
    row, members = rows_of(result, "partition").iloc[number], rows_of(result, "regional")
    ax = figure.add_subplot(places[number, 0])
    groups = list(members[members["level"] == row["level"]].groupby("ensemble", sort=False))
    for y, (name, frame) in enumerate(groups):
        ax.plot(
            100 * frame["frequency"],
            y + np.linspace(-0.2, 0.2, len(frame)),
            ".",
            color=data.colour(name),
            markersize=2.5,
        )
        ax.plot(
            100 * frame["ensemble_mean"].iloc[0],
            y,
            "o",
            color=data.colour(name),
            markersize=6,
            markeredgecolor="black",
            markeredgewidth=0.5,
        )
    ax.set_yticks(range(len(groups)), [short(name, 16) for name, _ in groups])
    ax.set(
        title=f"{row['level']:g} K: {short(row['region'], 18)}", xlabel="Frequency (%)", ylim=(len(groups) - 0.5, -0.5)
    )
    if "lat_bnds" not in result:
        return [ax]
    # As in the paper: members span the first level, and models the later ones.
    origin = "model" if number else "member"
    stories, border, grid = (
        100 * result["storyline"].isel(level=number).sel(origin=origin),
        result["region"].to_numpy(),
        grid_of(result),
    )
    maps = [Map(figure, places[number, column], around(border, 15) or extent_of(grid)) for column in (1, 2)]
    for panel, risk in zip(maps, ("lowest", "highest"), strict=True):
        mesh = panel.cells(grid, stories.sel(risk=risk), cmap=RISK, vmin=0, vmax=float(stories.quantile(0.99)) or 1)
        panel.outline(border)
        owner = "" if number else f"{short(row['storyline_ensemble'], 20)}\n"
        panel.ax.set_title(f"{risk.capitalize()} {origin}\n{owner}{short(row[f'{risk}_{origin}'], 20)}")
    bar(figure, mesh, maps, "Frequency (%)", "max", location="right", aspect=18)
    return [ax, *(panel.ax for panel in maps)]
