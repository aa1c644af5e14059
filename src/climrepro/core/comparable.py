"""Results may be combined only if they were made in the same way."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import xarray as xr

from climrepro.core.errors import DataError


def require_same_settings(results: Sequence[xr.Dataset], relevant: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """`relevant` picks, from the settings of a result, those that must agree."""
    made = [(result.attrs["ensemble"], relevant(json.loads(result.attrs["settings"]))) for result in results]
    for name, settings in made[1:]:
        for key, first in made[0][1].items():
            if settings.get(key) != first:
                raise DataError(
                    f"The results of {made[0][0]} and {name} differ in `{key}` ({first}; {settings.get(key)}), so "
                    "they cannot be combined. Make them with the same settings."
                )
