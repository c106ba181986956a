"""Holding links out of a graph, for a model that tries itself on them at `fit`."""

import numpy as np

from bipartite_rec.engine.csr import Rows, rows_of
from bipartite_rec.graph import Biadjacency

FEWEST_LINKS = 1000  # a smaller graph has too few to spare


def hold_out(B: Biadjacency, kept: np.ndarray, held: np.ndarray) -> tuple[Biadjacency, Rows]:
    """The graph of the links marked in `kept`, and those marked in `held` whose item has links there."""
    rest = B.select_links(kept)
    # An item's only link would teach that items without links are a good bet.
    reachable = np.bincount(rest.matrix.indices, minlength=len(B.items))[B.matrix.indices] > 0
    return rest, rows_of(B.select_links(held & reachable).matrix)


def oldest_first(links: Rows, times: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """The order that sorts each row by time; with `rng`, links of one time come in random order."""
    ties = () if rng is None else (rng.random(len(times)),)
    return np.lexsort((*ties, times, np.arange(links.height).repeat(links.lengths)))


def ndcg_by_user(lists: np.ndarray, held: Rows) -> np.ndarray:
    """The NDCG of each row of `lists` for that row of `held`, which is not empty."""
    owners, discounts = (
        np.arange(held.height).repeat(held.lengths),
        1 / np.log2(np.arange(lists.shape[1]) + 2),
    )
    links, places = np.nonzero(lists[owners] == held.columns[:, None])
    ideal = np.cumsum(discounts)[held.lengths.clip(max=len(discounts)) - 1]
    return np.bincount(owners[links], discounts[places], held.height) / ideal


def is_clear_gain(gains: np.ndarray) -> bool:
    """Whether the mean of users' `gains` is above two standard errors."""
    return bool(gains.sum() > 2 * gains.std() * np.sqrt(len(gains)))
