"""Breadth-first searches from 64 sources at once, for closeness and betweenness.

The 64 searches of a batch are its lanes. A set of lanes is one 64-bit word, so that one operation on a
node's word serves all the searches. A level is the nodes at one distance from their source, and the
frontier is the latest level.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import aligned_zeros
from bipartite_rec.engine.csr import CSR, Links, balanced_blocks, indptr_of
from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel
from bipartite_rec.engine.runner import each_result
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import Argument
from bipartite_rec.measures.adjacency import components, degrees, item_mask, neighbors_of, renumbered
from bipartite_rec.resource_limits import require_memory
from bipartite_rec.settings import settings

# A node needs its words, its total and a few visits. The memory for further visits is rarely touched.
_BYTES_PER_NODE = 80
_PATH_COUNT_BYTES_PER_NODE = 8 * LANES
# A batch does about as much work on a link as this many additions.
_STEPS_PER_LINK = 10
# A link is about this many times cheaper when it is read in order than when it is written to.
_PULL_SPEEDUP = 4


class Visits(NamedTuple):
    """The nodes that a batch reached, level by level. A node is listed in each level that it is in."""

    level_starts: np.ndarray  # The index in `nodes` at which each level begins.
    nodes: np.ndarray
    lanes: np.ndarray  # For each of `nodes`, the searches that reach it at that level.


class Workspace(NamedTuple):
    """The arrays that one thread uses for batch after batch."""

    visits: Visits
    seen: np.ndarray  # For each node, the searches that have reached it. All 0 between batches.
    marks: np.ndarray  # For each node, its lanes in one level. All 0 between uses.
    path_counts: np.ndarray  # Nodes x lanes: the number of shortest paths from each source.
    gathered_nodes: np.ndarray  # A buffer for some of the neighbors of one node,
    gathered_lanes: np.ndarray  # and one for their lanes.


# A kernel that takes the graph, a workspace with the visits of one batch, and their number of levels,
# and adds what the batch contributes to each node's total.
BatchKernel = Callable[[CSR, Workspace, int, np.ndarray], None]


class Searches:
    """Breadth-first searches from `sources`, or from every node, in batches of 64.

    Sources that lie close together share a batch, so that its searches reach a node at few distances.
    With `counts_paths`, each workspace has the `path_counts` that betweenness needs.

    Attributes
    ----------
    reachable_counts
        For each node, the number of other nodes in its connected component.
    neighbors
        The graph, renumbered by component, then by side, then by falling degree. Visits use these numbers.
    links_per_batch
        The links of the components that each batch starts in, counted from both ends.
    """

    def __init__(self, links: Links, sources: np.ndarray | None = None, counts_paths: bool = False) -> None:
        component_labels = components(links)
        component_sizes = np.bincount(component_labels)
        self.reachable_counts = component_sizes[component_labels] - 1

        node_degrees = degrees(links)
        order = np.lexsort((-node_degrees, item_mask(links), component_labels))
        self._new_positions = np.argsort(order)
        self.neighbors = renumbered(neighbors_of(links), order)

        if sources is None:
            linked_sources = np.flatnonzero(node_degrees)
        else:
            linked_sources = sources[node_degrees[sources] > 0]
        self._sources = self._sorted_by_top_neighbor(self._new_positions[linked_sources])

        # A batch stays within the range of nodes from its first source's component to its last source's.
        first_sources = np.arange(0, len(self._sources), LANES)
        last_sources = np.minimum(first_sources + LANES, len(self._sources)) - 1
        component_starts = indptr_of(component_sizes).astype(np.intp)
        source_components = component_labels[order[self._sources]]
        self._range_starts = component_starts[source_components[first_sources]]
        self._range_stops = component_starts[source_components[last_sources] + 1]
        indptr = self.neighbors.indptr
        self.links_per_batch = (indptr[self._range_stops] - indptr[self._range_starts]).astype(float)

        self._counts_paths = counts_paths
        self._thread_state = threading.local()
        self._require_memory()

    def run(self, batch: int) -> tuple[Workspace, int]:
        """Search from one batch. Return this thread's workspace, and the number of levels in its visits."""
        if not hasattr(self._thread_state, "workspace"):
            self._thread_state.workspace = self._new_workspace()
        workspace = self._thread_state.workspace
        sources = self._sources[batch * LANES : (batch + 1) * LANES]
        n_levels = _search(
            self.neighbors, sources, self._range_starts[batch], self._range_stops[batch], workspace
        )
        return workspace, n_levels

    def totals(self, add_batch: BatchKernel, label: str) -> np.ndarray:
        """Return each node's sum over all batches, added in an order that no number of threads changes."""

        def sum_batches(_: None, batches: slice) -> np.ndarray:
            subtotals = np.zeros(self.neighbors.n_rows)
            for batch in range(batches.start, batches.stop):
                workspace, n_levels = self.run(batch)
                add_batch(self.neighbors, workspace, n_levels, subtotals)
            return subtotals

        blocks = balanced_blocks(_STEPS_PER_LINK * self.links_per_batch)
        totals = np.zeros(self.neighbors.n_rows)
        for subtotals in each_result(sum_batches, None, blocks, label=label):
            totals += subtotals
        return totals[self._new_positions]

    def _sorted_by_top_neighbor(self, sources: np.ndarray) -> np.ndarray:
        """Sort the sources by their neighbor of highest degree, which is the first in each row.

        Two nodes that share a neighbor are about equally far from any third.
        """
        top_neighbors = self.neighbors.indices[self.neighbors.indptr[sources]]
        return sources[np.lexsort((sources, top_neighbors))]

    def _require_memory(self) -> None:
        threads = min(settings.threads, len(self.links_per_batch))
        bytes_per_node = _BYTES_PER_NODE
        if self._counts_paths:
            bytes_per_node += _PATH_COUNT_BYTES_PER_NODE
        require_memory(
            f"The searches on {threads} threads",
            threads * self.neighbors.n_rows,
            bytes_per_node,
            "Lower ",
            Argument("threads", bare=True),
            ", or measure a core of the graph.",
            unit="rows",
        )

    def _new_workspace(self) -> Workspace:
        n_nodes = self.neighbors.n_rows
        max_degree = int(self.neighbors.row_lengths.max())
        max_component_size = int(self.reachable_counts.max()) + 1
        # Each search visits a node once at most, and `_search` writes one entry past the last visit.
        max_visits = LANES * max_component_size + 1
        visits = Visits(
            level_starts=np.empty(n_nodes + 1, np.intp),
            nodes=np.empty(max_visits, np.uint32),
            lanes=np.empty(max_visits, np.uint64),
        )
        seen, marks = np.zeros((2, n_nodes), np.uint64)
        path_count_rows = n_nodes if self._counts_paths else 0
        return Workspace(
            visits,
            seen,
            marks,
            path_counts=aligned_zeros(path_count_rows * LANES, float).reshape(-1, LANES),
            gathered_nodes=np.empty(max_degree, np.uint32),
            gathered_lanes=np.empty(max_degree, np.uint64),
        )


@kernel_helper
def mark(visits: Visits, level: int, marks: np.ndarray, on: bool) -> None:
    """Write the lanes of the visits of one level into `marks` if `on`, and else clear them."""
    for visit in range(visits.level_starts[level], visits.level_starts[level + 1]):
        marks[visits.nodes[visit]] = visits.lanes[visit] if on else np.uint64(0)


@no_alloc_kernel
def _search(
    neighbors: CSR, sources: np.ndarray, range_start: int, range_stop: int, workspace: Workspace
) -> int:
    """List the visits of one batch in the workspace, and return their number of levels.

    The searches can reach only the nodes from `range_start` up to `range_stop`.
    """
    indptr, indices, _ = neighbors
    visits = workspace.visits
    seen = workspace.seen
    marks = workspace.marks
    level_starts, nodes, lanes = visits
    for lane in range(len(sources)):
        nodes[lane] = sources[lane]
        lanes[lane] = seen[sources[lane]] = np.uint64(1) << np.uint64(lane)

    level = 0
    frontier_start = 0
    frontier_stop = len(sources)
    while frontier_start < frontier_stop:
        level_starts[level] = frontier_start
        level_starts[level + 1] = frontier_stop
        n_visits = frontier_stop
        frontier_links = 0
        active_lanes = np.uint64(0)
        for visit in range(frontier_start, frontier_stop):
            degree = np.int64(indptr[nodes[visit] + 1] - indptr[nodes[visit]])
            frontier_links += degree  # type: ignore[assignment]
            active_lanes |= lanes[visit]

        if _PULL_SPEEDUP * frontier_links > (indptr[range_stop] - indptr[range_start]) // 2:
            # The frontier is wide, so each node that some search still lacks pulls from its neighbors.
            mark(visits, level, marks, True)
            for node in range(range_start, range_stop):
                if active_lanes & ~seen[node]:
                    arriving = np.uint64(0)
                    for link in range(indptr[node], indptr[node + 1]):
                        arriving |= marks[indices[link]]
                    if arriving & ~seen[node]:
                        nodes[n_visits] = node
                        lanes[n_visits] = arriving & ~seen[node]
                        n_visits += 1
            mark(visits, level, marks, False)
        else:
            # The frontier is narrow, so its nodes push their lanes to their neighbors.
            for visit in range(frontier_start, frontier_stop):
                for link in range(indptr[nodes[visit]], indptr[nodes[visit] + 1]):
                    neighbor = indices[link]
                    arriving = lanes[visit] & ~seen[neighbor]
                    arrived = marks[neighbor]
                    # The neighbor is always written, and counted if new: a branch would be unpredictable.
                    nodes[np.uint64(n_visits)] = neighbor
                    marks[neighbor] = arrived | arriving
                    n_visits += (arrived == 0) & (arriving != 0)
            for visit in range(frontier_stop, n_visits):
                lanes[visit] = marks[nodes[visit]]
                marks[nodes[visit]] = 0

        for visit in range(frontier_stop, n_visits):
            seen[nodes[visit]] |= lanes[visit]
        level += 1
        frontier_start = frontier_stop
        frontier_stop = n_visits
    for node in range(range_start, range_stop):
        seen[node] = 0
    return level
