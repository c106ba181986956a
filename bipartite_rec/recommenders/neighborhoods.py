"""Collaborative filtering among similar users."""

from typing import ClassVar, cast

import numpy as np

from bipartite_rec.engine.csr import Links
from bipartite_rec.engine.lists import Sources
from bipartite_rec.errors import require_count
from bipartite_rec.projection.weightings import similarity_named
from bipartite_rec.recommenders.base import Recommender
from bipartite_rec.recommenders.fitted import Learned
from bipartite_rec.recommenders.walks.walk import Walk


class CF(Recommender):
    """User-based collaborative filtering: the score of j is Σ_v s_uv A_vj / Σ_v s_uv, over the other users v.

    The defaults give the CF that Zhou, Ren, Medo and Zhang (2007) compare NBI with.

    Parameters
    ----------
    similarity
        s: any symmetric weighting of `project`.
    neighbors
        Listen to so many of the most similar users only.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.CF().fit(br.Biadjacency.from_scipy([[1, 0, 0], [1, 1, 0], [1, 1, 1]])).scores(0).tolist()
    [1.0, 1.0, 0.5]
    """

    grid: ClassVar = {"similarity": ("overlap", "salton", "jaccard"), "neighbors": (20, 50, 100, 200, None)}
    explained_by = "user"
    _average = True

    def __init__(self, similarity: str = "overlap", neighbors: int | None = None) -> None:
        self.similarity, self._weighting = similarity, similarity_named(similarity)
        self.neighbors = None if neighbors is None else require_count("neighbors", neighbors)

    def _scorer(self, links: Links, learned: Learned) -> Walk:
        return Walk(
            links,
            item_shares=self._weighting.shares(links.item_degrees),
            formula=self._weighting.formula,
            user_sizes=np.maximum(links.user_degrees, 1),
            item_sizes=np.ones(len(links.item_degrees)),
            others_only=True,
            neighbors=min(self.neighbors or 0, len(links.user_degrees)),
            average=self._average,
        )

    def _contributions(self, source: Sources, item: int) -> tuple[np.ndarray, np.ndarray]:
        neighbors, their_items, scaling, _ = cast(Walk, self._fitted.scorer).score_sparse(
            self._prepared(source)
        )
        have_it = (
            their_items.take(neighbors.indices).to_scipy(len(self.graph.items))[:, [item]].toarray()[:, 0]
        )
        return neighbors.indices, neighbors.data * have_it / scaling.source_sizes[0]
