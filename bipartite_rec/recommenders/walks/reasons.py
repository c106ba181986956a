"""The links that add most to each listed item of a linear model.

Lists share most of their items, so each item is walked back from once, for all who have it on their list.
"""

from collections.abc import Callable

import numpy as np

from bipartite_rec.engine.csr import CSR, balanced_blocks, one_hot_rows, scratch, transposed
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.runner import map_blocks


def largest_sources(
    columns_of: Callable[[np.ndarray], CSR], work: np.ndarray, links: CSR, items: np.ndarray, k: int
) -> np.ndarray:
    """Sources x n x `k` items, -1 for none. ``columns_of(some)`` is W[:, some] transposed, at `work` each."""
    slots = transposed(one_hot_rows(items.ravel()), len(work))
    listed, found = np.flatnonzero(slots.row_lengths), np.full((*items.shape, k), -1, np.int32)

    def fill(_: None, block: slice) -> None:
        column = scratch("sums", len(work), np.float64)
        _largest(columns_of(listed[block]), slots.take(listed[block]), links, column, found)

    scans = slots.row_lengths[listed] * len(links.indices) / max(links.n_rows, 1)
    map_blocks(fill, None, balanced_blocks(work[listed] + scans), label="Finding reasons")
    return found


@kernel
def _largest(columns: CSR, slots: CSR, links: CSR, column: np.ndarray, found: np.ndarray) -> None:
    _, n, k = found.shape
    shares = np.empty(k)
    for row in range(len(slots.indptr) - 1):
        for entry in range(columns.indptr[row], columns.indptr[row + 1]):
            column[columns.indices[entry]] = columns.data[entry]
        for entry in range(slots.indptr[row], slots.indptr[row + 1]):
            source, slot = slots.indices[entry] // n, slots.indices[entry] % n
            for place in range(k):
                shares[place] = 0
            for link in range(links.indptr[source], links.indptr[source + 1]):
                share = column[links.indices[link]] * (links.data[link] if len(links.data) else 1.0)
                if share > shares[k - 1]:
                    place = k - 1
                    while place and share > shares[place - 1]:
                        shares[place], found[source, slot, place] = (
                            shares[place - 1],
                            found[source, slot, place - 1],
                        )
                        place -= 1
                    shares[place], found[source, slot, place] = share, links.indices[link]
        for entry in range(columns.indptr[row], columns.indptr[row + 1]):
            column[columns.indices[entry]] = 0
