"""NetworkX's functions, answered by our kernels.

Each has the name that NetworkX's dispatcher knows it by, and NetworkX's arguments. Where a function ignores
an argument, it has no effect, or `interface.can_run` has made sure that it is at its default. None of them
calls a function of NetworkX that could be dispatched back here.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from statistics import fmean
from typing import Any

import networkx as nx
import numpy as np

from bipartite_rec.backend.arrays import Adjacency, TwoSides, decline_if
from bipartite_rec.engine.csr import CSR, balanced_blocks, stack_rows
from bipartite_rec.engine.runner import each_result
from bipartite_rec.errors import DataError
from bipartite_rec.graph.to_networkx import add_edges
from bipartite_rec.measures import centrality, overlaps
from bipartite_rec.measures.adjacency import core_numbers
from bipartite_rec.measures.butterflies import butterflies_by_node, butterfly_count, closed_path_share
from bipartite_rec.projection.edges import EdgeFinder, edge_finder
from bipartite_rec.projection.weightings import WEIGHTINGS

NodeCollection = Collection[Hashable]
Scores = dict[Hashable, Any]

# NetworkX's default for BiRank's alpha or beta, on a side that has a personalization.
_PERSONALIZED_DAMPING = 0.8


def projected_graph(B: nx.Graph, nodes: NodeCollection, multigraph: bool = False) -> nx.Graph:
    """Return the projection onto `nodes`, without weights."""
    return _projection(B, nodes, "count", convert_weights=None)


def weighted_projected_graph(B: nx.Graph, nodes: NodeCollection, ratio: bool = False) -> nx.Graph:
    """Return the projection weighted by shared neighbors: their number, or their share of the other side."""
    other_side_size = len(B) - len(nodes)
    decline_if(other_side_size < 1, "nodes leaves none for the other side")
    if ratio:
        return _projection(B, nodes, "count", lambda counts: counts / other_side_size)
    return _projection(B, nodes, "count", lambda counts: counts.astype(int))


def collaboration_weighted_projected_graph(B: nx.Graph, nodes: NodeCollection) -> nx.Graph:
    """Return the projection with Newman's weights: Σ 1 / (k − 1), over shared neighbors of degree k."""
    return _projection(B, nodes, "newman")


def overlap_weighted_projected_graph(B: nx.Graph, nodes: NodeCollection, jaccard: bool = True) -> nx.Graph:
    """Return the projection weighted by Jaccard's index, or by shared neighbors over the smaller degree."""
    return _projection(B, nodes, "jaccard" if jaccard else "overlap")


def _projection(
    B: nx.Graph,
    nodes: NodeCollection,
    weighting: str,
    convert_weights: Callable[[np.ndarray], np.ndarray] | None = np.asarray,
) -> nx.Graph:
    """Return a graph that joins each of `nodes` to every node that is two steps away.

    As in NetworkX, such a node is added even if it is not among `nodes`. `convert_weights` turns the weights
    of the `weighting` into those of the edges. If it is None, the edges get no weights.
    """
    adjacency = Adjacency(B)
    rows = adjacency.positions(dict.fromkeys(nodes))
    P = nx.Graph()
    P.graph.update(B.graph)
    P.add_nodes_from((node, B.nodes[node]) for node in nodes)
    if not len(rows):
        return P

    edges = _edges_from(adjacency, rows, weighting)
    sources = np.repeat(rows, edges.row_lengths)
    targets = edges.indices
    leads_outside = ~adjacency.mask(nodes)[targets]
    P.add_nodes_from(adjacency.nodes[position] for position in np.unique(targets[leads_outside]).tolist())

    projected_nodes = list(P)
    new_positions = np.zeros(len(B), np.int32)
    new_positions[adjacency.positions(projected_nodes)] = np.arange(len(projected_nodes))
    # An edge between two of `nodes` is listed from both ends, and we keep one of the two.
    is_kept = (sources < targets) | leads_outside
    attributes = {} if convert_weights is None else {"weight": convert_weights(edges.data[is_kept])}
    new_sources = new_positions[sources[is_kept]]
    new_targets = new_positions[targets[is_kept]]
    add_edges(P, projected_nodes, new_sources, projected_nodes, new_targets, attributes)
    return P


def _edges_from(adjacency: Adjacency, rows: np.ndarray, weighting: str) -> CSR:
    """Return the rows of the projection for the nodes at the positions `rows`."""
    finder = edge_finder(adjacency.links, WEIGHTINGS[weighting])
    steps = finder.steps[rows]
    blocks = [rows[block] for block in balanced_blocks(steps)]
    max_edges = int(np.minimum(steps, len(adjacency.nodes)).sum())
    return stack_rows(each_result(EdgeFinder.edges_from, finder, blocks, label="Projecting"), max_edges)


def latapy_clustering(G: nx.Graph, nodes: NodeCollection | None = None, mode: str = "dot") -> Scores:
    """Return each node's mean overlap with the nodes that are two links away."""
    decline_if(mode not in overlaps.CLUSTERING_MODES, "mode is none of dot, min and max")
    if nodes is None:
        nodes = G
    sides = TwoSides(G)
    return sides.by_node(overlaps.clustering(sides.links, mode, sides.mask(nodes)), nodes)


def bipartite_average_clustering(
    G: nx.Graph, nodes: NodeCollection | None = None, mode: str = "dot"
) -> float:
    """Return the mean of `latapy_clustering` over the nodes."""
    if nodes is None:
        nodes = G
    decline_if(not len(nodes), "nodes is empty")
    scores = latapy_clustering(G, nodes, mode)
    return fmean(scores[node] for node in nodes)


def robins_alexander_clustering(G: nx.Graph) -> float:
    """Return the share of the paths of three links that a fourth link closes."""
    links = TwoSides(G).links
    return closed_path_share(links, butterfly_count(links))


def butterflies(G: nx.Graph, nodes: NodeCollection | None = None) -> Scores:
    """Return the number of 4-cycles that each node is in."""
    sides = TwoSides(G)
    return sides.by_node(butterflies_by_node(sides.links), G.nbunch_iter(nodes))


def node_redundancy(G: nx.Graph, nodes: NodeCollection | None = None) -> Scores:
    """Return for each node the share of its pairs of neighbors that share another neighbor too."""
    if nodes is None:
        nodes = G
    lacks_pair = any(len(G[node]) < 2 for node in nodes)
    decline_if(lacks_pair, "a node has under two neighbors, and so no redundancy")
    sides = TwoSides(G)
    return sides.by_node(overlaps.redundancy(sides.links, sides.mask(nodes)), nodes)


def bipartite_degree_centrality(G: nx.Graph, nodes: NodeCollection) -> Scores:
    """Return the share of the other side that each node is linked to."""
    sides = TwoSides(G, nodes)
    return sides.by_node(centrality.degree_centrality(sides.links), _top_then_bottom(G, nodes))


def bipartite_closeness_centrality(G: nx.Graph, nodes: NodeCollection, normalized: bool = True) -> Scores:
    """Return each node's closeness, scaled by the highest that a node of its side can have."""
    sides = TwoSides(G, nodes)
    return sides.by_node(centrality.closeness(sides.links, normalized), _top_then_bottom(G, nodes))


def closeness_centrality(
    G: nx.Graph, u: None = None, distance: None = None, wf_improved: bool = True, *, sp: None = None
) -> Scores:
    """Return each node's closeness, scaled as in a one-mode graph."""
    sides = TwoSides(G)
    return sides.by_node(centrality.closeness(sides.links, normalized=wf_improved, by_side=False), G)


def bipartite_betweenness_centrality(G: nx.Graph, nodes: NodeCollection) -> Scores:
    """Return each node's betweenness, scaled by the highest that a node of its side can have."""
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
    """Return each node's betweenness, scaled as in a one-mode graph if `normalized`."""
    return _betweenness(TwoSides(G), G, "pairs" if normalized else None)


def _betweenness(sides: TwoSides, G: nx.Graph, normalization: centrality.Normalization) -> Scores:
    """Return each node's betweenness, or decline the call if our searches refuse the graph."""
    try:
        return sides.by_node(centrality.betweenness(sides.links, normalization=normalization), G)
    except DataError as error:
        raise NotImplementedError(str(error)) from error


def core_number(G: nx.Graph) -> Scores:
    """Return for each node the largest k of a k-core that holds it."""
    sides = TwoSides(G)
    return sides.by_node(core_numbers(sides.links), G)


def birank(
    G: nx.Graph,
    nodes: NodeCollection,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    top_personalization: Mapping[Hashable, float] | None = None,
    bottom_personalization: Mapping[Hashable, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    weight: Hashable = "weight",
) -> Scores:
    """Return each node's BiRank, with `nodes` as the top side."""
    top_priors = dict(top_personalization or {})
    bottom_priors = dict(bottom_personalization or {})
    has_negative_prior = any(prior < 0 for prior in [*top_priors.values(), *bottom_priors.values()])
    decline_if(has_negative_prior, "a personalization is negative")
    if alpha is None:
        alpha = _default_damping(top_priors)
    if beta is None:
        beta = _default_damping(bottom_priors)
    decline_if(not (0 <= alpha <= 1 and 0 <= beta <= 1), "alpha or beta is outside 0 to 1")

    sides = TwoSides(G, nodes, weight)
    n_users = sides.matrix.shape[0]
    users_then_items = sides.nodes
    priors = [top_priors.get(node, 0) for node in users_then_items[:n_users]]
    priors += [bottom_priors.get(node, 0) for node in users_then_items[n_users:]]
    scores = centrality.birank_scores(sides.matrix, np.array(priors, float), (alpha, beta), max_iter, tol)
    if scores is None:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return sides.by_node(scores, _top_then_bottom(G, nodes))


def _default_damping(priors: dict[Hashable, float]) -> float:
    """Return the share of its score that a side with these `priors` takes from its neighbors."""
    return _PERSONALIZED_DAMPING if any(priors.values()) else 1


def _top_then_bottom(G: nx.Graph, nodes: NodeCollection) -> list[Hashable]:
    """Return all nodes in the order of NetworkX's results, which decides ties once a caller sorts them."""
    top = set(nodes)
    bottom = set(G) - top
    return [*top, *bottom]
