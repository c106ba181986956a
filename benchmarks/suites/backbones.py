"""`backbone` beside the bicm package, and beside the hypergeometric test as SciPy does it."""

import contextlib
import io
from collections.abc import Iterator

import networkx as nx
import numpy as np
from bicm import BipartiteGraph
from scipy import sparse, stats

import bipartite_rec as br
from benchmarks.harness import THREADS, Row, compare, dataset, peer_matrix


def with_bicm(B: br.Biadjacency, method: str) -> object:
    """Its "poibin" is the exact test; "poisson", its default, an approximation."""
    with contextlib.redirect_stdout(io.StringIO()):
        graph = BipartiteGraph(biadjacency=B.matrix.toarray())
        return graph.get_cols_projection(method=method, threads_num=THREADS, progress_bar=False)


def with_scipy(B: br.Biadjacency) -> nx.Graph:
    """One call for each distinct pair of degrees and shared count, then Benjamini-Hochberg over all pairs."""
    A = peer_matrix(B, np.int32)
    users, items = A.shape
    degrees, pairs = A.getnnz(axis=0).astype(np.int64), sparse.triu(A.T @ A, 1)
    ends = np.sort([degrees[pairs.row], degrees[pairs.col]], axis=0)
    shape = (users + 1,) * 3
    cases, case_of = np.unique(np.ravel_multi_index((*ends, pairs.data), shape), return_inverse=True)
    one, other, shared = np.unravel_index(cases, shape)
    p_values = stats.hypergeom.sf(shared - 1, users, one, other)[case_of]
    ordered = np.sort(p_values)
    bars = 0.05 * np.arange(1, len(ordered) + 1) / (items * (items - 1) / 2)
    kept = p_values <= ordered[ordered <= bars].max(initial=-1)
    G = nx.empty_graph(items)
    G.add_weighted_edges_from(
        zip(*(a[kept].tolist() for a in (pairs.row, pairs.col, p_values)), strict=True), "p_value"
    )
    return G


def row(model: str, name: str, B: br.Biadjacency, peers: dict, note: str = "", **options: object) -> Row:
    edges = []
    result = compare(
        f"backbone, {model}", name, lambda: edges.append(br.backbone(B, model=model, **options).size()), peers
    )
    result.note = f"{edges[0]:,} edges{note}"
    return result


def run() -> Iterator[Row]:
    small, _ = br.datasets.planted(400, 100, 4000, communities=4)
    for model in ("sdsm", "fdsm", "hypergeometric"):
        br.backbone(small, model=model)
    with_bicm(small, "poisson")
    yield row("sdsm", "planted 400 x 100", small, {"bicm, exact": lambda: with_bicm(small, "poibin")})
    B = dataset("ml-100k")
    yield row("sdsm", "ml-100k", B, {"bicm, approximate": lambda: with_bicm(B, "poisson")})
    yield row("hypergeometric", "ml-100k", B, {"SciPy": lambda: with_scipy(B)})
    yield row("disparity", "ml-100k", B, {}, " without a correction", correction=None)
    yield row("fdsm", "ml-100k", B, {})
    for name in ("ml-1m", "gowalla"):
        for model in ("sdsm", "hypergeometric"):
            yield row(model, name, dataset(name), {})
