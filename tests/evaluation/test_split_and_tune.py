import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import bipartite_rec as br
from tests.strategies import link_matrices, random_links


def timed(rows):
    return br.from_frame(pd.DataFrame(rows, columns=["user", "item", "time"]))


@given(A=link_matrices(weighted=True), share=st.floats(0.01, 0.99), seed=st.integers(0, 9))
def test_a_split_divides_the_links_and_keeps_every_node(A, share, seed):
    G = br.Biadjacency.from_scipy(A).to_graph()
    assume(G.size() > 1)
    train, probe = br.split(G, share, seed=seed)
    assert dict(train.nodes(data=True)) == dict(probe.nodes(data=True)) == dict(G.nodes(data=True))
    assert nx.utils.graphs_equal(nx.compose(train, probe), G)
    assert train.size() + probe.size() == G.size()
    assert probe.size() == min(max(round(share * G.size()), 1), G.size() - 1)


def test_the_parts_of_a_graph_from_networkx_can_be_written(tmp_path):
    train, _ = br.split(nx.davis_southern_women_graph())
    nx.write_graphml(train, tmp_path / "train.graphml")
    assert nx.utils.edges_equal(nx.read_graphml(tmp_path / "train.graphml").edges, train.edges)


def test_the_seed_decides_and_the_form_does_not():
    B = br.Biadjacency.from_scipy(random_links(20, 20, 0.5))
    edges = set(br.split(B.to_graph(), seed=1)[1].edges)
    assert (
        edges == set(br.split(B, seed=1)[1].to_graph().edges) != set(br.split(B, seed=2)[1].to_graph().edges)
    )


def test_a_split_by_time_takes_the_latest_and_leaves_each_user_a_link():
    G = timed([("a", item, 100 - item) for item in range(10)] + [("b", 1, 5), ("c", 1, 1), ("c", 2, 2)])
    assert set(br.split(G, 0.2, by="time")[1].edges) == {("user:a", "item:0"), ("user:a", "item:1")}
    assert set(br.split(G, 0.99, by="time")[0].edges) == {
        ("user:a", "item:9"),
        ("user:b", "item:1"),
        ("user:c", "item:1"),
    }


@given(times=st.dictionaries(st.tuples(st.integers(0, 4), st.integers(0, 4)), st.integers(0, 3), min_size=6))
def test_the_last_link_and_the_cutoff_equal_their_definitions(times):
    G = timed([(*link, time) for link, time in times.items()])
    train, probe = br.split(G, by="last")
    for user in (node for node in G if node.startswith("user")):
        all_times, held = (sorted(time for *_, time in H.edges(user, data="time")) for H in (G, probe))
        assert held == all_times[1:][-1:]
    assert train.size() + probe.size() == G.size()
    assume(min(times.values()) < 2 <= max(times.values()))
    train, probe = br.split(G, by="cutoff", cutoff=2)
    assert set(train) == set(probe) == set(G)
    assert all(probe.has_edge(u, v) == (t >= 2) != train.has_edge(u, v) for u, v, t in G.edges(data="time"))


DAYS = timed([("a", day, f"2013-08-{day}") for day in (24, 25, 26)])


@pytest.mark.parametrize(
    "cutoff", ["2013-08-25", "2013-08-25T02:00+02:00", 1377388800, datetime.date(2013, 8, 25)]
)
def test_a_cutoff_is_a_date_in_any_form_and_belongs_to_the_probe(cutoff):
    assert set(br.split(DAYS, cutoff=cutoff)[1]["user:a"]) == {"item:25", "item:26"}


@pytest.mark.parametrize("cutoff", [None, "2020-01-01", "2013-08-24", 2013])
def test_a_useless_cutoff_is_answered_with_one_that_works(cutoff):
    with pytest.raises(br.DataError, match="from 2013-08-24 to 2013-08-26: cutoff='2013-08-26'"):
        br.split(DAYS, by="cutoff", cutoff=cutoff)


class Recent(br.NBI):
    def __init__(self):
        super().__init__(half_life=3)


@pytest.mark.parametrize(
    ("model", "options", "as_split"),
    [
        (br.NBI(), {"by": "last"}, {"by": "last"}),
        (br.NBI(), {"cutoff": 300}, {"cutoff": 300}),
        (br.NBI(), {"by": "cutoff"}, {"cutoff": 360}),
        (br.NBI(half_life=3), {}, {"by": "time"}),
        (Recent(), {}, {"by": "time"}),
        (br.Trending(), {}, {"cutoff": 360}),
    ],
)
def test_tune_validates_as_split_divides(model, options, as_split):
    cells = np.random.default_rng(0).permutation(40 * 30)[:400]
    G = timed([(*divmod(cell, 30), time) for time, cell in enumerate(cells)])
    expected = br.evaluate(model, *br.split(G, **as_split)).table["ndcg@20"].item()
    assert br.tune(model, G, {}, **options).trials["ndcg@20"].item() == expected


@pytest.mark.parametrize("by", ["time", "last"])
def test_ties_in_time_fall_by_the_seed(by):
    G = timed([("a", item, 7) for item in range(10)])
    assert len({tuple(br.split(G, by=by, seed=seed)[1].edges) for seed in range(10)}) > 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"probe": 1}, "probe"),
        ({"by": "user"}, "by must"),
        ({"by": "time"}, "'time'"),
        ({"by": "random", "cutoff": 5}, "does not go with"),
        ({"seed": None}, "seed"),
    ],
)
def test_a_nonsense_split_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        br.split(br.datasets.southern_women(), **options)


@pytest.mark.parametrize(("metric", "pick"), [("ndcg@5", max), ("ranking_score", min)])
def test_tune_returns_the_best_on_held_out_links_fitted_on_all(metric, pick):
    B = br.Biadjacency.from_scipy(random_links(60, 50, 0.2))
    model = br.RP3Beta(alpha=0.9)
    values = [0.0, 0.5, 1.5]
    scores = {
        beta: br.evaluate([br.RP3Beta(0.9, beta)], *br.split(B, seed=3), at=[5]).table[metric].item()
        for beta in values
    }
    best = br.tune(model, B, {"beta": values}, metric=metric, seed=3)
    assert (best.alpha, best.beta, model.beta) == (0.9, pick(scores, key=scores.get), None)
    assert dict(best.trials.to_numpy().tolist()) == scores
    assert best.graph.matrix.nnz == B.matrix.nnz


@pytest.mark.parametrize(
    "model", [br.GRM(), br.NBI(), br.CF(), br.RACD(), br.Hybrid(), br.PageRank()], ids=repr
)
def test_every_model_can_be_tuned_on_its_own_grid(model):
    best = br.tune(model, br.datasets.southern_women())
    assert list(best.trials) == [*model.grid, "ndcg@20"]
    assert best.trials["ndcg@20"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"grid": {"lamb": [1]}}, "no argument 'lamb'"),
        ({"grid": {"lam": 1}}, "grid"),
        ({"metric": "auc"}, "metric"),
    ],
)
def test_nonsense_tuning_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        br.tune(br.Hybrid(), br.datasets.southern_women(), **options)
