"""Each figure, from the graph to a PNG, and the report. The map stands beside what NetworkX draws."""

import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
from matplotlib.axes import Axes

import bipartite_rec as br
from benchmarks.harness import Row, dataset, seconds
from bipartite_rec.report import write_report

OF_A_GRAPH = ("projection", "communities", "matrix", "bipartite", "degrees")


def saved(draw: Callable[..., Axes], *arguments: object) -> float:
    """The time to draw a figure and to save it, since Matplotlib does most of its work then."""

    def run() -> None:
        figure = draw(*arguments).figure
        figure.savefig(io.BytesIO(), dpi=100)
        plt.close(figure)

    return seconds(run, budget=3, most=3)


def spring(G: nx.Graph) -> Axes:
    ax = plt.subplots(figsize=(11.2, 8.1))[1]
    nx.draw(G, nx.spring_layout(G, seed=0), ax=ax, node_size=10, width=0.2)
    return ax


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
            yield Row("plot.explore", name, seconds(partial(br.plot.explore, G)), {}, form)
        model, user = br.NBI().fit(B), B.users[0]
        item = model.recommend(user, n=1)["item"].iloc[0]
        yield Row("plot.explanation", name, saved(br.plot.explanation, model, user, item), {})
        result = br.evaluate([br.GRM(), br.CF(), br.NBI()], *br.split(B))
        yield Row("plot.hitting_rate", name, saved(br.plot.hitting_rate, result), {})
        yield Row("plot.ranks", name, saved(br.plot.ranks, result), {})
        with tempfile.TemporaryDirectory() as folder:
            yield Row(
                "report", name, seconds(partial(write_report, B, Path(folder, "r.html"), name=name)), {}
            )
