"""`leiden` and `bsscd` beside scikit-network, igraph and python-louvain. The notes give Barber's Q."""

import random
import time
from collections.abc import Callable, Iterator

import igraph
import networkx as nx
import numpy as np
from community import community_louvain
from sknetwork.clustering import Leiden, Louvain

import bipartite_rec as br
from benchmarks.harness import STANDARD, Row, dataset, peer_matrix, seconds

Finder = Callable[[], np.ndarray]


def scikit_network(B: br.Biadjacency) -> dict[str, Finder]:
    """Its default modularity of a biadjacency matrix is Barber's."""
    A = peer_matrix(B)

    def run(method: type, **options: bool) -> np.ndarray:
        found = method(return_probs=False, return_aggregate=False, random_state=0, **options).fit(
            A, force_bipartite=True
        )
        return np.concatenate([found.labels_row_, found.labels_col_])

    return {
        "sknetwork Louvain": lambda: run(Louvain),
        "sknetwork Louvain, shuffled": lambda: run(Louvain, shuffle_nodes=True),
        "sknetwork Leiden": lambda: run(Leiden),
    }


def newman_peers(B: br.Biadjacency, slow: bool) -> dict[str, Finder]:
    """These know Newman's modularity only. Each gets its own kind of graph for free."""
    links = B.matrix.tocoo()
    edges = np.column_stack([links.row, links.col + len(B.users)]).tolist()
    graph = igraph.Graph(sum(B.matrix.shape), edges)

    def seeded(find: Callable[[], igraph.VertexClustering]) -> np.ndarray:
        random.seed(0)
        return np.array(find().membership)

    peers = {
        "igraph Louvain": lambda: seeded(graph.community_multilevel),
        "igraph Leiden": lambda: seeded(lambda: graph.community_leiden("modularity")),
    }
    if slow:
        G = nx.empty_graph(graph.vcount())
        G.add_edges_from(edges)
        peers["python-louvain"] = lambda: np.array(
            list(community_louvain.best_partition(G, random_state=0).values())
        )
    return peers


def leiden_row(name: str, B: br.Biadjacency, peers: dict[str, Finder]) -> Row:
    times, scores = {}, {"ours": br.leiden(B).modularity}
    for peer, find in peers.items():
        start = time.perf_counter()
        labels = find()
        first = time.perf_counter() - start
        times[peer] = first if first > 1 else min(first, seconds(find))
        scores[peer] = br.modularity(B, dict(zip(B.nodes, labels.tolist(), strict=True)))
    note = "Q: " + "; ".join(f"{who} {score:.5f}" for who, score in scores.items())
    return Row("leiden", name, seconds(lambda: br.leiden(B)), times, note)


def own_row(job: str, name: str, find: Callable[[], br.Communities]) -> Row:
    groups = find()
    note = f"Q: {groups.modularity:.4f}; {np.count_nonzero(groups.sizes > 1)} communities"
    return Row(job, name, seconds(find), {}, note)


def run() -> Iterator[Row]:
    for name in STANDARD:
        B = dataset(name)
        yield leiden_row(name, B, scikit_network(B) | newman_peers(B, slow=True))
        yield own_row("bsscd", name, lambda B=B: br.bsscd(B))
        yield own_row("bsscd, refined", name, lambda B=B: br.bsscd(B, refine=True))
    G = dataset("ml-100k").to_graph()
    yield own_row("leiden, from a graph", "ml-100k", lambda: br.leiden(G))
    yield own_row("bsscd, from a graph", "ml-100k", lambda: br.bsscd(G))
    for shape in ((162_000, 59_000, 25_000_000), (2_000_000, 500_000, 10_000_000)):
        B, _ = br.datasets.planted(*shape)
        yield leiden_row("planted {:,} x {:,}, {:,} links".format(*shape), B, scikit_network(B))
