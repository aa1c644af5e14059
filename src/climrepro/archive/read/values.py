"""From stored numbers to checked values in the cache's units, judged file by file."""

from dataclasses import replace

import numpy as np

from climrepro.archive.read.anomalies import KELVIN_SIZE
from climrepro.archive.read.claims import Claim
from climrepro.archive.read.constants import CONSTANT_FILLS, Constants, Packing
from climrepro.archive.read.encoding import HUGE, Encoding
from climrepro.archive.read.source import Source
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import DataError
from climrepro.core.quantities import ANOMALY, QUANTITIES, SOIL_MOISTURE, Quantity
from climrepro.core.settings import ANNUAL
from climrepro.core.time.axis import label
from climrepro.core.units import calendar_unit, conversion

# Fill values in common use. They count as missing only where they are physically impossible.
SENTINELS = (
    -99.0,
    -99.9,
    -99.99,
    -999.0,
    -999.9,
    -999.99,
    -1000.0,
    -9999.0,
    -99999.0,
    999.0,
    9999.0,
    -32767.0,
    -32768.0,
)
_UDUNITS_MONTH = 365.242198781 / 12
_ANY = Quantity("", -1e19, 1e19)


class Cleaner:
    """Unpacks, masks, converts and checks the blocks of one file. Its decisions rest on a sample."""

    def __init__(self, source: Source, claim: Claim, sample: Array, anomaly: bool) -> None:
        self._source, self._claim = source, claim
        self._is_global = source.grid.is_global
        self.repairs: dict[str, None] = {}
        self._quantity = QUANTITIES.get(claim.variable, _ANY)
        self._stated = claim.units or source.units
        self.units = self._quantity.units or self._stated or "1"
        values = self._unpack(sample.copy())
        values[(np.abs(values) > HUGE) | is_sentinel(values)] = np.nan
        if not (seen := not np.isnan(values).all()):
            values = np.full_like(values, (self._quantity.low + self._quantity.high) / 2)
        is_packed = sample.dtype.kind in "iu" and source.encoding.scale != 1
        packing = Packing(abs(source.encoding.scale), source.encoding.offset) if is_packed else Packing()
        constants, constant = Constants(claim.variable, [packing]), np.array(False)
        if source.grid.kind != "series" and claim.variable in CONSTANT_FILLS:
            constants.add(values)
            values[:, constant := constants.cells()] = np.nan
        self.anomaly = anomaly
        if anomaly and self._quantity.units == "K" and seen and np.nanmedian(np.abs(values)) > KELVIN_SIZE:
            raise DataError(
                "it holds absolute temperatures, but the dataset's `anomaly`, or another file of its run, "
                "says anomalies. Use one kind."
            )
        if claim.units and claim.units != source.units:
            self.repairs[f"its units ({source.units or 'none'}) were read as {claim.units}"] = None
        scale, self._offset = self._conversion(values)
        self._scale = scale * claim.factor
        if self.anomaly:
            self._quantity = ANOMALY if self._quantity.units == "K" else _ANY
        self._check_scale(values * self._scale + self._offset)
        # A sample is enough only for an impossible constant. Ingest judges the others by the whole record.
        held = constants.lowest * self._scale + self._offset
        impossible = constant & ((held < self._quantity.low - self._quantity.noise) | (held > self._quantity.high))
        self.may_hold_constants = bool((constant & ~impossible).any())
        self.packing = packing._replace(step=packing.step * abs(self._scale))
        self._constant = impossible if impossible.any() else None
        if self._constant is not None:
            self.repairs[f"{impossible.sum()} cells that hold an impossible constant were masked"] = None
        period = calendar_unit(self._stated or "") if claim.variable in QUANTITIES else ""
        self._period = period == source.axis.step or (period, source.axis.step) == ("month", "year")

    def __call__(self, stored: Array, keys: Array) -> tuple[Array, bool]:
        """The values of a block, and whether none of them is missing."""
        values = self._unpack(stored)
        if self._constant is not None:
            values[:, self._constant] = np.nan
        lowest, highest = self._extremes(values)
        complete = self._in_range(lowest, highest)
        if not complete:
            self._mask(values)
            lowest, highest = self._extremes(values, np.fmin, np.fmax)
        if (self._scale, self._offset) != (1, 0):
            values *= self._scale
            values += self._offset
        self._check_steps(lowest, highest, keys, values[0].size)
        if not self._in_range(lowest, highest):
            values = self._mend_or_refuse(values, lowest, highest, keys)
        if self._period:
            values *= self._per_true_length(keys).reshape(-1, *[1] * (values.ndim - 1))
        return values, complete

    def _per_true_length(self, keys: Array) -> Array:
        """An amount in each month or year was converted as if all were equally long."""
        axis, season = replace(self._source.axis, keys=keys), np.array(self._source.season or ANNUAL)
        if axis.step == "month":
            return _UDUNITS_MONTH / axis.days
        months = (keys[:, None] * 12 + season[0] - 1 + np.arange(season.size)).ravel()
        return _UDUNITS_MONTH / replace(axis, step="month", keys=months).days.reshape(keys.size, -1).mean(axis=1)

    def _unpack(self, stored: Array) -> Array:
        encoding = self._source.encoding
        outside = encoding.outside(stored)
        if (
            outside is not None
            and not np.isnan(encoding._replace(valid=Encoding().valid).values(stored[outside])).all()
        ):
            self.repairs["values outside its stated valid range were masked"] = None
        # Fields need no more than single precision, which halves the work; series keep every digit.
        return encoding.decode(stored, np.float32 if self._source.grid.kind in ("regular", "mesh") else np.float64)

    def _mask(self, values: Array) -> None:
        huge = np.abs(values) > HUGE
        if huge.any() and not np.isclose(values[huge][0], self._source.encoding.fills or np.nan, rtol=1e-6).any():
            self.repairs[f"the undeclared fill value {values[huge][0]:.3g} was masked"] = None
        np.copyto(values, np.nan, where=huge)

    def _extremes(
        self, values: Array, least: np.ufunc = np.minimum, most: np.ufunc = np.maximum
    ) -> tuple[Array, Array]:
        flat = values.reshape(len(values), -1)
        ends = [pick.reduce(flat, axis=1).astype(float) * self._scale + self._offset for pick in (least, most)]
        return (ends[0], ends[1]) if self._scale > 0 else (ends[1], ends[0])

    def _in_range(self, lowest: Array, highest: Array) -> bool:
        return bool(lowest.min() >= self._quantity.low and highest.max() <= self._quantity.high)

    def _check_steps(self, lowest: Array, highest: Array, keys: Array, cells: int) -> None:
        if self._claim.observed or self._claim.is_term or self._source.axis.step == "fixed":
            return
        blank = np.isnan(lowest)
        # A region or a day may well be dry throughout, but not the globe.
        if cells > 1 and not self.anomaly and self._is_global and not self._source.vertical:
            blank |= (lowest == highest) & (highest == self._offset) & (self._quantity is not _ANY)
        if blank.any():
            raise DataError(
                f"{self._claim.variable} is blank (missing or all zero) in {self._when(keys[blank])}. "
                "Get a corrected file, narrow the years in the config, or exclude the member."
            )

    def _mend_or_refuse(self, values: Array, lowest: Array, highest: Array, keys: Array) -> Array:
        quantity, variable = self._quantity, self._claim.variable
        outside = (values < quantity.low) | (values > quantity.high)
        if not outside.any():
            return values
        odd = values[outside]
        stored = (odd - self._offset) / self._scale
        fill = is_sentinel(stored) | (np.abs(odd) > 1000 * max(abs(quantity.low), quantity.high))
        noise = (odd < 0) & (odd >= -quantity.noise) & (quantity.low == 0)
        # Where most values look like fill values, it is the units that are wrong.
        too_many = fill.sum() == values.size > len(values) or (
            fill & ~is_sentinel(stored) & (np.abs(stored) < 1e4)
        ).sum() > max(1, values.size / 2)
        negative_soil = (odd < 0) & (variable in SOIL_MOISTURE)
        if (wrong := ~(fill | noise | negative_soil)).any() or too_many:
            steps = np.zeros(len(values), dtype=bool)
            steps[np.nonzero(outside)[0][wrong if wrong.any() else fill]] = True
            raise DataError(
                f"{variable} spans {np.nanmin(lowest[steps]):.6g} to {np.nanmax(highest[steps]):.6g} {self.units} in "
                f"{self._when(keys[steps])}, outside the possible {quantity.low:g} to {quantity.high:g}. If the "
                f"units ({self._stated}) are wrong, state the true ones as `units: {{{variable}: ...}}` for the "
                f"dataset{', or `anomaly: true` for anomalies' * (self.units == 'K')}; else get a corrected "
                "file or exclude the member."
            )
        values[outside] = np.where(noise, 0, np.nan)
        for found, repair in (
            (fill, "undeclared fill values were masked"),
            (noise, "tiny negative values were set to zero"),
            (negative_soil & ~fill & ~noise, "negative soil moisture was masked"),
        ):
            if found.any():
                self.repairs[repair] = None
        if not self._claim.observed:
            self._check_steps(*self._extremes(values, np.fmin, np.fmax), keys, 1)
        return values

    def _when(self, keys: Array) -> str:
        first, last = (label(self._source.axis.step, key) for key in (keys[0], keys[-1]))
        return first if len(keys) == 1 else f"{len(keys)} steps from {first} to {last}"

    def _conversion(self, values: Array) -> tuple[float, float]:
        quantity, variable, stated = self._quantity, self._claim.variable, self._stated
        if quantity is _ANY:
            return 1, 0
        typical, largest = np.nanmedian(values), np.nanmax(values)
        # Only kelvin can be this large, and an anomaly is the same in Celsius.
        kelvin = quantity.units == "K" and (self.anomaly or typical > 150)
        if stated is None and (self._source.is_table or kelvin or quantity.units in ("1", "%")):
            stated = quantity.units
            if quantity.units != "1":
                self.repairs[f"it states no units, and was read as {stated}"] = None
            if quantity.units == "K" and not self.anomaly and -70 < typical < 35:
                stated = "degC"
                self.repairs.popitem()
                self.repairs["the table states no units; by their size its values were read as degC"] = None
        found = conversion(stated, quantity.units) if stated else None
        if found is None:
            problem = f"has the units {stated!r}, which are not {quantity.units}" if stated else "has no units"
            raise DataError(
                f"{variable} {problem}. State the true units as `units: {{{variable}: ...}}` for the dataset."
            )
        if self.anomaly:
            return found[0], 0
        if self._claim.units is None:
            if quantity.units == "K" and found == (1, 273.15) and typical > 150:
                self.repairs[f"the units say {stated} but the values are kelvin"] = None
                return 1, 0
            if quantity.units == "%" and found[0] == 1 and self._is_global and 0.3 < largest < 1.001:
                self.repairs["the units say % but the global field peaks at 1; multiplied by 100"] = None
                return 100, 0
            if quantity.units == "%" and found[0] == 100 and typical > 5:
                self.repairs[f"the units say {stated!r} but the values are percent"] = None
                return 1, 0
        return found

    def _check_scale(self, values: Array) -> None:
        limits, grid = self._quantity.global_mean, self._source.grid
        if limits and grid.kind == "regular" and grid.is_global and not (self._claim.observed or self._claim.is_term):
            mean = np.nanmean(weighted_mean(values, grid.areas))
            if mean != 0 and not limits[0] <= mean <= limits[1]:
                variable = self._claim.variable
                raise DataError(
                    f"the global mean of {variable} is {mean:.3g} {self.units}, outside the possible "
                    f"{limits[0]:.2g} to "
                    f"{limits[1]:.2g}: its scale or sign is wrong. State the true units as "
                    f"`units: {{{variable}: ...}}` for the dataset, or exclude it."
                )


def is_sentinel(values: Array) -> Array:
    return np.isin(np.round(values.astype(float).clip(-1e6, 1e6), 2), SENTINELS)
