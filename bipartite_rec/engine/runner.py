"""Run a task on many blocks of work, on threads or on a Dask cluster, under a progress bar.

A task is called as ``task(payload, block)``. The payload is what all blocks share, such as the graph, and it
is sent to each worker of a cluster only once. Results come back in the order of the blocks.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

from bipartite_rec.errors import UsageError
from bipartite_rec.progress import progress_bar
from bipartite_rec.settings import settings

Payload = TypeVar("Payload")
Block = TypeVar("Block")
Result = TypeVar("Result")

# How often a payload is sent to a cluster that keeps losing it.
_MAX_ATTEMPTS = 3
# How long we wait for a cluster that has no worker. One that has died gets longer to come back than one
# that may never have been started.
_FIRST_WORKER_SECONDS = 20
_RESTARTED_WORKER_SECONDS = 300
# How often a thread that waits for a result checks for Ctrl-C.
_INTERRUPT_CHECK_SECONDS = 0.1


def each_result(
    task: Callable[[Payload, Block], Result],
    payload: Payload,
    blocks: Sequence[Block],
    *,
    label: str,
    executor: Any = None,
) -> Iterator[Result]:
    """Yield ``task(payload, block)`` for each block, in order, under a progress bar named `label`.

    `executor` is a Dask client, or None for threads. Ctrl-C waits for the blocks that are under way, so each
    should take well under a second.
    """
    if executor is None and len(blocks) == 1:
        # This may be one user's list, whose time would grow noticeably by setting up a bar.
        yield task(payload, blocks[0])
        return
    if executor is None:
        results = _run_on_threads(task, payload, blocks)
    else:
        results = _run_on_cluster(task, payload, blocks, executor)
    with progress_bar(label, len(blocks)) as bar, closing(results):
        for result in results:
            yield result
            bar.update()


def map_blocks(
    task: Callable[[Payload, Block], Result],
    payload: Payload,
    blocks: Sequence[Block],
    *,
    label: str,
    executor: Any = None,
) -> list[Result]:
    """Return the results of `each_result` as a list."""
    return list(each_result(task, payload, blocks, label=label, executor=executor))


def _do_nothing() -> None:
    pass


@dataclass
class Stripe:
    """Every n-th step of a job, for a task that carries state from step to step.

    The task loops over its stripe. On threads, that loop also moves the progress bar, and raises
    CancelledError once the job is interrupted.
    """

    steps: range
    after_step: Callable[[], None] = _do_nothing

    def __iter__(self) -> Iterator[int]:
        for step in self.steps:
            yield step
            self.after_step()


def map_stripes(
    task: Callable[[Payload, Stripe], Result],
    payload: Payload,
    steps: int,
    max_stripes: int,
    *,
    label: str,
    executor: Any = None,
) -> list[Result]:
    """Deal ``range(steps)`` out into a `Stripe` for each thread, and return each ``task(payload, stripe)``.

    There is at least one stripe, and otherwise no more than `max_stripes`.
    """
    if executor is None:
        n_threads = settings.threads
    else:
        _require_workers(executor, _FIRST_WORKER_SECONDS)
        n_threads = sum(executor.nthreads().values())
    n_stripes = max(min(n_threads, steps, max_stripes), 1)
    step_ranges = [range(first, steps, n_stripes) for first in range(n_stripes)]
    if executor is not None:
        stripes = [Stripe(step_range) for step_range in step_ranges]
        return map_blocks(task, payload, stripes, label=label, executor=executor)

    stopped = threading.Event()
    bar_lock = threading.Lock()
    with progress_bar(label, steps) as bar:

        def after_step() -> None:
            if stopped.is_set():
                raise CancelledError
            with bar_lock:
                bar.update()

        stripes = [Stripe(step_range, after_step) for step_range in step_ranges]
        return list(_run_on_threads(task, payload, stripes, stop_tasks=stopped.set))


def _run_on_threads(
    task: Callable[[Payload, Block], Result],
    payload: Payload,
    blocks: Sequence[Block],
    stop_tasks: Callable[[], None] = _do_nothing,
) -> Generator[Result, None, None]:
    """Yield the result of each block. `stop_tasks` is called before we wait for the threads to end."""
    n_threads = min(settings.threads, len(blocks))
    if n_threads <= 1:
        for block in blocks:
            yield task(payload, block)
        return
    # Each call has its own pool, since one that was kept alive would not survive a fork.
    pool = ThreadPoolExecutor(n_threads)
    try:
        futures = deque(pool.submit(task, payload, block) for block in blocks)
        while futures:
            yield _interruptible_result(futures.popleft())
    finally:
        stop_tasks()
        pool.shutdown(cancel_futures=True)


def _interruptible_result(future: Future[Result]) -> Result:
    """Wait for a result. On Windows, and in some notebooks, Ctrl-C cannot end a wait without a timeout."""
    while not future.done():
        wait([future], _INTERRUPT_CHECK_SECONDS)
    return future.result()


def _run_on_cluster(
    task: Callable[[Payload, Block], Result], payload: Payload, blocks: Sequence[Block], client: Any
) -> Generator[Result, None, None]:
    """Yield the result of each block. If the cluster loses the payload, send it again and go on."""
    n_done = 0
    for attempt in range(1, _MAX_ATTEMPTS + 1):
        _require_workers(client, _FIRST_WORKER_SECONDS if attempt == 1 else _RESTARTED_WORKER_SECONDS)
        remote_payload = client.scatter([payload], broadcast=True, hash=False)[0]
        futures = [client.submit(task, remote_payload, block, pure=False) for block in blocks[n_done:]]
        try:
            for future in futures:
                yield future.result()
                n_done += 1
            return
        except CancelledError:
            # Dask reruns the tasks of a lost worker, but cannot bring back a payload that only it held.
            if attempt == _MAX_ATTEMPTS:
                raise
        finally:
            client.cancel([*futures, remote_payload])


def _require_workers(client: Any, seconds: float) -> None:
    """Check that `client` is a Dask client, and wait up to `seconds` for it to have a worker."""
    if not hasattr(client, "scatter"):
        raise UsageError(
            f"executor must be a dask.distributed.Client, not {type(client).__name__}. "
            "For threads, leave it out and call configure(threads=...)."
        )
    if client.nthreads():
        return
    problem = f"The Dask scheduler {client.scheduler.address} has no workers"
    logging.getLogger("bipartite_rec").warning(f"{problem}. Waiting {seconds:g} s for one.")
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise TimeoutError(
            f"{problem}. Start one with 'dask worker ADDRESS'; "
            "if they are queued, call client.wait_for_workers(1) first."
        ) from None
