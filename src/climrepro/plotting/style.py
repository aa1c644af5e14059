"""What all figures share: sizes, colours, panel letters and access to an analysis's data."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from climrepro.errors import NotAvailable
from climrepro.outputs import load_data, rows_of
from climrepro.plotting.settings import FigureSettings

WIDTH = 7.2
# Okabe and Ito's colours, then some of Paul Tol's: all distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, "#332288", "#999933", "#882255", "#44AA99")
GREY = "#777777"

# A drawing function yields each page with a suffix for its file name.
Pages = Iterator[tuple[str, Figure]]


@dataclass
class Data:
    """An analysis's data folder. It remembers which files a figure has used."""

    folder: Path
    settings: FigureSettings
    ensembles: list[str]
    used: dict[str, xr.Dataset] = field(default_factory=dict)

    def __getitem__(self, name: str) -> xr.Dataset:
        if name not in self.used:
            if not (self.folder / f"{name}.nc").is_file():
                raise NotAvailable("the data of this run do not allow it")
            self.used[name] = load_data(self.folder / f"{name}.nc")
        return self.used[name]

    def rows(self, name: str, table: str) -> pd.DataFrame:
        return rows_of(self[name], table)

    def colour(self, ensemble: str) -> str:
        """One colour for an ensemble in every figure of a run."""
        if ensemble not in self.ensembles:
            self.ensembles.append(ensemble)
        return self.settings.colours.get(ensemble, PALETTE[self.ensembles.index(ensemble) % len(PALETTE)])


def panels(rows: int, columns: int, height: float, width: float = WIDTH, **options: Any) -> tuple[Figure, Any]:
    """A figure with a two-dimensional array of axes; `height` is that of one row."""
    figure = Figure(figsize=(width, rows * height + 0.3))
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def plain_log_ticks(figure: Figure) -> None:
    """Mathtext is off so that users' names stay text, and the default labels of a log axis would show its source."""
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis) if axis.get_scale() == "log"):
        axis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())


def letter(axes: Iterable[Axes]) -> None:
    """Put a panel letter before each title."""
    letters = ("".join(word) for length in count(1) for word in product(ascii_lowercase, repeat=length))
    for ax, mark in zip(axes, letters, strict=False):
        ax.set_title(f"({mark}) {ax.get_title('left')}".rstrip())


def short(name: object, width: int = 30) -> str:
    text = str(name)
    return text if len(text) <= width else f"{text[: width - 1]}…"


def wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(text, width))


def in_pages(items: list[Any], size: int) -> Iterator[tuple[str, list[Any]]]:
    """Items in pages, each with its suffix: none for the first, then _2, _3 ..."""
    for number, start in enumerate(range(0, len(items), size), start=1):
        yield ("" if number == 1 else f"_{number}"), items[start : start + size]
