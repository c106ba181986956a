"""`backbone`: the edges of a projection that chance does not explain.

Two popular items share many users just because both are popular. So each linked pair gets a p-value under a
null model, and the pairs that stay significant after a correction for multiple tests become the edges.
"""

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import links_of
from bipartite_rec.errors import require_choice, require_count, require_number
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import side_named
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.to_networkx import EDGE_BYTES, add_edges
from bipartite_rec.projection.backbones.fdsm import fdsm
from bipartite_rec.projection.backbones.null_models import disparity, hypergeometric, sdsm
from bipartite_rec.projection.backbones.pair_tests import (
    CORRECTIONS,
    Criterion,
    TestedPairs,
    count_projection,
)
from bipartite_rec.projection.result import Projection
from bipartite_rec.resource_limits import require_memory

_MODELS_WITH_FORMULA = {"sdsm": sdsm, "hypergeometric": hypergeometric, "disparity": disparity}
MODELS = (*_MODELS_WITH_FORMULA, "fdsm")
# A pair is two nodes, a count and a p-value. It is held twice while the blocks are joined, then sorted.
_PAIR_BYTES = 48


def backbone(
    G: GraphLike,
    onto: str = "items",
    model: str = "sdsm",
    *,
    alpha: float = 0.05,
    correction: str | None = "fdr",
    seed: int = 0,
) -> nx.Graph:
    """Link the nodes of one side that share more neighbors than chance explains.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    onto
        "items" or "users".
    model
        What chance means. "sdsm" keeps the degrees of both sides on average, "fdsm" keeps them exactly
        (by sampling, so it is slow), and "hypergeometric" keeps only those of the side `onto`.
        "disparity" looks at the projection alone, for edges that hold much of a node's weight.
    alpha
        The level of significance, above 0 and up to 1. The tests are one-sided.
    correction
        "fdr" (Benjamini-Hochberg), "holm", "bonferroni" or None, counted over all pairs of nodes.
    seed
        The seed of the samples for "fdsm". The other models draw no random numbers.

    Returns
    -------
    networkx.Graph
        Every node of that side, as from `project`. An edge has ``weight``, the number of shared
        neighbors, and ``p_value``, before any correction.

    Raises
    ------
    DataError
        If the pairs would take over half of the machine's memory, or the model too many steps or samples.

    References
    ----------
    Z. P. Neal, R. Domagalski and B. Sagan (2021). Comparing alternatives to the fixed degree sequence
    model for extracting the backbone of bipartite projections. Scientific Reports 11, 23929.

    M. A. Serrano, M. Boguñá and A. Vespignani (2009). Extracting the multiscale backbone of complex
    weighted networks. PNAS 106, 6483.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 1, 0]] * 5 + [[0, 0, 1]] * 4 + [[1, 0, 1]])
    >>> list(br.backbone(B, model="hypergeometric", correction=None).edges(data=True))
    [('item:0', 'item:1', {'weight': 5.0, 'p_value': 0.0238...})]
    """
    B = as_biadjacency(G)
    require_choice("onto", onto, ("items", "users"))
    require_choice("model", model, MODELS)
    require_choice("correction", correction, CORRECTIONS)
    alpha = require_number("alpha", alpha, 0, 1)
    seed = require_count("seed", seed, 0)
    if not alpha:
        raise ValueError("alpha must be above 0, such as 0.05.")
    side = side_named(B, onto)
    links = links_of(B.matrix)
    if onto == "users":
        links = links.swapped
    expected_pairs = count_projection(links).expected_edges / 2
    advice = "Leave out the rarest nodes or the largest hubs, or use project with top_k."
    require_memory(f"The projection onto {onto}", expected_pairs, _PAIR_BYTES, advice)

    no_edges = sparse.csr_array((len(side), len(side)))
    graph = Projection(no_edges, side, links.by_item.row_lengths, "count", directed=False).to_graph()
    graph.graph.update(model=model, alpha=alpha, correction=correction or "none")
    if links.user_degrees.max() < 2:
        # No two nodes share a neighbor, so there is nothing to test.
        return graph

    criterion = Criterion(alpha, correction, n_tests=len(side) * (len(side) - 1) // 2)
    if model == "fdsm":
        tested = fdsm(links, criterion, seed)
    else:
        tested = _MODELS_WITH_FORMULA[model](links, criterion)
    _add_significant_edges(graph, side, tested, criterion)
    return graph


def _add_significant_edges(graph: nx.Graph, side: Side, tested: TestedPairs, criterion: Criterion) -> None:
    """Add an edge for each significant pair, in the order of the nodes."""
    pairs, p_values = tested
    significant = np.flatnonzero(criterion.is_significant(p_values))
    advice = "Pass a smaller alpha, or correction='holm'."
    require_memory("The backbone", len(significant), EDGE_BYTES, advice)

    sources, targets = np.sort([pairs.sources[significant], pairs.targets[significant]], axis=0)
    order = np.argsort(sources.astype(np.int64) * len(side) + targets)
    significant = significant[order]
    attributes = {"weight": pairs.shared[significant].astype(float), "p_value": p_values[significant]}
    add_edges(graph, side.nodes, sources[order], side.nodes, targets[order], attributes)
