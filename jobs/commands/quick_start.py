"""Starting and ending quickly, for commands whose work takes less time than their imports."""

import atexit
import gc
import sys
import traceback


class _HideUnneeded:
    """pyarrow imports pandas, and Numba SciPy, whenever those are installed. Both work as well without."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas" or (name == "scipy" and _is_called_by_numba()):
            raise ModuleNotFoundError(name, name=name)


def _is_called_by_numba() -> bool:
    return any(frame.f_globals.get("__name__", "").startswith("numba") for frame, _ in traceback.walk_stack(None))


def start_quickly() -> None:
    """Call this before the imports, and only in a process that ends with the command."""
    sys.meta_path.insert(0, _HideUnneeded)
    gc.disable()  # arrays are freed without it, and imports make a million objects for it to walk
    atexit.register(gc.freeze)
