"""NetworkX's functions, under its dispatcher's names and with its arguments, answered by our kernels.

None of them calls a function of NetworkX that could be dispatched back here.
"""

from collections.abc import Collection, Hashable, Mapping
from statistics import fmean
from typing import Any

import networkx as nx
import numpy as np

from bipartite_rec.backend.arrays import Adjacency, TwoSides, decline_if
from bipartite_rec.engine.csr import balanced_blocks, stacked
from bipartite_rec.engine.runner import each_result
from bipartite_rec.errors import DataError
from bipartite_rec.graph.to_networkx import add_edges
from bipartite_rec.measures import adjacency, overlaps, shortest_paths
from bipartite_rec.measures.birank import birank_scores
from bipartite_rec.measures.butterflies import butterflies_by_node, butterfly_count, closed_share
from bipartite_rec.projection.edges import EdgeFinder, edge_finder
from bipartite_rec.projection.weightings import WEIGHTINGS

Nodes = Collection[Hashable]
Scores = dict[Hashable, Any]


def _projection(B: nx.Graph, nodes: Nodes, weighting: str, weigh: Any = np.asarray) -> nx.Graph:
    """The edges from `nodes` to whatever is two steps away, with what `weigh` makes of their weights."""
    graph = Adjacency(B)
    rows, finder = graph.places(dict.fromkeys(nodes)), edge_finder(graph.links, WEIGHTINGS[weighting])
    P = nx.Graph()
    P.graph.update(B.graph)
    P.add_nodes_from((node, B.nodes[node]) for node in nodes)
    if not len(rows):
        return P
    blocks = [rows[block] for block in balanced_blocks(finder.steps[rows])]
    room = int(np.minimum(finder.steps[rows], len(B)).sum())
    edges = stacked(each_result(EdgeFinder.edges_from, finder, blocks, label="Projecting"), room)
    sources = np.repeat(rows, edges.row_lengths)
    beyond = ~graph.mask(nodes)[edges.indices]
    P.add_nodes_from(graph.nodes[place] for place in np.unique(edges.indices[beyond]).tolist())
    once, members, place_in_p = (sources < edges.indices) | beyond, list(P), np.zeros(len(B), np.int32)
    place_in_p[graph.places(members)] = np.arange(len(members))
    values = {} if weigh is None else {"weight": weigh(edges.data[once])}
    add_edges(P, members, place_in_p[sources[once]], members, place_in_p[edges.indices[once]], values)
    return P


def projected_graph(B: nx.Graph, nodes: Nodes, multigraph: bool = False) -> nx.Graph:
    return _projection(B, nodes, "count", None)


def weighted_projected_graph(B: nx.Graph, nodes: Nodes, ratio: bool = False) -> nx.Graph:
    others = len(B) - len(nodes)
    decline_if(others < 1, "nodes leaves none for the other side")
    return _projection(B, nodes, "count", lambda counts: counts / others if ratio else counts.astype(int))


def collaboration_weighted_projected_graph(B: nx.Graph, nodes: Nodes) -> nx.Graph:
    return _projection(B, nodes, "newman")


def overlap_weighted_projected_graph(B: nx.Graph, nodes: Nodes, jaccard: bool = True) -> nx.Graph:
    return _projection(B, nodes, "jaccard" if jaccard else "overlap")


def latapy_clustering(G: nx.Graph, nodes: Nodes | None = None, mode: str = "dot") -> Scores:
    decline_if(mode not in overlaps.MODES, "mode is none of dot, min and max")
    sides, nodes = TwoSides(G), G if nodes is None else nodes
    return sides.by_node(overlaps.clustering(sides.links, mode, sides.mask(nodes)), nodes)


def bipartite_average_clustering(G: nx.Graph, nodes: Nodes | None = None, mode: str = "dot") -> float:
    nodes = G if nodes is None else nodes
    decline_if(not len(nodes), "nodes is empty")
    scores = latapy_clustering(G, nodes, mode)
    return fmean(scores[node] for node in nodes)


def robins_alexander_clustering(G: nx.Graph) -> float:
    links = TwoSides(G).links
    return closed_share(links, butterfly_count(links))


def butterflies(G: nx.Graph, nodes: Nodes | None = None) -> Scores:
    sides = TwoSides(G)
    return sides.by_node(butterflies_by_node(sides.links), G.nbunch_iter(nodes))


def node_redundancy(G: nx.Graph, nodes: Nodes | None = None) -> Scores:
    nodes = G if nodes is None else nodes
    decline_if(
        any(len(G[node]) < 2 for node in nodes), "a node has under two neighbors, and so no redundancy"
    )
    sides = TwoSides(G)
    return sides.by_node(overlaps.redundancy(sides.links, sides.mask(nodes)), nodes)


def _top_then_bottom(G: nx.Graph, nodes: Nodes) -> list[Hashable]:
    """The order of NetworkX's own results, which decides ties once they are sorted."""
    top = set(nodes)
    return [*top, *(set(G) - top)]


def bipartite_degree_centrality(G: nx.Graph, nodes: Nodes) -> Scores:
    sides = TwoSides(G, nodes)
    return sides.by_node(adjacency.degree_shares(sides.links), _top_then_bottom(G, nodes))


def bipartite_closeness_centrality(G: nx.Graph, nodes: Nodes, normalized: bool = True) -> Scores:
    sides = TwoSides(G, nodes)
    return sides.by_node(shortest_paths.closeness(sides.links, normalized), _top_then_bottom(G, nodes))


def closeness_centrality(
    G: nx.Graph, u: None = None, distance: None = None, wf_improved: bool = True, *, sp: None = None
) -> Scores:
    sides = TwoSides(G)
    return sides.by_node(shortest_paths.closeness(sides.links, wf_improved, by_side=False), G)


def _betweenness(sides: TwoSides, G: nx.Graph, scale: shortest_paths.Scale) -> Scores:
    try:
        return sides.by_node(shortest_paths.betweenness(sides.links, scale=scale), G)
    except DataError as error:
        raise NotImplementedError(str(error)) from error


def bipartite_betweenness_centrality(G: nx.Graph, nodes: Nodes) -> Scores:
    sides = TwoSides(G, nodes)
    decline_if(1 in sides.matrix.shape, "a side has one node, so NetworkX divides by zero")
    return _betweenness(sides, G, "side")


def betweenness_centrality(
    G: nx.Graph,
    k: None = None,
    normalized: bool = True,
    weight: None = None,
    endpoints: bool = False,
    seed: object = None,
) -> Scores:
    return _betweenness(TwoSides(G), G, "pairs" if normalized else None)


def core_number(G: nx.Graph) -> Scores:
    sides = TwoSides(G)
    return sides.by_node(adjacency.core_numbers(sides.links), G)


def birank(
    G: nx.Graph,
    nodes: Nodes,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    top_personalization: Mapping[Hashable, float] | None = None,
    bottom_personalization: Mapping[Hashable, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    weight: Hashable = "weight",
) -> Scores:
    top, bottom = (dict(given or {}) for given in (top_personalization, bottom_personalization))
    decline_if(any(value < 0 for value in [*top.values(), *bottom.values()]), "a personalization is negative")
    alpha = (0.8 if any(top.values()) else 1) if alpha is None else alpha
    beta = (0.8 if any(bottom.values()) else 1) if beta is None else beta
    decline_if(not (0 <= alpha <= 1 and 0 <= beta <= 1), "alpha or beta is outside 0 to 1")
    sides = TwoSides(G, nodes, weight)
    users = sides.matrix.shape[0]
    priors = [(top if place < users else bottom).get(node, 0) for place, node in enumerate(sides.nodes)]
    scores = birank_scores(sides.matrix, np.array(priors, float), (alpha, beta), max_iter, tol)
    if scores is None:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return sides.by_node(scores, _top_then_bottom(G, nodes))
