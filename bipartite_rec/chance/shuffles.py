"""Graphs that keep the degrees of the data, or its sums of counts, and nothing else."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from bipartite_rec.chance.curveball import chain_of, trade
from bipartite_rec.engine.csr import as_csr
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import SameKind, in_kind_of, with_all_attributes, with_values
from bipartite_rec.memory import require_memory
from bipartite_rec.progress import progress_bar

NULLS = ("degrees", "counts")
Shuffle: TypeAlias = Callable[[np.random.Generator], Biadjacency]
_FEWEST_TRADES = 1000
_TRADES_A_CALL = 200_000  # a fraction of a second, so that Ctrl-C is heard
_MOST_SORTED_IN_PLACE = 10_000
_MOST_COUNTS = 10**9 - 1  # NumPy's limit


def randomize(
    G: SameKind, *, null: str = "degrees", weight: str | None = None, seed: int = 0, executor: Any = None
) -> SameKind:
    """Return the same nodes with their links shuffled: what the data would look like by chance.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`. The result is of the same kind, without dislikes.
    null
        "degrees" keeps every node's number of links, and all such graphs are equally likely. A link's
        attributes stay with its user. "counts" keeps every node's sum of `weight`, and deals out each
        unit of it anew, so the number of links changes and they have no other attribute.
    weight
        For "counts", an edge attribute of whole numbers, such as visits or plays.
    seed
        The same seed gives the same graph.
    executor
        A Dask ``Client``, on one of whose workers the shuffle then runs: it is a single chain of trades.

    References
    ----------
    G. Strona, D. Nappo, F. Boccacci, S. Fattorini and J. San-Miguel-Ayanz (2014). A fast and unbiased
    procedure to randomize ecological binary matrices with fixed row and column totals.
    Nature Communications 5, 4114.

    W. M. Patefield (1981). An efficient method of generating random R x C tables with given row and
    column totals. Applied Statistics 30, 91-97.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> dict(br.randomize(G).degree) == dict(G.degree)
    True
    """
    B = with_all_attributes(G)
    shuffle, rng = shuffle_of(B, null, weight), np.random.default_rng(require_count("seed", seed, 0))
    (shuffled,) = map_blocks(operator.call, shuffle, [rng], label="Shuffling", executor=executor)
    return in_kind_of(G, shuffled)


def shuffle_of(B: Biadjacency, null: str, weight: str | None) -> Shuffle:
    """Check a null model's arguments, and return the function that draws from it."""
    require_choice("null", null, NULLS)
    counts = B.weighted(weight)
    if null == "degrees":
        return partial(_same_degrees, B)
    if weight is None:
        raise UsageError(
            Argument("null", null), " needs the edge attribute that holds the counts: pass ",
            Argument("weight", next((name for name in B.link_values if name != "time"), ...)), ".",
        )  # fmt: skip
    if (broken := counts.data[counts.data % 1 != 0]).size:
        raise DataError(
            Argument("null", null), f" needs whole numbers, but a link has {weight} {broken[0]:g}. Pass ",
            Argument("null", "degrees"), ".",
        )  # fmt: skip
    advice = "Pass ", Argument("null", "degrees"), "."
    if (total := counts.sum()) > _MOST_COUNTS:
        raise DataError(f"The counts add up to {total:,.0f}, over the limit of {_MOST_COUNTS:,}. ", *advice)
    require_memory(
        "A table of shuffled counts", min(total, math.prod(counts.shape)), 40, *advice, unit="cells"
    )
    return partial(_same_sums, B, weight, counts.sum(axis=1).astype(int), counts.sum(axis=0).astype(int))


def trades_to_mix(rows: int, links: int) -> int:
    """In a round of as many trades as rows, a link stays put with a probability of about 1/e.

    So after ln(links) rounds, about one link has never moved.
    """
    return max(rows * math.ceil(math.log(links)), _FEWEST_TRADES) if rows > 1 else 0


def shuffled_matrix(matrix: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """A random matrix with as many entries in each row and column. A value stays in its row."""
    chain = chain_of(as_csr(matrix), matrix.shape[1])
    trades = trades_to_mix(len(chain.starts) - 1, matrix.nnz)
    if 0 < trades <= _TRADES_A_CALL:  # a bar would cost more than a small shuffle
        trade(chain, trades, rng)
    elif trades:
        with progress_bar("Trading links", trades) as bar:
            for left in range(trades, 0, -_TRADES_A_CALL):
                trade(chain, min(left, _TRADES_A_CALL), rng)
                bar.update(min(left, _TRADES_A_CALL))
    values = matrix.data.copy()
    if matrix.nnz and np.ptp(values):
        # Trades leave popular columns at the front of a row, where they would all get its first values.
        values = values[np.argsort(chain.owners + rng.random(matrix.nnz) / 2)]
    traded = sparse.csr_array((values, chain.columns.view(np.int32), matrix.indptr), matrix.shape)
    if matrix.nnz > _MOST_SORTED_IN_PLACE:
        return traded.tocsc().tocsr()  # which sorts the rows in linear time
    traded.sort_indices()
    return traded


def _same_degrees(B: Biadjacency, rng: np.random.Generator) -> Biadjacency:
    numbered = with_values(B.matrix, np.arange(B.matrix.nnz)) if B.link_values else B.matrix
    matrix = shuffled_matrix(numbered, rng)
    values = {name: column[matrix.data] for name, column in B.link_values.items()}
    return replace(B, matrix=with_values(matrix, np.ones(matrix.nnz)), link_values=values, disliked=None)


def _same_sums(
    B: Biadjacency, weight: str, row_sums: np.ndarray, column_sums: np.ndarray, rng: np.random.Generator
) -> Biadjacency:
    """Pair the units at random, as Patefield does: one by one, or cell by cell if the cells are fewer."""
    shape = B.matrix.shape
    if row_sums.sum() <= math.prod(shape):
        rows, columns = (np.repeat(np.arange(len(s), dtype=np.int32), s) for s in (row_sums, column_sums))
        matrix = sparse.csr_array((np.ones(len(rows), int), (rows, rng.permutation(columns))), shape)
    else:
        # scipy.stats.random_table draws the same, but gives negative counts for a table of one row.
        table, left = np.zeros(shape, int), column_sums.copy()
        for row, total in enumerate(row_sums):
            table[row] = rng.multivariate_hypergeometric(left, total)
            left -= table[row]
        matrix = sparse.csr_array(table)
    counts, matrix.data = matrix.data, np.ones(matrix.nnz)
    return replace(B, matrix=matrix, link_values={weight: counts}, disliked=None)
