"""Settings as Python callers give them: a few named arguments, and a mapping for the rest."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from pydantic import BaseModel

from neat_core.errors import InputError
from neat_core.settings.messages import validated
from neat_core.settings.presets import Values, merged, nested


def given(values: Values) -> Values:
    """Without the arguments that were left at None."""
    return {key: value for key, value in values.items() if value is not None}


def resolve[Schema: BaseModel](schema: type[Schema], arguments: Values, settings: Mapping[str, Any] | None) -> Schema:
    """Both may have dotted keys or sections. `settings` has the last word."""
    if not isinstance(settings, Mapping | None):
        raise InputError("settings must be a dict, such as {'mutation.add_node': 0.2}.")
    pairs = [*given(arguments).items(), *(settings or {}).items()]
    changes: list[Values] = [nested(str(key), value) for key, value in pairs]
    return validated(schema, reduce(merged, changes, {}))
