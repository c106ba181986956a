"""From rows of a user, an item and values to links: one for each pair, however often it repeats."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

REPEATS = ("last", "sum", "mean", "count")
# The bits of an int64, without its sign.
_KEY_BITS = 63


def link_pairs(
    shape: tuple[int, int],
    rows: np.ndarray,
    columns: np.ndarray,
    values: Mapping[str, np.ndarray],
    repeats: Mapping[str, str],
    times: np.ndarray | None = None,
) -> tuple[sparse.csr_array, dict[str, np.ndarray]]:
    """Return the matrix of the distinct pairs, and their `values` in its order.

    A pair has the values of its latest row by `times`, else of its last, but for the attributes that
    `repeats` gives another rule. Where such an attribute is not among the `values`, each row counts 1.
    """
    # A pair's key has the user in its high bits and the item in its low ones, so keys sort as links do.
    n_users, n_items = shape
    item_bits = n_items.bit_length()
    keys, order = _sort_keys((rows.astype(np.int64) << item_bits) | columns, n_users.bit_length() + item_bits)
    is_last_of_pair = np.ones(len(keys), bool)
    np.not_equal(keys[:-1], keys[1:], out=is_last_of_pair[:-1])
    keys = keys[is_last_of_pair]

    is_chosen = is_last_of_pair
    if times is not None and len(keys) < len(order):
        is_chosen = _mark_latest(is_last_of_pair, order, times)
    chosen_rows = order[is_chosen]
    link_values = {name: column.take(chosen_rows) for name, column in values.items()}
    for name, rule in repeats.items():
        if rule != "last" and len(order):
            has_numbers = name in values and rule != "count"
            numbers = values[name][order] if has_numbers else np.ones(len(order))
            link_values[name] = _aggregate(numbers, is_last_of_pair, rule)

    index_type = np.int32 if max(len(keys), *shape) < 2**31 else np.int64
    indptr = np.searchsorted(keys, np.arange(n_users + 1) << item_bits).astype(index_type)
    indices = (keys & _low_bits(item_bits)).astype(index_type)
    return sparse.csr_array((np.ones(len(keys)), indices, indptr), shape=shape), link_values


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


def _first_rows(is_last_of_pair: np.ndarray) -> np.ndarray:
    """Return where each pair's rows begin, which is just after those of the pair before end."""
    return np.flatnonzero(np.roll(is_last_of_pair, 1))


def _aggregate(numbers: np.ndarray, is_last_of_pair: np.ndarray, rule: str) -> np.ndarray:
    """Return each pair's sum or mean of its `numbers` that are not NaN, or NaN if it has none."""
    starts = _first_rows(is_last_of_pair)
    counts = np.add.reduceat(~np.isnan(numbers), starts, dtype=float)
    sums = np.where(counts > 0, np.add.reduceat(np.nan_to_num(numbers), starts), np.nan)
    return sums / counts if rule == "mean" else sums


def _mark_latest(is_last_of_pair: np.ndarray, order: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Mark each pair's latest row instead of its last. Among rows of one time, the last wins."""
    # Most pairs have a single row, so we look at the others only.
    is_only_row = is_last_of_pair & np.roll(is_last_of_pair, 1)
    repeated = np.flatnonzero(~is_only_row)
    starts = _first_rows(is_last_of_pair[repeated])
    row_times = np.nan_to_num(times[order[repeated]], nan=-np.inf)
    latest_times = np.maximum.reduceat(row_times, starts).repeat(np.diff(starts, append=len(repeated)))
    latest_rows = np.maximum.reduceat(np.where(row_times == latest_times, repeated, -1), starts)
    is_latest = is_only_row.copy()
    is_latest[latest_rows] = True
    return is_latest
