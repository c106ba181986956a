"""Rows of a user, an item and values to links: one for each pair, however often it repeats."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

REPEATS = ("last", "sum", "mean", "count")
_KEY_BITS = 63


def link_pairs(
    shape: tuple[int, int],
    rows: np.ndarray,
    columns: np.ndarray,
    values: Mapping[str, np.ndarray],
    repeats: Mapping[str, str],
    times: np.ndarray | None = None,
) -> tuple[sparse.csr_array, dict[str, np.ndarray]]:
    """The matrix of the distinct pairs, and their `values` in its order.

    A pair has the values of its latest row by `times`, else of its last, but for the attributes that
    `repeats` gives another rule. Where such an attribute is not among the `values`, each row counts 1.
    """
    item_bits = shape[1].bit_length()
    pairs, order = _sorted((rows.astype(np.int64) << item_bits) | columns, shape[0].bit_length() + item_bits)
    is_last = np.ones(len(pairs), bool)
    np.not_equal(pairs[:-1], pairs[1:], out=is_last[:-1])
    pairs = pairs[is_last]
    chosen = order[is_last if times is None or len(pairs) == len(order) else _latest(is_last, order, times)]
    link_values = {name: column.take(chosen) for name, column in values.items()}
    for name, rule in repeats.items():
        if rule != "last" and len(order):
            firsts = np.flatnonzero(np.roll(is_last, 1))
            numbers = values[name][order] if name in values and rule != "count" else np.ones(len(order))
            known = np.add.reduceat(~np.isnan(numbers), firsts, dtype=float)
            sums = np.where(known > 0, np.add.reduceat(np.nan_to_num(numbers), firsts), np.nan)
            link_values[name] = sums / known if rule == "mean" else sums
    index_type = np.int32 if max(len(pairs), *shape) < 2**31 else np.int64
    starts = np.searchsorted(pairs, np.arange(shape[0] + 1) << item_bits).astype(index_type)
    indices = (pairs & ((1 << item_bits) - 1)).astype(index_type)
    return sparse.csr_array((np.ones(len(pairs)), indices, starts), shape=shape), link_values


def _sorted(pairs: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """`pairs` in order, and the row of each. Sorting both in one key is many times faster than argsort."""
    row_bits = len(pairs).bit_length()
    if bits + row_bits > _KEY_BITS:
        order = np.argsort(pairs, kind="stable")
        return pairs[order], order
    pairs <<= row_bits
    pairs |= np.arange(len(pairs))
    pairs.sort()
    order = pairs & ((1 << row_bits) - 1)
    pairs >>= row_bits
    return pairs, order


def _latest(is_last: np.ndarray, order: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Mark each pair's latest row instead of its last."""
    rivals = np.flatnonzero(~(is_last & np.roll(is_last, 1)))
    firsts = np.flatnonzero(np.roll(is_last[rivals], 1))
    when = np.nan_to_num(times[order[rivals]], nan=-np.inf)
    latest = np.repeat(np.maximum.reduceat(when, firsts), np.diff(firsts, append=len(rivals)))
    marked = is_last.copy()
    marked[rivals] = False
    marked[np.maximum.reduceat(np.where(when == latest, rivals, -1), firsts)] = True
    return marked
