"""A tiny archive for tests of reruns, and ways to see what a run did with it."""

import os
import shutil

import numpy as np
from support import ROOT, Workflow, warm, write_cmip, write_raw

RANKS, COMPOUND = "results/ranks/tables/summary.csv", "results/compound/tables/frequencies.csv"


def write_member(folder, name, number, seed=0, shape=(4, 6)):
    """The ensemble B has rain too."""
    rng, member = np.random.default_rng([number, seed]), f"r{number}i1p1f1"
    paths = [write_cmip(folder / name, "tas", warm(rng, 480, *shape), 1955, model=name, member=member)]
    if name == "B":
        paths.append(write_cmip(folder / name, "pr", warm(rng, 480, *shape) * 1e-7, 1955, model=name, member=member))
    return paths


def write_observations(folder, seed=0, shape=(4, 6)):
    write_raw(folder / "observed.nc", "tas", warm(np.random.default_rng([9, seed]), 480, *shape) - 280, 1955)


def tiny_workflow(folder, ensembles="AB", members=3, shape=(4, 6)):
    for name in ensembles:
        for number in range(1, members + 1):
            write_member(folder, name, number, shape=shape)
    write_observations(folder, shape=shape)
    config = {
        "datasets": {name: {"files": f"{folder}/{name}/*.nc"} for name in ensembles},
        "ranks": {"ensembles": list(ensembles), "observations": "O"},
        "compound": {"ensembles": [name for name in ensembles if name == "B"], "historical": [1960, 1990]},
        "figures": {"dpi": 30},
    }
    config["datasets"]["O"] = {"files": f"{folder}/observed.nc"}
    return Workflow(folder, config)


def copy_project(workflow):
    """Let the workflow run a copy of the code, which a test may then edit."""
    project = workflow.folder / "project"
    for name in ("src", "scripts", "workflow", "config", "profiles"):
        shutil.copytree(ROOT / name, project / name)
    shutil.copy(ROOT / "Snakefile", project)
    workflow.env["PYTHONPATH"] = str(project / "src")
    return project


def cached(workflow, analysis="*"):
    """The members' cache files, each with the time at which it was written."""
    paths = workflow.results.glob(f"cache/{analysis}-fields/*/[AB]_*.nc")
    return {path.relative_to(workflow.results): path.stat().st_mtime_ns for path in paths}


def members_read(workflow, before):
    """Such as `A r2`."""
    new = (path.name.split("_") for path, time in cached(workflow).items() if before.get(path) != time)
    return sorted({f"{parts[0]} {parts[-1][:2]}" for parts in new})


def published(workflow):
    """The content of every data file, table and figure."""
    paths = [path for path in workflow.results.rglob("*") if path.is_file()]
    names = {path.relative_to(workflow.results).as_posix(): path for path in paths}
    return {
        name: path.read_bytes()
        for name, path in names.items()
        if not name.startswith(("cache/", "logs/", "config.yaml"))
    }


def clean_run(workflow, folder, *targets):
    folder.mkdir()
    clean = Workflow(folder, workflow.config, env=workflow.env)
    clean.run(*targets, cores=1)
    return published(clean)


def overwrite(path, content, at=0):
    """Leave its size and its time stamp as they are."""
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(at)
        file.write(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
