"""The config's reference page and JSON schema, made from the models that check it."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from climrepro.config import Config
from climrepro.core.settings import sections_in

_INTRODUCTION = """# Config

`climrepro schema --markdown` writes this page from the models that check a config, and `climrepro schema` writes
[a JSON schema](config.schema.json) for editors. Unknown keys are errors. Defaults are the papers' values unless
a key says otherwise. A list of names may be written as one name. Relative paths start where the command runs.
"""


class _AsUsersWrite(GenerateJsonSchema):
    """Lists of names, seasons and regions may also be plain text, and sections may be empty."""

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        described = super().function_before_schema(schema)
        return {"anyOf": [described, {"type": "string"}]} if described.get("type") == "array" else described

    def model_schema(self, schema: Any) -> dict[str, Any]:
        described = super().model_schema(schema)
        # A paper's event may be changed in part.
        if schema["cls"].__name__ == "Event":
            described.pop("required")
        return described | {"type": ["object", "string" if schema["cls"].__name__ == "Region" else "null"]}


def schema() -> str:
    return json.dumps(Config.model_json_schema(schema_generator=_AsUsersWrite), indent=1) + "\n"


def markdown() -> str:
    return "\n".join([_INTRODUCTION, *_sections(Config, "", {})])


def _sections(model: type[BaseModel], path: str, titles: dict[type[BaseModel], str]) -> Iterator[str]:
    yield (
        f"## {titles.get(model, 'Top level')}\n\n{_one_line(model.__doc__)}\n\n| Key | Default | Meaning "
        "|\n|---|---|---|"
    )
    inner = {}
    for name, field in model.model_fields.items():
        meaning, default = _one_line(field.description), field.get_default(call_default_factory=True)
        for section in sections_in(field.annotation):
            if section not in titles:
                inner[section] = f"{path}{name}."
                titles[section] = "Region" if section.__name__ == "Region" else f"{path}{name}"
            meaning += f" See [{titles[section]}](#{titles[section].lower().replace('.', '')})."
        if isinstance(default, BaseModel):
            default = default.model_dump(exclude_unset=True)
        shown = (
            "required"
            if field.is_required()
            else ""
            if default in (None, [], {}, "")
            else f"`{json.dumps(to_jsonable_python(default))}`"
        )
        yield f"| `{name}` | {shown} | {meaning.strip()} |"
    yield ""
    for section, prefix in inner.items():
        yield from _sections(section, prefix, titles)


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())
