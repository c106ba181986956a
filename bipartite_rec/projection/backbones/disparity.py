"""The disparity filter of Serrano, Boguñá and Vespignani, which finds the edges that dominate a node.

By chance, a node with d edges of the total weight s, its strength, would split s at random points. One of its
edges then gets the weight w or more with the probability (1 − w / s)^(d − 1). An edge's p-value is the
smaller of those of its two ends. In a directed graph, an edge is compared with the edges that leave its
source, and with those that enter its target.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.projection.backbones.pair_tests import Pairs, TestedPairs


class EdgeTotals(NamedTuple):
    """Each node's number of edges, and the sum of their weights."""

    degrees: np.ndarray
    strengths: np.ndarray

    @classmethod
    def of(cls, ends: np.ndarray, weights: np.ndarray, n_nodes: int) -> "EdgeTotals":
        """Add up the edges, given one end of each and its weight."""
        return cls(np.bincount(ends, minlength=n_nodes), np.bincount(ends, weights, minlength=n_nodes))

    def p_values(self, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the p-value of each edge, as seen from one of its ends."""
        return (1 - weights / self.strengths[ends]) ** (self.degrees[ends] - 1)


def disparity_p_values(pairs: Pairs, outgoing: EdgeTotals, incoming: EdgeTotals) -> np.ndarray:
    """Return each edge's p-value. In an undirected graph, `outgoing` and `incoming` are the same."""
    source_p_values = outgoing.p_values(pairs.sources, pairs.shared)
    target_p_values = incoming.p_values(pairs.targets, pairs.shared)
    return np.minimum(source_p_values, target_p_values)


def one_mode_disparity(matrix: sparse.csr_array, directed: bool) -> TestedPairs:
    """Test the edges of an adjacency matrix. Self-loops and edges of weight 0 take no part."""
    entries = matrix.tocoo()
    is_edge = (entries.row != entries.col) & (entries.data > 0)
    edges = Pairs(entries.row, entries.col, entries.data).select(is_edge)
    n_nodes = matrix.shape[0]
    outgoing = EdgeTotals.of(edges.sources, edges.shared, n_nodes)
    incoming = EdgeTotals.of(edges.targets, edges.shared, n_nodes)
    if not directed:
        edges = edges.select(edges.sources < edges.targets)
    return TestedPairs(edges, disparity_p_values(edges, outgoing, incoming))
