"""The keywords `seed` and `threads` of the library's functions."""

from pydantic import Field

from climrepro.core.settings import SEED, Section


class Execution(Section):
    """How a result is computed, with the checks of the config and the command line."""

    seed: int = Field(SEED, ge=0)
    threads: int = Field(1, ge=1)
