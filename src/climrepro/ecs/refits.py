"""Straight lines from S to TCR and to future warming, refitted to a user's table of models."""

import numpy as np
import pandas as pd

from climrepro.core.errors import DataError
from climrepro.ecs.evidence import Fit

MIN_MODELS = 4


def refit(models: pd.DataFrame, quantities: list[str]) -> tuple[dict[str, Fit], pd.DataFrame]:
    """A fit for each quantity that the table has, and the points behind the fits."""
    held = [name for name in quantities if name in models]
    if "S" not in models or not held:
        raise DataError(f"ecs.models: it needs a column S and at least one of {', '.join(quantities)}.")
    points = models.melt("S", held, "quantity").dropna()
    fits = {}
    for name in held:
        sensitivity, values = points[points["quantity"] == name][["S", "value"]].to_numpy().T
        if values.size < MIN_MODELS or not np.ptp(sensitivity):
            raise DataError(
                f"ecs.models: {name} needs {MIN_MODELS} models of different S. Add rows, or remove the column."
            )
        slope, intercept = np.polyfit(sensitivity, values, 1)
        fits[name] = Fit(
            intercept=intercept, slope=slope, sd=max((values - intercept - slope * sensitivity).std(ddof=2), 0.02)
        )
    return fits, points
