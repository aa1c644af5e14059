"""The worst day of an event in a region (Fig. 7), and storylines as NetCDF for impact models."""

from typing import Any

import numpy as np
import xarray as xr

from climrepro.archive.cache import Field
from climrepro.archive.steps import TIME_UNITS, label
from climrepro.arrays import Array
from climrepro.compound.context import Context, border, joined, region_name
from climrepro.compound.copula import most_extreme
from climrepro.compound.daily import DailyEvent
from climrepro.compound.needs import role
from climrepro.compound.samples import region_weights
from climrepro.errors import NotAvailable
from climrepro.grids.grid import area_mean
from climrepro.outputs import with_rows

SCOPES = ("first member", "all members")
_MAP_MARGIN = 10


def worst_of(points: list[Array], signs: Array) -> list[tuple[int, int]]:
    """(member, step) of the most extreme point of the first member, and of all; each array is (step, dimension)."""
    owners = np.concatenate([np.full(len(own), member) for member, own in enumerate(points)])
    steps = np.concatenate([np.arange(len(own)) for own in points])
    pooled = np.concatenate(points) * signs
    found = []
    for chosen in (owners == 0, owners >= 0):
        usable = np.flatnonzero(chosen & ~np.isnan(pooled).any(axis=1))
        if not usable.size:
            raise NotAvailable("no step has a value for every driver")
        at = usable[most_extreme(pooled[usable])]
        found.append((int(owners[at]), int(steps[at])))
    return found


def worst_days(context: Context, data: DailyEvent) -> xr.Dataset:
    event, grid = context.event, data.grid
    months = event.storyline_months or event.drivers[0].months
    weights = region_weights(grid, event.region).reshape(grid.shape or (1,))
    inside = np.flatnonzero(weights.reshape(len(weights), -1).any(axis=1))
    if not inside.size:
        raise NotAvailable(f"the data have no cell in the region {region_name(event.region)}")
    means = [
        np.column_stack(
            [_regional_series(data, field, weights, slice(inside[0], inside[-1] + 1), months) for field in fields]
        )
        for fields in zip(*data.fields, strict=True)
    ]
    worst = worst_of(means, np.array([1 if driver.tail == "high" else -1 for driver in event.drivers]))
    rows, days = [], []
    for scope, (member, step) in zip(SCOPES, worst, strict=True):
        fields = [same_driver[member] for same_driver in data.fields]
        key = fields[0].axis.keys[data.steps(fields[0], months)[step]]
        day = [(field, _step_at(field, key)) for field in [*fields, *_pressure(context, data, member)]]
        days.append(day)
        values = ", ".join(
            f"{f.name} = {value:.4g} {f.units}" for f, value in zip(fields, means[member][step], strict=True)
        )
        rows.append(
            context.labels
            | {
                "scope": scope,
                "member": data.members[member],
                "date": label(fields[0].axis.step, key),
                "values": values,
            }
        )
    export(context, "worst", days[-1])
    result = xr.Dataset(
        {
            "regional_values": (("sample", "driver"), np.concatenate(means).astype(np.float32)),
            "worst_values": (("scope", "driver"), [means[member][step] for member, step in worst]),
            "driver_units": ("driver", [fields[0].units for fields in data.fields]),
        },
        {"scope": list(SCOPES), "driver": [driver.variable for driver in event.drivers]},
        {"first_member_samples": len(means[0])},
    )
    if grid.kind == "regular":
        result = joined(result, _maps(context, data, days, inside, months))
    return with_rows(result, storylines=rows)


def export(context: Context, suffix: str, pieces: list[tuple[Field, slice]]) -> None:
    """One member's fields over some steps, each on its own time axis if those differ."""
    first, steps = pieces[0]
    variables: dict[str, Any] = {}
    for field, own in pieces:
        same = field.axis.step == first.axis.step and np.array_equal(field.axis.keys[own], first.axis.keys[steps])
        time = "time" if same else f"time_{field.name}"
        described = {"units": TIME_UNITS, "calendar": field.axis.calendar, "standard_name": "time"}
        variables[time] = (time, field.axis.bounds[own].mean(axis=1), described)
        variables[field.name] = ((time, *field.grid.dims), field.read(own), {"units": field.units})
    about = context.labels | {"member": first.attributes["member"]}
    context.out.data(f"storyline_{context.file}_{suffix}", xr.Dataset(variables, first.grid.coordinates(), about))


def _regional_series(data: DailyEvent, field: Field, weights: Array, rows: slice, months: tuple[int, ...]) -> Array:
    total, area = 0.0, 0.0
    for band in data.bands(rows):
        values, own = data.read(field, band, months), weights[band].ravel()
        share = ~np.isnan(values) @ own
        total, area = total + np.nan_to_num(area_mean(values, own)) * share, area + share
    return total / np.where(np.asarray(area) > 0, area, np.nan)


def _step_at(field: Field, key: int) -> slice:
    at = int(np.searchsorted(field.axis.keys, key))
    return slice(at, at + 1)


def _pressure(context: Context, data: DailyEvent, member: int) -> list[Field]:
    name = role("psl", "day")
    if data.fields[0][0].axis.step != "day" or data.members[member] not in context.inputs.members(name):
        return []
    field = context.inputs.fields(name)[context.inputs.members(name).index(data.members[member])]
    return [field] if field.grid.matches(data.grid) else []


def _maps(
    context: Context, data: DailyEvent, days: list[list[tuple[Field, slice]]], inside: Array, months: tuple[int, ...]
) -> xr.Dataset:
    """The worst days' fields around the region, and where they pass the local return level."""
    lat, drivers = data.grid.lat, context.event.drivers
    near = np.flatnonzero((lat >= lat[inside[0]] - _MAP_MARGIN) & (lat <= lat[inside[-1]] + _MAP_MARGIN))
    rows = slice(int(near[0]), int(near[-1]) + 1)
    per_year = data.steps(data.fields[0][0], months).size / (data.historical[1] - data.historical[0] + 1)
    rarity = min(50, 100 / (context.settings.return_period * per_year))
    levels = [
        np.concatenate(
            [
                data.threshold(n, band, 100 - rarity if d.tail == "high" else rarity, months).values
                for band in data.bands(rows)
            ]
        )
        for n, d in enumerate(drivers)
    ]
    fields = np.array([[field.read(step, rows)[0] for field, step in day[: len(drivers)]] for day in days])
    limits = np.reshape(levels, fields.shape[1:])
    high = np.array([driver.tail == "high" for driver in drivers])[:, None, None]
    dims = ("scope", "driver", "map_lat", "lon")
    result = xr.Dataset(
        {
            "worst_fields": (dims, fields),
            "return_level": (dims[1:], limits),
            "beyond_return_level": (dims, np.where(high, fields > limits, fields < limits).astype(np.int8)),
            **border("region", context.event.region),
        },
        {"map_lat": lat[rows]},
        {"return_period": context.settings.return_period},
    )
    if all(len(day) > len(drivers) for day in days):
        result["worst_pressure"] = (
            ("scope", "map_lat", "lon"),
            [day[-1][0].read(day[-1][1], rows)[0] for day in days],
            {"units": "Pa"},
        )
    return result
