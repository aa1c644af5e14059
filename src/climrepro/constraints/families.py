"""Weights under which the near-duplicate models of one family share one vote."""

from collections import Counter
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import numpy as np
import yaml

from climrepro.constraints.settings import ConstraintsSettings
from climrepro.constraints.skill import Weigh
from climrepro.core.arrays import Array


def weigher(settings: ConstraintsSettings) -> Weigh:
    built_in = yaml.safe_load(Path(__file__).with_name("families.yaml").read_text(encoding="utf-8"))
    families = [*settings.families.items(), *built_in.items()]

    @cache
    def family_of(model: str) -> str:
        matching = (
            name for name, patterns in families if any(fnmatchcase(model.casefold(), p.casefold()) for p in patterns)
        )
        return next(matching, f"{model} alone")

    def weigh(models: Array) -> Array:
        if not settings.weight_by_family:
            return np.ones(models.size)
        sizes = Counter(map(family_of, models))
        return np.array([1 / sizes[family_of(model)] for model in models])

    return weigh
