"""Users' YAML files: configs and evidence."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from climrepro.core.errors import ConfigError


def read_yaml(path: Path) -> Any:
    """The content, which callers share and must not change. A key that is written twice is refused."""
    try:
        return _parse(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise ConfigError(f"{path}: it is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = error.note or "Indent with spaces, and put paths with *, \\ or {member} in single quotes."
        raise ConfigError(f"{path}{where}: {error.problem}. {remedy}") from None


@cache
def _parse(content: str) -> Any:
    return yaml.load(content, _UniqueKeyLoader)


class _UniqueKeyLoader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen: Counter[str] = Counter()
        for key, _ in node.value:
            seen[name := str(key.value)] += 1
            if seen[name] > 1 and name != "<<":
                problem = f"the key {name!r} is written twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark, note="Keep one.")
        return super().construct_mapping(node, deep)
