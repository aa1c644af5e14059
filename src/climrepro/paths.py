"""Where the workflow's own files are, and safe ways to name and write files."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
# A wheel carries the Snakefile, rules, scripts and config inside the package; a checkout has them on top.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def digest(*values: Any) -> str:
    """A short, stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def slug(name: str) -> str:
    """The name itself where it is safe as a file name, else a safe form that stays unique."""
    safe = re.sub(r"[^A-Za-z0-9_.+-]+", "-", name).strip(".-")[:80]
    return name if safe == name and name else f"{safe or 'unnamed'}-{digest(name)[:6]}"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden temporary path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_partial(folder: Path, prefix: str) -> None:
    """Delete what a killed job left of the files whose names start with `prefix`."""
    for leftover in folder.glob(f".{escape(prefix)}*.partial"):
        leftover.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json.dumps(content), encoding="utf-8")


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))
