# The checked config, and the helpers that all rules share.

import json
import shlex
import sys
from pathlib import Path

from climrepro import manifests
from climrepro.config import READING_ANALYSES, load_config, read_config
from climrepro.errors import ConfigError
from climrepro.fingerprints import code_hash, file_hash, remember_in
from climrepro.paths import WORKFLOW, read_json

ANALYSES = (*READING_ANALYSES, "ecs")
# Cluster jobs parse this file too. They skip the checks, which the main process has made.
IS_MAIN = workflow.is_main_process
REDRAWING = any(argument.endswith("redraw") for argument in sys.argv[1:])
ONLY_LOOKING = bool({"-n", "-np", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--report"} & set(sys.argv))

try:
    read_config([Path(path) for path in workflow.overwrite_configfiles or []])
    CONFIG = load_config(config, look_for_files=IS_MAIN and not REDRAWING)
except ConfigError as error:
    sys.exit(f"The config has a fault:\n{error}")

# Snakemake puts this path into shell commands as it is, which fails where it holds a space.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

RESULTS = Path(CONFIG.results)
if IS_MAIN and not ONLY_LOOKING:
    try:
        manifests.lock(RESULTS)
    except ConfigError as error:
        sys.exit(str(error))
    if not REDRAWING:
        manifests.adopt(RESULTS, Path(".snakemake"))
if IS_MAIN and not REDRAWING:
    manifests.forget_incomplete(RESULTS)
remember_in(RESULTS)


wildcard_constraints:
    analysis="[a-z]+",
    batch=r"[^/]+\.\d+",
    group="[^/]+",


def manifest(analysis, name):
    return str(manifests.folder(RESULTS) / analysis / f"{name}.json")


def log_of(analysis, name):
    return str(RESULTS / "logs" / analysis / f"{name}.log")


def table(analysis, name):
    return str(RESULTS / analysis / "tables" / f"{name}.csv")


def job(script, settings=None, modules=(), **triggers):
    """A job's whole view of the config, with the hash of its code and whatever else must rerun it.

    Scripts read nothing else of the config, so no change can slip past Snakemake's params trigger.
    """
    code = code_hash(WORKFLOW / "scripts" / script, *modules)
    view = {"results": CONFIG.results, "seed": CONFIG.seed, "settings": settings}
    return json.dumps(view | triggers | {"code": code})


def section(analysis, only=None, without=None):
    return getattr(CONFIG, analysis).model_dump(mode="json", include=only, exclude=without)


def own_files(analysis):
    """The content of polygons, tables and code that the config names."""
    return [file_hash(path) for path in CONFIG.own_files(analysis)]


def growing(amount):
    """A resource that doubles on each retry. `amount` is a number, or a function of the wildcards."""

    def resource(wildcards, attempt):
        return round((amount(wildcards) if callable(amount) else amount) * 2 ** (attempt - 1))

    return resource
