"""The sparse product behind projections, neighbors and sparse walks: add up, weigh, keep the best.

A row is added up in one dense array that stays in the cache, and is cut down to its best entries before the
next begins, so the whole product is never stored. One vector pass finds a floor that few entries reach,
and only those are weighed and sorted.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, empty_rows, multiplication_counts, scratch
from bipartite_rec.engine.formulas import Scaling, weigh
from bipartite_rec.engine.hubs import Hubs, add_unlisted
from bipartite_rec.engine.jit import helper, lean_kernel
from bipartite_rec.engine.simd import LANES, lanes_above, largest_of_rows, lowest_bit
from bipartite_rec.engine.top_n import cut_back, key_of, rank_of, room_for

_NEAR_TIE = 1 - 1e-6  # the floor is set this much lower, to let in what ties with it
_SCANNED_A_STEP = 8  # scanning so many columns by vectors costs what retracing one step does


class Product(NamedTuple):
    """``left @ right``, weighed, and not worked out yet, so that keeping the best can be fused in.

    The sums have the type of the values of `right`.
    """

    left: CSR
    right: CSR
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
    reached: np.ndarray  # the columns of the row in hand, where its steps are retraced; likewise the next two
    totals: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray  # of the shortlisted, by rank
    keys: np.ndarray
    ties: int
    hub_shares: np.ndarray


class _Shared(NamedTuple):
    least: int
    counts: np.ndarray  # by column; all 0 between rows


def multiply(
    product: Product,
    skip: CSR | None = None,
    keep: Keep = KEEP_ALL,
    hubs: Hubs | None = None,
    min_shared: int = 1,
) -> CSR:
    """The positive entries of `product`, without those in `skip` and those of under `min_shared` terms.

    `hubs` tells how its right side was shortened, if it was.
    With ``keep.best`` a row runs from best to worst; else it has no order. With ``keep.tie_ranks``
    the result holds those ranks in place of columns.
    """
    left, right, scaling, _ = product
    width, kind = len(scaling.target_sizes), right.data.dtype.type
    if 0 < keep.best <= LANES:
        room = keep.best * left.n_rows
    else:
        room = int(np.minimum(multiplication_counts(left, right), min(keep.best or width, width)).sum())
    out = CSR(np.zeros(left.n_rows + 1, np.uint32), np.empty(room + 1, np.uint32), np.empty(room + 1))
    space = _Scratch(
        scratch("sums", width + LANES, kind),
        scratch("reached", width + LANES, np.uint32),
        scratch("totals", width + LANES, kind),
        scratch("sizes", width + LANES, np.float64),
        scratch("weights", width, np.float64),
        scratch("keys", room_for(keep.best), np.int64),
        2 ** width.bit_length() - 1,
        np.empty(LANES),
    )
    shared = _Shared(min_shared, scratch("counts", width if min_shared > 1 else 0, np.float64))
    _multiply(product, skip or empty_rows(left.n_rows), keep, hubs, shared, space, out)
    return CSR(out.indptr, out.indices[: out.indptr[-1]], out.data[: out.indptr[-1]])


@helper
def _add_up(left: CSR, row: int, right: CSR, hubs: Hubs | None, sums: np.ndarray, space: _Scratch) -> None:
    starts, columns, values = right
    for entry in range(left.indptr[row], left.indptr[row + 1]):
        middle, amount = left.indices[entry], sums.dtype.type(left.data[entry] if len(left.data) else 1.0)
        if len(values):
            for link in range(starts[middle], starts[middle + 1]):
                sums[columns[link]] += amount * values[link]
        else:
            for link in range(starts[middle], starts[middle + 1]):
                sums[columns[link]] += amount
    if hubs is not None:
        add_unlisted(left, row, right, hubs, sums, space.hub_shares)


@helper
def _drop_thin(left: CSR, row: int, right: CSR, hubs: Hubs | None, shared: _Shared, space: _Scratch) -> None:
    """Clear the sums that have too few terms."""
    (least, counts), ones = shared, left.data[:0]
    _add_up(
        CSR(left.indptr, left.indices, ones),
        row,
        CSR(right.indptr, right.indices, ones),
        hubs,
        counts,
        space,
    )
    for entry in range(left.indptr[row], left.indptr[row + 1]):
        for link in range(right.indptr[left.indices[entry]], right.indptr[left.indices[entry] + 1]):
            column = right.indices[link]
            space.sums[column] *= not 0 < counts[column] < least
            counts[column] = 0


@helper
def _shortlist(values: np.ndarray, found: int, first: int, keep: Keep, space: _Scratch) -> int:
    """Leave the keys of the best positive `values` in `space`, and count them.

    Their columns run from `first` on, or if that is negative, are those reached.
    """
    keys, chunks, groups = space.keys, (found + LANES - 1) // LANES, len(space.keys) // LANES
    floor, worst, kept = 0.0, 0, 0
    if chunks > groups:
        # A value that `best` entries reach, and few more: the best-th of some groups' maxima.
        for group in range(groups):
            largest_of_rows(keys, group, values, group, chunks, groups)
        cut_back(keys, len(keys), keep.best)
        floor = np.int64(keys[keep.best - 1]).view(np.float64) * _NEAR_TIE
    for chunk in range(chunks):
        lanes = lanes_above(values, chunk, floor)
        while lanes:
            place = np.uint64(chunk * LANES) + lowest_bit(lanes)
            lanes &= lanes - np.uint64(1)
            column = np.uint64(first) + place if first >= 0 else np.uint64(space.reached[place])
            rank = np.uint64(keep.tie_ranks[column]) if len(keep.tie_ranks) else column
            key = key_of(np.float64(values[place]), np.int64(rank), space.ties)
            keys[np.uint64(kept)], space.weights[rank] = key, values[place]
            kept += key > worst
            if kept == len(keys):
                kept = cut_back(keys, kept, keep.best)
                worst = keys[kept - 1]
    return cut_back(keys, kept, keep.best)


@lean_kernel
def _multiply(
    product: Product,
    skip: CSR,
    keep: Keep,
    hubs: Hubs | None,
    shared: _Shared,
    space: _Scratch,
    out: CSR,
) -> None:
    left, right, (formula, source_sizes, target_sizes), ordered = product
    starts, columns, _ = right
    sums, reached, totals, sizes, weights, keys, ties, _ = space
    by_target = formula.target + formula.smaller + formula.larger + formula.product > 0
    # Where a weight only grows with its sum, the best can be chosen before any is weighed.
    weigh_first = by_target or formula.single or not keep.best
    least = max(keep.floor, 5e-324)
    for row in range(len(left.indptr) - 1):
        _add_up(left, row, right, hubs, sums, space)
        if shared.least > 1:
            _drop_thin(left, row, right, hubs, shared, space)
        for entry in range(skip.indptr[row], skip.indptr[row + 1]):
            sums[skip.indices[entry]] = 0

        # Collect the sums, by scanning their span or by retracing the steps, whichever is shorter.
        entries, source = range(left.indptr[row], left.indptr[row + 1]), source_sizes[row]
        steps, first, last = 0, len(target_sizes) if ordered else 0, 0 if ordered else len(target_sizes) - 1
        for entry in entries:
            start, stop = starts[left.indices[entry]], starts[left.indices[entry] + 1]
            if start < stop:
                steps += np.int64(stop - start)  # type: ignore[assignment]
                first, last = min(first, columns[start]), max(last, columns[stop - 1])
        first -= first % LANES
        found = max(last + 1 - first, 0)
        scanned = steps * (2 if weigh_first else _SCANNED_A_STEP) > found
        if scanned:
            values, of_size = sums[first:], target_sizes[first:]
        else:
            values, of_size, found = totals, sizes, 0
            for entry in entries:
                for link in range(starts[left.indices[entry]], starts[left.indices[entry] + 1]):
                    column, at = columns[link], np.uint64(found)
                    reached[at], totals[at] = column, sums[column]
                    sums[column] = 0  # so a column met again weighs nothing
                    found += 1
            for place in range(found if weigh_first else 0):
                sizes[place] = target_sizes[reached[place]] if by_target else 1.0
            for place in range(LANES):
                totals[np.uint64(found + place)] = 0
        if weigh_first:
            for place in range(found):
                values[place] = weigh(formula, values[place], source, of_size[place])
        if len(keep.allowed):
            for place in range(found):
                values[place] *= keep.allowed[np.uint64(first + place if scanned else reached[place])]

        begin, kept = out.indptr[row], 0
        if keep.best:
            for place in range(_shortlist(values, found, first if scanned else -1, keep, space)):
                at, rank = np.uint64(begin + kept), np.uint64(rank_of(keys[place], ties))
                weight = weights[rank] if weigh_first else weigh(formula, weights[rank], source, 1.0)
                out.indices[at], out.data[at] = rank, weight
                kept += weight >= least
        else:
            for place in range(found if scanned else 0):
                reached[place] = first + place
            for place in range(found):
                # Written always and counted if kept: a branch here would be unpredictable.
                at, weight = np.uint64(begin + kept), values[place]
                out.indices[at], out.data[at] = reached[place], weight
                kept += weight >= least
            if len(keep.tie_ranks):
                for entry in range(begin, begin + kept):
                    out.indices[entry] = keep.tie_ranks[out.indices[entry]]
        if scanned:
            for place in range(found):
                values[place] = 0
        out.indptr[row + 1] = begin + kept
