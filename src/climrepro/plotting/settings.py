"""The `figures` section of the config."""

from pydantic import Field

from climrepro.core.settings import Section


class FigureSettings(Section):
    """The look of the figures. A change here redraws them and computes nothing."""

    dpi: int = Field(150, ge=30, le=1200)
    """Resolution of the PNG files and of the map layers in the PDF files."""
    font_size: float = Field(8, ge=4, le=14)
    """In points."""
    colours: dict[str, str] = {}
    """For an ensemble, a Matplotlib colour in place of the automatic one."""
