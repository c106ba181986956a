"""The sparse matrix product behind projections, neighbors and sparse walks.

Each row of ``left @ right`` goes through these steps before the next begins, so the whole product is never
stored:

1. Add up the row in one dense array of sums, which stays in the cache.
2. Collect the candidates, which are the sums that may not be 0. We either *scan* the span of columns that the
   row reached, or *retrace* the additions of step 1, whichever is less work.
3. Turn the sums into weights, by a `Formula`.
4. Write out the best candidates, or all. One vector pass finds a floor that few of them reach, and only those
   are sorted. Where the formula allows it, only those are weighed, too.

In the loops, `entry` is an entry of `left`, `middle` is its column and so a row of `right`, and `link` is an
entry of that row.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, empty_rows, multiplication_counts
from bipartite_rec.engine.formulas import Scaling, weigh
from bipartite_rec.engine.hubs import MAX_HUBS, Hubs, add_unlisted
from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel
from bipartite_rec.engine.simd import LANES, lanes_above, largest_of_rows, lowest_bit
from bipartite_rec.engine.top_n import key_of, rank_of, shortlist_length, sort_and_truncate

# The floor of a shortlist is lowered by this factor, to let in the values that tie with it.
_FLOOR_SLACK = 1 - 1e-6
# Scanning so many columns by vectors costs as much as retracing one addition.
_SCANNED_COLUMNS_PER_STEP = 8
# Where every scanned column is also weighed, only so many cost that much.
_WEIGHED_COLUMNS_PER_STEP = 2
_SMALLEST_POSITIVE_FLOAT = 5e-324
# This stands in `_Candidates.first_column` for candidates that were collected by retracing.
_RETRACED = -1


class Product(NamedTuple):
    """The product ``left @ right``, weighed by `scaling`.

    It is not computed yet, so that choosing the best entries can be fused with computing it. The sums have
    the type of ``right.data``.
    """

    left: CSR
    right: CSR
    scaling: Scaling
    ordered: bool = True  # Whether each row of `right` has its columns sorted.


class EntryFilter(NamedTuple):
    """Which entries of each row of a product are kept."""

    best: int = 0  # Keep only so many of the largest entries, or all if this is 0.
    min_weight: float = 0.0  # Keep only the entries that are at least this large.
    # The rank of each column. A tie goes to the lowest rank, or to the first column if this is empty.
    tie_ranks: np.ndarray = np.empty(0, np.uint32)
    # A mask of the columns that may be kept. If it is empty, all may.
    allowed: np.ndarray = np.empty(0, bool)


KEEP_ALL = EntryFilter()


class _Workspace(NamedTuple):
    """The work arrays of `_multiply`, which cannot allocate any, and the two numbers that go with them."""

    sums: np.ndarray  # The sum of each column. All are 0 between rows.
    # The number of terms in each sum, if `min_shared` is over 1. These too are 0 between rows.
    term_counts: np.ndarray
    min_shared: int
    # The column, the sum and the target's size of each candidate that was collected by retracing.
    retraced_columns: np.ndarray
    retraced_sums: np.ndarray
    retraced_sizes: np.ndarray
    # The fields of a `_Shortlist`.
    keys: np.ndarray
    rank_mask: int
    values_by_rank: np.ndarray
    hub_shares: np.ndarray  # The work array of `add_unlisted`.


class _Shortlist(NamedTuple):
    """The part of `_Workspace` that holds a row's best candidates. `top_n` explains the keys.

    Passing the whole workspace to `_choose_best` would slow the projection of a very sparse graph by 2%.
    """

    keys: np.ndarray
    rank_mask: int
    values_by_rank: np.ndarray  # The exact values, since the keys lack their lowest bits.


class _Candidates(NamedTuple):
    """The sums of one row that may not be 0. They are replaced by their weights if they are weighed."""

    values: np.ndarray  # After the first `length` values, zeros follow up to a multiple of `LANES`.
    length: int
    # The columns are consecutive from this one on. If it is `_RETRACED`, they are in `retraced_columns`.
    first_column: int


def multiply(
    product: Product,
    skip: CSR | None = None,
    keep: EntryFilter = KEEP_ALL,
    hubs: Hubs | None = None,
    min_shared: int = 1,
) -> CSR:
    """Return the positive entries of `product` that `keep` selects.

    The entries in `skip` are left out, and so are sums of fewer than `min_shared` terms. If ``product.right``
    comes from `shorten_hubs`, pass the `hubs` that came with it.

    With ``keep.best``, each row runs from best to worst, and otherwise it has no order. With
    ``keep.tie_ranks``, the result holds those ranks in place of columns.
    """
    n_rows = product.left.n_rows
    if skip is None:
        skip = empty_rows(n_rows)
    # The kernel writes each entry before it knows whether to keep it, so it needs one spare place.
    capacity = _max_entries(product, keep.best) + 1
    out = CSR(np.zeros(n_rows + 1, np.uint32), np.empty(capacity, np.uint32), np.empty(capacity))
    _multiply(product, skip, keep, hubs, _workspace(product, keep.best, min_shared), out)
    n_entries = out.indptr[-1]
    return CSR(out.indptr, out.indices[:n_entries], out.data[:n_entries])


def _max_entries(product: Product, best: int) -> int:
    """Return an upper bound on the number of entries in the result."""
    if 0 < best <= LANES:
        return best * product.left.n_rows
    n_columns = len(product.scaling.target_sizes)
    max_row_length = min(best, n_columns) if best else n_columns
    return int(np.minimum(multiplication_counts(product.left, product.right), max_row_length).sum())


def _workspace(product: Product, best: int, min_shared: int) -> _Workspace:
    n_columns = len(product.scaling.target_sizes)
    # A vector that starts at the last column must still lie inside the array.
    padded_length = n_columns + LANES
    sum_type = product.right.data.dtype.type
    return _Workspace(
        sums=scratch("sums", padded_length, sum_type),
        term_counts=scratch("term counts", n_columns if min_shared > 1 else 0, np.float64),
        min_shared=min_shared,
        retraced_columns=scratch("retraced columns", padded_length, np.uint32),
        retraced_sums=scratch("retraced sums", padded_length, sum_type),
        retraced_sizes=scratch("retraced sizes", padded_length, np.float64),
        keys=scratch("keys", shortlist_length(best), np.int64),
        rank_mask=2 ** n_columns.bit_length() - 1,
        values_by_rank=scratch("values by rank", n_columns, np.float64),
        hub_shares=np.empty(MAX_HUBS),
    )


@no_alloc_kernel
def _multiply(
    product: Product, skip: CSR, keep: EntryFilter, hubs: Hubs | None, work: _Workspace, out: CSR
) -> None:
    """Write the rows of `multiply` into `out`, by the steps in the module's docstring."""
    left, right, scaling, is_ordered = product
    formula, source_sizes, target_sizes = scaling
    sums = work.sums
    shortlist = _Shortlist(work.keys, work.rank_mask, work.values_by_rank)
    uses_target_size = formula.target + formula.smaller + formula.larger + formula.product > 0
    # Where a weight only grows with its sum, the best can be chosen before any is weighed.
    weighs_all = uses_target_size or formula.rounds_to_float32 or not keep.best
    columns_per_step = _WEIGHED_COLUMNS_PER_STEP if weighs_all else _SCANNED_COLUMNS_PER_STEP
    min_weight = max(keep.min_weight, _SMALLEST_POSITIVE_FLOAT)

    for row in range(len(left.indptr) - 1):
        # Step 1: add up the row.
        _add_up_row(left, row, right, hubs, sums, work.hub_shares)
        if work.min_shared > 1:
            _clear_sums_of_few_terms(left, row, right, hubs, work)
        for entry in range(skip.indptr[row], skip.indptr[row + 1]):
            sums[skip.indices[entry]] = 0

        # Step 2: collect the candidates.
        n_steps, first_column, length = _span_of_row(left, row, right, is_ordered, len(target_sizes))
        is_scanned = n_steps * columns_per_step > length
        if is_scanned:
            values = sums[first_column:]
            sizes = target_sizes[first_column:]
        else:
            length = _retrace_row(left, row, right, work)
            first_column = _RETRACED
            values = work.retraced_sums
            sizes = work.retraced_sizes
            if weighs_all:
                _gather_sizes(target_sizes, uses_target_size, work.retraced_columns, length, sizes)
        candidates = _Candidates(values, length, first_column)

        # Step 3: weigh them.
        source_size = source_sizes[row]
        if weighs_all:
            for position in range(length):
                values[position] = weigh(formula, values[position], source_size, sizes[position])
        if len(keep.allowed):
            _clear_disallowed(candidates, keep.allowed, work.retraced_columns)

        # Step 4: write out the best, or all.
        start = out.indptr[row]
        if keep.best:
            n_best = _choose_best(candidates, keep.best, keep.tie_ranks, work.retraced_columns, shortlist)
            n_kept = 0
            for position in range(n_best):
                rank = np.uint64(rank_of(work.keys[position], work.rank_mask))
                weight = work.values_by_rank[rank]
                if not weighs_all:
                    weight = weigh(formula, weight, source_size, 1.0)
                # The entry is always written, and counted only if it is kept, which avoids a branch.
                slot = np.uint64(start + n_kept)
                out.indices[slot] = rank
                out.data[slot] = weight
                n_kept += weight >= min_weight
        else:
            n_kept = _write_all(candidates, work.retraced_columns, keep.tie_ranks, min_weight, out, start)
        out.indptr[row + 1] = start + n_kept

        # The sums must be 0 for the next row. Retracing has already cleared them.
        if is_scanned:
            for position in range(length):
                values[position] = 0


@kernel_helper
def _add_up_row(
    left: CSR, row: int, right: CSR, hubs: Hubs | None, sums: np.ndarray, hub_shares: np.ndarray
) -> None:
    """Add ``left[row] @ right`` to `sums`."""
    indptr, columns, values = right
    for entry in range(left.indptr[row], left.indptr[row + 1]):
        middle = left.indices[entry]
        amount = sums.dtype.type(left.data[entry] if len(left.data) else 1.0)
        if len(values):
            for link in range(indptr[middle], indptr[middle + 1]):
                sums[columns[link]] += amount * values[link]
        else:
            for link in range(indptr[middle], indptr[middle + 1]):
                sums[columns[link]] += amount
    if hubs is not None:
        add_unlisted(left, row, right, hubs, sums, hub_shares)


@kernel_helper
def _clear_sums_of_few_terms(left: CSR, row: int, right: CSR, hubs: Hubs | None, work: _Workspace) -> None:
    """Set the sums of fewer than ``work.min_shared`` terms to 0."""
    term_counts = work.term_counts
    no_values = left.data[:0]
    unweighted_left = CSR(left.indptr, left.indices, no_values)
    unweighted_right = CSR(right.indptr, right.indices, no_values)
    _add_up_row(unweighted_left, row, unweighted_right, hubs, term_counts, work.hub_shares)
    for entry in range(left.indptr[row], left.indptr[row + 1]):
        middle = left.indices[entry]
        for link in range(right.indptr[middle], right.indptr[middle + 1]):
            column = right.indices[link]
            # A column that is met again has the count 0, and stays as it is. Multiplying avoids a branch.
            has_few_terms = 0 < term_counts[column] < work.min_shared
            work.sums[column] *= not has_few_terms
            term_counts[column] = 0


@kernel_helper
def _span_of_row(left: CSR, row: int, right: CSR, is_ordered: bool, n_columns: int) -> tuple[int, int, int]:
    """Return the number of additions in a row, and the start and length of the span of columns they reach.

    The span starts at a multiple of `LANES`. Unless the rows of `right` are sorted, it covers all columns.
    """
    n_steps = 0
    first_column = n_columns if is_ordered else 0
    last_column = 0 if is_ordered else n_columns - 1
    for entry in range(left.indptr[row], left.indptr[row + 1]):
        middle = left.indices[entry]
        start = right.indptr[middle]
        stop = right.indptr[middle + 1]
        if start < stop:
            n_steps += np.int64(stop - start)  # type: ignore[assignment]
            first_column = min(first_column, right.indices[start])
            last_column = max(last_column, right.indices[stop - 1])
    first_column -= first_column % LANES
    return n_steps, first_column, max(last_column + 1 - first_column, 0)


@kernel_helper
def _retrace_row(left: CSR, row: int, right: CSR, work: _Workspace) -> int:
    """Follow the additions of a row again, move each sum to ``work.retraced_sums``, and return how many."""
    length = 0
    for entry in range(left.indptr[row], left.indptr[row + 1]):
        middle = left.indices[entry]
        for link in range(right.indptr[middle], right.indptr[middle + 1]):
            column = right.indices[link]
            work.retraced_sums[np.uint64(length)] = work.sums[column]
            work.retraced_columns[np.uint64(length)] = column
            # A column that is met again thus becomes a candidate of 0, which is never kept.
            work.sums[column] = 0
            length += 1
    for lane in range(LANES):
        work.retraced_sums[np.uint64(length + lane)] = 0
    return length


@kernel_helper
def _gather_sizes(
    target_sizes: np.ndarray, are_used: bool | np.bool_, columns: np.ndarray, length: int, out: np.ndarray
) -> None:
    """Copy the sizes of the first `length` of `columns` to `out`, or ones if the formula ignores them."""
    for position in range(length):
        out[position] = target_sizes[columns[position]] if are_used else 1.0


@kernel_helper
def _clear_disallowed(candidates: _Candidates, allowed: np.ndarray, retraced_columns: np.ndarray) -> None:
    """Set the candidates whose columns are not `allowed` to 0. Multiplying avoids a branch."""
    values, length, first_column = candidates
    for position in range(length):
        column = retraced_columns[position] if first_column == _RETRACED else first_column + position
        values[position] *= allowed[np.uint64(column)]


@kernel_helper
def _choose_best(
    candidates: _Candidates,
    best: int,
    tie_ranks: np.ndarray,
    retraced_columns: np.ndarray,
    shortlist: _Shortlist,
) -> int:
    """Leave the keys of the `best` positive candidates in `shortlist`, best first, and return how many."""
    values, length, first_column = candidates
    keys, rank_mask, values_by_rank = shortlist
    n_vectors = (length + LANES - 1) // LANES
    n_key_vectors = len(keys) // LANES

    floor = 0.0
    if n_vectors > n_key_vectors:
        # We deal the values into as many groups as there are keys. At least `best` values reach the best-th
        # largest of the groups' maxima, and few more do, so that is a good floor.
        for vector in range(n_key_vectors):
            largest_of_rows(keys, vector, values, (vector, n_vectors, n_key_vectors))
        sort_and_truncate(keys, len(keys), best)
        floor = np.int64(keys[best - 1]).view(np.float64) * _FLOOR_SLACK

    key_to_beat = 0
    n_keys = 0
    for vector in range(n_vectors):
        lanes = lanes_above(values, vector, floor)
        while lanes:
            position = np.uint64(vector * LANES) + lowest_bit(lanes)
            lanes &= lanes - np.uint64(1)
            if first_column >= 0:
                column = np.uint64(first_column) + position
            else:
                column = np.uint64(retraced_columns[position])
            rank = np.uint64(tie_ranks[column]) if len(tie_ranks) else column
            value = values[position]
            key = key_of(np.float64(value), np.int64(rank), rank_mask)
            # The key is always written, and counted only if it is good enough, which avoids a branch.
            keys[np.uint64(n_keys)] = key
            values_by_rank[rank] = value
            n_keys += key > key_to_beat
            if n_keys == len(keys):
                n_keys = sort_and_truncate(keys, n_keys, best)
                key_to_beat = keys[n_keys - 1]
    return sort_and_truncate(keys, n_keys, best)


@kernel_helper
def _write_all(
    candidates: _Candidates,
    columns: np.ndarray,
    tie_ranks: np.ndarray,
    min_weight: float,
    out: CSR,
    start: int,
) -> int:
    """Write the candidates of `min_weight` or more into `out`, from `start` on, and return how many.

    `columns` holds the columns of retraced candidates. For scanned ones, it is filled here.
    """
    values, length, first_column = candidates
    if first_column != _RETRACED:
        for position in range(length):
            columns[position] = first_column + position
    n_kept = 0
    for position in range(length):
        # The entry is always written, and counted only if it is kept. A branch here would be unpredictable.
        slot = np.uint64(start + n_kept)
        weight = values[position]
        out.indices[slot] = columns[position]
        out.data[slot] = weight
        n_kept += weight >= min_weight
    if len(tie_ranks):
        for entry in range(start, start + n_kept):
            out.indices[entry] = tie_ranks[out.indices[entry]]
    return n_kept
