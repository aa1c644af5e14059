"""What the rank evaluation needs of the members and of the observations."""

from collections.abc import Container

from climrepro.core.grids.grid import Grid
from climrepro.core.requests import Request
from climrepro.core.settings import Period
from climrepro.ranks.settings import RanksNeeds

MIN_MEMBERS = 2
# Blending and regions need a grid even where the observations are a series.
SERIES_DEGREES = 5.0


def years(settings: RanksNeeds) -> Period:
    periods = (settings.years, settings.reference) if settings.anomalies else (settings.years,)
    return min(first for first, _ in periods), max(last for _, last in periods)


def variable(settings: RanksNeeds, available: Container[str]) -> str:
    """Surface temperature stands in where there is no air temperature."""
    return "ts" if settings.variable == "tas" and "tas" not in available and "ts" in available else settings.variable


def blended_with(settings: RanksNeeds, name: str) -> list[str]:
    """The variables that join `name` over the ocean. They also need the land fraction."""
    if not (settings.blend and settings.anomalies and name == "tas"):
        return []
    return ["tos", "siconc"] if settings.air_over_sea_ice else ["tos"]


def of_observations(settings: RanksNeeds, name: str) -> Request:
    request = Request(name, "month", years(settings), observed=True)
    return request._replace(space="conservative", grid=settings.grid) if settings.grid else request


def of_members(settings: RanksNeeds, name: str, observed: Grid, blended: bool) -> Request:
    """Members go to the grid of the observations."""
    request = Request(name, "month", years(settings), "native" if observed.kind == "points" else "mean")
    if observed.kind == "regular" or (observed.kind == "series" and (blended or settings.region)):
        return request._replace(space="conservative", grid=observed.to_json() if observed.shape else SERIES_DEGREES)
    return request
