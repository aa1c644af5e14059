"""The `synthetic` section of the config, and the datasets of the default run."""

import glob
from typing import Any

from pydantic import Field

from climrepro.core.settings import Section

MODELS = ("Synthetic-Right", "Synthetic-Hot", "Synthetic-Calm")
OBSERVATIONS = "Synthetic-Observed"


class DemoSettings(Section):
    """The archive that a run without `datasets` makes for itself."""

    members: int = Field(30, ge=3, le=200)
    """Members of the first ensemble. The other two have two thirds as many."""


def demo_sections(results: str) -> dict[str, Any]:
    """What a config without datasets stands for."""
    archive = glob.escape(f"{results}/synthetic")
    return {
        "datasets": {name: {"files": f"{archive}/{name}/*.nc"} for name in (*MODELS, OBSERVATIONS)},
        "ranks": {"ensembles": list(MODELS), "observations": OBSERVATIONS},
        "compound": {"ensembles": list(MODELS)},
    }
