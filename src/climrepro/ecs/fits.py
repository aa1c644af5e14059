"""Straight lines from S to TCR and to future warming, refitted to a user's table of models."""

import numpy as np
import pandas as pd

from climrepro.ecs.evidence import Fit
from climrepro.errors import DataError
from climrepro.textio import read_table

MIN_MODELS = 4


def refit(path: str, quantities: list[str]) -> tuple[dict[str, Fit], pd.DataFrame]:
    """A fit for each quantity that the table has, and the points behind the fits."""
    table = read_table(path, ("model",))
    plain = [heading.casefold().replace(".", "").replace(" ", "") for heading in table.header]
    column = table.find("S", "ECS")
    if column is None or not set(quantities) & set(plain):
        raise DataError(f"{path}: it needs a column S and at least one of {', '.join(quantities)}.")
    sensitivity, models = np.array(table.numbers(column)), np.array(table.texts(table.find("model") or 0))
    fits, points = {}, []
    for name in (name for name in quantities if name in plain):
        values = np.array(table.numbers(plain.index(name)))
        both = ~np.isnan(sensitivity + values)
        if both.sum() < MIN_MODELS or not np.ptp(sensitivity[both]):
            raise DataError(f"{path}: {name} needs {MIN_MODELS} models of different S. Add rows, or remove the column.")
        slope, intercept = np.polyfit(sensitivity[both], values[both], 1)
        residuals = values[both] - intercept - slope * sensitivity[both]
        fits[name] = Fit(intercept=intercept, slope=slope, sd=max(residuals.std(ddof=2), 0.02))
        points.append(
            pd.DataFrame({"quantity": name, "model": models[both], "S": sensitivity[both], "value": values[both]})
        )
    return fits, pd.concat(points, ignore_index=True)
