"""Every model's accuracy, diversity and time, as Markdown: ``python -m benchmarks.accuracy [DATA ...]``."""

import argparse
import time

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import linalg
from threadpoolctl import threadpool_limits

import bipartite_rec as br
from benchmarks.harness import THREADS, dataset, peer_matrix, standard_split

MODELS = (br.GRM, br.CF, br.RACD, br.NBI, br.HeatS, br.Hybrid, br.RP3Beta, br.PageRank, br.GraphFilter)
METRICS = ["ranking_score", "recall@20", "ndcg@20", "coverage@20", "diversity@20", "novelty@20"]
RANDOM_SPLITS = 5
HALF_LIVES = (None, 5, 10)


class EASE:
    """Steck (2019): ridge regression of each item on all the others."""

    def __init__(self, ridge):
        self.ridge = ridge

    def fit(self, B):
        self.A = A = peer_matrix(B).toarray()
        inverse = linalg.inv(A.T @ A + self.ridge * np.eye(A.shape[1], dtype=np.float32), assume_a="pos")
        self.weights = -inverse / inverse.diagonal()
        np.fill_diagonal(self.weights, 0)

    def score_users(self, rows):
        return self.A[rows] @ self.weights


class ALS:
    """The manual's wrapper, with the one thread of BLAS that implicit asks for."""

    def __init__(self, **options):
        self.options = options

    def fit(self, B):
        with threadpool_limits(1, "blas"):
            self.als = AlternatingLeastSquares(**self.options, num_threads=THREADS, random_state=0)
            self.als.fit(peer_matrix(B), show_progress=False)

    def score_users(self, rows):
        return self.als.user_factors[rows] @ self.als.item_factors.T


PEERS = (
    {f"EASE(ridge={ridge})": EASE(ridge) for ridge in (100, 200, 300, 500, 800, 1200, 2000)},
    {
        f"ALS(factors={factors}, regularization={ridge}, alpha={alpha})": ALS(
            factors=factors, regularization=ridge, alpha=alpha
        )
        for factors in (16, 32, 64, 128)
        for ridge, alpha in ((3, 0.5), (10, 1), (30, 2))
    },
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
        models = [
            *(br.RP3Beta(half_life=half_life) for half_life in HALF_LIVES),
            br.GraphFilter(),
            br.Forecast(),
        ]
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
