"""Raw files to results through Snakemake, beside CDO."""

import os
import shutil
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml
from harness import Cost, Row, spent
from support import centres, write_cmip, write_raw

from climrepro.archive.reduce.cache import open_cached

RNG = np.random.default_rng(0)
# Name, grid, months, storage and the ratio to reach.
STORAGES = (
    ("64 x 128", (64, 128), 1980, {}, 3),
    ("96 x 192", (96, 192), 1980, {}, 3),
    ("192 x 288", (192, 288), 1980, {}, 3),
    ("96 x 192, not shuffled", (96, 192), 1980, {"shuffle": False}, 1),
    ("96 x 192, tiles of 120 months", (96, 192), 1980, {"chunksizes": (120, 24, 48)}, 1),
    ("96 x 192, packed", (96, 192), 1980, {"packed": True}, 1),
    ("96 x 192, NetCDF-3", (96, 192), 1980, {"format": "NETCDF3_64BIT_OFFSET"}, 1),
)


def write_member(folder: Path, number: int, shape, months: int, variable: str = "tas", **storage) -> Path:
    lat = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(shape[0])[0]))
    climate = 255 + 45 * np.cos(np.radians(lat))[:, None] + 8 * np.cos(np.arange(months) * np.pi / 6)[:, None, None]
    values = climate.astype("f4") + 2 * RNG.standard_normal((months, *shape), "f4")
    if "format" not in storage:
        storage = {"zlib": True, "complevel": 1, "chunksizes": (1, *shape)} | storage
    if storage.pop("packed", False):
        values = np.round((values - 275) / 0.002)
        storage |= {
            "dtype": "i2",
            "fill": -32767,
            "edit": lambda f: f["tas"].setncatts({"scale_factor": 0.002, "add_offset": 275.0}),
        }
    return write_cmip(folder, variable, values, 1850, member=f"r{number}i1p1f1", lat=lat, **storage)


def write_observations(folder: Path, months: int) -> None:
    lat, lon = centres(36, 72, -180)
    values = 0.7 * RNG.standard_normal((months, 36, 72))
    values[RNG.random(values.shape) < 0.3] = np.nan
    write_raw(folder / "observed.nc", "tas", values, 1850, lat=lat, lon=lon)


def link_as(path: Path, old: str, new: str) -> None:
    os.link(path, path.with_name(path.name.replace(old, new)))


def snakemake(folder: Path, config: dict, *arguments, cores: int = 1, fresh: bool = True) -> Cost:
    if fresh:
        shutil.rmtree(folder / "results", ignore_errors=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return spent([sys.executable, "-m", "climrepro", "run", *arguments, "--cores", cores], cwd=folder)


def ranks_config(members: list[str] | None = None) -> dict:
    datasets = {"E": {"files": "E/*.nc", "members": members or []}, "O": {"files": "observed.nc"}}
    return {"datasets": datasets, "ranks": {"ensembles": "E", "observations": "O"}}


def further_member(folder: Path) -> Iterator[Row]:
    """The CPU time that 32 members take over 2, for each of the 30."""
    write_observations(folder, 1980)
    for name, shape, months, storage, target in STORAGES:
        shutil.rmtree(folder / "E", ignore_errors=True)
        path = write_member(folder / "E", 1, shape, months, **storage)
        count = 30 if target > 1 else 10
        for number in range(2, count + 3):
            link_as(path, "r1i", f"r{number}i")
        repeats = range(2 if target > 1 else 1)
        few, many = (
            min(snakemake(folder, ranks_config(members), "ingest") for _ in repeats)
            for members in (["r1i*", "r2i*"], None)
        )
        spent(["cdo", "-s", "gencon,global_5", path, folder / "weights.nc"])
        theirs = min(
            spent(["cdo", "-s", "-b", "F32", f"remap,global_5,{folder}/weights.nc", path, folder / "cdo.nc"]).cpu
            for _ in range(3)
        )
        ours = open_cached(next(folder.glob("results/cache/ranks-fields/*conservative*/*r1i*.nc"))).read()
        difference = np.abs(ours - xr.load_dataset(folder / "cdo.nc")["tas"].to_numpy()).max()
        yield Row(
            f"One more member to 5°, {name}",
            "cdo remap",
            target,
            (many.cpu - few.cpu) / count,
            theirs,
            difference,
            1e-3,
            f"peak {many.peak_mb:.0f} MB",
        )


def global_means(folder: Path) -> Iterator[Row]:
    """Eight files of 150 years for each model, as the Gregory regression needs."""
    for variable in ("rsdt", "rsut", "rlut", "tas"):
        path = write_member(folder / "C", 1, (96, 192), 1800, variable)
        for model, experiment in product(range(3), ("abrupt-4xCO2", "piControl")):
            link_as(path, "_M_historical", f"_M{model}_{experiment}")
    dataset = {"files": "C/*_M?_*.nc"}
    few, many = (
        snakemake(
            folder, {"datasets": {"C": dataset | {"models": models}}, "constraints": {"ensembles": "C"}}, "ingest"
        )
        for models in (["M0"], [])
    )
    files = len(list(folder.glob("results/cache/constraints-fields/*/*.nc")))
    theirs = min(
        spent(["cdo", "-s", "-b", "F64", "yearmonmean", "-fldmean", path, folder / "cdo.nc"]).cpu for _ in range(3)
    )
    ours = open_cached(next(folder.glob("results/cache/constraints-fields/tas*/*.nc"))).read()
    difference = np.abs(ours - xr.load_dataset(folder / "cdo.nc")["tas"].to_numpy().ravel()).max()
    yield Row(
        "Global annual means",
        "cdo yearmonmean -fldmean",
        2,
        (many.cpu - few.cpu) / (files * 2 / 3),
        theirs,
        difference,
        2e-3,
    )


def whole_job(folder: Path) -> Iterator[Row]:
    """Wall time on two cores, start-up included."""
    write_observations(folder, 1980)
    for number in range(1, 51):
        write_member(folder / "E", number, (96, 192), 1980)
    ours = min(snakemake(folder, ranks_config(), "results/ranks/tables/summary.csv", cores=2).wall for _ in range(2))
    theirs = min(spent([sys.executable, Path(__file__).with_name("peer_ranks.py")], cwd=folder).wall for _ in range(2))
    columns = ["below_pct", "above_pct", "central_pct", "adequate_area_pct"]
    found, expected = (
        pd.read_csv(folder / name)[columns].iloc[0] for name in ("results/ranks/tables/summary.csv", "peer.csv")
    )
    yield Row(
        "Raw files to rank statistics, 50 members",
        "CDO and xarray",
        2,
        ours,
        theirs,
        (found - expected).abs().max(),
        0.1,
        "wall time, two cores",
    )
