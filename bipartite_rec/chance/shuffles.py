"""The two null models: random graphs that keep the degrees of the data, or its sums of counts.

Whatever such a shuffle shows too is explained by how active the users are and how popular the items are.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from bipartite_rec.chance.curveball import Chain, chain_of, trade
from bipartite_rec.engine.csr import as_csr
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import (
    SameKind,
    in_kind_of,
    link_attribute,
    with_all_attributes,
    with_values,
)
from bipartite_rec.progress import progress_bar
from bipartite_rec.resource_limits import require_memory

NULLS = ("degrees", "counts")
# A function that draws one graph from a null model.
Shuffle: TypeAlias = Callable[[np.random.Generator], Biadjacency]

_MIN_TRADES = 1000
# A kernel call that reads this many entries takes a fraction of a second, so Ctrl-C is heard.
_STEPS_PER_CALL = 5e7
_OVERHEAD_STEPS_PER_TRADE = 50
# A matrix with more entries is sorted by transposing it twice, which takes linear time.
_MAX_ENTRIES_SORTED_IN_PLACE = 10_000
# This is the limit of NumPy's multivariate hypergeometric distribution.
_MAX_TOTAL_COUNT = 10**9 - 1


def randomize(
    G: SameKind, *, null: str = "degrees", weight: str | None = None, seed: int = 0, executor: Any = None
) -> SameKind:
    """Shuffle the links of a graph, to see what the data would look like by chance.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    null : {"degrees", "counts"}, default "degrees"
        What the shuffle keeps. "degrees" keeps every node's number of links, and a link's attributes stay
        with its user. "counts" keeps every node's sum of `weight`, and reassigns each unit of it. The number
        of links then changes, and they have no other attribute.
    weight : str, optional
        For "counts": an edge attribute of whole numbers, such as visits or plays.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.
    executor : dask.distributed.Client, optional
        A Dask cluster. The shuffle then runs on one of its workers, since it cannot be divided.

    Returns
    -------
    networkx.Graph or Biadjacency
        A graph of the same type as `G`, with the same nodes and without dislikes.

    See Also
    --------
    significance : Test a statistic against shuffled graphs.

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
    shuffle = shuffle_of(B, null, weight)
    rng = np.random.default_rng(require_count("seed", seed, 0))
    # This is shuffle(rng), as a single task that the executor can run.
    (shuffled,) = map_blocks(operator.call, shuffle, [rng], label="Shuffling", executor=executor)
    return in_kind_of(G, shuffled)


def shuffle_of(B: Biadjacency, null: str, weight: str | None) -> Shuffle:
    """Check a null model's arguments, and return the function that draws from it."""
    require_choice("null", null, NULLS)
    # This comes first, so that an unusable weight is refused under either null model.
    counts = B.weighted(weight)
    if null == "degrees":
        return partial(_shuffle_keeping_degrees, B)
    if weight is None:
        suggested_weight = next((name for name in B.link_values if name != "time"), ...)
        raise UsageError(
            Argument("null", null),
            " needs the edge attribute that holds the counts: pass ",
            Argument("weight", suggested_weight),
            ".",
        )
    _require_usable_counts(counts, weight)
    row_sums = counts.sum(axis=1).astype(int)
    column_sums = counts.sum(axis=0).astype(int)
    return partial(_shuffle_keeping_sums, B, weight, row_sums, column_sums)


def _require_usable_counts(counts: sparse.csr_array, weight: str) -> None:
    """Refuse counts that are not whole numbers, or that are too many to deal out."""
    advice = ("Pass ", Argument("null", "degrees"), ".")
    fractional = counts.data[counts.data % 1 != 0]
    if len(fractional):
        problem = f" needs whole numbers, but a link has {weight} {fractional[0]:g}. "
        raise DataError(Argument("null", "counts"), problem, *advice)
    total = counts.sum()
    if total > _MAX_TOTAL_COUNT:
        problem = f"The counts add up to {total:,.0f}, over the limit of {_MAX_TOTAL_COUNT:,}. "
        raise DataError(problem, *advice)
    n_cells = min(total, math.prod(counts.shape))
    require_memory("A table of shuffled counts", n_cells, 40, *advice, unit="cells")


def trades_to_mix(rows: int, links: int) -> int:
    """Return the number of curveball trades that it takes to shuffle a graph.

    In a round of as many trades as there are rows, a link stays put with a probability of about 1/e.
    So after ln(links) rounds, about one link has never moved.
    """
    if rows <= 1:
        return 0
    n_rounds = math.ceil(math.log(links))
    return max(rows * n_rounds, _MIN_TRADES)


def shuffled_matrix(matrix: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Return a random matrix with as many entries in each row and each column. A value stays in its row."""
    chain = chain_of(as_csr(matrix), matrix.shape[1])
    _mix(chain, rng)
    values = matrix.data.copy()
    if matrix.nnz and np.ptp(values):
        # Trades leave popular columns at the front of a row, where they would all get its first values.
        # So the values are shuffled within each row, by sorting on the row plus a random fraction.
        values = values[np.argsort(chain.entry_rows + rng.random(matrix.nnz) / 2)]
    shuffled = sparse.csr_array((values, chain.indices.view(np.int32), matrix.indptr), matrix.shape)
    if matrix.nnz > _MAX_ENTRIES_SORTED_IN_PLACE:
        return shuffled.tocsc().tocsr()
    shuffled.sort_indices()
    return shuffled


def _mix(chain: Chain, rng: np.random.Generator) -> None:
    """Make as many trades as it takes to shuffle the chain's graph."""
    n_trades = trades_to_mix(len(chain.indptr) - 1, len(chain.indices))
    if not n_trades:
        return
    trades_per_call = math.ceil(_STEPS_PER_CALL / (chain.steps_per_trade + _OVERHEAD_STEPS_PER_TRADE))
    if n_trades <= trades_per_call:
        # A progress bar would cost more than a small shuffle does.
        trade(chain, n_trades, rng)
        return
    with progress_bar("Trading links", n_trades) as bar:
        for trades_left in range(n_trades, 0, -trades_per_call):
            batch = min(trades_left, trades_per_call)
            trade(chain, batch, rng)
            bar.update(batch)


def _shuffle_keeping_degrees(B: Biadjacency, rng: np.random.Generator) -> Biadjacency:
    """Draw from the null model "degrees". A link's attributes stay with its user."""
    matrix = B.matrix
    if B.link_values:
        # Each entry carries the number of its link through the shuffle, so its attributes can follow.
        matrix = with_values(matrix, np.arange(matrix.nnz))
    shuffled = shuffled_matrix(matrix, rng)
    link_values = {name: values[shuffled.data] for name, values in B.link_values.items()}
    links = with_values(shuffled, np.ones(shuffled.nnz))
    return replace(B, matrix=links, link_values=link_values, disliked=None, occurrences=None)


def _shuffle_keeping_sums(
    B: Biadjacency, weight: str, row_sums: np.ndarray, column_sums: np.ndarray, rng: np.random.Generator
) -> Biadjacency:
    """Draw from the null model "counts": pair the rows' and the columns' units at random, as Patefield does.

    The work goes unit by unit, or cell by cell if there are fewer cells than units.
    """
    if row_sums.sum() <= math.prod(B.matrix.shape):
        matrix = _table_unit_by_unit(row_sums, column_sums, rng)
    else:
        matrix = _table_cell_by_cell(row_sums, column_sums, rng)
    counts = matrix.data
    matrix.data = np.ones(matrix.nnz)
    link_values = {link_attribute(B, weight): counts}
    return replace(B, matrix=matrix, link_values=link_values, disliked=None, occurrences=None)


def _table_unit_by_unit(
    row_sums: np.ndarray, column_sums: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """Draw a table with these sums, by listing each unit's row and column and permuting the columns."""
    unit_rows = np.repeat(np.arange(len(row_sums), dtype=np.int32), row_sums)
    unit_columns = np.repeat(np.arange(len(column_sums), dtype=np.int32), column_sums)
    ones = np.ones(len(unit_rows), int)
    shape = (len(row_sums), len(column_sums))
    return sparse.csr_array((ones, (unit_rows, rng.permutation(unit_columns))), shape)


def _table_cell_by_cell(
    row_sums: np.ndarray, column_sums: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """Draw a table with these sums, by letting each row draw from the units that the columns have left."""
    # scipy.stats.random_table draws the same, but gives negative counts for a table of one row.
    table = np.zeros((len(row_sums), len(column_sums)), int)
    units_left = column_sums.copy()
    for row, row_sum in enumerate(row_sums):
        table[row] = rng.multivariate_hypergeometric(units_left, row_sum)
        units_left -= table[row]
    return sparse.csr_array(table)
