"""A pack is the one output of a step: a zip file with the step's result files and its record.

Its name holds a key, the hash of all that went into it. So a pack that exists is current, wherever the results
folder has been, and a job of an older run cannot overwrite it. The zip's checksums show damage.
"""

import json
import zipfile
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from climrepro.core.notes import Note, distinct

RECORD = "record.json"
KEY_LENGTH = 16


def record_of(pack: Path) -> dict[str, Any]:
    """Empty if the pack is missing or damaged. Callers share the record and must not change it."""
    try:
        status = pack.stat()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return _checked_record(pack, status.st_size, status.st_ctime_ns)


@cache
def _checked_record(pack: Path, size: int, time_stamp: int) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(pack) as file:
            record = json.loads(file.read(RECORD))
            return {} if file.testzip() or not set(record["files"]) <= set(file.namelist()) else dict(record)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, OSError, RuntimeError):
        return {}


def read_file(pack: Path, name: str) -> bytes:
    with zipfile.ZipFile(pack) as file:
        return file.read(name)


def files_in(packs: Iterable[Path]) -> dict[str, Path]:
    """Each result file, as its path under `results`, with the pack that holds it."""
    return {name: pack for pack in packs for name in record_of(pack)["files"]}


def notes_in(packs: Iterable[Path]) -> list[Note]:
    return distinct(Note(*note) for pack in packs for note in record_of(pack)["notes"])


def other_versions(path: Path) -> list[Path]:
    """The packs, or logs, of the same step under other keys."""
    stem = path.name[: -KEY_LENGTH - len(path.suffix)]
    found = path.parent.iterdir() if path.parent.is_dir() else ()
    return [
        other for other in found if other != path and len(other.name) == len(path.name) and other.name.startswith(stem)
    ]
