"""The search for the partition of highest modularity, after the Leiden algorithm (Traag et al. 2019).

An iteration of that algorithm repeats three phases on ever smaller graphs, until no nodes can be joined:

1. Local moving takes single nodes to the neighboring community that raises the modularity most.
2. Refinement splits each community into connected subcommunities.
3. Aggregation makes each subcommunity one node of a smaller graph. That node starts in the community that its
   members were in, so the next local moving can move the subcommunity as a whole.

Without refinement, whole communities are aggregated. That is the Louvain algorithm, which can leave a
community disconnected.

The search has three stages. One rough iteration finds a first partition: a Louvain iteration, or a Leiden
iteration if there is a partition to start from. Random perturbations then look for a better local optimum,
and so does annealing if the communities are faint. Last, Leiden iterations run until they gain too little,
and leave every community connected.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from bipartite_rec.communities.network import Network
from bipartite_rec.communities.search.aggregation import (
    aggregate_links,
    empty_aggregate,
    nodes_by_group,
    renumber,
)
from bipartite_rec.communities.search.annealing import annealed_labels, are_faint
from bipartite_rec.communities.search.link_table import LinkTable
from bipartite_rec.communities.search.local_moving import Accumulator, MovingState, move_nodes
from bipartite_rec.communities.search.perturbation import initial_state, perturb
from bipartite_rec.communities.search.search_graph import (
    ROW_STRENGTH,
    SearchGraph,
    community_totals,
    search_graph_of,
)
from bipartite_rec.progress import progress_bar

# A kernel call over this many entries takes a fraction of a second, so Ctrl-C is heard.
_ENTRIES_PER_CALL = 4_000_000
# To size the calls, this many steps of perturbation count as one entry.
_STEPS_PER_CALL_ENTRY = 10
# More nodes than this are visited in order rather than at random, which spares the processor's cache.
_MAX_NODES_SHUFFLED = 20_000

# The modularity that a sweep or an iteration must gain to earn another, in a rough and in a fine search.
_MIN_ROUGH_GAIN = 1e-3
_MIN_FINE_GAIN = 2e-5
# An iteration must also gain this much for each entry of the graph, since its cost grows with them.
_MIN_GAIN_PER_ENTRY = 5e-9

# Annealing takes several times as long as all the rest, so only graphs up to these sizes get it.
_MAX_ENTRIES_ANNEALED = 150_000
_MAX_NODES_ANNEALED = 10_000
# Annealing has this many communities to fill. Those that it does not need stay nearly empty.
_COMMUNITIES_ANNEALED = 16

# A community with no more than this share of the total strength is frozen during the perturbations.
_MAX_FROZEN_SHARE = 1e-3
# The perturbations get this many empty communities, in which to found new ones.
_SPARE_COMMUNITIES = 3
# The perturbations' table may have this many cells, and one more for each link.
_BASE_TABLE_CELLS = 200_000
# A perturbation may lose this many links of mean weight and be accepted, so the search can cross a valley.
_MAX_LINKS_LOST = 0.4
# The budget of the perturbations grows with the graph, and with the share of links between communities.
_STEPS_PER_ENTRY = 60
_MAX_MIXING_COUNTED = 0.5
# A small graph gets thousands of perturbations, which still take too little time to notice.
_SMALL_GRAPH_ENTRIES = 5000
_SMALL_GRAPH_STEPS_PER_SQUARED_ENTRY = 60
_MAX_SMALL_GRAPH_STEPS = 20_000_000


def maximize_modularity(
    network: Network,
    seed: int,
    *,
    resolution: float = 1.0,
    start: np.ndarray | None = None,
    thorough: bool = True,
) -> np.ndarray:
    """Return a label for each node. Each community is connected, and the partition is no worse than `start`.

    Unless it is `thorough`, the search gives up sooner, and a small graph gets no annealing and no extra
    perturbations.
    """
    graph = search_graph_of(network, resolution)
    n_entries = len(graph.indices)
    singletons = np.arange(len(graph.strengths), dtype=np.uint32)
    if not n_entries:
        return singletons
    labels = singletons if start is None else start.astype(np.uint32)

    progress = progress_bar("Finding communities") if n_entries > _ENTRIES_PER_CALL else nullcontext()
    with progress as bar:
        search = Search(graph, seed, bar)
        labels, _ = search.iterate(labels, _MIN_ROUGH_GAIN, refine=start is not None)
        if thorough and search.can_afford_annealing and are_faint(network, labels):
            labels = max(labels, search.annealed(), key=partial(network.modularity, resolution=resolution))
        labels = search.best_perturbed(labels, thorough)
        return search.converge(labels, thorough)


def nearest_optimum(network: Network, seed: int, start: np.ndarray, resolution: float) -> np.ndarray:
    """Return the labels of the local optimum that `start` leads to, without looking for a better one."""
    graph = search_graph_of(network, resolution)
    if not len(graph.indices):
        return np.arange(len(start))
    return Search(graph, seed).converge(start.astype(np.uint32), thorough=True)


class Search:
    """The stages of one search, which share a graph, its work arrays, random numbers and a progress bar."""

    def __init__(self, graph: SearchGraph, seed: int, bar: Any = None) -> None:
        self._graph = graph
        self._rng = np.random.default_rng(seed)
        self._bar = bar
        self._total_weight = float(graph.strengths[:, ROW_STRENGTH].sum())
        n_nodes = len(graph.strengths)
        self._accumulator = Accumulator(np.zeros(n_nodes), np.zeros(n_nodes + 1, np.uint32))

    def iterate(self, labels: np.ndarray, min_sweep_gain: float, *, refine: bool) -> tuple[np.ndarray, float]:
        """Run an iteration of Leiden, or without `refine` of Louvain. Return its labels and modularity gain.

        The array `labels` is overwritten.
        """
        graph = self._graph
        total_gain = 0.0
        # For each node of the original graph, this is the node of `graph` that holds it.
        aggregate_node_of = np.arange(len(labels), dtype=np.uint32)
        while True:
            n_nodes = len(labels)
            order = np.arange(n_nodes, dtype=np.uint32)
            if n_nodes <= _MAX_NODES_SHUFFLED:
                self._rng.shuffle(order)

            # Local moving.
            n_communities = renumber(labels)
            totals = community_totals(graph, labels, n_communities)
            margins = np.zeros(n_nodes, np.float32)
            state = MovingState(labels, totals, margins, parent_labels=labels[:0])
            sweep_gain = np.inf
            while sweep_gain > min_sweep_gain:
                sweep_gain = self._sweep(graph, order, state)
                total_gain += sweep_gain

            # Refinement.
            groups = self._subcommunities(graph, order, state) if refine else labels.copy()
            n_groups = renumber(groups)
            if n_groups == n_nodes:
                # No nodes were joined, so each node of `graph` is one community of the result.
                return aggregate_node_of, total_gain

            # Aggregation.
            group_labels = np.empty(n_groups, np.uint32)
            group_labels[groups] = labels
            labels = group_labels
            graph = self._aggregate(graph, groups, n_groups)
            aggregate_node_of = groups[aggregate_node_of]

    def converge(self, labels: np.ndarray, thorough: bool) -> np.ndarray:
        """Run Leiden iterations until they gain too little, and return the last one's labels."""
        min_gain = _MIN_FINE_GAIN if thorough else _MIN_ROUGH_GAIN
        min_gain = max(min_gain, _MIN_GAIN_PER_ENTRY * len(self._graph.indices))
        gain = np.inf
        while gain > min_gain:
            labels, gain = self.iterate(labels, _MIN_FINE_GAIN, refine=True)
        return labels

    @property
    def can_afford_annealing(self) -> bool:
        graph = self._graph
        return len(graph.indices) <= _MAX_ENTRIES_ANNEALED and len(graph.strengths) <= _MAX_NODES_ANNEALED

    def annealed(self, max_count: int = _COMMUNITIES_ANNEALED) -> np.ndarray:
        """Return a local optimum that is found afresh, by annealing with up to `max_count` communities."""
        labels = annealed_labels(self._graph, max_count, self._rng)
        labels, _ = self.iterate(labels, _MIN_ROUGH_GAIN, refine=True)
        return labels

    def _sweep(self, graph: SearchGraph, order: np.ndarray, state: MovingState) -> float:
        """Offer each node a move, and return the modularity gained."""
        links_gained = 0.0
        for start, stop in self._call_spans(len(order), int(graph.indptr[-1])):
            links_gained += move_nodes(graph, order[start:stop], state, self._accumulator)
        return links_gained / self._total_weight

    def _subcommunities(self, graph: SearchGraph, order: np.ndarray, state: MovingState) -> np.ndarray:
        """Return labels that split each community of `state` into connected parts."""
        labels = np.arange(len(order), dtype=np.uint32)
        totals = community_totals(graph, labels, len(labels))
        self._sweep(graph, order, MovingState(labels, totals, state.margins, parent_labels=state.labels))
        return labels

    def _aggregate(self, graph: SearchGraph, groups: np.ndarray, n_groups: int) -> SearchGraph:
        """Return the graph that has a node for each group."""
        totals = community_totals(graph, groups, n_groups)
        aggregate = empty_aggregate(graph, totals)
        members = nodes_by_group(groups, totals)
        for span in self._call_spans(len(groups), int(graph.indptr[-1])):
            aggregate_links(graph, groups, members, span, aggregate, self._accumulator.link_sums)
        return aggregate

    def best_perturbed(
        self, labels: np.ndarray, thorough: bool, spares: int = _SPARE_COMMUNITIES
    ) -> np.ndarray:
        """Return the best partition that perturbations find, or `labels` if it has too many communities.

        It has at most `spares` more communities than `labels`.
        """
        graph = self._graph
        n_entries = len(graph.indices)
        strength_shares = np.bincount(labels, graph.strengths.sum(axis=1)) / (2 * self._total_weight)
        active_labels = np.flatnonzero(strength_shares > _MAX_FROZEN_SHARE)
        # The table numbers the active communities first, then the spare ones, and then the frozen nodes.
        frozen_label = len(active_labels) + spares
        if not len(active_labels) or frozen_label * len(labels) > n_entries / 2 + _BASE_TABLE_CELLS:
            return labels
        table_label_of = np.full(len(strength_shares), frozen_label, np.uint32)
        table_label_of[active_labels] = np.arange(len(active_labels))
        state = initial_state(graph, table_label_of[labels], frozen_label)

        max_loss = _MAX_LINKS_LOST * 2 * self._total_weight / n_entries
        budget = self._perturbation_budget(state.table, thorough)
        for _, max_steps in self._call_spans(budget, budget / _STEPS_PER_CALL_ENTRY):
            perturb(graph, state, max_loss, float(max_steps), self._rng)

        # The frozen nodes get their communities back, under labels that the table does not use.
        best_labels = state.best_labels
        return np.where(best_labels < frozen_label, best_labels, labels + np.uint32(frozen_label))

    def _perturbation_budget(self, table: LinkTable, thorough: bool) -> int:
        """Return the number of steps to spend on perturbations.

        Where communities are blurred, there are many competing optima. Clear communities are not worth many
        perturbations.
        """
        n_entries = len(self._graph.indices)
        weight_inside = table.links[table.labels, np.arange(len(table.labels))].sum()
        mixing = 1 - weight_inside / (2 * self._total_weight)
        counted_entries = min(mixing, _MAX_MIXING_COUNTED) ** 2 * n_entries
        if thorough:
            counted_entries += _SMALL_GRAPH_ENTRIES
        steps = int(_STEPS_PER_ENTRY * counted_entries)
        if thorough and n_entries <= _SMALL_GRAPH_ENTRIES:
            small_graph_steps = _SMALL_GRAPH_STEPS_PER_SQUARED_ENTRY * n_entries**2
            steps = max(steps, min(small_graph_steps, _MAX_SMALL_GRAPH_STEPS))
        return steps

    def _call_spans(self, length: int, n_entries: float) -> Iterator[tuple[int, int]]:
        """Cut ``range(length)``, which is `n_entries` of work, into a start and a stop for each kernel call.

        The progress bar advances after each call.
        """
        n_calls = 1 + int(n_entries // _ENTRIES_PER_CALL)
        for call in range(n_calls):
            yield length * call // n_calls, length * (call + 1) // n_calls
            if self._bar is not None:
                self._bar.update()
