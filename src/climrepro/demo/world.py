"""The synthetic climate, whose every property is planted and so known."""

from typing import NamedTuple

import numpy as np

from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.grids.grid import Grid
from climrepro.core.time.axis import Axis

FORCING_4XCO2 = 7.4
RAIN = 3 / 86400
WIND_RAIN_CORRELATION = 0.5
SOIL_PERSISTENCE = 0.4


class Model(NamedTuple):
    """`response` and `variability` are relative to the world that the observations come from."""

    name: str
    response: float
    variability: float
    drying: float
    calendar: str

    @property
    def ecs(self) -> float:
        return 3.0 * self.response


def warming(years: Array) -> Array:
    """The forced global warming in K of a model with response 1."""
    return 2.3e-4 * np.maximum(years - 1950, 0) ** 2 + 0.004 * (years - 1900)


def hot_dry_correlation(lat: Array) -> Array:
    """The correlation of temperature and rain anomalies: -0.6 at the equator, 0 at the poles."""
    return -0.6 * np.cos(np.radians(lat)) ** 2


def temperature_and_rain(model: Model, axis: Axis, grid: Grid, rng: np.random.Generator) -> tuple[Array, Array]:
    """Monthly tas and pr. The warm season is June to August in the north, December to February in the south."""
    lat, lon = np.radians(grid.lat)[:, None], np.radians(grid.lon)
    shape = (axis.keys.size, *grid.shape)
    forced = (model.response * warming(axis.keys / 12))[:, None, None]
    cycle = np.cos(2 * np.pi * (axis.keys % 12 - 6) / 12)[:, None, None]
    amplification = np.broadcast_to(1 + 0.6 * np.sin(lat) ** 2, grid.shape)
    years = axis.years - axis.years[0]
    global_mode = 0.08 * _red_noise(rng, (years[-1] + 1,), 0.5)[years, None, None]
    heat, other = _weather(rng, shape), _weather(rng, shape)
    climate = 300 - 42 * np.sin(lat) ** 2 + (3 * np.sign(lat + 1e-9) + 10 * np.sin(lat)) * cycle
    tas = (
        climate
        + forced * amplification / weighted_mean(amplification, grid.areas)
        + model.variability * (global_mode + 1.5 * heat)
    )
    correlation = hot_dry_correlation(grid.lat)[:, None]
    trend = model.drying * forced * np.cos(3 * lat) * (1 + 0.5 * np.sin(lon))
    wetness = 1 + 0.15 * (correlation * heat + np.sqrt(1 - correlation**2) * other) + trend
    return tas, RAIN * np.maximum(wetness, 0)


def soil_moisture(model: Model, axis: Axis, grid: Grid, land: Array, rng: np.random.Generator) -> Array:
    """Annual mrso on land: persistent from year to year, and drying as the world warms."""
    noise = _red_noise(rng, (axis.keys.size, *grid.shape), SOIL_PERSISTENCE)
    shared = rng.standard_normal(axis.keys.size)[:, None, None]
    forced = model.response * warming(axis.keys)[:, None, None]
    return np.where(land, 700 + 40 * (0.9 * noise + np.sqrt(0.19) * shared) - 8 * forced, np.nan)


def storms(axis: Axis, grid: Grid, rng: np.random.Generator) -> dict[str, Array]:
    """Daily pr, sfcWind and psl. Rain and wind share a Gaussian copula, and both come with low pressure."""
    shape = (axis.keys.size, *grid.shape)
    storminess, own_rain, own_wind = (_weather(rng, shape, passes=3) for _ in range(3))
    shared, own = np.sqrt(WIND_RAIN_CORRELATION), np.sqrt(1 - WIND_RAIN_CORRELATION)
    return {
        "pr": RAIN * np.exp(0.8 * (shared * storminess + own * own_rain) - 0.32),
        "sfcWind": 5 * np.exp(0.3 * (shared * storminess + own * own_wind)),
        "psl": 101_300 - 800 * storminess,
    }


def sensitivity_runs(model: Model, years: int, rng: np.random.Generator) -> dict[str, dict[str, Array]]:
    """Global annual tas and fluxes of a drifting control and of the quadrupling that branches from it."""
    time = np.arange(years)
    runs = {}
    for experiment, forcing in (("piControl", 0.0), ("abrupt-4xCO2", FORCING_4XCO2)):
        equilibrium = 2 * model.ecs * forcing / FORCING_4XCO2
        change = equilibrium * (1 - 0.6 * np.exp(-(time + 0.5) / 4) - 0.4 * np.exp(-(time + 0.5) / 250))
        change = change + 0.05 * rng.standard_normal(years)
        net = forcing - FORCING_4XCO2 / (2 * model.ecs) * change + 0.05 * rng.standard_normal(years)
        flat = np.ones(years)
        runs[experiment] = {
            "tas": 287 + 0.001 * time + change,
            "rsdt": 340 * flat,
            "rsut": 100 * flat,
            "rlut": 239.5 - net,
        }
    return runs


def _weather(rng: np.random.Generator, shape: tuple[int, ...], passes: int = 1) -> Array:
    """Standard normal noise that is independent in time and smooth in space."""
    noise = rng.standard_normal((shape[0], shape[1] + passes, shape[2] + passes), dtype=np.float32)
    kernel = np.ones(1)
    for _ in range(passes):
        noise = noise[:, 1:] + noise[:, :-1]
        noise = noise[..., 1:] + noise[..., :-1]
        kernel = np.convolve(kernel, [1, 1])
    return noise / np.float32(kernel @ kernel)


def _red_noise(rng: np.random.Generator, shape: tuple[int, ...], persistence: float) -> Array:
    noise = rng.standard_normal(shape)
    for step in range(1, len(noise)):
        noise[step] = persistence * noise[step - 1] + np.sqrt(1 - persistence**2) * noise[step]
    return noise
