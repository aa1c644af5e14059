"""Every event of one ensemble, each as one data file."""

import numpy as np
import xarray as xr

from climrepro.archive.inputs import Inputs
from climrepro.compound import historical
from climrepro.compound.concurrent import across_regions
from climrepro.compound.context import Context, joined, on_grid
from climrepro.compound.correlation import spearman
from climrepro.compound.counting import in_a_row, together
from climrepro.compound.daily import DailyEvent
from climrepro.compound.future import at_warming_levels
from climrepro.compound.samples import Period, YearlyEvent
from climrepro.compound.settings import CompoundSettings, Driver
from climrepro.compound.storylines import worst_days
from climrepro.compound.warming import first_window, global_temperature
from climrepro.errors import NotAvailable
from climrepro.outputs import Outputs, with_rows


def analyse_ensemble(inputs: Inputs, settings: CompoundSettings, seed: int, threads: int, out: Outputs) -> None:
    if not inputs.entries or inputs.errors:
        out.leave_out(inputs.name, "no event can be made from its files, as listed", inputs.name)
        return
    windows = (
        _windows(inputs, settings, out)
        if any(settings.active_events[name].yearly for name in inputs.facts["events"])
        else {}
    )
    levels = [
        {"ensemble": inputs.name, "level": level, "first_year": first, "last_year": last}
        for level, (first, last) in windows.items()
    ]
    for name in inputs.facts["events"]:
        context = Context(inputs, name, settings.active_events[name], settings, windows, seed, threads, out)
        with context.optional("The analysis"):
            result = _yearly(context) if context.event.yearly else _daily(context)
            kind = "across" if context.event.across else "yearly" if context.event.yearly else "daily"
            about = {
                "kind": kind,
                "title": context.event.title or name,
                "model": inputs.facts["model"],
                "drivers": len(context.event.drivers),
            }
            period = f"{settings.historical[0]}-{settings.historical[1]}"
            out.data(
                context.file,
                with_rows(result, warming_levels=levels).assign_attrs(context.labels | about, historical=period),
            )


def _windows(inputs: Inputs, settings: CompoundSettings, out: Outputs) -> dict[float, Period]:
    windows = {}
    for level in settings.warming_levels:
        try:
            years, temperature = global_temperature(inputs, settings)
            windows[level] = first_window(years, temperature, settings.historical, level - settings.historical_warming)
        except NotAvailable as error:
            out.leave_out(f"The warming level {level:g} K", error, inputs.name)
    return windows


def _describe(driver: Driver) -> str:
    return f"{driver.tail} {driver.variable}"


def _yearly(context: Context) -> xr.Dataset:
    event = context.event
    data = YearlyEvent(context.inputs, event, context.settings.historical)
    if event.across:
        return across_regions(context, data)
    drivers = data.drivers(data.past)
    joint = together(drivers)
    result = historical.frequencies(context, data.grid, data.members, drivers, in_a_row(joint, event.consecutive_years))
    for number, (driver, threshold) in enumerate(zip(event.drivers, data.thresholds, strict=True), start=1):
        result[f"threshold_{number}_{driver.variable}"] = on_grid(
            threshold.values, data.grid, units=data.fields_of(driver)[0].units
        )
    if any(driver.period == "warm season" for driver in event.drivers):
        result["warm_season_first_month"] = on_grid(data.warm_season + 1, data.grid)
    with context.optional("The uncertainty against sample size"):
        curves = {_describe(event.drivers[0]): drivers[0]} | ({"compound": joint} if len(drivers) > 1 else {})
        curves |= {f"{years} years in a row": in_a_row(joint, years) for years in range(2, event.consecutive_years + 1)}
        coupling = None
        if len(drivers) == 2:
            # Positive where the two extremes favour each other.
            x, y = (values.reshape(1, -1, values.shape[2]) for values in data.past)
            coupling = spearman(x, y, detrend=False)[0] * np.prod(
                [1 if d.tail == "high" else -1 for d in event.drivers]
            )
        result = joined(result, historical.against_sample_size(context, data.grid, curves, coupling))
    with context.optional("The future"):
        result = joined(result, at_warming_levels(context, data))
    return result


def _daily(context: Context) -> xr.Dataset:
    event = context.event
    data = DailyEvent(context.inputs, event, context.settings.historical)
    drivers, joint, thresholds = data.counts()
    result = historical.frequencies(context, data.grid, data.members, drivers, joint)
    for number, (fields, threshold) in enumerate(zip(data.fields, thresholds, strict=True), start=1):
        result[f"threshold_{number}_{fields[0].name}"] = on_grid(threshold.values, data.grid, units=fields[0].units)
    with context.optional("The uncertainty against sample size"):
        curves = {_describe(event.drivers[-1]): drivers[-1]} | ({"compound": joint} if len(drivers) > 1 else {})
        result = joined(result, historical.against_sample_size(context, data.grid, curves, None))
    del drivers, joint
    with context.optional("The worst event"):
        result = joined(result, worst_days(context, data))
    return result
