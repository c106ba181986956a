"""The three null models that have a formula for the p-value of a pair. The fourth samples: see `fdsm.py`.

The items i and j have k_i and k_j of the N users, and share c of them. Every test is one-sided: the p-value
is the probability that chance gives the edge between them the weight c or more.
"""

from collections.abc import Callable

import numpy as np

from bipartite_rec.engine.csr import Links, balanced_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.projection.backbones.bicm import DegreeClasses, link_probabilities
from bipartite_rec.projection.backbones.disparity import EdgeTotals, disparity_p_values
from bipartite_rec.projection.backbones.p_values import (
    PairsByDegree,
    hypergeometric_tails,
    poisson_binomial_tails,
)
from bipartite_rec.projection.backbones.pair_tests import (
    Criterion,
    Pairs,
    PairTest,
    TestedPairs,
    count_projection,
    run_pair_test,
)

_MAX_SDSM_STEPS = 1e13
# Each distribution costs about this many steps for each class of users, whatever the items' degrees.
_SDSM_STEPS_PER_USER_CLASS = 500
# So many of those steps cost as much as one addition of the projection: they are vector steps, and the
# estimate counts far more of them than are taken.
_SDSM_STEPS_PER_ADDITION = 20


def hypergeometric(links: Links, criterion: Criterion) -> TestedPairs:
    """Test the pairs against a model in which each item picks its users evenly from all.

    The number of shared users is then hypergeometric, so
    p = Σ_{x ≥ c} C(k_i, x) C(N − k_i, k_j − x) / C(N, k_j).
    """
    class_degrees, item_classes = np.unique(links.by_item.row_lengths, return_inverse=True)
    n_users = links.by_user.n_rows
    test = _test_by_degree(item_classes, lambda runs: hypergeometric_tails(runs, class_degrees, n_users))
    return run_pair_test(links, test, criterion)


def sdsm(links: Links, criterion: Criterion) -> TestedPairs:
    """Test the pairs against the stochastic degree sequence model (SDSM).

    Each link is drawn on its own, with its probability P_ui in the bipartite configuration model (BiCM).
    So the user u is shared with the probability P_ui P_uj, and the number of shared users has a Poisson
    binomial distribution.
    """
    item_degrees = links.by_item.row_lengths
    user_degrees = links.by_user.row_lengths
    linked_items = np.flatnonzero(item_degrees)
    degrees, first_of_class, sizes = np.unique(
        item_degrees[linked_items], return_index=True, return_counts=True
    )
    item_classes = DegreeClasses(degrees, sizes)
    user_classes = DegreeClasses(*np.unique(user_degrees[user_degrees > 0], return_counts=True))

    class_steps = _sdsm_steps(item_classes.degrees, len(user_classes.degrees))
    if class_steps.sum() > _MAX_SDSM_STEPS:
        raise DataError(
            f"'sdsm' would take about {class_steps.sum():.0e} steps for {len(degrees):,} distinct degrees, "
            f"over the limit of {_MAX_SDSM_STEPS:.0e}. Use ",
            Argument("model", "hypergeometric"),
            ", or a smaller graph.",
        )
    # The distributions of a class serve all of its items, so we charge their work to the first item.
    extra_steps = np.zeros(len(item_degrees))
    extra_steps[linked_items[first_of_class]] = class_steps / _SDSM_STEPS_PER_ADDITION

    probabilities = link_probabilities(item_classes, user_classes)
    test = _test_by_degree(
        np.searchsorted(item_classes.degrees, item_degrees),
        lambda runs: poisson_binomial_tails(runs, probabilities, user_classes.sizes),
    )
    return run_pair_test(links, test, criterion, extra_steps)


def _sdsm_steps(class_degrees: np.ndarray, n_user_classes: int) -> np.ndarray:
    """Estimate the steps that the distributions of each class of items take.

    A class needs one distribution for itself and for each class of a higher degree. Its items cannot share
    more users than their degree, which bounds the length of those distributions.
    """
    convolution_steps = class_degrees * (2.0 * n_user_classes + class_degrees)
    steps_per_distribution = convolution_steps + _SDSM_STEPS_PER_USER_CLASS * n_user_classes
    n_distributions = np.arange(len(class_degrees), 0, -1)
    return steps_per_distribution * n_distributions


def disparity(links: Links, criterion: Criterion) -> TestedPairs:
    """Test the pairs with the disparity filter, on the projection whose weights are the shared users.

    That projection is never held whole, so the items' edges are counted in a first pass.
    """
    finder = count_projection(links)

    def count_edges(_: None, block: slice) -> np.ndarray:
        return finder.edges_from(block).row_lengths

    edge_counts = map_blocks(count_edges, None, balanced_blocks(finder.steps), label="Projecting")
    # Each walk of two steps adds 1 to an edge, unless it leads back to the item itself.
    totals = EdgeTotals(degrees=np.concatenate(edge_counts), strengths=finder.steps - links.item_degrees)

    def test(pairs: Pairs) -> np.ndarray:
        return disparity_p_values(pairs, outgoing=totals, incoming=totals)

    return run_pair_test(links, test, criterion)


def _test_by_degree(class_labels: np.ndarray, tails: Callable[[PairsByDegree], np.ndarray]) -> PairTest:
    """Return a test that works out one distribution for all the pairs of the same two degree classes.

    `class_labels` holds the degree class of each item, and `tails` gives the p-values of the sorted pairs.
    """
    n_classes = int(class_labels.max()) + 1

    def test(pairs: Pairs) -> np.ndarray:
        keys = class_labels[pairs.sources] * n_classes + class_labels[pairs.targets]
        # NumPy sorts keys of 16 bits in linear time, so we make the keys as small as we can.
        small_keys = keys - keys.min()
        order = np.argsort(small_keys.astype(np.min_scalar_type(small_keys.max())), kind="stable")
        keys = keys[order]
        run_starts = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
        source_classes, target_classes = np.divmod(keys[run_starts[:-1]], n_classes)
        runs = PairsByDegree(run_starts, source_classes, target_classes, pairs.shared[order].astype(np.int64))
        p_values = np.empty(len(keys))
        p_values[order] = tails(runs)
        return p_values

    return test
