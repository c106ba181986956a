"""The options of a list, explanations and updates, beside the plain call and beside the peers."""

import numpy as np
import similaripy

import bipartite_rec as br
from benchmarks import peers
from benchmarks.harness import THREADS, Row, compare, dataset, peer_matrix, seconds
from bipartite_rec.graph.biadjacency import select_links

N = 10


def run():
    for name in ("ml-1m", "gowalla"):
        B = dataset(name)
        model = br.NBI().fit(B)
        yield from options(model, name)
        yield from beside_peers(model, name)
        yield from explanations(model, name)
        yield from updates(br.NBI(), B, name)
    B = dataset("ml-1m")
    for model in (br.PageRank().fit(B), br.GraphFilter().fit(B)):
        yield against(
            f"{model.name}, reasons=3",
            "ml-1m",
            lambda model=model: model.recommend_all(N, reasons=3),
            lambda model=model: model.recommend_all(N),
        )
        yield from explanations(model, "ml-1m")
    yield from updates(br.GraphFilter(), B, "ml-1m")


def against(job, data, call, plain, what="the plain call"):
    time = seconds(call, budget=0.7)
    return Row(job, data, time, {}, f"{time / seconds(plain, budget=0.7):.2g} of {what}'s time")


def in_stock(B, share):
    return np.flatnonzero(np.random.default_rng(0).random(len(B.items)) < share)


def options(model, name):
    B = model.graph
    asked = {f"among {share:.0%}": {"among": B.items[in_stock(B, share)]} for share in (0.01, 0.5, 0.95)}
    asked |= {"reasons=3": {"reasons": 3}, "variety=0.3": {"variety": 0.3}}
    for job, option in asked.items():
        yield against(
            f"NBI, {job}", name, lambda option=option: model.recommend_all(N, **option), model.recommend_all
        )


def best_of(scores, seen):
    return peers.in_threads(lambda rows: peers.top_of_dense(scores[rows], seen[rows], N), len(scores), 256)


def beside_peers(model, name):
    """The peers' item matrix, like our model, is made beforehand."""
    B = model.graph
    A, stock = peer_matrix(B), in_stock(B, 0.5)
    W, own = peers.threaded_projection(A)[:, stock], A[:, stock]
    exact = {
        "similaripy": lambda: similaripy.dot_product(
            A, W, k=N, filter_cols=own, verbose=False, num_threads=THREADS
        )
    }
    if len(B.items) < 10_000:
        links, dense = A.toarray(), W.toarray()
        exact["dense BLAS"] = lambda: best_of(links @ dense, own)
    yield compare(
        "NBI, among 50%, exact peers", name, lambda: model.recommend_all(N, among=B.items[stock]), exact
    )


def explanations(model, name):
    B = model.graph
    degrees = np.diff(B.matrix.indptr)
    for label, row in (("heaviest", degrees.argmax()), ("median", degrees.argsort()[len(degrees) // 2])):
        user = B.users[row]
        item = model.recommend(user, 1)["item"][0]
        yield against(
            f"{model.name}, explain, {label} user",
            name,
            lambda user=user, item=item: model.explain(user, item),
            lambda user=user: model.scores(user),
            "scores",
        )


def updates(model, B, name):
    new = np.random.default_rng(0).random(B.matrix.nnz) < 0.01
    old, newer = model.with_parameters().fit(select_links(B, ~new)), select_links(B, new)
    yield against(
        f"{model.name}, update by 1%", name, lambda: old.update(newer), lambda: model.fit(B), "a fit"
    )
