"""Run a test on every linked pair of a projection, and correct for the number of tests.

A projection can have far more pairs than fit in memory as a graph. So the pairs are tested block by block,
and only those whose p-value could still pass the correction are kept. As in all the backbones, the
projection is onto the items. For the users, the caller swaps the sides.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Links, balanced_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.projection.edges import EdgeFinder, edge_finder
from bipartite_rec.projection.weightings import WEIGHTINGS

CORRECTIONS = ("fdr", "holm", "bonferroni", None)
# When the work is cut into blocks, a pair counts for this many additions.
_STEPS_PER_PAIR = 5


class Criterion(NamedTuple):
    """A level of significance, and its correction for a number of tests.

    A test whose p-value is not given to `is_significant` counts as one that has failed.
    """

    alpha: float
    correction: str | None
    n_tests: int

    def threshold(self, rank: int | np.ndarray) -> float | np.ndarray:
        """Return what the p-value of the rank r must not exceed, where the smallest has the rank 1.

        For M tests, that is α r / M by Benjamini and Hochberg ("fdr"), α / (M − r + 1) by Holm, α / M by
        Bonferroni, and α without a correction.
        """
        if self.correction == "fdr":
            return self.alpha * rank / self.n_tests
        if self.correction == "holm":
            return self.alpha / (self.n_tests - rank + 1)
        if self.correction == "bonferroni":
            return self.alpha / self.n_tests
        return self.alpha

    def is_significant(self, p_values: np.ndarray) -> np.ndarray:
        """Tell of each p-value whether it is significant."""
        if self.correction not in ("fdr", "holm"):
            return p_values <= self.threshold(1)
        sorted_p_values = np.sort(p_values)
        passes = sorted_p_values <= self.threshold(np.arange(1, len(p_values) + 1))
        # Holm stops at the first that fails. Benjamini and Hochberg take all up to the last that passes.
        if self.correction == "holm":
            passes = np.logical_and.accumulate(passes)
        return p_values <= sorted_p_values[passes].max(initial=-1)


class Pairs(NamedTuple):
    """Pairs of items, each pair once, with the number of users that they share.

    For the edges of a one-mode graph, `shared` holds their weights.
    """

    sources: np.ndarray
    targets: np.ndarray
    shared: np.ndarray

    def select(self, selection: np.ndarray) -> "Pairs":
        """Return the pairs that a mask or an array of indices picks."""
        return Pairs(self.sources[selection], self.targets[selection], self.shared[selection])


class TestedPairs(NamedTuple):
    """Pairs of items, and the p-value of each before any correction."""

    pairs: Pairs
    p_values: np.ndarray


# A function that returns the p-value of each pair.
PairTest = Callable[[Pairs], np.ndarray]


def count_projection(links: Links) -> EdgeFinder:
    """Prepare the projection in which an edge weighs the number of shared users."""
    return edge_finder(links, WEIGHTINGS["count"])


def max_linked_pairs(links: Links, criterion: Criterion) -> int:
    """Return an upper bound on the number of pairs of items that share a user."""
    pairs_through_users = (links.user_degrees * (links.user_degrees - 1)).sum() / 2
    return int(min(criterion.n_tests, pairs_through_users))


def run_pair_test(
    links: Links, test: PairTest, criterion: Criterion, extra_steps: np.ndarray | float = 0.0
) -> TestedPairs:
    """Run `test` on the linked pairs of items, and return the pairs that may still turn out significant.

    The items are taken by rising degree, and a pair belongs to the first of its two, so that pairs of like
    degrees meet in one block. `extra_steps` is the work that the test adds for each item.
    """
    finder = count_projection(links)
    loosest_threshold = criterion.threshold(max_linked_pairs(links, criterion))
    order = np.argsort(links.item_degrees, kind="stable").astype(np.uint32)
    ranks = np.argsort(order).astype(np.uint32)

    def test_block(_: None, block: slice) -> TestedPairs:
        items = order[block]
        edges = finder.edges_from(items.astype(np.intp))
        pairs = Pairs(np.repeat(items, edges.row_lengths), edges.indices, edges.data.astype(np.uint32))
        pairs = pairs.select(ranks[pairs.sources] < ranks[pairs.targets])
        p_values = test(pairs) if len(pairs.shared) else np.empty(0)
        candidates = np.flatnonzero(p_values <= loosest_threshold)
        if len(p_values) and not len(candidates):
            # The best pair stays, though it will fail, so that an empty backbone can tell how near it came.
            candidates = np.array([p_values.argmin()])
        return TestedPairs(pairs.select(candidates), p_values[candidates])

    max_pairs_per_item = np.minimum(finder.steps, len(order))
    steps = finder.steps + _STEPS_PER_PAIR * max_pairs_per_item + extra_steps
    parts = map_blocks(test_block, None, balanced_blocks(steps[order]), label="Testing pairs")
    pairs = Pairs(
        np.concatenate([part.pairs.sources for part in parts]),
        np.concatenate([part.pairs.targets for part in parts]),
        np.concatenate([part.pairs.shared for part in parts]),
    )
    return TestedPairs(pairs, np.concatenate([part.p_values for part in parts]))
