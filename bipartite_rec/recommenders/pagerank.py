"""Personalized PageRank on the bipartite graph."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, as_csr, one_hot_rows
from bipartite_rec.engine.lanes import as_block, as_lanes, new_block, pull_lanes
from bipartite_rec.engine.lists import Lists, Query, Sources, lane_blocks
from bipartite_rec.engine.simd import LANES
from bipartite_rec.errors import require_number
from bipartite_rec.recommenders.diffusion import WalkModel, degree_power
from bipartite_rec.recommenders.fitted import Learned, TrainingData
from bipartite_rec.recommenders.reversible import ReversibleScorer, ScoreFewItems, ScorePairs
from bipartite_rec.recommenders.scorer import Contributions, Scorer, as_newcomers
from bipartite_rec.recommenders.walks.reasons import strongest_reasons

_TOLERANCE = 1e-7
_MAX_DAMPING = 0.999
# Work is shared out by its estimated size. With a higher estimate, a block would not fill the 64 lanes.
_MAX_WORK_PER_ITEM = 60_000


class PageRank(WalkModel, built_in=True):
    """Recommend the items that a random walk visits most, if it keeps returning to the user.

    The scores are those of ``nx.pagerank(G, alpha=damping, personalization={user: 1})``, to within 1e-6.

    Parameters
    ----------
    damping : float, default 0.85
        The chance that the walk goes on at each step, up to 0.999. Otherwise it returns to the user.
    weight : str, optional
        The name of an edge attribute, such as "rating", that gives each link its weight. By default every
        link counts as 1.
    half_life : float, optional
        Makes the user's recent links count more. A link's share halves for every `half_life` newer links of
        that user, so the unit is links and not days. Every link needs a ``time``.

    See Also
    --------
    NBI : Recommend by spreading a resource.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> round(float(br.PageRank(damping=0.5).fit(br.Biadjacency.from_scipy([[1]])).scores(0)[0]), 5)
    0.33333
    """

    grid: ClassVar = {"damping": (0.3, 0.5, 0.7, 0.85)}

    def __init__(
        self, damping: float = 0.85, *, weight: str | None = None, half_life: float | None = None
    ) -> None:
        self.damping = damping
        super().__init__(weight, half_life)

    def _checked_parameters(self) -> dict[str, Any]:
        damping = require_number("damping", self.damping, 0, 1, exclusive=True)
        require_number("damping", damping, 0, _MAX_DAMPING)
        return super()._checked_parameters() | {"damping": damping}

    def _build_scorer(self, data: TrainingData, learned: Learned) -> Scorer:
        return _PageRankScorer(data.links, float(self.damping), recency=self._recency(data.graph))


@dataclass(eq=False, repr=False)
class _PageRankScorer(ReversibleScorer):
    """With d the damping and M the item-to-item walk, the scores solve x = d (1 − d) A_u / k_u + d² M x."""

    damping: float
    pair_cost = 0.5

    def score_lanes(self, sources: Sources) -> np.ndarray:
        return self._solve(_first_steps(sources))

    def walk_from_items(self, items: np.ndarray) -> ScoreFewItems:
        score_per_link = as_block(self._walk_back(items).T)
        return lambda sources: pull_lanes(_first_steps(sources), score_per_link)[:, : len(items)]

    def walk_in_shared_lanes(self, sources: Sources, lanes: np.ndarray) -> ScorePairs:
        scores = self._solve(_first_steps(sources).merged(lanes, LANES))
        return lambda rows, items: scores[items, lanes[rows]]

    def lists_out_of_reach(self, query: Query) -> tuple[Lists, np.ndarray]:
        # All such items score 0, so one list serves every source.
        lists = Lists.empty(1, query.n)
        lists.items[0] = query.tie_order.order[: query.n]
        return lists, np.zeros(len(query.sources.users), np.intp)

    def _solve(self, first_steps: CSR) -> np.ndarray:
        """Return the scores as items x lanes, given a row of A_u / k_u for each lane."""
        # We solve for x / k by Chebyshev's iteration. It uses the fact that the spectrum of d² M lies in
        # [0, d²], and so takes a third of the steps of the plain power iteration.
        by_user, by_item, user_degrees, item_degrees = self.links
        d = self.damping
        center = 1 - d * d / 2
        radius = d * d / 2 / center
        n_steps = math.ceil(math.acosh(1 / _TOLERANCE) / math.acosh(1 / max(radius, _TOLERANCE)))
        per_user = degree_power(user_degrees, -1)
        per_item = degree_power(item_degrees, -1)

        restart = as_lanes(first_steps.scaled_by_column(d * (1 - d) / center * per_item), by_item.n_rows)

        previous = new_block(*restart.shape)
        current = new_block(*restart.shape)
        current[:] = restart
        on_users = new_block(by_user.n_rows, restart.shape[1])
        acceleration = 2.0
        for _ in range(n_steps):
            acceleration = 1 / (1 - radius * radius * acceleration / 4)
            pull_lanes(by_user, current, per_user, on_users)
            change = pull_lanes(by_item, on_users, 2 * radius * per_item)
            change += restart - radius * current - previous
            # The next iterate is written over the previous one, and then the two change places.
            previous += acceleration * change
            previous, current = current, previous
        current *= item_degrees.astype(np.float32)[:, None]
        return np.maximum(current, 0, out=current)

    def contributions(self, source: Sources, item: int) -> Contributions:
        score_per_link = self._walk_back(np.array([item]))[0]
        amounts = source.links.scaled_by_column(score_per_link).data / source.degrees
        return Contributions(source.links.indices, amounts)

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        n_items = self.links.by_item.n_rows
        work = np.full(n_items, min(n_items, _MAX_WORK_PER_ITEM))
        return strongest_reasons(self._walk_back_in_blocks, work, sources.links, items, k)

    def _walk_back_in_blocks(self, items: np.ndarray) -> CSR:
        parts = [self._walk_back(items[block]) for block in lane_blocks(len(items))]
        return as_csr(sparse.csr_array(np.concatenate(parts)), weighted=True)

    def _walk_back(self, items: np.ndarray) -> np.ndarray:
        """Return a row for each of `items`: its score for a user with one link, to each item in turn.

        The walk is reversible: k_i times the chance of going from i to j is k_j times that of coming back.
        """
        item_degrees = self.links.item_degrees
        from_items = self.score_lanes(as_newcomers(one_hot_rows(items))).T[: len(items)]
        return from_items * item_degrees[items, None] / degree_power(item_degrees, 1)


def _first_steps(sources: Sources) -> CSR:
    """Return the chance that a walk from each source takes each of its links."""
    per_source = degree_power(sources.degrees, -1)
    return sources.links.scaled(per_source.repeat(sources.links.row_lengths))
