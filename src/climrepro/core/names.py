"""Names made from other things: hashes, safe file names, and one key for the spellings of a model."""

import hashlib
import json
import re
from typing import Any


def digest(*values: Any) -> str:
    """A short, stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def slug(name: str) -> str:
    """The name itself where it is safe as a file name, else a safe form that stays unique."""
    safe = re.sub(r"[^A-Za-z0-9_.+-]+", "-", name).strip(".-")[:80]
    return name if safe == name and name else f"{safe or 'unnamed'}-{digest(name)[:6]}"


def model_key(name: str) -> str:
    """The same for ACCESS1-0 and ACCESS1.0, CESM1-CAM5 and CESM1(CAM5), inmcm4 and INM-CM4."""
    return re.sub(r"[\W_]", "", name.casefold())
