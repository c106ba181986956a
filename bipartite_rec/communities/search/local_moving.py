"""The steps of a modularity search: move nodes between communities, and merge groups of nodes into one."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import kernel, lean_kernel

_TOLERANCE = 1e-6  # of a node's strength: above float32's rounding, so that no moves go round in a circle


class SearchGraph(NamedTuple):
    """An undirected graph without self-loops, as symmetric CSR.

    By chance, nodes v and w share ``strengths[v, 0] * strengths[w, 1] + strengths[v, 1] * strengths[w, 0]``
    times `null_scale`. That is Barber's null model if the columns hold users' and items' degrees,
    and Newman's if both hold half a degree.
    """

    starts: np.ndarray  # uint32
    columns: np.ndarray  # uint32
    weights: np.ndarray  # float32; empty if all are 1
    strengths: np.ndarray
    null_scale: float


class LinkSums(NamedTuple):
    """Room to add up one node's links by label. The sums are 0 between nodes."""

    sums: np.ndarray
    reached: np.ndarray


@kernel
def totals_of(graph: SearchGraph, labels: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` labels: its nodes' two strengths, and their number."""
    totals = np.zeros((count, 3))
    for node in range(len(labels)):
        totals[labels[node], 0] += graph.strengths[node, 0]
        totals[labels[node], 1] += graph.strengths[node, 1]
        totals[labels[node], 2] += 1
    return totals


@lean_kernel
def move(
    graph: SearchGraph,
    nodes: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
    margins: np.ndarray,
    within: np.ndarray,
    link_sums: LinkSums,
) -> float:
    """Move each of `nodes` to its best neighboring community, and return the gain in links above chance.

    `margins` holds how far each node's community was ahead of its next best. Neighbors that move eat
    into that, and a node is looked at only once none is left. With `within`, this is Leiden's
    refinement: only nodes that are alone move, and only to neighbors of their own label in it.
    """
    starts, columns, weights, strengths, null_scale = graph
    sums, reached = link_sums
    refining, gained = len(within) > 0, 0.0
    for node in nodes:
        own = labels[node]
        if totals[own, 2] > 1 if refining else margins[node] > 0:
            continue
        count = np.uint64(0)
        for link in range(starts[node], starts[node + 1]):
            label = labels[columns[link]]
            before = sums[label]
            sums[label] = before + (weights[link] if len(weights) else 1.0)
            # Written always and counted if new: a branch here would be unpredictable.
            reached[count] = label
            count += np.uint64(before == 0)
        a, b = strengths[node, 0], strengths[node, 1]
        totals[own, 0] -= a
        totals[own, 1] -= b
        totals[own, 2] -= 1
        staying = sums[own] - null_scale * (a * totals[own, 1] + b * totals[own, 0])
        # A lone node joins on a tie, so that a star or a complete graph is one community.
        best, most, second = own, staying + _TOLERANCE * (a + b) * (1 if totals[own, 2] else -1e-3), 0.0
        sums[own] = -np.inf
        for place in range(count):
            label = reached[place]
            gain = sums[label] - null_scale * (a * totals[label, 1] + b * totals[label, 0])
            sums[label] = 0
            second = max(second, min(gain, most))
            if gain > most and not (refining and within[label] != within[node]):
                best, most = label, gain
        sums[own] = 0
        labels[node], margins[node] = best, most - second + 1e-30
        totals[best, 0] += a
        totals[best, 1] += b
        totals[best, 2] += 1
        if best != own:
            gained += most - staying
            if not refining:
                for link in range(starts[node], starts[node + 1]):
                    margins[columns[link]] -= weights[link] if len(weights) else np.float32(1)
    return gained


@kernel
def renumber(labels: np.ndarray) -> int:
    """Number the labels from 0 in order of appearance, in place, and return how many there are."""
    highest = 0
    for label in labels:  # `labels.max()` would take longer to compile than all the rest
        highest = label if label > highest else highest
    numbers = np.zeros(highest + 1, np.uint32)
    count = 0
    for node in range(len(labels)):
        if not numbers[labels[node]]:
            count += 1
            numbers[labels[node]] = count
        labels[node] = numbers[labels[node]] - 1
    return count


@kernel
def members_of(groups: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The nodes, group by group."""
    places, members = np.zeros(len(totals), np.uint32), np.zeros(len(groups), np.uint32)
    total = 0
    for group in range(len(totals)):
        places[group] = total
        total += int(totals[group, 2])
    for node in range(len(groups)):
        members[places[groups[node]]] = node
        places[groups[node]] += 1
    return members


@lean_kernel
def merge(
    graph: SearchGraph,
    groups: np.ndarray,
    members: np.ndarray,
    first: int,
    last: int,
    merged: SearchGraph,
    sums: np.ndarray,
) -> None:
    """Add the links of ``members[first:last]`` to `merged`, which has a node for each group."""
    starts, columns, weights, _, _ = graph
    for place in range(first, last):
        node = members[place]
        group = groups[node]
        end = np.uint64(max(merged.starts[group], merged.starts[group + 1]))
        sums[group] = 1  # so that the group is never new to itself
        for link in range(starts[node], starts[node + 1]):
            other = groups[columns[link]]
            before = sums[other]
            sums[other] = before + (weights[link] if len(weights) else np.float32(1))
            merged.columns[end] = other
            end += np.uint64(before == 0)
        merged.starts[group + 1] = end
        if place + 1 == len(members) or groups[members[place + 1]] != group:
            for link in range(merged.starts[group], end):
                merged.weights[link] = sums[merged.columns[link]]
                sums[merged.columns[link]] = 0
            sums[group] = 0
