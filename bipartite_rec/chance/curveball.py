"""Random bipartite graphs with given degrees, by the curveball algorithm, and their shared neighbors."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import kernel


class Chain(NamedTuple):
    """A graph that trades change in place. All arrays are uint32."""

    starts: np.ndarray
    columns: np.ndarray  # in no order within a row
    owners: np.ndarray  # the row of each entry
    column_starts: np.ndarray  # the starts of the transposed matrix


class Watched(NamedTuple):
    """Pairs of columns, listed under the later of the two, and the number of rows that they really share."""

    starts: np.ndarray
    earlier: np.ndarray
    shared: np.ndarray


@kernel
def trade(chain: Chain, trades: int, rng: np.random.Generator) -> None:
    """Let pairs of rows deal out anew the columns that only one of them has.

    One row is drawn evenly and the other by its length, so the links of hubs turn over as fast as
    the rest. As no length ever changes, all graphs stay equally likely.
    """
    starts, columns, owners, column_starts = chain
    marks, pool = np.zeros(len(column_starts), np.int64), np.empty(len(column_starts), np.uint32)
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


@kernel
def sample(
    chain: Chain, trades: int, samples: int, rng: np.random.Generator, pairs: Watched, reached: np.ndarray
) -> None:
    """Draw graphs, and count in `reached` those in which each pair shares as many rows as it really does."""
    starts, columns, owners, column_starts = chain
    rows, counts = np.empty(len(columns), np.uint32), np.zeros(len(column_starts), np.uint32)
    for _ in range(samples):
        trade(chain, trades, rng)
        ends = column_starts.copy()
        for entry in range(len(columns)):
            rows[ends[columns[entry]]] = owners[entry]
            ends[columns[entry]] += 1
        # The rows are written anew column by column, so at each they hold just the earlier ones.
        ends = starts.copy()
        for column in range(len(column_starts) - 1):
            for place in range(column_starts[column], column_starts[column + 1]):
                row = rows[place]
                for entry in range(starts[row], ends[row]):
                    counts[columns[entry]] += 1
                columns[ends[row]] = column
                ends[row] += 1
            for pair in range(pairs.starts[column], pairs.starts[column + 1]):
                reached[pair] += counts[pairs.earlier[pair]] >= pairs.shared[pair]
            for earlier in range(column):
                counts[earlier] = 0
