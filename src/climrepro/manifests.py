"""Manifests: a job declares one small file that lists what it wrote.

Which files a job makes depends on the data, and Snakemake deletes declared outputs on every rerun. Listing
them instead keeps finished members, and these functions notice what is missing or has become obsolete.
"""

from collections.abc import Iterable
from pathlib import Path

from climrepro.paths import read_json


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
