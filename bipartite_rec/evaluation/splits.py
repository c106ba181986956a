"""Divide a graph's links into training links and a probe."""

from typing import TypeVar

import networkx as nx
import numpy as np

from bipartite_rec.errors import DataError, require_choice, require_count, require_number
from bipartite_rec.graph import Biadjacency

Graph = TypeVar("Graph", nx.Graph, Biadjacency)


def split(G: Graph, probe: float = 0.1, *, by: str = "random", seed: int = 0) -> tuple[Graph, Graph]:
    """Return ``(train, probe)``: two graphs of the same type as `G`, each with every node.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    probe
        The share of the links to hold out.
    by
        "random" draws them from all links. "time" takes each user's latest, rounded to the nearest
        whole link, and leaves every user one at least.
    seed
        Decides the draw, and ties in time.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> [part.number_of_edges() for part in br.split(br.datasets.southern_women(), probe=0.2)]
    [71, 18]
    """
    B = G if isinstance(G, Biadjacency) else Biadjacency.from_graph(G)
    share = require_number("probe", probe, 0, 1, exclusive=True)
    require_choice("by", by, ("random", "time"))
    rng = np.random.default_rng(require_count("seed", seed, 0))
    if B.matrix.nnz < 2:
        raise DataError(f"A split needs two links at least, and the graph has {B.matrix.nnz}.")
    held = _at_random(B.matrix.nnz, share, rng) if by == "random" else _latest(B, share, rng)
    train, held_out = B.select_links(~held), B.select_links(held)
    return (train, held_out) if B is G else (train.to_graph(), held_out.to_graph())


def _at_random(links: int, share: float, rng: np.random.Generator) -> np.ndarray:
    held = np.zeros(links, bool)
    held[rng.choice(links, np.clip(round(share * links), 1, links - 1), replace=False, shuffle=False)] = True
    return held


def _latest(B: Biadjacency, share: float, rng: np.random.Generator) -> np.ndarray:
    times, degrees = B.link_numbers("time", "by='time'"), np.diff(B.matrix.indptr)
    counts = np.minimum(np.floor(share * degrees + 0.5), degrees - 1)
    if not (counts > 0).any():
        raise DataError(
            f"No user has enough links for {share:g} of them to make one. Hold out a larger probe."
        )
    oldest_first = np.lexsort((rng.random(len(times)), times, np.repeat(np.arange(len(degrees)), degrees)))
    held = np.empty(len(times), bool)
    held[oldest_first] = np.arange(len(times)) >= np.repeat(B.matrix.indptr[1:] - counts, degrees)
    return held
