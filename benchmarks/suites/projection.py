"""Projections onto items: as a graph beside NetworkX, and as a matrix beside the sparse libraries."""

import igraph
from networkx.algorithms import bipartite

import bipartite_rec as br
from benchmarks import peers
from benchmarks.harness import LISTED, Row, compare, dataset, peer_matrix, seconds


def run():
    B = dataset("ml-100k")
    G, items = B.to_graph(), B.item_side.nodes
    br.project(G, top_k=1)  # loads the kernels
    networkx = {"NetworkX": seconds(lambda: bipartite.weighted_projected_graph(G, items))}
    yield Row("graph, count", "ml-100k", seconds(lambda: br.project(G, weighting="count")), networkx)
    note = "twice the edges of NetworkX's count"
    yield Row("graph, resource allocation", "ml-100k", seconds(lambda: br.project(G)), networkx, note)
    for name in LISTED:
        yield from run_on(name)


def run_on(name):
    B = dataset(name)
    A, links = peer_matrix(B, float), B.matrix.tocoo()
    if name in ("ml-100k", "ml-1m", "gowalla"):
        edges = zip(links.row.tolist(), (links.col + len(B.users)).tolist(), strict=True)
        graph = igraph.Graph.Bipartite([0] * len(B.users) + [1] * len(B.items), list(edges))
        full = peers.full_projections(A) | {"igraph (count)": lambda: graph.bipartite_projection(which=1)}
        yield compare("matrix, full", name, lambda: br.projection_matrix(B), full)
    yield compare(
        "matrix, top 20", name, lambda: br.projection_matrix(B, top_k=20), peers.top_k_projections(A, 20)
    )
