"""The `compound` section of the config, and the vocabulary that describes an event."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, field_validator, model_validator

from climrepro.core.settings import ANNUAL, OneOrMore, Percent, Region, Season, Section, Year, Years

Correlation = Annotated[float, Field(ge=-0.95, le=0.95)]


class Driver(Section):
    """One variable that is extreme."""

    variable: str
    """The CMIP name."""
    period: Literal["day", "month", "season", "warm season", "year"]
    """What is averaged. The warm season is each cell's three consecutive months of highest mean `tas`."""
    months: Season = ANNUAL
    """The months of a `season`, or those whose days or months count."""
    tail: Literal["high", "low"]
    """Whether the extreme lies above or below the threshold."""
    percentile: Percent
    """The threshold, as a percentile of the historical period pooled over members."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.period == "season" and self.months == ANNUAL:
            raise ValueError("a season needs `months`, such as JJA")
        if self.period in ("year", "warm season") and self.months != ANNUAL:
            raise ValueError("`months` needs the period season, month or day")
        if self.percentile != 50 and (self.tail == "high") != (self.percentile > 50):
            raise ValueError(
                f"a {self.tail} extreme at percentile {self.percentile:g} is the usual case; write "
                f"{100 - self.percentile:g}"
            )
        return self

    @property
    def yearly(self) -> bool:
        return self.period not in ("day", "month")

    @property
    def high(self) -> bool:
        return self.tail == "high"

    @property
    def step(self) -> Literal["day", "month", "year"]:
        """The time step that it needs from the files."""
        return "day" if self.period == "day" else "year" if self.period == "year" else "month"


class Event(Section):
    """Drivers that are extreme together: in one place, over consecutive years, or across regions."""

    title: str = ""
    """Its name on figures."""
    drivers: list[Driver] = Field(min_length=1, max_length=6)
    """All must be extreme at once."""
    consecutive_years: int = Field(1, ge=1, le=10)
    """In this many years in a row, within one member."""
    across: dict[str, Region] = Field({}, max_length=12)
    """Regions by name. The drivers are then regional means, and the regions hit at once are counted."""
    region: Region | None = None
    """Where members are compared and the worst event is sought; by default everywhere."""
    ensembles: OneOrMore[str] = []
    """Only in these datasets of `compound.ensembles`; by default in all that have its variables."""
    storyline_months: Season | None = None
    """For daily events: the months in which the worst day is sought."""

    @model_validator(mode="after")
    def _drivers_pair_up(self) -> Self:
        if not all(driver.yearly for driver in self.drivers):
            if len({(driver.period, driver.months) for driver in self.drivers}) > 1:
                raise ValueError("daily or monthly drivers must all have the same period and months")
            if self.consecutive_years > 1 or self.across:
                raise ValueError("`consecutive_years` and `across` need drivers with one value a year")
        if len(self.across) == 1:
            raise ValueError("`across` needs two regions or more")
        return self

    @property
    def yearly(self) -> bool:
        return self.drivers[0].yearly

    @property
    def kind(self) -> Literal["across", "yearly", "daily"]:
        return "across" if self.across else "yearly" if self.yearly else "daily"


class Attribution(Section):
    """The idealised experiment of Fig. 3."""

    correlations: list[Correlation] = Field([-0.5, 0.0, 0.5], min_length=1, max_length=9)
    """Between the two drivers."""
    max_trend: float = Field(2.0, ge=1, le=4)
    """Trends run from 0 to this many standard deviations, in steps of 0.1."""
    percentile: float = Field(90, ge=50, le=99.5)
    """The threshold of an extreme in the reference climate."""
    power: float = Field(0.9, ge=0.5, le=0.99)
    """The share of samples in which the 95% interval of the probability ratio must lie above 1."""
    max_sample_size: int = Field(3000, ge=10, le=100_000)
    """Larger sizes are left empty."""
    thresholds: Literal["true", "estimated"] = "true"
    """`estimated` takes the threshold from each sample, by Monte Carlo; `true` is exact."""
    repeats: int = Field(1000, ge=100, le=20_000)
    """Simulations for each sample size, with estimated thresholds."""

    @field_validator("thresholds", mode="before")
    @classmethod
    def _yaml_true(cls, value: Any) -> Any:
        return str(value).lower()


def _paper_events() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("events.yaml").read_text(encoding="utf-8"))


class CompoundNeeds(Section):
    """The keys that decide what is read."""

    ensembles: OneOrMore[str] = []
    """Datasets to analyse. Each figure of one ensemble shows the first that has the data."""
    historical: Years = (1950, 1980)
    """The period of the thresholds. Warming levels use windows of the same length."""
    last_year: Year = 2099
    """Nothing later is read."""
    grid: float = Field(2.5, ge=0.25, le=60)
    """Monthly fields on a finer grid go bilinearly to cells of this many degrees."""
    events: dict[str, Event | None] = Field({}, validate_default=True)
    """Your events join the paper's four: hot_dry, precipitation_wind, drought and breadbaskets. Under one
    of those names, keys replace the paper's, and `null` drops the event."""
    global_temperature: dict[str, str] = {}
    """For an ensemble without global `tas` fields, the dataset whose global mean dates its warming levels."""

    @field_validator("events", mode="before")
    @classmethod
    def _join_the_papers(cls, own: Any) -> Any:
        if not isinstance(own or {}, dict):
            return own
        events = _paper_events()
        for name, event in (own or {}).items():
            events[name] = events.get(name, {}) | event if isinstance(event, dict) else event
        return events

    @model_validator(mode="after")
    def _years_fit(self) -> Self:
        if self.last_year < self.historical[1]:
            raise ValueError("`last_year` comes before the end of `historical`")
        if unknown := self.global_temperature.keys() - set(self.ensembles):
            raise ValueError(f"global_temperature: {min(unknown)!r} is not listed in `ensembles`")
        return self

    @property
    def active_events(self) -> dict[str, Event]:
        return {name: event for name, event in self.events.items() if event}

    @staticmethod
    def needed_keys() -> set[str]:
        return set(CompoundNeeds.model_fields)

    def datasets(self) -> list[str]:
        named = [name for event in self.active_events.values() for name in event.ensembles]
        return list(dict.fromkeys([*self.ensembles, *self.global_temperature.values(), *named]))

    def files(self) -> list[str]:
        return []


class CompoundSettings(CompoundNeeds):
    """Compound events and their uncertainty."""

    warming_levels: list[Annotated[float, Field(gt=0)]] = Field([2.0, 3.0], min_length=1, max_length=4)
    """Global warming over 1870-1900, in K. Figs. 4 and 5 use the first."""
    historical_warming: float = 0.28
    """The observed warming from 1870-1900 to the historical period, in K. Change it with `historical`."""
    correlation_region: Region = Region(srex="CEU")
    """Where Fig. 4 compares members."""
    storyline_region: Region = Region(srex="SAF")
    """Where Fig. 6 compares members and models."""
    regions: dict[str, Region] = {}
    """Further regions for the table of members needed."""
    precisions: list[Percent] = [50.0, 20.0, 10.0]
    """Relative uncertainties in percent for that table."""
    return_period: float = Field(10, gt=0)
    """In years, for the stippling of Fig. 7."""
    vine_refits: int = Field(60, ge=10, le=20_000)
    """Bootstrap refits for Fig. 8. The paper uses 900."""
    vine_members: int = Field(3, ge=1)
    """How many members in turn serve as the observations of Fig. 8."""
    attribution: Attribution = Attribution()
