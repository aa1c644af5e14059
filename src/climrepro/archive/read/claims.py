"""What the config, the product table and a file's own attributes say that its values are."""

import re
from pathlib import Path
from typing import NamedTuple

from climrepro.archive.find.catalogue import Part
from climrepro.archive.products import Vocabulary
from climrepro.archive.read.source import Source
from climrepro.archive.settings import Spelling
from climrepro.core.errors import DataError
from climrepro.core.units import conversion


class Claim(NamedTuple):
    """`units` stand in place of the file's. `anomaly` is None where nothing says so."""

    variable: str
    units: str | None
    factor: float
    anomaly: bool | None
    observed: bool
    # One term of a sum may be small or zero throughout.
    is_term: bool = False


def spelling_of(part: Part, source: Source, vocabulary: Vocabulary) -> Spelling:
    return vocabulary.spelling(part.variable, part.stored, Path(part.path).name, source.axis.step)


def claim_of(part: Part, source: Source, vocabulary: Vocabulary, observed: bool) -> Claim:
    spelling, described = spelling_of(part, source, vocabulary), _described(source)
    if (
        part.variable == "sfcWind"
        and part.variable not in vocabulary.reading.variables
        and re.search("component|ward[ _]wind|zonal|^u at", described)
    ):
        raise DataError(f"its {part.stored} is one component of the wind, not its speed. Exclude the file.")
    if part.variable in ("tasmax", "tasmin") and source.axis.step.endswith("hr"):
        raise DataError(f"a mean of sub-daily {part.variable} is not the day's extreme. Use daily files.")
    by_product = spelling.anomaly or any(product.anomaly for product in vocabulary.products(Path(part.path).name))
    metadata = source.attributes.get("units_metadata", "")
    stated = (
        by_product
        or "stated_anomaly" in source.attributes
        or "difference" in metadata
        or "anom" in f"{described} {part.stored}".lower()
    )
    anomaly = True if stated else False if "on_scale" in metadata else None
    return Claim(
        part.variable, stated_units(part, source, vocabulary), spelling.factor, anomaly, observed, part.terms > 1
    )


def stated_units(part: Part, source: Source, vocabulary: Vocabulary) -> str | None:
    """The units that hold in place of the file's: by the config, the product table, or the length of its steps."""
    spelling, own, step = spelling_of(part, source, vocabulary), source.units, source.axis.step
    if part.variable in vocabulary.reading.units:
        return vocabulary.reading.units[part.variable]
    if spelling.units and (own is None or spelling.replaces is None or own in spelling.replaces):
        return spelling.units
    if part.variable != "pr" or not own or not conversion(own, "kg m-2") or source.season:
        return None
    # An amount of rain is that of its step. In a longer step it may be the mean of daily amounts, unless it says not.
    summed = re.search(r"time: sum(?!.*time: mean)", source.attributes.get("cell_methods", "")) or re.search(
        "(monthly|annual) total", _described(source)
    )
    daily = step == "day" and not any(
        s.step for s in vocabulary.spellings(Path(part.path).name).get("pr", []) if part.stored in s.name
    )
    return f"({own})/{step}" if daily or (summed and step in ("month", "year")) else None


def _described(source: Source) -> str:
    return " ".join(source.attributes.get(name, "") for name in ("long_name", "standard_name")).lower()
