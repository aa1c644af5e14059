"""What the config, the product table and a file's own attributes say that its values are."""

import math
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
        or re.search("anom|departure|temperature (change|difference)|relative to", f"{described} {part.stored}".lower())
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
    methods = re.findall(r"time: (sum|mean)", source.attributes.get("cell_methods", ""))
    if spelling.units and spelling.replaces is None:
        return spelling.units
    if part.variable == "pr" and own and step != "fixed" and not source.season:
        period = f"({step[:-2]} hour)" if step.endswith("hr") else step
        summed = methods[-1:] == ["sum"] or re.search("(monthly|annual) total", _described(source))
        # A month's amount may be the mean of daily ones, and ERA5's daily amount the mean of hourly ones.
        if conversion(own, "kg m-2") and (summed or (step == "day" and part.stored.lower() != "tp")):
            return f"({own})/{period}"
        rate = conversion(own, f"kg m-2/{period}")
        if (
            methods[-1:] == ["sum"]
            and rate
            and not any(
                math.isclose((conversion(own, f"{depth}/{period}") or (0,))[0], 1) for depth in ("mm", "m", "kg m-2")
            )
        ):
            raise DataError(
                f"by its cell_methods it holds sums over time, but its units ({own}) are those of a rate. State the "
                f"true ones for the dataset, such as `units: {{pr: mm/{period}}}` or `units: {{pr: {own}}}`."
            )
    # A product's rule for its accumulations does not hold for means that were made from them.
    averaged = step == "month" and own and (methods or source.attributes.get("GRIB_stepType") == "accum")
    applies = (own is None or own in (spelling.replaces or ())) and not (averaged and spelling.step)
    return spelling.units if applies else None


def _described(source: Source) -> str:
    return " ".join(source.attributes.get(name, "") for name in ("long_name", "standard_name")).lower()
