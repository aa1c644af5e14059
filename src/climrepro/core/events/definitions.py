"""The vocabulary that describes an index, a driver and an event, in the config and the library alike."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from climrepro.core.quantities import QUANTITIES
from climrepro.core.settings import ANNUAL, Percent, Season, Section

Step = Literal["day", "month", "year"]
Statistic = Literal["mean", "max", "min", "sum"]
Days = Annotated[int, Field(ge=1, le=366)]
_AMOUNT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d.,\s].*|1|)")


def number_and_units(amount: str) -> tuple[float, str]:
    found = _AMOUNT.fullmatch(amount.replace("\N{MINUS SIGN}", "-").strip())
    if not found:
        raise ValueError(f"{amount!r} is no amount; write a number and its units, such as 35 degC or 0.5 mm/day")
    return float(found[1]), found[2]


def _an_amount(text: str) -> str:
    number_and_units(text)
    return text


Amount = Annotated[str, AfterValidator(_an_amount)]


class Index(Section):
    """One number for each day, month, season or year, made from a variable."""

    variable: str
    """The CMIP name."""
    period: Literal["day", "month", "season", "warm season", "year"]
    """What gives one value. The warm season is each cell's three consecutive months of highest mean `tas`."""
    months: Season = ANNUAL
    """The months of a `season`, or those whose days or months count."""
    statistic: Statistic = "mean"
    """Of the month, season or year. The sum of precipitation is in mm."""
    of: Literal["days", "months"] | None = None
    """Whose maximum, minimum or sum is taken. By default that of days, unless the data hold only months."""
    running_sum: Days = 1
    """Each day first becomes the sum of this many days that end on it."""
    running_mean: Days = 1
    """Or their mean."""

    @model_validator(mode="after")
    def _is_an_index(self) -> Self:
        if self.period == "season" and self.months == ANNUAL:
            raise ValueError("a season needs `months`, such as JJA")
        if self.period in ("year", "warm season") and self.months != ANNUAL:
            raise ValueError("`months` needs the period season, month or day")
        if self.period == "day" and self.statistic != "mean":
            raise ValueError("`statistic` needs a period longer than a day; `running_sum` adds up days")
        if self.running_sum > 1 and self.running_mean > 1:
            raise ValueError("give `running_sum` or `running_mean`, not both")
        if self.running_sum > 1 and self.statistic == "sum":
            raise ValueError("the sum of a `running_sum` counts each day many times; take its max, min or mean")
        if self.of == "months" and (self.running_days > 1 or self.period in ("day", "month")):
            raise ValueError("`of: months` needs the period season or year, and no running sum or mean")
        return self

    @property
    def yearly(self) -> bool:
        return self.period not in ("day", "month")

    @property
    def running_days(self) -> int:
        return max(self.running_sum, self.running_mean)

    @property
    def hangs_on_step(self) -> bool:
        """Whether days and months give different values. A mean and a total of rain are the same from both."""
        return self.statistic in ("max", "min") or (self.statistic == "sum" and self.variable != "pr")

    def step(self, has_days: bool = True) -> Step:
        """The time step that it needs from data that do, or do not, hold days."""
        if self.period == "day" or self.running_days > 1:
            return "day"
        if self.hangs_on_step:
            days = self.of == "days" or (self.of is None and has_days) or self.period == "month"
            return "day" if days else "month"
        return "year" if self.period == "year" else "month"


class Driver(Index):
    """One index that is extreme: beyond a `percentile`, or `above` or `below` a fixed value."""

    tail: Literal["high", "low"] | None = None
    """Whether the extreme lies above or below the percentile."""
    percentile: Percent | None = None
    """The threshold, as a percentile of the historical period pooled over members."""
    above: Amount | None = None
    """A fixed threshold with its units, such as `35 degC`. A value that equals it does not count."""
    below: Amount | None = None
    """The same for a low extreme, such as `1 mm/day`."""
    calendar_window: Annotated[int, Field(ge=1, le=61)] | None = None
    """Each calendar day has its own percentile, from this many days centred on it. TX90p uses 5."""
    wet_days: Amount | None = None
    """The percentile is that of the days with at least this much. `true` means `1 mm/day`."""
    lag_days: int = Field(0, ge=0, le=366)
    """A daily driver is taken this many days before the event."""
    lag_months: int = Field(0, ge=0, le=120)
    """A monthly driver is taken this many months before the event."""
    lag_years: int = Field(0, ge=0, le=10)
    """A season or a year is taken this many years earlier."""

    @field_validator("wet_days", mode="before", json_schema_input_type=bool | str | None)
    @classmethod
    def _usual_wet_day(cls, value: Any) -> Any:
        # A config's values arrive as they were typed.
        word = str(value).lower()
        return "1 mm/day" if word in ("true", "yes", "on") else None if word in ("false", "no", "off") else value

    @model_validator(mode="after")
    def _has_one_threshold(self) -> Self:
        if sum(threshold is not None for threshold in (self.percentile, self.above, self.below)) != 1:
            raise ValueError("give one of `percentile` (with `tail`), `above` and `below`")
        if self.percentile is None:
            if self.tail and (self.tail == "high") != self.high:
                raise ValueError(f"`tail: {self.tail}` contradicts the fixed threshold; leave it out")
            if self.calendar_window or self.wet_days:
                raise ValueError("`calendar_window` and `wet_days` need a `percentile`")
        elif not self.tail:
            raise ValueError("a percentile needs `tail`: high or low")
        elif self.percentile != 50 and self.high != (self.percentile > 50):
            raise ValueError(
                f"a {self.tail} extreme at percentile {self.percentile:g} is the usual case; write "
                f"{100 - self.percentile:g}"
            )
        for amount in filter(None, (self.fixed, self.wet_days)):
            if self.variable in QUANTITIES:
                self._check_units(amount)
        return self

    @model_validator(mode="after")
    def _keys_fit_the_period(self) -> Self:
        if (self.calendar_window or self.wet_days) and self.period != "day":
            raise ValueError("`calendar_window` and `wet_days` need the period day")
        if self.calendar_window and not self.calendar_window % 2:
            raise ValueError("`calendar_window` is centred on the day, so it must be odd")
        if self.wet_days and not self.high:
            raise ValueError("`wet_days` needs `tail: high`; for dry days write `below: 1 mm/day`")
        if self.lag != self.lag_days + self.lag_months + self.lag_years:
            raise ValueError(f"the period {self.period} takes `lag_{'year' if self.yearly else self.period}s`")
        return self

    def _check_units(self, amount: str) -> None:
        from climrepro.core.events.amounts import in_units_of, units_of_index  # which load UDUNITS

        in_units_of(amount, units_of_index(self, QUANTITIES[self.variable].units), self)

    @property
    def fixed(self) -> str | None:
        return self.above or self.below

    @property
    def high(self) -> bool:
        return self.above is not None if self.fixed else self.tail == "high"

    @property
    def lag(self) -> int:
        """In steps of its period."""
        return self.lag_years if self.yearly else self.lag_days if self.period == "day" else self.lag_months

    @property
    def share(self) -> float:
        """The share of the values that lie beyond its percentile."""
        assert self.percentile is not None
        return (100 - self.percentile if self.high else self.percentile) / 100

    @property
    def threshold_in_words(self) -> str:
        side = "above" if self.high else "below"
        of = " of wet days" * bool(self.wet_days) + " for the calendar day" * bool(self.calendar_window)
        return f"{side} {self.fixed}" if self.fixed else f"{side} percentile {self.percentile:.4g}{of}"

    @property
    def label(self) -> str:
        return f"{'high' if self.high else 'low'} {self.variable}"


class Definition(Section):
    """Drivers that are extreme together in one place."""

    title: str = ""
    """Its name on figures."""
    drivers: list[Driver] = Field(min_length=1, max_length=6)
    """All must be extreme at once. Seasons that do not overlap follow each other in the order listed."""
    consecutive_days: Days = 1
    """Only the days of a spell at least this long count."""

    @model_validator(mode="after")
    def _drivers_pair_up(self) -> Self:
        differ = len({(driver.period, driver.months) for driver in self.drivers}) > 1
        if differ and not all(driver.yearly for driver in self.drivers):
            raise ValueError("daily or monthly drivers must all have the same period and months")
        if self.consecutive_days > 1 and self.drivers[0].period != "day":
            raise ValueError("`consecutive_days` needs drivers with the period day")
        return self

    @property
    def yearly(self) -> bool:
        return self.drivers[0].yearly

    @property
    def lags(self) -> list[int]:
        """How many steps before the event each driver is taken. The last season dates the event."""
        lags, earlier, following = [], 0, ANNUAL
        for driver in reversed(self.drivers):
            if driver.period == "season":
                earlier += _years_before(driver.months, following) if following != ANNUAL else 0
                following = driver.months
            lags.append(driver.lag + earlier * (driver.period == "season"))
        return lags[::-1]

    @property
    def years_before(self) -> int:
        """How many years before its first the event reads."""
        per_year = 1 if self.yearly else 360 if self.drivers[0].period == "day" else 12
        return max(
            0,
            *(
                -(-lag // per_year) - (-(driver.running_days - 1) // 360)
                for lag, driver in zip(self.lags, self.drivers, strict=True)
            ),
        )


def _years_before(season: tuple[int, ...], following: tuple[int, ...]) -> int:
    """The years by which a season starts before another: so that they overlap most, or else so that it leads."""
    if not set(season) & set(following):
        return int(season[0] > following[0])
    later = set(range(following[0], following[0] + len(following)))
    return max((0, 1, -1), key=lambda years: sum(season[0] + n - 12 * years in later for n in range(len(season))))
