"""Sorting rows of a user and an item by their pair, which may repeat, and finding pairs in a matrix."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

# The bits of an int64, without its sign.
_KEY_BITS = 63


class PairGroups(NamedTuple):
    """Rows, grouped by their pair of a user and an item.

    Attributes
    ----------
    matrix
        A users x items matrix with 1.0 for each distinct pair.
    order
        The row numbers, sorted by pair as the matrix's entries are. A pair's rows come oldest first.
    is_latest
        For each entry of `order`, whether it is the last of its pair.
    """

    matrix: sparse.csr_array
    order: np.ndarray
    is_latest: np.ndarray

    @property
    def has_repeats(self) -> bool:
        return self.matrix.nnz < len(self.order)

    def latest_rows(self) -> np.ndarray:
        """Return the number of each pair's latest row."""
        return self.order[self.is_latest] if self.has_repeats else self.order

    def row_counts(self) -> np.ndarray:
        """Return how many rows each pair has."""
        return np.diff(np.flatnonzero(self.is_latest), prepend=-1)

    def combined(self, numbers: np.ndarray, rule: str) -> np.ndarray:
        """Return each pair's "last" of the rows' `numbers`, their "sum" or "mean", or their "count".

        A sum or a mean passes over NaN, and is NaN for a pair that has nothing else.
        """
        if rule == "count":
            return self.row_counts().astype(float)
        if rule == "last" or not self.has_repeats:
            return numbers.take(self.latest_rows())
        in_order = numbers.take(self.order)
        starts = np.flatnonzero(np.roll(self.is_latest, 1))
        counts = np.add.reduceat(~np.isnan(in_order), starts, dtype=float)
        sums = np.where(counts > 0, np.add.reduceat(np.nan_to_num(in_order), starts), np.nan)
        return sums / counts if rule == "mean" else sums


def group_pairs(
    shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray, times: np.ndarray | None = None
) -> PairGroups:
    """Group rows by pair. A pair's rows are put in order of their `times`, and otherwise keep their order."""
    # A pair's key has the user in its high bits and the item in its low ones, so keys sort as links do.
    n_users, n_items = shape
    item_bits = n_items.bit_length()
    # The keys are changed in place throughout, since on a long table each copy is slow.
    keys = np.left_shift(rows, item_bits, dtype=np.int64)
    keys |= columns
    keys, order = _sort_keys(keys, n_users.bit_length() + item_bits)
    is_latest = np.ones(len(keys), bool)
    np.not_equal(keys[:-1], keys[1:], out=is_latest[:-1])
    if not is_latest.all():
        keys = keys[is_latest]
        if times is not None:
            _sort_each_pair_by_time(order, is_latest, times)

    index_type = np.int32 if max(len(keys), *shape) < 2**31 else np.int64
    indptr = np.searchsorted(keys, np.arange(n_users + 1) << item_bits).astype(index_type)
    keys &= _low_bits(item_bits)
    indices = keys.astype(index_type)
    matrix = sparse.csr_array((np.ones(len(keys)), indices, indptr), shape=shape)
    return PairGroups(matrix, order, is_latest)


def _low_bits(count: int) -> int:
    return (1 << count) - 1


def _sort_keys(keys: np.ndarray, key_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `keys` in order, and the row that each came from. This may overwrite `keys`."""
    row_bits = len(keys).bit_length()
    if key_bits + row_bits > _KEY_BITS:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # Packing the row's number under the key, and sorting in place, is many times faster than argsort.
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & _low_bits(row_bits)
    keys >>= row_bits
    return keys, order


def _sort_each_pair_by_time(order: np.ndarray, is_latest: np.ndarray, times: np.ndarray) -> None:
    """Rearrange `order` so that each pair's rows come oldest first. A row without a time is the oldest."""
    # Most pairs have a single row, so we look at the others only.
    is_first = np.roll(is_latest, 1)
    repeated = np.flatnonzero(~(is_first & is_latest))
    row_times = np.nan_to_num(times[order[repeated]], nan=-np.inf)
    goes_back_in_time = (row_times[1:] < row_times[:-1]) & ~is_first[repeated[1:]]
    if not goes_back_in_time.any():
        return
    # A complex number sorts by its real part and then by its imaginary part. The pairs are in order
    # already, and a stable sort makes use of that, which `np.lexsort` does not.
    pair_and_time = np.cumsum(is_first[repeated]).astype(complex)
    pair_and_time.imag = row_times
    order[repeated] = order[repeated[np.argsort(pair_and_time, kind="stable")]]


def entry_pairs(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the column of each entry."""
    rows = np.arange(matrix.shape[0], dtype=matrix.indices.dtype).repeat(np.diff(matrix.indptr))
    return rows, matrix.indices


def find_entries(matrix: sparse.csr_array | None, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the place of each pair in ``matrix.indices``, or -1 if the matrix lacks it."""
    if matrix is None or not matrix.nnz or not len(rows):
        return np.full(len(rows), -1)
    entry_keys = _pair_keys(*entry_pairs(matrix), matrix.shape[1])
    # The entries are nearly always in order already, which a stable sort sees in one pass.
    order = np.argsort(entry_keys, kind="stable")
    keys = _pair_keys(rows, columns, matrix.shape[1])
    entries = order[np.searchsorted(entry_keys[order], keys).clip(max=matrix.nnz - 1)]
    return np.where(entry_keys[entries] == keys, entries, -1)


def _pair_keys(rows: np.ndarray, columns: np.ndarray, n_columns: int) -> np.ndarray:
    return rows.astype(np.int64) * n_columns + columns


def select_entries(matrix: sparse.csr_array, kept: np.ndarray) -> sparse.csr_array:
    """Return a matrix with 1.0 at these places of ``matrix.indices``, which must be in ascending order."""
    indptr = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    return sparse.csr_array((np.ones(len(kept)), matrix.indices[kept], indptr), shape=matrix.shape)
