"""Names, sizes and time stamps of the files that a dataset's globs match. Nothing here opens a file."""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from climrepro.errors import ConfigError
from climrepro.paths import digest

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
MAX_FILES = 2_000_000
_FIELD = r"\{(?:member|model|experiment|variable)\}"


class Entry(NamedTuple):
    path: str
    size: int
    mtime_ns: int
    inode: tuple[int, int]
    fields: dict[str, str]


def matches(pattern: str) -> Iterator[str]:
    """The data files that a glob matches. Checksums, notes and the like are passed over."""
    literal = os.path.isfile(pattern)
    paths = [pattern] if literal else glob.iglob(re.sub(_FIELD, "*", pattern), recursive=True)
    return (path for path in paths if path.lower().endswith(NETCDF_SUFFIXES + TABLE_SUFFIXES))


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
    """Changes when a file is added, removed or replaced, even by one with an older time stamp."""
    return digest([entry[:3] for entry in list_files(patterns)])


def _entry(path: str, fields: dict[str, str]) -> Entry:
    try:
        status = os.stat(path)
    except OSError:
        # A broken link stays listed: if it is needed, that must be an error and not a smaller ensemble.
        return Entry(path, -1, 0, (-1, hash(path)), fields)
    return Entry(path, status.st_size, status.st_mtime_ns, (status.st_dev, status.st_ino), fields)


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
