"""Checking settings, with messages that name the key and the nearest valid one."""

import re
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from neat_core.errors import InputError
from neat_core.names import nearest, shown
from neat_core.settings.presets import Values

_MOST_FAULTS = 10


def validated[Schema: BaseModel](schema: type[Schema], given: Values) -> Schema:
    try:
        return schema.model_validate(_tidied(schema, given))
    except ValidationError as error:
        keys = list(_keys(schema))
        faults: dict[str, list[Any]] = {}  # a value that fits no member of a union has a fault for each
        for fault in error.errors():
            faults.setdefault(_key_of(fault, keys), []).append(fault)
        messages = [_message(key, faults[key], keys) for key in list(faults)[:_MOST_FAULTS]]
        raise InputError("\n".join(messages)) from error


def _section(annotation: Any) -> type[BaseModel] | None:
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def _keys(schema: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in schema.model_fields.items():
        yield prefix + name
        if section := _section(field.annotation):
            yield from _keys(section, f"{prefix}{name}.")


def _tidied(schema: type[BaseModel], given: Values) -> Values:
    """Take one value as a list of one, and a section or list with nothing in it as not given."""
    tidy = dict(given)
    for name in given.keys() & schema.model_fields.keys():
        value = given[name]
        annotation = schema.model_fields[name].annotation
        section = _section(annotation)
        is_list = get_origin(annotation) is tuple
        if value is None and (section is annotation or is_list or get_origin(annotation) is dict):
            del tidy[name]
        elif section and isinstance(value, dict):
            tidy[name] = _tidied(section, value)
        elif is_list and isinstance(value, str):
            tidy[name] = [value]
    return tidy


def _key_of(fault: Any, keys: list[str]) -> str:
    parts = [str(part) for part in fault["loc"]]
    while parts and fault["type"] != "extra_forbidden" and ".".join(parts) not in keys:
        parts.pop()
    return ".".join(parts)


def _message(key: str, faults: list[Any], keys: list[str]) -> str:
    kind, value = faults[0]["type"], faults[0]["input"]
    if kind == "extra_forbidden":
        if key in keys:
            return f"Write {key} as nested sections in a job file. Keys with dots are for --set."
        elsewhere = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2]]
        return f"Unknown setting {shown(key)}. The nearest valid one is {nearest(key, elsewhere or keys)}."
    if kind == "missing":
        return f"{key} must be given."
    if kind == "value_error":
        return f"{key}{': ' if key else ''}{faults[0]['ctx']['error']}."
    if kind == "too_long":
        return f"{key} can have at most {faults[0]['ctx']['max_length']} entries."
    if kind == "model_type":
        example = next(known for known in keys if known.startswith(f"{key}."))
        return f"{key} is a section, with settings such as {example}. It cannot be {shown(value)}."
    if kind == "literal_error":
        faults = [fault for fault in faults if fault["input"] == value]
    wishes = dict.fromkeys(fault["msg"].removeprefix("Input should be ").split(", unable")[0] for fault in faults)
    wish = " or ".join(wishes).replace("a valid tuple", "a list").replace("a valid string", "text")
    message = (
        f"{key} cannot be {shown(value)}: {'it should be ' if faults[0]['msg'].startswith('Input') else ''}{wish}."
    )
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", faults[0]["ctx"]["expected"])
        message += f" The nearest is {nearest(str(value), choices)!r}."
    return message
