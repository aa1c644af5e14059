"""The six idealised cases of Fig. 1. The paper gives their kind but not their numbers, which are ours."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from climrepro.arrays import Array
from climrepro.ranks.histograms import describe_series
from climrepro.ranks.verdicts import judge

YEARS = np.arange(1850, 2021)
WARMING_BY_2020 = 1.0
NOISE = 0.12


class Bias(NamedTuple):
    """An ensemble's forced response and variability, relative to the observations'."""

    title: str
    response: float
    variability: float


CASES = (
    Bias("Perfect model", 1, 1),
    Bias("Forced response too weak", 0.5, 1),
    Bias("Forced response too strong", 1.6, 1),
    Bias("Variability too small", 1, 0.5),
    Bias("Variability too large", 1, 1.8),
    Bias("Response too weak, variability too large", 0.5, 1.8),
)


def simulate(bias: Bias, size: int, rng: np.random.Generator, persistence: float = 0.0) -> tuple[Array, Array]:
    """Members and observations: a quadratic trend after 1900 and Gaussian noise, centred on 1961-1990."""
    forced = WARMING_BY_2020 * (np.maximum(YEARS - 1900, 0) / 120) ** 2
    noise = rng.standard_normal((YEARS.size, size + 1))
    for year in range(1, YEARS.size):
        noise[year] = persistence * noise[year - 1] + np.sqrt(1 - persistence**2) * noise[year]
    series = np.vstack(
        [forced + NOISE * noise[:, 0], bias.response * forced + bias.variability * NOISE * noise[:, 1:].T]
    )
    series -= series[:, (YEARS >= 1961) & (YEARS <= 1990)].mean(axis=1, keepdims=True)
    return series[1:], series[0]


def idealised_cases(rng: np.random.Generator, size: int = 50) -> xr.Dataset:
    results = []
    for bias in CASES:
        members, observed = simulate(bias, size, rng)
        described = describe_series(YEARS, members, observed, rng)
        results.append(
            described.assign(
                verdict=judge(members, observed, rng).verdict, response=bias.response, variability=bias.variability
            )
        )
    return xr.concat(results, "case", data_vars="all").assign_coords(case=[bias.title for bias in CASES])
