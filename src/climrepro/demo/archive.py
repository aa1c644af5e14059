"""The synthetic archive: three ensembles and an observed record, as raw files."""

from pathlib import Path
from typing import Any

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.grids.bounds import regular_grid
from climrepro.core.grids.grid import Grid, global_grid
from climrepro.core.grids.regions import land_share
from climrepro.core.provenance import Provenance
from climrepro.core.quantities import QUANTITIES
from climrepro.core.seeds import stream
from climrepro.core.time.axis import TIME_UNITS, Axis, full_axis
from climrepro.demo import world
from climrepro.demo.settings import MODELS, OBSERVATIONS
from climrepro.demo.writer import cmip_name, write_field

RIGHT = world.Model(MODELS[0], response=1.0, variability=1.0, drying=0.02, calendar="noleap")
HOT = world.Model(MODELS[1], response=1.5, variability=1.0, drying=-0.03, calendar="360_day")
CALM = world.Model(MODELS[2], response=1.0, variability=0.6, drying=0.05, calendar="proleptic_gregorian")
YEARS = (1930, 2074)
SCENARIO_START = 2015
DAILY_YEARS = (1950, 1980)
_IBERIA = regular_grid(np.arange(32.0, 48, 2), np.arange(-18.0, 2, 2))[0]


def write_archive(folder: Path, members: int, seed: int) -> list[Path]:
    """Write the archive, and give its files."""
    fewer = max(2, members * 2 // 3)
    written = []
    for model, size in ((RIGHT, members), (HOT, fewer), (CALM, fewer)):
        files = _Files(folder / model.name, model, seed)
        for number in range(1, size + 1):
            _write_member(files, f"r{number}i1p1f1", daily=model is RIGHT and number <= (members + 1) // 2)
        _write_sensitivity_runs(files)
        written += files.written
    _write_observations(files := _Files(folder / OBSERVATIONS, RIGHT._replace(name=OBSERVATIONS), seed))
    return written + files.written


class _Files:
    def __init__(self, folder: Path, model: world.Model, seed: int) -> None:
        self.folder, self.model, self.seed = folder, model, seed
        self.grid = global_grid(12)
        self.written: list[Path] = []

    def axis(self, step: str, years: tuple[int, int]) -> Axis:
        return full_axis(step, years[0] * 12, years[1] * 12 + 11, self.model.calendar)

    def write(
        self, variable: str, experiment: str, member: str, values: Array, axis: Axis, grid: Grid, **more: Any
    ) -> None:
        attributes = Provenance(self.model._asdict(), self.seed, synthetic=True).attributes() | more
        attributes |= {"source_id": self.model.name, "experiment_id": experiment, "variant_label": member}
        path = self.folder / cmip_name(variable, self.model.name, experiment, member, axis)
        write_field(path, variable, QUANTITIES[variable].units, values, axis, grid, attributes=attributes)
        self.written.append(path)

    def write_run(self, variable: str, member: str, values: Array, axis: Axis) -> None:
        past = axis.years < SCENARIO_START
        for experiment, steps in (("historical", past), ("ssp585", ~past)):
            self.write(
                variable, experiment, member, values[steps], Axis(axis.step, axis.keys[steps], axis.calendar), self.grid
            )


def _write_member(files: _Files, member: str, daily: bool) -> None:
    model, grid = files.model, files.grid
    rng = stream(files.seed, model.name, member)
    months = files.axis("month", YEARS)
    for variable, values in zip(("tas", "pr"), world.temperature_and_rain(model, months, grid, rng), strict=True):
        files.write_run(variable, member, values, months)
    if model is RIGHT:
        years = files.axis("year", YEARS)
        files.write_run("mrso", member, world.soil_moisture(model, years, grid, land_share(grid) > 0.2, rng), years)
    if daily:
        days = files.axis("day", DAILY_YEARS)
        for variable, values in world.storms(days, _IBERIA, rng).items():
            files.write(variable, "historical", member, values, days, _IBERIA)


def _write_sensitivity_runs(files: _Files) -> None:
    grid = global_grid(60)
    axes = {"piControl": files.axis("year", (501, 650)), "abrupt-4xCO2": files.axis("year", (1, 150))}
    branch = {"branch_time_in_parent": axes["piControl"].bounds[0, 0], "parent_time_units": TIME_UNITS}
    for experiment, series in world.sensitivity_runs(files.model, 150, stream(files.seed, files.model.name)).items():
        for variable, values in series.items():
            field = values[:, None, None] * np.ones(grid.shape)
            more = branch if experiment != "piControl" else {}
            files.write(variable, experiment, "r1i1p1f1", field, axes[experiment], grid, **more)


def _write_observations(files: _Files) -> None:
    """One more run of the right model, as anomalies, with a coverage that grows over time."""
    rng = stream(files.seed, OBSERVATIONS)
    months, grid = files.axis("month", (YEARS[0], 2020)), files.grid
    tas = world.temperature_and_rain(RIGHT, months, grid, rng)[0].reshape(-1, 12, *grid.shape)
    anomalies = (tas - tas[1961 - YEARS[0] : 1991 - YEARS[0]].mean(axis=0)).reshape(-1, *grid.shape)
    polar = np.maximum(np.abs(grid.lat) - 55, 0)[:, None]
    first_observed = 1900 + 3.2 * polar + 45 * rng.random(grid.shape)
    seen = (months.years[:, None, None] >= first_observed) & (rng.random(anomalies.shape) > 0.1)
    files.write("tas", "historical", "r1i1p1f1", np.where(seen, anomalies, np.nan), months, grid)
