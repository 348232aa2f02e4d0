"""YAML as settings: every value stays text until its setting gives it a type.

Plain YAML would read a column called `no` as False, `010` as 8 and `1e-3` as text, and accept a key twice.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from neat_core.errors import InputError
from neat_core.names import shown
from neat_core.settings.presets import Values, merged, nested

MAX_BYTES = 1_000_000
MAX_DEPTH = 16
_NULLS = {"", "~", "null", "Null", "NULL"}
_PATTERN = re.compile(r"\{\w+\}")  # a field of a path, which YAML would take for a mapping


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit for a job file, {MAX_BYTES:,} bytes.")
        return content.decode(encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


class _Loader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            raise _fault("aliases are not supported; put a value that starts with * in quotes", event)
        if self.depth >= MAX_DEPTH:
            raise _fault(f"nested deeper than the limit of {MAX_DEPTH} levels", event)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in _NULLS else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault("a key must be a plain name", key)
            if key.value in mapping:
                raise _fault(f"the key {shown(key.value)} appears twice", key)
            mapping[key.value] = self.construct_object(value, deep=True)
        return mapping


def _fault(problem: str, place: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)


def parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = " Put a pattern with {fields} in quotes." if _PATTERN.search(text) else ""
        raise InputError(f"{source}{line}: {error.problem}.{advice}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not YAML: {str(error).splitlines()[0]}.") from error


def parse_overrides(overrides: list[str]) -> Values:
    """`["a.b=1"]` as `{"a": {"b": "1"}}`. Only lists, mappings, quoted text and null are read as YAML."""
    changes: Values = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip() or key.count(".") >= MAX_DEPTH:
            raise InputError(f"--set takes KEY=VALUE, such as evolution.generations=50, not {shown(override)}.")
        is_yaml = text in _NULLS or (len(text) > 1 and text[0] in "[{'\"" and not _PATTERN.match(text))
        changes = merged(changes, nested(key.strip(), parse_yaml(text, f"--set {key}") if is_yaml else text))
    return changes
