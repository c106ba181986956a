"""`Projection`: a one-mode projection as a sparse matrix, which can be turned into a graph or a table."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import Argument, require_choice
from bipartite_rec.graph.from_networkx import AbstractProjection
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.to_networkx import EDGE_BYTES, add_edges
from bipartite_rec.plurals import counted
from bipartite_rec.resource_limits import require_memory

# The end of the error for a projection that would not fit in memory as a NetworkX graph.
GRAPH_ADVICE = (
    "Pass ",
    Argument("top_k", bare=True),
    " to keep each node's heaviest edges, or take a table or projection_matrix, which need less memory.",
)
# A notebook shows this many of the heaviest edges.
_PREVIEW_EDGES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Projection(AbstractProjection):
    """A projection stored as a sparse matrix. `projection_matrix` makes it.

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

    See Also
    --------
    projection_matrix : Get a projection as a sparse matrix.
    project : Project the graph onto one side.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> br.projection_matrix(G, weighting="count").matrix.shape
    (14, 14)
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
        """Convert the projection into a NetworkX graph.

        Returns
        -------
        networkx.Graph or networkx.DiGraph
            Edges have ``weight``, and nodes have their attributes and ``popularity``.

        See Also
        --------
        Projection.to_frame : Get the edges as a table.
        write_graph : Write a graph for Gephi.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> br.projection_matrix(G, weighting="count").to_graph()["item:E1"]["item:E2"]
        {'weight': 2.0}
        """
        n_edges = self.matrix.nnz if self.directed else self.matrix.nnz / 2
        require_memory("The graph", n_edges, EDGE_BYTES, *GRAPH_ADVICE)
        sources, targets, weights = self._edges()
        G = nx.DiGraph() if self.directed else nx.Graph()
        G.graph["weighting"] = self.weighting
        side = replace(self.side, attributes=self.side.attributes | {"popularity": self.popularity})
        G.add_nodes_from(side.node_records())
        add_edges(G, self.nodes, sources, self.nodes, targets, {"weight": weights})
        return G

    def to_frame(self, *, both_ways: bool = False) -> pd.DataFrame:
        """Return the edges as a table.

        Parameters
        ----------
        both_ways : bool, default False
            List an undirected edge once from each end, so that the rows of one ``source`` are all of that
            node's edges. By default it is listed once. Directed edges are always listed as they are.

        Returns
        -------
        pandas.DataFrame
            A row for each edge, with ``source``, ``target``, ``weight`` and any titles.

        See Also
        --------
        Projection.to_graph : Convert into a NetworkX graph.
        similar : List the most similar items or users.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> P = br.projection_matrix(br.Biadjacency.from_scipy([[1, 1]]), weighting="count")
        >>> P.to_frame(both_ways=True)
           source  target  weight
        0       0       1     1.0
        1       1       0     1.0
        """
        require_choice("both_ways", both_ways, (True, False))
        return edge_frame(self.side, *self._edges(both_ways))

    def _edges(self, both_ways: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the sources, targets and weights of the edges, in sorted order."""
        matrix = self.matrix if self.matrix.has_sorted_indices else self.matrix.sorted_indices()
        entries = matrix.tocoo()
        if self.directed or both_ways:
            return entries.row, entries.col, entries.data
        is_upper = entries.row <= entries.col
        return entries.row[is_upper], entries.col[is_upper], entries.data[is_upper]

    def _summary(self) -> str:
        if self.directed:
            edges = counted(self.matrix.nnz, "directed edges")
        else:
            # A self-loop is one entry of the matrix, and any other edge is two.
            n_loops = np.count_nonzero(self.matrix.diagonal())
            edges = counted((self.matrix.nnz + n_loops) // 2, "undirected edges")
        nodes = counted(len(self.side), f"{self.side.kind}s")
        return f"Projection: {nodes}, {edges} by {self.weighting}"

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_html_(self) -> str:
        table = self._heaviest_edges().to_html(index=False)
        call = "to_frame()" if self.directed else "to_frame(both_ways=True)"
        return (
            f"<p>{self._summary()}. The heaviest:</p>{table}"
            f"<p><code>{call}</code> lists each node's edges under its <code>source</code>. "
            'For "more like this", use <code>br.similar(G, node)</code>.</p>'
        )

    def _heaviest_edges(self) -> pd.DataFrame:
        """Return a table of the `_PREVIEW_EDGES` heaviest edges, without listing or sorting the others."""
        weights = self.matrix.data
        entries_per_edge = 1 if self.directed else 2
        n_entries = min(entries_per_edge * _PREVIEW_EDGES, len(weights))
        if n_entries:
            entries = np.argpartition(-weights, n_entries - 1)[:n_entries]
        else:
            entries = np.arange(0)
        sources = np.searchsorted(self.matrix.indptr, entries, side="right") - 1
        targets = self.matrix.indices[entries]
        if not self.directed:
            sources, targets = np.sort([sources, targets], axis=0)
        table = edge_frame(self.side, sources, targets, weights[entries])
        return table.drop_duplicates(["source", "target"]).nlargest(_PREVIEW_EDGES, "weight")


def edge_frame(side: Side, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """Return a table of edges between the positions `sources` and `targets`, with ids and any titles."""
    columns = {"source": side.ids[sources], "target": side.ids[targets], "weight": weights}
    if side.titles is not None:
        columns["source_title"] = side.title_column.take(sources)
        columns["target_title"] = side.title_column.take(targets)
    return pd.DataFrame(columns)
