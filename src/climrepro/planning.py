"""From a config to each analysis's groups of ingest tasks."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from climrepro.archive.catalogue import Catalogue, build_catalogue
from climrepro.archive.plan import Group
from climrepro.archive.settings import Dataset, Product


def catalogues_of(datasets: dict[str, Any], products: dict[str, Any], memory: Path | None) -> dict[str, Catalogue]:
    known = {name: Product.model_validate(product) for name, product in products.items()}
    return {name: build_catalogue(name, Dataset.model_validate(d), known, memory) for name, d in datasets.items()}


def planner(analysis: str) -> Callable[[dict[str, Any], dict[str, Catalogue]], list[Group]]:
    """An analysis's `needs.plan`, imported alone so that an edit to one analysis replans no other."""
    return import_module(f"climrepro.{analysis}.needs").plan
