"""Writing files so that each is whole or absent, and a failure names its true cause."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from climrepro.core.errors import MachineError

_PROBE_BYTES = 16_000_000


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


@contextmanager
def writing_netcdf(path: Path) -> Iterator[None]:
    """The NetCDF library hides why a write failed, so ask the system with a plain write to the same file."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        cause: object = error
        try:
            with path.open("ab") as file:
                file.write(bytes(_PROBE_BYTES))
                file.flush()
                os.fsync(file.fileno())
        except OSError as plain:
            cause = plain.strerror
        raise MachineError(path.parent, "written", cause) from None


def remove_partial(folder: Path, prefix: str) -> None:
    """Delete what a killed job left of the files whose names start with `prefix`."""
    for leftover in folder.glob(f".{escape(prefix)}*.partial"):
        leftover.unlink(missing_ok=True)
