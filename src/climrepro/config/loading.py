"""From YAML files to a checked config."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from climrepro.config.model import Config
from climrepro.core.errors import ConfigError
from climrepro.core.settings import explain
from climrepro.core.yaml_files import read_yaml
from climrepro.demo.settings import demo_sections
from climrepro.ecs.evidence import load_evidence


def load_config(values: Mapping[str, Any], expand: bool = True) -> Config:
    """Check a config. Every fault is a ConfigError with one line for each key at fault."""
    values = _expanded(dict(values), _folders(values)) if expand else dict(values)
    synthetic = not values.get("datasets")
    try:
        if synthetic:
            values = _with_demo(values)
        config = Config.model_validate(values)
    except ValidationError as error:
        raise ConfigError(explain(error, Config)) from None
    config._is_synthetic = synthetic
    for name in config.ecs.sets():
        load_evidence(name, config.ecs.changes if name == config.ecs.evidence else None)
    return config


def read_config(paths: list[Path]) -> dict[str, Any]:
    """The merged content of config files."""
    merged: dict[str, Any] = {}
    for path in paths:
        try:
            content = read_yaml(path)
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}. `climrepro init` writes a starter config.") from None
        if not isinstance(content or {}, dict):
            raise ConfigError(f"{path}: a config holds `key: value` lines. `climrepro init` writes a starter.")
        merged = _merged(merged, content or {})
    return merged


def _merged(base: dict[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    both = {k: _merged(base[k], v) for k, v in over.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return base | {key: value for key, value in over.items() if value is not None or key not in base} | both


def _with_demo(values: dict[str, Any]) -> dict[str, Any]:
    return _merged(demo_sections(os.path.normpath(str(values.get("results", "results")))), values)


def _folders(values: Mapping[str, Any]) -> dict[str, str]:
    given = values.get("folders")
    return {**os.environ, **(_expanded(given, dict(os.environ)) if isinstance(given, dict) else {})}


def _expanded(value: Any, names: dict[str, str]) -> Any:
    """Replace `${name}` and a leading `~` in all text."""
    if isinstance(value, Mapping):
        return {key: _expanded(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, names) for item in value]
    if not isinstance(value, str):
        return value

    def look_up(match: re.Match[str]) -> str:
        if match[1] not in names:
            raise ConfigError(f"{value!r} uses {match[0]}, which is neither under `folders` nor in the environment.")
        return str(names[match[1]])

    return os.path.expanduser(re.sub(r"\$\{(\w+)\}", look_up, value))
