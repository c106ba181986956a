"""Communities within communities, for as long as they beat chance.

The first level is what `leiden` finds. For each further level, every community that is large enough is
searched as a graph of its own. It is replaced by its parts if they beat those found in shuffles of its links.
A community is tried only once: if it stays whole, it stays whole at all later levels.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec import notebook_html
from bipartite_rec.chance.monte_carlo import Verdict
from bipartite_rec.communities.evidence import (
    ALPHA,
    NONE_PASSED_SUBJECT,
    STORED_DECIMALS,
    Evidence,
    Origin,
    compare_with_shuffles,
    verdict_sentence,
)
from bipartite_rec.communities.finders.leiden import leiden
from bipartite_rec.communities.network import AnyGraph, Network
from bipartite_rec.communities.result import Communities, found_on, origin_of, table_of, with_evidence
from bipartite_rec.communities.search.modularity_search import maximize_modularity
from bipartite_rec.communities.summary import MIN_LINKS, MIN_NODES_PER_SIDE
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import require_count
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.partitions import first_members
from bipartite_rec.plurals import counted
from bipartite_rec.progress import progress_bar

# On communities with fewer links, threads would only queue for the interpreter.
_MIN_LINKS_FOR_THREADS = 3000


class Hierarchy(list[Communities]):
    """A list of `Communities`, one for each level, the broadest first. `hierarchy` makes it.

    The list is empty if no communities beat chance.

    Attributes
    ----------
    best
        The best communities that the search found, whether or not they beat chance. If they do, they are
        the first level.

    See Also
    --------
    hierarchy : Find communities within communities.
    plot.alluvial : Draw partitions side by side.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> levels = br.hierarchy(G)
    >>> len(levels), levels[0] == levels.best
    (1, True)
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
        """Say in words whether any communities beat chance.

        Parameters
        ----------
        decimals : int, default 2
            The number of decimals to show of the modularity.

        Returns
        -------
        str
            The verdict with its figures. It is empty if no test was made.

        See Also
        --------
        significance : Test a statistic against shuffled graphs.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> print(br.hierarchy(br.randomize(G)).headline())
        No communities beat chance: Barber's modularity 0.27, against 0.28 in shuffled graphs.
        """
        if self.verdict is None:
            return ""
        return verdict_sentence(self.verdict, "The communities" if self else NONE_PASSED_SUBJECT, decimals)

    def _repr_html_(self) -> str:
        text = notebook_html.heading("Hierarchy", f"{counted(len(self), 'levels')}. {self.headline()}")
        if not self:
            return text + notebook_html.next_steps({"levels.best": "has what the search found all the same."})
        rows = [
            {
                "communities": level_sizes.size,
                "nodes in the largest": level_sizes.max(),
                "nodes in the smallest": level_sizes.min(),
            }
            for level_sizes in map(_sizes_of_linked, self)
        ]
        steps = {
            "levels[0]": "has the broadest communities, and levels[-1] the finest.",
            "br.plot.projection(G, levels)": "draws them on a map.",
        }
        table = pd.DataFrame(rows).rename_axis("level")
        return text + notebook_html.frame_table(table) + notebook_html.next_steps(steps)


def _sizes_of_linked(level: Communities) -> np.ndarray:
    """Return the sizes of the communities, without those of lone nodes that have no links."""
    sizes = table_of(level).linked_sizes
    return sizes[sizes > 0]


class _Split(NamedTuple):
    """The best division of one community into parts, and its test against chance."""

    nodes: np.ndarray  # The positions of the community's nodes in the whole graph.
    part_labels: np.ndarray  # The part that each of these nodes is in.
    evidence: Evidence


def hierarchy(
    G: GraphLike, *, levels: int | None = None, weight: str | None = None, seed: int = 0
) -> Hierarchy:
    """Find broad communities, and then the finer communities inside them.

    The first level is ``leiden(G)``. A community is split further only if its parts beat chance, that is, if
    they are stronger than those in shuffles of its links. At each level, noise passes at most 1% of the time.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    levels : int, optional
        The most levels to find. By default the search goes on until no community splits.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    Hierarchy
        A list with a `Communities` for each level, the broadest first. It is empty if nothing beats chance.

    See Also
    --------
    leiden : Find the communities of highest modularity.
    plot.alluvial : Draw partitions side by side.
    plot.projection : Draw a map.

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
    assert origin is not None
    if best.evidence is None:
        return Hierarchy([best], best)
    if not best.evidence.verdict.passed:
        return Hierarchy([], best)

    found_levels = [best]
    is_untried = np.ones(len(best), bool)
    while len(found_levels) != levels:
        parents = found_levels[-1]
        splits = _try_splits(origin, parents, is_untried, depth=len(found_levels))
        if not any(split.evidence.verdict.passed for split in splits.values()):
            break
        level, is_untried = _next_level(origin, parents, splits)
        found_levels.append(level)
    return Hierarchy(found_levels, best)


def _try_splits(
    origin: Origin, parents: Communities, is_untried: np.ndarray, depth: int
) -> dict[int, _Split]:
    """Search and test each untried community that is large enough for two. Return the splits by number."""
    network = origin.network
    user_labels, item_labels = network.by_side(parents.labels)
    users = _members_by_label(user_labels, len(parents))
    items = _members_by_label(item_labels, len(parents))
    link_counts = np.bincount(parents.labels, parents.inside) / 2
    candidates = [
        number
        for number in np.flatnonzero(is_untried & (link_counts >= 2 * MIN_LINKS)).tolist()
        if min(len(users[number]), len(items[number])) >= 2 * MIN_NODES_PER_SIDE
    ]
    seeds = np.random.default_rng([origin.seed, depth, 2]).integers(2**63, size=len(parents)).tolist()
    finder = partial(maximize_modularity, thorough=False)

    def try_split(whole: Network, number: int) -> _Split:
        subgraph = whole.with_matrix(whole.matrix[users[number]][:, items[number]])
        part_labels = finder(subgraph, seeds[number]).astype(np.intp)
        # The tests of a level share ALPHA between them, which is Bonferroni's correction.
        alpha = ALPHA / len(candidates)
        evidence = compare_with_shuffles(Origin(subgraph, finder, seeds[number]), part_labels, alpha)
        nodes = np.concatenate([users[number], items[number] + len(user_labels)])
        return _Split(nodes, part_labels, evidence)

    progress_label = f"Level {depth + 1}"
    large = [number for number in candidates if link_counts[number] >= _MIN_LINKS_FOR_THREADS]
    small = [number for number in candidates if link_counts[number] < _MIN_LINKS_FOR_THREADS]
    splits = dict(zip(large, map_blocks(try_split, network, large, label=progress_label), strict=True))
    with progress_bar(progress_label, len(small)) as bar:
        for number in small:
            splits[number] = try_split(network, number)
            bar.update()
    return splits


def _next_level(
    origin: Origin, parents: Communities, splits: dict[int, _Split]
) -> tuple[Communities, np.ndarray]:
    """Apply the splits that beat chance. Return the finer level, and which of its communities are new."""
    assert parents.evidence is not None
    network = origin.network
    strengths = network.node_strengths
    strengths_in_parent = network.inside(parents.labels, network.weighted)
    labels = parents.labels.copy()
    chance_by_node = parents.evidence.chance[parents.labels]
    ranked_by_node = None if parents.evidence.ranked is None else parents.evidence.ranked[parents.labels]
    next_label = len(parents)
    for nodes, part_labels, evidence in splits.values():
        if not evidence.verdict.passed:
            continue
        # The shuffles held only the links within the parent, but `chance` is a share of all a part's links.
        part_strengths = np.bincount(part_labels, strengths[nodes])
        share_in_parent = np.bincount(part_labels, strengths_in_parent[nodes]) / part_strengths
        chance_by_node[nodes] = (evidence.chance * share_in_parent)[part_labels]
        if ranked_by_node is not None and evidence.ranked is not None:
            ranked_by_node[nodes] = (evidence.ranked * share_in_parent)[part_labels]
        labels[nodes] = next_label + part_labels
        next_label += len(part_strengths)

    # This numbers the communities anew, by size, so their values are read from one member of each.
    level = found_on(network, labels, seed=origin.seed)
    members = first_members(level.labels)
    chance = chance_by_node[members].round(STORED_DECIMALS)
    ranked = None if ranked_by_node is None else ranked_by_node[members].round(STORED_DECIMALS)
    verdicts = {number: split.evidence.verdict for number, split in splits.items()}
    is_new = labels[members] >= len(parents)
    evidence = Evidence(parents.evidence.verdict, chance, verdicts, ranked, is_inherited=True)
    return with_evidence(level, evidence), is_new


def _members_by_label(labels: np.ndarray, n_labels: int) -> list[np.ndarray]:
    """Return the positions that have each label, in ascending order."""
    ends = np.bincount(labels, minlength=n_labels).cumsum()
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
