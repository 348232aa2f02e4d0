"""NEAT on flat arrays. Exports are lazy, because scikit-learn and Numba are slow to import."""

from importlib import import_module
from typing import Any

_HOMES = {"Model": "neat_core.model"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
