"""From raw climate model output and observations to the figures and tables of four papers."""

__version__ = "0.1.0"
