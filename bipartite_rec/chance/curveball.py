"""Random bipartite graphs with given degrees, by the curveball algorithm (Strona et al. 2014).

In a trade, two rows keep the columns that they have in common, pool the others, and deal them out again at
random. Each row gets back as many as it put in, so no row or column changes its degree. Repeated trades are a
Markov chain, which in the long run visits all graphs with these degrees equally often.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, indptr_of
from bipartite_rec.engine.jit import kernel


class Chain(NamedTuple):
    """The state of the Markov chain: a graph that trades change in place. All arrays are uint32."""

    indptr: np.ndarray
    indices: np.ndarray  # Unlike in most CSR matrices, they are in no order within a row.
    entry_rows: np.ndarray  # The row of each entry.
    n_columns: int


def chain_of(rows: CSR, n_columns: int) -> Chain:
    """Start a chain from a copy of the rows that have entries."""
    lengths = rows.row_lengths[rows.row_lengths > 0]
    entry_rows = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
    return Chain(indptr_of(lengths), rows.indices.copy(), entry_rows, n_columns)


@kernel
def trade(chain: Chain, trades: int, rng: np.random.Generator) -> None:
    """Make this many trades between random pairs of rows.

    One row is drawn uniformly and the other in proportion to its length, so the links of hubs turn over as
    fast as the rest. As no length ever changes, all graphs stay equally likely.
    """
    indptr, indices, entry_rows, n_columns = chain
    # A column is marked with the number of the trade, so the marks of earlier trades need no clearing.
    marks = np.zeros(n_columns, np.int64)
    pool = np.zeros(n_columns, np.uint32)
    for trade_number in range(1, trades + 1):
        short_row = int(rng.random() * (len(indptr) - 1))
        long_row = int(entry_rows[int(rng.random() * len(entry_rows))])
        if short_row == long_row:
            continue
        if indptr[short_row + 1] - indptr[short_row] > indptr[long_row + 1] - indptr[long_row]:
            short_row, long_row = long_row, short_row
        for entry in range(indptr[short_row], indptr[short_row + 1]):
            marks[indices[entry]] = trade_number

        # The common columns move to the front of each row, and the others to the pool. Every column is
        # written to both places and counted in only one, which spares a branch.
        pool_size = np.uint64(0)
        long_end = np.uint64(indptr[long_row])
        short_end = np.uint64(indptr[short_row])
        for entry in range(indptr[long_row], indptr[long_row + 1]):
            column = indices[entry]
            is_common = marks[column] == trade_number
            marks[column] = 0
            pool[pool_size] = column
            indices[long_end] = column
            pool_size += np.uint64(not is_common)
            long_end += np.uint64(is_common)
        for entry in range(indptr[short_row], indptr[short_row + 1]):
            column = indices[entry]
            # The long row has cleared the marks of all its columns.
            is_common = marks[column] != trade_number
            pool[pool_size] = column
            indices[short_end] = column
            pool_size += np.uint64(not is_common)
            short_end += np.uint64(is_common)

        # The short row draws from the pool without replacement, and the long row takes what is left.
        for entry in range(short_end, indptr[short_row + 1]):
            drawn = np.uint64(rng.random() * pool_size)
            pool_size -= np.uint64(1)
            column = pool[drawn]
            pool[drawn] = pool[pool_size]
            indices[entry] = column
        for place in range(pool_size):
            indices[long_end + place] = pool[place]
