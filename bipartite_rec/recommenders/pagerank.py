"""Personalized PageRank on the bipartite graph."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import CSR, Links, as_csr, one_hot_rows
from bipartite_rec.engine.lanes import as_lanes, new_block, pull_lanes
from bipartite_rec.engine.lists import LaneScorer, Scorer, Sources, lane_blocks
from bipartite_rec.errors import require_number
from bipartite_rec.recommenders.diffusion import WalkModel, degree_power
from bipartite_rec.recommenders.fitted import Learned
from bipartite_rec.recommenders.walks.reasons import largest_sources

_TOLERANCE = 1e-7
_MOST_WORK = 60_000  # claimed for an item, so that a block of items still fills the lanes


class PageRank(WalkModel):
    """How often a random walk that keeps returning to the user stands on each item.

    The scores are those of ``nx.pagerank(G, alpha=damping, personalization={user: 1})``, to 1e-6.

    Parameters
    ----------
    damping
        The chance of going on at each step, up to 0.999.
    weight, half_life
        As for `Diffusion`. `half_life` fades the first step of the walk.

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
        super().__init__(weight, half_life)
        self.damping = require_number(
            "damping", require_number("damping", damping, 0, 1, exclusive=True), 0, 0.999
        )

    def _scorer(self, links: Links, learned: Learned) -> Scorer:
        return _Restarts(links, self.damping)


@dataclass
class _Restarts(LaneScorer):
    """With d the damping and M the item-to-item walk, the scores solve x = d (1 − d) A_u / k_u + d² M x."""

    links: Links
    damping: float

    def score_lanes(self, sources: Sources) -> np.ndarray:
        by_user, by_item, user_degrees, item_degrees = self.links
        d, per_user, per_item = self.damping, degree_power(user_degrees, -1), degree_power(item_degrees, -1)
        # Solved for x / k, by Chebyshev's iteration: the spectrum of d² M lies in [0, d²], and
        # knowing so takes a third of the steps of the plain one.
        center = 1 - d * d / 2
        radius = d * d / 2 / center
        shares = (d * (1 - d) / center * degree_power(sources.degrees, -1)).repeat(sources.links.row_lengths)
        start = as_lanes(sources.links.scaled(shares * per_item[sources.links.indices]), by_item.n_rows)
        before, now, on_users = (
            new_block(*start.shape),
            new_block(*start.shape),
            new_block(by_user.n_rows, start.shape[1]),
        )
        now[:], boost = start, 2.0
        for _ in range(math.ceil(math.acosh(1 / _TOLERANCE) / math.acosh(1 / max(radius, _TOLERANCE)))):
            boost = 1 / (1 - radius * radius * boost / 4)
            after = pull_lanes(by_item, pull_lanes(by_user, now, per_user, on_users), 2 * radius * per_item)
            after += start - radius * now - before
            before += boost * after
            before, now = now, before
        now *= item_degrees.astype(np.float32)[:, None]
        return np.maximum(now, 0, out=now)

    def link_shares(self, source: Sources, item: int) -> np.ndarray:
        return source.links.scaled_by_column(self._back_from(np.array([item]))[0]).data / source.degrees

    def reasons(self, sources: Sources, items: np.ndarray, k: int) -> np.ndarray:
        count = self.links.by_item.n_rows
        return largest_sources(self._columns, np.full(count, min(count, _MOST_WORK)), sources.links, items, k)

    def _columns(self, items: np.ndarray) -> CSR:
        parts = [self._back_from(items[block]) for block in lane_blocks(len(items))]
        return as_csr(sparse.csr_array(np.concatenate(parts)), weighted=True)

    def _back_from(self, items: np.ndarray) -> np.ndarray:
        """A row for each of `items`: its score for a user with one link, to each item in turn.

        The walk is reversible: k_i times the chance of going from i to j is k_j times that of coming back.
        """
        alone = Sources(one_hot_rows(items), np.full(len(items), -1), np.ones(len(items)))
        sizes = np.where(self.links.item_degrees > 0, self.links.item_degrees, 1)
        return self.score_lanes(alone).T[: len(items)] * self.links.item_degrees[items, None] / sizes
