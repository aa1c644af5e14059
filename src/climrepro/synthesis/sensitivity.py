"""Each model on one axis: its ECS, its place in the assessed distribution, and its rank verdict."""

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.errors import NotAvailable
from climrepro.modelnames import model_key
from climrepro.outputs import Outputs, Written, derived, rows_of, with_rows
from climrepro.provenance import SYNTHETIC
from climrepro.synthesis.assessed import assessed
from climrepro.synthesis.settings import SynthesisSettings

_VERDICT = ["verdict", "p_value", "response_ratio"]


def models_on_one_axis(written: Written, settings: SynthesisSettings, out: Outputs) -> None:
    posterior, constraints = (written.dataset("ecs/data/posterior"), written.dataset("constraints/data/constraints"))
    if SYNTHETIC in constraints.attrs:
        raise NotAvailable("the models are synthetic, and the assessment is real")
    sources = [posterior, constraints]
    models = rows_of(constraints, "models").dropna(subset="ECS")[["ensemble", "model", "ECS", "source"]]
    try:
        sources.append(ranks := written.dataset("ranks/data/summary"))
        if SYNTHETIC in ranks.attrs:
            sources.pop()
            raise NotAvailable("the ensembles are synthetic, and the other models are real")
        models = _with_verdicts(models, ranks)
    except NotAvailable as error:
        out.leave_out("Rank verdicts on the sensitivity axis", error)
        models = models.assign(rank_ensemble="", verdict="", p_value=np.nan, response_ratio=np.nan)
    if not len(models):
        raise NotAvailable("no model has an ECS")
    distribution = assessed(posterior)
    # A Gregory regression over 150 years estimates the effective sensitivity, so S is its like.
    models["assessed_percentile"] = 100 * (1 - distribution.exceedance(models["ECS"].tolist()))
    models["hot"] = (models["assessed_percentile"] > settings.hot_percentile).astype(int)
    provenance = derived(out.provenance.settings, out.provenance.seed, sources)
    out.table("models", models.assign(extension="ours, in none of the papers"), provenance)
    answer = _hot_against_failing(models)
    if len(answer):
        out.table("hot_models", answer, provenance)
    curve = xr.Dataset({"density": posterior["density"].sel(case="Baseline", drop=True)})
    limits = dict(zip(("p05", "p17", "p83", "p95"), distribution.percentile([5, 17, 83, 95]), strict=True))
    out.data("sensitivity_axis", with_rows(curve, models=models, hot_models=answer).assign_attrs(limits), provenance)


def _with_verdicts(models: pd.DataFrame, ranks: xr.Dataset) -> pd.DataFrame:
    """Join by model name. An ensemble that is in no table of models comes with the ECS that ranks knows."""
    first = str(ranks["product"].data[0])
    summary = rows_of(ranks, "summary").query("observations == @first", local_dict={"first": first})
    judged = (
        rows_of(ranks, "panels")
        .merge(summary, on=["ensemble", "observations"])
        .rename(columns={"ensemble": "rank_ensemble"})
    )
    keys = models["model"].map(model_key)
    own_model = judged["model"].map(model_key)
    judged["key"] = own_model.where(own_model.isin(keys), judged["rank_ensemble"].map(model_key))
    joined = models.assign(key=keys).merge(judged[["key", "rank_ensemble", *_VERDICT]], "left", "key")
    others = judged[~judged["key"].isin(keys) & judged["ecs"].notna()]
    added = others.assign(
        ensemble="Large ensembles", model=others["rank_ensemble"], ECS=others["ecs"], source="known to ranks"
    )
    whole = pd.concat([joined, added[joined.columns]], ignore_index=True) if len(added) else joined
    return whole.drop(columns="key").fillna({"verdict": "", "rank_ensemble": ""})


def _hot_against_failing(models: pd.DataFrame) -> pd.DataFrame:
    tested = models[(models["verdict"] != "") & ~models["verdict"].str.startswith("too few")].drop_duplicates(
        "rank_ensemble"
    )
    return pd.DataFrame(
        {
            "runs_hot": "yes" if hot else "no",
            "ensembles": len(group),
            "adequate": (group["verdict"] == "adequate").sum(),
            "response_too_strong": group["verdict"].str.contains("too strong").sum(),
            "mean_response_ratio": group["response_ratio"].mean(),
            "names": "; ".join(group["rank_ensemble"]),
        }
        for hot, group in tested.groupby("hot")
    )
