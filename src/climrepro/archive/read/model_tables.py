"""Users' tables with a row for each model: a predictor's values, or S beside TCR and future warming."""

import pandas as pd

from climrepro.archive.read.text import Table, read_table
from climrepro.core.errors import ConfigError, DataError
from climrepro.core.names import model_key


def read_predictor(path: str) -> pd.DataFrame:
    """The columns `model`, `x` and `ensemble`, which is empty where the row holds for any."""
    table = read_table(path, ("model",))
    model, ensemble = table.find("model") or 0, table.find("ensemble")
    others = [column for column in range(len(table.header)) if column not in (model, ensemble)]
    column = others[0] if len(others) == 1 else table.find("x")
    if column is None:
        raise ConfigError(f"{path}: name the column of the predictor `x`.")
    ensembles = [""] * len(table.rows) if ensemble is None else table.texts(ensemble)
    _require_distinct_models(table, ensembles, "Keep one row, or add a column `ensemble`.")
    return pd.DataFrame({"ensemble": ensembles, "model": table.texts(model), "x": table.numbers(column)})


def read_sensitivities(path: str, quantities: list[str]) -> pd.DataFrame:
    """The columns `model`, `S`, and those of the `quantities` that the table has."""
    table = read_table(path, ("model",))
    plain = [heading.casefold().replace(".", "").replace(" ", "") for heading in table.header]
    column = table.find("S", "ECS")
    if column is None or not set(quantities) & set(plain):
        raise DataError(f"{path}: it needs a column S and at least one of {', '.join(quantities)}.")
    _require_distinct_models(table, [""] * len(table.rows), "Keep one row.")
    held = {name: table.numbers(plain.index(name)) for name in quantities if name in plain}
    return pd.DataFrame({"model": table.texts(table.find("model") or 0), "S": table.numbers(column), **held})


def _require_distinct_models(table: Table, ensembles: list[str], remedy: str) -> None:
    seen = set()
    for row, (name, within) in enumerate(zip(table.texts(table.find("model") or 0), ensembles, strict=True)):
        if not model_key(name):
            raise table.fault(row, "the model's name is missing. Add it, or remove the row.")
        if (key := (within.casefold(), model_key(name))) in seen:
            raise table.fault(row, f"{name} is listed twice. {remedy}")
        seen.add(key)
