"""The config: its model, its YAML files and its reference page."""

from climrepro.config.loading import load_config, read_config
from climrepro.config.model import READING_ANALYSES, Config

__all__ = ["READING_ANALYSES", "Config", "load_config", "read_config"]
