"""RACD: collaborative filtering inside communities."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from bipartite_rec.communities import Partition, as_communities, bsscd, degrees_when_found, without_members
from bipartite_rec.engine.csr import CSR, UNWEIGHTED, Links, links_of, stack_rows
from bipartite_rec.engine.jit import no_alloc_kernel
from bipartite_rec.engine.lists import NEWCOMER, Lists, Query, Sources
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency, nodes_of
from bipartite_rec.graph.partitions import NO_COMMUNITY, read_partition
from bipartite_rec.recommenders.fitted import Fitted, Learned, TrainingData, require_array
from bipartite_rec.recommenders.neighborhoods import CF, NeighborWalk
from bipartite_rec.recommenders.scorer import Contributions, Scorer, as_newcomers


class RACD(CF, built_in=True):
    """Recommend what the most similar users of one's own community have.

    The score of item j for user u is Σ_v s_uv A_vj. Here v runs over those users, s is the similarity, and
    A_vj is 1 if v has j. The point of the method (Chen, Yan, Wang et al., 2016) is that searching one
    community is less work. Expect a little less accuracy than from `CF` with the same arguments.

    Parameters
    ----------
    communities : Communities, list of sets, dict or function, optional
        Communities that were found beforehand, or a function that `fit` calls on its graph. Pass `bsscd` for
        the paper's method. By default BSSCD is run with ``refine=True``. A user without a community joins
        that of the most similar user.
    neighbors : int or None, default 50
        Use only this many of the most similar users. None uses the whole community.
    similarity : str, default "salton"
        The measure of how similar two users are: "salton", "jaccard", "overlap", "proximity", "count",
        "newman", "adamic_adar" or "symmetric_allocation".

    See Also
    --------
    CF : Recommend what similar users have.
    bsscd : Find communities by pairing similar nodes.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> model = br.RACD(br.bsscd).fit(br.datasets.southern_women())
    >>> len(model.recommend("Evelyn Jefferson", n=3))
    3
    """

    grid: ClassVar = {"similarity": ("salton", "jaccard"), "neighbors": (20, 50, 100, 200)}

    def __init__(
        self,
        communities: Partition | Callable[[Any], Partition] | None = None,
        neighbors: int | None = 50,
        similarity: str = "salton",
    ) -> None:
        self.communities = communities
        super().__init__(similarity, neighbors)

    def _checked_parameters(self) -> dict[str, Any]:
        checked = super()._checked_parameters()
        if isinstance(self.communities, Iterator):
            # An iterator of sets can be read only once, and the model reads its communities at every fit.
            self.communities = list(self.communities)
        if not (self.communities is None or callable(self.communities)):
            checked["communities"] = as_communities(self.communities)
        return checked

    def _learn(self, data: TrainingData) -> Learned:
        if data.previous is None:
            labels = self._user_labels(data)
        else:
            labels = _previous_labels(data.previous, data.graph)
        self._place_unlabeled_users(data.graph, labels)
        return {"labels": labels}

    def _user_labels(self, data: TrainingData) -> np.ndarray:
        """Return each user's community, or `NO_COMMUNITY` for one whom the communities lack."""
        B = data.graph
        partition: Partition
        if self.communities is None:
            partition = bsscd(B, refine=True)
        elif callable(self.communities):
            partition = self.communities(data.as_given)
        else:
            partition = self.communities
        labels = read_partition(partition).on(nodes_of(B), likely_kind="user").labels[: len(B.users)]
        if (labels == NO_COMMUNITY).all():
            raise DataError(
                f"The communities hold none of this graph's users, such as {B.user_side.nodes[0]!r}. "
                "Find them on the same data."
            )
        return labels

    def _place_unlabeled_users(self, B: Biadjacency, labels: np.ndarray) -> None:
        """Give each user without a community that of the most similar user who has one."""
        labeled = np.flatnonzero(labels != NO_COMMUNITY)
        unlabeled = np.flatnonzero(labels == NO_COMMUNITY)
        if not (len(labeled) and len(unlabeled)):
            return
        # The similarities count the links of all users to an item, not only those of the labeled ones.
        labeled_links = links_of(B.matrix[labeled])._replace(item_degrees=B.matrix.sum(axis=0))
        walk = self._neighbor_walk(labeled_links, average=False)
        sources = as_newcomers(links_of(B.matrix[unlabeled]).by_user)
        labels[unlabeled] = _label_of_most_similar(walk, sources, labels[labeled])

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        labels = require_array(learned, "labels", np.signedinteger, len(data.graph.users)).astype(np.intp)
        if labels.min() < NO_COMMUNITY or labels.max() >= 2**31:
            raise DataError("A user's community is out of range.")
        return _CommunityScorer(data.links, labels, partial(self._neighbor_walk, average=False))

    def _for_swapped_sides(self, fitted: Fitted) -> None:
        """The communities may be those of the users alone, so the sides cannot change places."""

    def _without_nodes(self, names: list[Hashable]) -> Self:
        if self.communities is None or callable(self.communities):
            return self
        return self.with_parameters(communities=without_members(as_communities(self.communities), names))

    def _require_no_leak(self, train: Biadjacency) -> None:
        if self.communities is None or callable(self.communities):
            return
        nodes = nodes_of(train)
        degrees_then = degrees_when_found(as_communities(self.communities), nodes)
        if degrees_then is None:
            raise DataError(
                "A plain list, dict or table of communities does not say what links it was found on, so "
                "it may leak the probe. Pass a function, RACD(leiden), or the Communities that leiden(train) "
                "returns."
            )
        degrees_now = np.concatenate([train.matrix.count_nonzero(axis=1), train.matrix.count_nonzero(axis=0)])
        had_more_links = np.flatnonzero(degrees_then > degrees_now)
        if len(had_more_links):
            node = had_more_links[0]
            raise DataError(
                f"RACD's communities were found on links beyond the training graph "
                f"({nodes.names[node]!r} had {degrees_then[node]:.0f}, not {degrees_now[node]}), "
                "so they leak the probe. Find them on the training graph, or pass a function: RACD(leiden)."
            )


def _previous_labels(previous: Fitted, B: Biadjacency) -> np.ndarray:
    """Return the communities of the users of `B` in an earlier fit. One who had no links then has none."""
    had_links = previous.scorer.links.user_degrees > 0
    labels = np.full(len(B.users), NO_COMMUNITY)
    positions = B.user_side.match_ids(previous.graph.users)
    is_kept = had_links & (positions >= 0)
    labels[positions[is_kept]] = previous.learned["labels"][is_kept]
    return labels


def _label_of_most_similar(walk: NeighborWalk, sources: Sources, labels: np.ndarray) -> np.ndarray:
    """Return the label of each source's most similar user, or `NO_COMMUNITY` if none is similar."""
    search = replace(walk, neighbors=1)
    parts = [sources.part(block) for block in search.plan(sources).blocks]
    nearest_by_part = map_blocks(NeighborWalk.on_users, search, parts, label="Placing users")
    nearest = stack_rows(nearest_by_part, len(sources.users))
    found = np.full(nearest.n_rows, NO_COMMUNITY)
    found[nearest.row_lengths > 0] = labels[nearest.indices]
    return found


class _CommunityScorer(Scorer):
    """A walk to similar users that reads the links of the source's own community only.

    Inside, the users are renumbered by community. Each item's users then fall into runs, one for each
    community, and a source's links are redirected from their items to those items' runs in its community.
    """

    def __init__(self, links: Links, labels: np.ndarray, walk_over: Callable[[Links], NeighborWalk]) -> None:
        super().__init__(links)
        self.labels = labels
        self.plain_walk = walk_over(links)
        # Inside a community the users stay in node order, so that ties fall as they should.
        self.user_at = np.argsort(labels, kind="stable")
        self.place_of_user = np.argsort(self.user_at)
        renumbered = links_of(links.by_user.to_scipy(links.by_item.n_rows)[self.user_at])
        self.runs = _Runs.of(renumbered.by_item, labels[self.user_at])
        # The items' shares are applied before the links are redirected, so this walk has none.
        self.masked_walk = replace(
            walk_over(renumbered),
            links=renumbered._replace(by_item=self.runs.users),
            item_shares=None,
            masked=True,
        )

    def lists(self, query: Query, executor: Any = None) -> Lists:
        return self.masked_walk.lists(query._replace(sources=self._redirected(query.sources)), executor)

    def scores(self, sources: Sources) -> np.ndarray:
        return self.masked_walk.scores(self._redirected(sources))

    def contributions(self, source: Sources, item: int) -> Contributions:
        places, amounts = self.masked_walk.contributions(self._redirected(source), item)
        return Contributions(self.user_at[places], amounts)

    def _redirected(self, sources: Sources) -> Sources:
        """Return `sources` in the terms of the masked walk. A newcomer joins the most similar user."""
        places = self.place_of_user[sources.users]
        labels = self.labels[sources.users]
        newcomers = np.flatnonzero(sources.users == NEWCOMER)
        if len(newcomers):
            places[newcomers] = NEWCOMER
            labels[newcomers] = _label_of_most_similar(self.plain_walk, sources.take(newcomers), self.labels)
        links = self.runs.redirect(self.plain_walk.sent(sources), labels)
        return Sources(links, places, sources.degrees)


class _Runs(NamedTuple):
    """Each item's users, cut into one run for each community."""

    users: CSR  # A row for each run, and an empty one last.
    labels: np.ndarray  # The community of each run.
    first_runs: np.ndarray  # The first run of each item.

    @classmethod
    def of(cls, by_item: CSR, user_labels: np.ndarray) -> _Runs:
        """Cut the rows of `by_item`, whose users are numbered so that their labels ascend."""
        link_labels = user_labels.astype(np.int32).take(by_item.indices)
        starts_run = np.ones(len(link_labels) + 1, bool)
        starts_run[1:-1] = link_labels[1:] != link_labels[:-1]
        starts_run[by_item.indptr] = True
        starts = np.flatnonzero(starts_run).astype(np.uint32)
        users = CSR(np.append(starts, starts[-1]), by_item.indices, UNWEIGHTED)
        return cls(users, link_labels[starts[:-1]], np.searchsorted(starts, by_item.indptr))

    def redirect(self, links: CSR, labels: np.ndarray) -> CSR:
        """Replace each item of `links` by its run in the community of that row, or by the empty run."""
        found = np.empty_like(links.indices)
        _find_runs(links, labels, self, found)
        return links._replace(indices=found)


@no_alloc_kernel
def _find_runs(links: CSR, labels: np.ndarray, runs: _Runs, found: np.ndarray) -> None:
    empty_run = len(runs.labels)
    for row in range(len(labels)):
        for entry in range(links.indptr[row], links.indptr[row + 1]):
            item = links.indices[entry]
            run = runs.first_runs[item]
            count = runs.first_runs[item + 1] - run
            # This binary search multiplies by the comparison, since a branch here would be unpredictable.
            while count > 1:
                half = count // 2
                run += half * (runs.labels[run + half] <= labels[row])
                count -= half
            found[entry] = run if count and runs.labels[run] == labels[row] else empty_run
