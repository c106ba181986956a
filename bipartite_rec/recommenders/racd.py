"""RACD: collaborative filtering inside communities."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from bipartite_rec.communities import Communities, Partition, as_communities, bsscd
from bipartite_rec.engine.csr import Links, links_of, stacked
from bipartite_rec.engine.lists import Sources
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, GraphLike
from bipartite_rec.recommenders.fitted import Fitted, Learned, Moved, require_array
from bipartite_rec.recommenders.neighborhoods import CF
from bipartite_rec.recommenders.walks.community_rows import community_rows_of
from bipartite_rec.recommenders.walks.walk import Walk


class RACD(CF):
    """CF under a mask: the score of j is Σ_v s_uv A_vj, over the most similar users v of u's own community.

    Looking for neighbors in one community only is less work, which is the point of the method
    (Chen, Yan, Wang et al., 2016). Expect a little less accuracy than `CF` with the same arguments.

    Parameters
    ----------
    communities
        `Communities` found beforehand, or a function that `fit` calls on its graph, such as `bsscd`
        for the paper's method. None is BSSCD refined. A user whom the communities lack, like a
        newcomer, joins the community of the most similar user.
    neighbors, similarity
        As for `CF`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> model = br.RACD(br.bsscd).fit(br.datasets.southern_women())
    >>> len(model.recommend("Evelyn Jefferson", n=3))
    3
    """

    grid: ClassVar = {"similarity": ("salton", "jaccard"), "neighbors": (20, 50, 100, 200)}
    _average = False

    def __init__(
        self,
        communities: Partition | Callable[[Any], Partition] | None = None,
        neighbors: int | None = 50,
        similarity: str = "salton",
    ) -> None:
        super().__init__(similarity, neighbors)
        self.communities = (
            communities if communities is None or callable(communities) else as_communities(communities)
        )

    def _learn(self, B: Biadjacency, G: GraphLike) -> Learned:
        if self.communities is None:
            found = bsscd(B, refine=True)
        else:
            found = as_communities(self.communities(G)) if callable(self.communities) else self.communities
        labels = found.labels_of(B)[: len(B.users)]
        if (labels < 0).all():
            raise DataError(
                f"The communities hold none of this graph's users, such as {B.user_side.nodes[0]!r}. "
                "Find them on the same data."
            )
        return self._with_everyone_placed(B, labels)

    def _carry_over(self, before: Fitted, B: Biadjacency, moved: Moved) -> Learned:
        labels = np.full(len(B.users), -1)
        labels[moved.users] = np.where(before.links.user_degrees > 0, before.learned["labels"], -1)
        return self._with_everyone_placed(B, labels)

    def _with_everyone_placed(self, B: Biadjacency, labels: np.ndarray) -> Learned:
        known, lacking = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
        if len(known) and len(lacking):
            among_known = links_of(B.matrix[known])._replace(item_degrees=B.matrix.sum(axis=0))
            strangers = links_of(B.matrix[lacking])
            sources = Sources(strangers.by_user, np.full(len(lacking), -1), strangers.user_degrees)
            labels[lacking] = _nearest_labels(super()._scorer(among_known, {}), sources, labels[known])
        return {"labels": labels}

    def _scorer(self, links: Links, learned: Learned) -> Walk:
        self._labels = require_array(learned, "labels", np.signedinteger, links.by_user.n_rows).astype(
            np.intp
        )
        if not -1 <= self._labels.min() <= self._labels.max() < 2**31:
            raise DataError("A user's community is out of range.")
        # Numbered by community, and in node order inside one, so that ties fall as they should.
        self._by_community = np.argsort(self._labels, kind="stable")
        self._numbers = np.argsort(self._by_community)
        self._unmasked = super()._scorer(links, learned)
        grouped = links_of(links.by_user.to_scipy(links.by_item.n_rows)[self._by_community])
        self._runs = community_rows_of(grouped.by_item, self._labels[self._by_community])
        walk = super()._scorer(grouped, learned)
        return replace(walk, links=grouped._replace(by_item=self._runs.rows), item_shares=None, masked=True)

    def _prepared(self, sources: Sources) -> Sources:
        users, labels = self._numbers[sources.users], self._labels[sources.users]
        if len(new := np.flatnonzero(sources.users < 0)):
            users[new], labels[new] = -1, _nearest_labels(self._unmasked, sources.take(new), self._labels)
        return Sources(self._runs.leading_from(self._unmasked.sent(sources), labels), users, sources.degrees)

    def _contributions(self, source: Sources, item: int) -> tuple[np.ndarray, np.ndarray]:
        numbers, shares = super()._contributions(source, item)
        return self._by_community[numbers], shares

    def _refuse_leaks(self, train: Biadjacency) -> None:
        if not isinstance(self.communities, Communities):
            return
        then = self.communities.degrees_of(train)
        if np.isnan(then).all() and (self.communities.labels_of(train) >= 0).any():
            raise DataError(
                "A plain list, dict or table of communities does not say what links it was found on, so "
                "it may leak the probe. Pass a function, RACD(leiden), or the Communities that leiden(train) "
                "returns."
            )
        now = np.concatenate([train.matrix.count_nonzero(axis=1), train.matrix.count_nonzero(axis=0)])
        if (more := np.flatnonzero(then > now)).size:
            raise DataError(
                f"RACD's communities were found on links beyond the training graph "
                f"({train.nodes[more[0]]!r} had {then[more[0]]:.0f}, not {now[more[0]]}), "
                "so they leak the probe. Find them on the training graph, or pass a function: RACD(leiden)."
            )


def _nearest_labels(walk: Walk, sources: Sources, labels: np.ndarray) -> np.ndarray:
    """The label of each source's most similar user; -1 for one who shares nothing with any."""
    search = replace(walk, neighbors=1)
    parts = [sources.part(block) for block in search.plan(sources)[1]]
    nearest = stacked(map_blocks(Walk.on_users, search, parts, label="Placing users"), len(sources.users))
    found = np.full(nearest.n_rows, -1)
    found[nearest.row_lengths > 0] = labels[nearest.indices]
    return found
