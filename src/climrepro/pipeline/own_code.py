"""Loading a user's function, and finding every file that it depends on."""

import os
import re
import runpy
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from climrepro.constraints.needs import all_predictors
from climrepro.constraints.own import with_function
from climrepro.constraints.predictors import Predictor
from climrepro.constraints.settings import OwnConstraint
from climrepro.core.errors import ConfigError
from climrepro.core.fingerprints import path_hash
from climrepro.paths import PACKAGE
from climrepro.pipeline.jobs import Job

_LITERAL = re.compile(r"""["']([^"'\n]{1,200}\.\w+)["']""")


class _Watcher:
    """Notes the paths that code opens, lists or asks about while it is called through `call`."""

    def __init__(self) -> None:
        self.paths: set[Any] = set()
        self.listed: set[Any] = set()
        self._active = False
        sys.addaudithook(self._audit)

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        stat, modules = os.stat, set(sys.modules)

        def watched_stat(path: Any, **options: Any) -> os.stat_result:
            self.paths.add(path)
            return stat(path, **options)

        # Python has no audit event for asking whether a file exists.
        os.stat, self._active = watched_stat, True
        try:
            return function(*arguments, **keywords)
        finally:
            os.stat, self._active = stat, False
            self.paths |= {getattr(sys.modules[name], "__file__", None) for name in set(sys.modules) - modules}

    def _audit(self, event: str, given: tuple[Any, ...]) -> None:
        if self._active and event == "open":
            self.paths.add(given[0])
        elif (
            self._active
            and event in ("os.scandir", "os.listdir")
            and "importlib" not in sys._getframe(1).f_code.co_filename
        ):
            self.listed.add(given[0] or ".")


@contextmanager
def own_predictors(job: Job) -> Iterator[dict[str, Predictor]]:
    """All predictors, with the users' functions. Afterwards the job's record lists the paths that those used."""
    users = {name: OwnConstraint(**own) for name, own in job.settings["own"].items()}
    predictors, start = all_predictors(users), time.time()
    if not any(own.function for own in users.values()):
        yield predictors
        return
    sys.dont_write_bytecode = True  # Nothing is written beside the user's files.
    watcher = _Watcher()
    for name, place in ((name, own.function) for name, own in users.items() if own.function):
        predictors[name] = with_function(predictors[name], partial(watcher.call, watcher.call(_function, place)))
    yield predictors
    paths = {path for path in _users_paths(watcher.paths, job.results) if not path.is_dir()}
    # Libraries written in C open their files unseen, so every file that the code names counts too.
    for source in [path for path in paths if path.suffix == ".py" and path.is_file()]:
        named = [
            folder / name
            for name in _LITERAL.findall(source.read_text(errors="replace"))
            for folder in (Path(), source.parent)
        ]
        paths |= {path for path in _users_paths(named, job.results) if os.path.isfile(path)}
    paths |= _users_paths(watcher.listed, job.results)
    changed = {path for path in paths if path.is_file() and path.stat().st_mtime >= start}
    job.record["used"] = {str(path): "" if path in changed else path_hash(path) for path in sorted(paths)}


def _function(place: str) -> Callable[..., Any]:
    path, _, name = place.rpartition(":")
    sys.path.insert(0, str(Path(path).parent.absolute()))
    try:
        found = runpy.run_path(path).get(name)
    except Exception as error:
        raise ConfigError(f"{path} cannot be run: {error!r}") from None
    if not callable(found):
        raise ConfigError(f"{path} defines no function {name!r}.")
    return found


def _users_paths(paths: Iterable[Any], results: Path) -> set[Path]:
    """Within the working folder they are relative, so that a copy of the folder looks at its own."""
    others = [
        Path(folder).absolute()
        for folder in (sys.prefix, sys.base_prefix, PACKAGE, results / "cache", "/proc", "/sys", "/dev")
    ]
    found = [Path(path).absolute() for path in paths if isinstance(path, str | Path)]
    own = [path for path in found if path.suffix != ".pyc" and not any(map(path.is_relative_to, others))]
    return {path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path for path in own}
