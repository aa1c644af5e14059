"""Names, sizes and time stamps of the files that a dataset's globs match. Nothing here opens a file."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from climrepro.core.errors import ConfigError, MachineError
from climrepro.core.names import digest
from climrepro.core.notes import listed
from climrepro.core.ownership import made_by_a_run

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".asc", ".ascii", ".per", ".indices")
MAX_FILES = 2_000_000
_FIELD = r"\{(?:member|model|experiment|variable)\}"


class Entry(NamedTuple):
    path: str
    size: int
    # Changes whenever the content may have: the time of the last write, and of the last change to the inode.
    stamp: str
    inode: tuple[int, int]
    fields: dict[str, str]


def matches(pattern: str) -> Iterator[str]:
    """The data files that a glob matches. Checksums, notes and our own outputs are passed over."""
    literal = os.path.isfile(pattern)
    paths = [pattern] if literal else glob.iglob(re.sub(_FIELD, "*", pattern), recursive=True)
    start = len(pattern) if literal else len(re.split(r"[*?\[{]", pattern)[0])
    data = (path for path in paths if path.lower().endswith(NETCDF_SUFFIXES + TABLE_SUFFIXES))
    return (path for path in data if not made_by_a_run(path, start))


def list_files(patterns: list[str]) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for pattern in patterns:
        fields = _field_reader(pattern)
        for path in matches(pattern):
            match = fields.fullmatch(path) if fields else None
            if match or not fields:
                entries.setdefault(path, _entry(path, match.groupdict() if match else {}))
            if len(entries) > MAX_FILES:
                raise ConfigError(f"{pattern!r} matches over {MAX_FILES:,} files, the limit. Narrow the glob.")
    return [entries[path] for path in sorted(entries)]


def fingerprint(patterns: list[str]) -> str:
    """Changes when a file is added, removed or replaced, even by one of the same size and time stamp."""
    return digest([entry[:3] for entry in list_files(patterns)])


def is_unchanged(path: str, size: int, stamp: str) -> bool:
    return _entry(path, {})[1:3] == (size, stamp)


def require_files(name: str, patterns: list[str]) -> None:
    """Refuse globs that match nothing. `name` is their key in the config."""
    if empty := [pattern for pattern in patterns if next(matches(pattern), None) is None]:
        raise ConfigError(
            "\n".join(f"{name}: {pattern!r} matches no data file. {_glob_hint(pattern)}" for pattern in empty)
        )


def _glob_hint(pattern: str) -> str:
    folder = Path(re.split(r"[*?\[{]", pattern)[0] + "x").parent
    if "\\" in pattern:
        return "Separate folders with /, not \\."
    if Path(pattern).is_dir():
        return f"That is a folder: write {str(Path(pattern) / '**' / '*.nc')!r}."
    if not folder.is_dir():
        return f"There is no folder {str(folder.absolute())!r}; relative paths start where the command runs."
    return f"Names must end in {listed(NETCDF_SUFFIXES + TABLE_SUFFIXES)}; `**` reaches into subfolders."


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}/{status.st_ctime_ns}"


def _entry(path: str, fields: dict[str, str]) -> Entry:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        # A broken link stays listed: if it is needed, that must be an error and not a smaller ensemble.
        return Entry(path, -1, "", (-1, hash(path)), fields)
    except OSError as error:
        raise MachineError(path, "listed", error.strerror) from None
    return Entry(path, status.st_size, _stamp(status), (status.st_dev, status.st_ino), fields)


def _field_reader(pattern: str) -> re.Pattern[str] | None:
    if not re.search(_FIELD, pattern):
        return None
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces, seen = [], set()
    for piece in re.split(rf"({_FIELD}|\*\*/|\*\*|\*|\?|\[[^]]+\]|/+)", pattern):
        if re.fullmatch(_FIELD, piece):
            name = piece[1:-1]
            pieces.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+?)")
            seen.add(name)
        elif piece.startswith("[") and piece.endswith("]"):
            pieces.append(piece.replace("[!", "[^"))
        else:
            pieces.append("/+" if piece.startswith("/") else wildcards.get(piece, re.escape(piece)))
    return re.compile("".join(pieces))
