"""A shortcut past hubs, which would make the search for each node's heaviest edges quadratic.

Take the nodes of one degree that belong to the same hubs. To a source that meets them through hubs
only they weigh the same, and ties go to the first. So a hub need list only the first few of each
such class, provided that the others still get its share when another path reaches them.
"""

import math
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED, indptr_of
from bipartite_rec.engine.jit import helper
from bipartite_rec.engine.simd import lowest_bit

_SMALLEST_HUB = 2000
_LEAST_GAIN = 6  # a step beside shortened hubs costs about five plain ones
_MOST_HUBS = 8  # a bit each in one byte


class Hubs(NamedTuple):
    rows: np.ndarray  # the rows that were cut short
    unlisted: np.ndarray  # for each column, a bit for each of those that dropped it


def shortened(right: CSR, sizes: np.ndarray, best: int) -> tuple[CSR, Hubs | None]:
    """`right` with its hubs cut down to the columns that can be among the `best` through hubs alone."""
    lengths = right.row_lengths
    work = np.square(lengths, dtype=float)
    hubs = np.flatnonzero((lengths >= _SMALLEST_HUB) & (work > work.sum() / 50))
    if not (best and len(hubs)) or len(right.data):
        return right, None
    hubs = hubs[np.argsort(-lengths[hubs], kind="stable")[:_MOST_HUBS]]
    spans = [slice(right.indptr[hub], right.indptr[hub + 1]) for hub in hubs]
    unlisted = np.zeros(len(sizes), np.uint8)
    for bit, span in enumerate(spans):
        unlisted[right.indices[span]] |= 1 << bit
    classes = sizes.astype(np.int64) << _MOST_HUBS | unlisted
    order = np.argsort(classes, kind="stable")
    place_in_class = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    unlisted[order[place_in_class <= best]] = 0  # one more than `best`, since the source may be among them
    kept = np.ones(len(right.indices), bool)
    for hub, span in zip(hubs, spans, strict=True):
        kept[span] = unlisted[right.indices[span]] == 0
        lengths[hub] = kept[span].sum()
    if _LEAST_GAIN * (lengths * np.sqrt(work)).sum() > work.sum():
        return right, None
    return CSR(indptr_of(lengths), right.indices[kept], UNWEIGHTED), Hubs(hubs.astype(np.uint32), unlisted)


@helper
def add_unlisted(left: CSR, row: int, right: CSR, hubs: Hubs, sums: np.ndarray, shares: np.ndarray) -> None:
    """Give the columns that this row has reached the shares of its hubs that dropped them."""
    entries, own = range(left.indptr[row], left.indptr[row + 1]), 0
    for entry in entries:
        for bit in range(len(hubs.rows)):
            if left.indices[entry] == hubs.rows[bit]:
                own |= 1 << bit
                shares[bit] = left.data[entry] if len(left.data) else 1.0
    # The first pass marks a finished sum by its sign, and the second takes the marks off.
    for first_pass in (True, False):
        for entry in entries:
            for link in range(right.indptr[left.indices[entry]], right.indptr[left.indices[entry] + 1]):
                column = right.indices[link]
                if not first_pass:
                    sums[column] = abs(sums[column])
                elif math.copysign(1, sums[column]) > 0:
                    bits = own & hubs.unlisted[column]
                    while bits:
                        sums[column] += shares[lowest_bit(bits)]
                        bits &= bits - 1
                    sums[column] = -sums[column]
