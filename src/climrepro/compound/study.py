"""One event in one ensemble: its checked fields, and what all parts of its analysis share."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import xarray as xr

from climrepro.compound import needs
from climrepro.compound.outputs import MEANINGS
from climrepro.compound.settings import CompoundSettings
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import ConfigError, DataError, NotAvailable, OutsideYears
from climrepro.core.execution import Execution
from climrepro.core.fields import Field, Variables, field_of
from climrepro.core.grids.grid import Grid
from climrepro.core.grids.regions import outline, region_notes, region_weights
from climrepro.core.notes import Note, listed, optional, year_ranges
from climrepro.core.provenance import Provenance
from climrepro.core.seeds import stream
from climrepro.core.settings import Region, checked, region_name

EventLike = str | Mapping[str, Any]


class Study:
    """Holds the event's variables as `fields`, and gathers the notes of its analysis."""

    def __init__(self, dataset: Variables, event: EventLike, keywords: Mapping[str, Any]) -> None:
        keywords = dict(keywords)
        run = checked(Execution, {key: keywords.pop(key) for key in Execution.model_fields if key in keywords})
        self.seed, self.threads, ensemble = run.seed, run.threads, keywords.pop("name", None)
        self.name = event if isinstance(event, str) else "event"
        if not isinstance(event, str):
            keywords["events"] = {self.name: event}
        self.settings = settings = checked(CompoundSettings, keywords, "ensembles")
        if self.name not in settings.active_events:
            raise ConfigError(
                f"There is no event {self.name!r}. Give a mapping, or one of {listed(settings.active_events)}."
            )
        self.event = settings.active_events[self.name]
        if isinstance(dataset, xr.DataArray):
            dataset = {str(dataset.name): dataset}
        self.dataset = dataset
        self.fields: dict[str, Field] = {}
        for request in needs.of_event(self.event, settings):
            field = field_of(dataset, request.variable, members=True)
            # A single row or column does not show how wide its cells are, and may fill none of another grid.
            if field.grid.kind == "regular" and min(field.grid.shape) == 1:
                request = request._replace(space="native")
            field = field.reduced(request)
            self.fields[request.variable] = field = field.like(next(iter(self.fields.values()), field))
            self._check(field, request.step)
        first = next(iter(self.fields.values()))
        self.members, self.grid = first.members, first.grid
        self.ensemble: str = ensemble or first.attrs.get("ensemble", "ensemble")
        self.sources = list(self.fields.values())
        regions = (self.event.region, *self.event.across.values(), *settings.regions.values())
        self.notes: list[Note] = region_notes(*regions, settings.correlation_region, settings.storyline_region)

    def rng(self, purpose: str) -> np.random.Generator:
        return stream(self.seed, "compound", self.ensemble, self.name, purpose)

    def optional(self, what: str) -> AbstractContextManager[None]:
        return optional(self.notes, f"{what} of {self.name}", self.ensemble)

    def reasons(self) -> str:
        """Why parts were left out, for a call that has nothing else to give."""
        return "\n".join(dict.fromkeys(note.detail for note in self.notes))

    def needs_several_members(self) -> None:
        if len(self.members) < 2:
            raise NotAvailable("it needs more than one member")

    def finished(self, result: xr.Dataset) -> xr.Dataset:
        """With its coordinates, the meaning of each variable, and its origin."""
        used = self.settings.model_dump(
            mode="json", exclude={"ensembles", "events", "global_temperature", "attribution"}
        )
        provenance = Provenance.of(
            self.sources, used | {"events": {self.name: self.event.model_dump(mode="json")}}, self.seed
        )
        provenance.notes += self.notes
        about = {
            "event": self.name,
            "ensemble": self.ensemble,
            "model": self.sources[0].attrs.get("model", ""),
            "kind": self.event.kind,
            "variables": " ".join(driver.variable for driver in self.event.drivers),
            "historical": "{}-{}".format(*self.settings.historical),
        }
        coordinates = ({} if self.event.across else self.grid.coordinates()) | {"member": self.members}
        return MEANINGS.describe(
            result.assign_coords(coordinates), self.event.title or self.name, provenance.attributes() | about
        )

    def _check(self, field: Field, step: str) -> None:
        first, (start, end) = next(iter(self.fields.values())), self.settings.historical
        if field.axis.step != step and (step == "day" or field.axis.step == "year"):
            raise NotAvailable(f"{field.name} has one value a {field.axis.step}, and the event needs {step}s")
        if not field.axis.years[0] <= start <= end <= field.axis.years[-1]:
            raise OutsideYears(
                f"{field.name} covers {field.axis.years[0]}-{field.axis.years[-1]}, not all of the historical period "
                f"{start}-{end}. Change `historical`."
            )
        if lacking := set(range(start, end + 1)).difference(field.axis.years.tolist()):
            raise OutsideYears(
                f"{field.name} lacks {year_ranges(lacking)} of the historical period. Change `historical`."
            )
        if not field.grid.matches(first.grid):
            raise DataError(
                f"{first.name} is on {first.grid.describe()} and {field.name} on {field.grid.describe()}. "
                "Put them on one grid, or choose a coarser `compound.grid`."
            )
        if field.members != first.members:
            raise DataError(f"{first.name} and {field.name} differ along 'member'. Keep the members that have both.")


def same_name(result: xr.Dataset) -> DataError:
    return DataError(
        f"Several results of the event {result.attrs['event']!r} are of an ensemble named "
        f"{result.attrs['ensemble']!r}. Give each ensemble its own `name=` where it is analysed."
    )


def joined(result: xr.Dataset, more: xr.Dataset) -> xr.Dataset:
    return result.merge(more, compat="override", combine_attrs="no_conflicts")


def regional_mean(values: Array, grid: Grid, region: Region | None) -> Array:
    """The area mean of (..., cell) over a region in which the data must have values."""
    mean = weighted_mean(values, region_weights(grid, region))
    if np.isnan(mean).any():
        raise NotAvailable(f"the data have no value in the region {region_name(region)}")
    return mean


def border(name: str, *regions: Region | None) -> dict[str, xr.Variable]:
    """Regions' outlines, stored so that figures need not look them up."""
    rings = [outline(region) for region in regions if region] or [np.full((1, 2), np.nan)]
    return {f"{name}_outline": xr.Variable((f"{name}_point", "lon_lat"), np.vstack(rings))}
