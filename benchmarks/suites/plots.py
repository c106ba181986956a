"""Each figure, from the graph to a PNG. The map stands beside NetworkX's, its layout beside openTSNE."""

import io
import time
from collections.abc import Callable, Iterator

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from openTSNE import TSNE
from openTSNE.affinity import PrecomputedAffinities
from scipy import sparse
from scipy.spatial import KDTree

import bipartite_rec as br
from benchmarks.harness import THREADS, Row, dataset, seconds
from bipartite_rec.maps import MapSource
from bipartite_rec.maps.embedding import embed, row_shares
from bipartite_rec.maps.map import heaviest

OF_A_GRAPH = ("projection", "communities", "matrix", "bipartite", "roles", "degrees")


def saved(draw: Callable[..., Axes], *arguments: object) -> float:
    """The time to draw a figure and to save it, since Matplotlib does most of its work then."""

    def run() -> None:
        figure = draw(*arguments).figure
        figure.savefig(io.BytesIO(), dpi=100)
        plt.close(figure)

    return seconds(run, budget=1, most=3)


def spring(G: nx.Graph) -> Axes:
    ax = plt.subplots(figsize=(11.2, 8.1))[1]
    nx.draw(G, nx.spring_layout(G, seed=0), ax=ax, node_size=10, width=0.2)
    return ax


def open_tsne(neighbors: sparse.csr_array, seed: int) -> np.ndarray:
    shares = row_shares(neighbors)
    affinities = PrecomputedAffinities(sparse.csr_matrix(shares + shares.T))
    return np.asarray(
        TSNE(n_jobs=THREADS, random_state=seed).fit(affinities=affinities, initialization="spectral")
    )


def layouts(name: str, most: int) -> Row:
    """Lay out the most popular items, and count how many of their ten closest are among their 50 nearest."""
    B = dataset(name)
    degrees = B.matrix.count_nonzero(axis=0)
    nodes = np.sort(np.argsort(-degrees)[: min(most, np.count_nonzero(degrees))])
    neighbors = heaviest(MapSource.of(B).closeness(nodes, 10), 10)
    rows, columns = neighbors.tocoo().coords
    times, kept = [], []
    for lay_out in (embed, open_tsne):
        start = time.perf_counter()
        xy = lay_out(neighbors, 0)
        times.append(time.perf_counter() - start)
        kept.append((KDTree(xy).query(xy, 51)[1][rows] == columns[:, None]).any(axis=1).mean())
    note = f"{neighbors.shape[0]:,} items; neighbors kept {kept[0]:.1%}, openTSNE {kept[1]:.1%}"
    return Row("layout", name, times[0], {"openTSNE": times[1]}, note)


def run() -> Iterator[Row]:
    plt.switch_backend("agg")
    B = dataset("ml-100k")
    br.plot.projection(B)  # compiles the kernels
    thin = br.project(B, weighting="symmetric_allocation", top_k=5)
    for job, G in (("map of the graph", B.to_graph()), ("map of a top-5 projection", thin)):
        peers = {"nx.spring_layout and nx.draw": saved(spring, G)}
        yield Row(job, "ml-100k", saved(br.plot.projection, G), peers)
    yield Row("map of the full NBI DiGraph", "ml-100k", saved(br.plot.projection, br.project(B)), {})

    for name in ("ml-100k", "gowalla"):
        B = dataset(name)
        for form, G in (("graph", B.to_graph()), ("Biadjacency", B)):
            for figure in OF_A_GRAPH:
                yield Row(f"plot.{figure}", name, saved(getattr(br.plot, figure), G), {}, form)
        model, user = br.NBI().fit(B), B.users[0]
        item = model.recommend(user, n=1)["item"].iloc[0]
        yield Row("plot.explanation", name, saved(br.plot.explanation, model, user, item), {})
        result = br.evaluate([br.GRM(), br.CF(), br.NBI()], *br.split(B))
        yield Row("plot.hitting_rate", name, saved(br.plot.hitting_rate, result), {})
        yield Row("plot.ranks", name, saved(br.plot.ranks, result), {})
        yield Row("plot.compare", name, saved(br.plot.compare, result), {})
        yield Row("plot.alluvial", name, saved(br.plot.alluvial, br.hierarchy(B, levels=2)), {})

    yield layouts("ml-100k", 2000)
    yield layouts("gowalla", 5000)
