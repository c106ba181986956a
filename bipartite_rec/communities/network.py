"""A bipartite or one-mode graph as the matrix that its modularity is defined on.

A bipartite graph is a users x items matrix, and a one-mode graph is a symmetric matrix without a diagonal.
Barber's modularity of the first and Newman's of the second are then the same sum over the entries, so one
class serves both. A node's degree is its number of links, and its strength is the sum of their weights.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, as_csr
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency, Nodes, Side, as_biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode, sides_of_any_graph
from bipartite_rec.projection import Projection
from bipartite_rec.projection.adjacency import adjacency_matrix

AnyGraph: TypeAlias = nx.Graph | Biadjacency | Projection


@dataclass(frozen=True, eq=False)
class Network:
    """A graph to find or to measure communities on. `network_of` makes one.

    Attributes
    ----------
    sides
        The users and the items, or the one side of a one-mode graph.
    matrix
        The links' weights, divided by `unit`.
    weighted
        Whether the entries may differ from 1.
    links
        A matrix with an entry for each link. Unlike `matrix`, it includes the links of weight zero.
    weight
        The edge attribute that the caller asked for.
    unit
        The weight that an entry of 1 stands for.
    """

    sides: tuple[Side, ...]
    matrix: sparse.csr_array
    weighted: bool
    links: sparse.csr_array
    weight: str | None = None
    unit: float = 1.0

    @property
    def nodes(self) -> Nodes:
        return Nodes(self.sides)

    @property
    def bipartite(self) -> bool:
        return len(self.sides) == 2

    @cached_property
    def strengths(self) -> tuple[np.ndarray, np.ndarray]:
        """The sums of the rows and of the columns."""
        if self.weighted:
            return self.matrix.sum(axis=1), self.matrix.sum(axis=0)
        return self.by_side(self.degrees.astype(float))

    @property
    def node_strengths(self) -> np.ndarray:
        """Each node's sum of entries."""
        row_sums, column_sums = self.strengths
        return np.concatenate([row_sums, column_sums]) if self.bipartite else row_sums

    @cached_property
    def degrees(self) -> np.ndarray:
        """Each node's number of links."""
        row_degrees = np.diff(self.links.indptr).astype(np.int64)
        if not self.bipartite:
            return row_degrees
        column_degrees = np.bincount(self.links.indices, minlength=self.links.shape[1])
        return np.concatenate([row_degrees, column_degrees])

    def by_side(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split an array by node into views for the rows and for the columns. In one mode, both are whole."""
        n_rows, n_columns = self.matrix.shape
        return values[:n_rows], values[len(values) - n_columns :]

    def modularity(self, labels: np.ndarray, resolution: float = 1.0) -> float:
        """Return the modularity of the partition that has these labels, one for each node."""
        modularity, _ = self.modularity_and_inside(labels, resolution)
        return modularity

    def modularity_and_inside(self, labels: np.ndarray, resolution: float = 1.0) -> tuple[float, np.ndarray]:
        """Return the modularity of `labels`, and each node's number of links to its own community."""
        links_inside = self.inside(labels)
        total_weight = self.strengths[0].sum()
        if not total_weight:
            return 0.0, links_inside
        strengths_inside = self.inside(labels, weighted=True) if self.weighted else links_inside
        row_strengths_inside, _ = self.by_side(strengths_inside)
        row_totals, column_totals = self.community_strengths(labels)
        # Both terms are multiplied by the total weight.
        observed = row_strengths_inside.sum() * total_weight
        expected = resolution * (row_totals * column_totals).sum()
        return float((observed - expected) / total_weight**2), links_inside

    def inside(self, labels: np.ndarray, weighted: bool = False) -> np.ndarray:
        """Return each node's number of links to its own community, or if `weighted` their entries' sum."""
        row_labels, column_labels = self.by_side(labels.astype(np.uint32))
        row_sums = np.zeros(len(row_labels))
        column_sums = np.zeros(len(column_labels))
        _sum_links_inside(as_csr(self.matrix, weighted), row_labels, column_labels, row_sums, column_sums)
        sums = np.concatenate([row_sums, column_sums]) if self.bipartite else row_sums
        return sums if weighted else sums.astype(np.int64)

    def community_strengths(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each label, the sum of its rows and the sum of its columns."""
        n_labels = int(labels.max()) + 1
        row_labels, column_labels = self.by_side(labels)
        row_strengths, column_strengths = self.strengths
        row_totals = np.bincount(row_labels, row_strengths, n_labels)
        column_totals = np.bincount(column_labels, column_strengths, n_labels)
        return row_totals, column_totals

    def weights_to_communities(self, labels: np.ndarray) -> sparse.csr_array:
        """Return a nodes x labels matrix, with the sum of each node's entries that lead to each community."""
        n_labels = int(labels.max()) + 1
        row_labels, column_labels = self.by_side(labels)
        of_rows = self.matrix @ membership_matrix(column_labels, n_labels)
        if not self.bipartite:
            return of_rows
        of_columns = self.matrix.T @ membership_matrix(row_labels, n_labels)
        return sparse.vstack([of_rows, of_columns], format="csr")

    def adjacency(self) -> sparse.csr_array:
        """Return the symmetric matrix that has a row and a column for each node."""
        if not self.bipartite:
            return self.matrix
        return sparse.block_array([[None, self.matrix], [self.matrix.T.tocsr(), None]], format="csr")

    def detached(self) -> "Network":
        """Return a copy to keep for later, which no change to the caller's links can reach.

        Only the positions of the entries are copied, and their values are shared.
        """
        matrix = self.matrix
        arrays = (matrix.data, matrix.indices.copy(), matrix.indptr.copy())
        return self.with_matrix(sparse.csr_array(arrays, matrix.shape))

    def with_matrix(self, matrix: sparse.csr_array) -> "Network":
        """Return a shuffle or a part of this graph, to search and to measure.

        Its `sides` stay those of this graph, so they only tell whether it is bipartite.
        """
        return replace(self, matrix=matrix, links=matrix)


def membership_matrix(labels: np.ndarray, n_labels: int) -> sparse.csr_array:
    """Return a nodes x labels matrix, with a 1 where the node has the label."""
    n_nodes = len(labels)
    return sparse.csr_array((np.ones(n_nodes), labels, np.arange(n_nodes + 1)), (n_nodes, n_labels))


@no_alloc_kernel
def _sum_links_inside(
    rows: CSR,
    row_labels: np.ndarray,
    column_labels: np.ndarray,
    row_sums: np.ndarray,
    column_sums: np.ndarray,
) -> None:
    """Add up, by row and by column, the entries whose row and column have the same label."""
    indptr, indices, data = rows
    for row in range(len(row_labels)):
        row_sum = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            column = indices[entry]
            # Multiplying by the comparison spares a branch.
            is_inside = column_labels[column] == row_labels[row]
            weight_inside = is_inside * (data[entry] if len(data) else 1.0)
            row_sum += weight_inside
            column_sums[column] += weight_inside
        row_sums[row] = row_sum


def network_of(G: AnyGraph, weight: str | None = None) -> Network:
    """Convert any graph that a public function takes."""
    if isinstance(G, Projection):
        if weight not in (None, "weight"):
            raise UsageError(
                f"A Projection has no edge attribute {weight!r}. Leave ",
                Argument("weight"),
                " out: its own weights count.",
            )
        side = Side(G.side.kind, G.ids, G.side.names, G.side.attributes | {"popularity": G.popularity})
        return _one_mode_network(side, G.matrix, G.directed, weight)
    if is_one_mode(G):
        assert isinstance(G, nx.Graph)
        (side,) = sides_of_any_graph(G)
        return _one_mode_network(side, adjacency_matrix(G, side, weight), G.is_directed(), weight)
    B = as_biadjacency(G, weight)
    matrix = B.weighted(weight)
    unit = 1.0 if weight is None else _rescale(matrix)
    return Network((B.user_side, B.item_side), matrix, weight is not None, B.matrix, weight, unit)


def _one_mode_network(side: Side, matrix: sparse.csr_array, directed: bool, weight: str | None) -> Network:
    """Return the network of an adjacency matrix, without self-loops and with i -> j and j -> i added up."""
    # The search breaks ties by the order within a row, which must not depend on where the matrix came from.
    matrix = matrix.sorted_indices()
    self_loops = matrix.diagonal()
    if self_loops.any():
        matrix = matrix - sparse.diags_array(self_loops, format="csr")
    matrix.eliminate_zeros()
    unit = _rescale(matrix)
    if directed:
        matrix = matrix + matrix.T.tocsr()
    return Network((side,), matrix, weighted=True, links=matrix, weight=weight, unit=unit)


def _rescale(matrix: sparse.csr_array) -> float:
    """Divide the matrix by a power of 2 near its largest entry, so that no product overflows. Return that."""
    _, exponent = np.frexp(matrix.data.max(initial=0))
    unit = float(np.ldexp(0.5, exponent))
    matrix.data = matrix.data / unit
    return unit
