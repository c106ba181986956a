"""Random bipartite graphs with given degrees, by the curveball algorithm (Strona et al. 2014)."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, indptr_of
from bipartite_rec.engine.jit import kernel


class Chain(NamedTuple):
    """A graph that trades change in place. All arrays are uint32."""

    starts: np.ndarray
    columns: np.ndarray  # in no order within a row
    owners: np.ndarray  # the row of each entry
    width: int


def chain_of(rows: CSR, width: int) -> Chain:
    """A copy of the rows that have entries."""
    lengths = rows.row_lengths[rows.row_lengths > 0]
    owners = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
    return Chain(indptr_of(lengths), rows.indices.copy(), owners, width)


@kernel
def trade(chain: Chain, trades: int, rng: np.random.Generator) -> None:
    """Let pairs of rows deal out anew the columns that only one of them has.

    One row is drawn evenly and the other by its length, so the links of hubs turn over as fast as
    the rest. As no length ever changes, all graphs stay equally likely.
    """
    starts, columns, owners, width = chain
    marks, pool = np.zeros(width, np.int64), np.zeros(width, np.uint32)
    for turn in range(1, trades + 1):
        short, long = int(rng.random() * (len(starts) - 1)), int(owners[int(rng.random() * len(owners))])
        if short == long:
            continue
        if starts[short + 1] - starts[short] > starts[long + 1] - starts[long]:
            short, long = long, short
        for entry in range(starts[short], starts[short + 1]):
            marks[columns[entry]] = turn
        # Each column is written to the pool and to the row, and counted in one: that spares a branch.
        pooled, long_end, short_end = np.uint64(0), np.uint64(starts[long]), np.uint64(starts[short])
        for entry in range(starts[long], starts[long + 1]):
            column = columns[entry]
            common = marks[column] == turn
            marks[column], pool[pooled], columns[long_end] = 0, column, column
            pooled += np.uint64(not common)
            long_end += np.uint64(common)
        for entry in range(starts[short], starts[short + 1]):
            column = columns[entry]
            common = marks[column] != turn
            pool[pooled], columns[short_end] = column, column
            pooled += np.uint64(not common)
            short_end += np.uint64(common)
        for entry in range(short_end, starts[short + 1]):
            drawn = np.uint64(rng.random() * pooled)
            pooled -= np.uint64(1)
            columns[entry], pool[drawn] = pool[drawn], pool[pooled]
        for place in range(pooled):
            columns[long_end + place] = pool[place]
