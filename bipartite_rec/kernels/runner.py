"""Map a task over blocks of work, on threads or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from bipartite_rec.kernels.progress import Progress
from bipartite_rec.settings import settings

Payload = TypeVar("Payload")
Block = TypeVar("Block")
Result = TypeVar("Result")


def map_blocks(
    task: Callable[[Payload, Block], Result],
    payload: Payload,
    blocks: Sequence[Block],
    *,
    label: str,
    executor: Any = None,
) -> list[Result]:
    """Return ``task(payload, block)`` for each block, in order, under a progress bar.

    Ctrl-C waits for the blocks that are under way, so each should take well under a second.
    """
    results = []
    running = (
        _on_threads(task, payload, blocks)
        if executor is None
        else _on_cluster(task, payload, blocks, executor)
    )
    with Progress(label, len(blocks)) as bar, closing(running):  # type: ignore[type-var]
        for result in running:
            results.append(result)
            bar.advance()
    return results


def _on_threads(
    task: Callable[[Payload, Block], Result], payload: Payload, blocks: Sequence[Block]
) -> Iterator[Result]:
    threads = min(settings.threads, len(blocks))
    if threads <= 1:
        yield from (task(payload, block) for block in blocks)
        return
    # A pool for each call: one kept alive would not survive a fork.
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(lambda block: task(payload, block), blocks)
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(
    task: Callable[[Payload, Block], Result], payload: Payload, blocks: Sequence[Block], client: Any
) -> Iterator[Result]:
    if not (hasattr(client, "scatter") and hasattr(client, "submit")):
        raise ValueError(
            f"executor must be a dask.distributed.Client, not {type(client).__name__}. "
            "For threads, leave it out and call configure(threads=...)."
        )
    client.wait_for_workers(1)
    shared = client.scatter([payload], broadcast=True, hash=False)[0]
    futures = [client.submit(task, shared, block, pure=False) for block in blocks]
    try:
        yield from (future.result() for future in futures)
    finally:
        client.cancel([*futures, shared])
