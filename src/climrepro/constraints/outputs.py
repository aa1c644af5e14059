"""What the variables of the results mean, and which of them make a table."""

from pathlib import Path

from climrepro.core.results import Meanings, Table

MEANINGS = Meanings(Path(__file__).with_name("variables.yaml"))
GREGORY = Table(
    "feedback",
    "ensemble model ECS forcing_4xCO2 feedback r2 years abrupt_start abrupt_end control_start control_end "
    "abrupt_member control_member flux control_years_from",
)


def cf_units(shown: str) -> str:
    """A predictor's units as UDUNITS writes them."""
    return shown.replace("⁻¹", "-1").replace("°N", "degree") or "1"
