"""The decorators that make a function a kernel: machine code that numba compiles once and keeps on disk.

Kernels run without Python's global lock, so plain threads use every core. They check no bounds, and divide by
zero as NumPy does. Many wrap an index in ``np.uint64``, which spares numba its check for a negative one.

What we use of numba's private parts
------------------------------------
numba's own cache watches only the file that a kernel is in, so it serves old code after an edit to a helper
in another file. It also fails the call if a cache file is damaged or the disk is full. `_Cache` mends both,
but numba has no public way to do so. This module depends on:

- ``numba.core.caching.FunctionCache``: its methods ``_index_key``, ``load_overload``, ``_load_overload``,
  ``save_overload`` and ``flush``, and its attributes ``_py_func`` and ``_cache_file._index_path``;
- the attributes ``_cache`` and ``targetoptions`` of a compiled function;
- the options ``_nrt`` and ``no_cfunc_wrapper``;
- ``numba.core.runtime.rtsys.initialize``.

Besides, `simd` imports ``trailing_zeros`` from ``numba.cpython.unsafe``, and the intrinsics use
``numba.core.cgutils``. For these reasons pyproject.toml has an upper bound on numba. Before raising it:

1. Read the new ``numba/core/caching.py``, and check the names and signatures above. `_Cache` takes any error
   for a damaged cache, so a renamed method may raise nothing, and only make every run compile again.
2. Check that numba's ``load_overload`` still does no more than refresh the target context and call
   ``_load_overload``, since ours replaces it.
3. Run tests/engine/test_jit.py, which checks that the cache is both used and renewed.
4. Run the whole suite twice, first with an empty ``NUMBA_CACHE_DIR``, so that each kernel is compiled in one
   process and loaded in another.
5. Run the benchmarks, since no test notices if ``_nrt`` loses its effect.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from bipartite_rec.errors import UsageError

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise UsageError(
        "bipartite_rec cannot run with NUMBA_DISABLE_JIT set, since parts of it exist only as compiled code. "
        "Remove that environment variable, and start Python again."
    )

Integer = int | np.integer
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on its first use, to run without the GIL, and cache it on disk if possible."""
    compiled: Any = numba.njit(function, **_OPTIONS)
    # numba raises this error if no folder for the cache is writable.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def no_alloc_kernel(function: Function) -> Function:
    """Make a `kernel` of a function that allocates no array. It is spared numba's slow reference counts."""
    compiled: Any = kernel(function)
    compiled.targetoptions["_nrt"] = False
    return compiled


def kernel_helper(function: Function) -> Function:
    """Let kernels call a function that allocates no array. Called from Python, it runs as plain Python."""
    return register_jitable(_nrt=False, error_model="numpy")(function)


class _Cache(FunctionCache):
    """A cache of one kernel that notices edits to the code it calls, and never fails a call."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """Return numba's key for a compiled version, with a hash of all else that went into that version."""
        dependencies = _dependencies(self._py_func, _package_of(self._py_func.__module__), set())
        description = repr([*dependencies, *_field_names(sig), _OPTIONS])
        return super()._index_key(sig, codegen), hashlib.sha256(description.encode()).hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the cached version for the argument types `sig`, or None if it has to be compiled."""
        try:
            # numba's method would first import its whole compiler, which takes longer than most commands do.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Store a compiled version, if that is possible."""
        try:
            super().save_overload(sig, data)
        except Exception:
            # numba writes the index first. It would now point to a file that may hold older code.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def _package_of(module_name: str) -> str:
    return module_name.partition(".")[0]


def _dependencies(value: Any, package: str, seen: set[Any]) -> Iterator[Any]:
    """Yield the code and the constants that are compiled along with `value`, however many calls away.

    Only the functions of `package` are followed, and `seen` collects them so that each is followed once.
    """
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, FunctionType):
        if value not in seen and _package_of(value.__module__) == package:
            seen.add(value)
            yield from _function_dependencies(value, package, seen)
    elif isinstance(value, tuple):
        for element in value:
            yield from _dependencies(element, package, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.tobytes()
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", None)
        # Intrinsics write their code through the methods of `Emitter`. Kernels cannot call those of a tuple.
        if _package_of(value.__module__) == package and not issubclass(value, tuple):
            methods = tuple(member for member in vars(value).values() if isinstance(member, FunctionType))
            yield from _dependencies(methods, package, seen)
    elif np.isscalar(value):
        yield value


def _function_dependencies(function: FunctionType, package: str, seen: set[Any]) -> Iterator[Any]:
    """Yield the bytecode of a function, and the `_dependencies` of every value that it refers to."""
    code_objects = list(_code_objects(function.__code__))
    names: list[str] = []
    for code in code_objects:
        yield code.co_code, code.co_names
        names.extend(code.co_names)

    global_values = [function.__globals__.get(name) for name in names]
    # In ``module.name``, both are among the names, so we look every name up in each module of the package.
    module_values = []
    for value in global_values:
        if isinstance(value, ModuleType) and _package_of(value.__name__) == package:
            module_values += [vars(value).get(name) for name in names]
    closure_values = [cell.cell_contents for cell in function.__closure__ or ()]
    constants = [code.co_consts for code in code_objects]
    referred_to = (*global_values, *module_values, *closure_values, *constants, function.__defaults__)
    yield from _dependencies(referred_to, package, seen)


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and the code of the functions that are defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _field_names(numba_types: Iterable[Any]) -> list[Any]:
    """Return the field names of the named tuples among the types, which numba's own key leaves out."""
    names = []
    for numba_type in numba_types:
        element_types = getattr(numba_type, "types", ())
        names.append((getattr(numba_type, "fields", None), _field_names(element_types)))
    return names
