"""A bipartite or one-mode graph as the arrays that its modularity is defined on."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, as_csr
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph import Biadjacency, Nodes, Side, as_biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode, sides_of_any_graph
from bipartite_rec.projection import Projection

AnyGraph: TypeAlias = nx.Graph | Biadjacency | Projection


@dataclass(frozen=True, eq=False)
class Network:
    """Users x items with two sides; with one, a symmetric matrix without a diagonal.

    Barber's modularity of the one and Newman's of the other are the same sum over the entries.
    """

    sides: tuple[Side, ...]
    matrix: sparse.csr_array
    weighted: bool
    links: sparse.csr_array  # `matrix` with the links of weight zero too
    weight: str | None = None  # the edge attribute that was asked for
    unit: float = 1.0  # the weight that an entry of 1 stands for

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
        rows, columns = self.by_side(self.degrees.astype(float))
        return rows, columns

    @cached_property
    def degrees(self) -> np.ndarray:
        """Each node's number of links."""
        by_row = np.diff(self.links.indptr).astype(np.int64)
        if not self.bipartite:
            return by_row
        return np.concatenate([by_row, np.bincount(self.links.indices, minlength=self.links.shape[1])])

    def by_side(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A value for each node, as those of the rows and those of the columns."""
        return values[: self.matrix.shape[0]], values[len(values) - self.matrix.shape[1] :]

    def measure(self, labels: np.ndarray, resolution: float = 1.0) -> tuple[float, np.ndarray]:
        """The modularity of a label for each node, and each node's number of links to its own community."""
        inside = self.inside(labels)
        if not (total := self.strengths[0].sum()):
            return 0.0, inside
        kept = self.by_side(self.inside(labels, weighted=True) if self.weighted else inside)[0].sum()
        rows, columns = self.community_strengths(labels)
        return float((kept * total - resolution * (rows * columns).sum()) / total**2), inside

    def inside(self, labels: np.ndarray, weighted: bool = False) -> np.ndarray:
        """Each node's number of links to its own community, or the sum of their entries."""
        row_labels, column_labels = self.by_side(labels.astype(np.uint32))
        by_row, by_column = np.zeros(len(row_labels)), np.zeros(len(column_labels))
        _add_inside(as_csr(self.matrix, weighted), row_labels, column_labels, by_row, by_column)
        sums = np.concatenate([by_row, by_column]) if self.bipartite else by_row
        return sums if weighted else sums.astype(np.int64)

    def community_strengths(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each label, the sum of its rows and of its columns."""
        count = int(labels.max()) + 1
        rows, columns = (
            np.bincount(*side, count) for side in zip(self.by_side(labels), self.strengths, strict=True)
        )
        return rows, columns

    def detached(self) -> "Network":
        """A copy to keep for later, which no change to the caller's matrix can reach."""
        A = self.matrix
        return self.with_matrix(sparse.csr_array((A.data, A.indices.copy(), A.indptr.copy()), A.shape))

    def with_matrix(self, matrix: sparse.csr_array) -> "Network":
        """A shuffle or a part of this graph, to search and to measure; `sides` only tells its kind."""
        return replace(self, matrix=matrix, links=matrix)


@lean_kernel
def _add_inside(
    rows: CSR, row_labels: np.ndarray, column_labels: np.ndarray, by_row: np.ndarray, by_column: np.ndarray
) -> None:
    starts, columns, values = rows
    for row in range(len(row_labels)):
        total = 0.0
        for link in range(starts[row], starts[row + 1]):
            value = (column_labels[columns[link]] == row_labels[row]) * (values[link] if len(values) else 1.0)
            total += value
            by_column[columns[link]] += value
        by_row[row] = total


def network_of(G: AnyGraph, weight: str | None = None) -> Network:
    """Convert a public function's input."""
    if isinstance(G, Projection):
        if weight not in (None, "weight"):
            raise UsageError(
                f"A Projection has no edge attribute {weight!r}. Leave ",
                Argument("weight"),
                " out: its own weights count.",
            )
        side = Side(G.side.kind, G.ids, G.side.names, G.side.attributes | {"popularity": G.popularity})
        return _one_mode(side, G.matrix, G.directed, weight)
    if is_one_mode(G):
        assert isinstance(G, nx.Graph)
        (side,) = sides_of_any_graph(G)
        return _one_mode(side, _adjacency(G, side, weight), G.is_directed(), weight)
    B = as_biadjacency(G, weight)
    matrix = B.weighted(weight)
    unit = 1.0 if weight is None else _rescale(matrix)
    return Network((B.user_side, B.item_side), matrix, weight is not None, B.matrix, weight, unit)


def _one_mode(side: Side, matrix: sparse.csr_array, directed: bool, weight: str | None) -> Network:
    # Ties go by the order of a row, which must not depend on where the matrix came from.
    matrix = matrix.sorted_indices()
    if (loops := matrix.diagonal()).any():
        matrix = matrix - sparse.diags_array(loops, format="csr")
    matrix.eliminate_zeros()
    unit = _rescale(matrix)
    if directed:
        matrix = matrix + matrix.T.tocsr()
    return Network((side,), matrix, True, matrix, weight, unit)


def _rescale(matrix: sparse.csr_array) -> float:
    """Divide by a power of 2 near the largest weight, and return it. Then no product overflows."""
    unit = float(np.ldexp(0.5, np.frexp(matrix.data.max(initial=0))[1]))
    matrix.data = matrix.data / unit
    return unit


def _adjacency(G: nx.Graph, side: Side, weight: str | None) -> sparse.csr_array:
    """A one-mode graph's weights; 1 where an edge has none and none is asked for. Parallel edges add up."""
    neighbors = dict(G.adjacency())
    rows = [neighbors[node] for node in side.nodes]
    position = {node: place for place, node in enumerate(side.nodes)}
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.fromiter(map(position.__getitem__, chain.from_iterable(rows)), np.int32, starts[-1])
    records = list(chain.from_iterable(row.values() for row in rows))
    if G.is_multigraph():
        repeats = np.fromiter(map(len, records), np.int32, len(records))
        starts, columns = np.cumsum([0, *repeats], dtype=np.int32)[starts], np.repeat(columns, repeats)
        records = [record for parallel in records for record in parallel.values()]
    name, default = ("weight", 1.0) if weight is None else (weight, None)
    given = [record.get(name, default) for record in records]
    numbers = (
        given
        if set(map(type, given)) <= {int, float}
        else [w if isinstance(w, Real) else None for w in given]
    )
    values = np.array(numbers, float)
    if (faulty := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))).size:
        edge = (
            side.nodes[np.searchsorted(starts, faulty[0], side="right") - 1],
            side.nodes[columns[faulty[0]]],
        )
        raise DataError(
            f"The edge {edge!r} has {name} {given[faulty[0]]!r}. Give every edge a number of 0 or more."
        )
    matrix = sparse.csr_array((values, columns, starts), shape=(len(side), len(side)))
    matrix.sum_duplicates()
    return matrix
