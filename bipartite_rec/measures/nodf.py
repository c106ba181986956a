"""Nestedness as NODF, the nestedness metric based on overlap and decreasing fill.

Two nodes of one side with the degrees k_i > k_j, and with c_ij neighbors in common, score c_ij / k_j. NODF
is 100 times the mean score of all pairs, on both sides.

No pair is ever visited, because we regroup the sum by the neighbor that a pair shares: each link of the
node j adds 1 / k_j for every node of a higher degree that has the same neighbor.
"""

from __future__ import annotations

import numpy as np

from bipartite_rec.engine.csr import CSR, links_of, transposed
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.graph import GraphLike, as_biadjacency


def nestedness(G: GraphLike, *, weight: str | None = None) -> float:
    """Measure how nested a graph is: how far specialists keep to the partners that generalists have too.

    The measure is NODF. For two nodes of one side, take the one with fewer links. The pair's score is the
    share of that node's neighbors that the other node also has. It is 0 if their degrees are equal. NODF is
    the mean score over all pairs on both sides. Nodes without links are left out.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    weight : str, optional
        An edge attribute, for weighted NODF. A shared neighbor then counts only if the node with fewer links
        also has the lighter link to it.

    Returns
    -------
    float
        From 0 to 100, where 100 is perfectly nested. A graph without any pair has 0.

    See Also
    --------
    significance : Test a statistic against shuffled graphs.
    plot.matrix : Draw the link matrix.

    References
    ----------
    M. Almeida-Neto, P. Guimarães, P. R. Guimarães, R. D. Loyola and W. Ulrich (2008). A consistent
    metric for nestedness analysis in ecological systems. Oikos 117, 1227-1239.

    M. Almeida-Neto and W. Ulrich (2011). A straightforward computational approach for measuring
    nestedness using quantitative matrices. Environmental Modelling & Software 26, 173-178.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.nestedness(br.Biadjacency.from_scipy([[1, 1, 1], [1, 1, 0], [1, 0, 0]]))
    100.0
    """
    matrix = as_biadjacency(G, weight).weighted(weight)
    links = links_of(matrix, weighted=weight is not None)
    return nodf(links.by_user, links.by_item)


def nodf(by_user: CSR, by_item: CSR) -> float:
    """Return the NODF of a link matrix that is given from both sides. It is weighted if they hold values."""
    total_score = 0.0
    n_pairs = 0
    for rows, n_columns in (by_user, by_item.n_rows), (by_item, by_user.n_rows):
        n_linked = int(np.count_nonzero(rows.row_lengths))
        if n_linked:
            total_score += _sum_of_pair_scores(rows, n_columns, n_linked)
            n_pairs += n_linked * (n_linked - 1) // 2
    return 100 * total_score / n_pairs if n_pairs else 0.0


def _sum_of_pair_scores(rows: CSR, n_columns: int, n_linked: int) -> float:
    """Return Σ c_ij / k_j over the pairs of `rows` with k_i > k_j. `n_linked` of the rows have entries."""
    row_lengths = rows.row_lengths
    order = np.argsort(-row_lengths, kind="stable")[:n_linked]
    degrees = row_lengths[order]
    by_neighbor = transposed(rows.take(order), n_columns)
    overlaps = np.zeros(n_linked, np.int64)
    if len(by_neighbor.data):
        fenwick_tree = np.empty(n_linked + 1, np.int64)
        _add_weighted_overlaps(by_neighbor, _weight_ranks(by_neighbor), degrees, fenwick_tree, overlaps)
    else:
        _add_overlaps(by_neighbor, degrees, overlaps)
    return float((overlaps / degrees).sum())


@no_alloc_kernel
def _add_overlaps(by_neighbor: CSR, degrees: np.ndarray, overlaps: np.ndarray) -> None:
    """Add to each node the number of nodes of a higher degree, in each row that it is in.

    A row of `by_neighbor` lists the nodes that share one neighbor, by falling degree.
    """
    indptr, nodes, _ = by_neighbor
    for row in range(len(indptr) - 1):
        row_start = np.int64(indptr[row])
        first_of_degree = row_start
        for entry in range(row_start, indptr[row + 1]):
            if degrees[nodes[entry]] < degrees[nodes[first_of_degree]]:
                first_of_degree = entry  # type: ignore[assignment]
            overlaps[nodes[entry]] += first_of_degree - row_start


def _weight_ranks(rows: CSR) -> np.ndarray:
    """Return for each entry how many entries of its row have a larger weight."""
    distinct_weights, codes = np.unique(-rows.data, return_inverse=True)
    # These keys sort the entries by row, and within a row by falling weight.
    keys = np.repeat(np.arange(rows.n_rows) * len(distinct_weights), rows.row_lengths) + codes
    row_starts = np.repeat(rows.indptr[:-1], rows.row_lengths)
    return np.searchsorted(np.sort(keys), keys) - row_starts


@no_alloc_kernel
def _add_weighted_overlaps(
    by_neighbor: CSR, ranks: np.ndarray, degrees: np.ndarray, fenwick_tree: np.ndarray, overlaps: np.ndarray
) -> None:
    """Do as `_add_overlaps`, but count a node of a higher degree only if its link has a larger weight too.

    A Fenwick tree counts the entries of a higher degree by their weight's rank. A prefix sum then tells
    how many of them have a larger weight.
    """
    indptr, nodes, _ = by_neighbor
    for row in range(len(indptr) - 1):
        next_to_insert = np.int64(indptr[row])
        row_length = np.int64(indptr[row + 1] - indptr[row])
        fenwick_tree[: row_length + 1] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            while degrees[nodes[next_to_insert]] > degrees[nodes[entry]]:
                index = ranks[next_to_insert] + 1
                while index <= row_length:
                    fenwick_tree[index] += 1
                    index += index & -index
                next_to_insert += 1
            index = ranks[entry]
            while index:
                overlaps[nodes[entry]] += fenwick_tree[index]
                index -= index & -index
