"""Communities beside those that the same search finds in shuffles of their graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from bipartite_rec.chance.monte_carlo import Verdict, quick_test
from bipartite_rec.chance.shuffles import shuffled_matrix
from bipartite_rec.communities.network import Network
from bipartite_rec.engine.runner import map_blocks

Finder: TypeAlias = Callable[[Network, int], np.ndarray]
ALPHA = 0.01
# The subject of `verdict_sentence` where the communities failed the test, and so are not shown.
NO_COMMUNITIES = "No communities"
DECIMALS = 6  # of a share that is stored, so that a spreadsheet keeps it whole
# A guess at the standard deviation of modularity on shuffles: the search's own part, and that over √links.
_SEARCH_SPREAD, _LINK_SPREAD = 0.002, 0.15


class Origin(NamedTuple):
    """A bipartite graph, and how it was searched."""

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
    """

    verdict: Verdict
    chance: np.ndarray
    splits: Mapping[int, Verdict] = field(default_factory=dict)


class _Measured(NamedTuple):
    modularity: float
    sizes: np.ndarray  # each community's sum of strengths
    blind: np.ndarray  # the share of it that would stay inside if links were blind to the communities
    cohesion: np.ndarray  # 0 at that share, and 1 where all stays inside


def verdict_sentence(verdict: Verdict, subject: str = "The communities", decimals: int = 2) -> str:
    """Say whether some communities beat chance. Every caption, report and message words it through this.

    >>> verdict_sentence(Verdict(observed=0.4, expected=0.25, shuffles=4, passed=True))
    "The communities beat chance: Barber's modularity 0.40, against 0.25 in shuffled graphs."
    """
    outcome = "beat" if verdict.passed or subject == NO_COMMUNITIES else "do not beat"
    observed = f"Barber's modularity {verdict.observed:z.{decimals}f}"
    expected = f"{verdict.expected:z.{decimals}f} in shuffled graphs"
    return f"{subject} {outcome} chance: {observed}, against {expected}."


def evidence_for(origin: Origin, labels: np.ndarray) -> Evidence:
    """Test any partition of the graph."""
    network, finder, seed = origin
    # A partition that was polished further would beat a single search of noise, so that search must pass too.
    evidence = tested(origin, labels, ALPHA, network.measure(finder(network, seed))[0], threads=True)
    return replace(evidence, verdict=replace(evidence.verdict, observed=network.measure(labels)[0]))


def tested(
    origin: Origin, labels: np.ndarray, alpha: float, at_most: float = np.inf, threads: bool = False
) -> Evidence:
    """Test the modularity of `labels`, or `at_most` if that is lower."""
    own, weights = _measured(origin.network, labels), origin.network.matrix.data
    best: list[np.ndarray] = []

    def draw(numbers: range) -> list[float]:
        shuffles = (
            map_blocks(_searched_shuffle, origin, numbers, label="Searching shuffles")
            if threads
            else [_searched_shuffle(origin, number) for number in numbers]
        )
        best.extend(_best_cohesion(shuffle, own.sizes) for shuffle in shuffles)
        return [shuffle.modularity for shuffle in shuffles]

    spread = _SEARCH_SPREAD + _LINK_SPREAD * np.sqrt((weights**2).sum()) / (weights.sum() or 1)
    verdict = quick_test(min(own.modularity, at_most), draw, spread, alpha)
    chance = np.where(own.sizes > 0, own.blind + np.mean(best, axis=0) * (1 - own.blind), np.nan)
    return Evidence(verdict, chance.round(DECIMALS))


def _searched_shuffle(origin: Origin, number: int) -> _Measured:
    rng = np.random.default_rng([origin.seed, number, 1])
    shuffle = origin.network.with_matrix(shuffled_matrix(origin.network.matrix, rng))
    return _measured(shuffle, origin.finder(shuffle, int(rng.integers(2**63))))


def _measured(network: Network, labels: np.ndarray) -> _Measured:
    users, items = network.community_strengths(labels)
    sizes, total = users + items, users.sum() or 1.0
    inside = np.bincount(labels, network.inside(labels, network.weighted))
    blind = 2 * users * items / total
    cohesion = np.divide(inside - blind, sizes - blind, out=np.zeros(len(sizes)), where=sizes > blind)
    return _Measured(
        float((inside - blind).sum() / (2 * total)), sizes, blind / np.where(sizes, sizes, 1), cohesion
    )


def _best_cohesion(shuffle: _Measured, sizes: np.ndarray) -> np.ndarray:
    """For each size, the best of the shuffle's communities of half that size or more, or its largest."""
    order = np.argsort(-shuffle.sizes)
    large_enough = np.searchsorted(-shuffle.sizes[order], -sizes / 2, side="right")
    return np.maximum.accumulate(shuffle.cohesion[order])[np.maximum(large_enough, 1) - 1]
