"""Hashes of the code that a step runs, so that an edit reruns the steps that import it and no others."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from climrepro.paths import PACKAGE, digest

DATA_SUFFIXES = (".csv", ".yaml", ".html", ".mplstyle")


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
def _inspect(path: Path) -> tuple[str, frozenset[str]]:
    tree = ast.parse(path.read_bytes())
    imported: set[str] = set()
    data: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Constant):
            if str(node.value).endswith(DATA_SUFFIXES) and (path.parent / str(node.value)).is_file():
                data.append(file_hash(path.parent / str(node.value)))
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    ours = frozenset(name for name in imported if name.split(".")[0] == "climrepro")
    return digest(ast.dump(tree), data), ours


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
