"""Events across regions: how many are hit at once (Fig. 5), the worst year (Fig. 7d), and the vine test (Fig. 8)."""

import numpy as np
import xarray as xr
from scipy.special import stdtr

from climrepro.arrays import Array
from climrepro.compound.context import Context, border, joined, several
from climrepro.compound.counting import regions_at_once
from climrepro.compound.future import reachable
from climrepro.compound.samples import YearlyEvent
from climrepro.compound.storylines import SCOPES, export, worst_of
from climrepro.errors import NotAvailable
from climrepro.outputs import with_rows

RANGE = (2.5, 97.5)
MIN_VINE_YEARS = 10
_DIMS = ("statistic", "regions_hit")


def across_regions(context: Context, data: YearlyEvent) -> xr.Dataset:
    past = regions_at_once(data.counts(data.past))
    if np.isnan(past).any():
        raise NotAvailable("some region has too few distinct values for its percentile")
    result = xr.Dataset(
        {
            "probability": (("member", "regions_hit"), past),
            "historical": (_DIMS, _summary(past)),
            **border("regions", *context.event.across.values()),
        },
        {
            "member": data.members,
            "regions_hit": np.arange(past.shape[1]),
            "statistic": ["mean", "low", "high"],
            "region": list(data.regions),
        },
    )
    with context.optional("The projected change"):
        result = joined(result, _change(context, data, past))
    with context.optional("The worst year"):
        result = joined(result, _worst_year(context, data))
    with context.optional("The vine copula test"):
        result = joined(result, _vine_test(context, data, past))
    columns = {
        f"{name}_{statistic}": result[name].sel(statistic=statistic).to_numpy()
        for name in ("historical", "future", "change", "chance_change")
        if name in result
        for statistic in ("mean", "low", "high")
    } | {name: result[name].to_numpy() for name in ("change_p", "level") if name in result}
    rows = [
        context.labels | {"regions_hit": n} | {k: np.broadcast_to(v, past.shape[1])[n] for k, v in columns.items()}
        for n in range(past.shape[1])
    ]
    return with_rows(result, concurrent=rows)


def _summary(values: Array) -> Array:
    return np.vstack([values.mean(axis=0), np.percentile(values, RANGE, axis=0)])


def _change(context: Context, data: YearlyEvent, past: Array) -> xr.Dataset:
    level = context.settings.warming_levels[0]
    window = reachable(context, data).get(level)
    if window is None:
        raise NotAvailable(f"the ensemble does not reach {level:g} K")
    several(len(past))
    future = regions_at_once(data.counts(data.samples(window)))
    change = future - past
    # Every ordered pair of different members shows what chance alone does between two such periods.
    by_chance = (past[:, None] - past)[~np.eye(len(past), dtype=bool)]
    error = change.std(axis=0, ddof=1) / np.sqrt(len(past))
    p = 2 * stdtr(len(past) - 1, -np.abs(change.mean(axis=0)) / np.maximum(error, 1e-300))
    summaries = {"future": future, "change": change, "chance_change": by_chance}
    return xr.Dataset(
        {name: (_DIMS, _summary(values)) for name, values in summaries.items()}
        | {"change_p": ("regions_hit", p), "level": ((), level)}
    )


def _single_driver(context: Context, data: YearlyEvent) -> tuple[Array, int]:
    if len(data.past) > 1 or context.event.consecutive_years > 1:
        raise NotAvailable("it is defined for one driver in one year")
    return data.past[0], 1 if context.event.drivers[0].tail == "high" else -1


def _worst_year(context: Context, data: YearlyEvent) -> xr.Dataset:
    values, sign = _single_driver(context, data)
    worst = worst_of(list(values), np.full(values.shape[2], sign))
    anomalies = 100 * (values / np.nanmean(values, axis=(0, 1)) - 1)
    rows = []
    for scope, (member, step) in zip(SCOPES, worst, strict=True):
        described = ", ".join(
            f"{name} {value:+.1f}%" for name, value in zip(data.regions, anomalies[member, step], strict=True)
        )
        rows.append(
            context.labels
            | {
                "scope": scope,
                "member": data.members[member],
                "date": str(data.historical[0] + step),
                "values": described,
            }
        )
    field, year = data.fields_of(context.event.drivers[0])[worst[-1][0]], data.historical[0] + worst[-1][1]
    export(context, "worst", [(field, field.steps_in((year, year)))])
    stored = {"worst_anomaly": (("scope", "region"), [anomalies[place] for place in worst], {"units": "%"})}
    return with_rows(xr.Dataset(stored, {"scope": list(SCOPES)}, {"variable": field.name}), storylines=rows)


def _vine_test(context: Context, data: YearlyEvent, past: Array) -> xr.Dataset:
    from climrepro.compound.vine import bootstrap  # pyvinecopulib is slow to import

    values, sign = _single_driver(context, data)
    several(len(values))
    truth, summaries, rows = past.mean(axis=0), [], []
    for member in range(min(context.settings.vine_members, len(values))):
        record = values[member][~np.isnan(values[member]).any(axis=1)].astype(float)
        if len(record) < MIN_VINE_YEARS:
            raise NotAvailable(f"a member has {len(record)} years, and {MIN_VINE_YEARS} are needed")
        rng = context.rng(f"vine {data.members[member]}")
        refits = bootstrap(
            -sign * record, -sign * data.thresholds[0].values, context.settings.vine_refits, rng, context.threads
        )
        summaries.append(_summary(refits))
        for hit, (mean, low, high) in enumerate(summaries[-1].T):
            about = {
                "observations": data.members[member],
                "refits": len(refits),
                "regions_hit": hit,
                "observed": past[member, hit],
            }
            rows.append(
                context.labels
                | about
                | {
                    "model_mean": mean,
                    "model_low": low,
                    "model_high": high,
                    "truth": truth[hit],
                    "covers_truth": int(low <= truth[hit] <= high),
                }
            )
    return with_rows(xr.Dataset({"vine": (("observed_member", *_DIMS), summaries)}), vine_test=rows)
