"""What surrounds every script: its settings, its log, its pack, and a plain message if it fails."""

import gc
import json
import logging
import sys
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from climrepro.core.errors import ClimreproError, MachineError
from climrepro.core.files import atomic, remove_partial
from climrepro.core.names import digest
from climrepro.core.notes import Note, distinct
from climrepro.pipeline.packs import RECORD, other_versions, record_of
from climrepro.pipeline.steps import stamp_of, state_of

ERROR_MARK = "climrepro error: "
_CHANGED = "The code, a library or a file that the config names was changed during the run. Run again."

log = logging.getLogger("climrepro")


class Job:
    """A running step. Its pack gets the `files`, under their paths in `results`, and the `record` with the `notes`."""

    def __init__(self, snakemake: Any) -> None:
        given = snakemake.params.job
        self.spec, self.run = json.loads(given["spec"]), given
        self.key, self.settings, self.seed = digest(given["spec"]), self.spec["settings"], self.spec["seed"]
        self.pack, self.threads = Path(snakemake.output[0]), int(snakemake.threads)
        self.results, self.analysis = self.pack.parents[3], self.pack.parent.name
        self.inputs = [Path(path) for path in snakemake.input if path.endswith(".zip")]
        self.files: dict[str, bytes] = {}
        self.private: dict[str, Any] = {}
        self.record: dict[str, Any] = {}
        self.notes: list[Note] = []
        self._cached: dict[str, list[int] | None] = {}

    def depend_on(self, paths: Iterable[Path]) -> None:
        """The step is to run again if one of these files, which it keeps outside its pack, is lost or changed."""
        self._cached |= {path.relative_to(self.results).as_posix(): stamp_of(path) for path in paths}

    def check(self) -> None:
        """The key must describe what the job really uses."""
        state = self.spec["state"]
        keyed = self.run["key"] in (None, self.key)
        if not (keyed and state == state_of(self.spec["code"], state["files"]) and all(map(record_of, self.inputs))):
            raise ClimreproError(_CHANGED)

    def finish(self) -> None:
        self.check()
        record = self.record | {"files": list(self.files), "notes": distinct(self.notes)}
        with atomic(self.pack) as temporary, zipfile.ZipFile(temporary, "w") as file:
            for name, content in self.files.items():
                file.writestr(name, content)
            for name, value in self.private.items():
                file.writestr(name, json.dumps(value), zipfile.ZIP_DEFLATED, 1)
            made_from = [record_of(pack)["content"] for pack in self.inputs]
            content_hash = digest(record, made_from, [entry.CRC for entry in file.infolist()])
            record |= {"key": self.key, "content": content_hash, "made_from": made_from, "cached": self._cached}
            file.writestr(RECORD, json.dumps(record))

    def remove_older(self, paths: Iterable[Path]) -> None:
        """A job that outlives its run must leave alone what a later run has made."""
        for path in paths:
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < self.run["started"]:
                    path.unlink()


@contextmanager
def running(snakemake: Any) -> Iterator[Job]:
    """Warnings and the cause of a failure reach the console as well as the log."""
    job, path, start = Job(snakemake), Path(snakemake.log[0]), time.monotonic()
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    logging.basicConfig(format="%(message)s", handlers=[console])
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk fails the log too.
    log.setLevel(logging.INFO)
    # Steps use their threads themselves. BLAS on top of that would crowd them, and round differently with each count.
    threadpool_limits(1)
    _hide_extras(job)
    try:
        logging.getLogger().addHandler(logging.FileHandler(path, "w", "utf-8"))
        remove_partial(job.pack.parent, job.pack.name)
        job.check()
        yield job
        job.finish()
        job.remove_older(other_versions(job.pack) + other_versions(path))
    except ClimreproError as error:
        log.error("%s%s", ERROR_MARK, error)
        sys.exit(1)
    except (OSError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or repr(error)
        log.error("%s%s", ERROR_MARK, MachineError(getattr(error, "filename", None) or job.results, "used", cause))
        sys.exit(1)
    except Exception:
        log.exception("%san unexpected failure, which is a fault of climrepro:", ERROR_MARK)
        sys.exit(1)
    log.info("finished in %.1f s", time.monotonic() - start)
    gc.freeze()  # The process is about to end, and need not look for garbage first.


def _hide_extras(job: Job) -> None:
    """Where these are installed, xarray imports them unasked, which takes up to 0.8 s and 150 MB."""
    # Only users' code could need them, and that is among a job's watched files.
    if not job.spec["state"]["files"]:
        for name in ("dask.array", "pint", "numbagg"):
            sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def failures(folder: Path, since: float) -> str:
    """The causes in the logs that were written after the time `since`, each with its log's path."""
    causes = []
    for path in sorted(folder.rglob("*.log")):
        if path.stat().st_mtime >= since:
            _, mark, cause = path.read_text(encoding="utf-8", errors="replace").partition(ERROR_MARK)
            if mark:
                causes.append(f"{mark}{cause.rstrip()}\n(log: {path})")
    return "\n\n".join(causes)
