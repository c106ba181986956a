"""Work out the edges of a projection as sparse rows, and estimate their number beforehand.

A node's edges come from its walks of two steps: out to its neighbors, and back to theirs. That is one row of
the sparse product AᵀA, which the engine weighs and cuts down to its heaviest entries as it goes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bipartite_rec.engine.csr import (
    CSR,
    Links,
    balanced_blocks,
    multiplication_counts,
    one_hot_rows,
    stack_rows,
)
from bipartite_rec.engine.formulas import Formula, Scaling
from bipartite_rec.engine.hubs import Hubs, shorten_hubs
from bipartite_rec.engine.products import KEEP_ALL, EntryFilter, Product, multiply
from bipartite_rec.engine.runner import each_result
from bipartite_rec.graph.to_networkx import EDGE_BYTES
from bipartite_rec.projection.weightings import WEIGHTINGS, Weighting
from bipartite_rec.resource_limits import memory_budget

# An entry of a sparse row is a float64 weight and a uint32 column.
_ENTRY_BYTES = 12
# The number of edges is estimated from the rows of so many nodes, which are worked out a few at a time.
_SAMPLE_SIZE = 200
_SAMPLE_BATCH_SIZE = 10


@dataclass
class EdgeFinder:
    """A projection that is ready to be worked out, whole or in parts. `edge_finder` makes it.

    Attributes
    ----------
    outward
        A row for each projected node, with what each of its neighbors counts for.
    back
        A row for each of those neighbors, with its projected nodes.
    formula, sizes
        How the sum over shared neighbors is divided by the sizes of the two nodes, and each node's size:
        its degree, or for a weighted cosine the sum of its squared weights.
    keep, self_loops, min_shared
        Which edges of a row stay.
    hubs
        The rows of `back` that were shortened, if any were.
    """

    outward: CSR
    back: CSR
    formula: Formula
    sizes: np.ndarray
    keep: EntryFilter
    self_loops: bool
    hubs: Hubs | None
    min_shared: int

    def edges_from(self, nodes: slice | np.ndarray) -> CSR:
        """Return a row of edges for each of `nodes`."""
        if isinstance(nodes, slice):
            positions = np.arange(nodes.start, nodes.stop)
            outward = self.outward.part(nodes)
        else:
            positions = nodes
            outward = self.outward.take(nodes)
        skipped_entries = None if self.self_loops else one_hot_rows(positions)
        product = Product(outward, self.back, Scaling(self.formula, self.sizes[nodes], self.sizes))
        return multiply(product, skipped_entries, self.keep, self.hubs, self.min_shared)

    def edges(self, executor: Any = None) -> CSR:
        """Return a row of edges for every node. With ``keep.best``, it runs from the heaviest edge down."""
        blocks = balanced_blocks(self.steps)
        parts = each_result(EdgeFinder.edges_from, self, blocks, label="Projecting", executor=executor)
        # Spare capacity is never touched, so we can reserve far more than we expect to fill.
        generous_capacity = max(memory_budget() / _ENTRY_BYTES, 2 * self.expected_edges)
        capacity = min(self._max_edges_per_node().sum(), generous_capacity)
        return stack_rows(parts, int(capacity))

    @cached_property
    def steps(self) -> np.ndarray:
        """The number of additions that each node's row takes: its walks of two steps."""
        return multiplication_counts(self.outward, self.back)

    @cached_property
    def expected_edges(self) -> float:
        """The number of directed edges: an upper bound if that fits in memory, and else an estimate."""
        cumulative_bounds = np.cumsum(self._max_edges_per_node())
        total_bound = cumulative_bounds[-1]
        if total_bound * EDGE_BYTES < memory_budget():
            return total_bound
        # Nodes are sampled in proportion to their bounds, so that a few hubs cannot slip through.
        midpoints = (np.arange(_SAMPLE_SIZE) + 0.5) * total_bound / _SAMPLE_SIZE
        sample = np.searchsorted(cumulative_bounds, midpoints)
        batches = sample.reshape(-1, _SAMPLE_BATCH_SIZE)
        edge_counts = np.concatenate([self.edges_from(nodes).row_lengths for nodes in batches])
        bounds = np.diff(cumulative_bounds, prepend=0)[sample]
        return total_bound * float(np.mean(edge_counts / bounds))

    def _max_edges_per_node(self) -> np.ndarray:
        """Return an upper bound on the length of each node's row."""
        return np.minimum(self.steps, self.keep.best or len(self.sizes))


def edge_finder(
    links: Links,
    weighting: Weighting,
    keep: EntryFilter = KEEP_ALL,
    self_loops: bool = False,
    min_shared: int = 1,
) -> EdgeFinder:
    """Prepare the projection of `links` onto its items. Pass ``links.swapped`` to project onto its users."""
    sizes = links.item_degrees
    is_weighted = len(links.by_item.data) > 0
    if is_weighted and weighting is WEIGHTINGS["salton"]:
        # A cosine divides by the lengths of the two vectors, which with weights are not √degree.
        sizes = links.by_item.to_scipy(links.by_user.n_rows).power(2).sum(axis=1)
    outward = links.by_item.scaled_by_column(weighting.neighbor_shares(links.user_degrees))
    back, hubs = shorten_hubs(links.by_user, sizes, keep.best)
    return EdgeFinder(outward, back, weighting.formula, sizes, keep, self_loops, hubs, min_shared)
