"""The manual's drivers, as a user types them into a config file."""

import re
from pathlib import Path

import pytest
import yaml

from climrepro.config.loading import load_config, read_config
from climrepro.core.events.definitions import Driver

MANUAL = (Path(__file__).parents[2] / "docs" / "events.md").read_text()
ROWS = re.findall(r"^\|.*\| `(period: .*?)`(, and a threshold)? \|$", MANUAL, re.MULTILINE)


def typed(folder, driver):
    path = folder / "config.yaml"
    path.write_text(f"compound:\n  events:\n    mine:\n      drivers:\n        - {driver}\n")
    return load_config(read_config([path])).compound.events["mine"].drivers[0]


def test_each_driver_of_the_manual_means_the_same_in_a_config_as_in_the_library(tmp_path):
    assert len(ROWS) == 8
    for keys, lacks_threshold in ROWS:
        variable = "tasmax" if "degC" in keys else "pr"
        driver = f"{{variable: {variable}, {keys}{', tail: high, percentile: 90' * bool(lacks_threshold)}}}"
        assert typed(tmp_path, driver) == Driver(**yaml.safe_load(driver))


@pytest.mark.parametrize(
    ("word", "meaning"), [("True", "1 mm/day"), ("yes", "1 mm/day"), ("false", None), ("NO", None), ("2 mm", "2 mm")]
)
def test_wet_days_are_switched_by_the_words_of_yaml(tmp_path, word, meaning):
    driver = f"{{variable: pr, period: day, tail: high, percentile: 95, wet_days: {word}}}"
    assert typed(tmp_path, driver).wet_days == meaning
