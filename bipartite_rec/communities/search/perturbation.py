"""Escape a local optimum of modularity: kick the partition, let it settle, and keep it unless it is worse.

Every node's links to every community stand in a table, so that finding the nodes that want to move
is a vector loop, and only those that do move cost their links. Work is counted in steps, never
in seconds, so that a seed gives the same result on any machine.
"""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.communities.search.local_moves import Level
from bipartite_rec.engine.jit import kernel

GAIN, STEPS, KICKS, BEST = range(4)
_TOLERANCE = 1e-6  # of a node's strength
_CELLS_A_STEP = 4  # cells of the table that are scanned in the time that one link is moved
_PATIENCE = 10  # a kick is given up once this many more sweeps like the last would not make up for it
_MOST_SWEEPS = 50
_EARLY_KICKS = 64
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


class Slots(NamedTuple):
    """A partition into slots. The last slot holds the nodes that take no part."""

    slots: np.ndarray
    links: np.ndarray  # slots x nodes
    totals: np.ndarray  # slots x 2 strengths, times `chance`
    account: np.ndarray  # GAIN and BEST in links above chance, and the STEPS and KICKS so far


@kernel
def fill(level: Level, table: Slots) -> None:
    """Work out an empty table's links and totals from its slots."""
    starts, columns, weights, strengths, chance = level
    for node, slot in enumerate(table.slots):
        table.totals[slot, 0] += chance * strengths[node, 0]
        table.totals[slot, 1] += chance * strengths[node, 1]
        for link in range(starts[node], starts[node + 1]):
            table.links[slot, columns[link]] += weights[link] if len(weights) else 1.0


@kernel
def _put(level: Level, table: Slots, node: int | np.int64, slot: int | np.int64) -> None:
    starts, columns, weights, strengths, chance = level
    slots, links, totals, account = table
    own, a, b = slots[node], strengths[node, 0], strengths[node, 1]
    totals[own, 0] -= chance * a
    totals[own, 1] -= chance * b
    account[GAIN] += links[slot, node] - links[own, node]
    account[GAIN] -= a * (totals[slot, 1] - totals[own, 1]) + b * (totals[slot, 0] - totals[own, 0])
    totals[slot, 0] += chance * a
    totals[slot, 1] += chance * b
    slots[node] = slot
    for link in range(starts[node], starts[node + 1]):
        weight = weights[link] if len(weights) else 1.0
        links[own, columns[link]] -= weight
        links[slot, columns[link]] += weight
    account[STEPS] += 20 + starts[node + 1] - starts[node]


@kernel
def _best_other(level: Level, table: Slots, node: int, floor: float) -> int:
    """The other slot that suits `node` best, if it gains more than `floor`; else its own."""
    slots, links, totals, _ = table
    choice: Any = np.int64(slots[node])
    for slot in range(len(links) - 1):
        gain = links[slot, node] - level.strengths[node, 0] * totals[slot, 1]
        gain -= level.strengths[node, 1] * totals[slot, 0]
        if gain > floor and slot != slots[node]:
            choice, floor = slot, gain
    return choice


@kernel
def _settle(level: Level, table: Slots, scratch: np.ndarray, aim: float) -> None:
    """Move nodes until none gains, or until the gain can no longer be expected to reach `aim`."""
    slots, links, totals, account = table
    a, b, best = scratch[0], scratch[1], scratch[2]
    width = len(links) - 1
    for _ in range(_MOST_SWEEPS):
        before = account[GAIN]
        for slot in range(width):
            row, first, second = links[slot], totals[slot, 0], totals[slot, 1]
            for node in range(len(row)):
                gain = row[node] - a[node] * second - b[node] * first
                best[node] = gain if gain > best[node] and slots[node] != slot else best[node]
        account[STEPS] += (2 + width / _CELLS_A_STEP) * len(slots)
        for node in range(len(slots)):
            own = slots[node]
            staying = links[own, node] - a[node] * totals[own, 1] - b[node] * totals[own, 0]
            staying += 2 * level.chance * a[node] * b[node] + _TOLERANCE * (a[node] + b[node])
            if best[node] > staying and own < width:
                choice = _best_other(level, table, node, staying)
                if choice != own:
                    _put(level, table, node, choice)
            best[node] = -np.inf
        if account[GAIN] == before or account[GAIN] + _PATIENCE * (account[GAIN] - before) < aim:
            break


@kernel
def _kick(level: Level, table: Slots, rng: np.random.Generator) -> None:
    """Splits gain most often: each community gets one at first, and every other early kick is one."""
    starts, columns = level.starts, level.columns
    slots, _, totals, account = table
    width, turn = len(totals) - 1, int(account[KICKS])
    smallest = 0
    for slot in range(width):
        if totals[slot, 0] + totals[slot, 1] < totals[smallest, 0] + totals[smallest, 1]:
            smallest = slot
    center = np.int64(columns[int(rng.random() * starts[-1])])
    own, other = np.int64(slots[center]), np.int64(slots[columns[int(rng.random() * starts[-1])]])
    kind = int(rng.random() * _KINDS)
    if turn < width and totals[turn, 0] + totals[turn, 1] > _TOLERANCE:
        own, kind = np.int64(turn), _SPLIT
    elif turn < _EARLY_KICKS and turn % 2:
        kind = _SPLIT
    if own == width:
        return
    if other in (own, width) or kind in (_SPLIT, _SECEDE, _GATHER):
        other = np.int64(smallest)
    if kind in (_SHIFT, _SECEDE, _GATHER):
        for link in range(starts[center], starts[center + 1]):
            if slots[columns[link]] == own or (kind == _GATHER and slots[columns[link]] < width):
                _put(level, table, np.int64(columns[link]), other)
        _put(level, table, center, other)
        return
    for node in range(len(slots)):
        if kind == _SHUFFLE and slots[node] == other and rng.random() < 0.5:
            _put(level, table, node, own)
        elif slots[node] == own and (kind in (_MERGE, _SCATTER) or rng.random() < 0.5):
            _put(level, table, node, _best_other(level, table, node, -np.inf) if kind == _SCATTER else other)


@kernel
def _copy(source: Slots, target: Slots) -> None:
    target.account[GAIN] = source.account[GAIN]
    for node in range(len(source.slots)):
        target.slots[node] = source.slots[node]
    for slot in range(len(source.links)):
        target.totals[slot, 0], target.totals[slot, 1] = source.totals[slot, 0], source.totals[slot, 1]
        for node in range(len(source.slots)):
            target.links[slot, node] = source.links[slot, node]


@kernel
def kick(
    level: Level,
    table: Slots,
    kept: Slots,
    best: np.ndarray,
    scratch: np.ndarray,
    leeway: float,
    steps: float,
    rng: np.random.Generator,
) -> None:
    """Kick until `table` has taken `steps`, and note the slots of the best partition in `best`.

    `kept` is a copy of `table` to fall back on. A kick may lose up to `leeway` and still stand.
    `scratch` has three rows: the two strengths, and minus infinity.
    """
    account = table.account
    while account[STEPS] < steps:
        aim = account[GAIN] - leeway * rng.random()
        _kick(level, table, rng)
        _settle(level, table, scratch, aim)
        account[KICKS] += 1
        account[STEPS] += 500 + table.links.size / _CELLS_A_STEP
        if account[GAIN] > account[BEST] + _TOLERANCE * leeway:
            account[BEST] = account[GAIN]
            for node in range(len(best)):
                best[node] = table.slots[node]
        if account[GAIN] >= aim:
            _copy(table, kept)
        else:
            _copy(kept, table)
