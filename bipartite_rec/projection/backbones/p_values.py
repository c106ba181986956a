"""Exact upper tails, Pr(X ≥ c), of the number X of users that two items share by chance.

X is hypergeometric or Poisson binomial, and its distribution depends only on the degrees of the two items.
So the pairs come sorted into runs of the same two degrees, and each run's distribution is worked out once.

A distribution is held as ``masses[low:high]``, and is 0 outside this range, its support. Only positive
numbers are added and multiplied, so a tail keeps its relative precision down to about 1e-290.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.jit import kernel

# Smaller masses than this are dropped from the high end of a distribution.
_MIN_UPPER_MASS = 1e-305
# Dropping this much mass from the low end changes any upper tail by no more than this share of itself.
_MIN_LOWER_MASS = 1e-22
# So many Bernoulli trials are combined with each other before they are convolved with the long distribution.
_TRIALS_PER_BATCH = 8


class PairsByDegree(NamedTuple):
    """Pairs of items, sorted into runs in which all pairs have the same two degree classes."""

    run_starts: np.ndarray  # The index of the first pair of each run, and lastly the number of pairs.
    source_classes: np.ndarray  # For each run, the degree class of one item of its pairs,
    target_classes: np.ndarray  # and that of the other.
    shared: np.ndarray  # For each pair, the number of users that it really shares.


@kernel
def hypergeometric_tails(runs: PairsByDegree, class_degrees: np.ndarray, n_users: int) -> np.ndarray:
    """Return each pair's tail if each item picks as many users as its degree, evenly from `n_users`.

    For the degrees a and b, the masses follow from each other by the ratio
    Pr(x + 1) / Pr(x) = (a − x) (b − x) / ((x + 1) (N − a − b + x + 1)). We go up and down from the mode.
    """
    tails = np.empty(len(runs.shared))
    masses = np.empty(class_degrees[-1] + 2)
    for run in range(len(runs.source_classes)):
        a = class_degrees[runs.source_classes[run]]
        b = class_degrees[runs.target_classes[run]]
        rest = n_users - a - b
        mode = (a + 1) * (b + 1) // (n_users + 2)
        masses[mode] = 1.0
        top = mode
        while top < min(a, b) and masses[top] > _MIN_UPPER_MASS:
            masses[top + 1] = masses[top] * ((a - top) * (b - top) / ((top + 1) * (rest + top + 1)))
            top += 1
        low = mode
        while low > max(0, -rest) and masses[low] > _MIN_LOWER_MASS:
            masses[low - 1] = masses[low] * (low * (rest + low) / ((a - low + 1) * (b - low + 1)))
            low -= 1
        start = runs.run_starts[run]
        stop = runs.run_starts[run + 1]
        _fill_tails(masses, low, top + 1, runs.shared[start:stop], tails[start:stop])
    return tails


@kernel
def poisson_binomial_tails(
    runs: PairsByDegree, link_probabilities: np.ndarray, user_class_sizes: np.ndarray
) -> np.ndarray:
    """Return each pair's tail if an item of the class i has a user of the class u with ``P[i, u]``.

    P is `link_probabilities`. Each user is a Bernoulli trial, and is shared with q_u = P[i, u] P[j, u]. With
    n_u users in the class u, the masses are the coefficients of the polynomial Π_u (1 − q_u + q_u z)^n_u.

    We build all these powers at once, by repeated squaring. For each bit of the sizes, from the highest,
    the product is squared and then takes one more factor from each class whose size has that bit.
    """
    tails = np.empty(len(runs.shared))
    capacity = runs.shared.max() + _TRIALS_PER_BATCH + 1
    masses = np.empty(capacity)
    buffer = np.empty(2 * capacity)
    batch = np.empty(_TRIALS_PER_BATCH + 1)
    for run in range(len(runs.source_classes)):
        start = runs.run_starts[run]
        stop = runs.run_starts[run + 1]
        source_probabilities = link_probabilities[runs.source_classes[run]]
        target_probabilities = link_probabilities[runs.target_classes[run]]
        max_shared = runs.shared[start:stop].max()
        # For a literal 0, numba would compile `_convolve` a second time.
        zero = max_shared - max_shared
        low = zero
        high = zero + 1
        masses[0] = 1.0
        for bit in range(int(np.log2(user_class_sizes.max())), -1, -1):
            low, high = _convolve(masses, (low, high), masses[low:high], low, max_shared, buffer)
            n_trials = 0
            batch[0] = 1.0
            for user_class in range(len(user_class_sizes)):
                if (user_class_sizes[user_class] >> bit) & 1:
                    q = source_probabilities[user_class] * target_probabilities[user_class]
                    n_trials += 1
                    batch[n_trials] = 0
                    for count in range(n_trials, 0, -1):
                        batch[count] = batch[count] * (1 - q) + batch[count - 1] * q
                    batch[0] *= 1 - q
                if n_trials == _TRIALS_PER_BATCH or user_class == len(user_class_sizes) - 1:
                    low, high = _convolve(
                        masses, (low, high), batch[: n_trials + 1], zero, max_shared, buffer
                    )
                    n_trials = 0
                    batch[0] = 1.0
        _fill_tails(masses, low, high, runs.shared[start:stop], tails[start:stop])
    return tails


@kernel
def _convolve(
    masses: np.ndarray,
    support: tuple[int, int],
    other_masses: np.ndarray,
    other_low: int,
    max_count: int,
    buffer: np.ndarray,
) -> tuple[int, int]:
    """Turn `masses` into the distribution of its count plus an independent one, and return the new support.

    The other count has the distribution `other_masses`, which begins at `other_low`. The mass of any sum
    above `max_count` goes to `max_count`, which changes no tail up to there.
    """
    low, high = support
    old_masses = masses[low:high]
    width = high - low + len(other_masses) - 1
    for index in range(width):
        buffer[index] = 0
    for shift in range(len(other_masses)):
        shifted_buffer = buffer[shift:]
        other_mass = other_masses[shift]
        for index in range(len(old_masses)):
            shifted_buffer[index] += other_mass * old_masses[index]

    low = min(low + other_low, max_count)
    while low + width - 1 > max_count:
        width -= 1
        buffer[width - 1] += buffer[width]
    new_masses = masses[low:]
    for index in range(width):
        new_masses[index] = buffer[index]

    high = low + width
    while masses[high - 1] < _MIN_UPPER_MASS:
        high -= 1
    while masses[low] < _MIN_LOWER_MASS:
        low += 1
    return low, high


@kernel
def _fill_tails(masses: np.ndarray, low: int, high: int, shared: np.ndarray, tails: np.ndarray) -> None:
    """Fill `tails` with Pr(X ≥ c) for each c in `shared`. `masses` need not sum to 1. It is overwritten."""
    for count in range(high - 2, low - 1, -1):
        masses[count] += masses[count + 1]
    for pair in range(len(shared)):
        tails[pair] = masses[max(shared[pair], low)] / masses[low] if shared[pair] < high else 0.0
