"""Breadth-first searches from 64 sources at once, each with its bit in a word for every node."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, Links, aligned_zeros, balanced_blocks, indptr_of
from bipartite_rec.engine.jit import helper, lean_kernel
from bipartite_rec.engine.runner import each_result
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import Argument
from bipartite_rec.measures.adjacency import components, degrees, neighbors_of, renumbered
from bipartite_rec.memory import require_memory
from bipartite_rec.settings import settings

_BYTES_A_NODE = 80  # its words, its total and a few visits; room for more visits is rarely touched
_STEPS_A_LINK = 10  # a batch's work on a link, in additions
_PULL_SPEEDUP = 4  # a link costs about this much less when read in order than when written to


class Visits(NamedTuple):
    """What 64 searches met, by distance. A node is listed once for each distance at which some reach it."""

    starts: np.ndarray  # where each distance begins
    nodes: np.ndarray
    lanes: np.ndarray  # a word for each of `nodes`: the searches that reach it there


class Workspace(NamedTuple):
    """One thread's arrays."""

    visits: Visits
    seen: np.ndarray  # a word for each node, as is `marks`; both are 0 between uses
    marks: np.ndarray
    block: np.ndarray  # nodes x lanes, where paths are counted
    others: np.ndarray  # room for some of one node's neighbors, and for their `words`
    words: np.ndarray


@helper
def mark(visits: Visits, distance: int, marks: np.ndarray, on: bool) -> None:
    """Write the lanes of the visits at one distance into `marks`, or else clear them."""
    for visit in range(visits.starts[distance], visits.starts[distance + 1]):
        marks[visits.nodes[visit]] = visits.lanes[visit] if on else np.uint64(0)


@lean_kernel
def _search(neighbors: CSR, sources: np.ndarray, low: int, high: int, space: Workspace) -> int:
    """List the visits of searches that stay among the nodes from `low` to `high`; count their distances."""
    starts, columns, _ = neighbors
    visits, seen, marks = space.visits, space.seen, space.marks
    _, nodes, lanes = visits
    for lane in range(len(sources)):
        nodes[lane] = sources[lane]
        lanes[lane] = seen[sources[lane]] = np.uint64(1) << np.uint64(lane)
    distance, first, last = 0, 0, len(sources)
    while first < last:
        visits.starts[distance], visits.starts[distance + 1] = first, last
        filled, steps, going = last, 0, np.uint64(0)
        for visit in range(first, last):
            steps += np.int64(starts[nodes[visit] + 1] - starts[nodes[visit]])  # type: ignore[assignment]
            going |= lanes[visit]
        if _PULL_SPEEDUP * steps > (starts[high] - starts[low]) // 2:
            # A wide frontier: each node that some search still lacks asks its neighbors.
            mark(visits, distance, marks, True)
            for node in range(low, high):
                if going & ~seen[node]:
                    word = np.uint64(0)
                    for link in range(starts[node], starts[node + 1]):
                        word |= marks[columns[link]]
                    if word & ~seen[node]:
                        nodes[filled], lanes[filled] = node, word & ~seen[node]
                        filled += 1
            mark(visits, distance, marks, False)
        else:
            for visit in range(first, last):
                for link in range(starts[nodes[visit]], starts[nodes[visit] + 1]):
                    other = columns[link]
                    word, before = lanes[visit] & ~seen[other], marks[other]
                    # Written always and counted if new: a branch here would be unpredictable.
                    nodes[np.uint64(filled)], marks[other] = other, before | word
                    filled += (before == 0) & (word != 0)
            for visit in range(last, filled):
                lanes[visit], marks[nodes[visit]] = marks[nodes[visit]], 0
        for visit in range(last, filled):
            seen[nodes[visit]] |= lanes[visit]
        distance, first, last = distance + 1, last, filled
    for node in range(low, high):
        seen[node] = 0
    return distance


# Adds what it makes of a workspace's visits, at so many distances, to a total for each node.
Tally = Callable[[CSR, Workspace, int, np.ndarray], None]


class Searches:
    """Searches from `sources`, or from every node, in batches whose members meet a node at few distances."""

    def __init__(self, links: Links, sources: np.ndarray | None = None, counts_paths: bool = False) -> None:
        component, degree = components(links), degrees(links)
        sizes = np.bincount(component)
        self.reached = sizes[component] - 1  # the others in each node's component
        is_item = np.arange(len(degree)) >= links.by_user.n_rows
        order = np.lexsort((-degree, is_item, component))
        self._place = np.argsort(order)
        self.neighbors = renumbered(neighbors_of(links), order)

        sources = self._place[degree > 0] if sources is None else self._place[sources[degree[sources] > 0]]
        # Two nodes that share a neighbor are about as far from any third. A row begins with its heaviest.
        self._sources = sources[np.lexsort((sources, self.neighbors.indices[self.neighbors.indptr[sources]]))]
        firsts = np.arange(0, len(sources), LANES)
        lasts = np.minimum(firsts + LANES, len(sources)) - 1
        bounds, component_of_source = indptr_of(sizes).astype(np.intp), component[order[self._sources]]
        self._lows, self._highs = bounds[component_of_source[firsts]], bounds[component_of_source[lasts] + 1]
        # For each batch, the links of the components that it starts in, read from both ends.
        self.spans = (self.neighbors.indptr[self._highs] - self.neighbors.indptr[self._lows]).astype(float)
        self._local, self._block_height = threading.local(), len(degree) * counts_paths
        threads = min(settings.threads, len(firsts))
        require_memory(
            f"The searches on {threads} threads",
            threads * len(degree),
            _BYTES_A_NODE + 8 * LANES * counts_paths,
            "Lower ",
            Argument("threads", bare=True),
            ", or measure a core of the graph.",
            unit="rows",
        )

    def run(self, batch: int) -> tuple[Workspace, int]:
        """Search from one batch: this thread's workspace, and the number of distances in its visits."""
        if not hasattr(self._local, "space"):
            self._local.space = self._workspace()
        sources, space = self._sources[batch * LANES : (batch + 1) * LANES], self._local.space
        return space, _search(self.neighbors, sources, self._lows[batch], self._highs[batch], space)

    def totals(self, tally: Tally, label: str) -> np.ndarray:
        """Each node's sum over all batches, added in an order that no number of threads changes."""

        def add_up(_: None, batches: slice) -> np.ndarray:
            part = np.zeros(self.neighbors.n_rows)
            for batch in range(batches.start, batches.stop):
                tally(self.neighbors, *self.run(batch), part)
            return part

        blocks = balanced_blocks(_STEPS_A_LINK * self.spans)
        return sum(each_result(add_up, None, blocks, label=label), np.zeros(len(self._place)))[self._place]

    def _workspace(self) -> Workspace:
        nodes, most = self.neighbors.n_rows, int(self.neighbors.row_lengths.max())
        room = LANES * (int(self.reached.max()) + 1) + 1
        visits = Visits(np.empty(nodes + 1, np.intp), np.empty(room, np.uint32), np.empty(room, np.uint64))
        seen, marks = np.zeros((2, nodes), np.uint64)
        block = aligned_zeros(self._block_height * LANES, float).reshape(-1, LANES)
        return Workspace(visits, seen, marks, block, np.empty(most, np.uint32), np.empty(most, np.uint64))
