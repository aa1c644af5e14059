"""The check of a caller's values, whose attributes may have outlived what they said."""

import re

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError
from climrepro.core.quantities import ANOMALY, QUANTITIES
from climrepro.core.units import conversion

# Ingest judges terms before their sum, and totals before it knows their month's length. So allow a little more.
_SLACK_BELOW, _SLACK_ABOVE = 0.01, 0.1
_FILL = re.compile(r"-(9{3,}|9{2,}\.9+|3276[78])")
_COVERS = ("clt", "cl", "sftlf", "siconc")


def check_values(values: Array, name: str, variable: str, units: str, anomaly: bool | None, is_global: bool) -> None:
    """Refuse a piece of a known variable that can be neither what `anomaly` says nor, without that, either kind."""
    quantity = QUANTITIES.get(variable)
    if not (quantity and units and values.size and (found := conversion(units, quantity.units))):
        return
    if anomaly and quantity.units != "K":
        return
    lowest, highest = (float(pick.reduce(values, axis=None)) for pick in (np.fmin, np.fmax))
    (scale, offset), span = found, quantity.high - quantity.low
    absolute = [(limit - offset) / scale for limit in (quantity.low, quantity.high)]
    size = (ANOMALY.high if quantity.units == "K" else span) / scale

    def within(low: float, high: float) -> bool:
        return not (lowest < low - _SLACK_BELOW * (high - low) or highest > high + _SLACK_ABOVE * (high - low))

    filled = _FILL.fullmatch(f"{lowest:.6g}") and not anomaly and lowest < absolute[0]
    if filled or not ((not anomaly and within(*absolute)) or (anomaly is not False and within(-size, size))):
        low, high = (-size, size) if anomaly else absolute
        raise DataError(
            f"{name} holds values from {lowest:.6g} to {highest:.6g} {units}, outside the possible {low:.6g} to "
            f"{high:.6g} for {'anomalies of ' * bool(anomaly)}{variable}. Turn fill values into NaN with `.where`, or "
            "state what it holds with `.assign_attrs(units=..., anomaly=...)`, where `anomaly` is 1 or 0."
        )
    if is_global and variable in _COVERS and found == (1, 0) and lowest >= 0 and 0.3 < highest < 1.001:
        raise DataError(
            f"{name} is in %, but peaks at {highest:.3g} over the globe. For fractions, use `.assign_attrs(units='1')`."
        )
