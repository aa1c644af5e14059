"""What a compound event needs of an ensemble."""

from climrepro.compound.settings import CompoundNeeds, Event
from climrepro.core.requests import Request

# The global mean comes from a coarse grid, which shows whether the files cover the globe.
GLOBAL_DEGREES = 30.0


def of_event(event: Event, settings: CompoundNeeds) -> list[Request]:
    """Each variable once, at the shortest step that a driver needs. Days are needed only in the historical period."""
    steps = [(driver.variable, driver.step) for driver in event.drivers]
    if any(driver.period == "warm season" for driver in event.drivers):
        steps.append(("tas", "month"))
    return [
        Request(variable, "day", settings.historical)
        if step == "day"
        else Request(variable, step, (settings.historical[0], settings.last_year), "bilinear", settings.grid, True)
        for variable, step in dict.fromkeys(steps)
        if step != "year" or (variable, "month") not in steps
    ]


def isobars(event: Event, settings: CompoundNeeds) -> Request | None:
    """The pressure field that the maps of an event's worst day show, if the ensemble has it."""
    return Request("psl", "day", settings.historical) if event.drivers[0].period == "day" else None


def global_temperature(settings: CompoundNeeds) -> Request:
    return Request("tas", "year", (settings.historical[0], settings.last_year), "conservative", GLOBAL_DEGREES)
