"""Hashes of the code that a step runs, so that an edit reruns the steps that import it and no others."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

from climrepro.core.names import digest
from climrepro.paths import PACKAGE

_DATA_FILE = re.compile(r'"(\w+\.(?:csv|yaml|html|mplstyle))"')
_IMPORT = re.compile(r"^\s*(?:from (climrepro[\w.]*) import (\([^)]*\)|.*)|import (climrepro[\w.]*))", re.MULTILINE)
# Strings, comments and brackets. Parsing every module in full would add half a second to each run.
_TOKEN = re.compile("|".join([r'"{3}[\s\S]*?"{3}', r'"(?:\\.|[^"\\\n])*"', r"'(?:\\.|[^'\\\n])*'", "#.*", r"[][(){}]"]))


def code_hash(*roots: Path | str) -> str:
    """Hash scripts (paths) or modules (dotted names), with every climrepro module that they import.

    Comments, docstrings and empty lines do not count. A data file counts if a module beside it names it.
    """
    pending = [root if isinstance(root, Path) else _module_file(root) for root in roots]
    hashes: dict[Path, str] = {}
    while pending:
        path = pending.pop()
        if path and path not in hashes:
            hashes[path], imported = _inspect(path)
            pending.extend(_module_file(name) for name in imported)
    return digest(sorted(hashes.values()))


def file_hash(path: Path | str) -> str:
    """Hash the content of a file that is not raw data, such as a polygon or a table."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def path_hash(path: Path) -> str:
    """Hash a file's content, a folder's names, or the fact that there is neither."""
    return file_hash(path) if os.path.isfile(path) else digest(os.path.isdir(path) and sorted(os.listdir(path)))


@cache
def _module_file(name: str) -> Path | None:
    base = PACKAGE.joinpath(*name.split(".")[1:])
    candidates = (base.with_suffix(".py"), base / "__init__.py")
    return next((path for path in candidates if path.is_file()), None)


@cache
def _inspect(path: Path) -> tuple[str, list[str]]:
    """A module's hash, with that of its data files, and the climrepro names that it imports."""
    code = _without_remarks(path.read_text(encoding="utf-8"))
    imported = []
    for package, names, module in _IMPORT.findall(code):
        imported += [package or module, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    data = [path.with_name(name) for name in _DATA_FILE.findall(code)]
    return digest(code, [file_hash(file) for file in data if file.is_file()]), imported


def _without_remarks(source: str) -> str:
    depth = 0

    def keep(token: re.Match[str]) -> str:
        nonlocal depth
        depth += (token[0] in "([{") - (token[0] in ")]}")
        alone = (
            token[0].startswith('"' * 3)
            and not source[source.rfind("\n", 0, token.start()) + 1 : token.start()].strip()
        )
        return "" if token[0].startswith("#") or (alone and not depth) else token[0]

    return "\n".join(line.rstrip() for line in _TOKEN.sub(keep, source).splitlines() if line.strip())
