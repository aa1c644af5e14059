"""The whole config as one model, checked before anything runs."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from climrepro.archive.listing import NETCDF_SUFFIXES, TABLE_SUFFIXES, matches
from climrepro.archive.settings import Dataset, Product
from climrepro.compound.settings import CompoundSettings
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.demo.settings import DemoSettings, demo_sections
from climrepro.download.settings import DownloadSettings
from climrepro.ecs.evidence import load_evidence
from climrepro.ecs.settings import EcsSettings
from climrepro.errors import ConfigError
from climrepro.notes import listed
from climrepro.plotting.settings import FigureSettings
from climrepro.ranks.settings import RanksSettings
from climrepro.settings import Region, Section, explain
from climrepro.synthesis.settings import SynthesisSettings
from climrepro.yaml_files import read_yaml

READING_ANALYSES = ("ranks", "constraints", "compound")


class Config(Section):
    """A run. Without `datasets`, the gridded analyses use the synthetic archive."""

    results: str = "results"
    """The folder for all outputs and the cache."""
    seed: int = Field(2021, ge=0)
    """Seeds every random choice."""
    folders: dict[str, str] = {}
    """Names for folders, which paths use as `${name}`."""
    datasets: dict[str, Dataset] = {}
    """Your files, under names of your choice."""
    products: dict[str, Product] = {}
    """Names and units of file families that climrepro does not know."""
    ranks: RanksSettings = RanksSettings()
    constraints: ConstraintsSettings = ConstraintsSettings()
    compound: CompoundSettings = CompoundSettings()
    ecs: EcsSettings = EcsSettings()
    synthesis: SynthesisSettings = SynthesisSettings()
    download: DownloadSettings = DownloadSettings()
    figures: FigureSettings = FigureSettings()
    synthetic: DemoSettings = DemoSettings()
    _is_synthetic: bool = False

    @field_validator("results")
    @classmethod
    def _usable_folder(cls, results: str) -> str:
        if not results.strip() or re.search(r"[{}\n]", results):
            raise ValueError("give a folder whose name has no braces, which Snakemake reads as wildcards")
        return os.path.normpath(results)

    @field_validator("folders", "datasets", "products", mode="before")
    @classmethod
    def _may_be_empty(cls, value: Any) -> Any:
        return value or {}

    @model_validator(mode="after")
    def _datasets_exist(self) -> Self:
        for analysis in READING_ANALYSES:
            for name in getattr(self, analysis).datasets():
                if name not in self.datasets:
                    close = difflib.get_close_matches(name, self.datasets, 1, 0.5)
                    hint = f"Did you mean {close[0]!r}?" if close else "Add it under `datasets`."
                    raise ValueError(f"{analysis} uses the unknown dataset {name!r}. {hint}")
        return self

    @property
    def is_synthetic(self) -> bool:
        return self._is_synthetic

    def datasets_of(self, analysis: str) -> dict[str, Dataset]:
        return {name: self.datasets[name] for name in getattr(self, analysis).datasets()}

    def own_files(self, analysis: str) -> list[str]:
        """The small files besides datasets that an analysis reads: polygons, tables and code."""
        section = getattr(self, analysis)
        polygons = [region.file for region in _models(section) if isinstance(region, Region) and region.file]
        return sorted({*polygons, *section.files()})


def load_config(values: Mapping[str, Any], look_for_files: bool = True) -> Config:
    """Check a config. Every fault is a ConfigError with one line for each key at fault."""
    values = _expanded(dict(values), _folders(values))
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
    if look_for_files:
        _check_files(config)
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


def _check_files(config: Config) -> None:
    problems = []
    for name, dataset in ({} if config.is_synthetic else config.datasets).items():
        for pattern in dataset.files:
            if next(matches(pattern), None) is None:
                problems.append(f"datasets.{name}.files: {pattern!r} matches no data file. {_glob_hint(pattern)}")
    for analysis in (*READING_ANALYSES, "ecs"):
        problems += [
            f"{analysis}: the file {path!r} does not exist."
            for path in config.own_files(analysis)
            if not Path(path).is_file()
        ]
    if problems:
        raise ConfigError("\n".join(problems))


def _glob_hint(pattern: str) -> str:
    folder = Path(re.split(r"[*?\[{]", pattern)[0] + "x").parent
    if "\\" in pattern:
        return "Separate folders with /, not \\."
    if Path(pattern).is_dir():
        return f"That is a folder: write {str(Path(pattern) / '**' / '*.nc')!r}."
    if not folder.is_dir():
        return f"There is no folder {str(folder.absolute())!r}; relative paths start where the command runs."
    return f"Names must end in {listed(NETCDF_SUFFIXES + TABLE_SUFFIXES)}; `**` reaches into subfolders."


def _models(value: Any) -> Iterator[BaseModel]:
    if isinstance(value, BaseModel):
        yield value
        value = dict(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _models(item)
