"""A shortcut past hubs, which would make the search for each node's heaviest edges quadratic.

A hub is a very long row on the right side of a product, such as a user who has nearly every item. Each of its
columns is a source that reaches all the others through it.

Call the columns that have the same size and belong to the same hubs a class. For a source that reaches them
through hubs only, the columns of a class have the same weight, and ties go to the first. So a hub need list
only the first few columns of each class, provided that the unlisted ones still get its share when another
path reaches them. `shorten_hubs` drops those columns, and `add_unlisted` gives them their shares.
"""

import math
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, indptr_of
from bipartite_rec.engine.jit import kernel_helper
from bipartite_rec.engine.simd import lowest_bit

# A hub has at least so many entries, and causes more than one in so many of all additions.
_MIN_HUB_LENGTH = 2000
_HUB_WORK_DIVISOR = 50
# Shortening must divide the additions by this, since with shortened hubs each costs about five plain ones.
_MIN_GAIN = 6
# Each hub has one bit in a byte.
MAX_HUBS = 8


class Hubs(NamedTuple):
    """What `shorten_hubs` took out of a matrix."""

    rows: np.ndarray  # The rows that were shortened.
    unlisted: np.ndarray  # A byte for each column, whose bit i is set if ``rows[i]`` dropped the column.


def shorten_hubs(right: CSR, sizes: np.ndarray, best: int) -> tuple[CSR, Hubs | None]:
    """Return `right` with its hubs cut down to the columns that can be among the `best` through hubs alone.

    `sizes` has the size of each column. Where the shortcut does not apply or does not pay, the result is
    `right` itself and None.
    """
    is_weighted = len(right.data) > 0
    if is_weighted or not best:
        return right, None
    row_lengths = right.row_lengths
    # A row is added up once for each of its columns.
    row_steps = np.square(row_lengths, dtype=float)
    total_steps = row_steps.sum()
    hubs = np.flatnonzero((row_lengths >= _MIN_HUB_LENGTH) & (row_steps > total_steps / _HUB_WORK_DIVISOR))
    if not len(hubs):
        return right, None
    longest_first = np.argsort(-row_lengths[hubs], kind="stable")
    hubs = hubs[longest_first[:MAX_HUBS]]

    hub_entries = [slice(right.indptr[hub], right.indptr[hub + 1]) for hub in hubs]
    unlisted = _unlisted_columns([right.indices[entries] for entries in hub_entries], sizes, best)
    is_kept = np.ones(len(right.indices), bool)
    new_lengths = row_lengths.copy()
    for hub, entries in zip(hubs, hub_entries, strict=True):
        is_kept[entries] = unlisted[right.indices[entries]] == 0
        new_lengths[hub] = is_kept[entries].sum()

    new_steps = (new_lengths * row_lengths.astype(float)).sum()
    if _MIN_GAIN * new_steps > total_steps:
        return right, None
    new_right = CSR(indptr_of(new_lengths), right.indices[is_kept], UNWEIGHTED)
    return new_right, Hubs(hubs.astype(np.uint32), unlisted)


def _unlisted_columns(hub_columns: list[np.ndarray], sizes: np.ndarray, best: int) -> np.ndarray:
    """Return `Hubs.unlisted`: the bits of each column's hubs, or 0 for the first columns of each class."""
    hub_bits = np.zeros(len(sizes), np.uint8)
    for bit, columns in enumerate(hub_columns):
        hub_bits[columns] |= 1 << bit
    classes = (sizes.astype(np.int64) << MAX_HUBS) | hub_bits
    order = np.argsort(classes, kind="stable")
    sorted_classes = classes[order]
    position_in_class = np.arange(len(order)) - np.searchsorted(sorted_classes, sorted_classes)
    # One more column than `best` stays listed, since the source itself may be among them.
    hub_bits[order[position_in_class <= best]] = 0
    return hub_bits


@kernel_helper
def add_unlisted(
    left: CSR, row: int, right: CSR, hubs: Hubs, sums: np.ndarray, hub_shares: np.ndarray
) -> None:
    """Add to each sum that `row` has reached the shares of the row's hubs that dropped that column.

    `hub_shares` is a work array with a place for each hub.
    """
    entries = range(left.indptr[row], left.indptr[row + 1])
    row_hub_bits = 0
    for entry in entries:
        for bit in range(len(hubs.rows)):
            if left.indices[entry] == hubs.rows[bit]:
                row_hub_bits |= 1 << bit
                hub_shares[bit] = left.data[entry] if len(left.data) else 1.0

    # A column may be reached many times, so a finished sum is marked by a minus sign.
    for entry in entries:
        middle = left.indices[entry]
        for link in range(right.indptr[middle], right.indptr[middle + 1]):
            column = right.indices[link]
            if math.copysign(1, sums[column]) > 0:
                missing_hub_bits = row_hub_bits & hubs.unlisted[column]
                while missing_hub_bits:
                    sums[column] += hub_shares[lowest_bit(missing_hub_bits)]
                    missing_hub_bits &= missing_hub_bits - 1
                sums[column] = -sums[column]

    # The second pass takes the marks off.
    for entry in entries:
        middle = left.indices[entry]
        for link in range(right.indptr[middle], right.indptr[middle + 1]):
            column = right.indices[link]
            sums[column] = abs(sums[column])
