"""`path`: the chain of similar nodes that leads from one node to another.

A step costs 1 / similarity³, so several strong steps beat one weak leap. The cheapest chain is found by
Dijkstra's algorithm. It works on 64 nodes at a time, whose similarities are made as they are needed.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd

from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, GraphLike, Side, as_biadjacency, nodes_of
from bipartite_rec.graph.side import id_index
from bipartite_rec.similarity.scores import Similarity

# Two nodes that share a neighbor can always be a step, at worst at the cost of this similarity.
_MIN_SIMILARITY = 0.01


def path(G: GraphLike, source: Hashable, target: Hashable) -> pd.DataFrame:
    """Find a chain of similar items that leads from one item to another. It works for two users too.

    The two nodes of each step share a neighbor. Several strong steps are preferred to one weak step.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    source : int or str
        The first node, by id, node name or title.
    target : int or str
        The last node, on the same side.

    Returns
    -------
    pandas.DataFrame
        A row for each node on the way, with ``node`` and ``title``. ``score`` is its similarity to the node
        before it, and ``shared`` is the number of neighbors that the two have in common. Pass the table to
        `plot.projection` as ``highlight`` to draw it.

    See Also
    --------
    similar : List the most similar items or users.
    plot.projection : Draw a map.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.path(br.datasets.southern_women(), "E1", "E14")["title"].tolist()
    ['E1', 'E3', 'E5', 'E7', 'E12', 'E10', 'E14']
    """
    B = as_biadjacency(G)
    side = _side_of_both(B, source, target)
    return path_between(B, side, side.locate(source), side.locate(target))


def path_between(B: Biadjacency, side: Side, start: int, end: int) -> pd.DataFrame:
    """Return the table of `path`, for two positions in a side of `B`."""
    similarity = Similarity.of_side(B.matrix, side.kind)
    if not similarity.are_connected(start, end):
        raise DataError(
            f"No chain of shared neighbors joins {side.describe([start])} and {side.describe([end])}: "
            "they are in separate parts of the graph. Choose two nodes of one part."
        )
    chain = _cheapest_chain(similarity, start, end)
    scorer = similarity.scorer()
    scores = []
    for before, after in pairwise(chain):
        block = scorer.scores(similarity.sources(np.array([before])))
        scores.append(block[after, 0])

    titles = side.attribute("title")[chain]
    return pd.DataFrame(
        {
            "node": id_index([side.nodes[position] for position in chain]),
            "title": np.where(pd.isna(titles), [str(node_id) for node_id in side.ids[chain]], titles),
            "score": np.array([np.nan, *scores], np.float32),
            "shared": pd.array([None, *similarity.shared(chain[:-1], chain[1:])], dtype="Int64"),
        }
    )


def _side_of_both(B: Biadjacency, source: Hashable, target: Hashable) -> Side:
    """Return the side in which to look up both nodes. A name may fit both sides, if the other does not."""
    sides = [B.user_side, B.item_side]
    for key in (source, target):
        sides_with_key = [side for side in (B.user_side, B.item_side) if side.matches(key)]
        # An unknown name says nothing of the side. Looking it up there will offer the nearest matches.
        if sides_with_key:
            sides = [side for side in sides if side in sides_with_key]
    if len(sides) == 1:
        return sides[0]
    # These raise the error for a name that is unknown, or fits both sides.
    source_side, _ = nodes_of(B).locate_on_side(source)
    target_side, _ = nodes_of(B).locate_on_side(target)
    raise DataError(
        f"{source!r} is among the {source_side.kind}s and {target!r} among the {target_side.kind}s. "
        "A path joins two users or two items."
    )


def _cheapest_chain(similarity: Similarity, start: int, end: int) -> np.ndarray:
    """Return the nodes on the cheapest way from `start` to `end`, which must be connected."""
    scorer = similarity.scorer(min_shared=1)
    costs = np.full(similarity.matrix.shape[1], np.inf)
    costs[start] = 0
    previous = np.full(len(costs), -1)
    # A node is open until its steps have been tried, and again if a cheaper way to it is found.
    is_open = costs == 0
    while True:
        candidates = np.flatnonzero(is_open & (costs < costs[end]))
        if not len(candidates):
            break
        if len(candidates) > LANES:
            candidates = np.sort(candidates[np.argpartition(costs[candidates], LANES)[:LANES]])
        is_open[candidates] = False
        block = scorer.scores(similarity.sources(candidates))
        _take_cheaper_steps(block, candidates, costs, previous, is_open)

    chain = [end]
    while chain[-1] != start:
        chain.append(previous[chain[-1]])
    return np.array(chain[::-1])


@no_alloc_kernel
def _take_cheaper_steps(
    block: np.ndarray, sources: np.ndarray, costs: np.ndarray, previous: np.ndarray, is_open: np.ndarray
) -> None:
    """Lower the cost of each node that a step from one of `sources` reaches more cheaply."""
    # No step costs less than 1, so most nodes cannot gain.
    least_cost = np.inf
    for source in sources:
        least_cost = min(least_cost, costs[source] + 1)
    for node in range(len(block)):
        if costs[node] <= least_cost:
            continue
        for lane in range(len(sources)):
            if block[node, lane] == -np.inf:
                continue
            score = max(np.float64(block[node, lane]), _MIN_SIMILARITY)
            cost = costs[sources[lane]] + 1 / (score * score * score)
            if cost < costs[node]:
                costs[node] = cost
                previous[node] = sources[lane]
                is_open[node] = True
