"""Manifests: a job declares one small file that lists what it wrote.

Which files a job makes depends on the data, and Snakemake deletes declared outputs on every rerun. Listing
them instead keeps finished members, and these functions notice what is missing or has become obsolete.
"""

import fcntl
import secrets
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import IO

from climrepro.errors import ConfigError
from climrepro.paths import digest, read_json, write_json


def folder(results: Path) -> Path:
    return results / "cache" / "manifests"


def forget_incomplete(results: Path) -> None:
    """Delete each manifest of which a file is gone, so that its job runs again."""
    for manifest in folder(results).rglob("*.json"):
        if not all((results / name).is_file() for name in read_json(manifest)["files"]):
            manifest.unlink()


def claim(results: Path, name: str) -> None:
    """Mark a file as ours. Only marked files are ever deleted."""
    marker = _markers(results) / name
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()


def remove_obsolete(results: Path, subfolders: Iterable[str], current: Iterable[str]) -> None:
    """Delete our files in these subfolders that the present config and data no longer make."""
    keep = set(current)
    for subfolder in subfolders:
        for marker in (_markers(results) / subfolder).rglob("*"):
            name = marker.relative_to(_markers(results)).as_posix()
            if marker.is_file() and name not in keep:
                (results / name).unlink(missing_ok=True)
                marker.unlink()


def _markers(results: Path) -> Path:
    return results / "cache" / "written"


def adopt(results: Path, records: Path) -> None:
    """Forget every finished job, unless the folder `records` is where their settings were last recorded.

    Snakemake keeps those in the working folder. Without them it would take results of other settings as current.
    """
    tokens = (results / "cache" / "token", records / f"climrepro-{digest(str(results.resolve()))}")
    if all(token.is_file() for token in tokens) and read_json(tokens[0]) == read_json(tokens[1]):
        return
    for finished in (*folder(results).rglob("*.json"), *(results / "cache" / "plans").glob("*.json")):
        finished.unlink()
    value = secrets.token_hex()
    for token in tokens:
        write_json(token, value)


@cache
def lock(results: Path) -> IO[str]:
    """Hold the results folder until this process ends, however it ends."""
    (results / "cache").mkdir(parents=True, exist_ok=True)
    held = (results / "cache" / "lock").open("w")
    try:
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ConfigError(f"Another run is using {results}. Wait for it, or choose another `results`.") from None
    except OSError:
        pass  # Some cluster file systems have no locks.
    return held
