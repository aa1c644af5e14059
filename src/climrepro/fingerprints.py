"""Hashes of the code that a step runs, so that an edit reruns the steps that import it and no others."""

import ast
import hashlib
import re
import sys
from functools import cache
from pathlib import Path

from climrepro.paths import PACKAGE, digest, read_json, write_json

DATA_FILE = r"\w+\.(csv|yaml|html|mplstyle)"
_MEMORY: list[Path] = []


def remember_in(results: Path) -> None:
    """Keep what parsing finds in this run's cache, as parsing all modules takes most of a second."""
    _MEMORY[:] = [results / "cache" / "code"] if (results / "cache").is_dir() else []


def code_hash(*roots: Path | str) -> str:
    """Hash scripts (paths) or modules (dotted names), with every climrepro module that they import.

    Comments, docstrings and layout do not count. A data file counts if a module beside it names it.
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
    """Hash the content of a small file of the user's, such as a polygon or a table."""
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


@cache
def _module_file(name: str) -> Path | None:
    base = PACKAGE.joinpath(*name.split(".")[1:])
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _inspect(path: Path) -> tuple[str, list[str]]:
    """A module's hash, with that of its data files, and the climrepro names that it imports."""
    memos = [folder / f"{file_hash(path)}-{sys.implementation.cache_tag}.json" for folder in _MEMORY]
    if memos and memos[0].is_file():
        tree, imported, named = read_json(memos[0])
    else:
        tree, imported, named = _parse(path)
        for memo in memos:
            write_json(memo, [tree, imported, named])
    return digest(tree, [file_hash(path.parent / name) for name in named if (path.parent / name).is_file()]), imported


def _parse(path: Path) -> tuple[str, list[str], list[str]]:
    tree = ast.parse(path.read_bytes())
    imported: set[str] = set()
    named: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Constant):
            if re.fullmatch(DATA_FILE, str(node.value)):
                named.append(str(node.value))
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    return digest(ast.dump(tree)), sorted(name for name in imported if name.split(".")[0] == "climrepro"), named


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
