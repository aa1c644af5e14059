"""Streaming a member's raw files through the checks into cache files, in bounded memory."""

import itertools
import json
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import reduce
from pathlib import Path

import numpy as np

from climrepro.archive.find.catalogue import Part
from climrepro.archive.find.listing import is_unchanged
from climrepro.archive.find.tasks import Task
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.constants import CONSTANT_FILLS, Constants
from climrepro.archive.read.header import blaming
from climrepro.archive.read.record import Record, open_part
from climrepro.archive.read.source import Volume
from climrepro.archive.reduce.cache import CacheWriter
from climrepro.archive.reduce.levels import needed_levels, pressures
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError, MachineError
from climrepro.core.files import atomic
from climrepro.core.grids.pressure import at_levels, low_cloud
from climrepro.core.grids.spatial import averages_curvilinear, spatial_choices, spatial_step
from climrepro.core.notes import Note
from climrepro.core.provenance import SYNTHETIC, Provenance
from climrepro.core.quantities import SOIL_MOISTURE, variable_attributes
from climrepro.core.settings import season_name
from climrepro.core.time.axis import Axis, label
from climrepro.core.time.means import LongerSteps

# Blocks of this many values stay in the processor's cache from reading to regridding.
BLOCK_VALUES = 450_000
# A change of the annual mean at the splice this many times the usual one is a step, not weather.
MAX_SPLICE_JUMP = 10


class _Product:
    """One request's way from blocks of checked values to its cache file."""

    def __init__(self, task: Task, record: Record, path: Path, compress: bool) -> None:
        self.task, request = task, task.request
        years = record.axis.years
        self.used = (request.step == "fixed") | ((years >= request.years[0]) & (years <= request.years[1]))
        if not self.used.any():
            raise DataError(f"it holds nothing of {request.years[0]}-{request.years[1]}. Change the years.")
        if record.first.season and request.step != "month":
            raise DataError(
                f"it holds means of {season_name(record.first.season)}, not of whole years. Use monthly files."
            )
        self._taken = 0
        self._time = LongerSteps(
            Axis(record.axis.step, record.axis.keys[self.used], record.axis.calendar), request.step
        )
        self._space, grid = spatial_step(
            record.grid, request, lambda: _areas(task, record), task.reading.partial_coverage
        )
        self.level_range, levels = _levels(task, record)
        room = record.stored_bytes(request.years) * (
            self.level_range[1] - self.level_range[0] if self.level_range else 1
        )
        self.writer = CacheWriter(path, request.variable, self._time.axis, grid, levels, room if compress else math.inf)
        self.may_have_constants = request.variable in CONSTANT_FILLS and bool(record.grid.shape) and not request.levels
        self.constant: Array = np.array(False)
        self.masked_share: Array | None = None

    def wants(self, block: slice) -> bool:
        return bool(self.used[block].any())

    def add(self, block: slice, values: Array, pressure: Array | None, complete: bool) -> None:
        if not (used := self.used[block]).all():
            values = values[used]
            pressure = pressure[used] if pressure is not None and pressure.ndim > 1 else pressure
        if self.constant.any():
            values, complete = np.where(self.constant, np.nan, values), False
        wanted = self.task.request.levels
        if pressure is not None and wanted != "all":
            complete = complete and pressure.ndim == 1
            if wanted is None:
                values = values[:, 0]
            elif isinstance(wanted, str):
                values, complete = low_cloud(values, pressure), False
            else:
                values = at_levels(values, pressure, wanted)
        if self.may_have_constants and not self._taken:
            self.masked_share = self._space(np.isnan(values[:1]).astype(float), True)[0]
        self.writer.append(self._time.add(self._taken, self._space(values, complete)))
        self._taken += len(values)


def ingest(tasks: list[Task], paths: list[Path], compress: bool = True) -> None:
    """Make the cache files of tasks that share a member and a variable, reading the raw steps for all at once."""
    parts = list(dict.fromkeys(part for task in tasks for part in task.parts))
    with ExitStack() as stack:
        records = _records(tasks, parts, stack)
        record = records[0]
        if any(
            not other.grid.matches(record.grid) or other.axis.keys.size != record.axis.keys.size for other in records
        ):
            terms = sorted({part.stored for part in parts})
            raise DataError(f"{record.who}: the terms {terms} differ in grid or dates, so they cannot be added.")
        products = []
        with blaming(record.first.path):
            for task, path in zip(tasks, paths, strict=True):
                products.append(_Product(task, record, stack.enter_context(atomic(path)), compress))
                stack.callback(products[-1].writer.close)
        for each, task in itertools.product(records, tasks):
            each.expect(task.request)
        _find_constants(records, [product for product in products if product.may_have_constants])
        _stream(records, products)
        if changed := [part.path for part in parts if not is_unchanged(*part[:3])]:
            raise MachineError(changed[0], "used", "it has changed since the run began")
        for product in products:
            request = product.task.request
            described = variable_attributes(request.variable, record.units, record.anomaly)
            if request.levels == "low cloud":
                described["long_name"] = "cloud cover below 700 hPa"
            product.writer.finish(described, _attributes(product, records), product.masked_share)


def chunks_of(task: Task) -> Volume:
    """The stored bytes of each chunk that a task takes from stores and remote files."""
    with ExitStack() as stack:
        records = _records([task], task.parts, stack)
        return {chunk: size for record in records for chunk, size in record.expect(task.request).items()}


def _records(tasks: list[Task], parts: list[Part], stack: ExitStack) -> list[Record]:
    """One for each term of a sum."""
    terms = sorted({part.stored for part in parts}) if parts[0].terms > 1 else [None]
    years = [task.request.years for task in tasks]
    return [
        stack.enter_context(closing(Record(tasks[0], [p for p in parts if term in (None, p.stored)], years)))
        for term in terms
    ]


def _blocks(record: Record, levels: slice | None) -> Iterator[slice]:
    depth = levels.stop - levels.start if levels else 1
    count = max(1, BLOCK_VALUES // (depth * math.prod(record.grid.shape)))
    return (slice(start, start + count) for start in range(0, record.axis.keys.size, count))


def _find_constants(records: list[Record], products: list[_Product]) -> None:
    """Soil can rest at its floor for years. So where the start of a file has constants, all steps are looked at."""
    keys, levels = records[0].axis.keys, _level_span(products)
    present, followed = records[0].has(keys), {}
    for product in products:
        cleaners = [cleaner for each in records for cleaner in each.cleaners(keys[product.used & present], levels)]
        if any(cleaner.may_hold_constants for cleaner in cleaners):
            followed[product] = Constants(product.task.request.variable, [cleaner.packing for cleaner in cleaners])
    for block in _blocks(records[0], levels):
        if active := [product for product in followed if product.wants(block)]:
            values = _read(records, keys[block], present[block], levels)[0]
            for product in active:
                followed[product].add(values[product.used[block]])
    for product, constants in followed.items():
        product.constant = constants.cells()


def _stream(records: list[Record], products: list[_Product]) -> None:
    record = records[0]
    axis, column = record.axis, record.first.vertical
    widest = _level_span(products)
    for each in records:
        each.check_copies(widest)
    present = record.has(axis.keys)
    soil = products[0].task.request.variable in SOIL_MOISTURE and record.splice is not None
    means, constant = [], reduce(np.logical_or, (product.constant for product in products))
    for block in _blocks(record, widest):
        active = [product for product in products if product.wants(block)]
        levels = _level_span(active)
        values, complete = _read(records, axis.keys[block], present[block], levels)
        pressure = None
        if column and levels:
            pressure = pressures(column, levels, record.surface(axis.keys[block]) if column.surface else None)
        if soil:
            means.append(np.nanmean(np.where(constant, np.nan, values).reshape(len(values), -1), axis=1))
        with blaming(record.first.path):
            for product in active:
                product.add(block, values, pressure, complete)
    if soil:
        _check_splice(record, np.concatenate(means))


def _read(records: list[Record], keys: Array, present: Array, levels: slice | None) -> tuple[Array, bool]:
    if present.all():
        terms = [record.read(keys, levels) for record in records]
        return sum((values for values, _ in terms[1:]), terms[0][0]), all(complete for _, complete in terms)
    column = (levels.stop - levels.start,) if levels else ()
    values = np.full((keys.size, *column, *records[0].grid.shape), np.nan)
    if present.any():
        values[present] = _read(records, keys[present], present[present], levels)[0]
    return values, False


def _level_span(products: list[_Product]) -> slice | None:
    ranges = [product.level_range for product in products if product.level_range]
    return slice(min(first for first, _ in ranges), max(stop for _, stop in ranges)) if ranges else None


def _levels(task: Task, record: Record) -> tuple[tuple[int, int] | None, Array | None]:
    """The range of stored levels to read, and the pressures of the result."""
    column, wanted, variable = record.first.vertical, task.request.levels, task.request.variable
    if wanted is None:
        if column and column.constant.size > 1:
            raise DataError(f"{variable} has {column.constant.size} levels where one field is needed. Select one.")
        return (0, 1) if column else None, None
    if column is None or (wanted == "all" and column.surface):
        raise DataError(f"{variable} is not on pressure levels, which are needed. Get the files that are.")
    result = column.constant if wanted == "all" else None if isinstance(wanted, str) else np.array(wanted, float)
    return needed_levels(column, wanted, task.request.observed), result


def _areas(task: Task, record: Record) -> Array | None:
    if task.areas is None:
        return None
    source = open_part(task.areas, Vocabulary(task.reading, task.products))
    with closing(source):
        areas = source.read(0, 1, None)[0] if source.grid.matches(record.grid) else None
    return None if areas is None else np.nan_to_num(source.encoding.values(areas))


def _check_splice(record: Record, means: Array) -> None:
    years, index = np.unique(record.axis.years, return_inverse=True)
    changes = np.abs(np.diff(np.bincount(index, means) / np.bincount(index)))
    at = years[1:] == ((record.splice or 0) + 6) // 12
    if at.any() and changes.size >= 10 and changes[at][0] > MAX_SPLICE_JUMP * np.quantile(changes[~at], 0.75) > 0:
        raise DataError(
            f"{record.who}: soil moisture jumps by {changes[at][0]:.3g} {record.units} where the scenario begins "
            f"({label('month', record.splice or 0)}), far beyond its yearly changes. Exclude the member or model."
        )


def _attributes(product: _Product, records: list[Record]) -> dict[str, object]:
    task, record = product.task, records[0]
    paths = {part.path for part in task.parts}
    who = ("", task.model, task.member, task.request.variable, record.first.path)
    choices = [Note("chosen", choice, *who) for choice in spatial_choices(record.grid, task.request)]
    if constant := int(product.constant.sum()):
        choices.append(Note("repaired", f"{constant} cells that never change were masked", *who))
    provenance = Provenance(
        {"request": task.request._replace(grid=None)._asdict(), "dataset": task.reading.model_dump(mode="json")},
        inputs=[f"{part.path} ({part.size} bytes, mtime_ns {part.stamp.partition('/')[0]})" for part in task.parts],
        notes=[*(note._replace(dataset="") for each in records for note in each.notes if note.file in paths), *choices],
        synthetic=any(SYNTHETIC in source.attributes for source in record.sources),
    )
    return provenance.attributes() | {
        "title": f"{task.request.variable} of one member, checked and reduced",
        "model": task.model,
        "member": task.member,
        "anomaly": int(record.anomaly),
        "season": " ".join(map(str, record.first.season)),
        "averaged_from_curvilinear": int(averages_curvilinear(record.grid, task.request)),
        "constant_cells": constant,
        "source_attributes": json.dumps(record.first.attributes),
        "tracking_ids": json.dumps(_tracking_ids(task, records)),
    }


def _tracking_ids(task: Task, records: list[Record]) -> dict[str, str]:
    sources = [source for record in records for source in record.sources]
    if task.areas:
        with suppress(DataError), closing(open_part(task.areas, Vocabulary(task.reading, task.products))) as areas:
            sources.append(areas)
    return {source.path: source.attributes.get("tracking_id", "") for source in sources}
