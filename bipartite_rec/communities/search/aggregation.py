"""Aggregation, the third phase of the Leiden algorithm: each group of nodes becomes one node.

The links between two groups add up to one link, and a group's strengths are the sums of its members'.
Links inside a group are dropped, since they stay inside whichever community the group joins. Moving a node of
the aggregate graph therefore changes the modularity exactly as moving all of its members would.
"""

import numpy as np

from bipartite_rec.communities.search.search_graph import SIZE, SearchGraph
from bipartite_rec.engine.jit import kernel, no_alloc_kernel


@kernel
def renumber(labels: np.ndarray) -> int:
    """Number the labels from 0 in order of appearance, in place, and return how many there are."""
    # `labels.max()` would take longer to compile than all the rest of this kernel.
    max_label = 0
    for label in labels:
        max_label = label if label > max_label else max_label
    # These numbers count from 1, so that 0 can mark a label that has not appeared yet.
    numbers = np.zeros(max_label + 1, np.uint32)
    n_labels = 0
    for node in range(len(labels)):
        if not numbers[labels[node]]:
            n_labels += 1
            numbers[labels[node]] = n_labels
        labels[node] = numbers[labels[node]] - 1
    return n_labels


@kernel
def nodes_by_group(groups: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return the nodes sorted by group, by a counting sort. `totals` are the groups' `community_totals`."""
    next_places = np.zeros(len(totals), np.uint32)
    members = np.zeros(len(groups), np.uint32)
    n_placed = 0
    for group in range(len(totals)):
        next_places[group] = n_placed
        n_placed += int(totals[group, SIZE])
    for node in range(len(groups)):
        members[next_places[groups[node]]] = node
        next_places[groups[node]] += 1
    return members


def empty_aggregate(graph: SearchGraph, totals: np.ndarray) -> SearchGraph:
    """Return a graph with a node for each row of `totals`, and space for `aggregate_links` to fill."""
    n_groups = len(totals)
    # The kernel always writes one entry beyond those that it has counted.
    capacity = min(int(graph.indptr[-1]), n_groups * n_groups) + 1
    return SearchGraph(
        indptr=np.zeros(n_groups + 1, np.uint32),
        indices=np.empty(capacity, np.uint32),
        weights=np.empty(capacity, np.float32),
        strengths=totals[:, :SIZE].copy(),
        null_scale=graph.null_scale,
        min_volume=graph.min_volume,
    )


@no_alloc_kernel
def aggregate_links(
    graph: SearchGraph,
    groups: np.ndarray,
    members: np.ndarray,
    span: tuple[int, int],
    aggregate: SearchGraph,
    link_sums: np.ndarray,
) -> None:
    """Add the links of the nodes ``members[start:stop]`` to `aggregate`, where `span` is (start, stop).

    `members` lists the nodes by group, and the calls must go through it in order. A call may stop in the
    middle of a group, whose sums then wait in `link_sums` for the next call.
    """
    indptr, indices, weights, _, _, _ = graph
    start, stop = span
    for place in range(start, stop):
        node = members[place]
        group = groups[node]
        # The end of the group's row is still 0 at its first member.
        row_end = np.uint64(max(aggregate.indptr[group], aggregate.indptr[group + 1]))
        # With a sum above 0 the group never counts as a new neighbor of itself, so it gets no self-loop.
        link_sums[group] = 1
        for entry in range(indptr[node], indptr[node + 1]):
            neighbor_group = groups[indices[entry]]
            sum_before = link_sums[neighbor_group]
            link_sums[neighbor_group] = sum_before + (weights[entry] if len(weights) else np.float32(1))
            # The neighbor is always written, and counted only if it is new, which spares a branch.
            aggregate.indices[row_end] = neighbor_group
            row_end += np.uint64(sum_before == 0)
        aggregate.indptr[group + 1] = row_end

        # After the group's last member, the sums become the weights of its row.
        if place + 1 == len(members) or groups[members[place + 1]] != group:
            for entry in range(aggregate.indptr[group], row_end):
                aggregate.weights[entry] = link_sums[aggregate.indices[entry]]
                link_sums[aggregate.indices[entry]] = 0
            link_sums[group] = 0
