"""Raw files as labelled arrays, through the same checks as a run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import xarray as xr
from pydantic import Field

from climrepro.archive.arrays import stack_members
from climrepro.archive.find.catalogue import Wanted, build_catalogue
from climrepro.archive.find.holdings import Holdings, models_of, product_of
from climrepro.archive.find.listing import require_files
from climrepro.archive.reduce.cache import open_cached
from climrepro.archive.reduce.filling import fill_cache
from climrepro.archive.settings import Dataset, Product
from climrepro.core.addresses import forget_query
from climrepro.core.errors import ConfigError, DataError
from climrepro.core.fingerprints import code_hash
from climrepro.core.notes import listed
from climrepro.core.requests import ALL_NEIGHBOURS, Request
from climrepro.core.settings import Years, checked

Files = str | Path | Sequence[str | Path]
_ALL_YEARS = (0, 20_000)


class _Opening(Dataset):
    years: Years | None = None
    grid: float | Literal["mean"] | None = Field(None, union_mode="left_to_right")
    interpolate: bool = False
    step: Literal["day", "month", "year", "fixed"] | None = None
    levels: list[float] | Literal["all", "low cloud"] | None = None
    name: str | None = None
    cache: Path | None = None
    processes: int = Field(1, ge=1)
    products: dict[str, Product] = {}


def open_ensemble(files: Files = (), variable: str = "tas", **keys: Any) -> xr.DataArray:
    """Read one model's members, with the checks and repairs of a run.

    Parameters
    ----------
    files : str, Path or list of them
        Globs or addresses of files or Zarr stores, as under `files` in the config. Or give `catalog` and `query`.
    variable : str
        The CMIP name.
    years : (int, int), optional
        Cut to the whole years that the members have. By default all of those.
    grid : float or "mean", optional
        Regrid conservatively to cells of this many degrees, or take the global mean.
    interpolate : bool, optional
        Interpolate bilinearly to the centres of `grid` instead. A cell that leans on a missing one is missing.
    step : {"day", "month", "year", "fixed"}, optional
        Take means over this step. By default months where the files hold those, else the files' own step.
    levels : list of float, "all" or "low cloud", optional
        For a variable on levels: pressures in hPa, all stored levels, or the cloud cover below 700 hPa.
    name : str, optional
        The ensemble's name in results and figures. By default the model's.
    cache : str or Path, optional
        A folder that keeps the members for later calls. By default a temporary one, which lasts as long as the array.
    processes : int, optional
        How many members are read at once.
    **keys
        `products`, and any key of a dataset, such as `members`, `scenario` or `variables`.

    Returns
    -------
    xarray.DataArray
        In CMIP's units, along `member`, `time` (`year` for annual means), and `lat` and `lon` or `location`. The
        values stay on disk until they are used. `climrepro.notes_of` lists what was repaired.
    """
    return _open(files, variable, keys, observed=False)


def open_observations(files: Files = (), variable: str = "tas", **keys: Any) -> xr.DataArray:
    """Read an observational product, which may have gaps and may end within a year.

    Parameters
    ----------
    files, variable, **keys
        As for `open_ensemble`.

    Returns
    -------
    xarray.DataArray
        With the dimension `member` only if the product has an ensemble of its own.
    """
    array = _open(files, variable, keys, observed=True)
    return array.isel(member=0, drop=True) if array.sizes["member"] == 1 else array


def _open(files: Files, variable: str, keys: dict[str, Any], observed: bool) -> xr.DataArray:
    patterns = [os.path.expanduser(pattern) for pattern in ([files] if isinstance(files, str | Path) else files)]
    catalog = keys.get("catalog") and os.path.expanduser(keys["catalog"])
    for place in (*patterns, catalog or ""):
        forget_query(place)
    given = checked(_Opening, keys | {"files": patterns, "catalog": catalog})
    if given.interpolate and given.grid in (None, "mean"):
        raise ConfigError("interpolate: give the degrees of the grid as well, such as `grid=2`.")
    require_files("files", given.files)
    title = given.name or given.catalog or given.files[0]
    catalogue = build_catalogue(title, given, given.products, wanted=Wanted(frozenset({variable})))
    for note in catalogue.unmatched:
        logging.getLogger("climrepro").warning("%s: %s", note.dataset, note.detail)
    model, *others = [product_of(catalogue)] if observed else models_of(catalogue)
    if others:
        raise DataError(f"The files hold the models {listed(catalogue.by_model)}. Choose one with `models`.")
    request = _request(model, variable, given, observed)
    facts = {}
    if request.step == "fixed":
        tasks = list(filter(None, [model.fixed_task("", request)]))
        if not tasks:
            raise DataError(f"{model.title} has no fixed {variable}, only {listed(model.variables())}.")
    else:
        members = model.ensemble([variable], request.step)
        years = model.common_years([variable], members, request.step, given.years or _ALL_YEARS)
        if observed:
            first, last = (month // 12 for month in model.span(variable, members[0], request.step))
            years, facts = given.years or (first, last), model.doubtful_year(variable, members[0])
        tasks = model.tasks("", request._replace(years=years), members)
    temporary = None if given.cache else TemporaryDirectory(prefix="climrepro-")
    folder = Path(temporary.name) if temporary else Path(given.cache or "").expanduser().absolute()
    code = code_hash("climrepro.archive.reduce.ingest")
    wanted = {folder / task.cache_name(code): task for task in tasks}
    # Temporary monthly fields are too small to be worth the time that compressing them takes.
    if errors := fill_cache(wanted, given.processes, compress=not temporary or request.step == "day"):
        raise DataError("\n".join(dict.fromkeys(errors.values())))
    name = given.name or model.model or ("observations" if observed else "ensemble")
    array = stack_members(name, list(map(open_cached, wanted)), catalogue.notes + model.notes, temporary)
    return array.isel(member=0, drop=True) if request.step == "fixed" else array.assign_attrs(facts)


def _request(model: Holdings, variable: str, given: _Opening, observed: bool) -> Request:
    held = {part.step for part in model.parts if part.variable == variable}
    step = given.step or ("day" if held and held <= {"day", "hour"} else "fixed" if held == {"fixed"} else "month")
    levels = tuple(100.0 * level for level in given.levels) if isinstance(given.levels, list) else given.levels
    request = Request(variable, step, levels=levels, observed=observed)
    if given.grid == "mean":
        return request._replace(space="mean")
    if given.grid is not None and not 0.25 <= given.grid <= 60:
        raise DataError(f"grid: give degrees from 0.25 to 60, not {given.grid:g}.")
    if given.interpolate:
        return request._replace(space="pointwise", grid=given.grid, min_valid_share=ALL_NEIGHBOURS)
    return request._replace(space="conservative", grid=given.grid) if given.grid else request
