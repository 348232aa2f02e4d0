"""Sending the user's function to workers that do not have the user's files."""

import pickle
import site
import sys
import sysconfig
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from neat_core.errors import InputError


class Shipped:
    """Holds a function. On its way to another process it takes along the user's modules that it refers to."""

    _packed: bytes

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @cached_property
    def function(self) -> Callable[..., Any]:
        """Unpacked on first use, so that a package which the worker lacks fails the call and not the worker."""
        return pickle.loads(self._packed)

    def __getstate__(self) -> dict[str, bytes]:
        with ExitStack() as stack:
            for module in _modules_beside(self.function):
                if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                return {"_packed": cloudpickle.dumps(self.function)}
            except (TypeError, pickle.PicklingError) as error:
                raise InputError(
                    f"The fitness function cannot be sent to the workers: {error}. "
                    "Create such objects inside the function, not beside it."
                ) from error


def _modules_beside(function: Any) -> list[ModuleType]:
    """The function's module or package and those in the same folder, unless they are installed."""
    name = getattr(function, "func", function).__module__ or ""  # `func` looks inside a partial
    folder = _folder_of(sys.modules.get(name.partition(".")[0])) or Path.cwd()  # a notebook has no file
    if folder in map(Path, [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]):
        return []
    return [
        module
        for name, module in list(sys.modules.items())
        if "." not in name and name not in ("neat_core", "__main__") and _folder_of(module) == folder
        if module.__name__ == name
    ]


def _folder_of(module: ModuleType | None) -> Path | None:
    """The folder from which a top-level module or package was imported."""
    attributes = getattr(module, "__dict__", {})
    place = next(iter(attributes.get("__path__", ())), attributes.get("__file__"))
    return Path(place).absolute().parent if place else None
