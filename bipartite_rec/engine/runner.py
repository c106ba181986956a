"""Map a task over blocks of work, on threads or on a Dask cluster."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

from bipartite_rec.errors import UsageError
from bipartite_rec.progress import progress_bar
from bipartite_rec.settings import settings

Payload = TypeVar("Payload")
Block = TypeVar("Block")
Result = TypeVar("Result")
_ATTEMPTS = 3
_WORKER_SECONDS = 20
_LISTENING_SECONDS = 0.1


def each_result(
    task: Callable[[Payload, Block], Result],
    payload: Payload,
    blocks: Sequence[Block],
    *,
    label: str,
    executor: Any = None,
) -> Iterator[Result]:
    """Yield ``task(payload, block)`` for each block, in order, under a progress bar.

    Ctrl-C waits for the blocks that are under way, so each should take well under a second.
    """
    if executor is None and len(blocks) == 1:  # One user's list: setting up a bar would show in its time.
        yield task(payload, blocks[0])
        return
    running = (
        _on_threads(task, payload, blocks)
        if executor is None
        else _on_cluster(task, payload, blocks, executor)
    )
    with progress_bar(label, len(blocks)) as bar, closing(running):
        for result in running:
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
    """`each_result` as a list."""
    return list(each_result(task, payload, blocks, label=label, executor=executor))


@dataclass
class Stripe:
    """An even share of a job's steps, for a task that carries state from step to step."""

    steps: range
    after_step: Callable[[], None]

    def __iter__(self) -> Iterator[int]:
        for step in self.steps:
            yield step
            self.after_step()


def map_stripes(
    task: Callable[[Payload, Stripe], Result],
    payload: Payload,
    steps: int,
    most: int,
    *,
    label: str,
    executor: Any = None,
) -> list[Result]:
    """Deal `steps` steps out into one long task for each thread, `most` at most."""
    threads = settings.threads if executor is None else sum(_ready(executor).nthreads().values())
    count = max(min(threads, steps, most), 1)
    ranges = [range(first, steps, count) for first in range(count)]
    if executor is not None:
        return map_blocks(task, payload, [Stripe(r, _go_on) for r in ranges], label=label, executor=executor)
    stopped, lock = threading.Event(), threading.Lock()

    def after_step() -> None:
        if stopped.is_set():
            raise CancelledError
        with lock:
            bar.update()

    with progress_bar(label, steps) as bar:
        return list(_on_threads(task, payload, [Stripe(r, after_step) for r in ranges], stopped.set))


def _go_on() -> None:
    pass


def _on_threads(
    task: Callable[[Payload, Block], Result],
    payload: Payload,
    blocks: Sequence[Block],
    stop: Callable[[], None] = _go_on,
) -> Generator[Result, None, None]:
    threads = min(settings.threads, len(blocks))
    if threads <= 1:
        yield from (task(payload, block) for block in blocks)
        return
    # A pool for each call: one kept alive would not survive a fork.
    pool = ThreadPoolExecutor(threads)
    try:
        waiting = deque(pool.submit(task, payload, block) for block in blocks)
        while waiting:
            # On Windows, and in some notebooks, Ctrl-C does not break into a wait without an end.
            while not (waiting[0].done() or wait([waiting[0]], _LISTENING_SECONDS).done):
                pass
            yield waiting.popleft().result()
    finally:
        stop()
        pool.shutdown(cancel_futures=True)


def _ready(client: Any, patience: int = 1) -> Any:
    if not hasattr(client, "scatter"):
        raise UsageError(
            f"executor must be a dask.distributed.Client, not {type(client).__name__}. "
            "For threads, leave it out and call configure(threads=...)."
        )
    if not client.nthreads():
        seconds = patience * _WORKER_SECONDS
        lack = f"The Dask scheduler {client.scheduler.address} has no workers"
        logging.getLogger("bipartite_rec").warning(f"{lack}. Waiting {seconds:g} s for one.")
        try:
            client.wait_for_workers(1, timeout=seconds)
        except TimeoutError:
            raise TimeoutError(
                f"{lack}. Start one with 'dask worker ADDRESS'; "
                "if they are queued, call client.wait_for_workers(1) first."
            ) from None
    return client


def _on_cluster(
    task: Callable[[Payload, Block], Result], payload: Payload, blocks: Sequence[Block], client: Any
) -> Generator[Result, None, None]:
    done = 0
    for attempts_left in reversed(range(_ATTEMPTS)):
        # A worker that has died gets longer to come back than one that may never have been started.
        patience = 1 if attempts_left == _ATTEMPTS - 1 else 15
        shared = _ready(client, patience).scatter([payload], broadcast=True, hash=False)[0]
        futures = [client.submit(task, shared, block, pure=False) for block in blocks[done:]]
        try:
            for future in futures:
                yield future.result()
                done += 1
            return
        except CancelledError:
            # Dask reruns the tasks of a lost worker, but cannot bring back a payload that only it held.
            if not attempts_left:
                raise
        finally:
            client.cancel([*futures, shared])
