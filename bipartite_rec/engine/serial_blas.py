"""A limit that keeps dense matrix products to the thread that asks for them.

The threads of BLAS would compete with ours for the cores, and their number could change the rounding.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_undo_limit = ExitStack()
_n_callers = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread.

    The limit holds for the whole process, so the first caller in sets it and the last one out lifts it.
    """
    global _n_callers
    with _lock:
        if not _n_callers:
            _set_limit()
        _n_callers += 1
    try:
        yield
    finally:
        with _lock:
            _n_callers -= 1
            if not _n_callers:
                _undo_limit.close()


def _set_limit() -> None:
    """Limit BLAS to one thread, in such a way that any thread can lift the limit with `_undo_limit`."""
    _clear_controlling_thread()
    _undo_limit.callback(_clear_controlling_thread)
    limit = _blas_libraries().limit(limits=1)
    _undo_limit.callback(limit.restore_original_limits)
    _clear_controlling_thread()


def _clear_controlling_thread() -> None:
    """Let any thread set the next limit. Newer threadpoolctl otherwise heeds only the first that set one."""
    for library in _blas_libraries().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread(force=True)


@cache
def _blas_libraries() -> Any:
    # SciPy brings a BLAS of its own, and threadpoolctl finds only the libraries that are loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
