"""Holding links out of a graph, for a model that tries itself on them at `fit`."""

import numpy as np

from bipartite_rec.engine.csr import CSR, as_csr
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import select_links

FEWEST_LINKS = 1000  # a smaller graph has too few to spare


def hold_out(B: Biadjacency, kept: np.ndarray, held: np.ndarray) -> tuple[Biadjacency, CSR]:
    """The graph of the links marked in `kept`, and those marked in `held` whose item has links there."""
    rest = select_links(B, kept)
    # An item's only link would teach that items without links are a good bet.
    reachable = np.bincount(rest.matrix.indices, minlength=len(B.items))[B.matrix.indices] > 0
    return rest, as_csr(select_links(B, held & reachable).matrix)


def oldest_first(links: CSR, times: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """The order that sorts each row by time; with `rng`, links of one time come in random order."""
    ties = () if rng is None else (rng.random(len(times)),)
    return np.lexsort((*ties, times, np.arange(links.n_rows).repeat(links.row_lengths)))


def ndcg_by_user(lists: np.ndarray, held: CSR) -> np.ndarray:
    """The NDCG of each row of `lists` for that row of `held`, which is not empty."""
    owners, discounts = (
        np.arange(held.n_rows).repeat(held.row_lengths),
        1 / np.log2(np.arange(lists.shape[1]) + 2),
    )
    links, places = np.nonzero(lists[owners] == held.indices[:, None])
    ideal = np.cumsum(discounts)[held.row_lengths.clip(max=len(discounts)) - 1]
    return np.bincount(owners[links], discounts[places], held.n_rows) / ideal


def is_clear_gain(gains: np.ndarray) -> bool:
    """Whether the mean of users' `gains` is above two standard errors."""
    return bool(gains.sum() > 2 * gains.std() * np.sqrt(len(gains)))
