"""The links that add most to each listed item of a linear model.

Lists share most of their items, so each item is walked back from once, for all who have it on their list.
"""

from collections.abc import Callable

import numpy as np

from bipartite_rec.engine.csr import Rows, blocks_of, scratch, single_entries, transposed
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.runner import map_blocks


def largest_sources(
    columns_of: Callable[[np.ndarray], Rows], work: np.ndarray, links: Rows, items: np.ndarray, k: int
) -> np.ndarray:
    """Sources x n x `k` items, -1 for none. ``columns_of(some)`` is W[:, some] transposed, at `work` each."""
    slots = transposed(single_entries(items.ravel()), len(work))
    listed, found = np.flatnonzero(slots.lengths), np.full((*items.shape, k), -1, np.int32)

    def fill(_: None, block: slice) -> None:
        column = scratch("sums", len(work), np.float64)
        _largest(columns_of(listed[block]), slots.take(listed[block]), links, column, found)

    scans = slots.lengths[listed] * len(links.columns) / max(links.height, 1)
    map_blocks(fill, None, blocks_of(work[listed] + scans), label="Finding reasons")
    return found


@kernel
def _largest(columns: Rows, slots: Rows, links: Rows, column: np.ndarray, found: np.ndarray) -> None:
    _, n, k = found.shape
    shares = np.empty(k)
    for row in range(len(slots.starts) - 1):
        for entry in range(columns.starts[row], columns.starts[row + 1]):
            column[columns.columns[entry]] = columns.values[entry]
        for entry in range(slots.starts[row], slots.starts[row + 1]):
            source, slot = slots.columns[entry] // n, slots.columns[entry] % n
            for place in range(k):
                shares[place] = 0
            for link in range(links.starts[source], links.starts[source + 1]):
                share = column[links.columns[link]] * (links.values[link] if len(links.values) else 1.0)
                if share > shares[k - 1]:
                    place = k - 1
                    while place and share > shares[place - 1]:
                        shares[place], found[source, slot, place] = (
                            shares[place - 1],
                            found[source, slot, place - 1],
                        )
                        place -= 1
                    shares[place], found[source, slot, place] = share, links.columns[link]
        for entry in range(columns.starts[row], columns.starts[row + 1]):
            column[columns.columns[entry]] = 0
