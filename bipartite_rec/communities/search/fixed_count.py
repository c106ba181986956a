"""The search for a partition with a given number of communities.

A higher resolution gives more communities, but the count jumps about, and some counts never occur. So we
home in on the resolution by bisection, and make a candidate of every partition on the way that has enough
communities: its smallest ones are merged away until the count is right. The best candidates are then
improved at the resolution that the caller asked for. Left alone, that would drain the communities that
modularity has no use for, so no node may leave a community that is already small.
"""

import heapq
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from bipartite_rec.communities.network import Network
from bipartite_rec.communities.search.modularity_search import Search, maximize_modularity
from bipartite_rec.communities.search.search_graph import search_graph_of

# A community is small if its volume, the sum of its nodes' strengths, is under this share of the mean.
_SMALL_SHARE_OF_MEAN = 0.2
# The search for fewer communities gives up below this resolution.
_MIN_RESOLUTION = 2**-10
_BISECTIONS = 10
_CANDIDATES_IMPROVED = 5
_ANNEALINGS = 5
_MAX_COUNT_ANNEALED = 32


def maximize_with_count(
    network: Network, seed: int, *, count: int, resolution: float = 1.0, start: np.ndarray | None = None
) -> np.ndarray:
    """Return labels that put the linked nodes into `count` communities, or each alone if they are fewer.

    If `start` has enough communities, it is the only candidate.
    """
    count = min(count, int(np.count_nonzero(network.node_strengths)))
    if not count:
        return np.arange(len(network.degrees))
    modularity = partial(network.modularity, resolution=resolution)
    search = _FixedCountSearch(network, count, resolution, seed)
    if start is not None and linked_count(network, start) >= count:
        return search.settled(_merge_smallest(network, start, count, resolution))

    candidates = [
        _merge_smallest(network, labels, count, found_at)
        for found_at, labels in _partitions_near(network, seed, count)
    ]
    candidates = sorted(candidates, key=modularity, reverse=True)[:_CANDIDATES_IMPROVED]
    improved = [search.perturbed(search.settled(labels)) for labels in candidates]
    annealed = search.annealed(max_small=search.count_small(candidates[0]))
    return max(candidates + improved + annealed, key=modularity)


class _FixedCountSearch:
    """The stages of the usual search, made to keep `count` communities and to drain none."""

    def __init__(self, network: Network, count: int, resolution: float, seed: int) -> None:
        self._network = network
        self._count = count
        self._resolution = resolution
        self._min_volume = _SMALL_SHARE_OF_MEAN * network.node_strengths.sum() / count
        self._search = Search(search_graph_of(network, resolution, self._min_volume), seed)

    def count_small(self, labels: np.ndarray) -> int:
        """Return how many of the `count` communities are small, or missing."""
        volumes = np.bincount(labels, self._network.node_strengths)
        return self._count - int(np.count_nonzero(volumes >= self._min_volume))

    def settled(self, labels: np.ndarray) -> np.ndarray:
        """Return the local optimum that is reached from a partition with enough communities."""
        # A community that falls apart on the way comes back as its connected parts.
        parts = self._search.converge(labels.astype(np.uint32), thorough=True)
        return _merge_smallest(self._network, parts, self._count, self._resolution)

    def perturbed(self, labels: np.ndarray) -> np.ndarray:
        """Return the best partition that perturbations find, unless they drain a community."""
        perturbed = self._search.best_perturbed(labels.astype(np.uint32), thorough=True, spares=0)
        return self.settled(perturbed) if self._is_usable(perturbed, self.count_small(labels)) else labels

    def annealed(self, max_small: int) -> list[np.ndarray]:
        """Return the partitions that annealing finds with at most `max_small` small communities."""
        if not self._search.can_afford_annealing or self._count > _MAX_COUNT_ANNEALED:
            return []
        found = [self._search.annealed(self._count) for _ in range(_ANNEALINGS)]
        return [
            self.perturbed(self.settled(labels)) for labels in found if self._is_usable(labels, max_small)
        ]

    def _is_usable(self, labels: np.ndarray, max_small: int) -> bool:
        return linked_count(self._network, labels) >= self._count and self.count_small(labels) <= max_small


def linked_count(network: Network, labels: np.ndarray) -> int:
    """Return the number of communities that have links."""
    return int(np.count_nonzero(np.bincount(labels, network.node_strengths)))


def _partitions_near(network: Network, seed: int, count: int) -> Iterator[tuple[float, np.ndarray]]:
    """Search at ever better guesses of the resolution. Yield each result with `count` communities or more."""
    resolution = 1.0
    too_coarse = 0.0
    fine_enough = np.inf
    bisections_left = _BISECTIONS
    while bisections_left and resolution >= _MIN_RESOLUTION:
        labels = maximize_modularity(network, seed, resolution=resolution)
        if linked_count(network, labels) >= count:
            yield resolution, labels
            fine_enough = resolution
        else:
            too_coarse = resolution

        if fine_enough == np.inf:
            resolution *= 2
        elif too_coarse == 0:
            resolution /= 2
        else:
            resolution = np.sqrt(too_coarse * fine_enough)
            bisections_left -= 1


def _merge_smallest(network: Network, labels: np.ndarray, count: int, resolution: float) -> np.ndarray:
    """Merge the smallest community with links into another, again and again, until `count` are left.

    It joins the neighbor with which it has the most weight above chance. If it has no neighbor, it is made
    of whole components, and joins the next smallest community.
    """
    row_totals, column_totals = network.community_strengths(labels)
    volumes = row_totals + column_totals
    null_scale = resolution / row_totals.sum()
    neighbors = _weights_between(network, labels)
    by_volume = [(volumes[label], label) for label in neighbors]
    heapq.heapify(by_volume)

    def pop_smallest() -> int:
        # The heap still holds the former volumes of the communities that have grown or are gone.
        while True:
            volume, label = heapq.heappop(by_volume)
            if label in neighbors and volume == volumes[label]:
                return label

    def excess(source: int, target: int) -> float:
        expected = row_totals[source] * column_totals[target] + column_totals[source] * row_totals[target]
        return neighbors[source][target] - null_scale * expected

    merges = []
    while len(neighbors) > count:
        source = pop_smallest()
        if neighbors[source]:
            target = max(neighbors[source], key=lambda neighbor: excess(source, neighbor))
        else:
            target = pop_smallest()
        _move_edges(neighbors, source, target)
        for totals in (row_totals, column_totals, volumes):
            totals[target] += totals[source]
        heapq.heappush(by_volume, (volumes[target], target))
        merges.append((source, target))

    final_labels = np.arange(len(volumes))
    for source, target in reversed(merges):
        final_labels[source] = final_labels[target]
    return final_labels[labels]


def _weights_between(network: Network, labels: np.ndarray) -> dict[int, dict[int, float]]:
    """Return, for each community with links, the sum of the matrix's entries between it and each neighbor."""
    row_labels, column_labels = network.by_side(labels)
    links = network.matrix.tocoo()
    sources = row_labels[links.row]
    targets = column_labels[links.col]
    crosses = sources != targets
    n_labels = int(labels.max()) + 1
    one_way = sparse.csr_array(
        (links.data[crosses], (sources[crosses], targets[crosses])), (n_labels, n_labels)
    )
    between = (one_way + one_way.T).tocoo()

    linked_labels = np.flatnonzero(np.bincount(labels, network.node_strengths))
    neighbors: dict[int, dict[int, float]] = {label: {} for label in linked_labels.tolist()}
    for source, target, weight in zip(
        between.row.tolist(), between.col.tolist(), between.data.tolist(), strict=True
    ):
        neighbors[source][target] = weight
    return neighbors


def _move_edges(neighbors: dict[int, dict[int, float]], source: int, target: int) -> None:
    """Remove the community `source`, and give its edges to `target`."""
    for neighbor, weight in neighbors.pop(source).items():
        del neighbors[neighbor][source]
        if neighbor != target:
            joint_weight = neighbors[target].get(neighbor, 0.0) + weight
            neighbors[target][neighbor] = joint_weight
            neighbors[neighbor][target] = joint_weight
