"""Sample sizes for compound events: Figs. 2 and 3."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Circle, Rectangle

from climrepro.plotting.figure import Figure
from climrepro.plotting.style import (
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    PURPLE,
    RED,
    WIDTH,
    Datasets,
    figure_of,
    letter,
    panels,
    several,
    short,
)

_COUPLING = {"strong coupling": "--", "weak coupling": ":"}


@figure_of("A result of `compound.sample_size` or `compound.analyse`, or a list of them.", "relative_uncertainty")
def sample_size(results: Datasets) -> Figure:
    """Draw the relative uncertainty of each event's frequency against the years in a member (Fig. 2)."""
    results = several(results)
    figure, (axes,) = panels(1, len(results), 2.6, min(WIDTH, 1 + 2.7 * len(results)))
    for ax, result in zip(axes, results, strict=True):
        colours = iter((ORANGE, GREEN, PURPLE, *PALETTE))
        for name, curve in zip(result["curve"].to_numpy(), result["relative_uncertainty"], strict=True):
            colour = GREEN if name in _COUPLING else next(colours)
            ax.plot(result["sample_years"], curve, _COUPLING.get(name, "-"), color=colour, label=name)
        title = f"{short(result.attrs['title'], 26)}\n{short(result.attrs['ensemble'], 26)}"
        ax.set(title=title, xlabel="Sample size (years)", ylim=(0, 1.15 * ax.get_ylim()[1]))
        ax.legend(loc="upper right")
    axes[0].set_ylabel("Relative uncertainty")
    letter(axes)
    return figure


@figure_of("A result of `compound.attribution`.", "harder_than_both")
def attribution(sizes: xr.Dataset) -> Figure:
    """Draw the samples needed to attribute a change in an extreme of two drivers (Fig. 3)."""
    figure, ((left, middle, right),) = panels(1, 3, 2.6, 1.25 * WIDTH, width_ratios=[1, 1.05, 1.05])
    _sketch(left, sizes.attrs["threshold"])
    nearest = sizes.isel(correlation=np.abs(sizes["correlation"].to_numpy()).argmin())
    trends = sizes["trend_x"].to_numpy()
    middle.set_facecolor("#cccccc")
    norm = LogNorm(10, sizes.attrs["max_sample_size"])
    mesh = middle.pcolormesh(trends, trends, nearest["compound"].T, norm=norm, cmap="YlGnBu", rasterized=True)
    figure.colorbar(
        mesh, ax=middle, label="Sample size", extend="min", ticks=[10, 30, 100, 300, 1000, 3000]
    ).minorticks_off()
    x, y = np.nonzero(nearest["harder_than_both"].to_numpy())
    middle.plot(trends[x], trends[y], ".", color="black", markersize=1.5)
    middle.plot(1, 1, "o", color=ORANGE, markersize=6, markeredgecolor="black", markeredgewidth=0.5)
    middle.set(
        xlabel="Trend in X (σ)", ylabel="Trend in Y (σ)", title=f"Compound, ρ = {nearest['correlation'].item():g}"
    )
    right.plot(trends, sizes["univariate"], color=ORANGE, label="univariate")
    for number, correlation in enumerate(sizes["correlation"].to_numpy()):
        values = np.diag(sizes["compound"].sel(correlation=correlation))
        right.plot(
            trends, values, (":", "-", "--", "-.")[number % 4], color=GREEN, label=f"compound, ρ = {correlation:g}"
        )
    right.set(xlabel="Trend in both drivers (σ)", ylabel="Sample size", yscale="log", title="Equal trends")
    right.legend()
    letter([left, middle, right])
    return figure


def _sketch(ax: Axes, threshold: float) -> None:
    ax.add_patch(Rectangle((threshold, threshold), 5, 5, color=GREY, alpha=0.25, linewidth=0))
    for centre, colour, label in ((0, GREEN, "reference"), (1, RED, "with trends of 1 σ")):
        for radius in (0.7, 1.4, 2.1):
            ax.add_patch(Circle((centre, centre), radius, fill=False, color=colour, linewidth=0.9))
        ax.plot([], [], color=colour, label=label)
    ax.text(3.9, 3.9, "compound\nevents", ha="right", va="top", size="small")
    ax.set(xlim=(-3.3, 4), ylim=(-3.6, 4), aspect="equal", xlabel="X (σ)", ylabel="Y (σ)", title="Two drivers")
    ax.legend(loc="lower left", borderaxespad=0)
