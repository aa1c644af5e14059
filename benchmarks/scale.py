"""Each step at a usual size and at ten times that: does time grow in step, and does memory stay as declared?

Every run has a cap on its data segment. Writes results/scale.csv. Names on the command line choose cases.
"""

import json
import re
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from files import link_as, ranks_config, write_member, write_observations
from harness import spent
from planted import write_model
from support import write_cmip

from climrepro.pipeline.writing import csv_of

RESULTS = Path(__file__).parents[1] / "results"
CAP_BYTES = 4_000_000_000
RNG = np.random.default_rng(0)


def members(paths, count):
    for path in paths:
        for number in range(2, count + 1):
            link_as(path, "r1i", f"r{number}i")


def ranks(folder, factor):
    """10 and 100 members x 170 years x 36 x 72."""
    write_observations(folder, 2040)
    for number in range(1, 10 * factor + 1):
        write_member(folder / "E", number, (36, 72), 2040, format="NETCDF4")
    return ranks_config(), "ranks/data/ranks_E"


def hot_dry(folder, factor):
    """10 and 100 members x 70 years x 72 x 144, with one warming level."""
    tas = 280 + np.linspace(0, 4, 840, dtype="f4")[:, None, None] + RNG.standard_normal((840, 72, 144), "f4")
    members(
        [write_cmip(folder / "E", v, x, 1950) for v, x in (("tas", tas), ("pr", RNG.exponential(3e-5, tas.shape)))],
        10 * factor,
    )
    return {
        "datasets": {"E": {"files": "E/*.nc"}},
        "compound": {"ensembles": "E", "warming_levels": [2]},
    }, "compound/data/hot_dry_E"


def daily(folder, factor):
    """10 members x 31 years of days, on 576 and 5,760 cells."""
    shape = (11_315, 24, 24) if factor == 1 else (11_315, 60, 96)
    fields = (("pr", 3e-5), ("sfcWind", 4))
    members(
        [
            write_cmip(folder / "E", v, scale * RNG.standard_exponential(shape, "f4"), 1950, step="day")
            for v, scale in fields
        ],
        10,
    )
    return {
        "datasets": {"E": {"files": "E/*.nc"}},
        "compound": {"ensembles": "E"},
    }, "compound/data/precipitation_wind_E"


def constraints(folder, factor):
    """One model's predictors, on 60 x 96 and 192 x 288 cells; `cl` has 32 hybrid levels."""
    shape = (60, 96) if factor == 1 else (192, 288)
    write_model(folder / "E", 1, shape)
    shares = np.linspace(0.99, 0.01, 32)

    def hybrid(file):
        file["plev"].setncatts({"units": "1", "formula_terms": "sigma: plev ps: ps"})
        file.createVariable("ps", "f4", ("time", "lat", "lon"))[:] = 1e5

    for first in range(1980, 2005, 5):
        write_cmip(
            folder / "E/cl",
            "cl",
            20 * RNG.random((60, 32, *shape), "f4"),
            first,
            model="M1",
            levels=shares,
            edit=hybrid,
        )
    next(folder.glob("E/cl_*")).unlink()
    return {"datasets": {"E": {"files": "E/**/*.nc"}}, "constraints": {"ensembles": "E"}}, "constraints/data/models_E"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def measure(case, factor, folder):
    config, result = case(folder, factor)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    run = [sys.executable, "-m", "climrepro", "run"]
    spent([*run, "ingest", "--until", "catalogue"], cwd=folder)
    for step, target in (("ingest", "ingest"), ("analysis", f"results/{result}.nc")):
        for old in folder.glob(".snakemake/log/*"):
            old.unlink()
        cost = spent([*run, target, "--cores", 1], cwd=folder, preexec_fn=capped)
        declared = max(map(int, re.findall(r"mem_mb=(\d+)", next(folder.glob(".snakemake/log/*")).read_text())))
        yield {
            "case": case.__name__,
            "step": step,
            "factor": factor,
            "cpu_seconds": cost.cpu,
            "peak_mb": cost.peak_mb,
            "declared_mb": declared,
        }


def catalogue(folder):
    for member in range(1000):
        (folder / str(member)).mkdir()
        for year in range(1900, 2000):
            (folder / f"{member}/tas_Amon_M_historical_r{member}i1p1f1_gn_{year}01-{year}12.nc").touch()
    (folder / "config.yaml").write_text(json.dumps({"datasets": {"E": {"files": "**/*.nc"}}}))
    cost = spent([sys.executable, "-m", "climrepro", "check", "--names-only"], cwd=folder)
    return {"case": "catalogue", "step": "100,000 files", "factor": 1, "cpu_seconds": cost.cpu, "peak_mb": cost.peak_mb}


if __name__ == "__main__":
    rows = []
    for case in (catalogue, ranks, hot_dry, daily, constraints):
        for factor in (
            (1, 10)[: 1 if case is catalogue else 2] if case.__name__ in sys.argv or len(sys.argv) == 1 else ()
        ):
            with tempfile.TemporaryDirectory(dir=RESULTS) as scratch:
                for row in [catalogue(Path(scratch))] if case is catalogue else measure(case, factor, Path(scratch)):
                    rows.append(row)
                    print(row, flush=True)
    (RESULTS / "scale.csv").write_bytes(csv_of(table := pd.DataFrame(rows)))
    if (table["peak_mb"] > table.get("declared_mb", np.inf)).any():
        sys.exit("A step took more memory than its rule declares.")
