"""The measures beside NetworkX, igraph, NetworKit and R's vegan.

We start from a NetworkX graph unless the row says otherwise; each peer gets its own kind of graph for free.
A peer that would take minutes runs on nodes spread evenly by degree, and its time is scaled up.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import igraph
import networkit as nk
import networkx as nx
import numpy as np
from scipy import sparse

import bipartite_rec as br
from benchmarks.harness import THREADS, Row, compare, dataset, seconds

VEGAN = """
A <- as.matrix(read.table(commandArgs(TRUE)[1]))
invisible(loadNamespace("vegan"))
time <- system.time(found <- vegan::nestednodf(A))[["elapsed"]]
cat(time, found$statistic[["NODF"]])
"""
SOURCES = 2048


def with_a_hub(users: int = 50_000, items: int = 20_000) -> br.Biadjacency:
    """Every user has item 0, and three drawn at random."""
    columns = np.random.default_rng(0).integers(1, items, (users, 4))
    columns[:, 0] = 0
    links = sparse.coo_array((np.ones(columns.size), (np.repeat(np.arange(users), 4), columns.ravel())))
    return br.Biadjacency.from_scipy(links.tocsr() > 0)


class Contest:
    """One data set, as each library's graph."""

    def __init__(self, name: str, B: br.Biadjacency) -> None:
        self.name, self.B, self.G, self.nodes = name, B, B.to_graph(), B.nodes
        links = B.matrix.tocoo()
        ends = links.row.astype(np.uint64), (links.col + len(B.users)).astype(np.uint64)
        self.igraph = igraph.Graph(len(self.G), np.column_stack(ends).tolist())
        self.networkit = nk.GraphFromCoo(ends, n=len(self.G))
        self.degrees = np.array(self.igraph.degree())

    def scaled(self, call: Callable[[list[int]], object], count: int, least_degree: int = 0) -> float:
        """The time for all nodes of that degree and up, from `count` of them, less a call's fixed cost."""
        order = np.argsort(self.degrees, kind="stable")[np.count_nonzero(self.degrees < least_degree) :]
        sample = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)].tolist()
        return (once(lambda: call(sample)) - once(lambda: call([]))) * len(order) / count

    def by_networkx(self, function: Callable[..., object], count: int, least_degree: int = 0) -> float:
        return self.scaled(lambda some: function(self.G, [self.nodes[k] for k in some]), count, least_degree)

    def row(self, name: str, peers: dict[str, float], note: str = "", **options: int) -> Row:
        return Row(name, self.name, seconds(lambda: br.measure(self.G, name, **options), 0.7), peers, note)

    def local_rows(self, for_clustering: int, for_redundancy: int) -> Iterator[Row]:
        for name, function, count, least in (
            ("clustering", nx.bipartite.clustering, for_clustering, 0),
            ("redundancy", nx.bipartite.node_redundancy, for_redundancy, 2),
        ):
            peers = {"NetworkX": self.by_networkx(function, count, least)}
            yield self.row(name, peers, f"NetworkX on {count} nodes")


def once(call: Callable[[], object]) -> float:
    return seconds(call, most=1)


def distances_by_networkx(G: nx.Graph, nodes: list) -> list[int]:
    """What its closeness does for each node."""
    return [sum(nx.single_source_shortest_path_length(G, node).values()) for node in nodes]


def nestedness_row(on: Contest) -> Row:
    ours = seconds(lambda: br.nestedness(on.G))
    if not shutil.which("Rscript"):
        return Row("NODF", on.name, ours, {}, "no Rscript on the PATH, so vegan was not timed")
    A = on.B.matrix.toarray()
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "links.txt"), A[A.any(axis=1)][:, A.any(axis=0)], "%d")
        out = subprocess.run(
            ["Rscript", "-e", VEGAN, path], capture_output=True, text=True, check=True
        ).stdout
    time, value = map(float, out.split())
    return Row("NODF", on.name, ours, {"vegan": time}, f"ours {br.nestedness(on.G):.5f}; vegan {value:.5f}")


def small_rows(on: Contest) -> Iterator[Row]:
    """igraph and NetworKit in full."""
    G, users, variant = on.G, on.B.user_side.nodes, nk.centrality.ClosenessVariant.GENERALIZED
    yield from on.local_rows(200, 20)
    peers = {
        "igraph": seconds(on.igraph.closeness),
        "NetworKit": seconds(lambda: nk.centrality.Closeness(on.networkit, True, variant).run()),
    }
    yield on.row("closeness", peers)
    yield on.row(
        "closeness", {"NetworkX": on.by_networkx(distances_by_networkx, 200)}, "NetworkX on 200 nodes"
    )
    peers = {
        "igraph": seconds(on.igraph.betweenness),
        "NetworKit": seconds(lambda: nk.centrality.Betweenness(on.networkit).run()),
    }
    yield on.row("betweenness", peers)
    yield nestedness_row(on)
    peers = {"igraph": on.igraph.coreness, "NetworKit": nk.centrality.CoreDecomposition(on.networkit).run}
    yield compare("core, from a Biadjacency", on.name, lambda: br.measure(on.B, "core"), peers)
    for function in nx.bipartite.birank, nx.bipartite.weighted_projected_graph:
        call = partial(function, G, users)
        ours = partial(call, backend="bipartite_rec")
        yield compare(f"backend: {function.__name__}", on.name, ours, {"NetworkX": call})


def large_rows(on: Contest, count: int = 64) -> Iterator[Row]:
    """Every peer on a sample."""
    yield from on.local_rows(40, 40)
    note, share = f"peers on {count} nodes", SOURCES / len(on.G)
    peers = {
        "igraph": on.scaled(on.igraph.closeness, count),
        "NetworKit": on.scaled(lambda some: some and nk.distance.SPSP(on.networkit, some).run(), count),
    }
    yield on.row("closeness", peers, note)
    estimate = nk.centrality.EstimateBetweenness(on.networkit, count, False, True)
    peers = {
        "igraph": share * on.scaled(lambda some: some and on.igraph.betweenness(sources=some), count),
        "NetworKit": once(estimate.run) * SOURCES / count,
    }
    yield on.row("betweenness", peers, f"from {SOURCES} sources; {note}", sources=SOURCES)


def run() -> Iterator[Row]:
    nk.setNumberOfThreads(THREADS)
    # Compile first, the kernels for hubs too.
    br.measure(with_a_hub(), "core", "clustering", "redundancy", "closeness", "betweenness", sources=1)
    br.describe(with_a_hub())
    for name, rows in ("ml-100k", small_rows), ("gowalla", large_rows), ("hub of 50,000", large_rows):
        on = Contest(name, with_a_hub() if name.startswith("hub") else dataset(name))
        yield from rows(on)
        yield Row("describe", name, seconds(lambda on=on: br.describe(on.G)), {})
