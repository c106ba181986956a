"""The models that fit themselves: the fit and all users' lists beside implicit's ALS, and one user's list."""

import statistics
from functools import partial

import numpy as np
from implicit.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

import bipartite_rec as br
from benchmarks.harness import THREADS, Row, compare, dataset, peer_matrix, seconds
from benchmarks.next_link import sequences

N = 20
N_FACTORS = 128
N_TIMED_USERS = 50


def als_lists(A):
    # implicit asks for one thread of BLAS, since it runs threads of its own.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(N_FACTORS, random_state=0, num_threads=THREADS)
        model.fit(A, show_progress=False)
        return model.recommend(np.arange(A.shape[0]), A, N=N)


def fit_and_lists(model, name, B):
    peers = {f"ALS, {N_FACTORS} factors": partial(als_lists, peer_matrix(B))}
    return compare(f"{model.name}, fit and all lists", name, lambda: model.fit(B).recommend_all(N), peers)


def one_list(fitted, name, **options):
    users = fitted.graph.users
    calls = [partial(fitted.recommend, user, **options) for user in users[:: len(users) // N_TIMED_USERS]]
    median = statistics.median(seconds(call, most=3) for call in calls)
    return Row(f"{fitted.name}, one user's list", name, median, {}, f"the median; {options or ''}")


def run():
    # These calls load the kernels.
    for model in (br.GraphFilter(), br.Forecast()):
        model.fit(dataset("ml-100k")).recommend_all(N)

    for name in ("lastfm-2k", "ml-1m", "gowalla", "yelp2018"):
        model = br.GraphFilter()
        yield fit_and_lists(model, name, dataset(name))
        yield one_list(model, name)
    yield one_list(br.NBI().fit(dataset("gowalla")), "gowalla", variety=0.3, reasons=3)

    model = br.Forecast()
    yield fit_and_lists(model, "amazon-beauty", sequences("beauty"))
    yield one_list(model, "amazon-beauty")

    planted, _ = br.datasets.planted(60_000, 20_000, 5_000_000)
    yield fit_and_lists(br.GraphFilter(), "planted, 5 million links", planted)
