"""`backbone`: the edges of a projection that chance does not explain.

Two popular items share many users just because both are popular. So each linked pair gets a p-value under a
null model, and the pairs that stay significant after a correction for multiple tests become the edges.
"""

from __future__ import annotations

import logging
from dataclasses import replace

import networkx as nx
import numpy as np
from scipy import sparse

from bipartite_rec.engine.csr import links_of
from bipartite_rec.errors import (
    Argument,
    DataError,
    require_choice,
    require_count,
    require_number,
)
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import side_named
from bipartite_rec.graph.from_networkx import (
    has_one_side,
    projected_kind,
    require_onto_fits_one_side,
    sides_of_any_graph,
)
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.to_networkx import EDGE_BYTES, add_edges
from bipartite_rec.projection.adjacency import adjacency_matrix
from bipartite_rec.projection.backbones.disparity import one_mode_disparity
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

log = logging.getLogger("bipartite_rec")

_MODELS_WITH_FORMULA = {"sdsm": sdsm, "hypergeometric": hypergeometric, "disparity": disparity}
MODELS = (*_MODELS_WITH_FORMULA, "fdsm")
# If a model keeps no edge, the warning suggests one that usually keeps more.
_OTHER_MODEL_TO_TRY = {"disparity": "sdsm", "sdsm": "hypergeometric", "fdsm": "hypergeometric"}
# A pair is two nodes, a count and a p-value. It is held twice while the blocks are joined, then sorted.
_PAIR_BYTES = 48


def backbone(
    G: GraphLike | Projection,
    onto: str = "items",
    model: str = "sdsm",
    *,
    alpha: float = 0.05,
    correction: str | None = "fdr",
    seed: int = 0,
) -> nx.Graph:
    """Project a bipartite graph, and keep only the edges that chance does not explain.

    Parameters
    ----------
    G : networkx.Graph, Biadjacency or Projection
        The bipartite graph. The model "disparity" also takes a projection, or any one-mode graph whose edges
        have ``weight``.
    onto : {"items", "users"}, default "items"
        The side to keep. It is not needed for a one-mode graph.
    model : {"sdsm", "fdsm", "hypergeometric", "disparity"}, default "sdsm"
        The null model, which says what chance means. "sdsm" keeps the degrees of both sides on average.
        "fdsm" keeps them exactly, but it draws samples and is slow. "hypergeometric" keeps only the degrees
        of the side `onto`. "disparity" looks for edges that hold much of a node's total weight.
    alpha : float, default 0.05
        The significance level, above 0 and up to 1. The tests are one-sided.
    correction : {"fdr", "holm", "bonferroni", None}, default "fdr"
        The correction for testing all pairs of nodes. "fdr" is that of Benjamini and Hochberg.
    seed : int, default 0
        The seed of the samples for "fdsm". The other models draw no random numbers.

    Returns
    -------
    networkx.Graph
        Every node of that side. An edge has ``weight``, the number of shared neighbors, and ``p_value``,
        before any correction. A one-mode graph keeps its own weights, attributes and direction. If no edge is
        significant, a logged warning says why.

    Raises
    ------
    DataError
        If the pairs would take over half of the machine's memory, or the model too many steps or samples.

    See Also
    --------
    project : Project the graph onto one side.
    significance : Test a statistic against shuffled graphs.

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

    The disparity filter also takes a weighted graph that is no projection:

    >>> import networkx as nx
    >>> br.backbone(nx.les_miserables_graph(), model="disparity", correction=None).number_of_edges()
    9
    """
    require_choice("onto", onto, ("items", "users"))
    require_choice("model", model, MODELS)
    require_choice("correction", correction, CORRECTIONS)
    alpha = require_number("alpha", alpha, 0, 1)
    seed = require_count("seed", seed, 0)
    if not alpha:
        raise ValueError("alpha must be above 0, such as 0.05.")
    if has_one_side(G):
        _require_options_for_one_mode(G, onto, model)
        graph = _one_mode_backbone(G, alpha, correction)
    else:
        graph = _bipartite_backbone(as_biadjacency(G), onto, model, alpha, correction, seed)
    graph.graph.update(model=model, alpha=alpha, correction=correction or "none")
    return graph


def _bipartite_backbone(
    B: Biadjacency, onto: str, model: str, alpha: float, correction: str | None, seed: int
) -> nx.Graph:
    side = side_named(B, onto)
    links = links_of(B.matrix)
    if onto == "users":
        links = links.swapped
    expected_pairs = count_projection(links).expected_edges / 2
    advice = "Leave out the rarest nodes or the largest hubs, or use project with top_k."
    require_memory(f"The projection onto {onto}", expected_pairs, _PAIR_BYTES, advice)

    no_edges = sparse.csr_array((len(side), len(side)))
    graph = Projection(no_edges, side, links.by_item.row_lengths, "count", directed=False).to_graph()
    if links.user_degrees.max() < 2:
        log.warning(
            "The backbone has no edges, since no two %s share a neighbor. Try the other side, or more links.",
            onto,
        )
        return graph

    criterion = Criterion(alpha, correction, n_tests=len(side) * (len(side) - 1) // 2)
    if model == "fdsm":
        tested = fdsm(links, criterion, seed)
    else:
        tested = _MODELS_WITH_FORMULA[model](links, criterion)
    _add_significant_edges(graph, side, tested, criterion)
    if nx.is_empty(graph):
        _warn_none_significant(tested.p_values.min(), criterion, _OTHER_MODEL_TO_TRY.get(model))
    return graph


def _require_options_for_one_mode(G: nx.Graph | Projection, onto: str, model: str) -> None:
    kind = projected_kind(G)
    if model != "disparity":
        if kind is None:
            way_to_links = "mark the sides: bipartite=0 on users and bipartite=1 on items"
        else:
            way_to_links = "pass the bipartite graph that this projection was made from"
        raise DataError(
            Argument("model", model),
            " needs the links between users and items, but the graph is one-mode. Use ",
            Argument("model", "disparity"),
            f", which needs only the edges' weights, or {way_to_links}.",
        )
    require_onto_fits_one_side(onto, kind)


def _one_mode_backbone(G: nx.Graph | Projection, alpha: float, correction: str | None) -> nx.Graph:
    if isinstance(G, Projection):
        side = G.side
        matrix = G.matrix
        graph = replace(G, matrix=sparse.csr_array(matrix.shape)).to_graph()
    else:
        (side,) = sides_of_any_graph(G)
        matrix = adjacency_matrix(G, side, weight=None)
        graph = nx.DiGraph() if G.is_directed() else nx.Graph()
        graph.graph.update(G.graph)
        graph.add_nodes_from(G.nodes(data=True))

    require_memory("The test of every edge", matrix.nnz, _PAIR_BYTES, "Project with top_k or min_weight.")
    tested = one_mode_disparity(matrix, graph.is_directed())
    if not len(tested.p_values):
        log.warning("The backbone has no edges, since the graph has no edge of positive weight to test.")
        return graph

    n_ordered_pairs = len(side) * (len(side) - 1)
    n_tests = n_ordered_pairs if graph.is_directed() else n_ordered_pairs // 2
    criterion = Criterion(alpha, correction, n_tests)
    _add_significant_edges(graph, side, tested, criterion)
    if nx.is_empty(graph):
        _warn_none_significant(tested.p_values.min(), criterion, other_model=None)

    # Parallel edges have become one, so their other attributes have no place.
    if isinstance(G, nx.Graph) and not G.is_multigraph():
        for source, target, record in graph.edges(data=True):
            record.update(G.edges[source, target] | record)
    return graph


def _add_significant_edges(graph: nx.Graph, side: Side, tested: TestedPairs, criterion: Criterion) -> None:
    """Add an edge for each significant pair, in the order of the nodes."""
    pairs, p_values = tested
    significant = np.flatnonzero(criterion.is_significant(p_values))
    advice = "Pass a smaller alpha, or correction='holm'."
    require_memory("The backbone", len(significant), EDGE_BYTES, advice)

    sources = pairs.sources[significant]
    targets = pairs.targets[significant]
    if not graph.is_directed():
        sources, targets = np.sort([sources, targets], axis=0)
    order = np.argsort(sources.astype(np.int64) * len(side) + targets)
    significant = significant[order]
    attributes = {"weight": pairs.shared[significant].astype(float), "p_value": p_values[significant]}
    add_edges(graph, side.nodes, sources[order], side.nodes, targets[order], attributes)


def _warn_none_significant(smallest_p_value: float, criterion: Criterion, other_model: str | None) -> None:
    """Say how far the best edge is from passing, and what would keep some edges."""
    parts: list[str | Argument] = [
        f"The backbone has no edges: the smallest p-value is {smallest_p_value:.3g}, above the threshold "
        f"{criterion.threshold(1):.3g} of ",
        Argument("alpha", criterion.alpha),
    ]
    if criterion.correction:
        parts += [" with ", Argument("correction", criterion.correction), f" for {criterion.n_tests:,} pairs"]
    parts.append(". Try ")
    if smallest_p_value <= criterion.alpha:
        parts += [Argument("correction", None), ", or "]
    elif smallest_p_value < 1:
        parts += ["a larger ", Argument("alpha", bare=True)]
        parts += [" with ", Argument("correction", None), ", or "] if criterion.correction else [", or "]
    if other_model is not None:
        parts += [Argument("model", other_model), ", or "]
    parts += ["a projection with ", Argument("top_k", bare=True), ", which keeps each node's heaviest edges."]
    # The parts stay apart, so that the command line can spell the arguments as flags.
    log.warning("%s" * len(parts), *parts)
