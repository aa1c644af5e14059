"""Loading a user's function, and finding every file that it depends on."""

import re
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from climrepro.constraints.needs import all_predictors
from climrepro.constraints.own import with_function
from climrepro.constraints.predictors import Predictor
from climrepro.constraints.settings import OwnConstraint
from climrepro.core.errors import ConfigError
from climrepro.core.fingerprints import file_hash
from climrepro.paths import PACKAGE
from climrepro.pipeline.jobs import Job

_LITERAL = re.compile(r"""["']([^"'\n]{1,200}\.\w+)["']""")


@contextmanager
def own_predictors(job: Job) -> Iterator[dict[str, Predictor]]:
    """All predictors, with the users' functions. Afterwards the job's record lists the files that those used."""
    users = {name: OwnConstraint(**own) for name, own in job.settings["own"].items()}
    predictors, opened, start = all_predictors(users), set(), time.time()
    functions = {name: own.function for name, own in users.items() if own.function}
    if functions:
        sys.dont_write_bytecode = True  # Nothing is written beside the user's files.
        sys.addaudithook(lambda event, given: opened.add(given[0]) if event == "open" else None)
    modules = set(sys.modules)
    yield predictors | {name: with_function(predictors[name], _function(place)) for name, place in functions.items()}
    if functions:
        opened |= {getattr(sys.modules[name], "__file__", None) for name in set(sys.modules) - modules}
        paths = _users_files([Path(path) for path in opened if isinstance(path, str | Path)], job.results)
        # Libraries written in C open their files unseen, so every file that the code names counts too.
        for source in [path for path in paths if path.suffix == ".py"]:
            named = _LITERAL.findall(source.read_text(errors="replace"))
            paths |= _users_files([folder / name for name in named for folder in (Path(), source.parent)], job.results)
        job.record["used"] = {str(p): file_hash(p) if p.stat().st_mtime < start else "" for p in sorted(paths)}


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


def _users_files(paths: list[Path], results: Path) -> set[Path]:
    """Within the working folder they are relative, so that a copy of the folder looks at its own."""
    others = [
        Path(folder).absolute() for folder in (sys.prefix, sys.base_prefix, PACKAGE, results / "cache", "/proc", "/sys")
    ]
    found = [path.absolute() for path in paths if path.is_file() and path.suffix != ".pyc"]
    own = [path for path in found if not any(path.is_relative_to(folder) for folder in others)]
    return {path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path for path in own}
