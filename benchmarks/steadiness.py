"""`GraphFilter` over seeds, on short baskets and after `update`: ``python -m benchmarks.steadiness``."""

import numpy as np
import pandas as pd

import bipartite_rec as br
from benchmarks.harness import DATA, dataset
from bipartite_rec.engine.csr import as_csr
from bipartite_rec.graph.biadjacency import select_links
from bipartite_rec.holdout.metrics import ndcg_of_lists

SEEDS = 10
BASKET_SIZES = (1, 3, 10)
NEWCOMERS = 300


def ndcg(model, probe):
    """Of a fitted model's lists of 20."""
    users = np.flatnonzero(np.diff(probe.matrix.indptr))
    items = probe.items.get_indexer(model.recommend_all(20, probe.users[users])["item"])
    return ndcg_of_lists(items.reshape(-1, 20), as_csr(probe.matrix[users])).mean()


def over_seeds(B):
    train, probe = br.split(B, 0.2)
    found = [ndcg(br.GraphFilter(seed=seed).fit(train), probe) for seed in range(SEEDS)]
    yield from (("ndcg@20, worst seed", min(found)), ("ndcg@20, best seed", max(found)))
    yield "ndcg@20 of NBI", ndcg(br.NBI().fit(train), probe)
    old, new = br.split(train, 0.01)
    yield "ndcg@20 after an update with 1% of the links", ndcg(br.GraphFilter().fit(old).update(new), probe)


def on_baskets(B):
    """Users who are left out of the graph give a few of their items, and the list should hold the others."""
    rng, degrees = np.random.default_rng(0), np.diff(B.matrix.indptr)
    newcomers = rng.choice(np.flatnonzero(degrees > max(BASKET_SIZES)), NEWCOMERS, replace=False)
    rest = select_links(B, ~np.isin(np.arange(len(degrees)), newcomers).repeat(degrees))
    models, shuffled = (
        [br.GraphFilter().fit(rest), br.NBI().fit(rest)],
        [rng.permutation(B.matrix[[user]].indices) for user in newcomers],
    )
    for size in BASKET_SIZES:
        others = B.matrix[newcomers].tolil()
        others[np.arange(NEWCOMERS)[:, None], [items[:size] for items in shuffled]] = 0
        for model in models:
            lists = [
                B.items.get_indexer(model.recommend_for(B.items[items[:size]], 20)["item"])
                for items in shuffled
            ]
            yield (
                f"ndcg@20 from {size}, {model.name}",
                ndcg_of_lists(np.array(lists), as_csr(others.tocsr())).mean(),
            )


def main():
    br.configure(progress=False)
    data = {name: dataset(name) for name in ("lastfm-2k", "ml-100k")}
    data["movietweetings"] = br.Biadjacency.read(DATA / "movietweetings-117k" / "ratings.csv")
    table = pd.DataFrame({name: dict([*over_seeds(B), *on_baskets(B)]) for name, B in data.items()})
    print(f"| | {' | '.join(table)} |\n|---|{'--:|' * len(data)}")
    for label, row in table.iterrows():
        print(f"| {label} | {' | '.join(f'{value:.4f}' for value in row)} |")


if __name__ == "__main__":
    main()
