import os

# Two test processes share the machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings
from support import TEST_DATA, read  # noqa: F401 (a fixture)

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real():
    """The folder of real model output and observations."""
    if not TEST_DATA.is_dir():
        pytest.skip("the real test data are absent; CLIMREPRO_TEST_DATA names their folder")
    return TEST_DATA


@pytest.fixture
def rng():
    return np.random.default_rng(7)
