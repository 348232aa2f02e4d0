"""How functions are compiled and cached. No fast-math flag is ever set, so every CPU gives the same bits."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np
from llvmlite import binding
from numba import config, njit
from numba.core import caching

from neat_core.simd.sources import sources_digest

# Numba compiles a function anew for each kind of integer, and for each constant. This gives the one kind.
signed: Callable[[Any], int] = cast(Any, np.int64)

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
HAS_AVX512 = "+avx512f" in _FEATURES

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the interpreter lock."""
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=True, forceinline=False, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a part of an inner loop. It cannot allocate, and in return counts no references."""
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function))


def is_cached(function: Any) -> bool:
    return bool(function.signatures or function._cache._cache_file._load_index())


class _KeyedOnEverything(caching._SourceFileBackedLocatorMixin):
    def get_disambiguator(self) -> str:
        """Each version of the sources has files of its own, on each kind of CPU.

        Numba writes its index before the code. Under a shared name, a full disk between the two would leave the new
        index pointing at old code.
        """
        key = sources_digest(Path(self._py_file)), config.CPU_NAME or binding.get_host_cpu_name(), _FEATURES
        return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


class _PrivateTemporaryLocator(caching.InTreeCacheLocator):
    """The last resort, when the installation and the home folder are both read-only."""

    def get_cache_path(self) -> str:
        if not hasattr(os, "getuid"):
            raise PermissionError("there is no telling who owns a folder. Set NUMBA_CACHE_DIR")
        folder = Path(tempfile.gettempdir(), f"neat-cluster-kernels-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise PermissionError(f"others can write to {folder}")
        return str(folder / self.get_suitable_cache_subpath(self._py_file))


class _KernelCacheImplementation(caching.CompileResultCacheImpl):
    _locator_classes: ClassVar = [
        type(place.__name__, (_KeyedOnEverything, place), {})
        for place in (
            caching.UserProvidedCacheLocator,
            caching.InTreeCacheLocator,
            caching.UserWideCacheLocator,
            _PrivateTemporaryLocator,
        )
    ]


class _KernelCache(caching.FunctionCache):
    _impl_class = _KernelCacheImplementation

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next start its time, and this one nothing
            super().save_overload(sig, data)
