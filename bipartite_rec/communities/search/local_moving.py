"""Local moving and refinement, the first two phases of the Leiden algorithm. One kernel does both.

Local moving visits the nodes one by one, and moves each to the neighboring community where it adds most to
the modularity. A node's score in a community is the weight of its links to that community, less the weight
that the null model expects.

Most nodes stay where they are, so the Leiden paper visits a node again only after a neighbor has moved. We
skip more: each node remembers its margin, which is how far its community was ahead of the runner-up. A
neighbor that moves takes the weight of their link off that margin, and the node is visited once none is left.

Refinement splits each community into connected subcommunities. Every node starts alone, and a node that is
still alone joins a neighboring subcommunity within its own community. The paper draws that subcommunity at
random, and we take the best.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.communities.search.search_graph import COLUMN_STRENGTH, ROW_STRENGTH, SIZE, SearchGraph
from bipartite_rec.engine.jit import no_alloc_kernel

# A move must gain this share of the node's strength. That is above float32's rounding, so no moves cycle.
MOVE_TOLERANCE = 1e-6
# A node that is alone gets this multiple of the tolerance. It is negative, so the node joins a neighbor on a
# tie, and a star or a complete graph becomes one community.
_LONE_NODE_TOLERANCE_FACTOR = -1e-3
# This keeps the margin of a node that has just been visited above 0, even if two communities tie.
_MIN_MARGIN = 1e-30


class MovingState(NamedTuple):
    """A partition that `move_nodes` changes in place."""

    labels: np.ndarray  # Each node's community; in refinement, its subcommunity.
    totals: np.ndarray  # The `community_totals` of `labels`.
    margins: np.ndarray  # How far each node's community is ahead of the runner-up.
    parent_labels: np.ndarray  # In refinement, each node's community. In local moving, it is empty.


class Accumulator(NamedTuple):
    """Work arrays in which one node's links are added up by community."""

    link_sums: np.ndarray  # The weight of the links to each community. It is all 0 between two nodes.
    reached: np.ndarray  # The communities whose sum is not 0.


@no_alloc_kernel
def move_nodes(graph: SearchGraph, nodes: np.ndarray, state: MovingState, accumulator: Accumulator) -> float:
    """Move each of `nodes` to its best neighboring community, and return the gain in links above chance.

    If `state` has parent labels, this is refinement: only nodes that are alone move, and only to neighbors
    with the same parent label.
    """
    indptr, indices, weights, strengths, null_scale, min_volume = graph
    labels, totals, margins, parent_labels = state
    link_sums, reached = accumulator
    refining = len(parent_labels) > 0
    total_gain = 0.0
    for node in nodes:
        current = labels[node]
        is_settled = totals[current, SIZE] > 1 if refining else margins[node] > 0
        if is_settled:
            continue
        row_strength = strengths[node, ROW_STRENGTH]
        column_strength = strengths[node, COLUMN_STRENGTH]
        volume = totals[current, ROW_STRENGTH] + totals[current, COLUMN_STRENGTH]
        if not refining and volume - row_strength - column_strength < min_volume:
            continue

        # Add up the node's links by community.
        n_reached = np.uint64(0)
        for entry in range(indptr[node], indptr[node + 1]):
            label = labels[indices[entry]]
            sum_before = link_sums[label]
            link_sums[label] = sum_before + (weights[entry] if len(weights) else 1.0)
            # The label is always written, and counted only if it is new. A branch would be unpredictable.
            reached[n_reached] = label
            n_reached += np.uint64(sum_before == 0)

        # Take the node out of its community, and work out the score that another community has to beat.
        totals[current, ROW_STRENGTH] -= row_strength
        totals[current, COLUMN_STRENGTH] -= column_strength
        totals[current, SIZE] -= 1
        current_score = link_sums[current] - null_scale * (
            row_strength * totals[current, COLUMN_STRENGTH] + column_strength * totals[current, ROW_STRENGTH]
        )
        tolerance_factor = 1.0 if totals[current, SIZE] else _LONE_NODE_TOLERANCE_FACTOR
        best_score = current_score + MOVE_TOLERANCE * (row_strength + column_strength) * tolerance_factor
        best = current
        runner_up_score = 0.0

        # Score the other communities that were reached, and clear their sums for the next node.
        link_sums[current] = -np.inf
        for place in range(n_reached):
            label = reached[place]
            score = link_sums[label] - null_scale * (
                row_strength * totals[label, COLUMN_STRENGTH] + column_strength * totals[label, ROW_STRENGTH]
            )
            link_sums[label] = 0
            runner_up_score = max(runner_up_score, min(score, best_score))
            # In refinement, a subcommunity's label is the node that it began with, which tells its parent.
            if score > best_score and not (refining and parent_labels[label] != parent_labels[node]):
                best = label
                best_score = score
        link_sums[current] = 0

        # Put the node into the best community, which may be the one that it came from.
        labels[node] = best
        margins[node] = best_score - runner_up_score + _MIN_MARGIN
        totals[best, ROW_STRENGTH] += row_strength
        totals[best, COLUMN_STRENGTH] += column_strength
        totals[best, SIZE] += 1
        if best != current:
            total_gain += best_score - current_score
            if not refining:
                for entry in range(indptr[node], indptr[node + 1]):
                    margins[indices[entry]] -= weights[entry] if len(weights) else np.float32(1)
    return total_gain
