"""The emergent relationship and the constrained distribution (Eqs. 1 to 7 of Schlund et al. 2020)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from climrepro.core.arrays import Array
from climrepro.core.errors import NotAvailable

MIN_MODELS = 4
LIKELY = (0.17, 0.83)
# Half the width of the 66% range of a Gaussian, in standard deviations.
LIKELY_SDS = float(ndtri(LIKELY[1]))


class Line(NamedTuple):
    """A least-squares line. With weights, `size` is their sum: the number of independent models."""

    intercept: float
    slope: float
    variance: float
    size: float
    x_mean: float
    x_squares: float
    r2: float
    p: float

    def predict(self, x: Array | float) -> Array:
        return np.asarray(self.intercept + self.slope * x)

    def error(self, x: Array | float) -> Array:
        """The standard prediction error (Eq. 3)."""
        return np.asarray(np.sqrt(self.variance * (1 + 1 / self.size + (x - self.x_mean) ** 2 / self.x_squares)))


class Constrained(NamedTuple):
    """The mean and the 66% range of the constrained distribution, a mixture of Gaussians."""

    best: float
    low: float
    high: float
    centres: Array
    widths: Array
    weights: Array

    def density(self, y: Array) -> Array:
        z = (y[:, None] - self.centres) / self.widths
        return np.exp(-(z**2) / 2) @ (self.weights / self.widths) / np.sqrt(2 * np.pi)


def fit_line(x: Array, y: Array, weights: Array | None = None) -> Line:
    weights = np.ones(x.size) if weights is None else weights
    size = float(weights.sum())
    if size < MIN_MODELS - 1e-9:
        kind = "models" if size == x.size else "model families"
        raise NotAvailable(f"{size:.0f} {kind} have both it and ECS, and at least {MIN_MODELS} are needed")
    x_mean, y_mean = float(weights @ x) / size, float(weights @ y) / size
    dx, dy = x - x_mean, y - y_mean
    xx, xy, yy = (float(weights @ product) for product in (dx * dx, dx * dy, dy * dy))
    for name, values in (("the predictor", x), ("ECS", y)):
        if np.ptp(values) <= 1e-6 * np.abs(values).max():
            raise NotAvailable(f"{name} is constant: all models have the same value")
    r2 = min(xy**2 / (xx * yy), 1 - 1e-15)
    p = 2 * stdtr(size - 2, -np.sqrt(r2 * (size - 2) / (1 - r2)))
    return Line(y_mean - xy / xx * x_mean, xy / xx, yy * (1 - r2) / (size - 2), size, x_mean, xx, r2, float(p))


def constrained(line: Line, observed: float, sd: float) -> Constrained:
    """Eq. 6: the prediction, averaged over the Gaussian error of the observation."""
    z = np.linspace(-8, 8, 641)
    weights = np.exp(-(z**2) / 2)
    weights /= weights.sum()
    x = observed + sd * z
    # A line without scatter would leave gaps between the nodes.
    centres, widths = line.predict(x), np.maximum(line.error(x), abs(line.slope) * sd * (z[1] - z[0]))
    best = float(line.predict(observed))
    spread = np.sqrt(weights @ (widths**2 + (centres - best) ** 2))
    y = best + spread * np.linspace(-2.5, 2.5, 501)
    low, high = np.interp(LIKELY, ndtr((y[:, None] - centres) / widths) @ weights, y)
    return Constrained(best, float(low), float(high), centres, widths, weights)
