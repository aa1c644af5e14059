"""Random streams that depend on the seed and on a name, never on the order or the number of jobs."""

import numpy as np

from climrepro.core.names import digest


def stream(seed: int, *names: object) -> np.random.Generator:
    return np.random.default_rng([seed, int(digest(*names), 16)])
