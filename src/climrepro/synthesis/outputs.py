"""What the variables of the results mean."""

from pathlib import Path

from climrepro.core.results import Meanings

MEANINGS = Meanings(Path(__file__).with_name("variables.yaml"))
EXTENSION = "ours, in none of the papers"
