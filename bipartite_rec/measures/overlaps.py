"""Clustering and redundancy: sums over the rows of a projection, each row dropped as soon as it is read.

A hub puts every pair of its neighbors into the projection. So the largest hubs are left out of the product,
each node gets a word with a bit for each hub that it has, and pairs that share hubs alone are summed by
class: nodes of one word and one degree are alike to all others.
"""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine import formulas
from bipartite_rec.engine.csr import (
    CSR,
    UNWEIGHTED,
    Links,
    balanced_blocks,
    multiplication_counts,
    one_hot_rows,
    scratch,
)
from bipartite_rec.engine.formulas import Formula, Scaling, weigh
from bipartite_rec.engine.jit import lean_kernel
from bipartite_rec.engine.lanes import as_marks
from bipartite_rec.engine.products import Product, multiply
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.search_lanes import count_bits
from bipartite_rec.engine.simd import LANES, lowest_bit

MODES = {"dot": formulas.JACCARD, "min": formulas.OVERLAP, "max": formulas.PROXIMITY}
_FEW_STEPS = 5e7  # too few to look for hubs
_STEPS_A_CLASS_PAIR = 2


class _Classes(NamedTuple):
    words: np.ndarray
    degrees: np.ndarray
    sizes: np.ndarray
    of_user: np.ndarray


class _Overlaps:
    """The projection onto users, for the rows of `users`. Pass ``links.swapped`` for that onto items."""

    def __init__(self, links: Links, users: np.ndarray) -> None:
        self.links, self.users = links, users
        rows = links.by_user.take(users)
        self.hubs, self.classes = _cheapest_hubs(links, rows)
        self.words = self.classes.words[self.classes.of_user]
        is_hub = np.zeros(links.by_item.n_rows, bool)
        is_hub[self.hubs] = True
        kept = np.flatnonzero(~is_hub[rows.indices])
        self.rows = CSR(np.searchsorted(kept, rows.indptr).astype(np.uint32), rows.indices[kept], UNWEIGHTED)
        self.blocks = balanced_blocks(multiplication_counts(self.rows, links.by_item))
        count = len(self.classes.sizes)
        self.class_blocks = balanced_blocks(np.full(count, float(_STEPS_A_CLASS_PAIR * count)))

    def shared(self, block: slice) -> CSR:
        """How many items, hubs apart, each user of a block shares with each other user."""
        users, degrees = self.users[block], self.links.user_degrees
        scaling = Scaling(formulas.SUM, degrees[users], degrees)
        return multiply(Product(self.rows.part(block), self.links.by_item, scaling), one_hot_rows(users))


def _cheapest_hubs(links: Links, rows: CSR) -> tuple[np.ndarray, _Classes]:
    """The items to treat as hubs, so that the product of `rows` and the pairs of classes cost least."""
    steps = np.bincount(rows.indices, minlength=links.by_item.n_rows) * links.item_degrees
    order, users = np.argsort(-steps, kind="stable"), links.by_user.n_rows
    least, hubs = steps.sum(), order[:0]
    classes = _Classes(np.zeros(1, np.uint64), np.ones(1), np.array([users]), np.zeros(users, np.intp))
    count = 1
    while least > _FEW_STEPS and count <= LANES:
        trial = _classes_of(as_marks(links.by_item.take(order[:count]), users), links.user_degrees)
        pair_steps = _STEPS_A_CLASS_PAIR * len(trial.sizes) ** 2
        if pair_steps > least:
            break
        if (cost := pair_steps + steps[order[count:]].sum()) < least:
            least, hubs, classes = cost, order[:count], trial
        count *= 2
    return hubs, classes


def _classes_of(words: np.ndarray, degrees: np.ndarray) -> _Classes:
    keys = np.unique(words, return_inverse=True)[1] * (int(degrees.max()) + 1) + degrees.astype(np.intp)
    _, first, of_user, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return _Classes(words[first], degrees[first], sizes, of_user)


@lean_kernel
def _overlap_by_class(classes: _Classes, formula: Formula, first: int, last: int, sums: np.ndarray) -> None:
    """For a user of each class: the overlaps with all others if hubs alone were shared, and their number."""
    words, degrees, sizes, _ = classes
    for own in range(first, last):
        for other in range(len(words)):
            hubs = count_bits(words[own] & words[other])
            if hubs:
                count = sizes[other] - (other == own)
                sums[own, 0] += count * weigh(formula, float(hubs), degrees[own], degrees[other])
                sums[own, 1] += count


@lean_kernel
def _add_overlaps(
    shared: CSR,
    users: np.ndarray,
    words: np.ndarray,
    degrees: np.ndarray,
    formula: Formula,
    sums: np.ndarray,
) -> None:
    """Correct the sums of `_overlap_by_class` for the pairs that share more than hubs."""
    for row in range(len(users)):
        user, total, count = users[row], 0.0, 0
        for entry in range(shared.indptr[row], shared.indptr[row + 1]):
            other = shared.indices[entry]
            hubs = count_bits(words[user] & words[other])
            total += weigh(formula, shared.data[entry] + hubs, degrees[user], degrees[other])
            if hubs:
                total -= weigh(formula, float(hubs), degrees[user], degrees[other])
            count += hubs == 0
        sums[row, 0] += total
        sums[row, 1] += count


def _clustering_of_users(links: Links, wanted: np.ndarray, formula: Formula) -> np.ndarray:
    overlaps = _Overlaps(links, np.flatnonzero(wanted))
    classes, users, label = overlaps.classes, overlaps.users, "Measuring clustering"
    by_class = np.zeros((len(classes.sizes), 2))

    def add_classes(_: None, block: slice) -> None:
        _overlap_by_class(classes, formula, block.start, block.stop, by_class)

    def add_rows(_: None, block: slice) -> None:
        shared = overlaps.shared(block)
        _add_overlaps(shared, users[block], overlaps.words, links.user_degrees, formula, sums[block])

    if len(overlaps.hubs):
        map_blocks(add_classes, None, overlaps.class_blocks, label=label)
    sums = by_class[classes.of_user[users]]
    map_blocks(add_rows, None, overlaps.blocks, label=label)
    return sums[:, 0] / np.maximum(sums[:, 1], 1)


def clustering(links: Links, mode: str = "dot", wanted: np.ndarray | None = None) -> np.ndarray:
    """Latapy's clustering: a node's mean overlap with those two links away. NaN if it is not `wanted`."""
    scores, sides = _by_side(links, wanted)
    for own, chosen, part in sides:
        part[chosen] = _clustering_of_users(own, chosen, MODES[mode])
    return scores


@lean_kernel
def _redundant_by_class(classes: _Classes, first: int, last: int, at_hub: np.ndarray) -> None:
    """Count for each hub the ordered pairs of its users that share another hub."""
    words, _, sizes, _ = classes
    for own in range(first, last):
        for other in range(len(words)):
            word = words[own] & words[other]
            if count_bits(word) > 1:
                while word:
                    at_hub[lowest_bit(word)] += sizes[own] * (sizes[other] - (other == own))
                    word &= word - np.uint64(1)


@lean_kernel
def _add_redundant(
    shared: CSR,
    rows: CSR,
    by_item: CSR,
    users: np.ndarray,
    words: np.ndarray,
    twice: np.ndarray,
    at_link: np.ndarray,
    at_hub: np.ndarray,
) -> None:
    """Count for each link in `rows` the item's other users who share a second item with the link's user."""
    for row in range(len(users)):
        entries = range(shared.indptr[row], shared.indptr[row + 1])
        for entry in entries:
            word = words[users[row]] & words[shared.indices[entry]]
            twice[shared.indices[entry]] = shared.data[entry] + count_bits(word) > 1
            if count_bits(word) == 1:
                at_hub[lowest_bit(word)] += 1
        for link in range(rows.indptr[row], rows.indptr[row + 1]):
            item, count = rows.indices[link], 0
            for entry in range(by_item.indptr[item], by_item.indptr[item + 1]):
                count += twice[by_item.indices[entry]]
            at_link[link] = count
        for entry in entries:
            twice[shared.indices[entry]] = 0


def _redundancy_of_items(links: Links, wanted: np.ndarray) -> np.ndarray:
    their_users = np.bincount(links.by_item.take(np.flatnonzero(wanted)).indices)
    overlaps, label = _Overlaps(links, np.flatnonzero(their_users)), "Measuring redundancy"
    at_link = np.zeros(len(overlaps.rows.indices))

    def of_classes(_: None, block: slice) -> np.ndarray:
        at_hub = np.zeros(LANES, np.int64)
        _redundant_by_class(overlaps.classes, block.start, block.stop, at_hub)
        return at_hub

    def of_rows(_: None, block: slice) -> np.ndarray:
        at_hub, twice = np.zeros(LANES, np.int64), scratch("twice", links.by_user.n_rows, np.uint8)
        rows, users = overlaps.rows.part(block), overlaps.users[block]
        own = at_link[overlaps.rows.indptr[block.start] :]
        _add_redundant(overlaps.shared(block), rows, links.by_item, users, overlaps.words, twice, own, at_hub)
        return at_hub

    at_hubs = map_blocks(of_rows, None, overlaps.blocks, label=label)
    if len(overlaps.hubs) > 1:
        at_hubs += map_blocks(of_classes, None, overlaps.class_blocks, label=label)
    pairs = np.bincount(overlaps.rows.indices, at_link, len(wanted))
    pairs[overlaps.hubs] = np.sum(at_hubs, axis=0)[: len(overlaps.hubs)]
    degrees = links.item_degrees[wanted]
    return np.divide(pairs[wanted], degrees * (degrees - 1), np.full(len(degrees), np.nan), where=degrees > 1)


def redundancy(links: Links, wanted: np.ndarray | None = None) -> np.ndarray:
    """The share of a node's pairs of neighbors that share another. NaN without a pair, or if not `wanted`."""
    scores, sides = _by_side(links, wanted)
    for own, chosen, part in sides:
        part[chosen] = _redundancy_of_items(own.swapped, chosen)
    return scores


def _by_side(
    links: Links, wanted: np.ndarray | None
) -> tuple[np.ndarray, list[tuple[Links, np.ndarray, np.ndarray]]]:
    """Scores to fill in; and for each side with a node wanted: links with it as users, mask and scores."""
    users = links.by_user.n_rows
    scores = np.full(users + links.by_item.n_rows, np.nan)
    masks = np.split(np.ones(len(scores), bool) if wanted is None else wanted, [users])
    sides = zip((links, links.swapped), masks, np.split(scores, [users]), strict=True)
    return scores, [side for side in sides if side[1].any()]
