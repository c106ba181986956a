"""Dense products that keep to the calling thread."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy brings a BLAS of its own, and only loaded ones are found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _let_go() -> None:
    """Newer threadpoolctl ignores every thread but the first to set a limit, until told not to."""
    for library in _libraries().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread(force=True)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread: its own would fight ours, and their number could change the rounding.

    The limit holds for the whole process, so the first caller in sets it and the last one out lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _let_go()
            _limit.callback(_let_go)
            _limit.callback(_libraries().limit(limits=1).restore_original_limits)
            _let_go()
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
