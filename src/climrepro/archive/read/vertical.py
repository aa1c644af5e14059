"""The levels of a NetCDF variable: pressures, or a formula that gives them."""

import re
from collections.abc import Callable

import netCDF4
import numpy as np

from climrepro.archive.read.header import attribute, coordinate_values
from climrepro.archive.read.layout import Layout
from climrepro.archive.read.source import Source, Vertical
from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.notes import listed
from climrepro.core.units import conversion

_HIGHEST_PRESSURE = 110_000


def vertical_of(
    layout: Layout, open_variable: Callable[[str], Source], repairs: list[str]
) -> tuple[str | None, Vertical | None]:
    """The dimension of the levels, and the levels. Any other dimension of several entries is an error."""
    found: tuple[str | None, Vertical | None] = (None, None)
    for dim in (dim for dim in layout.others if dim != "expver"):
        coordinate = layout.file.variables.get(dim) if found[0] is None else None
        if coordinate is not None and (terms := _terms(coordinate)):
            found = dim, _from_formula(coordinate, terms, open_variable, repairs)
        elif coordinate is not None and (pressures := _pressures(coordinate, repairs)) is not None:
            found = dim, Vertical(pressures)
        elif layout.sizes[dim] > 1:
            labels = layout.labels(dim)
            raise DataError(
                f"its dimension {dim!r} ({listed(labels)}) is not time, member, place or pressure. Choose one entry "
                f"with `select: {{{dim}: '{labels[0]}'}}` for the dataset. Model levels need `formula_terms`."
            )
    return found


def _terms(coordinate: netCDF4.Variable) -> dict[str, str]:
    """Some models misspell the attribute, and CESM2 has it only on the bounds."""
    bounds = coordinate.group().variables.get(attribute(coordinate, "bounds"), coordinate)
    texts = (attribute(holder, name) for holder in (coordinate, bounds) for name in ("formula_terms", "formula_term"))
    return dict(re.findall(r"(\w+):\s*(\w+)", next(filter(None, texts), "")))


def _pressures(coordinate: netCDF4.Variable, repairs: list[str]) -> Array | None:
    if np.dtype(coordinate.dtype).kind not in "fiu":
        return None
    factor = conversion(attribute(coordinate, "units"), "Pa")
    if factor is None or re.search("hybrid|sigma|alevel", attribute(coordinate, "standard_name")):
        return None
    stored = coordinate_values(coordinate)
    if factor[0] == 100 and _HIGHEST_PRESSURE / 100 * 2 < stored.max() <= _HIGHEST_PRESSURE:
        repairs.append(f"the levels say hPa but reach {stored.max():g}, and were read as Pa")
        factor = (1, 0)
    if not 0 < stored.min() <= stored.max() <= _HIGHEST_PRESSURE / factor[0]:
        raise DataError(f"its levels {coordinate.name!r} are no pressures in the units they state. Mend them.")
    return stored * factor[0]


def _from_formula(
    coordinate: netCDF4.Variable, terms: dict[str, str], open_variable: Callable[[str], Source], repairs: list[str]
) -> Vertical:
    file = coordinate.group()
    # A formula on the bounds names the terms at the edges of the levels. Those at their centres are better.
    centred = {term: re.sub(r"_(bnds|bounds)$", "", name) for term, name in terms.items()}
    terms = centred if all(name in file.variables for name in centred.values()) else terms
    if absent := [name for name in terms.values() if name not in file.variables]:
        raise DataError(f"the formula of its levels needs {', '.join(absent)}, which it lacks. Add them to it.")

    def term(name: str) -> Array:
        values = coordinate_values(file[terms[name]])
        to_pascal = conversion(attribute(file[terms[name]], "units"), "Pa") if name in ("ap", "p0", "ptop") else None
        return (values.mean(axis=1) if values.ndim == 2 else values) * (to_pascal or (1,))[0]

    if {"ap", "b", "ps"} <= terms.keys():
        constant, factor = term("ap"), term("b")
    elif {"a", "b", "p0", "ps"} <= terms.keys():
        constant, factor = term("a") * term("p0"), term("b")
    elif {"sigma", "ps"} <= terms.keys():
        constant, factor = (term("ptop") if "ptop" in terms else 0) * (1 - term("sigma")), term("sigma")
    elif {"a", "b", "orog"} <= terms.keys():
        return Vertical(term("a"), term("b"), open_variable(terms["orog"]), heights=True)
    else:
        raise DataError(
            f"the formula of its levels {coordinate.name!r} is not a hybrid or sigma one. Use pressure levels."
        )
    if terms != centred:
        repairs.append("the formula of the levels is given only at their edges; the means of those were used")
        # CESM2 stores these edges in the opposite order to its levels, whose own values show which way they run.
        own, pressures = np.abs(coordinate_values(coordinate)), constant + 1e5 * factor
        if conversion(attribute(coordinate, "units"), "Pa") and (own[-1] > own[0]) != (pressures[-1] > pressures[0]):
            constant, factor = constant[::-1], factor[::-1]
            repairs.append("the edges of the levels ran against the levels, and were reversed")
    return Vertical(constant, factor, open_variable(terms["ps"]))
