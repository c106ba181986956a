"""The options that say where and how a command runs."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def add_running(parser: ArgumentParser, *, seed: bool, scheduler: bool) -> None:
    add = parser.add_argument_group("running").add_argument
    if scheduler:
        add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    if seed:
        add("--seed", type=int, default=0)
    add("--threads", type=int, metavar="N", help="default: every core")
    add("-q", "--quiet", action="store_true", help="no progress bars, and no word on what was read")


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`; None for this machine's threads."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install bipartite-rec with its extra [dask].") from None
    with Client(address, timeout=10) as client:
        yield client
