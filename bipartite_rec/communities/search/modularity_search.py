"""The search for the highest modularity, on arrays: Louvain's pass, perturbations, then Leiden's passes."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from bipartite_rec.communities.network import Network
from bipartite_rec.communities.search.local_moves import (
    LinkSums,
    SearchGraph,
    members_of,
    merge,
    move,
    renumber,
    totals_of,
)
from bipartite_rec.communities.search.perturbation import LinkTable, fill, perturb
from bipartite_rec.engine.csr import as_csr, links_of
from bipartite_rec.progress import progress_bar

_ENTRIES_A_CALL = 4_000_000  # a fraction of a second, so that Ctrl-C is heard
_MOST_SHUFFLED = 20_000  # more nodes than this are visited in order, which spares the cache
_ROUGHLY, _CLOSELY = 1e-3, 2e-5  # the modularity that a sweep must gain to earn another
_WORTH_AN_ENTRY = 5e-9  # and the same for a pass, by its cost: on a small graph any gain will do
_STEPS_AN_ENTRY = 60
_SMALL_ENTRIES, _SMALL_STEPS = (
    5000,
    20_000_000,
)  # a small graph gets thousands of perturbations, which nobody waits for
_SPARE_COMMUNITIES = 3
_LEEWAY = 0.4  # the links that a perturbation may lose and still stand, so that the search can cross a valley


def search(
    network: Network,
    seed: int,
    *,
    resolution: float = 1.0,
    start: np.ndarray | None = None,
    thorough: bool = True,
) -> np.ndarray:
    """A label for each node. Each community is connected, and the partition no worse than `start`.

    Unless `thorough`, it gives up sooner, and a small graph gets only the perturbations that it pays for.
    """
    graph = _search_graph(network, resolution)
    labels = np.arange(len(graph.strengths), dtype=np.uint32)
    if not len(graph.columns):
        return labels
    with (
        progress_bar("Finding communities") if len(graph.columns) > _ENTRIES_A_CALL else nullcontext() as bar
    ):
        run = _Search(graph, seed, bar)
        labels, _ = run.improve(
            labels if start is None else start.astype(np.uint32), start is not None, _ROUGHLY
        )
        labels, gain = run.perturbed(labels, thorough), np.inf
        while gain > max(_WORTH_AN_ENTRY * len(graph.columns), _CLOSELY if thorough else _ROUGHLY):
            labels, gain = run.improve(labels, True, _CLOSELY)
    return labels


def _search_graph(network: Network, resolution: float) -> SearchGraph:
    """The graph as the search takes it, with users and items in one numbering."""
    rows, columns = network.strengths
    if network.bipartite:
        by_user, by_item, *_ = links_of(network.matrix, network.weighted)
        starts = np.concatenate([by_user.indptr, by_item.indptr[1:] + by_user.indptr[-1]])
        neighbors = np.concatenate([by_user.indices, by_item.indices])
        neighbors[: len(by_user.indices)] += len(rows)
        weights = np.concatenate([by_user.data, by_item.data], dtype=np.float32)
        strengths = np.zeros((len(rows) + len(columns), 2))
        strengths[: len(rows), 0], strengths[len(rows) :, 1] = rows, columns
    else:
        starts, neighbors, values = as_csr(network.matrix, True)
        weights, strengths = values.astype(np.float32), np.column_stack([rows, rows]) / 2
    # The kernels take a sum of 0 for a community not yet reached.
    np.maximum(weights, np.finfo(np.float32).tiny, out=weights)
    return SearchGraph(starts, neighbors, weights, strengths, resolution / float(strengths[:, 0].sum() or 1))


class _Search:
    def __init__(self, graph: SearchGraph, seed: int, bar: Any) -> None:
        self._graph, self._rng, self._bar = graph, np.random.default_rng(seed), bar
        self._links = float(graph.strengths[:, 0].sum())
        self._link_sums = LinkSums(
            np.zeros(len(graph.strengths)), np.zeros(len(graph.strengths) + 1, np.uint32)
        )

    def improve(self, labels: np.ndarray, refine: bool, precision: float) -> tuple[np.ndarray, float]:
        """Move nodes and merge them, round by round; return the labels and the modularity gained.

        Louvain's pass merges whole communities. Leiden's, with `refine`, merges connected parts of them,
        which the next round can still move.
        """
        graph, gained = self._graph, 0.0
        merged_into = np.arange(len(labels), dtype=np.uint32)
        while True:
            size = len(labels)
            order = np.arange(size, dtype=np.uint32)
            if size <= _MOST_SHUFFLED:
                self._rng.shuffle(order)
            totals, margins = totals_of(graph, labels, renumber(labels)), np.zeros(size, np.float32)
            gain = np.inf
            while gain > precision:
                gain = self._sweep(graph, order, labels, totals, margins, labels[:0])
                gained += gain
            groups = np.arange(size, dtype=np.uint32) if refine else labels.copy()
            if refine:
                self._sweep(graph, order, groups, totals_of(graph, groups, size), margins, labels)
            if (count := renumber(groups)) == size:
                return merged_into, gained
            coarse = np.empty(count, np.uint32)
            coarse[groups] = labels
            graph, labels, merged_into = self._merged(graph, groups, count), coarse, groups[merged_into]

    def perturbed(self, labels: np.ndarray, thorough: bool) -> np.ndarray:
        """The best partition that perturbations find, if the communities are few enough to afford them."""
        graph = self._graph
        shares = np.bincount(labels, graph.strengths.sum(axis=1)) / (2 * self._links)
        taking_part = np.flatnonzero(shares > 1e-3)
        width, entries = len(taking_part) + _SPARE_COMMUNITIES, len(graph.columns)
        if not len(taking_part) or width * len(labels) > entries / 2 + 200_000:
            return labels
        label_of = np.full(len(shares), width, np.uint32)
        label_of[taking_part] = np.arange(len(taking_part))
        table = LinkTable(
            label_of[labels], np.zeros((width + 1, len(labels))), np.zeros((width + 1, 2)), np.zeros(4)
        )
        fill(graph, table)
        kept, best = LinkTable(*(part.copy() for part in table)), table.labels.copy()
        scratch = np.array([*graph.strengths.T, np.full(len(labels), -np.inf)])
        leeway = _LEEWAY * 2 * self._links / entries
        # Rival optima abound where communities are blurred. Clear ones are not worth many perturbations.
        leaving = 1 - table.links[table.labels, np.arange(len(labels))].sum() / (2 * self._links)
        steps = int(_STEPS_AN_ENTRY * (min(leaving, 0.5) ** 2 * entries + thorough * _SMALL_ENTRIES))
        if thorough and entries <= _SMALL_ENTRIES:
            steps = max(steps, min(60 * entries**2, _SMALL_STEPS))
        for _, stop in self._pieces(steps, steps / 10):
            perturb(graph, table, kept, best, scratch, leeway, float(stop), self._rng)
        return np.where(best < width, best, labels + np.uint32(width))

    def _sweep(
        self,
        graph: SearchGraph,
        order: np.ndarray,
        labels: np.ndarray,
        totals: np.ndarray,
        margins: np.ndarray,
        within: np.ndarray,
    ) -> float:
        gained = 0.0
        for first, last in self._pieces(len(order), int(graph.starts[-1])):
            gained += move(graph, order[first:last], labels, totals, margins, within, self._link_sums)
        return gained / self._links

    def _merged(self, graph: SearchGraph, groups: np.ndarray, count: int) -> SearchGraph:
        totals, room = totals_of(graph, groups, count), min(int(graph.starts[-1]), count * count) + 1
        arrays = np.zeros(count + 1, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32)
        merged, members = (
            SearchGraph(*arrays, totals[:, :2].copy(), graph.null_scale),
            members_of(groups, totals),
        )
        for first, last in self._pieces(len(groups), int(graph.starts[-1])):
            merge(graph, groups, members, first, last, merged, self._link_sums.sums)
        return merged

    def _pieces(self, length: int, entries: float) -> Iterator[tuple[int, int]]:
        """Cut ``range(length)`` into kernel calls, and advance the bar after each."""
        count = 1 + int(entries // _ENTRIES_A_CALL)
        for cut in range(count):
            yield length * cut // count, length * (cut + 1) // count
            if self._bar is not None:
                self._bar.update()
