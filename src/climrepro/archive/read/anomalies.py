"""Telling anomalies of temperature from absolute values, where nothing states which they are."""

import warnings

import numpy as np

from climrepro.core.arrays import Array
from climrepro.core.errors import DataError

KELVIN_SIZE = 100.0
# Anomalies have a time mean within this many kelvin of zero in most cells. So have cold places in Celsius.
ANOMALY_SIZE = 3.0
# No anomaly has this much of a seasonal cycle, or of a contrast between places.
_CYCLE, _CONTRAST = 3.0, 8.0


def judge(values: Array, years: Array, in_celsius: bool, variable: str) -> tuple[bool, str]:
    """Whether values (step, cell) are anomalies, and the evidence. `years` are the steps' decimal years."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # cells without any value
        means = np.nanmean(values, axis=0)
        values, means = values[:, ~np.isnan(means)], means[~np.isnan(means)]
        if not means.size or np.median(np.abs(means)) >= ANOMALY_SIZE:
            return False, ""
        phases = np.exp(2j * np.pi * years)[:, None]
        seasonal = np.unique((years % 1 * 12 + 0.01).astype(int)).size >= 10
        cycle = np.median(2 * np.abs(np.nanmean((values - means) * phases, axis=0))) if seasonal else 0
        # A cycle must stand out from the weather, which alone would give this much.
        chance = np.median(2 * np.nanstd(values, axis=0) / np.sqrt((~np.isnan(values)).sum(axis=0)))
    if cycle > max(_CYCLE, 2 * chance):
        return False, f"its values lie near zero but have a seasonal cycle of ±{cycle:.0f} K, so they are no anomalies"
    if np.ptp(np.percentile(means, [5, 95])) > _CONTRAST and in_celsius:
        return False, "its values lie near zero but differ much between places, so they are no anomalies"
    # Without a seasonal cycle to look for, and in seas near freezing, which have none, Celsius can look the same.
    doubtful = not seasonal or (variable == "tos" and np.nanmin(values) > -2.1)
    if in_celsius and doubtful and np.median(np.abs(means)) > 1:
        raise DataError(
            f"its {variable} is {np.median(means):.1f} °C on average, which may be a cold place or an anomaly. "
            "Set `anomaly: false` or `anomaly: true` for the dataset."
        )
    return True, "its values lie near zero" + " and have no seasonal cycle" * seasonal + ", and were read as anomalies"
