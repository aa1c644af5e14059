"""One key for the several spellings of a model's name."""

import re


def model_key(name: str) -> str:
    """The same for ACCESS1-0 and ACCESS1.0, CESM1-CAM5 and CESM1(CAM5), inmcm4 and INM-CM4."""
    return re.sub(r"[\W_]", "", name.casefold())
