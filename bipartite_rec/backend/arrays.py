"""Read any undirected NetworkX graph into the arrays that our kernels take.

NetworkX's functions accept graphs that do not say which node is on which side. So, unlike a `Biadjacency`,
these classes need no sides and read no node attribute.
"""

from collections.abc import Collection, Hashable, Iterable
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, indptr_of, links_of, transposed
from bipartite_rec.measures.adjacency import components


def decline_if(condition: object, reason: str) -> None:
    """Hand the call back if `condition` holds. NetworkX then answers it, unless the caller named us."""
    if condition:
        raise NotImplementedError(reason)


class Adjacency:
    """The adjacency matrix of a graph, which need not be bipartite.

    Attributes
    ----------
    nodes
        The nodes, in the order of the graph. A node's position is its index in this list.
    links
        The matrix as links, in which each node is both a user and an item.
    """

    def __init__(self, G: nx.Graph, weight: Hashable = None) -> None:
        neighbors_by_node = dict(G.adjacency())
        self.nodes = list(neighbors_by_node)
        self._position_by_node = {node: position for position, node in enumerate(self.nodes)}

        rows = list(neighbors_by_node.values())
        indptr = indptr_of(np.fromiter(map(len, rows), np.uint32, len(rows)))
        neighbor_positions = map(self._position_by_node.__getitem__, chain.from_iterable(rows))
        indices = np.fromiter(neighbor_positions, np.uint32, indptr[-1])
        weights = UNWEIGHTED if weight is None else _edge_weights(rows, weight)
        # The matrix is symmetric, so transposing it only sorts its rows.
        matrix = transposed(CSR(indptr, indices, weights), len(rows))
        degrees = matrix.row_lengths.astype(float)
        self.links = Links(matrix, matrix, degrees, degrees)

    def positions(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Return the position of each of `nodes`."""
        return np.fromiter(map(self._position_by_node.__getitem__, nodes), np.intp)

    def mask(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Tell of each node of the graph whether it is among `nodes`."""
        is_among = np.zeros(len(self.nodes), bool)
        is_among[self.positions(nodes)] = True
        return is_among


def _edge_weights(rows: list[Any], weight: Hashable) -> np.ndarray:
    """Return the attribute `weight` of each edge in NetworkX's adjacency `rows`, or 1 where it is missing."""
    values = [edge.get(weight, 1) for row in rows for edge in row.values()]
    value_types = set(map(type, values))
    number_types = int | float | np.integer | np.floating
    are_numbers = all(issubclass(value_type, number_types) for value_type in value_types)
    decline_if(not are_numbers, "a weight is no number")
    weights = np.array(values, float)
    decline_if(not (np.isfinite(weights) & (weights >= 0)).all(), "a weight is negative, or not finite")
    return weights


class TwoSides:
    """A bipartite graph as users and items. The call is declined if the graph cannot be split so.

    The users are the nodes in `top`. Without `top`, they are one color of a two-coloring.

    Attributes
    ----------
    matrix
        The users x items matrix, with the attribute `weight` as its values.
    links
        The same links, without weights.
    """

    def __init__(self, G: nx.Graph, top: Collection[Hashable] | None = None, weight: Hashable = None) -> None:
        self._adjacency = Adjacency(G, weight)
        if top is None:
            is_user = _two_coloring(self._adjacency.links)
            reason_to_decline = "the graph is not bipartite"
        else:
            is_user = self._adjacency.mask(top)
            reason_to_decline = "nodes is not one whole side of a bipartite graph"
        users = np.flatnonzero(is_user)
        items = np.flatnonzero(~is_user)
        square_matrix = self._adjacency.links.by_user.to_scipy(len(is_user))
        self.matrix: sparse.csr_array = square_matrix[users][:, items]

        has_edge_within_side = 2 * self.matrix.nnz != square_matrix.nnz
        has_empty_side = 0 in self.matrix.shape
        decline_if(has_edge_within_side or has_empty_side, reason_to_decline)
        self.links = links_of(self.matrix)
        self._users_then_items = np.concatenate([users, items])

    @property
    def nodes(self) -> list[Hashable]:
        """The users, then the items."""
        return [self._adjacency.nodes[position] for position in self._users_then_items.tolist()]

    def mask(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Tell of each user, and then of each item, whether it is among `nodes`."""
        return self._adjacency.mask(nodes)[self._users_then_items]

    def by_node(self, values: np.ndarray, nodes: Iterable[Hashable]) -> dict[Hashable, Any]:
        """Return a dict of plain numbers for `nodes`, in their order, from `values` of users, then items."""
        nodes = list(nodes)
        value_indices = np.argsort(self._users_then_items)[self._adjacency.positions(nodes)]
        return dict(zip(nodes, values[value_indices].tolist(), strict=True))


def _two_coloring(links: Links) -> np.ndarray:
    """Tell of each node whether it is a user. Neighbors are on opposite sides if the graph is bipartite.

    In `links` each node is both a user and an item, which makes the graph's bipartite double cover. There a
    bipartite component falls into two, and a node's side is told by which of them its user copy is in.
    """
    component_as_user, component_as_item = np.split(components(links), 2)
    is_user = component_as_user < component_as_item
    if is_user.all():
        # The graph has no edges, but each side still needs a node.
        is_user[-1] = False
    return is_user
