"""Starting and ending quickly, for commands whose work takes less time than their imports."""

import atexit
import gc
import sys

# pyarrow and Numba import these whenever they are installed, and work as well without them.
_UNNEEDED = {"pandas", "scipy"}


class _HideUnneeded:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in _UNNEEDED:
            raise ModuleNotFoundError(name, name=name)


def start_quickly() -> None:
    """Call this before the imports, and only in a process that ends with the command."""
    sys.meta_path.insert(0, _HideUnneeded)
    gc.disable()  # arrays are freed without it, and imports make a million objects for it to walk
    atexit.register(gc.freeze)
