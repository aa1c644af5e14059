"""Users' YAML files: configs and evidence."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from climrepro.core.errors import ConfigError

# With every alias written out.
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 50


class Scalar(str):
    """A key or value as it was typed. `parsed` is what YAML makes of it, such as 8 of `010` and False of `no`."""

    parsed: Any


def read_yaml(path: Path) -> Any:
    """The content, with numbers, `true` and `false` as such. Keys, dates and words such as `no` stay text."""
    return plain(read_scalars(path), number_or_text)


def read_scalars(path: Path) -> Any:
    """The content as dicts, lists and Scalars, which callers share. A key that is written twice is refused."""
    try:
        return _parse(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise ConfigError(f"{path}: it is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = error.note or "Indent with spaces, and put paths with *, \\ or {member} in single quotes."
        raise ConfigError(f"{path}{where}: {error.problem}. {remedy}") from None


def plain(content: Any, convert: Callable[[Scalar], Any]) -> Any:
    """A copy with text for keys, and each Scalar value converted."""
    if isinstance(content, dict):
        return {str(key): plain(value, convert) for key, value in content.items()}
    if isinstance(content, list):
        return [plain(item, convert) for item in content]
    return convert(content) if isinstance(content, Scalar) else content


def text(scalar: Scalar) -> str | None:
    return None if scalar.parsed is None else str(scalar)


def number_or_text(scalar: Scalar) -> Any:
    # YAML reads 010 as octal and 1:30 as 90.
    is_number = isinstance(scalar.parsed, float) and ":" not in scalar
    is_plain = isinstance(scalar.parsed, int) and str(scalar.parsed).lower() == scalar.lower()
    return scalar.parsed if is_number or is_plain else text(scalar)


@cache
def _parse(content: str) -> Any:
    _require_small(content)
    return yaml.load(content, _ScalarLoader)


def _require_small(content: str) -> None:
    """Measure the expanded content without expanding it."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int, int]] = {}
    # For each open list or mapping: its anchor, the counts before it, and the depth of its content.
    unfinished: list[list[Any]] = [[None, 0, 0, 0]]
    for event in yaml.parse(content, yaml.CSafeLoader):
        depth = 0
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = 1, len(event.value), 0
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            more_values, more_characters, depth = anchors.get(event.anchor, (0, 0, 0))
            values, characters = values + more_values, characters + more_characters
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append([event.anchor, values, characters, 0])
            # Used within itself, it has no end.
            anchors[event.anchor] = MAX_VALUES, 0, 0
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before, inner_depth = unfinished.pop()
            depth = inner_depth + 1
            anchors[anchor] = values - values_before, characters - characters_before, depth
        unfinished[-1][3] = max(unfinished[-1][3], depth)
        if values > MAX_VALUES or characters > MAX_CHARACTERS or len(unfinished) + depth > MAX_DEPTH + 1:
            problem = (
                f"with its aliases written out, it passes the limit of {MAX_VALUES:,} values, "
                f"{MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels"
            )
            remedy = "Use fewer nested aliases, and globs in place of long lists of files."
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark, note=remedy)  # type: ignore[arg-type]


class _ScalarLoader(yaml.CSafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            return super().construct_object(node, deep)
        scalar = Scalar(node.value)
        try:
            scalar.parsed = super().construct_object(node, deep)
        except ValueError:
            problem, remedy = f"YAML takes {node.value} for a date or number, which it is not", "Put it in quotes."
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark, note=remedy) from None
        return scalar

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen: Counter[str] = Counter()
        for key, _ in node.value:
            seen[name := str(key.value)] += 1
            if seen[name] > 1 and name != "<<":
                problem = f"the key {name!r} is written twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark, note="Keep one.")
        return super().construct_mapping(node, deep)
