"""The files of one member and variable as one series of time steps, each step exactly once."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from climrepro.archive.find.catalogue import Part
from climrepro.archive.find.holdings import gap_error
from climrepro.archive.find.names import scenario_of
from climrepro.archive.find.tasks import Task
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.anomalies import ANOMALY_SIZE, KELVIN_SIZE, judge
from climrepro.archive.read.claims import claim_of, spelling_of
from climrepro.archive.read.constants import CONSTANT_FILLS
from climrepro.archive.read.header import blaming
from climrepro.archive.read.netcdf import open_netcdf
from climrepro.archive.read.source import Source, Vertical, Volume
from climrepro.archive.read.tables import open_table
from climrepro.archive.read.values import Cleaner, is_sentinel
from climrepro.archive.stores.objects import listing_of
from climrepro.archive.suffixes import is_fetched
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError, NotAvailable
from climrepro.core.grids.grid import Grid
from climrepro.core.grids.pressure import levels_around
from climrepro.core.notes import Note, year_ranges
from climrepro.core.quantities import QUANTITIES
from climrepro.core.requests import Request
from climrepro.core.time.axis import KEYS_PER_YEAR, Axis, full_axis, label, steps_a_day
from climrepro.core.units import conversion

_SAMPLE_VALUES = 20_000


def open_part(part: Part, vocabulary: Vocabulary) -> Source:
    if is_fetched(part.path):
        listing_of(part.path, part.stamp)
    if part.is_table:
        return open_table(part.path, part.position or 0, vocabulary)
    source = open_netcdf(part.path, part.stored, vocabulary.reading, part.position, part.dates, part.table)
    if (
        source.axis.step.endswith("hr")
        and spelling_of(part, source, vocabulary).accumulated
        and not source.attributes["time_bounds"]
    ):
        first, last = source.axis.month_span
        every = full_axis(source.axis.step, first - 1, last, source.axis.calendar).keys
        source.axis = replace(source.axis, keys=every[np.searchsorted(every, source.axis.keys) - 1])
        source.repairs.append("each step is an accumulation, and was dated by the time before its stamp")
    return source


class Record:
    """Reads any steps of a run as checked values, laid out on the grid of its first file."""

    def __init__(self, task: Task, parts: list[Part], years: list[tuple[int, int]]) -> None:
        self._task, self._parts = task, parts
        self._vocabulary = Vocabulary(task.reading, task.products)
        self.who = task.who
        self.sources: list[Source] = []
        for part in parts:
            self._add(open_part(part, self._vocabulary))
        self.first = self.sources[0]
        self.grid = self.first.grid
        self._repairs: list[tuple[str, str]] = []
        if (part := parts[0]).stored != part.variable and not (
            part.is_table or part.variable in task.reading.variables
        ):
            self._repairs.append((part.path, f"its variable {part.stored} was read as {part.variable}"))
        self._cleaners: dict[int, Cleaner] = {}
        self._reading: int | None = None
        self._anomaly: bool | None = None
        self.units = ""
        self.splice: int | None = None
        self._index()
        self.axis = self._wanted(years)

    @property
    def notes(self) -> list[Note]:
        found = [(source.path, repair) for source in self.sources for repair in source.repairs] + self._repairs
        found += [(self.sources[n].path, repair) for n, cleaner in self._cleaners.items() for repair in cleaner.repairs]
        task = self._task
        return [
            Note("repaired", text, task.dataset, task.model, task.member, task.request.variable, path)
            for path, text in found
        ]

    @property
    def anomaly(self) -> bool:
        """Decided once for the run: by the config, by what the files state, or by whole years of values."""
        if self._anomaly is None:
            with blaming(self.first.path):
                self._anomaly = self._is_anomaly() if self._task.reading.anomaly is None else self._task.reading.anomaly
        return self._anomaly

    def expect(self, request: Request) -> Volume:
        """Tell stores and remote files what will be read for a request. Gives the stored bytes of each chunk."""
        chunks: Volume = {}
        years = Axis(self.axis.step, self._keys).years
        used = (request.step == "fixed") | ((years >= request.years[0]) & (years <= request.years[1]))
        for number, source in enumerate(self.sources):
            if source.expect:
                steps, column = self._position[used & (self._owner == number)], source.vertical
                chunks |= source.expect(steps, column and _used_levels(column, request))
                if column and column.surface and column.surface.expect:
                    chunks |= column.surface.expect(steps, None)
        return chunks

    def check_copies(self, levels: slice | None) -> None:
        """Steps that the files hold twice must be equal, if they are used."""
        repeats = np.flatnonzero((np.diff(self._keys) == 0) & np.isin(self._keys[1:], self.axis.keys)) + 1
        for owner, group in groupby(repeats[np.argsort(self._owner[repeats], kind="stable")], self._owner.__getitem__):
            spots = np.array(list(group))
            for block in np.array_split(spots, 1 + spots.size // 12):
                keys = self._keys[block]
                ours, theirs = self.read(keys, levels)[0], self._gather(block, levels)[0]
                same = np.isclose(ours, theirs, rtol=1e-6, atol=0, equal_nan=True).reshape(keys.size, -1).all(axis=1)
                if not same.all():
                    self._refuse_copies(keys[~same][0], int(owner), self._keys[spots])
            years = year_ranges(Axis(self.axis.step, self._keys[spots]).years.tolist())
            self._repairs.append((self.sources[owner].path, f"equal copies of steps in {years} were used once"))

    def read(self, keys: Array, levels: slice | None) -> tuple[Array, bool]:
        """The values at these steps, and whether none is missing."""
        return self._gather(np.searchsorted(self._keys, keys), levels)

    def cleaners(self, keys: Array, levels: slice | None) -> list[Cleaner]:
        """Those of the files that hold these steps."""
        spots = np.searchsorted(self._keys, keys)
        owners, firsts = np.unique(self._owner[spots], return_index=True)
        for owner, first in zip(owners, firsts, strict=True):
            if owner not in self._cleaners:
                self._gather(spots[first : first + 1], levels)
        return [self._cleaners[owner] for owner in owners]

    def has(self, keys: Array) -> Array:
        return np.isin(keys, self._keys)

    def surface(self, keys: Array) -> Array:
        """The surface pressure or orography under hybrid levels."""
        fields = []
        for number, start, stop, _ in self._stretches(np.searchsorted(self._keys, keys)):
            vertical = self.sources[number].vertical
            assert vertical and vertical.surface
            below = vertical.surface
            stored = below.read(*((0, 1) if below.axis.step == "fixed" else (start, stop)), None)
            factor = conversion(below.units or "", "m" if vertical.heights else "Pa") or (1, 0)
            field = (below.encoding.values(stored) * factor[0]).astype(np.float32)
            fields.append(self._aligned(np.broadcast_to(field, (stop - start, *field.shape[1:])), number))
        return np.concatenate(fields)

    def close(self) -> None:
        for source in self.sources:
            _close(source)

    def _add(self, source: Source) -> None:
        if self.sources:
            first = self.sources[0]
            if (source.axis.step, source.season) != (first.axis.step, first.season) or not _same_levels(first, source):
                raise DataError(
                    f"{source.path} and {first.path} belong to one run but differ in their time step or levels. "
                    "Narrow the dataset's glob to one kind of file."
                )
            if source.grid.matches(first.grid):
                source.grid = first.grid
            elif not _same_cells(source.grid, first.grid):
                raise DataError(
                    f"{source.path} is on another grid ({source.grid.describe()}) than {first.path} "
                    f"({first.grid.describe()}) of the same run. Keep the files of one grid."
                )
        self.sources.append(source)

    def stored_bytes(self, years: tuple[int, int]) -> float:
        """About how much of the files one level of these years takes up."""
        total = 0.0
        for part, source in zip(self._parts, self.sources, strict=True):
            steps = np.count_nonzero((source.axis.years >= years[0]) & (source.axis.years <= years[1]))
            total += part.size * steps * math.prod(source.grid.shape) / source.size if source.size else part.size
        return total

    def _index(self) -> None:
        """Sort every stored step by date. Where historical and scenario overlap, the splice decides."""
        sizes = [source.axis.keys.size for source in self.sources]
        axis = Axis(self.first.axis.step, np.concatenate([source.axis.keys for source in self.sources]))
        owner = np.repeat(np.arange(len(sizes)), sizes)
        position = np.concatenate([np.arange(size) for size in sizes])
        future = np.repeat([part.experiment == scenario_of(part.experiment) != "" for part in self._parts], sizes)
        instant = np.concatenate([np.isin(np.arange(s.axis.keys.size), s.instants) for s in self.sources])
        keep = ~instant & ~np.concatenate([np.isin(np.arange(s.axis.keys.size), s.partial) for s in self.sources])
        if (future & keep).any() and not future.all():
            year = self._task.reading.splice_year
            self.splice = int(axis.months[future & keep].min()) if year is None else year * 12 + 12
            if (overlap := keep & (future != (axis.months >= self.splice))).any():
                detail = f"historical and scenario overlap; the scenario is used from {label('month', self.splice)}"
                self._repairs.append((self.sources[owner[overlap][0]].path, detail))
            keep &= ~overlap
        # A step of no length is a snapshot. It stands for the step that it ends only within a run that lacks that one.
        for at in np.flatnonzero(instant & ~np.isin(axis.keys, axis.keys[keep]) & (axis.keys > axis.keys[keep].min())):
            keep[at] = True
            detail = f"a step of no length stands in for {label(axis.step, axis.keys[at])}, which no file holds"
            self._repairs.append((self.sources[owner[at]].path, detail))
        self._repairs += [
            (source.path, "the time steps were out of order and were sorted")
            for source in self.sources
            if (np.diff(source.axis.keys) < 0).any()
        ]
        order = np.flatnonzero(keep)[np.argsort(axis.keys[keep], kind="stable")]
        self._keys, self._owner, self._position = axis.keys[order], owner[order], position[order]

    def _wanted(self, years: list[tuple[int, int]]) -> Axis:
        step, calendar, request = self.first.axis.step, self.first.axis.calendar, self._task.request
        if step == "fixed" and request.step == "fixed":
            return self.first.axis
        if step == "fixed" or (request.step == "day" and not steps_a_day(step)):
            raise DataError(
                f"{self.first.path}: its name promises other time steps than it holds. Rename or replace it."
            )
        keys = np.unique(np.concatenate([full_axis(step, a * 12, b * 12 + 11, calendar).keys for a, b in years]))
        present = self.has(keys)
        if request.observed and present.any():
            inside = slice(np.argmax(present), keys.size - np.argmax(present[::-1]))
            keys, present = keys[inside], present[inside]
            if self._task.reading.allow_gaps:
                return Axis(step, keys, calendar)
        if not present.all():
            lacking = Axis(step, keys[~present]).years.tolist()
            near = [p.path for p in self._parts if p.first // 12 <= lacking[0] <= p.last // 12] or [self.first.path]
            raise gap_error(f"{self.who} ({near[0]})", request.variable, lacking, self._task.member, request.observed)
        return Axis(step, keys, calendar)

    def _stretches(self, spots: Array) -> Iterator[tuple[int, int, int, Array]]:
        """Cut indexed steps into stretches that lie side by side in one file."""
        owner, position = self._owner[spots], self._position[spots]
        cuts = np.flatnonzero((np.diff(owner) != 0) | (np.diff(position) != 1)) + 1
        for begin, end in pairwise([0, *cuts.tolist(), spots.size]):
            yield (int(owner[begin]), int(position[begin]), int(position[end - 1]) + 1, self._keys[spots[begin:end]])

    def _gather(self, spots: Array, levels: slice | None) -> tuple[Array, bool]:
        pieces, complete = [], True
        for number, start, stop, keys in self._stretches(spots):
            source = self.sources[number]
            if self._reading not in (None, number):
                _close(self.sources[self._reading])
            self._reading = number
            with blaming(source.path):
                stored = source.read(start, stop, levels)
                if number not in self._cleaners:
                    self._cleaners[number] = self._cleaner(number, stored, levels)
                values, whole = self._cleaners[number](stored, keys)
            pieces.append(self._aligned(values, number))
            complete &= whole
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces), complete

    def _cleaner(self, number: int, block: Array, levels: slice | None) -> Cleaner:
        source, part = self.sources[number], self._parts[number]
        claim, variable = claim_of(part, source, self._vocabulary, self._task.request.observed), part.variable
        if (
            claim.units
            and not source.attributes.get("time_bounds")
            and source.axis.step.endswith("hr")
            and spelling_of(part, source, self._vocabulary).accumulated
        ):
            _refuse_running_totals(source)
        if variable in CONSTANT_FILLS:
            block = source.read(0, min(24, source.axis.keys.size), levels)
        elif source.grid.kind in ("regular", "mesh") and not claim.observed:
            block = block[: max(1, _SAMPLE_VALUES // block[0].size)]
        cleaner = Cleaner(source, claim, block, self.anomaly)
        if self.units and cleaner.units != self.units:
            raise DataError(f"its units are {cleaner.units}, but {self.units} earlier in the run. Make them agree.")
        self.units = cleaner.units
        return cleaner

    def _is_anomaly(self) -> bool:
        claim = claim_of(self._parts[0], self.first, self._vocabulary, self._task.request.observed)
        if claim.variable not in QUANTITIES or QUANTITIES[claim.variable].units != "K":
            return bool(claim.anomaly)
        spots = np.searchsorted(self._keys, self.axis.keys[self.has(self.axis.keys)])
        first = self._sample(spots[:1])
        size = np.median(np.abs(first[~np.isnan(first)])) if not np.isnan(first).all() else 0
        if size > KELVIN_SIZE or claim.anomaly is not None:
            return bool(claim.anomaly) and size <= KELVIN_SIZE
        if self.grid.shape and self.grid.is_global and size > 3 * ANOMALY_SIZE:
            return False
        # Up to five whole years, so that the season in which a file begins does not count.
        axis = replace(self.axis, keys=self._keys[spots])
        years = axis.keys / KEYS_PER_YEAR[axis.step]
        most_years, most_steps = (5, 60) if self.grid.shape else (30, 600)
        whole = np.flatnonzero(years < years[0] + np.clip(np.floor(years[-1] - years[0] + 0.09), 1, most_years))
        chosen = whole[np.unique(np.linspace(0, whole.size, most_steps, endpoint=False).astype(int))]
        values = self._sample(spots[chosen])
        in_celsius = (conversion(claim.units or self.first.units or "K", "K") or (1, 0))[1] != 0
        # Kelvin in some files of a run, and Celsius in others, are both absolute.
        if (values > KELVIN_SIZE).mean() > 0.2:
            return False
        anomaly, evidence = judge(values, years[chosen], in_celsius, claim.variable)
        if evidence:
            self._repairs.append((self.first.path, f"{evidence}; `anomaly` for the dataset overrides that"))
        return anomaly

    def _sample(self, spots: Array) -> Array:
        """Some cells of these steps, as (step, cell), in the files' own units."""
        rows = []
        for number, start, stop, _ in self._stretches(spots):
            source = self.sources[number]
            length = max(1, 20 * _SAMPLE_VALUES // self.grid.areas.size)
            for first in range(start, stop, length):
                stored = source.read(first, min(first + length, stop), slice(0, 1) if source.vertical else None)
                cells = self._aligned(stored, number).reshape(len(stored), -1)
                rows.append(source.encoding.values(cells[:, :: 1 + cells.shape[1] // _SAMPLE_VALUES]))
            if number != self._reading:
                _close(source)
        values = np.concatenate(rows)
        return np.where(is_sentinel(values), np.nan, values)

    def _aligned(self, values: Array, number: int) -> Array:
        """Reorder the rows and columns of a file that stores the run's grid in another direction."""
        grid = self.sources[number].grid
        if grid is self.grid:
            return values
        rows = np.argsort(grid.lat)[np.argsort(np.argsort(self.grid.lat))]
        columns = np.argsort(_east(grid))[np.argsort(np.argsort(_east(self.grid)))]
        return values[..., rows[:, None], columns]

    def _refuse_copies(self, key: int, other: int, repeated: Array) -> None:
        paths = dict.fromkeys(self.sources[n].path for n in (self._owner[np.searchsorted(self._keys, key)], other))
        years = year_ranges(Axis(self.axis.step, repeated).years.tolist())
        hint = "" if self._task.member else " If the files are different members, put {member} in the dataset's glob."
        raise DataError(
            f"{self.who}: {' and '.join(paths)} hold two different copies of {label(self.axis.step, key)} (repeated: "
            f"{years}). Remove or exclude the wrong file, or narrow the years in the config.{hint}"
        )


def _refuse_running_totals(source: Source) -> None:
    """ERA5-Land accumulates over each day, under the names and attributes that ERA5 has for single hours."""
    daily = steps_a_day(source.axis.step)
    count = min(source.axis.keys.size, 3 * daily)
    rows = (source.encoding.values(source.read(at, at + 1, None)).ravel() for at in range(count))
    values = np.array([row[:: 1 + row.size // _SAMPLE_VALUES] for row in rows])
    rises = np.diff(values, axis=0)[source.axis.keys[1:count] % daily != 0]
    noticeable = 1e-3 * np.nanmax(np.abs(values), initial=0)
    if (rises > noticeable).sum() >= 10 and not (rises < -noticeable).any():
        raise DataError(
            "its values add up through each day, as ERA5-Land's do. Keep only the steps at 00:00, date each a day "
            "earlier, and set `units: {pr: m day-1}` for the dataset."
        )


def _used_levels(column: Vertical, request: Request) -> Array:
    if column.factor is not None or not isinstance(request.levels, tuple):
        return np.arange(column.constant.size)
    used: list[int] = []
    for level in request.levels:
        with suppress(NotAvailable):
            used += range(*levels_around(column.constant, (level,), False))
    return np.unique(np.array(used, dtype=int))


def _close(source: Source) -> None:
    source.close()
    if source.vertical and source.vertical.surface:
        source.vertical.surface.close()


def _east(grid: Grid) -> Array:
    return (grid.lon + 0.01) % 360


def _same_cells(one: Grid, other: Grid) -> bool:
    ordered = [Grid(grid.kind, np.sort(grid.lat), np.sort(_east(grid))) for grid in (one, other)]
    return one.kind == "regular" and ordered[0].matches(ordered[1])


def _same_levels(one: Source, other: Source) -> bool:
    if one.vertical is None or other.vertical is None:
        return one.vertical is other.vertical
    ours, theirs = one.vertical.constant, other.vertical.constant
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-4)
