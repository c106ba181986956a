"""Any undirected graph as arrays. Unlike a `Biadjacency`, it needs no sides and reads no node attribute."""

from collections.abc import Collection, Hashable, Iterable
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, indptr_of, links_of, transposed
from bipartite_rec.measures.adjacency import components


def decline_if(condition: object, reason: str) -> None:
    """Hand the call back: NetworkX answers it, unless the caller named this backend."""
    if condition:
        raise NotImplementedError(reason)


class Adjacency:
    """A graph's nodes in its own order, and `links` in which each is both a user and an item."""

    def __init__(self, G: nx.Graph, weight: Hashable = None) -> None:
        neighbors = dict(G.adjacency())
        self.nodes, rows = list(neighbors), list(neighbors.values())
        self.place = {node: place for place, node in enumerate(self.nodes)}
        starts = indptr_of(np.fromiter(map(len, rows), np.uint32, len(rows)))
        columns = np.fromiter(map(self.place.__getitem__, chain.from_iterable(rows)), np.uint32, starts[-1])
        values = UNWEIGHTED if weight is None else _weights(rows, weight)
        ordered = transposed(CSR(starts, columns, values), len(rows))
        degrees = ordered.row_lengths.astype(float)
        self.links = Links(ordered, ordered, degrees, degrees)

    def places(self, nodes: Iterable[Hashable]) -> np.ndarray:
        return np.fromiter(map(self.place.__getitem__, nodes), np.intp)

    def mask(self, nodes: Iterable[Hashable]) -> np.ndarray:
        chosen = np.zeros(len(self.nodes), bool)
        chosen[self.places(nodes)] = True
        return chosen


def _weights(rows: list[Any], weight: Hashable) -> np.ndarray:
    values = [edge.get(weight, 1) for row in rows for edge in row.values()]
    numbers = all(issubclass(kind, int | float | np.integer | np.floating) for kind in set(map(type, values)))
    decline_if(not numbers, "a weight is no number")
    weights = np.array(values, float)
    decline_if(not (np.isfinite(weights) & (weights >= 0)).all(), "a weight is negative, or not finite")
    return weights


class TwoSides:
    """A bipartite graph with `top` as its users; without `top`, with any side that a coloring finds."""

    def __init__(self, G: nx.Graph, top: Collection[Hashable] | None = None, weight: Hashable = None) -> None:
        self._graph = graph = Adjacency(G, weight)
        is_user = _coloring(graph.links) if top is None else graph.mask(top)
        users, items = np.flatnonzero(is_user), np.flatnonzero(~is_user)
        whole = graph.links.by_user.to_scipy(len(is_user))
        self.matrix: sparse.csr_array = whole[users][:, items]
        decline_if(
            2 * self.matrix.nnz != whole.nnz or 0 in self.matrix.shape,
            "the graph is not bipartite"
            if top is None
            else "nodes is not one whole side of a bipartite graph",
        )
        self.links = links_of(self.matrix)
        self._order = np.concatenate([users, items])

    def mask(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Which of the users and items are among `nodes`."""
        return self._graph.mask(nodes)[self._order]

    def by_node(self, values: np.ndarray, nodes: Iterable[Hashable]) -> dict[Hashable, Any]:
        """The `values` of users and items as plain numbers, for `nodes` and in their order."""
        nodes = list(nodes)
        chosen = values[np.argsort(self._order)[self._graph.places(nodes)]]
        return dict(zip(nodes, chosen.tolist(), strict=True))

    @property
    def nodes(self) -> list[Hashable]:
        """The users, then the items."""
        return [self._graph.nodes[place] for place in self._order.tolist()]


def _coloring(links: Links) -> np.ndarray:
    """A side for each node. Taken as both user and item, a bipartite component falls into two."""
    as_user, as_item = np.split(components(links), 2)
    is_user = as_user < as_item
    is_user[-1] &= not is_user.all()  # without edges, too, each side needs a node
    return is_user
