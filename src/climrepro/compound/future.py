"""An event at the warming levels: its frequency (for Fig. 6) and the drivers' correlation (Fig. 4)."""

import numpy as np
import xarray as xr

from climrepro.arrays import Array
from climrepro.compound.context import Context, border, on_grid, region_name, regional_mean, several
from climrepro.compound.correlation import spearman
from climrepro.compound.samples import Period, YearlyEvent
from climrepro.compound.storylines import export
from climrepro.compound.uncertainty import member_at
from climrepro.errors import NotAvailable
from climrepro.outputs import with_rows


def reachable(context: Context, data: YearlyEvent) -> dict[float, Period]:
    windows = {level: window for level, window in context.windows.items() if window[1] <= data.last_year}
    for level in context.windows.keys() - windows.keys():
        context.out.leave_out(
            f"{context.name} at {level:g} K", f"its variables end in {data.last_year}", context.inputs.name
        )
    return windows


def at_warming_levels(context: Context, data: YearlyEvent) -> xr.Dataset:
    windows = reachable(context, data)
    if not windows:
        raise NotAvailable("the ensemble reaches no warming level")
    result, frequencies = xr.Dataset(), []
    for level, window in windows.items():
        samples = data.samples(window)
        frequencies.append(data.counts(samples).frequency())
        if level == context.settings.warming_levels[0] and len(samples) > 1:
            with context.optional("The change in correlation"):
                result = _correlation_change(context, data, samples, level)
            with context.optional("The storyline members"):
                _export_storylines(context, data, frequencies[-1], window)
    return result.assign(future_frequency=on_grid(np.array(frequencies), data.grid, "level", "member")).assign_coords(
        level=list(windows)
    )


def _correlation_change(context: Context, data: YearlyEvent, future: list[Array], level: float) -> xr.Dataset:
    several(len(data.members))
    region = context.settings.correlation_region
    change = spearman(future[0], future[1]) - spearman(data.past[0], data.past[1])
    spread = 2 * change.std(axis=0, ddof=1)
    result = xr.Dataset(
        {
            "correlation_change": on_grid(change.mean(axis=0), data.grid),
            "correlation_uncertainty": on_grid(spread, data.grid),
        },
        attrs={"correlation_level": level},
    )
    with context.optional("The members that span the change in correlation"):
        regional = regional_mean(change, data.grid, region)
        chosen = [member_at(regional, percentile) for percentile in (5, 95)]
        row = context.labels | {"level": level, "region": region_name(region), "mean_change": regional.mean()}
        row |= {"twice_sd": 2 * regional.std(ddof=1), "p05": regional[chosen[0]], "p95": regional[chosen[1]]}
        row |= {"p05_member": data.members[chosen[0]], "p95_member": data.members[chosen[1]]}
        extremes = on_grid(change[chosen], data.grid, "percentile")
        result = with_rows(
            result.assign({"correlation_members": extremes} | border("correlation_region", region)), correlation=[row]
        )
    return result


def _export_storylines(context: Context, data: YearlyEvent, frequency: Array, window: Period) -> None:
    several(len(data.members))
    regional = regional_mean(frequency, data.grid, context.settings.storyline_region)
    for label, member in (("low", int(regional.argmin())), ("high", int(regional.argmax()))):
        fields = [data.fields_of(driver)[member] for driver in context.event.drivers]
        export(context, label, [(field, field.steps_in(window)) for field in fields])
