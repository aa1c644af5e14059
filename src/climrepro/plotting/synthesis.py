"""The figures across papers, which are our extensions."""

import numpy as np

from climrepro.outputs import rows_of
from climrepro.plotting.ecs_evidence import DENSITY, FEEDBACK, LIKELIHOOD, S_LABEL
from climrepro.plotting.style import BLUE, GREEN, GREY, ORANGE, PALETTE, RED, Data, Pages, letter, panels, short

_OURS = "Our extension"


def sensitivity_axis(data: Data) -> Pages:
    result = data["sensitivity_axis"]
    models = rows_of(result, "models")
    judged = models[models["verdict"] != ""].drop_duplicates("rank_ensemble").sort_values("ECS")
    groups = list(models.groupby("ensemble", sort=False))
    count = len(groups) + len(judged)
    figure, ((top,), (bottom,)) = panels(2, 1, 1.2 + 0.14 * count, sharex=True, height_ratios=[1.8, 0.4 + 0.28 * count])
    top.plot(result["S"], result["density"], color="black")
    top.set(ylabel=DENSITY, ylim=(0, None), title="The assessed distribution of S, with its 66% and 90% ranges")
    for y, (_, frame) in enumerate(groups):
        bottom.plot(frame["ECS"], y + (np.arange(len(frame)) % 5 - 2) * 0.11, "o", color=PALETTE[y % len(PALETTE)])
    for y, row in enumerate(judged.itertuples(), start=len(groups)):
        passes = row.verdict == "adequate"
        bottom.plot(row.ECS, y, "o" if passes else "X", color=GREEN if passes else RED, markersize=6)
        bottom.annotate(row.verdict, (row.ECS, y), (6, 0), textcoords="offset points", va="center", size="small")
    bottom.set_yticks(
        range(count), [short(name, 22) for name in [*(name for name, _ in groups), *judged["rank_ensemble"]]]
    )
    bottom.set(xlabel="Climate sensitivity (K)", xlim=(1, max(7.5, models["ECS"].max() + 2)), ylim=(count - 0.5, -0.5))
    bottom.set_title("Models' ECS" + (", and the verdicts on their large ensembles" if len(judged) else ""))
    for ax in (top, bottom):
        for low, high in (("p05", "p95"), ("p17", "p83")):
            ax.axvspan(result.attrs[low], result.attrs[high], color=GREY, alpha=0.12, linewidth=0)
    letter([top, bottom])
    figure.suptitle(_OURS)
    yield "", figure


def rebuilt_constraints(data: Data) -> Pages:
    result = data["rebuilt_constraints"]
    figure, ((left, right),) = panels(1, 2, 3.2)
    for row, colour in zip(rows_of(result, "cases").itertuples(), ("black", GREY, *PALETTE), strict=False):
        case = result.sel(case=row.case)
        left.plot(result["feedback"], case["likelihood"], color=colour)
        right.plot(
            result["S"],
            case["density"],
            color=colour,
            label=f"{short(row.case)}: {row.p50:.2f} ({row.p17:.2f}-{row.p83:.2f}) K",
        )
    left.set(xlabel=FEEDBACK, ylabel=LIKELIHOOD, xlim=(-3, 0), ylim=(0, 1.05), title="Emergent constraints")
    right.set(xlabel=S_LABEL, ylabel=DENSITY, xlim=(1, 7), ylim=(0, None), title="With all other evidence")
    figure.legend(loc="outside lower center", ncols=2, title="Median and 66% range")
    letter([left, right])
    figure.suptitle(_OURS)
    yield "", figure


def adequate_projections(data: Data) -> Pages:
    rows, adequacy = (data.rows("adequate_projections", name) for name in ("projections", "adequacy"))
    figure, ((left, middle, right),) = panels(1, 3, 2.9)
    left.barh(
        [short(name, 16) for name in adequacy["ensemble"]],
        adequacy["adequate_area_pct"].fillna(0),
        0.6,
        color=GREY,
    )
    left.set(xlabel="Adequate area (%)", xlim=(0, 100), title="In the region")
    left.invert_yaxis()
    for (selection, frame), offset, colour in zip(
        rows.groupby("selection", sort=False), (-0.17, 0.17), (BLUE, ORANGE), strict=True
    ):
        x = np.arange(len(frame)) + offset
        middle.errorbar(
            x,
            100 * frame["mean_frequency"],
            100 * frame["u_md"],
            fmt="o",
            color=colour,
            markersize=5,
            label=f"{selection} ensembles",
        )
        right.bar(x, frame["model_share_pct"], 0.32, color=colour)
    for ax in (middle, right):
        ax.set_xticks(range(len(frame)), [f"{row.level:g} K\n{short(row.event, 9)}" for row in frame.itertuples()])
        ax.set_xlim(-0.6, len(frame) - 0.4)
    middle.set(ylabel="Frequency ± model spread (%)", title="Projection")
    right.set(ylabel="Share of model differences (%)", ylim=(0, 100), title="Uncertainty")
    figure.legend(loc="outside lower center", ncols=2)
    letter([left, middle, right])
    figure.suptitle(_OURS)
    yield "", figure
