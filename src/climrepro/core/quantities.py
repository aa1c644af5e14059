"""The CMIP variables that ingest knows: their units in the cache, and the ranges that expose wrong units."""

from typing import NamedTuple

MM_PER_DAY = 1 / 86400


class Quantity(NamedTuple):
    """Ranges catch wrong units and fill values. They are far too wide to catch a model's bias."""

    units: str
    low: float
    high: float
    global_mean: tuple[float, float] | None = None
    # Values down to this far below zero are numerical noise, and become zero.
    noise: float = 0.0


_TEMPERATURE = Quantity("K", 150, 350)
_PERCENT = Quantity("%", 0, 100.5, noise=0.5)
_FLUX = Quantity("W m-2", 0, 1500, global_mean=(5, 1000), noise=1)
_WIND = Quantity("m s-1", -250, 250)
_AREA = Quantity("m2", 0, 1e14)

QUANTITIES = {
    **dict.fromkeys(("tas", "ts", "tasmax", "tasmin"), _TEMPERATURE),
    "tos": Quantity("K", 230, 330),
    "ta": Quantity("K", 100, 400),
    "pr": Quantity("kg m-2 s-1", 0, 0.05, (0.05 * MM_PER_DAY, 60 * MM_PER_DAY), noise=0.1 * MM_PER_DAY),
    "psl": Quantity("Pa", 80_000, 115_000),
    "sfcWind": Quantity("m s-1", 0, 150),
    "mrso": Quantity("kg m-2", 0, 1e5, noise=1e-3, global_mean=(10, 5e4)),
    "mrsos": Quantity("kg m-2", 0, 500, noise=1e-3),
    **dict.fromkeys(("sftlf", "siconc", "clt", "cl"), _PERCENT),
    # Relative humidity over ice passes 100% by far in cold air.
    "hur": Quantity("%", -50, 5000),
    "hus": Quantity("1", -1e-3, 0.1),
    "wap": Quantity("Pa s-1", -20, 20),
    **dict.fromkeys(("ua", "va"), _WIND),
    **dict.fromkeys(("rsdt", "rsut", "rsutcs", "rlut"), _FLUX),
    "rtmt": Quantity("W m-2", -500, 500),
    **dict.fromkeys(("areacella", "areacello"), _AREA),
}
STANDARD_NAMES = {
    **dict.fromkeys(("tas", "tasmax", "tasmin", "ta"), "air_temperature"),
    "ts": "surface_temperature",
    "tos": "sea_surface_temperature",
    "pr": "precipitation_flux",
    "psl": "air_pressure_at_mean_sea_level",
    "sfcWind": "wind_speed",
    "mrso": "mass_content_of_water_in_soil",
    "sftlf": "land_area_fraction",
    "clt": "cloud_area_fraction",
    "hur": "relative_humidity",
    "hus": "specific_humidity",
    "wap": "lagrangian_tendency_of_air_pressure",
}
ANOMALY = Quantity("K", -50, 50)
SOIL_MOISTURE = ("mrso", "mrsos")
# These are missing over part of the globe by their nature.
PARTIAL = ("tos", "siconc", "areacello", *SOIL_MOISTURE)

_BY_FOLDED_NAME = {name.casefold(): name for name in QUANTITIES}


def variable_attributes(name: str, units: str, anomaly: bool) -> dict[str, str]:
    """The CF attributes of a field."""
    standard = STANDARD_NAMES.get(name)
    words = f"{standard.replace('_', ' ')} ({name})" if standard else name
    named = {"standard_name": standard} if standard and not anomaly else {}
    return named | {"long_name": f"anomaly of {words}" if anomaly else words, "units": units}


def readable(units: str) -> tuple[float, str]:
    """The units that readers know better than the cache's, and the factor to them."""
    return {"kg m-2 s-1": (86_400, "mm/day"), "Pa": (0.01, "hPa"), "m s-1": (1, "m/s")}.get(units, (1, units))


def cmip_name(name: str) -> str:
    """The known variable that `name` spells in any letter case, else the name itself."""
    return _BY_FOLDED_NAME.get(name.casefold(), name)
