"""A step along a projection that knows which link came first, made by one pass over the users' histories.

The projection is never built. Links of one time are taken in every order alike: they count for their mean.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Rows
from bipartite_rec.engine.jit import kernel

_FADED_OUT = np.float32(1e-20)  # arithmetic on numbers much smaller is slow


class Histories(NamedTuple):
    """Users' links, oldest first, in batches of one time."""

    items: np.ndarray  # uint32, by link
    first_links: np.ndarray  # of each batch, and then the end
    first_batches: np.ndarray  # of each user, and then the end

    @classmethod
    def of(cls, links: Rows) -> "Histories":
        """From rows whose values are times, which never fall within a row."""
        opens = np.ones(len(links.columns) + 1, bool)
        opens[1:-1] = links.values[1:] != links.values[:-1]
        opens[links.starts] = True
        first_links = np.flatnonzero(opens)
        return cls(links.columns, first_links, np.searchsorted(first_links, links.starts))

    def recency(self, memory: float) -> np.ndarray:
        """For each link, `memory` to the power of the number of that user's newer links."""
        sizes = np.diff(self.first_links)
        newer = (
            self.first_links[self.first_batches[1:]].repeat(np.diff(self.first_batches))
            - self.first_links[1:]
        )
        return (memory**newer * batch_factors(memory, sizes.max(initial=0))[sizes, 0]).repeat(sizes)


def batch_factors(fade: float, largest: int) -> np.ndarray:
    """By size of batch, what is left: between a link and an end of it, between two links, and across it."""
    sizes, powers = np.arange(largest + 1), fade ** np.arange(largest + 1.0)
    to_end = np.cumsum(np.append(0, powers[:-1]))
    between = np.cumsum(np.append(0, to_end[:-1]))
    return np.stack([to_end / sizes.clip(1), between / (sizes * (sizes - 1)).clip(1), powers], axis=1)


@cache
def sweep_for(lanes: int) -> Callable[..., None]:
    """The kernel for blocks of so many lanes. A known width lets the compiler unroll its loops."""

    @kernel
    def sweep(
        histories: Histories,
        shares: np.ndarray,
        factors: np.ndarray,
        way: int,
        block: np.ndarray,
        out: np.ndarray,
    ) -> None:
        """Add to `out` what each user passes on of `block`: to later items for `way` 1, to earlier for -1."""
        items, first_links, first_batches = histories
        carried, sent = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
        zero = np.float32(0)
        for user in range(len(shares)):
            share, first, last = shares[user], first_batches[user], first_batches[user + 1] - 1
            for lane in range(lanes):
                carried[lane] = 0
            for count in range(last - first + 1):
                batch = np.uint64(first + count if way > 0 else last - count)
                start, stop = first_links[batch], first_links[batch + np.uint64(1)]
                size = np.uint64(stop - start)
                to_end, between, across = factors[size, 0], factors[size, 1], factors[size, 2]
                if size == 1:
                    item = items[np.uint64(start)]
                    for lane in range(lanes):
                        before = carried[lane]
                        out[item, lane] += share * before
                        carried[lane] = (before * across if before > _FADED_OUT else zero) + block[item, lane]
                    continue
                for lane in range(lanes):
                    sent[lane] = 0
                for link in range(start, stop):
                    item = items[np.uint64(link)]
                    for lane in range(lanes):
                        sent[lane] += block[item, lane]
                for link in range(start, stop):
                    item = items[np.uint64(link)]
                    for lane in range(lanes):
                        out[item, lane] += share * (
                            to_end * carried[lane] + between * (sent[lane] - block[item, lane])
                        )
                for lane in range(lanes):
                    before = carried[lane]
                    carried[lane] = (before * across if before > _FADED_OUT else zero) + to_end * sent[lane]

    return sweep
