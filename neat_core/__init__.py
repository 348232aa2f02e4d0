"""NEAT on flat arrays. Exports are lazy, because scikit-learn and Numba are slow to import."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Model": "neat_core.model.model",
    "NEATClassifier": "neat_core.estimators.classifier",
    "NEATRegressor": "neat_core.estimators.regressor",
    "Network": "neat_core.objectives.network",
    "Search": "neat_core.objectives.search",
    "Substrate": "neat_core.objectives.substrate",
    "evolve": "neat_core.objectives.search",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
