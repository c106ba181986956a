"""A bipartite or one-mode graph as the arrays that its modularity is defined on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.communities.finders.local_moves import inside_links
from bipartite_rec.engine.csr import rows_of
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, Side, as_biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode, side_of
from bipartite_rec.graph.side import KINDS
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
        row_labels, column_labels = self.by_side(labels.astype(np.uint32))
        by_row, by_column = np.zeros(len(row_labels), np.int64), np.zeros(len(column_labels), np.int64)
        kept = inside_links(
            *rows_of(self.matrix, self.weighted), row_labels, column_labels, by_row, by_column
        )
        inside = np.concatenate([by_row, by_column]) if self.bipartite else by_row
        rows, columns = self.strengths
        if not (total := rows.sum()):
            return 0.0, inside
        count = int(labels.max()) + 1
        by_chance = (np.bincount(row_labels, rows, count) * np.bincount(column_labels, columns, count)).sum()
        return float((kept * total - resolution * by_chance) / total**2), inside


def network_of(G: AnyGraph, weight: str | None = None) -> Network:
    """Convert a public function's input."""
    if isinstance(G, Projection):
        if weight not in (None, "weight"):
            raise ValueError(
                f"A Projection has no edge attribute {weight!r}. Leave weight= out: its own weights count."
            )
        side = Side(G.side.kind, G.ids, G.side.names, G.side.attributes | {"popularity": G.popularity})
        return _one_mode(side, G.matrix, G.directed)
    if is_one_mode(G):
        assert isinstance(G, nx.Graph)
        records = dict(G.nodes(data=True))
        mark = str(next(iter(records.values())).get("bipartite"))
        side = side_of(KINDS[int(mark)] if mark in ("0", "1") else "node", list(records), records)
        return _one_mode(side, _adjacency(G, side, weight), G.is_directed())
    B = as_biadjacency(G, weight)
    matrix = B.matrix if weight is None else _rescaled(B.weighted(weight))
    return Network((B.user_side, B.item_side), matrix, weight is not None, B.matrix)


def _one_mode(side: Side, matrix: sparse.csr_array, directed: bool) -> Network:
    # Ties go by the order of a row, which must not depend on where the matrix came from.
    matrix = matrix.sorted_indices()
    if (loops := matrix.diagonal()).any():
        matrix = matrix - sparse.diags_array(loops, format="csr")
    matrix.eliminate_zeros()
    matrix = _rescaled(matrix)
    if directed:
        matrix = matrix + matrix.T.tocsr()
    return Network((side,), matrix, True, matrix)


def _rescaled(matrix: sparse.csr_array) -> sparse.csr_array:
    """Bring the largest weight near 1, in place and without rounding, so that no product overflows."""
    if matrix.nnz:
        np.ldexp(matrix.data, -np.frexp(matrix.data.max())[1], out=matrix.data)
    return matrix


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
