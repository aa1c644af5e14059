"""Plain importance sampling of the assessment, which shares only the evidence file with the quadrature."""

import numpy as np

from climrepro.ecs.evidence import BELLOUIN_TERMS


def draw(given, size, rng):
    if given.value is not None:
        return np.full(size, given.value)
    if given.dof:
        return given.mean + given.scale * rng.standard_t(given.dof, size)
    if given.values:
        return rng.triangular(*given.values, size)
    if given.bellouin:
        low, high = np.array([given.bellouin[term] for term in BELLOUIN_TERMS]).T
        v = {
            t: rng.uniform(a - (b - a) * 16 / 68, b + (b - a) * 16 / 68, size)
            for t, a, b in zip(BELLOUIN_TERMS, low, high, strict=True)
        }
        direct = v["delta_tau"] * (v["s_tau"] * (1 - v["c_tau"]) + v["adjustment"] * v["absorption"]) + v["r_cloudy"]
        clouds = v["s_n"] * v["c_n"] + v["beta_l"] * v["s_l"] * v["c_l"] + v["beta_c"] * v["s_c"] * v["c_c"]
        return given.period_factor * (direct + v["delta_tau"] / v["tau"] * v["beta_n"] * clouds)
    z = rng.standard_normal(size)
    if given.factors:
        return given.central * (1 + np.abs(z) / 1.64 * (np.where(z < 0, *given.factors) - 1))
    if given.median is not None:
        return given.median + z * np.where(z < 0, given.sd_below, given.sd_above)
    return given.mean + given.sd * z


def sample(evidence, size, rng):
    """S, ECS, the historical forcing and the weights, with the process evidence as the proposal."""
    inputs = evidence.inputs

    def x(name):
        return draw(inputs[name], size, rng)

    def total(prefix):
        return sum(x(name) for name in inputs if name.startswith(prefix))

    def score(name, predicted):
        return np.exp(-(((predicted - inputs[name].mean) / inputs[name].sd) ** 2) / 2)

    feedback, forcing, zeta = total("process."), x("forcing"), x("transfer")
    s = -forcing / feedback
    change = inputs["historical.co2_doublings"].value * forcing + total("historical.agents.") + x("historical.aerosol")
    weights = score(
        "historical.warming", (change - x("historical.imbalance")) / (x("historical.pattern_effect") - feedback)
    )
    mu, alpha = feedback / (1 + zeta) - x("glacial.pattern_effect"), x("glacial.state_dependence")
    cold = x("glacial.other_forcing") + inputs["glacial.co2_doublings"].value * forcing
    with np.errstate(invalid="ignore", divide="ignore"):
        weights *= score("glacial.temperature", 2 * cold / (np.sqrt(mu**2 - 2 * alpha * cold) - mu))
        doublings = np.log2(x("pliocene.co2") / inputs["pliocene.reference_co2"].value)
    weights *= score(
        "pliocene.temperature",
        doublings * (1 + x("pliocene.methane")) * (1 + x("pliocene.earth_system")) * s * (1 + zeta),
    )
    return s, s * (1 + zeta), change, np.nan_to_num(weights) * ((s > 0) & (s < 100))


def percentiles(values, weights, percent=(5, 17, 50, 83, 95)):
    edges = np.linspace(-10, 100, 110_001)
    below = np.cumsum(np.histogram(values, edges.size - 1, (-10, 100), weights=weights)[0])
    return np.interp(np.divide(percent, 100), below / below[-1], edges[1:])
