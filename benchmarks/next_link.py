"""How well `Forecast` predicts, as Markdown: ``python -m benchmarks.next_link [JOB ...]``."""

import itertools
import statistics
import sys
import time

import pandas as pd

import bipartite_rec as br
from benchmarks.harness import DATA, THREADS
from bipartite_rec.engine.csr import as_csr
from bipartite_rec.engine.lists import Query
from bipartite_rec.holdout.masks import oldest_first
from bipartite_rec.holdout.metrics import ndcg_of_lists
from bipartite_rec.recommenders.base import fitted_state, restore

SEQUENCES = {"beauty": "Beauty.txt", "toys": "Toys_and_Games.txt"}
TWEETS = DATA / "movietweetings-117k" / "ratings.csv"
CUTOFFS = ("2013-07-28", "2013-08-11", "2013-08-25", "2013-09-08")
HORIZON = "14D"
FLOOR_CUTOFFS = ("2013-07-14", *CUTOFFS)
N_SEEDS = 5


def sequences(name):
    """A link's place in its line is its time."""
    lines = (DATA / "amazon-sequences" / SEQUENCES[name]).read_text().splitlines()
    links = [
        (int(user), int(item), place)
        for user, *items in map(str.split, lines)
        for place, item in enumerate(items)
    ]
    return br.Biadjacency.from_frame(pd.DataFrame(links, columns=["user", "item", "time"]))


def as_in_the_papers(model, train):
    """Ask a graph without each user's last two links, with all but the last as a basket.

    `model` was fitted on `train`, so its coefficients were found on the last link but one, the papers'
    validation link, and on just that graph.
    """
    shorter, own = br.split(train, by="last")[0], as_csr(train.matrix)
    scorer = fitted_state(restore(br.Forecast(), shorter, fitted_state(model).learned)).scorer
    baskets = own._replace(indices=own.indices[oldest_first(own, train.link_values["time"])])
    # This is `recommend_for`, for all the baskets in one batch.
    return scorer.lists(Query(scorer.newcomers(baskets), own, scorer.tie_order, 10)).items


def next_link(name):
    train, probe = br.split(sequences(name), by="last")
    print("| model | recall@10 | ndcg@10 | seconds |\n|---|--:|--:|--:|")
    for model in (br.NBI(), br.RP3Beta(half_life=1), br.Forecast()):
        start = time.perf_counter()
        lists = train.items.get_indexer(model.fit(train).recommend_all(10)["item"]).reshape(-1, 10)
        print(f"| {model.name} | {accuracy(lists, probe)} | {time.perf_counter() - start:.3g} |", flush=True)
    print(f"| Forecast, as in the papers | {accuracy(as_in_the_papers(model, train), probe)} | |")


def accuracy(lists, probe):
    """Recall and NDCG, where each user has one link in `probe`."""
    ndcg = ndcg_of_lists(lists, as_csr(probe.matrix))
    return f"{(ndcg > 0).mean():.4f} | {ndcg.mean():.4f}"


def split_period(B, cutoff, horizon):
    """The links before the cutoff, and those of the period that follows it."""
    known = br.subset(B, until=pd.Timestamp(cutoff) + pd.Timedelta(horizon))
    return br.split(known, by="cutoff", cutoff=cutoff)


def periods():
    """The ndcg@20 on the links of the `HORIZON` from each cutoff, those of new users too."""
    B = br.Biadjacency.read(TWEETS)
    models = {"GRM": br.GRM(), "NBI": br.NBI(), "Trending": br.Trending(), "Forecast": br.Forecast(HORIZON)}
    print(f"| cutoff | {' | '.join(models)} | Forecast / Trending |\n|---|{'--:|' * (len(models) + 1)}")
    for cutoff in CUTOFFS:
        ndcg = br.evaluate(models, *split_period(B, cutoff, HORIZON), at=[20]).table["ndcg@20"]
        cells = [*(f"{value:.4f}" for value in ndcg), f"{ndcg['Forecast'] / ndcg['Trending']:.3f}"]
        print(f"| {cutoff} | {' | '.join(cells)} |", flush=True)


def floor():
    """The ndcg@10 of `Forecast` divided by that of `Trending`, over five cutoffs and five seeds."""
    print("| min_rating | horizon | lowest | mean | highest |\n|---|---|--:|--:|--:|")
    for min_rating, horizon in itertools.product((None, 7), ("7D", "14D")):
        B = br.Biadjacency.read(TWEETS, min_rating=min_rating)
        models = [br.Trending(), *(br.Forecast(horizon, seed=seed) for seed in range(N_SEEDS))]
        ratios = []
        for cutoff in FLOOR_CUTOFFS:
            trending, *forecasts = br.evaluate(models, *split_period(B, cutoff, horizon), at=10).table[
                "ndcg@10"
            ]
            ratios += [ndcg / trending for ndcg in forecasts]
        cells = f"{min(ratios):.3f} | {statistics.mean(ratios):.3f} | {max(ratios):.3f}"
        print(f"| {min_rating} | {horizon} | {cells} |", flush=True)


def main():
    other_jobs = {"periods": periods, "floor": floor}
    names = (*SEQUENCES, *other_jobs)
    if set(chosen := sys.argv[1:] or names) - set(names):
        sys.exit(f"Choose from {', '.join(names)}.")
    br.configure(progress=False)
    for name in chosen:
        print(f"\n## {name} ({THREADS} threads)\n")
        other_jobs[name]() if name in other_jobs else next_link(name)


if __name__ == "__main__":
    main()
