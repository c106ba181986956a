"""Communities within communities, for as long as they beat chance."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from bipartite_rec.chance.monte_carlo import Verdict
from bipartite_rec.communities.evidence import (
    ALPHA,
    DECIMALS,
    NO_COMMUNITIES,
    Evidence,
    Origin,
    tested,
    verdict_sentence,
)
from bipartite_rec.communities.finders.leiden import leiden
from bipartite_rec.communities.network import AnyGraph, Network
from bipartite_rec.communities.result import Communities, found_on, origin_of, with_evidence
from bipartite_rec.communities.search.modularity_search import search
from bipartite_rec.communities.summary import FEWEST_LINKS, FEWEST_OF_A_SIDE
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.partitions import first_members
from bipartite_rec.progress import progress_bar

_LINKS_FOR_A_THREAD = 3000  # on smaller parts, threads would only queue for the interpreter


class Hierarchy(list[Communities]):
    """The levels of communities that beat chance, broadest first: a list, which is empty if none do.

    Attributes
    ----------
    best
        The best communities that the search found, whether or not they beat chance. If they do, they are
        the first level.
    """

    def __init__(self, levels: Iterable[Communities], best: Communities) -> None:
        super().__init__(levels)
        self.best = best

    @property
    def verdict(self) -> Verdict | None:
        """The test of `best` against chance: ``observed``, ``expected``, ``shuffles`` and ``passed``."""
        evidence = self.best.evidence
        return None if evidence is None else evidence.verdict

    def headline(self, decimals: int = 2) -> str:
        """Say in a sentence whether any communities beat chance. It is empty if there was no test."""
        if self.verdict is None:
            return ""
        return verdict_sentence(self.verdict, "The communities" if self else NO_COMMUNITIES, decimals)


def hierarchy(
    G: GraphLike, *, levels: int | None = None, weight: str | None = None, seed: int = 0
) -> Hierarchy:
    """Find communities from broad to fine, splitting each only where its own links beat their shuffles.

    The first level is ``leiden(G)``, and each later one nests in the one before. If nothing beats chance,
    the list is empty. At each level noise passes at most 1% of the time, over all that is tested there.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    levels
        Stop after so many.
    weight
        An edge attribute that a link counts for in place of 1. In a shuffle it stays with the link's user.
    seed
        The same seed gives the same levels, for any number of threads.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B, truth = br.datasets.planted(400, 200, 6000, communities=4)
    >>> [len(level) for level in br.hierarchy(B)]
    [4]
    >>> br.hierarchy(br.randomize(B))
    []
    """
    return hierarchy_of_any_graph(as_biadjacency(G, weight), levels, weight, seed)


def hierarchy_of_any_graph(G: AnyGraph, levels: int | None, weight: str | None, seed: int) -> Hierarchy:
    """Return the communities that figures, pages and commands show by default.

    A one-mode graph has no test against chance, so it gets the single level that `leiden` finds.
    """
    if levels is not None:
        levels = require_count("levels", levels)
    best = leiden(G, weight=weight, seed=seed)
    origin = origin_of(best)
    if origin is None or best.evidence is None:
        return Hierarchy([best], best)
    if not best.evidence.verdict.passed:
        return Hierarchy([], best)

    found = Hierarchy([best], best)
    untried = np.ones(len(best), bool)
    while len(found) != levels:
        finer = _next_level(origin, found[-1], untried, len(found))
        if finer is None:
            break
        level, untried = finer
        found.append(level)
    return found


def _next_level(
    origin: Origin, above: Communities, fresh: np.ndarray, depth: int
) -> tuple[Communities, np.ndarray] | None:
    """Try to split the `fresh` communities, those not tried before. Return the level, and its fresh ones."""
    network, count = origin.network, len(above)
    assert above.evidence is not None
    users, items = (_members(labels, count) for labels in network.by_side(above.labels))
    links = np.bincount(above.labels, above.inside) / 2
    tried = [
        number
        for number in np.flatnonzero(fresh & (links >= 2 * FEWEST_LINKS)).tolist()
        if min(len(users[number]), len(items[number])) >= 2 * FEWEST_OF_A_SIDE
    ]
    seeds = np.random.default_rng([origin.seed, depth, 2]).integers(2**63, size=count).tolist()

    def split(_: None, number: int) -> tuple[int, tuple[np.ndarray, Evidence]]:
        part = network.with_matrix(network.matrix[users[number]][:, items[number]])
        return number, _split(part, seeds[number], ALPHA / len(tried))

    large = [number for number in tried if links[number] >= _LINKS_FOR_A_THREAD]
    outcomes = dict(map_blocks(split, None, large, label=f"Level {depth + 1}"))
    with progress_bar(f"Level {depth + 1}", len(tried) - len(large)) as bar:
        for number in sorted({*tried} - {*large}):
            outcomes.update([split(None, number)])
            bar.update()
    labels, chance = above.labels.copy(), above.evidence.chance[above.labels]
    strengths, within = np.concatenate(network.strengths), network.inside(above.labels, network.weighted)
    unused = count
    for number, (parts, evidence) in outcomes.items():
        if evidence.verdict.passed:
            nodes = np.concatenate([users[number], items[number] + len(network.sides[0])])
            # The shuffles held only the links within the parent, and `chance` is a share of all.
            share = np.bincount(parts, within[nodes]) / np.bincount(parts, strengths[nodes])
            labels[nodes], chance[nodes] = unused + parts, (evidence.chance * share)[parts]
            unused += len(share)
    if unused == count:
        return None
    level = found_on(network, labels, seed=origin.seed)
    a_member = first_members(level.labels)
    splits = {number: evidence.verdict for number, (_, evidence) in outcomes.items()}
    evidence = Evidence(above.evidence.verdict, chance[a_member].round(DECIMALS), splits)
    return with_evidence(level, evidence), labels[a_member] >= count


def _split(part: Network, seed: int, alpha: float) -> tuple[np.ndarray, Evidence]:
    finder = partial(search, thorough=False)
    labels = finder(part, seed).astype(np.intp)
    return labels, tested(Origin(part, finder, seed), labels, alpha)


def _members(labels: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=count).cumsum()[:-1])
