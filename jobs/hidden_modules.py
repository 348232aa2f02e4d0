"""Hiding optional modules that pyarrow and Numba import whenever they are installed, and work as well without."""

import sys

_hidden: set[str] = set()


class _Finder:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in _hidden:
            raise ModuleNotFoundError(name, name=name)


def hide(*names: str) -> None:
    _hidden.update(names)
    sys.meta_path.insert(0, _Finder)


def reveal(name: str) -> None:
    """Call this before importing a module that is needed after all."""
    _hidden.discard(name)
