"""Holding links out of a graph, for a model that tries itself on them at `fit`."""

import numpy as np

from bipartite_rec.engine.csr import Rows, rows_of
from bipartite_rec.graph import Biadjacency


def hold_out(B: Biadjacency, kept: np.ndarray, held: np.ndarray) -> tuple[Biadjacency, Rows]:
    """The graph of the links marked in `kept`, and those marked in `held` whose item has links there."""
    rest = B.select_links(kept)
    # An item's only link would teach that items without links are a good bet.
    reachable = np.bincount(rest.matrix.indices, minlength=len(B.items))[B.matrix.indices] > 0
    return rest, rows_of(B.select_links(held & reachable).matrix)


def is_clear_gain(gains: np.ndarray, errors: float) -> bool:
    """Whether the mean of users' `gains` is above so many standard `errors`."""
    return bool(gains.sum() > errors * gains.std() * np.sqrt(len(gains)))
