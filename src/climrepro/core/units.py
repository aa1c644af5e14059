"""Unit conversion by UDUNITS."""

from functools import cache

import cf_units

# Spellings that UDUNITS does not know, or takes for something else (C is the coulomb).
_SPELLINGS = {
    **dict.fromkeys(("c", "deg c", "degrees c", "degree c", "°c", "deg_c", "celsius", "degrees celsius"), "degC"),
    **dict.fromkeys(("k", "deg k", "degrees k", "kelvin"), "K"),
    **dict.fromkeys(("(0 - 1)", "0-1", "fraction"), "1"),
    **dict.fromkeys(("mb", "millibars"), "hPa"),
    **dict.fromkeys(("f", "deg f", "°f"), "degF"),
}
WATER_DENSITY = "1000 kg m-3"


@cache
def conversion(units: str, target: str) -> tuple[float, float] | None:
    """The scale and offset from `units` to `target`, or None if there is no such conversion."""
    try:
        with cf_units.suppress_errors():
            source = cf_units.Unit(_SPELLINGS.get(units.strip().lower(), units))
            wanted = cf_units.Unit(target)
            # Rain and soil water are often given as a depth.
            if target.startswith("kg m-2") and not source.is_convertible(wanted):
                source = source * cf_units.Unit(WATER_DENSITY)
            zero, one, two = (source.convert(value, wanted) for value in (0.0, 1.0, 2.0))
    except (ValueError, TypeError):
        return None
    # UDUNITS also "converts" a unit to its reciprocal.
    return (one - zero, zero) if abs(two - 2 * one + zero) <= 1e-6 * abs(one - zero) else None
