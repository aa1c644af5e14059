"""What an analysis asks of ingest, and the task that this becomes for one member."""

from typing import Any, Literal, NamedTuple, Self

from climrepro.archive.catalogue import Part
from climrepro.archive.settings import Product, Reading
from climrepro.grids.grid import Grid, global_grid
from climrepro.paths import digest, slug

Space = Literal["native", "mean", "conservative", "bilinear", "nearest"]


class Request(NamedTuple):
    """A variable at the given time step, or at the files' own where that is longer."""

    variable: str
    step: Literal["year", "month", "day", "fixed"]
    years: tuple[int, int] = (0, 0)
    space: Space = "native"
    # The target grid: the cell size of a global grid, or Grid.to_json().
    grid: float | list[Any] | None = None
    keep_coarser: bool = False
    min_valid_share: float = 1e-4
    zonal_mean: bool = False
    # Pressures in Pa; every stored level; or the cloud cover below 700 hPa by random overlap.
    levels: tuple[float, ...] | Literal["all", "low cloud"] | None = None
    # Observations may have missing values and may end within a year.
    observed: bool = False

    def target(self) -> Grid:
        return Grid.from_json(self.grid) if isinstance(self.grid, list) else global_grid(self.grid or 1)


class Task(NamedTuple):
    """One cache file to make. `role` is the analysis's name for it."""

    role: str
    dataset: str
    model: str
    member: str
    request: Request
    parts: list[Part]
    areas: Part | None
    reading: Reading
    products: dict[str, Product]

    @property
    def who(self) -> str:
        model = "" if self.model == self.dataset else self.model
        return ", ".join(filter(None, (self.dataset, model, self.member and f"member {self.member}")))

    def to_json(self) -> list[Any]:
        products = {name: product.model_dump(mode="json") for name, product in self.products.items()}
        return [*self[:7], self.reading.model_dump(mode="json"), products]

    @classmethod
    def from_json(cls, fields: list[Any]) -> Self:
        role, dataset, model, member, request, parts, areas, reading, products = fields
        asked = Request(*request)
        levels = tuple(asked.levels) if isinstance(asked.levels, list) else asked.levels
        return cls(
            role,
            dataset,
            model,
            member,
            asked._replace(years=(asked.years[0], asked.years[1]), levels=levels),
            [Part(*part) for part in parts],
            Part(*areas) if areas else None,
            Reading(**reading),
            {name: Product(**product) for name, product in products.items()},
        )

    def cache_name(self, code: str) -> str:
        """The path under `results`. Its last part changes with the sources, the settings and the code."""
        request = self.request
        kind = f"{slug(request.variable)}-{request.step}-{request.space}-{digest(request)[:6]}"
        experiments = "+".join(sorted({part.experiment for part in self.parts}))
        run = "_".join(filter(None, (self.model, experiments, self.member))) or "data"
        return f"cache/{slug(self.dataset)}/{kind}/{slug(run)}.{digest(self.to_json()[1:], code)}.nc"
