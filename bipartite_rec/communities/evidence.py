"""Whether communities beat chance: they are compared with those that the same search finds in shuffles.

A search finds communities of positive modularity even in a random graph, so the modularity alone proves
nothing. We shuffle the links with all degrees kept, search each shuffle as the data was searched, and test
whether the data's modularity is higher.

The same shuffles give a yardstick for each single community. Its cohesion is 0 if as many links stay inside
it as the null model expects, and 1 if all do. Its yardstick is the cohesion of the best community of about
its size in a shuffle.

With weights, all of this is done on the ranked weights, which `chance.ranked_weights` explains.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from bipartite_rec.chance.monte_carlo import Verdict, quick_test
from bipartite_rec.chance.ranked_weights import RankedWeights
from bipartite_rec.chance.shuffles import shuffled_matrix
from bipartite_rec.communities.network import Network
from bipartite_rec.engine.runner import map_blocks

# A finder takes a network and a seed, and returns a label for each node.
Finder: TypeAlias = Callable[[Network, int], np.ndarray]
# A null model draws the matrix of one shuffle.
_NullModel: TypeAlias = Callable[[np.random.Generator], sparse.csr_array]
# The significance level: a graph without communities passes at most this often.
ALPHA = 0.01
# The subject of `verdict_sentence` where the communities failed the test, and so are not shown.
NONE_PASSED_SUBJECT = "No communities"
# A share that is stored is rounded to this many decimals, so that a spreadsheet keeps it whole.
STORED_DECIMALS = 6
# Our guess at the standard deviation of modularity on shuffles has two terms. The first is due to the search,
# and the second is divided by the square root of the number of links.
_SEARCH_STD = 0.002
_LINK_STD = 0.15
# A partition is as good as a search's if it reaches this share of its modularity.
_MIN_SHARE_OF_SEARCH = 0.95


class Origin(NamedTuple):
    """A graph, and how it was searched."""

    network: Network
    finder: Finder
    seed: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """What shuffled graphs say of a `Communities`.

    Attributes
    ----------
    verdict
        The test of their modularity: ``observed``, ``expected``, ``shuffles`` and ``passed``.
        Every level of a hierarchy has that of the first.
    chance
        For each community, the share of its links that would stay inside it if it were as cohesive as
        the best community of its size in a shuffle.
    splits
        Below the first level of a hierarchy: the verdict on the parts of each community that was tested,
        by its number in the level above.
    ranked
        With a weight: for each community, the share of its ranked weights that stays inside it. `chance`
        is then a share of the ranked weights too.
    is_inherited
        Whether `verdict` is that on the first level of a hierarchy, of which these are a later level.
    """

    verdict: Verdict
    chance: np.ndarray
    splits: Mapping[int, Verdict] = field(default_factory=dict)
    ranked: np.ndarray | None = None
    is_inherited: bool = False


class _PartitionScores(NamedTuple):
    """A partition's modularity, and arrays with a value for each community."""

    modularity: float
    volumes: np.ndarray  # The sum of its nodes' strengths.
    inside_shares: np.ndarray  # The share of its volume that stays inside it.
    expected_shares: np.ndarray  # The share of its volume that the null model expects to stay inside it.
    cohesions: np.ndarray


def verdict_sentence(verdict: Verdict, subject: str = "The communities", decimals: int = 2) -> str:
    """Say whether some communities beat chance. Every caption, report and message words it through this.

    >>> verdict_sentence(Verdict(observed=0.4, expected=0.25, shuffles=4, passed=True))
    "The communities beat chance: Barber's modularity 0.40, against 0.25 in shuffled graphs."
    """
    outcome = "beat" if verdict.passed or subject == NONE_PASSED_SUBJECT else "do not beat"
    # The figure for ranked weights is that of the graph, and not of the very communities that are shown.
    statistic = "the ranked weights give Barber's modularity" if verdict.ranked else "Barber's modularity"
    observed = f"{statistic} {verdict.observed:z.{decimals}f}"
    expected = f"{verdict.expected:z.{decimals}f} in shuffled graphs"
    return f"{subject} {outcome} chance: {observed}, against {expected}."


def evidence_for(origin: Origin, labels: np.ndarray) -> Evidence:
    """Test any partition of a bipartite graph, however it was found."""
    network, finder, seed = origin
    search_modularity = network.modularity(finder(network, seed))
    return compare_with_shuffles(origin, labels, ALPHA, search_modularity=search_modularity, use_threads=True)


def compare_with_shuffles(
    origin: Origin,
    labels: np.ndarray,
    alpha: float,
    *,
    search_modularity: float | None = None,
    use_threads: bool = False,
) -> Evidence:
    """Test a partition at the level `alpha`.

    `search_modularity` is what a single search of the graph reaches, if `labels` are not that search's.
    """
    network, draw_matrix = _graph_and_null_model(origin.network)
    is_ranked = origin.network.weight is not None
    observed = _score_partition(network, labels)
    reported_modularity = network.modularity(labels)
    tested_modularity = reported_modularity
    if is_ranked:
        reported_modularity = _modularity_of_ranks(origin, network, labels, search_modularity)
        tested_modularity = reported_modularity
    elif search_modularity is not None:
        # A partition that was polished further would beat a single search of noise. So a single search of
        # the data must pass too.
        tested_modularity = min(reported_modularity, search_modularity)

    # For each shuffle that the test asks for, this gets an array with a value for each observed community.
    best_cohesions: list[np.ndarray] = []
    search_shuffle = partial(_search_shuffle, draw_matrix)

    def shuffled_modularities(numbers: range) -> list[float]:
        if use_threads:
            shuffles = map_blocks(search_shuffle, origin, numbers, label="Searching shuffles")
        else:
            shuffles = [search_shuffle(origin, number) for number in numbers]
        best_cohesions.extend(_best_cohesions(shuffle, observed.volumes) for shuffle in shuffles)
        return [shuffle.modularity for shuffle in shuffles]

    # If all the weights are equal, the second term is _LINK_STD / sqrt(links).
    weights = network.matrix.data
    prior_std = _SEARCH_STD + _LINK_STD * np.sqrt((weights**2).sum()) / (weights.sum() or 1)
    verdict = quick_test(tested_modularity, shuffled_modularities, prior_std, alpha)
    verdict = replace(verdict, observed=reported_modularity, ranked=is_ranked)

    def of_linked(shares: np.ndarray) -> np.ndarray:
        return np.where(observed.volumes > 0, shares, np.nan).round(STORED_DECIMALS)

    # The shuffles' cohesion is turned back into a share of each community's links.
    chance_cohesions = np.mean(best_cohesions, axis=0)
    chance_shares = observed.expected_shares + chance_cohesions * (1 - observed.expected_shares)
    ranked_shares = of_linked(observed.inside_shares) if is_ranked else None
    return Evidence(verdict, of_linked(chance_shares), ranked=ranked_shares)


def _graph_and_null_model(network: Network) -> tuple[Network, _NullModel]:
    """Return the graph that is compared with shuffles, and the function that draws those."""
    if network.weight is None:
        return network, partial(shuffled_matrix, network.matrix)
    ranked = RankedWeights(network.matrix)
    return network.with_matrix(ranked.of_data()), ranked.of_shuffle


def _modularity_of_ranks(
    origin: Origin, ranked: Network, labels: np.ndarray, search_modularity: float | None
) -> float:
    """Return the modularity to test for a partition of a weighted graph.

    The shuffles are searched by their ranks, so the data must be too. That search stands in for `labels`,
    unless they are worse than what a search by the weights finds. Then they must pass as they are.
    """
    ranked_search_modularity = ranked.modularity(origin.finder(ranked, origin.seed))
    if (
        search_modularity is None
        or origin.network.modularity(labels) >= _MIN_SHARE_OF_SEARCH * search_modularity
    ):
        return ranked_search_modularity
    return min(ranked.modularity(labels), ranked_search_modularity)


def _search_shuffle(draw_matrix: _NullModel, origin: Origin, number: int) -> _PartitionScores:
    """Draw the shuffle of this number, search it, and score the communities found."""
    # NumPy ignores trailing zeros in a seed, so without the 1, shuffle 0 would draw what the search drew.
    rng = np.random.default_rng([origin.seed, number, 1])
    shuffle = origin.network.with_matrix(draw_matrix(rng))
    labels = origin.finder(shuffle, int(rng.integers(2**63)))
    return _score_partition(shuffle, labels)


def _score_partition(network: Network, labels: np.ndarray) -> _PartitionScores:
    """Score a partition of a bipartite network. A link inside a community counts at both of its ends."""
    user_strengths, item_strengths = network.community_strengths(labels)
    volumes = user_strengths + item_strengths
    total_weight = user_strengths.sum() or 1.0
    inside = np.bincount(labels, network.inside(labels, network.weighted))
    expected = 2 * user_strengths * item_strengths / total_weight
    excess = inside - expected
    return _PartitionScores(
        modularity=float(excess.sum() / (2 * total_weight)),
        volumes=volumes,
        inside_shares=inside / np.where(volumes, volumes, 1),
        expected_shares=expected / np.where(volumes, volumes, 1),
        cohesions=np.divide(excess, volumes - expected, out=np.zeros(len(volumes)), where=volumes > expected),
    )


def _best_cohesions(shuffle: _PartitionScores, volumes: np.ndarray) -> np.ndarray:
    """Return, for each volume, the best cohesion among the shuffle's communities of half that volume or more.

    If none is so large, the shuffle's largest community counts.
    """
    by_falling_volume = np.argsort(-shuffle.volumes)
    best_so_far = np.maximum.accumulate(shuffle.cohesions[by_falling_volume])
    n_large_enough = np.searchsorted(-shuffle.volumes[by_falling_volume], -volumes / 2, side="right")
    return best_so_far[np.maximum(n_large_enough, 1) - 1]
