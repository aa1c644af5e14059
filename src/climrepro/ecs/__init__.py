"""The Bayesian assessment of climate sensitivity (Sherwood et al. 2020)."""

import lazy_loader

# The names are in __init__.pyi. Each is imported at its first use, so that checking a config stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
