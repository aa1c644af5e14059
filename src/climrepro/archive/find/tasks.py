"""A request, applied to the files of one member."""

from typing import Any, NamedTuple, Self

from climrepro.archive.find.catalogue import Part
from climrepro.archive.settings import Product, Reading
from climrepro.core.names import digest, slug
from climrepro.core.requests import Request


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
        """The path within a cache. It changes with the sources, the settings and the code, not the dataset's name."""
        request = self.request
        kind = f"{slug(request.variable)}-{request.step}-{request.space}-{digest(request)[:6]}"
        experiments = "+".join(sorted({part.experiment for part in self.parts}))
        run = "_".join(filter(None, (self.model, experiments, self.member))) or "data"
        return f"{kind}/{slug(run)}.{digest(self.to_json()[2:], code)}.nc"
