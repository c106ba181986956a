"""Collaborative filtering among similar users."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from bipartite_rec.engine.csr import Links
from bipartite_rec.engine.lists import Lists, Query, Sources, lists_by_plan
from bipartite_rec.errors import require_count
from bipartite_rec.projection.weightings import similarity_named
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.fitted import Learned, TrainingData
from bipartite_rec.recommenders.scorer import Contributions, Scorer
from bipartite_rec.recommenders.walks.degree_classes import degree_class_plan, degree_classes_pay
from bipartite_rec.recommenders.walks.walk import Walk


class NeighborWalk(Walk):
    """A walk whose first step finds similar users. Its scores are explained by those users."""

    def lists(self, query: Query, executor: Any = None) -> Lists:
        if degree_classes_pay(self, query.sources):
            return lists_by_plan(degree_class_plan(self, query.sources), query, executor)
        return super().lists(query, executor)

    def contributions(self, source: Sources, item: int) -> Contributions:
        neighbors, user_items, scaling, _ = self.score_sparse(source)
        their_items = user_items.take(neighbors.indices).to_scipy(len(self.item_sizes))
        has_item = their_items[:, [item]].toarray()[:, 0]
        return Contributions(neighbors.indices, neighbors.data * has_item / scaling.source_sizes[0])


class CF(Recommender, built_in=True):
    """Recommend what similar users have, by user-based collaborative filtering.

    The score of item j for user u is Σ_v s_uv A_vj / Σ_v s_uv. Here v runs over the other users, s is the
    similarity, and A_vj is 1 if v has j. The defaults give the CF that Zhou, Ren, Medo and Zhang (2007)
    compare NBI with.

    Parameters
    ----------
    similarity : str, default "overlap"
        The measure of how similar two users are: "overlap", "salton", "jaccard", "proximity", "count",
        "newman", "adamic_adar" or "symmetric_allocation".
    neighbors : int, optional
        Use only this many of the most similar users. By default all users count.

    See Also
    --------
    RACD : Recommend within a community.
    NBI : Recommend by spreading a resource.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.CF().fit(br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [1, 1, 1]])).scores(0).tolist()
    [1.0, 1.0, 0.5]
    """

    grid: ClassVar = {"similarity": ("overlap", "salton", "jaccard"), "neighbors": (20, 50, 100, 200, None)}
    explained_by = "user"

    def __init__(self, similarity: str = "overlap", neighbors: int | None = None) -> None:
        self.similarity = similarity
        self.neighbors = neighbors
        self._checked_parameters()

    def _checked_parameters(self) -> dict[str, Any]:
        similarity_named(self.similarity)
        if self.neighbors is None:
            return {}
        return {"neighbors": require_count("neighbors", self.neighbors)}

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        return self._neighbor_walk(data.links, average=True)

    def _neighbor_walk(self, links: Links, average: bool) -> NeighborWalk:
        """With `average`, a score is divided by the sum of the neighbors' similarities."""
        weighting = similarity_named(self.similarity)
        return NeighborWalk(
            links,
            item_shares=weighting.neighbor_shares(links.item_degrees),
            formula=weighting.formula,
            user_sizes=np.maximum(links.user_degrees, 1),
            item_sizes=np.ones(len(links.item_degrees)),
            others_only=True,
            neighbors=min(int(self.neighbors or 0), len(links.user_degrees)),
            average=average,
        )
