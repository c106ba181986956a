"""GraphFilter against its dense formula, on awkward graphs, and on MovieLens."""

import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import bipartite_rec as br
from bipartite_rec.recommenders import graph_filter
from bipartite_rec.recommenders.filters.serial_blas import serial_blas
from bipartite_rec.settings import settings
from tests.strategies import random_links


@pytest.fixture(scope="module")
def planted():
    return br.datasets.planted(200, 330, 5000, communities=5)[0]


@pytest.fixture(scope="module")
def model(planted):
    return br.GraphFilter().fit(planted)


AWKWARD = {
    "one user": np.ones((1, 1200)),
    "one item": np.ones((1200, 1)),
    "pairs": np.eye(1100),
    "complete": np.ones((40, 40)),
    "cliques": np.kron(np.eye(150), np.ones((3, 3))),
    "two halves": np.kron(np.eye(2), random_links(40, 60, 0.4)),
    "a chain": np.eye(600) + np.eye(600, k=1),
    "mostly isolated": np.pad(random_links(40, 80, 0.8), (0, 300)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("A", AWKWARD.values(), ids=AWKWARD)
def test_awkward_graphs_that_are_big_enough_to_fit_get_full_lists(A):
    assert A.sum() >= 1000
    lists = br.GraphFilter().fit(br.Biadjacency.from_scipy(A)).recommend_all(n=3)
    assert len(lists) == np.minimum((A == 0).sum(axis=1), 3).sum()
    assert (lists["score"].abs() < 1e3).all()


def test_items_without_links_are_not_favored_where_most_items_have_one_link():
    A = np.hstack([random_links(100, 60, 0.1), np.repeat(np.eye(100), 12, axis=1), np.zeros((100, 20))])
    lists = br.GraphFilter().fit(br.Biadjacency.from_scipy(A)).recommend_all(n=5)
    assert (A.sum(axis=0)[lists["item"]] > 0).all()


def test_the_seed_decides_and_threads_do_not(planted, model, monkeypatch):
    monkeypatch.setattr(settings, "threads", 3)
    with threadpool_limits(1):
        again = br.GraphFilter().fit(planted).recommend_all()
    pd.testing.assert_frame_equal(again, model.recommend_all(), check_exact=True)
    assert not br.GraphFilter(seed=1).fit(planted).scores(0).equals(model.scores(0))
    with pytest.raises(ValueError, match="seed must be"):
        br.GraphFilter(seed=-1)


@pytest.mark.parametrize("other_thread", [False, True])
def test_blas_gets_its_threads_back_when_the_last_holder_leaves(other_thread):
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    first, second = serial_blas(), serial_blas()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        run = (lambda *call: pool.submit(*call).result()) if other_thread else operator.call
        first.__enter__(), run(second.__enter__), first.__exit__(None, None, None)
        while_held = threads()
        run(second.__exit__, None, None, None)
        assert (while_held, threads()) == (1, 2)


def test_loading_does_not_fit_again(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.npz")
    monkeypatch.setattr(graph_filter.GraphFilter, "_learn", None)
    loaded = br.load_model(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(loaded.recommend_all(), model.recommend_all(), check_exact=True)


def test_accuracy_on_movielens(ml100k):
    table = br.evaluate([br.RP3Beta(), br.GraphFilter()], *br.split(ml100k), at=[20]).table
    assert table.loc["GraphFilter", "ranking_score"] <= 0.080
    assert table.loc["GraphFilter", "ndcg@20"] > 1.08 * table.loc["RP3Beta", "ndcg@20"]
