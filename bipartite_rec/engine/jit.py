"""The one way in which a function becomes a kernel."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, free of the GIL, and cache on disk if any folder is writable."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    # numba's cache watches a kernel's own file only, so name it after the files that it draws on too.
    used = (function.__globals__.get(name, name) for name in function.__code__.co_names)
    if files := sorted({inspect.getfile(v.__wrapped__) for v in used if hasattr(v, "__wrapped__")}):
        function.__qualname__ += f"_{zlib.crc32(b''.join(Path(file).read_bytes() for file in files)):x}"
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:
        return cast(Function, numba.njit(function, **options))
