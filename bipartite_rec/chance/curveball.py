"""Random bipartite graphs with given degrees, by the curveball algorithm (Strona et al. 2014).

In a trade, two rows keep the columns that they have in common, pool the others, and deal them out again at
random. Each row gets back as many as it put in, so no row or column changes its degree. Repeated trades are a
Markov chain, which in the long run visits all graphs with these degrees equally often.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, indptr_of
from bipartite_rec.engine.jit import kernel, kernel_helper

# A hub is a row that has at least so many entries, and so many times the mean. Each hub owns one bit of a
# 64-bit word, which is set in the columns that the hub has.
_MIN_HUB_LENGTH = 4096
_MIN_HUB_RATIO = 16
_MAX_HUBS = 64
# A hub trades by the shortcut with a row that is at least so many times shorter.
_MIN_SHORTCUT_RATIO = 8


class Chain(NamedTuple):
    """The state of the Markov chain: a graph that trades change in place. Its indices are uint32."""

    indptr: np.ndarray
    indices: np.ndarray  # Unlike in most CSR matrices, they are in no order within a row.
    entry_rows: np.ndarray  # The row of each entry.
    n_columns: int
    # These two are uint64: the bit of each row that is a hub, and for each column those of its hubs.
    hub_bit_of_row: np.ndarray
    hub_bits_of_column: np.ndarray

    @property
    def steps_per_trade(self) -> float:
        """A bound on the mean number of entries that a trade reads."""
        lengths = np.diff(self.indptr).astype(float)
        return float(lengths @ lengths / max(lengths.sum(), 1))


def chain_of(rows: CSR, n_columns: int) -> Chain:
    """Start a chain from a copy of the rows that have entries."""
    lengths = rows.row_lengths[rows.row_lengths > 0]
    entry_rows = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
    chain = Chain(
        indptr_of(lengths),
        rows.indices.copy(),
        entry_rows,
        n_columns,
        np.zeros(len(lengths), np.uint64),
        np.zeros(n_columns, np.uint64),
    )
    min_hub_length = max(_MIN_HUB_LENGTH, _MIN_HUB_RATIO * len(entry_rows) / max(len(lengths), 1))
    hubs = np.flatnonzero(lengths >= min_hub_length)
    longest_first = np.argsort(-lengths[hubs], kind="stable")
    for number, hub in enumerate(hubs[longest_first[:_MAX_HUBS]]):
        chain.hub_bit_of_row[hub] = 1 << number
        _flip_hub_bits(chain, hub)
    return chain


@kernel_helper
def _flip_hub_bits(chain: Chain, row: int) -> None:
    """If `row` is a hub, set its bit in each of its columns, or clear it if it was set."""
    hub_bit = chain.hub_bit_of_row[row]
    if hub_bit:
        for entry in range(chain.indptr[row], chain.indptr[row + 1]):
            chain.hub_bits_of_column[chain.indices[entry]] ^= hub_bit


@kernel
def trade(chain: Chain, trades: int, rng: np.random.Generator) -> None:
    """Make this many trades between random pairs of rows.

    One row is drawn uniformly and the other in proportion to its length, so the links of hubs turn over as
    fast as the rest. As no length ever changes, all graphs stay equally likely.
    """
    indptr, indices, entry_rows, n_columns, hub_bit_of_row, _ = chain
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
        short_length = indptr[short_row + 1] - indptr[short_row]
        is_far_longer = indptr[long_row + 1] - indptr[long_row] >= _MIN_SHORTCUT_RATIO * short_length
        if hub_bit_of_row[long_row] and not hub_bit_of_row[short_row] and is_far_longer:
            _trade_with_hub(chain, short_row, long_row, marks, trade_number, rng)
            continue
        # If a row is a hub, its bit is cleared in its columns here, and set in its new ones after the trade.
        _flip_hub_bits(chain, short_row)
        _flip_hub_bits(chain, long_row)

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
        _flip_hub_bits(chain, short_row)
        _flip_hub_bits(chain, long_row)


@kernel_helper
def _trade_with_hub(
    chain: Chain, row: int, hub: int, marks: np.ndarray, mark: int, rng: np.random.Generator
) -> None:
    """Make a trade in a time that depends on the short row alone, whose columns bear `mark` in `marks`.

    The pool is never gathered. Each place of the short row draws from it by swapping with another entry.
    """
    indptr, indices, _, _, hub_bit_of_row, hub_bits = chain
    hub_bit = hub_bit_of_row[hub]
    # The common columns move to the front of the short row, and only they keep the mark.
    first_free = np.int64(indptr[row])
    stop = np.int64(indptr[row + 1])
    for entry in range(first_free, stop):
        column = indices[entry]
        if hub_bits[column] & hub_bit:
            indices[entry] = indices[first_free]
            indices[first_free] = column
            first_free += 1
        else:
            marks[column] = 0

    hub_length = np.int64(indptr[hub + 1] - indptr[hub])
    for entry in range(first_free, stop):
        # The entries still to draw from are the hub's, but for the common ones, and the rest of the row.
        while True:
            drawn = int(rng.random() * (hub_length + stop - entry))
            is_from_hub = drawn < hub_length
            other = indptr[hub] + drawn if is_from_hub else entry + drawn - hub_length
            if marks[indices[other]] != mark:
                break
        if is_from_hub:
            hub_bits[indices[entry]] ^= hub_bit
            hub_bits[indices[other]] ^= hub_bit
        indices[entry], indices[other] = indices[other], indices[entry]
