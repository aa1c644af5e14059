"""A figure that keeps its style when it is saved, and shows itself in a notebook."""

import io
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style

from climrepro.plotting.settings import FigureSettings

_MARGIN_INCHES = 0.05


def journal_style(look: FigureSettings) -> AbstractContextManager[None]:
    return matplotlib.style.context([Path(__file__).with_name("journal.mplstyle"), {"font.size": look.font_size}])


class Figure(matplotlib.figure.Figure):
    """Matplotlib's figure, which needs neither pyplot nor the caller's help to look as it does in a run."""

    look = FigureSettings()

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save as Matplotlib does, but by default at the figure's resolution and cut to what is drawn."""
        # Fonts are embedded, and some ticks are made, only now.
        with journal_style(self.look):
            if "bbox_inches" not in options:
                # The layout can push a map's title off the page.
                options = {"bbox_inches": "tight", "pad_inches": _MARGIN_INCHES} | options
            super().savefig(fname, **{"dpi": self.dpi} | options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()
