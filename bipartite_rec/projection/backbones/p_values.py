"""Upper tails of the number of neighbors that two nodes share by chance.

Only positive numbers are added and multiplied, so a tail keeps its relative precision down to about 1e-290.
Pairs come sorted so that those of like degrees, which have one distribution, stand together in a run.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import kernel

_SMALLEST = 1e-305
# Dropping this much mass from the low end changes any upper tail by no more than this share of itself.
_NEGLIGIBLE = 1e-22
_BATCH = 8


class PairsByDegree(NamedTuple):
    """Pairs of nodes, run by run."""

    starts: np.ndarray
    first: np.ndarray  # for each run, the degree class of its pairs' one node
    second: np.ndarray  # and of their other
    shared: np.ndarray  # for each pair


@kernel
def _read_tails(masses: np.ndarray, low: int, high: int, shared: np.ndarray, tails: np.ndarray) -> None:
    """Fill `tails` from a distribution that is in proportion to ``masses[low:high]`` and 0 elsewhere."""
    for count in range(high - 2, low - 1, -1):
        masses[count] += masses[count + 1]
    for pair in range(len(shared)):
        tails[pair] = masses[max(shared[pair], low)] / masses[low] if shared[pair] < high else 0.0


@kernel
def hypergeometric_tails(runs: PairsByDegree, degrees: np.ndarray, neighbors: int) -> np.ndarray:
    """The tails if each node picks its number of links, `degrees` by class, among `neighbors` alike."""
    tails, masses = np.empty(len(runs.shared)), np.empty(degrees[-1] + 2)
    for run in range(len(runs.first)):
        a, b = degrees[runs.first[run]], degrees[runs.second[run]]
        rest = neighbors - a - b
        low = high = (a + 1) * (b + 1) // (neighbors + 2)  # the mode
        masses[low] = 1.0
        while high < min(a, b) and masses[high] > _SMALLEST:
            masses[high + 1] = masses[high] * ((a - high) * (b - high) / ((high + 1) * (rest + high + 1)))
            high += 1
        while low > max(0, -rest) and masses[low] > _NEGLIGIBLE:
            masses[low - 1] = masses[low] * (low * (rest + low) / ((a - low + 1) * (b - low + 1)))
            low -= 1
        start, stop = runs.starts[run], runs.starts[run + 1]
        _read_tails(masses, low, high + 1, runs.shared[start:stop], tails[start:stop])
    return tails


@kernel
def _add_count(
    masses: np.ndarray, low: int, high: int, other: np.ndarray, offset: int, cap: int, sums: np.ndarray
) -> tuple[int, int]:
    """Add a count with the distribution `other`, which begins at `offset`, to that in ``masses[low:high]``.

    Counts past `cap` become `cap`. Returns the new bounds.
    """
    own, width = masses[low:high], high - low + len(other) - 1
    for place in range(width):
        sums[place] = 0
    for shift in range(len(other)):
        shifted, mass = sums[shift:], other[shift]
        for place in range(len(own)):
            shifted[place] += mass * own[place]
    low = min(low + offset, cap)
    while low + width - 1 > cap:
        width -= 1
        sums[width - 1] += sums[width]
    kept = masses[low:]
    for place in range(width):
        kept[place] = sums[place]
    high = low + width
    while masses[high - 1] < _SMALLEST:
        high -= 1
    while masses[low] < _NEGLIGIBLE:
        low += 1
    return low, high


@kernel
def poisson_binomial_tails(runs: PairsByDegree, chances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The tails if a node of class c links to each of ``sizes[g]`` neighbors with ``chances[c, g]``.

    The distribution is a product of powers, built as powers are: bit by bit of the sizes, from the
    highest, it is squared and then takes one more factor from each group that has the bit.
    """
    tails, room = np.empty(len(runs.shared)), runs.shared.max() + _BATCH + 1
    masses, sums, batch = np.empty(room), np.empty(2 * room), np.empty(_BATCH + 1)
    for run in range(len(runs.first)):
        start, stop = runs.starts[run], runs.starts[run + 1]
        first, second, cap = (
            chances[runs.first[run]],
            chances[runs.second[run]],
            runs.shared[start:stop].max(),
        )
        low, high, masses[0] = cap - cap, cap - cap + 1, 1.0
        for bit in range(int(np.log2(sizes.max())), -1, -1):
            low, high = _add_count(masses, low, high, masses[low:high], low, cap, sums)
            filled, batch[0] = 0, 1.0
            for group in range(len(sizes)):
                if sizes[group] >> bit & 1:
                    both = first[group] * second[group]
                    filled += 1
                    batch[filled] = 0
                    for count in range(filled, 0, -1):
                        batch[count] = batch[count] * (1 - both) + batch[count - 1] * both
                    batch[0] *= 1 - both
                if filled == _BATCH or group == len(sizes) - 1:
                    low, high = _add_count(masses, low, high, batch[: filled + 1], low - low, cap, sums)
                    filled, batch[0] = 0, 1.0
        _read_tails(masses, low, high, runs.shared[start:stop], tails[start:stop])
    return tails
