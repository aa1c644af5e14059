"""The units of an index, and amounts such as `35 degC` in those units."""

from climrepro.core.errors import ConfigError
from climrepro.core.events.definitions import Index, number_and_units
from climrepro.core.units import calendar_unit, conversion, water_conversion

# Single precision and a change of units move a recorded 30.0 °C or 1.0 mm by up to this share of its value.
ROUNDING = 2.5e-7


def mm_per_day(variable: str, units: str) -> float | None:
    """The factor to mm/day if these are the units of a flux of water. Those of a wind would convert too."""
    is_water = variable == "pr" or "mm" in units or "kg" in units
    found = conversion(units, "kg m-2 day-1") if is_water else None
    return found[0] if found else None


def zero_of(units: str) -> float:
    """Degrees Celsius may have been kelvin, and then carry the rounding of this larger number."""
    return abs((conversion(units, "K") or (1, 0))[1]) if units else 0


def is_sum(index: Index) -> bool:
    return index.statistic == "sum" or index.running_sum > 1


def units_of_index(index: Index, units: str) -> str:
    return "mm" if is_sum(index) and mm_per_day(index.variable, units) else units


def in_units_of(amount: str, units: str, index: Index, anomaly: bool = False, step: str = "day") -> tuple[float, float]:
    """The amount in the `units` of an index, and how far from it a value may lie and still equal it.

    `step` is that of the values from which the index is made.
    """
    value, given = number_and_units(amount)
    name = f"{'the sum of ' * is_sum(index)}{index.variable}"
    if given == units or (not given and units == "1"):
        return value, ROUNDING * abs(value)
    if not given:
        raise ConfigError(f"the threshold {amount} of {name} needs its units, such as {units}")
    if not units:
        raise ConfigError(f"{index.variable} states no units, so {amount} cannot be compared with it. Give it `units`")
    if calendar_unit(given):
        raise ConfigError(f"{amount} depends on the length of each {calendar_unit(given)}; use `statistic: sum` and mm")
    pairs = [(given, units)]
    is_one_day = index.period == "day" or index.statistic in ("max", "min")
    if is_one_day and step == index.step() == "day" and not is_sum(index):
        pairs += [(f"({given})/day", units), (given, f"({units})/day")]  # A day's 1 mm is 1 mm/day.
    found = next(filter(None, (water_conversion(*pair) for pair in pairs)), None)
    if not found:
        remedy = (
            "; write mm/day or, for a total in mm, set `statistic: sum`" if mm_per_day(index.variable, units) else ""
        )
        raise ConfigError(f"the threshold {amount} cannot be converted to {units}, the units of {name}{remedy}")
    scale, offset = found[0], 0 if anomaly else found[1]
    if offset and is_sum(index):
        raise ConfigError(f"{name} is in {units}, and {amount} has another zero; use a mean, or give it in {units}")
    return value * scale + offset, ROUNDING * max(abs(value * scale + offset), abs(offset))
