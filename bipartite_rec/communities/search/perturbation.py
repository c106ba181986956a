"""Iterated local search, which escapes a local optimum of modularity. It is no part of the Leiden paper.

Local moving stops where no single node gains by a move, although splitting or merging communities might gain.
So we perturb the partition at random, let local moving settle it, and keep the outcome unless it is worse.
A small loss is accepted too, and the best partition on the way is remembered.

The partition is held in a `LinkTable`, so that finding the nodes that want to move is a vectorized loop.
"""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.communities.search.link_table import (
    BEST_GAIN,
    GAIN,
    PERTURBATIONS,
    STEPS,
    LinkTable,
    link_table,
    move_node,
    score_in,
)
from bipartite_rec.communities.search.local_moving import MOVE_TOLERANCE
from bipartite_rec.communities.search.search_graph import COLUMN_STRENGTH, ROW_STRENGTH, SearchGraph
from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel

# The steps that are charged for scanning the table, and the fixed charges for other work.
_CELLS_PER_STEP = 4
_STEPS_PER_PERTURBATION = 500

# A perturbation is given up once this many more sweeps like the last would not make up for its loss.
_PATIENCE = 10
_MAX_SWEEPS = 50
# Among this many first perturbations, every other one is a split.
_EARLY_PERTURBATIONS = 64

# The kinds of perturbation.
_SPLIT = 0  # A random half of a community founds a new one.
_EXCHANGE = 1  # Two communities exchange random halves.
_MERGE = 2  # Two communities become one.
_SCATTER = 3  # Each node of a community goes to its next best community.
_SHIFT = 4  # A node and its neighbors in its community go to another community.
_SECEDE = 5  # A node and its neighbors in its community found a new one.
_GATHER = 6  # A node and all its neighbors found a new community.
_N_KINDS = 7


class PerturbationState(NamedTuple):
    """What `perturb` changes in place, and carries from one call to the next."""

    table: LinkTable
    accepted: LinkTable  # A copy of the last partition that was accepted, to fall back on.
    best_labels: np.ndarray
    # Three rows for the vectorized loop: the nodes' row strengths, their column strengths, and their best
    # scores, which are minus infinity between sweeps.
    node_rows: np.ndarray


def initial_state(graph: SearchGraph, labels: np.ndarray, frozen_label: int) -> PerturbationState:
    """Start from `labels`. The nodes with `frozen_label`, the highest label there can be, never move."""
    table = link_table(graph, labels, frozen_label)
    accepted = LinkTable._make(array.copy() for array in table)
    node_rows = np.array([*graph.strengths.T, np.full(len(labels), -np.inf)])
    return PerturbationState(table, accepted, labels.copy(), node_rows)


@no_alloc_kernel
def perturb(
    graph: SearchGraph, state: PerturbationState, max_loss: float, max_steps: float, rng: np.random.Generator
) -> None:
    """Try perturbations until the table has counted `max_steps`, and keep the best labels in `state`.

    Each perturbation may lose a random part of `max_loss`, in links, and still be accepted.
    """
    table, accepted, best_labels, node_rows = state
    counters = table.counters
    while counters[STEPS] < max_steps:
        required_gain = counters[GAIN] - max_loss * rng.random()
        perturbation = _draw_perturbation(graph, table, rng)
        _apply_perturbation(graph, table, perturbation, rng)
        _settle(graph, table, node_rows, required_gain)
        counters[PERTURBATIONS] += 1
        counters[STEPS] += _STEPS_PER_PERTURBATION + table.links.size / _CELLS_PER_STEP
        if counters[GAIN] > counters[BEST_GAIN] + MOVE_TOLERANCE * max_loss:
            counters[BEST_GAIN] = counters[GAIN]
            for node in range(len(best_labels)):
                best_labels[node] = table.labels[node]
        is_accepted = counters[GAIN] >= required_gain
        winner = table if is_accepted else accepted
        loser = accepted if is_accepted else table
        _copy_partition(winner, loser)


@kernel_helper
def _draw_perturbation(
    graph: SearchGraph, table: LinkTable, rng: np.random.Generator
) -> tuple[int, np.int64, np.int64, np.int64]:
    """Return a perturbation's kind, its center node, the community that nodes leave, and the one they join.

    Nodes and communities are drawn by their number of links. A new community takes the place of the
    smallest one, which is empty as long as there is a spare.
    """
    labels, _, totals, counters = table
    frozen_label = len(totals) - 1
    smallest = 0
    for label in range(frozen_label):
        strength = totals[label, ROW_STRENGTH] + totals[label, COLUMN_STRENGTH]
        if strength < totals[smallest, ROW_STRENGTH] + totals[smallest, COLUMN_STRENGTH]:
            smallest = label

    n_entries = graph.indptr[-1]
    center = np.int64(graph.indices[int(rng.random() * n_entries)])
    source = np.int64(labels[center])
    target = np.int64(labels[graph.indices[int(rng.random() * n_entries)]])
    kind = int(rng.random() * _N_KINDS)
    # Splits gain most often, so each community gets one at first, and then every other early turn is one.
    turn = int(counters[PERTURBATIONS])
    if turn < frozen_label and totals[turn, ROW_STRENGTH] + totals[turn, COLUMN_STRENGTH] > MOVE_TOLERANCE:
        source = np.int64(turn)
        kind = _SPLIT
    elif turn < _EARLY_PERTURBATIONS and turn % 2:
        kind = _SPLIT
    if target in (source, frozen_label) or kind in (_SPLIT, _SECEDE, _GATHER):
        target = np.int64(smallest)
    return kind, center, source, target


@kernel_helper
def _apply_perturbation(
    graph: SearchGraph,
    table: LinkTable,
    perturbation: tuple[int, np.int64, np.int64, np.int64],
    rng: np.random.Generator,
) -> None:
    """Move the nodes that a perturbation from `_draw_perturbation` calls for."""
    kind, center, source, target = perturbation
    labels = table.labels
    frozen_label = len(table.totals) - 1
    if source == frozen_label:
        return
    if kind in (_SHIFT, _SECEDE, _GATHER):
        for entry in range(graph.indptr[center], graph.indptr[center + 1]):
            neighbor = graph.indices[entry]
            if labels[neighbor] == source or (kind == _GATHER and labels[neighbor] < frozen_label):
                move_node(graph, table, np.int64(neighbor), target)
        move_node(graph, table, center, target)
        return
    for node in range(len(labels)):
        is_involved = labels[node] == source or (kind == _EXCHANGE and labels[node] == target)
        if is_involved and (kind in (_MERGE, _SCATTER) or rng.random() < 0.5):
            destination: Any = target if labels[node] == source else source
            if kind == _SCATTER:
                destination = _best_other_community(graph, table, node, -np.inf)
            move_node(graph, table, node, destination)


@kernel_helper
def _settle(graph: SearchGraph, table: LinkTable, node_rows: np.ndarray, required_gain: float) -> None:
    """Do local moving until no node gains, or until `required_gain` can no longer be expected."""
    labels, links, totals, counters = table
    row_strengths = node_rows[0]
    column_strengths = node_rows[1]
    best_scores = node_rows[2]
    frozen_label = len(links) - 1
    for _ in range(_MAX_SWEEPS):
        gain_before = counters[GAIN]

        # Find each node's best score in another community. The inner loop always stores, so it vectorizes.
        for label in range(frozen_label):
            community_links = links[label]
            row_total = totals[label, ROW_STRENGTH]
            column_total = totals[label, COLUMN_STRENGTH]
            for node in range(len(community_links)):
                score = community_links[node] - row_strengths[node] * column_total
                score -= column_strengths[node] * row_total
                best_scores[node] = (
                    score if score > best_scores[node] and labels[node] != label else best_scores[node]
                )
        counters[STEPS] += (2 + frozen_label / _CELLS_PER_STEP) * len(labels)

        for node in range(len(labels)):
            current = labels[node]
            tolerance = MOVE_TOLERANCE * (row_strengths[node] + column_strengths[node])
            score_to_beat = score_in(graph, table, node, current) + tolerance
            if best_scores[node] > score_to_beat and current < frozen_label:
                # Earlier moves in this sweep have changed the scores, so they are worked out again.
                best = _best_other_community(graph, table, node, score_to_beat)
                if best != current:
                    move_node(graph, table, node, best)
            best_scores[node] = -np.inf

        gain = counters[GAIN]
        if gain == gain_before or gain + _PATIENCE * (gain - gain_before) < required_gain:
            break


@kernel_helper
def _best_other_community(graph: SearchGraph, table: LinkTable, node: int, score_to_beat: float) -> int:
    """Return the other community where `node` scores best, or its own if none is above `score_to_beat`."""
    labels = table.labels
    best: Any = np.int64(labels[node])
    for label in range(len(table.links) - 1):
        score = score_in(graph, table, node, label)
        if score > score_to_beat and label != labels[node]:
            best = label
            score_to_beat = score
    return best


@kernel_helper
def _copy_partition(source: LinkTable, target: LinkTable) -> None:
    """Copy the partition and its gain. The other counters stay, since they describe the whole search."""
    target.counters[GAIN] = source.counters[GAIN]
    for node in range(len(source.labels)):
        target.labels[node] = source.labels[node]
    for label in range(len(source.links)):
        target.totals[label, ROW_STRENGTH] = source.totals[label, ROW_STRENGTH]
        target.totals[label, COLUMN_STRENGTH] = source.totals[label, COLUMN_STRENGTH]
        for node in range(len(source.labels)):
            target.links[label, node] = source.links[label, node]
