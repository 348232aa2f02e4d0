"""How functions are compiled and cached. No fast-math flag is ever set, so every CPU gives the same bits."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from llvmlite import binding
from numba import config, njit
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a function anew for each kind of integer, and for each constant. This gives the one kind.
signed: Callable[[Any], int] = cast(Any, np.int64)

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
HAS_AVX512 = "+avx512f" in _FEATURES

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent.parent


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the interpreter lock."""
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=True, forceinline=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a part of an inner loop. It cannot allocate, and in return counts no references."""
    return cast(Function, njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function))


def is_cached(function: Any) -> bool:
    return bool(function.signatures or function._cache._cache_file._load_index())


@cache
def _sources_digest() -> bytes:
    paths = sorted([*_PACKAGE.glob("kernels/*.py"), *_PACKAGE.glob("genetics/*.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


@cache
def _cpu_digest() -> str:
    cpu = config.CPU_NAME or binding.get_host_cpu_name(), _FEATURES
    return hashlib.sha256(repr(cpu).encode()).hexdigest()[:12]


class _KeyedOnEverything(caching._SourceFileBackedLocatorMixin):
    def get_source_stamp(self) -> tuple[bytes, bytes]:
        """Numba watches only a function's own file, and would run stale code after a change to a callee."""
        return super().get_source_stamp(), _sources_digest()

    def get_disambiguator(self) -> str:
        """Unlike nodes that fill one shared folder at the same moment must not write to the same file."""
        return _cpu_digest()


class _PrivateTemporaryLocator(caching.InTreeCacheLocator):
    """The last resort, when the installation and the home folder are both read-only."""

    def get_cache_path(self) -> str:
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
