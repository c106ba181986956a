"""Escape a local optimum of modularity: perturb the partition, let it settle, and keep it unless it is worse.

Every node's links to every community stand in a table, so that finding the nodes that want to move
is a vector loop, and only those that do move cost their links. Work is counted in steps, never
in seconds, so that a seed gives the same result on any machine.
"""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.communities.search.local_moves import SearchGraph
from bipartite_rec.engine.jit import helper, lean_kernel

GAIN, STEPS, TRIES, BEST = range(4)
_TOLERANCE = 1e-6  # of a node's strength
_CELLS_A_STEP = 4  # cells of the table that are scanned in the time that one link is moved
_PATIENCE = 10  # a perturbation is given up once this many more sweeps like the last would not make up for it
_MOST_SWEEPS = 50
_EARLY_TRIES = 64
_KINDS = 7
(
    _SPLIT,  # a random half of a community founds a new one
    _SHUFFLE,  # two communities trade random halves
    _MERGE,  # two communities become one
    _SCATTER,  # each node of a community goes to its next best
    _SHIFT,  # a node takes its neighbors in its community to another
    _SECEDE,  # or to a new one
    _GATHER,  # a node and all its neighbors found a new one
) = range(_KINDS)


class LinkTable(NamedTuple):
    """A partition, with every node's links to every community. The last holds the nodes that take no part."""

    labels: np.ndarray
    links: np.ndarray  # communities x nodes
    totals: np.ndarray  # communities x 2 strengths, times `null_scale`
    counters: np.ndarray  # GAIN and BEST in links above chance, and the STEPS and TRIES so far


@lean_kernel
def fill(graph: SearchGraph, table: LinkTable) -> None:
    """Work out an empty table's links and totals from its labels."""
    starts, columns, weights, strengths, null_scale = graph
    for node, label in enumerate(table.labels):
        table.totals[label, 0] += null_scale * strengths[node, 0]
        table.totals[label, 1] += null_scale * strengths[node, 1]
        for link in range(starts[node], starts[node + 1]):
            table.links[label, columns[link]] += weights[link] if len(weights) else 1.0


@helper
def _put(graph: SearchGraph, table: LinkTable, node: int | np.int64, label: int | np.int64) -> None:
    starts, columns, weights, strengths, null_scale = graph
    labels, links, totals, counters = table
    own, a, b = labels[node], strengths[node, 0], strengths[node, 1]
    totals[own, 0] -= null_scale * a
    totals[own, 1] -= null_scale * b
    counters[GAIN] += links[label, node] - links[own, node]
    counters[GAIN] -= a * (totals[label, 1] - totals[own, 1]) + b * (totals[label, 0] - totals[own, 0])
    totals[label, 0] += null_scale * a
    totals[label, 1] += null_scale * b
    labels[node] = label
    for link in range(starts[node], starts[node + 1]):
        weight = weights[link] if len(weights) else 1.0
        links[own, columns[link]] -= weight
        links[label, columns[link]] += weight
    counters[STEPS] += 20 + starts[node + 1] - starts[node]


@helper
def _best_other(graph: SearchGraph, table: LinkTable, node: int, floor: float) -> int:
    """The other community that suits `node` best, if it gains more than `floor`; else its own."""
    labels, links, totals, _ = table
    choice: Any = np.int64(labels[node])
    for label in range(len(links) - 1):
        gain = links[label, node] - graph.strengths[node, 0] * totals[label, 1]
        gain -= graph.strengths[node, 1] * totals[label, 0]
        if gain > floor and label != labels[node]:
            choice, floor = label, gain
    return choice


@helper
def _settle(graph: SearchGraph, table: LinkTable, scratch: np.ndarray, aim: float) -> None:
    """Move nodes until none gains, or until the gain can no longer be expected to reach `aim`."""
    labels, links, totals, counters = table
    a, b, best = scratch[0], scratch[1], scratch[2]
    width = len(links) - 1
    for _ in range(_MOST_SWEEPS):
        before = counters[GAIN]
        for label in range(width):
            row, first, second = links[label], totals[label, 0], totals[label, 1]
            for node in range(len(row)):
                gain = row[node] - a[node] * second - b[node] * first
                best[node] = gain if gain > best[node] and labels[node] != label else best[node]
        counters[STEPS] += (2 + width / _CELLS_A_STEP) * len(labels)
        for node in range(len(labels)):
            own = labels[node]
            staying = links[own, node] - a[node] * totals[own, 1] - b[node] * totals[own, 0]
            staying += 2 * graph.null_scale * a[node] * b[node] + _TOLERANCE * (a[node] + b[node])
            if best[node] > staying and own < width:
                choice = _best_other(graph, table, node, staying)
                if choice != own:
                    _put(graph, table, node, choice)
            best[node] = -np.inf
        if counters[GAIN] == before or counters[GAIN] + _PATIENCE * (counters[GAIN] - before) < aim:
            break


@helper
def _perturb_once(graph: SearchGraph, table: LinkTable, rng: np.random.Generator) -> None:
    """Splits gain most often: each community gets one at first, and every other early perturbation is one."""
    starts, columns = graph.starts, graph.columns
    labels, _, totals, counters = table
    width, turn = len(totals) - 1, int(counters[TRIES])
    smallest = 0
    for label in range(width):
        if totals[label, 0] + totals[label, 1] < totals[smallest, 0] + totals[smallest, 1]:
            smallest = label
    center = np.int64(columns[int(rng.random() * starts[-1])])
    own, other = np.int64(labels[center]), np.int64(labels[columns[int(rng.random() * starts[-1])]])
    kind = int(rng.random() * _KINDS)
    if turn < width and totals[turn, 0] + totals[turn, 1] > _TOLERANCE:
        own, kind = np.int64(turn), _SPLIT
    elif turn < _EARLY_TRIES and turn % 2:
        kind = _SPLIT
    if own == width:
        return
    if other in (own, width) or kind in (_SPLIT, _SECEDE, _GATHER):
        other = np.int64(smallest)
    if kind in (_SHIFT, _SECEDE, _GATHER):
        for link in range(starts[center], starts[center + 1]):
            if labels[columns[link]] == own or (kind == _GATHER and labels[columns[link]] < width):
                _put(graph, table, np.int64(columns[link]), other)
        _put(graph, table, center, other)
        return
    for node in range(len(labels)):
        chosen = labels[node] == own or (kind == _SHUFFLE and labels[node] == other)
        if chosen and (kind in (_MERGE, _SCATTER) or rng.random() < 0.5):
            target = other if labels[node] == own else own
            _put(graph, table, node, _best_other(graph, table, node, -np.inf) if kind == _SCATTER else target)


@helper
def _copy(source: LinkTable, target: LinkTable) -> None:
    target.counters[GAIN] = source.counters[GAIN]
    for node in range(len(source.labels)):
        target.labels[node] = source.labels[node]
    for label in range(len(source.links)):
        target.totals[label, 0], target.totals[label, 1] = source.totals[label, 0], source.totals[label, 1]
        for node in range(len(source.labels)):
            target.links[label, node] = source.links[label, node]


@lean_kernel
def perturb(
    graph: SearchGraph,
    table: LinkTable,
    kept: LinkTable,
    best: np.ndarray,
    scratch: np.ndarray,
    leeway: float,
    steps: float,
    rng: np.random.Generator,
) -> None:
    """Perturb until `table` has taken `steps`, and note the labels of the best partition in `best`.

    `kept` is a copy of `table` to fall back on. A perturbation may lose up to `leeway` and still stand.
    `scratch` has three rows: the two strengths, and minus infinity.
    """
    counters = table.counters
    while counters[STEPS] < steps:
        aim = counters[GAIN] - leeway * rng.random()
        _perturb_once(graph, table, rng)
        _settle(graph, table, scratch, aim)
        counters[TRIES] += 1
        counters[STEPS] += 500 + table.links.size / _CELLS_A_STEP
        if counters[GAIN] > counters[BEST] + _TOLERANCE * leeway:
            counters[BEST] = counters[GAIN]
            for node in range(len(best)):
                best[node] = table.labels[node]
        stands = counters[GAIN] >= aim
        _copy(table if stands else kept, kept if stands else table)
