"""The edges that leave each node of a projection, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, balanced_blocks, multiplication_counts, one_hot_rows, stacked
from bipartite_rec.engine.formulas import Formula, Scaling
from bipartite_rec.engine.hubs import Hubs, shortened
from bipartite_rec.engine.products import KEEP_ALL, Keep, Product, multiply
from bipartite_rec.engine.runner import each_result
from bipartite_rec.graph.to_networkx import EDGE_BYTES
from bipartite_rec.memory import memory_budget
from bipartite_rec.projection.weightings import WEIGHTINGS, Weighting

_SAMPLED_NODES = 200


@dataclass
class EdgeFinder:
    """Two hops from a node: `outward` to its neighbors, `back` to their neighbors."""

    outward: CSR
    back: CSR
    formula: Formula
    sizes: np.ndarray
    keep: Keep
    self_loops: bool
    hubs: Hubs | None
    min_shared: int

    def edges_from(self, nodes: slice | np.ndarray) -> CSR:
        positions = np.arange(nodes.start, nodes.stop) if isinstance(nodes, slice) else nodes
        left = self.outward.part(nodes) if isinstance(nodes, slice) else self.outward.take(nodes)
        skip = None if self.self_loops else one_hot_rows(positions)
        scaling = Scaling(self.formula, self.sizes[nodes], self.sizes)
        return multiply(Product(left, self.back, scaling), skip, self.keep, self.hubs, self.min_shared)

    def edges(self, executor: Any = None) -> CSR:
        """A row for each node. With ``keep.best``, it runs from the heaviest edge down."""
        parts = each_result(
            EdgeFinder.edges_from, self, balanced_blocks(self.steps), label="Projecting", executor=executor
        )
        return stacked(
            parts, int(min(self._most_edges().sum(), max(memory_budget() / 12, 2 * self.expected_edges)))
        )

    def _most_edges(self) -> np.ndarray:
        return np.minimum(self.steps, self.keep.best or len(self.sizes))

    @cached_property
    def steps(self) -> np.ndarray:
        return multiplication_counts(self.outward, self.back)

    @cached_property
    def expected_edges(self) -> float:
        """About how many directed edges there are: a bound if that surely fits, else from a sample."""
        most = np.cumsum(self._most_edges())
        if most[-1] * EDGE_BYTES < memory_budget():
            return most[-1]
        # Nodes drawn in proportion to their bound, so that a few hubs cannot slip through.
        sample = np.searchsorted(most, (np.arange(_SAMPLED_NODES) + 0.5) * most[-1] / _SAMPLED_NODES)
        found = np.concatenate([self.edges_from(nodes).row_lengths for nodes in sample.reshape(-1, 10)])
        return most[-1] * float(np.mean(found / np.diff(most, prepend=0)[sample]))


def edge_finder(
    links: Links, weighting: Weighting, keep: Keep = KEEP_ALL, self_loops: bool = False, min_shared: int = 1
) -> EdgeFinder:
    """Prepare the projection of `links` onto its items; pass ``links.swapped`` for its users."""
    sizes = links.item_degrees
    if len(links.by_item.data) and weighting is WEIGHTINGS["salton"]:
        # A cosine divides by the lengths of the two vectors, which only for 0 and 1 follow from their sums.
        sizes = links.by_item.to_scipy(links.by_user.n_rows).power(2).sum(axis=1)
    outward = links.by_item.scaled_by_column(weighting.shares(links.user_degrees))
    back, hubs = shortened(links.by_user, sizes, keep.best)
    return EdgeFinder(outward, back, weighting.formula, sizes, keep, self_loops, hubs, min_shared)
