"""A preset is only a set of values: those that differ from the defaults in settings.py."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {}
