"""Keep the best entries of one sparse row."""

import numpy as np

from bipartite_rec.engine.csr import Rows
from bipartite_rec.engine.jit import kernel

MOST_GROUPS = 256
_MOST_COMPARED = 160  # up to here, comparing all pairs by vectors beats a heap's unpredictable branches


@kernel
def floor_of_best(weights: np.ndarray, count: int, best: int, maxima: np.ndarray) -> float:
    """A weight that `best` entries reach and few more: the `best`-th largest of some groups' maxima."""
    groups = (2 * best + 31) // 32 * 32
    if groups > len(maxima) or count <= groups:
        return 0.0
    for group in range(groups):
        maxima[group] = 0
    for first in range(0, count, groups):
        for group in range(min(groups, count - first)):
            weight, most = weights[np.uint64(first + group)], maxima[group]
            maxima[group] = weight if weight > most else most
    floor = 0.0
    for group in range(groups):
        most, reaching = maxima[group], 0
        for other in range(groups):
            reaching += maxima[other] >= most
        floor = max(floor, most * (reaching >= best))
    return floor


@kernel
def _sift(weights: np.ndarray, ranks: np.ndarray, place: int, size: int, weight: float, rank: int) -> None:
    """Settle an entry below `place` in a heap whose root is the worst."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            a, b = weights[child], weights[child + 1]
            child += (b < a) | ((b == a) & (ranks[child + 1] > ranks[child]))
        if weight < weights[child] or (weight == weights[child] and rank > ranks[child]):
            break
        weights[place], ranks[place] = weights[child], ranks[child]
        place = child
    weights[place], ranks[place] = weight, rank


@kernel
def write_best(weights: np.ndarray, ranks: np.ndarray, count: int, best: int, out: Rows, begin: int) -> int:
    """Write the best entries in order into `out` from `begin` on, and return how many they are."""
    size = min(count, best)
    if count <= _MOST_COMPARED:
        for entry in range(count):
            weight, rank, ahead = weights[entry], ranks[entry], 0
            for other in range(count):
                ahead += (weights[other] > weight) | ((weights[other] == weight) & (ranks[other] < rank))
            if ahead < size:
                out.values[begin + ahead], out.columns[begin + ahead] = weight, rank
        return size
    root = size - size  # a plain 0 would compile `_sift` a second time
    for place in range(size // 2 - 1, -1, -1):
        _sift(weights, ranks, place, size, weights[place], ranks[place])
    for entry in range(size, count):
        weight = weights[entry]
        if weight >= weights[0] and (weight > weights[0] or ranks[entry] < ranks[0]):
            _sift(weights, ranks, root, size, weight, ranks[entry])
    for last in range(size - 1, -1, -1):
        out.values[begin + last], out.columns[begin + last] = weights[0], ranks[0]
        _sift(weights, ranks, root, last, weights[last], ranks[last])
    return size
