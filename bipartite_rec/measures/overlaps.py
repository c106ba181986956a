"""Latapy's clustering and redundancy, which both ask how many neighbors each pair of nodes shares.

Both are sums over the rows of a projection, and each block of rows is dropped as soon as it has been read.
The code projects onto the users. For the items, it is given the links with their sides swapped.

A hub, which is an item with very many users, puts every pair of them into the projection. So the largest hubs
are left out of the sparse product, and each user gets a hub mask: a 64-bit word with a bit for each hub that
the user has. Users with the same mask and the same degree form a class. The pairs of users that share
nothing but hubs are summed class by class, and the sums are then corrected for the pairs in the product.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine import formulas
from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import (
    CSR,
    UNWEIGHTED,
    Links,
    balanced_blocks,
    multiplication_counts,
    one_hot_rows,
)
from bipartite_rec.engine.formulas import Formula, Scaling, weigh
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lanes import as_marks
from bipartite_rec.engine.products import Product, multiply
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.search_lanes import count_bits
from bipartite_rec.engine.simd import LANES, lowest_bit

# NetworkX's names for the overlap of two nodes: their shared neighbors over the size of the union of their
# neighbors, over the smaller degree, or over the larger degree.
CLUSTERING_MODES = {"dot": formulas.JACCARD, "min": formulas.OVERLAP, "max": formulas.PROXIMITY}
# A product of fewer steps than this is not worth a search for hubs.
_MIN_STEPS_FOR_HUBS = 5e7
_STEPS_PER_CLASS_PAIR = 2
# The columns of the sums from which clustering is worked out.
_OVERLAP_SUM, _PAIR_COUNT = range(2)


def clustering(links: Links, mode: str = "dot", wanted: np.ndarray | None = None) -> np.ndarray:
    """Return Latapy's clustering: each node's mean overlap with the nodes that are two links away.

    With the mode "dot", the overlap of u and v is Jaccard's, |N(u) ∩ N(v)| / |N(u) ∪ N(v)|, where N is the
    set of neighbors. A node that shares no neighbor has 0. A node outside the mask `wanted` has NaN.
    """
    return _on_both_sides(partial(_clustering_of_users, formula=CLUSTERING_MODES[mode]), links, wanted)


def redundancy(links: Links, wanted: np.ndarray | None = None) -> np.ndarray:
    """Return each node's redundancy: the share of its pairs of neighbors that share another neighbor too.

    A node of degree k has k (k − 1) / 2 pairs. One with no pair, or outside the mask `wanted`, has NaN.
    """

    def redundancy_of_users(links: Links, wanted: np.ndarray) -> np.ndarray:
        return _redundancy_of_items(links.swapped, wanted)

    return _on_both_sides(redundancy_of_users, links, wanted)


def _on_both_sides(
    measure_users: Callable[[Links, np.ndarray], np.ndarray], links: Links, wanted: np.ndarray | None
) -> np.ndarray:
    """Apply a measure of the wanted users to each side in turn, and give NaN to the nodes not `wanted`."""
    n_users = links.by_user.n_rows
    scores = np.full(n_users + links.by_item.n_rows, np.nan)
    if wanted is None:
        wanted = np.ones(len(scores), bool)
    for side_links, span in (links, slice(n_users)), (links.swapped, slice(n_users, None)):
        if wanted[span].any():
            scores[span][wanted[span]] = measure_users(side_links, wanted[span])
    return scores


class _UserClasses(NamedTuple):
    """The groups of users that have the same hubs and the same degree."""

    hub_masks: np.ndarray
    degrees: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray  # The class of each user. The other fields have an entry for each class.


class _Overlaps:
    """The rows of `users` in the projection onto the users, split into hubs and the other items.

    Attributes
    ----------
    hubs
        The items that are left out of the product, in the order of their bits.
    classes, hub_masks
        The classes of all users, and the hub mask of each user.
    non_hub_items
        A row for each of `users`, with their items that are no hubs.
    user_blocks, class_blocks
        Slices of `users` and of the classes, each of which is one task.
    """

    def __init__(self, links: Links, users: np.ndarray) -> None:
        self.links = links
        self.users = users
        user_items = links.by_user.take(users)
        self.hubs, self.classes = _choose_hubs(links, user_items)
        self.hub_masks = self.classes.hub_masks[self.classes.labels]

        is_hub = np.zeros(links.by_item.n_rows, bool)
        is_hub[self.hubs] = True
        kept_entries = np.flatnonzero(~is_hub[user_items.indices])
        indptr = np.searchsorted(kept_entries, user_items.indptr).astype(np.uint32)
        self.non_hub_items = CSR(indptr, user_items.indices[kept_entries], UNWEIGHTED)

        self.user_blocks = balanced_blocks(multiplication_counts(self.non_hub_items, links.by_item))
        n_classes = len(self.classes.sizes)
        self.class_blocks = balanced_blocks(np.full(n_classes, float(_STEPS_PER_CLASS_PAIR * n_classes)))

    def shared_counts(self, block: slice) -> CSR:
        """Return how many items, apart from hubs, each user of a block shares with each other user."""
        users = self.users[block]
        degrees = self.links.user_degrees
        scaling = Scaling(formulas.SUM, degrees[users], degrees)
        product = Product(self.non_hub_items.part(block), self.links.by_item, scaling)
        return multiply(product, one_hot_rows(users))


def _choose_hubs(links: Links, user_items: CSR) -> tuple[np.ndarray, _UserClasses]:
    """Return the hubs with which the product of `user_items` and the pairs of classes take the fewest steps.

    We try the 1, 2, 4, ... 64 costliest items. Each further hub shortens the product, but makes more classes.
    """
    n_users = links.by_user.n_rows
    item_steps = np.bincount(user_items.indices, minlength=links.by_item.n_rows) * links.item_degrees
    costliest_first = np.argsort(-item_steps, kind="stable")

    best_steps = item_steps.sum()
    best_hubs = costliest_first[:0]
    # Without hubs, one class holds all users, and its degree is never read.
    best_classes = _UserClasses(
        hub_masks=np.zeros(1, np.uint64),
        degrees=np.ones(1),
        sizes=np.array([n_users]),
        labels=np.zeros(n_users, np.intp),
    )
    n_hubs = 1
    while best_steps > _MIN_STEPS_FOR_HUBS and n_hubs <= LANES:
        hubs = costliest_first[:n_hubs]
        classes = _user_classes(as_marks(links.by_item.take(hubs), n_users), links.user_degrees)
        class_steps = _STEPS_PER_CLASS_PAIR * len(classes.sizes) ** 2
        if class_steps > best_steps:
            break
        steps = class_steps + item_steps[costliest_first[n_hubs:]].sum()
        if steps < best_steps:
            best_steps = steps
            best_hubs = hubs
            best_classes = classes
        n_hubs *= 2
    return best_hubs, best_classes


def _user_classes(hub_masks: np.ndarray, degrees: np.ndarray) -> _UserClasses:
    """Group the users by their hub mask and their degree."""
    _, mask_codes = np.unique(hub_masks, return_inverse=True)
    keys = mask_codes * (int(degrees.max()) + 1) + degrees.astype(np.intp)
    _, first_users, labels, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return _UserClasses(hub_masks[first_users], degrees[first_users], sizes, labels)


def _clustering_of_users(links: Links, wanted: np.ndarray, formula: Formula) -> np.ndarray:
    """Return the clustering of the `wanted` users."""
    label = "Measuring clustering"
    users = np.flatnonzero(wanted)
    overlaps = _Overlaps(links, users)
    class_sums = np.zeros((len(overlaps.classes.sizes), 2))

    def sum_classes(_: None, block: slice) -> None:
        _sum_hub_overlaps(overlaps.classes, formula, block.start, block.stop, class_sums)

    if len(overlaps.hubs):
        map_blocks(sum_classes, None, overlaps.class_blocks, label=label)
    user_sums = class_sums[overlaps.classes.labels[users]]

    def correct_users(_: None, block: slice) -> None:
        shared = overlaps.shared_counts(block)
        _add_overlaps(shared, users[block], overlaps.hub_masks, links.user_degrees, formula, user_sums[block])

    map_blocks(correct_users, None, overlaps.user_blocks, label=label)
    return user_sums[:, _OVERLAP_SUM] / np.maximum(user_sums[:, _PAIR_COUNT], 1)


@no_alloc_kernel
def _sum_hub_overlaps(
    classes: _UserClasses, formula: Formula, start: int, stop: int, sums: np.ndarray
) -> None:
    """Sum and count the overlaps of one user of each class with all others, as if only hubs were shared."""
    hub_masks, degrees, sizes, _ = classes
    for label in range(start, stop):
        for other_label in range(len(hub_masks)):
            shared_hubs = count_bits(hub_masks[label] & hub_masks[other_label])
            if shared_hubs:
                # Users are not paired with themselves.
                n_others = sizes[other_label] - (other_label == label)
                overlap = weigh(formula, float(shared_hubs), degrees[label], degrees[other_label])
                sums[label, _OVERLAP_SUM] += n_others * overlap
                sums[label, _PAIR_COUNT] += n_others


@no_alloc_kernel
def _add_overlaps(
    shared: CSR,
    users: np.ndarray,
    hub_masks: np.ndarray,
    degrees: np.ndarray,
    formula: Formula,
    sums: np.ndarray,
) -> None:
    """Correct the sums of `_sum_hub_overlaps` for the pairs that share an item that is no hub."""
    for row in range(len(users)):
        user = users[row]
        correction = 0.0
        new_pairs = 0
        for entry in range(shared.indptr[row], shared.indptr[row + 1]):
            other_user = shared.indices[entry]
            shared_hubs = count_bits(hub_masks[user] & hub_masks[other_user])
            correction += weigh(formula, shared.data[entry] + shared_hubs, degrees[user], degrees[other_user])
            if shared_hubs:
                correction -= weigh(formula, float(shared_hubs), degrees[user], degrees[other_user])
            new_pairs += shared_hubs == 0
        sums[row, _OVERLAP_SUM] += correction
        sums[row, _PAIR_COUNT] += new_pairs


class _RedundantPairs(NamedTuple):
    """Counts of redundant pairs: ordered pairs of an item's users who also share another item."""

    by_link: np.ndarray  # For each link to an item that is no hub, the pairs that begin with its user.
    by_hub: np.ndarray
    shares_two_items: np.ndarray  # A buffer with a flag for each other user, which is all 0 between rows.


def _redundancy_of_items(links: Links, wanted: np.ndarray) -> np.ndarray:
    """Return the redundancy of the `wanted` items."""
    label = "Measuring redundancy"
    wanted_links = links.by_item.take(np.flatnonzero(wanted))
    overlaps = _Overlaps(links, np.flatnonzero(np.bincount(wanted_links.indices)))
    non_hub_items = overlaps.non_hub_items
    pairs_by_link = np.zeros(len(non_hub_items.indices))

    def count_in_rows(_: None, block: slice) -> np.ndarray:
        first_link = non_hub_items.indptr[block.start]
        counts = _RedundantPairs(
            by_link=pairs_by_link[first_link:],
            by_hub=np.zeros(LANES, np.int64),
            shares_two_items=scratch("shares_two_items", links.by_user.n_rows, np.uint8),
        )
        _count_redundant_pairs(
            overlaps.shared_counts(block),
            non_hub_items.part(block),
            links.by_item,
            overlaps.users[block],
            overlaps.hub_masks,
            counts,
        )
        return counts.by_hub

    def count_in_classes(_: None, block: slice) -> np.ndarray:
        pairs_by_hub = np.zeros(LANES, np.int64)
        _count_pairs_with_two_hubs(overlaps.classes, block.start, block.stop, pairs_by_hub)
        return pairs_by_hub

    hub_subtotals = map_blocks(count_in_rows, None, overlaps.user_blocks, label=label)
    if len(overlaps.hubs) > 1:
        hub_subtotals += map_blocks(count_in_classes, None, overlaps.class_blocks, label=label)
    redundant_pairs = np.bincount(non_hub_items.indices, weights=pairs_by_link, minlength=len(wanted))
    redundant_pairs[overlaps.hubs] = np.sum(hub_subtotals, axis=0)[: len(overlaps.hubs)]

    degrees = links.item_degrees[wanted]
    all_pairs = degrees * (degrees - 1)
    return np.divide(redundant_pairs[wanted], all_pairs, out=np.full(len(degrees), np.nan), where=degrees > 1)


@no_alloc_kernel
def _count_pairs_with_two_hubs(
    classes: _UserClasses, start: int, stop: int, pairs_by_hub: np.ndarray
) -> None:
    """Count for each hub the ordered pairs of its users that share another hub."""
    hub_masks, _, sizes, _ = classes
    for label in range(start, stop):
        for other_label in range(len(hub_masks)):
            shared_mask = hub_masks[label] & hub_masks[other_label]
            if count_bits(shared_mask) > 1:
                # Users are not paired with themselves.
                n_pairs = sizes[label] * (sizes[other_label] - (other_label == label))
                while shared_mask:
                    pairs_by_hub[lowest_bit(shared_mask)] += n_pairs
                    shared_mask &= shared_mask - np.uint64(1)


@no_alloc_kernel
def _count_redundant_pairs(
    shared: CSR,
    non_hub_items: CSR,
    by_item: CSR,
    users: np.ndarray,
    hub_masks: np.ndarray,
    counts: _RedundantPairs,
) -> None:
    """Count the redundant pairs that begin with one of `users` and share an item that is no hub.

    `shared` and `non_hub_items` have a row for each of `users`. A pair that shares several hubs is not
    counted for those, since `_count_pairs_with_two_hubs` does so.
    """
    pairs_by_link, pairs_by_hub, shares_two_items = counts
    for row in range(len(users)):
        entries = range(shared.indptr[row], shared.indptr[row + 1])
        for entry in entries:
            other_user = shared.indices[entry]
            shared_mask = hub_masks[users[row]] & hub_masks[other_user]
            shares_two_items[other_user] = shared.data[entry] + count_bits(shared_mask) > 1
            if count_bits(shared_mask) == 1:
                pairs_by_hub[lowest_bit(shared_mask)] += 1
        for link in range(non_hub_items.indptr[row], non_hub_items.indptr[row + 1]):
            item = non_hub_items.indices[link]
            n_pairs = 0
            for entry in range(by_item.indptr[item], by_item.indptr[item + 1]):
                n_pairs += shares_two_items[by_item.indices[entry]]
            pairs_by_link[link] = n_pairs
        for entry in entries:
            shares_two_items[shared.indices[entry]] = 0
