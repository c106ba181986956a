"""The edges that leave each node of a projection, as arrays."""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.kernels.formulas import Formula, Weighing
from bipartite_rec.kernels.products import Keep, multiply
from bipartite_rec.kernels.rows import Links, Rows, blocks_of, single_entries, stacked, steps_of
from bipartite_rec.kernels.runner import map_blocks
from bipartite_rec.projection.weightings import WEIGHTINGS, Weighting

_SAMPLED_NODES = 200


class EdgeFinder(NamedTuple):
    """Two hops from a node: `outward` to its neighbors, `back` to their neighbors."""

    outward: Rows
    back: Rows
    formula: Formula
    sizes: np.ndarray
    keep: Keep
    self_loops: bool

    def edges_from(self, nodes: slice | np.ndarray) -> Rows:
        positions = np.arange(nodes.start, nodes.stop) if isinstance(nodes, slice) else nodes
        left = self.outward.part(nodes) if isinstance(nodes, slice) else self.outward.take(nodes)
        skip = None if self.self_loops else single_entries(positions)
        return multiply(
            left, self.back, Weighing(self.formula, self.sizes[nodes], self.sizes), skip, self.keep
        )

    def edges(self, executor: Any = None) -> Rows:
        """A row for each node. With ``keep.best``, it runs from the heaviest edge down."""
        blocks = blocks_of(steps_of(self.outward, self.back))
        return stacked(map_blocks(EdgeFinder.edges_from, self, blocks, label="Projecting", executor=executor))

    def expected_edges(self) -> float:
        """About how many directed edges there are: a bound where that is small, else from a sample."""
        nodes = len(self.sizes)
        most = np.cumsum(np.minimum(steps_of(self.outward, self.back), min(self.keep.best or nodes, nodes)))
        if most[-1] < 1e7:
            return most[-1]
        # Nodes drawn in proportion to their bound, so that a few hubs cannot slip through.
        sample = np.searchsorted(most, (np.arange(_SAMPLED_NODES) + 0.5) * most[-1] / _SAMPLED_NODES)
        found = [len(self.edges_from(node).columns) for node in sample[:, None]]
        return most[-1] * float(np.mean(found / np.diff(most, prepend=0)[sample]))


def edge_finder(
    links: Links, weighting: Weighting, keep: Keep = Keep(), self_loops: bool = False
) -> EdgeFinder:
    """Prepare the projection of `links` onto its items; pass ``links.swapped`` for its users."""
    sizes = links.item_degrees
    if len(links.by_item.values) and weighting is WEIGHTINGS["salton"]:
        # A cosine divides by the lengths of the two vectors, which only for 0 and 1 follow from their sums.
        sizes = links.by_item.to_csr(links.by_user.height).power(2).sum(axis=1)
    outward = weighting.shared_out(links.by_item, links.user_degrees)
    return EdgeFinder(outward, links.by_user, weighting.formula, sizes, keep, self_loops)
