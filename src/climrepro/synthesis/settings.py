"""The `synthesis` section of the config."""

from pydantic import Field

from climrepro.core.settings import Section


class SynthesisSettings(Section):
    """Results across the papers."""

    min_adequate_pct: float = Field(50, ge=0, le=100)
    """An ensemble counts as adequate in `compound.storyline_region` if this much of the region's area is."""
    hot_percentile: float = Field(83, gt=50, lt=100)
    """A model runs hot if its ECS lies above this percentile of the assessed distribution."""
