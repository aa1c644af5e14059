"""From an analysis's settings and catalogues to its groups."""

from typing import Any

from climrepro.archive.find.catalogue import Catalogue
from climrepro.pipeline.plans import compound, constraints, ranks
from climrepro.pipeline.plans.groups import Group

_PLANNERS = {"ranks": ranks.plan, "constraints": constraints.plan, "compound": compound.plan}


def plan(analysis: str, needs: dict[str, Any], catalogues: dict[str, Catalogue]) -> list[Group]:
    return _PLANNERS[analysis](needs, catalogues)
