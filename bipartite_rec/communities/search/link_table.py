"""A partition as a dense table of every node's links to every community, for graphs with few communities.

With the table, a node's score in each community is read off at once, and only a node that moves costs a walk
over its links. Work is counted in steps, never in seconds, so that a seed gives the same result on any
machine. A step is the time that it takes to update the table for one link.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.communities.search.search_graph import COLUMN_STRENGTH, ROW_STRENGTH, SearchGraph
from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel

# The places in `LinkTable.counters`. Gains are in links above chance, since the table was filled.
GAIN = 0
STEPS = 1
PERTURBATIONS = 2
BEST_GAIN = 3
_N_COUNTERS = 4

_STEPS_PER_MOVE = 20


class LinkTable(NamedTuple):
    """A partition, with the weight of every node's links to every community.

    The last community holds the frozen nodes, which take no part: no node leaves it or joins it.
    """

    labels: np.ndarray
    links: np.ndarray  # A row for each community, and a column for each node.
    totals: np.ndarray  # Each community's two strengths, times the graph's `null_scale`.
    counters: np.ndarray


def link_table(graph: SearchGraph, labels: np.ndarray, frozen_label: int) -> LinkTable:
    """Return the table of `labels`. The nodes with `frozen_label`, the highest there can be, never move."""
    table = LinkTable(
        labels,
        links=np.zeros((frozen_label + 1, len(labels))),
        totals=np.zeros((frozen_label + 1, 2)),
        counters=np.zeros(_N_COUNTERS),
    )
    _fill_table(graph, table)
    return table


@no_alloc_kernel
def _fill_table(graph: SearchGraph, table: LinkTable) -> None:
    """Work out an empty table's links and totals from its labels."""
    indptr, indices, weights, strengths, null_scale, _ = graph
    for node, label in enumerate(table.labels):
        table.totals[label, ROW_STRENGTH] += null_scale * strengths[node, ROW_STRENGTH]
        table.totals[label, COLUMN_STRENGTH] += null_scale * strengths[node, COLUMN_STRENGTH]
        for entry in range(indptr[node], indptr[node + 1]):
            table.links[label, indices[entry]] += weights[entry] if len(weights) else 1.0


@kernel_helper
def score_in(graph: SearchGraph, table: LinkTable, node: int, label: int) -> float:
    """Return the weight of a node's links to a community, less the weight that the null model expects."""
    row_strength = graph.strengths[node, ROW_STRENGTH]
    column_strength = graph.strengths[node, COLUMN_STRENGTH]
    score = table.links[label, node] - row_strength * table.totals[label, COLUMN_STRENGTH]
    score -= column_strength * table.totals[label, ROW_STRENGTH]
    if label == table.labels[node]:
        # The community's totals include the node, so its expected links to itself are given back.
        score += 2 * graph.null_scale * row_strength * column_strength
    return score


@kernel_helper
def move_node(graph: SearchGraph, table: LinkTable, node: int | np.int64, target: int | np.int64) -> None:
    """Move `node` to the community `target`, and bring the table up to date."""
    indptr, indices, weights, strengths, null_scale, _ = graph
    labels, links, totals, counters = table
    source = labels[node]
    row_strength = strengths[node, ROW_STRENGTH]
    column_strength = strengths[node, COLUMN_STRENGTH]
    totals[source, ROW_STRENGTH] -= null_scale * row_strength
    totals[source, COLUMN_STRENGTH] -= null_scale * column_strength

    # The move gains the change in the node's links inside its community, less the change in those expected.
    counters[GAIN] += links[target, node] - links[source, node]
    row_total_change = totals[target, ROW_STRENGTH] - totals[source, ROW_STRENGTH]
    column_total_change = totals[target, COLUMN_STRENGTH] - totals[source, COLUMN_STRENGTH]
    counters[GAIN] -= row_strength * column_total_change + column_strength * row_total_change

    totals[target, ROW_STRENGTH] += null_scale * row_strength
    totals[target, COLUMN_STRENGTH] += null_scale * column_strength
    labels[node] = target
    for entry in range(indptr[node], indptr[node + 1]):
        weight = weights[entry] if len(weights) else 1.0
        links[source, indices[entry]] -= weight
        links[target, indices[entry]] += weight
    counters[STEPS] += _STEPS_PER_MOVE + indptr[node + 1] - indptr[node]
