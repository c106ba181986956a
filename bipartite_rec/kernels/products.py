"""The sparse product behind every projection, neighbor search and one-user walk: add up, weigh, keep the best."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.kernels.jit import kernel
from bipartite_rec.kernels.rows import Rows, no_entries, scratch, steps_of

SUM, PER_SOURCE, PER_TARGET, SALTON, JACCARD, OVERLAP, PROXIMITY, SCORE = range(8)


class Weighing(NamedTuple):
    """What turns a sum into a weight: one of the formulas above, and the sizes that it divides by."""

    formula: int
    source_sizes: np.ndarray
    target_sizes: np.ndarray


class Keep(NamedTuple):
    """Which entries of a row stay: those of `floor` and up, and of these the `best`, unless that is 0."""

    best: int = 0
    floor: float = 0.0
    tie_ranks: np.ndarray = np.empty(0, np.uint32)  # a tie goes to the lowest; if empty, to the first column


@kernel
def _weigh(formula: int, total: float, source: float, target: float) -> float:
    if formula == PER_SOURCE:
        return total / source
    if formula == PER_TARGET:
        return total / target
    if formula == SALTON:
        # One division of whole numbers, so that equal ratios tie exactly.
        return np.sqrt(total * total / (source * target))
    if formula == JACCARD:
        return total / (source + target - total)
    if formula == OVERLAP:
        return total / (source if source < target else target)
    if formula == PROXIMITY:
        return total / (source if source > target else target)
    if formula == SCORE:
        # Rounding makes ties of sums that differ only in the order of their terms.
        return np.float32(total / (source * target))  # type: ignore[return-value]
    return total


@kernel
def weigh_lanes(block: np.ndarray, weighing: Weighing, totals: np.ndarray) -> None:
    """Weigh a dense block of targets x sources in place, and add it up into `totals`. No size may be 0."""
    formula, source_sizes, target_sizes = weighing
    for target in range(block.shape[0]):
        size = np.float32(target_sizes[target])
        for lane in range(block.shape[1]):
            block[target, lane] = _weigh(formula, block[target, lane], source_sizes[lane], size)
        for lane in range(block.shape[1]):
            totals[lane] += block[target, lane]


@kernel
def _add_up(left: Rows, row: int, right: Rows, sums: np.ndarray, reached: np.ndarray, dense: bool) -> int:
    """Add one row of the product into `sums`. Unless `dense`, list the columns that it reaches."""
    count = np.uint64(0)
    starts, columns, values = right
    for entry in range(left.starts[row], left.starts[row + 1]):
        middle = left.columns[entry]
        amount = left.values[entry] if len(left.values) else 1.0
        start, stop = starts[middle], starts[middle + 1]
        if dense and not len(values):
            for link in range(start, stop):
                sums[columns[link]] += amount
        elif amount > 0:
            for link in range(start, stop):
                column = columns[link]
                before = sums[column]
                sums[column] = before + (amount * values[link] if len(values) else amount)
                # Written always and counted if new: a branch here would be unpredictable.
                reached[count] = column
                count += np.uint64((before == 0) & (sums[column] > 0))
    return count  # type: ignore[return-value]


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
def _keep_best(weights: np.ndarray, ranks: np.ndarray, count: int, best: int) -> int:
    """Move the best entries to the front, in order, and return how many they are."""
    size = min(count, best)
    root = size - size  # a plain 0 would compile `_sift` a second time
    for place in range(size // 2 - 1, -1, -1):
        _sift(weights, ranks, place, size, weights[place], ranks[place])
    for entry in range(size, count):
        weight = weights[entry]
        if weight >= weights[0] and (weight > weights[0] or ranks[entry] < ranks[0]):
            _sift(weights, ranks, root, size, weight, ranks[entry])
    for last in range(size - 1, 0, -1):
        weight, rank = weights[last], ranks[last]
        weights[last], ranks[last] = weights[0], ranks[0]
        _sift(weights, ranks, root, last, weight, rank)
    return size


@kernel
def _multiply(
    left: Rows,
    right: Rows,
    steps: np.ndarray,
    weighing: Weighing,
    skip: Rows,
    keep: Keep,
    sums: np.ndarray,
    out: Rows,
) -> None:
    formula, source_sizes, target_sizes = weighing
    for row in range(len(steps)):
        reached, weights = out.columns[out.starts[row] :], out.values[out.starts[row] :]
        first, last = len(sums), 0
        for entry in range(left.starts[row], left.starts[row + 1]):
            start, stop = right.starts[left.columns[entry]], right.starts[left.columns[entry] + 1]
            if start < stop:
                first, last = min(first, right.columns[start]), max(last, right.columns[stop - 1])
        # Past one step a column, scanning the span beats keeping a list of the columns reached.
        dense = steps[row] > last - first >= 0
        found = np.int64(_add_up(left, row, right, sums, reached, dense))
        for entry in range(skip.starts[row], skip.starts[row + 1]):
            sums[skip.columns[entry]] = 0
        source = source_sizes[row]
        if dense:
            found = last + 1 - first
            span, sizes = sums[first:], target_sizes[first:]
            for place in range(found):
                weights[place] = _weigh(formula, span[place], source, sizes[place])
            for place in range(found):
                reached[place], span[place] = first + place, 0
        else:
            for place in range(found):
                column = reached[place]
                weights[place] = _weigh(formula, sums[column], source, target_sizes[column])
                sums[column] = 0
        count = np.uint64(0)
        for place in range(found):
            column, weight = reached[place], weights[place]
            reached[count], weights[count] = keep.tie_ranks[column] if len(keep.tie_ranks) else column, weight
            count += np.uint64((weight > 0) & (weight >= keep.floor))
        kept = _keep_best(weights, reached, np.int64(count), keep.best) if keep.best else np.int64(count)
        out.starts[row + 1] = out.starts[row] + kept


def multiply(
    left: Rows, right: Rows, weighing: Weighing, skip: Rows | None = None, keep: Keep = Keep()
) -> Rows:
    """The positive entries of ``left @ right``, weighed, without those in `skip`. `right` has sorted rows.

    With ``keep.best`` a row runs from best to worst; else it has no order. With ``keep.tie_ranks``
    the result holds those ranks in place of columns.
    """
    width = len(weighing.target_sizes)
    steps = steps_of(left, right)
    # Each row is worked out where it will stay, so the last needs room for a whole one.
    room = int(np.minimum(steps, min(keep.best or width, width)).sum()) + width + 1
    starts = np.zeros(left.height + 1, np.uint32)
    out = Rows(starts, scratch("product_columns", room, np.uint32), scratch("product_values", room, float))
    sums = scratch("product_sums", width, float)
    _multiply(left, right, steps, weighing, skip or no_entries(left.height), keep, sums, out)
    return Rows(starts, out.columns[: starts[-1]].copy(), out.values[: starts[-1]].copy())
