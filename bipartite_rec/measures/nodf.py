"""NODF: how far the links of lighter nodes lie among those of heavier ones.

Its sum over pairs of nodes is regrouped by the neighbor that a pair shares, so no pair is ever visited.
"""

import numpy as np

from bipartite_rec.engine.csr import CSR, links_of, transposed
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.graph import GraphLike, as_biadjacency


def nestedness(G: GraphLike, *, weight: str | None = None) -> float:
    """Return NODF, from 0 to 100: how far specialists keep to what generalists have too.

    Two nodes of one side score the share of the lighter one's neighbors that the heavier one also
    has, or 0 if their degrees are equal. NODF is the mean over all such pairs, on both sides.
    Nodes without links are left out, and a graph with no pair has 0.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    weight
        An edge attribute, for weighted NODF: a shared neighbor then counts only where the lighter
        node's link has the smaller weight.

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
    links = links_of(as_biadjacency(G, weight).weighted(weight), weight is not None)
    return nodf(links.by_user, links.by_item)


def nodf(by_user: CSR, by_item: CSR) -> float:
    """NODF of a link matrix read from either side; weighted, if the rows hold values."""
    total, pairs = 0.0, 0
    for rows, width in (by_user, by_item.n_rows), (by_item, by_user.n_rows):
        degrees = rows.row_lengths
        order = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
        nested = np.zeros(len(order), np.int64)
        if len(order):
            sharers = transposed(rows.take(order), width)
            if len(sharers.data):
                tree = np.empty(len(order) + 1, np.int64)
                _count_heavier_and_stronger(sharers, _weight_ranks(sharers), degrees[order], tree, nested)
            else:
                _count_heavier(sharers, degrees[order], nested)
        total += float((nested / degrees[order]).sum())
        pairs += len(order) * (len(order) - 1) // 2
    return 100 * total / pairs if pairs else 0.0


@lean_kernel
def _count_heavier(sharers: CSR, degrees: np.ndarray, nested: np.ndarray) -> None:
    """Add to each node the heavier nodes in each row that it is in. A row runs from heavy to light."""
    starts, nodes, _ = sharers
    for row in range(len(starts) - 1):
        heavier = start = np.int64(starts[row])
        for entry in range(start, starts[row + 1]):
            if degrees[nodes[entry]] < degrees[nodes[heavier]]:
                heavier = entry  # type: ignore[assignment]
            nested[nodes[entry]] += heavier - start


def _weight_ranks(rows: CSR) -> np.ndarray:
    """For each entry, how many in its row have a larger value."""
    values, codes = np.unique(-rows.data, return_inverse=True)
    keys = np.repeat(np.arange(rows.n_rows) * len(values), rows.row_lengths) + codes
    return np.searchsorted(np.sort(keys), keys) - np.repeat(rows.indptr[:-1], rows.row_lengths)


@lean_kernel
def _count_heavier_and_stronger(
    sharers: CSR, ranks: np.ndarray, degrees: np.ndarray, tree: np.ndarray, nested: np.ndarray
) -> None:
    """As `_count_heavier`, for links of a larger weight only: a Fenwick tree counts the heavier by rank."""
    starts, nodes, _ = sharers
    for row in range(len(starts) - 1):
        waiting, length = np.int64(starts[row]), np.int64(starts[row + 1] - starts[row])
        tree[: length + 1] = 0
        for entry in range(starts[row], starts[row + 1]):
            while degrees[nodes[waiting]] > degrees[nodes[entry]]:
                at = ranks[waiting] + 1
                while at <= length:
                    tree[at] += 1
                    at += at & -at
                waiting += 1
            at = ranks[entry]
            while at:
                nested[nodes[entry]] += tree[at]
                at -= at & -at
