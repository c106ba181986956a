"""Every model's accuracy, diversity and time, as Markdown: ``python -m benchmarks.accuracy [DATA ...]``."""

import argparse
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import linalg

import bipartite_rec as br
from benchmarks.harness import THREADS, dataset, peer_matrix, standard_split
from bipartite_rec.engine.lists import LaneScorer
from bipartite_rec.recommenders.filters.serial_blas import serial_blas

MODELS = (br.GRM, br.CF, br.RACD, br.NBI, br.HeatS, br.Hybrid, br.RP3Beta, br.PageRank, br.GraphFilter)
METRICS = ["ranking_score", "recall@20", "ndcg@20", "coverage@20", "diversity@20", "novelty@20"]
RANDOM_SPLITS = 5
HALF_LIVES = (None, 5, 10, 20, 50)


@dataclass
class Factors(LaneScorer):
    """Scores that are the product of a row for the item and a row for the user."""

    items: np.ndarray
    users: np.ndarray

    def score_lanes(self, sources):
        block = np.zeros((len(self.items), 64), np.float32)
        with serial_blas():
            block[:, : len(sources.users)] = self.items @ self.users[sources.users].T
        return block


class Peer(br.Recommender):
    """Another method in the form of a model, so that `evaluate` measures it in the same way."""

    def _scorer(self, links, learned):
        return Factors(**learned)


class EASE(Peer):
    """Steck (2019): ridge regression of each item on all the others."""

    def __init__(self, ridge):
        self.ridge = ridge

    def _learn(self, B, G):
        A = peer_matrix(B).toarray()
        inverse = linalg.inv(A.T @ A + self.ridge * np.eye(A.shape[1], dtype=np.float32), assume_a="pos")
        weights = -inverse / inverse.diagonal()[:, None]
        np.fill_diagonal(weights, 0)
        return {"items": weights, "users": A}


class ALS(Peer):
    def __init__(self, factors, regularization, alpha):
        self.factors, self.regularization, self.alpha = factors, regularization, alpha

    def _learn(self, B, G):
        with serial_blas():
            model = AlternatingLeastSquares(**self.parameters, num_threads=THREADS, random_state=0)
            model.fit(peer_matrix(B), show_progress=False)
        return {"items": model.item_factors, "users": model.user_factors}


PEERS = (
    [EASE(ridge) for ridge in (100, 200, 300, 500, 800, 1200, 2000)],
    [
        ALS(factors, ridge, alpha)
        for factors in (16, 32, 64, 128)
        for ridge, alpha in ((3, 0.5), (10, 1), (30, 2))
    ],
)


def measure(models, splits):
    """A row for each model: its means over `splits`."""
    tables = pd.concat(br.evaluate(models, *split, at=[20]).table for split in splits)
    tables["seconds"] = tables["fit_seconds"] + tables["rank_seconds"]
    return tables.groupby("model", sort=False)[[*METRICS, "seconds"]].mean()


def rows(data):
    """Yield tables of one row. Each peer gets the setting with the best ndcg@20 on the probe itself."""
    if data == "by-time":
        splits = [br.split(dataset("ml-100k"), by="time")]
        models = [*(br.RP3Beta(half_life=half_life) for half_life in HALF_LIVES), br.GraphFilter()]
    elif data == "ml-100k":
        splits = [br.split(dataset(data), seed=seed) for seed in range(RANDOM_SPLITS)]
        models = [model() for model in MODELS]
    else:
        splits = [standard_split("ml-100k" if data == "u1" else data)]
        models = [model() for model in MODELS]
    for model in models:
        yield measure([model], splits)
    if data in ("ml-100k", "u1", "ml-1m"):  # elsewhere EASE needs a dense matrix of 6 GB, several times over
        for settings in PEERS:
            yield measure(settings, splits).nlargest(1, "ndcg@20")


def main():
    names = ("ml-100k", "u1", "by-time", "ml-1m", "gowalla", "yelp2018")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", help=f"of {', '.join(names)}; without any, all")
    chosen = parser.parse_args().data or names
    if unknown := set(chosen) - set(names):
        parser.error(f"there is no data set {min(unknown)!r}; choose from {', '.join(names)}")
    br.configure(progress=False)
    # Compiling and importing are no part of any model's time.
    measure([model() for model in MODELS], [br.split(br.datasets.planted(300, 300, 5000)[0])])
    for data in chosen:
        started = time.perf_counter()
        print(f"\n## {data} ({THREADS} threads)\n\n| model | {' | '.join(METRICS)} | seconds |")
        print("|---|" + "--:|" * (len(METRICS) + 1))
        for table in rows(data):
            *metrics, seconds = table.iloc[0]
            cells = [table.index[0], *(f"{value:.4f}" for value in metrics), f"{seconds:.3g}"]
            print(f"| {' | '.join(cells)} |", flush=True)
        print(f"\n{time.perf_counter() - started:.0f} s in all")


if __name__ == "__main__":
    main()
