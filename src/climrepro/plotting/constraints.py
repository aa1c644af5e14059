"""The figures of the emergent constraints."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from climrepro.constraints.settings import PAPER_CONSTRAINTS
from climrepro.errors import NotAvailable
from climrepro.outputs import rows_of
from climrepro.paths import slug
from climrepro.plotting.style import BLUE, GREY, RED, Data, Pages, in_pages, letter, panels, short, wrapped

# Likely ranges in K; docs/constraints.md gives the sources.
ASSESSED = {
    "Charney\n1979": (1.5, 4.5),
    "FAR\n1990": (1.5, 4.5),
    "SAR\n1995": (1.5, 4.5),
    "TAR\n2001": (1.5, 4.5),
    "AR4\n2007": (2.0, 4.5),
    "AR5\n2013": (1.5, 4.5),
    "AR6\n2021": (2.5, 4.0),
}


def assessed_ranges(data: Data) -> Pages:
    models = data.rows("constraints", "models").dropna(subset="ECS")
    if not len(models):
        raise NotAvailable("no model has an ECS")
    figure, ((ax,),) = panels(1, 1, 3.6)
    lows, highs = np.array(list(ASSESSED.values())).T
    ax.bar(range(len(ASSESSED)), highs - lows, 0.45, bottom=lows, color="#9db8cc")
    ticks: dict[float, str] = dict(enumerate(ASSESSED))
    for number, (name, frame) in enumerate(models.groupby("ensemble", sort=False)):
        centre = len(ASSESSED) + 0.7 + 2 * number
        ticks[centre] = f"{short(name, 14)}\n{_sources(frame)}"
        ordered = frame.sort_values("ECS")
        _numbers(
            ax,
            centre + (np.arange(len(frame)) % 6 - 2.5) * 0.27 * (len(frame) > 3),
            ordered["ECS"],
            ordered,
            data.colour(name),
        )
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set(ylabel="ECS (K)", ylim=(0, max(6, models["ECS"].max() + 0.4)), xlim=(-0.6, max(ticks) + 1.1))
    yield "", figure


def bri_cox_lip(data: Data) -> Pages:
    yield "", _relationships(data, ["BRI", "COX", "LIP"])


def shd_shl_shs(data: Data) -> Pages:
    yield "", _relationships(data, ["SHD", "SHL", "SHS"])


def su_tih_tii(data: Data) -> Pages:
    yield "", _relationships(data, ["SU", "TIH", "TII"])


def vol_zha(data: Data) -> Pages:
    yield "", _relationships(data, ["VOL", "ZHA"])


def own(data: Data) -> Pages:
    fits = data.rows("constraints", "fits")
    for page, names in in_pages([name for name in fits["constraint"].unique() if name not in PAPER_CONSTRAINTS], 3):
        yield page, _relationships(data, names)


def zha_subsets(data: Data) -> Pages:
    result = data["zha_subsets"]
    models, observed = rows_of(result, "models"), rows_of(result, "observations").iloc[0]
    figure, ((ax,),) = panels(1, 1, 3.6, 5)
    for (index, fit), colour, original in zip(
        rows_of(result, "fits").iterrows(), (BLUE, RED), (True, False), strict=True
    ):
        _line(ax, result, index, fit, colour)
        own_models = models[models["original"] == original]
        ax.plot(own_models["ZHA"], own_models["ECS"], "o", color=colour, markersize=4)
    _observed(ax, observed)
    figure.legend(loc="outside lower center")
    yield "", figure


def combined(data: Data) -> Pages:
    fits, together = (data.rows("constraints", name) for name in ("fits", "combined"))
    if not len(fits):
        raise NotAvailable("no constraint could be fitted")
    rows = pd.concat([fits, together.assign(constraint="Combined")])
    names, ensembles = list(rows["constraint"].unique()), list(rows["ensemble"].unique())
    figure, ((ax,),) = panels(1, 1, 1 + 0.13 * len(names) * (1 + len(ensembles) / 2), 5)
    for number, ensemble in enumerate(ensembles):
        own_rows = rows[rows["ensemble"] == ensemble]
        y = own_rows["constraint"].map(names.index) + 0.6 * ((number + 0.5) / len(ensembles) - 0.5)
        ax.hlines(y, own_rows["low"], own_rows["high"], color=data.colour(ensemble))
        ax.plot(own_rows["best"], y, "o", color=data.colour(ensemble), markersize=4, label=short(ensemble))
    ax.set_yticks(range(len(names)), list(map(short, names)))
    ax.set(xlabel="Constrained ECS (K)", ylim=(len(names) - 0.4, -0.6))
    figure.legend(loc="outside upper center", ncols=3)
    yield "", figure


def out_of_sample(data: Data) -> Pages:
    tests = data.rows("constraints", "out_of_sample")
    if not len(tests):
        raise NotAvailable("it needs two ensembles")
    names = list(tests["constraint"].unique())
    figure, ((left, right),) = panels(1, 2, 1.2 + 0.2 * len(names), sharey=True)
    for number, ((fitted, tested), frame) in enumerate(tests.groupby(["fitted_on", "tested_on"], sort=False)):
        style: dict[str, Any] = {
            "color": data.colour(fitted),
            "marker": "osD^v<"[number % 6],
            "linestyle": "",
            "markersize": 4,
        }
        left.plot(
            frame["skill"], frame["constraint"].map(names.index), label=f"{short(fitted)} to {short(tested)}", **style
        )
        right.plot(frame["coverage_66_pct"], frame["constraint"].map(names.index), **style)
    for ax, ideal in ((left, 0), (right, 66)):
        ax.axvline(ideal, color=GREY, linewidth=0.7)
        ax.grid(axis="y", linewidth=0.3)
    left.set_yticks(range(len(names)), list(map(short, names)))
    left.set(xlabel="Skill: 1 - MSE / MSE of the training mean", ylim=(len(names) - 0.4, -0.6))
    right.set(xlabel="Models within the 66% range (%)", xlim=(0, 102))
    letter([left, right])
    figure.legend(loc="outside upper center", ncols=2)
    yield "", figure


def gregory(data: Data) -> Pages:
    for file in data["measured"]["file"].to_numpy():
        result = data[str(file)]
        for page, some in in_pages(list(rows_of(result, "gregory").iterrows()), 24):
            columns = min(4, len(some))
            figure, axes = panels(
                -(-len(some) // columns), columns, 1.55, 1 + 1.55 * max(columns, 2), sharex=True, sharey=True
            )
            for ax, (index, fit) in zip(axes.flat, some, strict=False):
                ax.plot(
                    result["warming"][index],
                    result["imbalance"][index],
                    ".",
                    color=data.colour(fit["ensemble"]),
                    markersize=2,
                )
                ax.plot([0, 2 * fit["ECS"]], [fit["forcing_4xCO2"], 0], color="black", linewidth=0.7)
                ax.set_title(short(fit["model"], 17))
                numbers = f"ECS {fit['ECS']:.2f} K\nF {fit['forcing_4xCO2']:.2f}\nλ {fit['feedback']:.2f}"
                ax.text(1, 1, numbers, transform=ax.transAxes, ha="right", va="top", size="small")
            for ax in axes.flat[len(some) :]:
                ax.set_axis_off()
            letter(axes.flat[: len(some)])
            figure.supxlabel("Warming (K)", size="medium")
            figure.supylabel("Net flux (W m⁻²)", size="medium")
            yield f"_{slug(result.attrs['ensemble'])}{page}", figure
            data.used = {key: value for key, value in data.used.items() if key in ("measured", file)}


def _sources(models: pd.DataFrame) -> str:
    return ", ".join(models["source"].unique())


def _numbers(ax: Axes, x: Any, y: Any, models: pd.DataFrame, colour: str) -> None:
    """Models as their numbers; computed ones among published ones are boxed."""
    mixed = models["source"].nunique() > 1
    for left, up, index, source in zip(x, y, models["index"], models["source"], strict=True):
        box = (
            {"boxstyle": "square,pad=0.15", "facecolor": "none", "linewidth": 0.5}
            if mixed and source == "computed"
            else None
        )
        ax.text(left, up, str(index), color=colour, ha="center", va="center", size="x-small", bbox=box, in_layout=False)
    ax.plot(x, y, " ")


def _line(ax: Axes, result: xr.Dataset, index: Any, fit: pd.Series, colour: str) -> None:
    x, y, error = (result[f"line_{name}"][index].to_numpy() for name in ("x", "ecs", "error"))
    p = f"p = {fit['p']:.4f}" if fit["p"] >= 1e-4 else "p < 0.0001"
    ax.plot(
        x,
        y,
        color=colour,
        label=f"{short(fit['ensemble'], 22)} ({fit['models']}, {fit['model_values']}): R² = {fit['r2']:.2f}, {p}",
    )
    ax.fill_between(x, y - error, y + error, color=colour, alpha=0.15, linewidth=0)
    ax.axhline(fit["best"], color=colour, linestyle="--", linewidth=0.7)
    ax.set_xlim(x[0], x[-1])


def _observed(ax: Axes, observed: pd.Series) -> None:
    ax.axvspan(
        observed["observed"] - observed["observed_sd"],
        observed["observed"] + observed["observed_sd"],
        color=GREY,
        alpha=0.18,
        linewidth=0,
    )
    ax.axvline(observed["observed"], color="black", linestyle="--", linewidth=0.7)
    units = f" ({observed['units']})" if observed["units"] not in ("", "1") else ""
    ax.set(xlabel=wrapped(f"{observed['title']}{units}", 60), ylabel="ECS (K)")


def _relationships(data: Data, names: list[str]) -> Any:
    result = data["constraints"]
    fits, models, observations = (rows_of(result, name) for name in ("fits", "models", "observations"))
    names = [name for name in names if name in fits["constraint"].to_numpy()]
    if not names:
        raise NotAvailable("none of its constraints could be fitted")
    figure, axes = panels(len(names), 2, 2.7, width_ratios=[1.45, 1])
    top = max(8, models["ECS"].max() + 1)
    for name, (left, right) in zip(names, axes, strict=True):
        own_fits = fits[fits["constraint"] == name]
        for index, fit in own_fits.iterrows():
            colour = data.colour(fit["ensemble"])
            used = models[models["ensemble"] == fit["ensemble"]].dropna(subset=["ECS", name])
            _line(left, result, index, fit, colour)
            _numbers(left, used[name], used["ECS"], used, colour)
            left.plot(
                fit["mean_x"],
                fit["mean_ecs"],
                "o",
                color=colour,
                markersize=6,
                markeredgecolor="black",
                markeredgewidth=0.5,
            )
            right.hist(used["ECS"], np.arange(0, top + 0.5, 0.5), density=True, color=colour, alpha=0.25)
            right.plot(
                result["ecs"],
                result["density"][index],
                color=colour,
                label=f"{short(fit['ensemble'], 16)}: {fit['best']:.2f} ± {fit['half_width']:.2f} K",
            )
        _observed(left, observations.set_index("constraint").loc[name])
        for ax in (left, right):
            low, high = ax.get_ylim()
            ax.set_ylim(low, high + (0.03 + 0.085 * len(own_fits)) * (high - low))
            ax.legend(loc="upper left", borderaxespad=0.1, frameon=True, edgecolor="none", framealpha=0.85)
        left.set_title(short(name))
        right.set(xlabel="ECS (K)", ylabel="Probability density (K⁻¹)", xlim=(0, top))
    letter(axes.T.flat)
    return figure
