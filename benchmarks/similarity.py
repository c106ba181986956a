"""How good and how fast "more like this" is, beside implicit's ALS and Salton's cosine.

python -m benchmarks.similarity
"""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd

import bipartite_rec as br
from benchmarks.harness import DATA, dataset, peer_matrix

N = 10
GENRE_SETS = {"ml-latest-small": 3.5, "ml-100k": 3}


def ours(B: br.Biadjacency) -> np.ndarray:
    table = br.similar(B, n=N)
    lists = np.full((len(B.items), N), -1)
    lists[B.items.get_indexer(table["source"]), table["rank"] - 1] = B.items.get_indexer(table["target"])
    return lists


def als(B: br.Biadjacency, factors: int = 64) -> np.ndarray:
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, random_state=0)
        model.fit(peer_matrix(B), show_progress=False)
        items = np.arange(len(B.items))
        lists, _ = model.similar_items(items, N + 1)
    # A list holds the item itself, unless ties have pushed it out.
    is_itself = lists == items[:, None]
    return np.take_along_axis(lists, np.argsort(is_itself, axis=1, kind="stable"), axis=1)[:, :N]


def salton(B: br.Biadjacency) -> np.ndarray:
    degrees = B.matrix.sum(axis=0)
    cosines = (B.matrix.T @ B.matrix).toarray() / np.sqrt(np.outer(degrees, degrees))
    np.fill_diagonal(cosines, -1)
    return np.argsort(-cosines, axis=1, kind="stable")[:, :N]


def quality(B: br.Biadjacency, lists: np.ndarray) -> dict[tuple[str, str], float]:
    """Judge the lists of well-known and of obscure films. No method has seen the genres."""
    degrees = B.matrix.sum(axis=0)
    genres = pd.Series(B.item_side.attributes["genres"]).str.get_dummies("|").to_numpy(bool)
    figures = {}
    for group, is_source in {
        "50+ links": degrees >= 50,
        "3-10 links": (degrees >= 3) & (degrees <= 10),
    }.items():
        sources, places = np.nonzero((lists >= 0) & is_source[:, None])
        targets = lists[sources, places]
        overlaps = (genres[sources] & genres[targets]).sum(axis=1) / (genres[sources] | genres[targets]).sum(
            axis=1
        )
        figures[group, "hits"] = np.isin(targets, np.argsort(-degrees)[:20]).mean()
        figures[group, "under 3 links"] = (degrees[targets] < 3).mean()
        figures[group, "genre overlap"] = overlaps.mean()
    return figures


def best_seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    br.configure(progress=False)
    for name, min_rating in GENRE_SETS.items():
        B = br.core(br.Biadjacency.read(DATA / name, min_rating=min_rating))
        table = pd.DataFrame({method.__name__: quality(B, method(B)) for method in (ours, als, salton)})
        print(name, table.T.round(3).to_string(), sep="\n")
    for name in ("ml-1m", "gowalla"):
        B = dataset(name)
        our_seconds = best_seconds(lambda B=B: br.similar(B, n=N))
        als_seconds = best_seconds(lambda B=B: als(B))
        print(
            f"{name}: {our_seconds:.2f} s against {als_seconds:.2f} s, {als_seconds / our_seconds:.1f} times"
        )


if __name__ == "__main__":
    main()
