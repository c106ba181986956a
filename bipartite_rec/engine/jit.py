"""How a function becomes a kernel: machine code that numba compiles on first use and keeps on disk.

Kernels run without Python's global lock, so plain threads use every core.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Integer = int | np.integer
Function = TypeVar("Function", bound=Callable[..., Any])


_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, free of the GIL, and cache on disk if any folder is writable."""
    compiled: Any = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that makes no array, so it is spared reference counts, which are slow."""
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


def helper(function: Function) -> Function:
    """A part of kernels that makes no array. Called from Python, it runs as plain Python."""
    return register_jitable(_nrt=False, error_model="numpy")(function)


class _Cache(FunctionCache):
    """numba's cache, which on its own watches a kernel's file only, and fails the call when it fails."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        parts = [
            *_ingredients(self._py_func, self._py_func.__module__.split(".")[0], set()),
            *_fields(sig),
            _OPTIONS,
        ]
        return super()._index_key(sig, codegen), hashlib.sha256(repr(parts).encode()).hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba would first import its whole compiler, which takes longer than most commands do.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            # The index is written first, and would point to whatever older code has that file's name.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def _ingredients(value: Any, package: str, seen: set[Any]) -> Iterator[Any]:
    """The code and constants that get compiled along with `value`, however many calls away."""
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, FunctionType):
        if value in seen or value.__module__.split(".")[0] != package:
            return
        seen.add(value)
        codes = list(_nested(value.__code__))
        names = [name for code in codes for name in code.co_names]
        yield from ((code.co_code, code.co_names) for code in codes)
        used = [value.__globals__.get(name) for name in names]
        modules = [m for m in used if isinstance(m, ModuleType) and m.__name__.split(".")[0] == package]
        used += [vars(module).get(name) for module in modules for name in names]
        used += [cell.cell_contents for cell in value.__closure__ or ()]
        constants = [code.co_consts for code in codes]
        yield from _ingredients((*used, *constants, value.__defaults__), package, seen)
    elif isinstance(value, tuple):
        for part in value:
            yield from _ingredients(part, package, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.tobytes()
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", None)
    elif np.isscalar(value):
        yield value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _fields(types: Any) -> list[Any]:
    """The field names of named tuples, which numba's own key leaves out."""
    return [(getattr(kind, "fields", None), _fields(getattr(kind, "types", ()))) for kind in types]
