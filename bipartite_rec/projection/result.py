"""A projection as a sparse matrix."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import Argument
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.to_networkx import EDGE_BYTES, add_edges
from bipartite_rec.memory import require_memory

GRAPH_ADVICE = (
    "Pass ",
    Argument("top_k", bare=True),
    " to keep each node's heaviest edges, or take a table or projection_matrix, which need less memory.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """One side of a bipartite graph, linked by shared neighbors. `projection_matrix` makes it.

    Attributes
    ----------
    matrix
        A ``scipy.sparse.csr_array`` whose entry [i, j] is the edge i -> j; symmetric unless `directed`.
    side
        The ids, node names and node attributes.
    popularity
        Each node's degree in the bipartite graph.
    weighting
        The name of the weighting.
    directed
        Whether i -> j and j -> i are two edges.
    """

    matrix: sparse.csr_array
    side: Side
    popularity: np.ndarray
    weighting: str
    directed: bool

    @property
    def ids(self) -> pd.Index:
        """The id of each row and column."""
        return self.side.ids

    @property
    def nodes(self) -> list[Hashable]:
        """The node name of each row and column."""
        return self.side.nodes

    def to_graph(self) -> nx.Graph:
        """Return a Graph or DiGraph, with ``weight`` on its edges and ``popularity`` on its nodes."""
        require_memory("The graph", self.matrix.nnz / (1 if self.directed else 2), EDGE_BYTES, *GRAPH_ADVICE)
        sources, targets, weights = self._edges()
        G = nx.DiGraph() if self.directed else nx.Graph()
        G.graph["weighting"] = self.weighting
        side = replace(self.side, attributes=self.side.attributes | {"popularity": self.popularity})
        G.add_nodes_from(side.node_records())
        add_edges(G, self.nodes, sources, self.nodes, targets, {"weight": weights})
        return G

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each edge, an undirected one once: source, target, weight and any titles."""
        return edge_frame(self.side, *self._edges())

    def _edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        entries = (self.matrix if self.matrix.has_sorted_indices else self.matrix.sorted_indices()).tocoo()
        listed = slice(None) if self.directed else entries.row <= entries.col
        return entries.row[listed], entries.col[listed], entries.data[listed]

    def __repr__(self) -> str:
        loops = np.count_nonzero(self.matrix.diagonal())
        edges = self.matrix.nnz if self.directed else (self.matrix.nnz + loops) // 2
        kind = "directed" if self.directed else "undirected"
        return (
            f"<Projection: {len(self.side):,} {self.side.kind}s, {edges:,} {kind} edges by {self.weighting}>"
        )

    def _repr_html_(self) -> str:
        weights = self.matrix.data
        count = min(10 if self.directed else 20, len(weights))
        entries = np.argpartition(-weights, count - 1)[:count] if count else np.arange(0)
        sources = np.searchsorted(self.matrix.indptr, entries, side="right") - 1
        targets = self.matrix.indices[entries]
        if not self.directed:
            sources, targets = np.sort([sources, targets], axis=0)
        table = edge_frame(self.side, sources, targets, weights[entries]).drop_duplicates(
            ["source", "target"]
        )
        heaviest = table.nlargest(10, "weight").to_html(index=False)
        return f"<p>{repr(self)[1:-1]}. The heaviest:</p>{heaviest}"


def edge_frame(side: Side, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    columns = {"source": side.ids[sources], "target": side.ids[targets], "weight": weights}
    if side.titles is not None:
        columns |= {
            "source_title": side.title_column.take(sources),
            "target_title": side.title_column.take(targets),
        }
    return pd.DataFrame(columns)
