"""Find the links that add most to each listed item of a linear model, whose scores are ``links @ W``.

Lists share most of their items, so an item's column of W is computed once, for all lists that hold the item.
"""

from collections.abc import Callable

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, balanced_blocks, positions_by_key
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.runner import map_blocks


def strongest_reasons(
    columns_of: Callable[[np.ndarray], CSR], column_costs: np.ndarray, links: CSR, items: np.ndarray, k: int
) -> np.ndarray:
    """Return the `k` linked items that add most to each listed one, as sources x n x `k`; -1 for none.

    Parameters
    ----------
    columns_of
        A function that returns the columns of W for some items, each as a sparse row.
    column_costs
        For each item, the cost of computing its column.
    links
        A row of items for each source.
    items
        The lists, as an array of sources x n.
    """
    n_items = len(column_costs)
    # A slot is a position in the flattened lists.
    slots_by_item = positions_by_key(items.ravel(), n_items)
    listed = np.flatnonzero(slots_by_item.row_lengths)
    reasons = np.full((*items.shape, k), -1, np.int32)

    def fill_block(_: None, block: slice) -> None:
        # This is the buffer of `multiply`, which also leaves it all 0.
        dense_column = scratch("sums", n_items, np.float64)
        block_items = listed[block]
        _fill_reasons(columns_of(block_items), slots_by_item.take(block_items), links, dense_column, reasons)

    # For each slot, the links of its source are read.
    reading_costs = slots_by_item.row_lengths[listed] * len(links.indices) / max(links.n_rows, 1)
    blocks = balanced_blocks(column_costs[listed] + reading_costs)
    map_blocks(fill_block, None, blocks, label="Finding reasons")
    return reasons


@kernel
def _fill_reasons(
    columns: CSR, slots: CSR, links: CSR, dense_column: np.ndarray, reasons: np.ndarray
) -> None:
    """Write the reasons of some items, each with a row in `columns` and in `slots`.

    `dense_column` is all 0 before and after.
    """
    _, n, k = reasons.shape
    best_amounts = np.empty(k)
    for row in range(len(slots.indptr) - 1):
        for entry in range(columns.indptr[row], columns.indptr[row + 1]):
            dense_column[columns.indices[entry]] = columns.data[entry]

        for entry in range(slots.indptr[row], slots.indptr[row + 1]):
            source = slots.indices[entry] // n
            position = slots.indices[entry] % n
            for place in range(k):
                best_amounts[place] = 0
            for link in range(links.indptr[source], links.indptr[source + 1]):
                amount = dense_column[links.indices[link]] * (links.data[link] if len(links.data) else 1.0)
                if amount > best_amounts[k - 1]:
                    # One step of an insertion sort keeps the best amounts in descending order.
                    place = k - 1
                    while place and amount > best_amounts[place - 1]:
                        best_amounts[place] = best_amounts[place - 1]
                        reasons[source, position, place] = reasons[source, position, place - 1]
                        place -= 1
                    best_amounts[place] = amount
                    reasons[source, position, place] = links.indices[link]

        for entry in range(columns.indptr[row], columns.indptr[row + 1]):
            dense_column[columns.indices[entry]] = 0
