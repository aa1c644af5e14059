"""Drawing an analysis's figures from its data folder, and saving each as PNG and PDF."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure

from climrepro.errors import ConfigError, NotAvailable
from climrepro.outputs import Outputs, derived
from climrepro.paths import atomic
from climrepro.plotting.settings import FigureSettings
from climrepro.plotting.style import RED, Data, plain_log_ticks
from climrepro.provenance import Provenance
from climrepro.registry import FIGURES, Entry

_STAMP_INCHES = 0.2


def draw_analysis(out: Outputs, settings: FigureSettings, ensembles: list[str]) -> list[dict[str, Any]]:
    """Draw whatever the data allow, and describe each figure. `ensembles` fixes the order of the colours."""
    if wrong := [colour for colour in settings.colours.values() if not is_color_like(colour)]:
        raise ConfigError(f"figures.colours: {wrong[0]!r} is no colour. Use a name such as teal, or '#0072B2'.")
    drawn = []
    with mpl.style.context([Path(__file__).with_name("journal.mplstyle"), {"font.size": settings.font_size}]):
        for entry in FIGURES[out.analysis]:
            data = Data(out.results / out.analysis / "data", settings, ensembles)
            try:
                for suffix, figure in getattr(import_module(entry.module), entry.draw.rpartition(".")[2])(data):
                    drawn.append(_save(figure, entry, suffix, data, out))
            except NotAvailable as error:
                out.leave_out(f"The figure {entry.name}", error)
    return drawn


def link_figures(folder: Path, source: Path, figures: list[dict[str, Any]]) -> None:
    """A folder for each entry of the registry with links to its PNG files, which a report can collect."""
    folder.mkdir(parents=True, exist_ok=True)
    for figure in figures:
        link = folder / figure["entry"] / f"{figure['name']}.png"
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(os.path.relpath((source / link.name).resolve(), link.parent.resolve()))


def _save(figure: Figure, entry: Entry, suffix: str, data: Data, out: Outputs) -> dict[str, Any]:
    origin = derived(out.provenance.settings, out.provenance.seed, data.used.values())
    files = [f"{out.analysis}/data/{name}.nc" for name in data.used]
    described = json.dumps(Provenance(origin.settings, origin.seed, files, synthetic=origin.synthetic).attributes())
    if origin.synthetic:
        _stamp(figure)
    name = entry.name + suffix
    plain_log_ticks(figure)
    formats = {
        "png": {"Title": name, "Description": described},
        "pdf": {"Title": name, "Subject": described, "CreationDate": None},
    }
    # The layout is found once, so that both formats are alike. It can push a map's title off the page.
    figure.set_dpi(data.settings.dpi)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    page = figure.get_tightbbox().padded(0.05)
    for extension, metadata in formats.items():
        with atomic(out.path(f"figures/{name}.{extension}")) as temporary:
            figure.savefig(temporary, format=extension, dpi=data.settings.dpi, metadata=metadata, bbox_inches=page)
    return {"name": name, "entry": entry.name, "caption": entry.caption, "data": files, "synthetic": origin.synthetic}


def _stamp(figure: Figure) -> None:
    title = "\n".join(filter(None, ("Made from synthetic data: not the real world", figure.get_suptitle())))
    figure.set_figheight(figure.get_figheight() + _STAMP_INCHES)
    figure.suptitle(title, color=RED, weight="bold")
