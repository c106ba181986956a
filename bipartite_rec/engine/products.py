"""The sparse product behind projections, neighbors and sparse walks: add up, weigh, keep the best."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Rows, no_entries, scratch, steps_of
from bipartite_rec.engine.formulas import Scaling, weigh
from bipartite_rec.engine.hubs import Hubs, add_unlisted
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.row_ranking import MOST_GROUPS, floor_of_best, write_best


class Product(NamedTuple):
    """``left @ right``, weighed, and not worked out yet, so that keeping the best can be fused in."""

    left: Rows
    right: Rows
    scaling: Scaling
    ordered: bool = True  # whether the rows of `right` are sorted


class Keep(NamedTuple):
    """Which entries of a row stay: those of `floor` and up, and of these the `best`, unless that is 0."""

    best: int = 0
    floor: float = 0.0
    tie_ranks: np.ndarray = np.empty(0, np.uint32)  # a tie goes to the lowest; if empty, to the first column
    allowed: np.ndarray = np.empty(0, bool)  # by column; if empty, all are


KEEP_ALL = Keep()


class _Scratch(NamedTuple):
    sums: np.ndarray  # by column; all 0 between rows
    columns: np.ndarray  # of the row in hand, as are the next two
    weights: np.ndarray
    sizes: np.ndarray
    maxima: np.ndarray


class _Shared(NamedTuple):
    least: int
    counts: np.ndarray  # by column; all 0 between rows


@kernel
def _add_up(
    left: Rows, row: int, right: Rows, hubs: Hubs | None, sums: np.ndarray, spare: np.ndarray
) -> None:
    starts, columns, values = right
    for entry in range(left.starts[row], left.starts[row + 1]):
        middle, amount = left.columns[entry], left.values[entry] if len(left.values) else 1.0
        if len(values):
            for link in range(starts[middle], starts[middle + 1]):
                sums[columns[link]] += amount * values[link]
        else:
            for link in range(starts[middle], starts[middle + 1]):
                sums[columns[link]] += amount
    if hubs is not None:
        add_unlisted(left, row, right, hubs, sums, spare)


@kernel
def _drop_thin(
    left: Rows, row: int, right: Rows, hubs: Hubs | None, shared: _Shared, space: _Scratch
) -> None:
    """Clear the sums that have too few terms."""
    (least, counts), ones = shared, left.values[:0]
    _add_up(
        Rows(left.starts, left.columns, ones),
        row,
        Rows(right.starts, right.columns, ones),
        hubs,
        counts,
        space.maxima,
    )
    for entry in range(left.starts[row], left.starts[row + 1]):
        for link in range(right.starts[left.columns[entry]], right.starts[left.columns[entry] + 1]):
            column = right.columns[link]
            space.sums[column] *= not 0 < counts[column] < least
            counts[column] = 0


@kernel
def _multiply(
    product: Product,
    skip: Rows,
    keep: Keep,
    hubs: Hubs | None,
    shared: _Shared | None,
    space: _Scratch,
    out: Rows,
) -> None:
    left, right, scaling, ordered = product
    formula, source_sizes, target_sizes = scaling
    by_target = formula.target + formula.smaller + formula.larger + formula.product > 0
    starts, columns, _ = right
    sums, reached, weights, sizes, maxima = space
    for row in range(len(left.starts) - 1):
        entries = range(left.starts[row], left.starts[row + 1])
        steps, first, last = 0, len(sums), 0
        for entry in entries:
            start, stop = starts[left.columns[entry]], starts[left.columns[entry] + 1]
            if start < stop:
                steps += np.int64(stop - start)  # type: ignore[assignment]
                first, last = min(first, columns[start]), max(last, columns[stop - 1])
        if not ordered:
            first, last = 0, len(sums) - 1
        _add_up(left, row, right, hubs, sums, maxima)
        if shared is not None:
            _drop_thin(left, row, right, hubs, shared, space)
        for entry in range(skip.starts[row], skip.starts[row + 1]):
            sums[skip.columns[entry]] = 0

        # Collect the sums, by scanning their span or by retracing the steps, whichever is shorter.
        found, source = max(last + 1 - first, 0), source_sizes[row]
        if 2 * steps > found:
            for place in range(found):
                column = np.uint64(first + place)
                weights[place] = weigh(formula, sums[column], source, target_sizes[column])
            for place in range(found):
                reached[place], sums[np.uint64(first + place)] = first + place, 0
        else:
            found = 0
            for entry in entries:
                for link in range(starts[left.columns[entry]], starts[left.columns[entry] + 1]):
                    column, at = columns[link], np.uint64(found)
                    reached[at], weights[at] = column, sums[column]
                    sizes[at] = target_sizes[column] if by_target else 1.0
                    sums[column] = 0  # so a column met again weighs nothing
                    found += 1
            for place in range(found):
                weights[place] = weigh(formula, weights[place], source, sizes[place])

        if len(keep.allowed):
            for place in range(found):
                weights[place] *= keep.allowed[reached[place]]
        floor, kept = max(keep.floor, 5e-324), 0
        if keep.best:
            floor = max(floor, floor_of_best(weights, found, keep.best, maxima))
        for place in range(found):
            # Written always and counted if kept: a branch here would be unpredictable.
            column, weight = reached[place], weights[place]
            reached[np.uint64(kept)], weights[np.uint64(kept)] = column, weight
            kept += weight >= floor
        if len(keep.tie_ranks):
            for place in range(kept):
                reached[place] = keep.tie_ranks[reached[place]]
        begin = out.starts[row]
        if keep.best:
            kept = write_best(weights, reached, kept, keep.best, out, begin)
        else:
            for place in range(kept):
                at = np.uint64(begin + place)
                out.columns[at], out.values[at] = reached[place], weights[place]
        out.starts[row + 1] = begin + kept


def multiply(
    product: Product,
    skip: Rows | None = None,
    keep: Keep = KEEP_ALL,
    hubs: Hubs | None = None,
    min_shared: int = 1,
) -> Rows:
    """The positive entries of `product`, without those in `skip` and those of under `min_shared` terms.

    `hubs` tells how its right side was shortened, if it was.
    With ``keep.best`` a row runs from best to worst; else it has no order. With ``keep.tie_ranks``
    the result holds those ranks in place of columns.
    """
    left, right, scaling, _ = product
    width = len(scaling.target_sizes)
    room = int(np.minimum(steps_of(left, right), keep.best or width).clip(max=width).sum())
    starts = np.zeros(left.height + 1, np.uint32)
    out = Rows(starts, np.empty(room, np.uint32), np.empty(room))
    space = _Scratch(
        scratch("sums", width, float),
        scratch("columns", width, np.uint32),
        scratch("weights", width, float),
        scratch("sizes", width, float),
        np.empty(MOST_GROUPS),
    )
    shared = _Shared(min_shared, scratch("counts", width, float)) if min_shared > 1 else None
    _multiply(product, skip or no_entries(left.height), keep, hubs, shared, space, out)
    return Rows(starts, out.columns[: starts[-1]], out.values[: starts[-1]])
