"""Communities within communities, for as long as they beat chance."""

from dataclasses import replace
from functools import partial

import numpy as np

from bipartite_rec.communities.evidence import ALPHA, DECIMALS, Evidence, Origin, tested
from bipartite_rec.communities.finders.leiden import leiden
from bipartite_rec.communities.network import Network
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.communities.search.modularity_search import search
from bipartite_rec.communities.summary import FEWEST_LINKS, FEWEST_OF_A_SIDE
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.progress import progress_bar

_LINKS_FOR_A_THREAD = 3000  # on smaller parts, threads would only queue for the interpreter


def hierarchy(
    G: GraphLike, *, levels: int | None = None, weight: str | None = None, seed: int = 0
) -> list[Communities]:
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
    return hierarchy_from(leiden(as_biadjacency(G, weight), weight=weight, seed=seed), levels)


def hierarchy_from(broad: Communities, levels: int | None = None) -> list[Communities]:
    """The hierarchy under communities just found. If it is empty, ``broad.evidence`` says why."""
    levels = None if levels is None else require_count("levels", levels)
    if broad.origin is None or broad.evidence is None or not broad.evidence.verdict.passed:
        return []
    found, fresh = [broad], np.ones(len(broad), bool)
    while len(found) != levels and (finer := _next_level(broad.origin, found[-1], fresh, len(found))):
        level, fresh = finer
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
    a_member = np.unique(level.labels, return_index=True)[1]
    splits = {number: evidence.verdict for number, (_, evidence) in outcomes.items()}
    evidence = Evidence(above.evidence.verdict, chance[a_member].round(DECIMALS), splits)
    return replace(level, known_evidence=evidence), labels[a_member] >= count


def _split(part: Network, seed: int, alpha: float) -> tuple[np.ndarray, Evidence]:
    finder = partial(search, thorough=False)
    labels = finder(part, seed).astype(np.intp)
    return labels, tested(Origin(part, finder, seed), labels, alpha)


def _members(labels: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=count).cumsum()[:-1])
