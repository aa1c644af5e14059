"""What surrounds every step of the workflow: its log, and a plain message if the input is at fault."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from climrepro.errors import ClimreproError
from climrepro.fingerprints import remember_in

ERROR_MARK = "climrepro error: "

log = logging.getLogger("climrepro")


class Job(NamedTuple):
    """All that a step knows of the config. Whatever is in here reruns the step when it changes."""

    results: Path
    seed: int
    settings: Any


@contextmanager
def running(parameters: str, path: str) -> Iterator[Job]:
    """Log to `path`. Warnings and the cause of a failure reach the console as well."""
    given = json.loads(parameters)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    logging.basicConfig(format="%(message)s", handlers=[logging.FileHandler(path, "w", "utf-8"), console])
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    # Steps use their threads themselves. BLAS on top of that would crowd them, and round differently with each count.
    threadpool_limits(1)
    remember_in(Path(given["results"]))
    start = time.monotonic()
    try:
        yield Job(Path(given["results"]), given["seed"], given["settings"])
    except ClimreproError as error:
        log.error("%s%s", ERROR_MARK, error)
        sys.exit(1)
    except Exception:
        log.exception("%san unexpected failure, which is a fault of climrepro:", ERROR_MARK)
        sys.exit(1)
    log.info("finished in %.1f s", time.monotonic() - start)


def failures(folder: Path, since: float) -> str:
    """The causes in the logs that were written after the time `since`, each with its log's path."""
    causes = []
    for path in sorted(folder.rglob("*.log")):
        if path.stat().st_mtime >= since:
            _, mark, cause = path.read_text(encoding="utf-8").partition(ERROR_MARK)
            if mark:
                causes.append(f"{mark}{cause.rstrip()}\n(log: {path})")
    return "\n\n".join(causes)
