"""The table of models and the table of observed values, each with the source of every row."""

import numpy as np
import pandas as pd

from climrepro import published
from climrepro.constraints.own import all_predictors, read_values
from climrepro.constraints.settings import ConstraintsSettings, Observed
from climrepro.errors import DataError
from climrepro.modelnames import model_key
from climrepro.outputs import Outputs


def model_table(computed: pd.DataFrame, settings: ConstraintsSettings, out: Outputs) -> pd.DataFrame:
    """A row is wholly computed or wholly published; a computed model takes the place of its published row."""
    quantities = ["ECS", *all_predictors(settings.own)]
    printed = pd.DataFrame(published.models()).replace("", np.nan).assign(source="published")
    printed = printed[printed["ensemble"].isin(settings.published_ensembles())]
    frames = [printed]
    if len(computed):
        joined = computed["ensemble"].isin(list(settings.add_to))
        computed = computed.assign(source="computed", ensemble=computed["ensemble"].replace(settings.add_to))
        taken = set(zip(computed["ensemble"][joined], computed["model"][joined].map(model_key), strict=True))
        keep = [(e, model_key(m)) not in taken for e, m in zip(printed["ensemble"], printed["model"], strict=True)]
        clashes = {name: f"{name} (computed)" for name in settings.published_ensembles()}
        computed.loc[~joined, "ensemble"] = computed.loc[~joined, "ensemble"].replace(clashes)
        frames = [printed[np.array(keep, dtype=bool)], computed]
    table = pd.concat(frames, ignore_index=True).reindex(columns=["ensemble", "model", *quantities, "source", "index"])
    table[[*quantities, "index"]] = table[[*quantities, "index"]].astype(float)
    unnumbered = table["index"].isna()
    table.loc[unnumbered, "index"] = np.nan_to_num(table["index"].max()) + 1 + np.arange(unnumbered.sum())
    for name, own in settings.own.items():
        if own.table:
            table[name] = _own_column(table, own.table, name, out)
    return table.astype({"index": int})


def _own_column(table: pd.DataFrame, path: str, name: str, out: Outputs) -> list[float]:
    values = read_values(path)
    keys = [
        (ensemble.casefold(), model_key(model))
        for ensemble, model in zip(table["ensemble"], table["model"], strict=True)
    ]
    used = [key if key in values else ("", key[1]) for key in keys]
    if not values.keys() & set(used):
        raise DataError(f"{path}: none of its models is in this run's ensembles. Spell them as in tables/models.csv.")
    for key in sorted(values.keys() - set(used)):
        out.leave_out(name, f"{values[key][0]} of {path} is in no ensemble", model=values[key][0])
    out.provenance.inputs.append(path)
    return [values[key][1] if key in values else np.nan for key in used]


def observed_table(measured: dict[str, float], settings: ConstraintsSettings) -> pd.DataFrame:
    rows = []
    for name, predictor in all_predictors(settings.own).items():
        printed = published.observations().get(name, {})
        given = settings.observed.get(name) or (settings.own[name].observed if name in settings.own else Observed())
        fallback = (
            settings.own[name].observed if name in settings.own else Observed(value=printed["x0"], sd=printed["sigma"])
        )
        if given.value is not None:
            value, source = given.value, "config"
        elif name in measured:
            value, source = measured[name], "computed from " + ", ".join(settings.observations[name])
        else:
            value, source = (fallback.value or 0.0, f"published ({printed['dataset']})" if printed else "config")
        sd = fallback.sd if given.sd is None else given.sd
        rows.append(
            {
                "constraint": name,
                "title": predictor.title,
                "units": predictor.units,
                "observed": value,
                "observed_sd": sd,
                "observed_source": source,
            }
        )
    return pd.DataFrame(rows)
