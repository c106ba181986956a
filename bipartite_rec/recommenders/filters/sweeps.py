"""A step along a projection that knows which link came first, made by one pass over the users' histories.

The projection is never built. Links of one time are taken in every order alike: they count for their mean.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.lane_values import load_row, store_row

# Adding this and taking it away turns what is far smaller into 0, before it becomes slow to compute with.
_FADED_OUT = np.float32(1e-15)


class Histories(NamedTuple):
    """Users' links, oldest first, in batches of one time."""

    items: np.ndarray  # uint32, by link
    first_links: np.ndarray  # of each batch, and then the end
    first_batches: np.ndarray  # of each user, and then the end

    @classmethod
    def of(cls, links: CSR) -> "Histories":
        """From rows whose values are times, which never fall within a row."""
        opens = np.ones(len(links.indices) + 1, bool)
        opens[1:-1] = links.data[1:] != links.data[:-1]
        opens[links.indptr] = True
        first_links = np.flatnonzero(opens)
        return cls(links.indices, first_links, np.searchsorted(first_links, links.indptr))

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


@lean_kernel
def sweep(
    histories: Histories,
    shares: np.ndarray,
    factors: np.ndarray,
    way: int,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` what each user passes on of `block`: to later items if `way` is 1, else to earlier."""
    items, first_links, first_batches = histories
    nothing, fade = load_row(block, 0) * np.float32(0), factors[1, 2]
    for user in range(len(shares)):
        carried, share = nothing, shares[user]
        first, last = first_batches[user], first_batches[user + 1] - 1
        for count in range(last - first + 1):
            batch = first + count if way > 0 else last - count
            start, stop = first_links[np.uint64(batch)], first_links[np.uint64(batch + 1)]
            if stop - start == 1:
                item = items[np.uint64(start)]
                store_row(out, item, load_row(out, item) + share * carried)
                carried = fade * carried + _FADED_OUT - _FADED_OUT + load_row(block, item)
                continue
            to_end, between, across = (
                factors[stop - start, 0],
                factors[stop - start, 1],
                factors[stop - start, 2],
            )
            sent = nothing
            for link in range(start, stop):
                sent = sent + load_row(block, items[np.uint64(link)])
            for link in range(start, stop):
                item = items[np.uint64(link)]
                passed = to_end * carried + between * (sent - load_row(block, item))
                store_row(out, item, load_row(out, item) + share * passed)
            carried = across * carried + _FADED_OUT - _FADED_OUT + to_end * sent
