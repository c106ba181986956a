"""The one definition of similarity, and each node's most similar nodes.

It is written for items, which share users. For users the two sides change places. For the items i and j::

    similarity = (cosine + correlation) / 2 × trust_i × trust_j

- `cosine` is that of their vectors from `node_vectors`. It sees items of one taste, even if few have both.
- `correlation` is Pearson's, of their columns of the link matrix. It picks out their close relatives,
  such as a sequel, and gives nothing for the users that two hits share by chance.
- `trust` is √(k / (k + 5)) for an item with k links, so thin evidence counts for less.

Items that no path joins have no similarity. The scores are made for 64 sources at a time, and only the best
are kept, so no items x items matrix is ever held.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import (
    CSR,
    Links,
    as_csr,
    component_labels,
    indptr_of,
    links_of,
    multiplication_counts,
    one_hot_rows,
)
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lanes import as_marks, new_block, pull_marks, push, scratch_block
from bipartite_rec.engine.lists import Lists, Plan, Query, Sources, TieOrder, lane_blocks, lists_by_plan
from bipartite_rec.engine.simd import LANES, sum_rows
from bipartite_rec.similarity.embedding import DIMENSIONS, node_vectors

# An item with so many links has half of the full trust, when squared.
_HALF_TRUST_DEGREE = 5
# Two nodes with the same attribute values gain this much, which outweighs what a few links can say.
_ATTRIBUTE_WEIGHT = 0.5
# Reading one link for all 64 sources costs about as much as so many single additions.
_ADDITIONS_PER_PULLED_LINK = 1.5
_DIMENSION_NUMBERS = np.arange(DIMENSIONS + 1, dtype=np.uint32)


class _Factors(NamedTuple):
    """For some items, the parts of the formula that depend on one item alone.

    The similarity is ``source.vectors @ target.vectors + shared * source.scale * target.scale``, if the
    source's last entry is negated. That entry gives the users that chance would have them share.
    """

    vectors: np.ndarray
    scales: np.ndarray
    components: np.ndarray

    def take(self, items: np.ndarray) -> "_Factors":
        return _Factors(self.vectors[items], self.scales[items], self.components[items])


@dataclass(frozen=True, eq=False)
class Similarity:
    """The similarities among the columns of a link matrix, which we call its items.

    Attributes
    ----------
    matrix
        The links, as a matrix of users x items with sorted indices. Its values are not used.
    profiles
        If attributes are to count: a row of length 1 for each item, with a column for each attribute value.
    """

    matrix: sparse.csr_array
    profiles: sparse.csr_array | None = None

    @classmethod
    def of_side(
        cls, matrix: sparse.csr_array, kind: str, profiles: sparse.csr_array | None = None
    ) -> "Similarity":
        """Compare the "user"s or the "item"s of a matrix of users x items."""
        return cls(matrix if kind == "item" else matrix.T.tocsr(), profiles)

    @cached_property
    def links(self) -> Links:
        return links_of(self.matrix)

    @cached_property
    def is_known(self) -> np.ndarray:
        """Which items have a link or an attribute value to be compared by."""
        is_known = self.links.item_degrees > 0
        if self.profiles is not None:
            is_known |= np.diff(self.profiles.indptr) > 0
        return is_known

    @cached_property
    def _factors(self) -> _Factors:
        degrees = self.links.item_degrees
        n_users = max(int(np.count_nonzero(self.links.user_degrees)), 1)
        # The formula's division by 2 is shared out between the two items.
        weights = np.sqrt(degrees / (degrees + _HALF_TRUST_DEGREE) / 2)
        # An item that everyone has, or nobody, is correlated with nothing.
        spreads = np.sqrt(degrees * (1 - degrees / n_users))
        scales = np.divide(weights, spreads, out=np.zeros(len(degrees)), where=spreads > 0)
        by_chance = scales * degrees / np.sqrt(n_users)
        vectors = np.column_stack([node_vectors(self.links).items * weights[:, None], by_chance])
        return _Factors(vectors.astype(np.float32), scales.astype(np.float32), _components(self.matrix))

    def are_connected(self, first: int, second: int) -> bool:
        """Tell whether any path joins two items."""
        return bool(self._factors.components[first] == self._factors.components[second])

    def scorer(self, targets: np.ndarray | None = None, min_shared: int = 0) -> "BlockScorer":
        """Return what scores the items `targets`, or all items."""
        if targets is None:
            return BlockScorer(
                self._factors, self._factors, self.links, self.profiles, self._holders, min_shared
            )
        holders = None if self.profiles is None else _holders_of_values(self.profiles[targets])
        links = links_of(self.matrix[:, targets])
        return BlockScorer(
            self._factors, self._factors.take(targets), links, self.profiles, holders, min_shared
        )

    @cached_property
    def _holders(self) -> CSR | None:
        return None if self.profiles is None else _holders_of_values(self.profiles)

    def sources(self, items: np.ndarray) -> Sources:
        """Return these items as the engine's sources, each with its users."""
        return Sources(self.links.by_item.take(items), items, self.links.item_degrees[items])

    def nearest(
        self,
        items: np.ndarray,
        n: int,
        allowed: np.ndarray | None = None,
        *,
        min_shared: int = 0,
        executor: Any = None,
    ) -> Lists:
        """Return the `n` most similar others for each of `items`, with -1 where there are no more.

        Only the items marked in `allowed` are listed, and only if they have `min_shared` users in common
        with the source. A tie goes to the item with more links, and then to the first.
        """
        is_target = self.is_known if allowed is None else self.is_known & allowed
        n = min(n, int(np.count_nonzero(is_target)))
        if not (n and len(items)):
            no_items = np.full((len(items), 1), -1, np.int32)
            return Lists(no_items, np.zeros(no_items.shape, np.float32), np.empty(0, np.uint32))

        tie_order = self._tie_order.among(is_target)
        if len(items) > LANES:
            # For many sources it pays to copy the targets, in the order in which the ranking reads them.
            targets = tie_order.order.astype(np.intp)
            scorer = self.scorer(targets, min_shared)
            themselves = one_hot_rows(tie_order.ranks[items[is_target[items]]])
            themselves = themselves._replace(indptr=indptr_of(is_target[items]))
            tie_order = TieOrder.by(np.zeros(len(targets)))
        else:
            targets = np.arange(len(is_target))
            scorer = self.scorer(None, min_shared)
            themselves = one_hot_rows(items)
        query = Query(self.sources(items), themselves, tie_order, n)
        lists = lists_by_plan(Plan(scorer.scores, lane_blocks(len(items))), query, executor)
        is_listed = (lists.items >= 0) & np.isfinite(lists.scores)
        listed = np.where(is_listed, targets[lists.items], -1).astype(np.int32)
        return lists._replace(items=listed, scores=np.where(is_listed, lists.scores, np.float32(0)))

    @cached_property
    def _tie_order(self) -> TieOrder:
        return TieOrder.by(self.links.item_degrees)

    def shared(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return how many users each pair of items has in common. Equal sources should be adjacent."""
        counts = np.zeros(len(sources), np.int64)
        marks = np.full(self.matrix.shape[0], -1, np.int64)
        _count_shared(self.links.by_item, sources.astype(np.int64), targets.astype(np.int64), marks, counts)
        return counts


@dataclass(frozen=True, eq=False)
class BlockScorer:
    """Scores some targets for 64 sources at a time. A Dask cluster is sent this.

    Attributes
    ----------
    all_items, targets
        The factors of every item, and of the targets.
    target_links
        The links of the targets alone.
    profiles, holders
        If attributes count: every item's values, and for each value the targets that have it.
    min_shared
        A pair with fewer users in common has no similarity.
    """

    all_items: _Factors
    targets: _Factors
    target_links: Links
    profiles: sparse.csr_array | None
    holders: CSR | None
    min_shared: int

    def scores(self, sources: Sources) -> np.ndarray:
        """Return a block of targets x lanes, with -inf for no similarity. The next call reuses it."""
        items = sources.users
        # The last source fills the unused lanes, so that every block takes the same arithmetic.
        lanes = self.all_items.take(items[np.arange(LANES).clip(max=len(items) - 1)])
        lane_vectors = new_block(lanes.vectors.shape[1])
        lane_vectors[:] = lanes.vectors.T
        lane_vectors[-1] *= -1
        block = scratch_block("similarities", len(self.targets.scales))
        counts = self._shared_users(sources.links)
        _combine(block, self.targets, lanes, lane_vectors, counts, self.min_shared)
        if self.profiles is None or self.holders is None:
            return block

        by_attributes = np.zeros_like(block)
        push(as_csr(self.profiles[items] * _ATTRIBUTE_WEIGHT, weighted=True), self.holders, by_attributes)
        by_links = np.where(np.isfinite(block), block, np.float32(0))
        return np.where((by_attributes > 0) & (counts >= self.min_shared), by_links + by_attributes, block)

    def _shared_users(self, source_users: CSR) -> np.ndarray:
        """Return a block with the number of users that each target has in common with each source."""
        user_targets = self.target_links.by_user
        counts = scratch_block("shared users", len(self.targets.scales))
        additions = multiplication_counts(source_users, user_targets).sum()
        if additions < _ADDITIONS_PER_PULLED_LINK * len(user_targets.indices):
            counts.fill(0)
            push(source_users, user_targets, counts)
        else:
            marks = as_marks(source_users, user_targets.n_rows)
            pull_marks(self.target_links.by_item, marks, np.ones(len(marks), np.float32), counts)
        return counts


@no_alloc_kernel
def _combine(
    block: np.ndarray,
    targets: _Factors,
    lanes: _Factors,
    lane_vectors: np.ndarray,
    counts: np.ndarray,
    min_shared: int,
) -> None:
    """Write the similarities, or -inf for a pair without one. `lane_vectors` has a row for each dimension.

    Our own dot products are faster here than those of BLAS, which would copy the targets for every block.
    """
    dimensions = _DIMENSION_NUMBERS
    min_count = np.float32(min_shared)
    for target in range(len(block)):
        sum_rows(block, target, lane_vectors, (dimensions, targets.vectors[target], 0, len(dimensions)), 1.0)
        scale = targets.scales[target]
        component = targets.components[target]
        for lane in range(LANES):
            count = counts[target, lane]
            score = block[target, lane] + count * scale * lanes.scales[lane]
            is_comparable = (count >= min_count) & (lanes.components[lane] == component)
            block[target, lane] = score if is_comparable else np.float32(-np.inf)


@no_alloc_kernel
def _count_shared(
    item_users: CSR, sources: np.ndarray, targets: np.ndarray, marks: np.ndarray, counts: np.ndarray
) -> None:
    """Mark each source's users with its number, and count the target's users that have that mark."""
    indptr, users, _ = item_users
    for pair in range(len(sources)):
        source = sources[pair]
        if pair == 0 or source != sources[pair - 1]:
            for link in range(indptr[source], indptr[source + 1]):
                marks[users[link]] = source
        count = 0
        for link in range(indptr[targets[pair]], indptr[targets[pair] + 1]):
            count += marks[users[link]] == source
        counts[pair] = count


def _components(matrix: sparse.csr_array) -> np.ndarray:
    """Return the label of each item's connected component."""
    n_users, n_items = matrix.shape
    return component_labels(as_csr(matrix), n_items)[n_users:].astype(np.int32)


def _holders_of_values(profiles: sparse.csr_array) -> CSR:
    return as_csr(profiles.T.tocsr(), weighted=True)
