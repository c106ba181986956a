"""The experiment of the RACD paper: all users' lists, beside CF with the same neighbors and similarity."""

import numpy as np

import bipartite_rec as br
from benchmarks.harness import DATA, compare, dataset
from bipartite_rec.graph.biadjacency import select_links


def run():
    ratings = br.Biadjacency.read(DATA / "ml-100k")
    order = np.random.default_rng(0).permutation(ratings.matrix.nnz)
    samples = {
        f"{count:,} ratings": select_links(ratings, order < count) for count in (5_000, 20_000, 100_000)
    }
    for name, B in (samples | {name: dataset(name) for name in ("ml-1m", "gowalla")}).items():
        train, probe = br.split(B)
        for label, refine in (("refined", True), ("plain", False)):
            yield race(f"RACD, {label} BSSCD given", name, br.bsscd(train, refine=refine), train, probe)


def race(job, name, communities, train, probe):
    racd, cf = br.RACD(communities), br.CF("salton", 50)
    ours, theirs = br.evaluate([racd, cf], train, probe, at=20).table["ndcg@20"]
    return compare(
        job,
        name,
        lambda: racd.fit(train).recommend_all(20),
        {"our CF": lambda: cf.fit(train).recommend_all(20)},
        f"{len(communities):,} communities; ndcg@20 {ours:.3f}, CF {theirs:.3f}",
    )
