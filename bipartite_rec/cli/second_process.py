"""A second process for one part of a command's work, since compiling and drawing use one core of a process.

It is a `ProcessPoolExecutor` with one worker. The user should never notice the worker: it prints nothing,
leaves Ctrl-C to the command, and ends as soon as the command does, even in the middle of a job.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from bipartite_rec.settings import configure, settings

# This is the environment in which multiprocessing starts the worker and its resource tracker. Without the
# first variable, a file such as random.py in the current folder would replace Python's own module there.
# Without the second, the tracker would warn of leaked semaphores after the command has been killed.
_CHILD_ENVIRONMENT = {"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": "ignore"}


@contextmanager
def second_process(module: str) -> Iterator[ProcessPoolExecutor | None]:
    """Yield an executor whose worker starts to import `module` at once, while this process goes on.

    Yields None if only one thread is allowed, or if the system cannot run a pool of processes.
    If the worker dies, the executor raises ``BrokenProcessPool``.
    """
    with ExitStack() as cleanup:
        pool = None
        if settings.threads > 1:
            with suppress(OSError, NotImplementedError), _environment(_CHILD_ENVIRONMENT):
                pool = _start_pool(module, cleanup)
        yield pool


def _start_pool(module: str, cleanup: ExitStack) -> ProcessPoolExecutor:
    """Start the worker, and leave it to `cleanup` to end it."""
    pool = ProcessPoolExecutor(
        max_workers=1,
        mp_context=multiprocessing.get_context("spawn"),
        initializer=_prepare_worker,
        initargs=(module, settings.threads, gc.get_threshold()),
    )
    cleanup.callback(pool.shutdown)
    # `shutdown` would wait for a running job, so the worker is killed first.
    cleanup.callback(_kill_children, spared=multiprocessing.active_children())
    with _ctrl_c_blocked():
        # A pool starts its worker only when it gets a job, so it gets a trivial one.
        pool.submit(os.getpid)
    # The pool keeps a copy of the worker's end of each pipe. If the worker died halfway through a large
    # message, the pool would then wait for ever. There is no public way to close these copies.
    # Python 3.11.7 closes the first by itself once the worker has died, but 3.11.2 does not.
    pool._call_queue._reader.close()  # type: ignore[attr-defined]
    pool._result_queue._writer.close()  # type: ignore[attr-defined]
    return pool


def _kill_children(spared: list[multiprocessing.process.BaseProcess]) -> None:
    for child in multiprocessing.active_children():
        if child not in spared:
            child.kill()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables for a while, so that a process that starts meanwhile inherits them."""
    previous = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(previous)


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Block Ctrl-C for a while. A process that starts meanwhile has it blocked for all its life.

    Windows has no signal masks. There Ctrl-C reaches the worker too, whose traceback goes to the null device.
    """
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


# The rest runs in the worker.


def _prepare_worker(module: str, threads: int, gc_threshold: tuple[int, int, int]) -> None:
    sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(*gc_threshold)
    configure(threads=threads, progress=False)
    import_module(module)


def _exit_with_parent() -> None:
    """End the worker if the command is killed, and so has no chance to end it."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
