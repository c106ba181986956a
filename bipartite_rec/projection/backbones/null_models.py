"""The p-value of each linked pair of a projection, under the models that have a formula for it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Links, balanced_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.projection.backbones.bicm import link_chances
from bipartite_rec.projection.backbones.corrections import Criterion
from bipartite_rec.projection.backbones.p_values import (
    PairsByDegree,
    hypergeometric_tails,
    poisson_binomial_tails,
)
from bipartite_rec.projection.edges import EdgeFinder, edge_finder
from bipartite_rec.projection.weightings import WEIGHTINGS

_MOST_SDSM_STEPS = 1e13
_SDSM_STEPS_AN_ADDITION = 20  # vector steps, of which the estimate counts far more than are taken


class Pairs(NamedTuple):
    """Pairs of nodes, each once, with the number of neighbors that they share."""

    sources: np.ndarray
    targets: np.ndarray
    shared: np.ndarray

    def where(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))


Tested = tuple[Pairs, np.ndarray]


def counter(links: Links) -> EdgeFinder:
    return edge_finder(links, WEIGHTINGS["count"])


def most_pairs(links: Links, criterion: Criterion) -> int:
    """A bound on the number of pairs of items that share a user."""
    return int(min(criterion.tests, (links.user_degrees * (links.user_degrees - 1)).sum() / 2))


def tested_pairs(
    links: Links,
    test: Callable[[Pairs], np.ndarray],
    criterion: Criterion,
    extra_steps: np.ndarray | float = 0.0,
) -> Tested:
    """Run `test` on the linked pairs of items, block by block, and keep those that may yet pass.

    Items go by rising degree, and a pair belongs to the first of its two, so like degrees meet in one block.
    """
    finder, loosest = counter(links), criterion.bar(most_pairs(links, criterion))
    order = np.argsort(links.item_degrees, kind="stable").astype(np.uint32)
    ranks = np.argsort(order).astype(np.uint32)

    def run(_: None, block: slice) -> tuple[np.ndarray, ...]:
        edges = finder.edges_from(order[block].astype(np.intp))
        pairs = Pairs(np.repeat(order[block], edges.row_lengths), edges.indices, edges.data.astype(np.uint32))
        pairs = pairs.where(ranks[pairs.sources] < ranks[pairs.targets])
        p_values = test(pairs) if len(pairs.shared) else np.empty(0)
        hopeful = np.flatnonzero(p_values <= loosest)
        return *pairs.where(hopeful), p_values[hopeful]

    blocks = balanced_blocks((finder.steps + 5 * np.minimum(finder.steps, len(order)) + extra_steps)[order])
    *columns, p_values = map(
        np.concatenate, zip(*map_blocks(run, None, blocks, label="Testing pairs"), strict=True)
    )
    return Pairs(*columns), p_values


def hypergeometric(links: Links, criterion: Criterion) -> Tested:
    """Each item picks its users evenly from all."""
    degrees, classes = np.unique(links.by_item.row_lengths, return_inverse=True)
    users = len(links.user_degrees)
    return tested_pairs(
        links, _by_runs(classes, lambda runs: hypergeometric_tails(runs, degrees, users)), criterion
    )


def sdsm(links: Links, criterion: Criterion) -> Tested:
    """Each link is drawn on its own, with its probability in the bipartite configuration model."""
    own, others = links.by_item.row_lengths, links.by_user.row_lengths
    degrees, firsts, sizes = np.unique(own[own > 0], return_index=True, return_counts=True)
    user_degrees, user_sizes = np.unique(others[others > 0], return_counts=True)
    # A class meets each class above it, and shares no more than its own degree with any.
    steps = (degrees * (2.0 * len(user_degrees) + degrees) + 500 * len(user_degrees)) * np.arange(
        len(degrees), 0, -1
    )
    if steps.sum() > _MOST_SDSM_STEPS:
        raise DataError(
            f"'sdsm' would take about {steps.sum():.0e} steps for {len(degrees):,} distinct degrees, "
            f"over the limit of {_MOST_SDSM_STEPS:.0e}. Use ",
            Argument("model", "hypergeometric"),
            ", or a smaller graph.",
        )
    chances, classes = link_chances(degrees, sizes, user_degrees, user_sizes), np.searchsorted(degrees, own)
    extra_steps = np.zeros(len(own))
    extra_steps[np.flatnonzero(own)[firsts]] = steps / _SDSM_STEPS_AN_ADDITION
    test = _by_runs(classes, lambda runs: poisson_binomial_tails(runs, chances, user_sizes))
    return tested_pairs(links, test, criterion, extra_steps)


def disparity(links: Links, criterion: Criterion) -> Tested:
    """Each item splits its total weight at random among its edges. The end that is more surprised counts."""
    finder = counter(links)
    counted = map_blocks(
        lambda _, block: finder.edges_from(block).row_lengths,
        None,
        balanced_blocks(finder.steps),
        label="Projecting",
    )
    other_edges, strengths = np.concatenate(counted) - 1, finder.steps - links.item_degrees

    def test(pairs: Pairs) -> np.ndarray:
        one, other = ((1 - pairs.shared / strengths[end]) ** other_edges[end] for end in pairs[:2])
        return np.minimum(one, other)

    return tested_pairs(links, test, criterion)


def _by_runs(
    classes: np.ndarray, tails: Callable[[PairsByDegree], np.ndarray]
) -> Callable[[Pairs], np.ndarray]:
    """A test that works out one distribution for all the pairs of the same two degree classes."""
    count = int(classes.max()) + 1

    def test(pairs: Pairs) -> np.ndarray:
        keys = classes[pairs.sources] * count + classes[pairs.targets]
        # NumPy sorts keys of 16 bits in linear time.
        near = keys - keys.min()
        order = np.argsort(near.astype(np.min_scalar_type(near.max())), kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
        p_values = np.empty(len(keys))
        first, second = np.divmod(keys[starts[:-1]], count)
        p_values[order] = tails(PairsByDegree(starts, first, second, pairs.shared[order].astype(np.int64)))
        return p_values

    return test
