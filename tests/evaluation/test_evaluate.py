import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import bipartite_rec as br
from bipartite_rec.recommenders.walks.routes import Route
from tests import definitions
from tests.strategies import link_matrices, random_links


def plain_accuracy(places, L):
    """Return the metrics of accuracy at length L, from the places of each user's probe links."""
    by_user = []
    n_hits = 0
    for user_places in places:
        hits = [p for p in user_places if p <= L]
        n_hits += len(hits)
        ideal = sum(1 / math.log2(p + 2) for p in range(min(L, len(user_places))))
        by_user.append(
            {
                f"precision@{L}": len(hits) / L,
                f"recall@{L}": len(hits) / len(user_places),
                f"ndcg@{L}": sum(1 / math.log2(p + 1) for p in hits) / ideal,
                f"map@{L}": sum(sum(q <= p for q in hits) / p for p in hits) / len(user_places),
                f"mrr@{L}": 1 / min(hits, default=math.inf),
            }
        )
    return pd.DataFrame(by_user).mean().to_dict() | {f"hitting_rate@{L}": n_hits / sum(map(len, places))}


def plain_variety(lists, A, L):
    """Return the metrics of variety at length L."""
    tops = [set(items[:L]) for items in lists]
    pairs = list(itertools.combinations(tops, 2))
    return {
        f"coverage@{L}": len(set().union(*tops)) / A.shape[1],
        f"diversity@{L}": np.mean([1 - len(a & b) / L for a, b in pairs]) if pairs else np.nan,
        f"novelty@{L}": np.mean([math.log2(len(A) / max(A[:, j].sum(), 1)) for top in tops for j in top]),
    }


def plain_table(model, train, probe, lengths):
    """Return every column from its definition, on lists made by sorting the model's scores."""
    A = train.matrix.toarray()
    P = probe.matrix.toarray()
    model.fit(train)
    lists = {u: definitions.ranked(model.scores(u).to_numpy(), A, u) for u in range(len(A)) if P[u].any()}
    places = {u: [lists[u].index(j) + 1 for j in P[u].nonzero()[0]] for u in lists}
    row = {"ranking_score": np.mean([p / len(lists[u]) for u in lists for p in places[u]])}
    for L in lengths:
        row |= plain_accuracy(places.values(), L) | plain_variety(lists.values(), A, L)
    return row, [p for u in lists for p in places[u]]


def graph(pairs):
    return br.from_frame(pd.DataFrame(pairs, columns=["user", "item"]))


@pytest.mark.parametrize("model", [br.GRM(), br.NBI(), br.CF(), br.CF("count", 2)], ids=repr)
@given(A=link_matrices(), seed=st.integers(0, 9))
def test_every_column_equals_its_definition(model, A, seed):
    assume(A.sum() > 1)
    train, probe = br.split(br.Biadjacency.from_scipy(A), 0.3, seed=seed)
    result = br.evaluate([model], train, probe, at=(4, 1, 10**12))
    expected, positions = plain_table(model.with_parameters(), train, probe, (1, 4, 10**12))
    assert set(result.table) == {*expected, "fit_seconds", "rank_seconds"}
    assert result.table.iloc[0][list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    assert result.ranks["position"].tolist() == positions
    assert result.ranks["r"].mean() == pytest.approx(expected["ranking_score"])


# Bounded lanes cannot place a probe.
@pytest.mark.parametrize(
    "route", [route for route in Route if route is not Route.BOUNDED_LANES], indirect=True
)
def test_every_route_places_the_probe_alike(route):
    # These scores are whole numbers, so every route has the same ties.
    model = br.RP3Beta(alpha=0, beta=0)
    train, probe = br.split(br.Biadjacency.from_scipy(random_links(150, 90, 0.04)), 0.3)
    result = br.evaluate(model, train, probe, at=5)
    expected, positions = plain_table(model, train, probe, [5])
    assert result.ranks["position"].tolist() == positions
    assert result.table.iloc[0][list(expected)].to_dict() == pytest.approx(expected)


def test_movielens_100k_gives_the_figures_of_an_independent_implementation(shared_data):
    train, probe = (
        br.read_graph(shared_data / "ml-100k" / name, min_rating=3) for name in ("u1.base", "u1.test")
    )
    table = br.evaluate(
        [br.GRM(), br.CF(), br.NBI(), br.HeatS(), br.Hybrid(0.2), br.RP3Beta(beta=0.6)], train, probe
    ).table
    for column, expected in {
        "ranking_score": [0.1509, 0.1343, 0.1224, 0.1759, 0.1049, 0.1041],
        "hitting_rate@10": [0.0730, 0.0956, 0.1038],
        "ndcg@20": [0.2750, 0.3663, 0.4124, 0.0136, 0.4230, 0.4551],
    }.items():
        assert table[column].tolist()[: len(expected)] == pytest.approx(expected, abs=3e-4)


def test_random_splits_of_movielens_100k_give_the_ranking_scores_of_zhou_et_al(ml100k):
    table = br.evaluate([br.GRM(), br.CF(), br.NBI()], *br.split(ml100k)).table
    assert table["ranking_score"].tolist() == pytest.approx([0.140, 0.120, 0.106], abs=0.004)


def test_half_life_helps_on_a_split_by_time(ml100k):
    table = br.evaluate([br.RP3Beta(), br.RP3Beta(half_life=10)], *br.split(ml100k, by="time")).table
    assert table["ndcg@20"].iloc[1] > 1.2 * table["ndcg@20"].iloc[0]


def test_one_link_at_position_4_has_precision_one_quarter():
    train = graph([("a", 0)] + [("b", item) for item in range(1, 6)])
    result = br.evaluate([br.GRM()], train, graph([("a", 4)]), at=[4])
    assert result.table.loc["GRM", "precision@4"] == 0.25
    assert result.ranks.to_numpy().tolist() == [["GRM", "a", 4, 4, 0.8]]


def test_nodes_that_only_the_probe_has_join_and_ids_match_as_text():
    train = graph([(2, 10), (2, 30), (3, 30)])
    probe = graph([(1, "30"), (3, "new"), (3, "10")])
    ranks = br.evaluate([br.NBI()], train, probe).ranks
    assert ranks[["user", "item", "position"]].to_numpy().tolist() == [[1, 30, 1], [3, 10, 1], [3, "new", 2]]


def test_disliked_items_are_candidates_unless_hidden():
    rows = [("a", "x", 5), ("a", "y", 1), ("b", "x", 5), ("b", "y", 5), ("c", "z", 5)]
    train = br.from_frame(pd.DataFrame(rows, columns=["user", "item", "rating"]), min_rating=3)
    positions = [
        br.evaluate([br.NBI()], train, graph([("a", item)]), hide_disliked=hide).ranks["position"].item()
        for item, hide in [("z", False), ("z", True), ("y", True)]
    ]
    assert positions == [2, 1, 1]


def test_models_are_copied_and_named():
    train, probe = br.split(br.datasets.southern_women())
    model = br.NBI()
    result = br.evaluate([model, br.NBI(), br.Hybrid(0.5)], train, probe)
    assert list(result.table.index) == ["NBI", "NBI 2", "Hybrid(lam=0.5)"]
    assert "&lt;b&gt;" in br.evaluate({"<b>": model}, train, probe)._repr_html_()
    with pytest.raises(ValueError, match="not fitted"):
        model.scores("Flora Price")


def test_racd_sees_the_training_graph_only(tmp_path):
    G = br.datasets.southern_women()
    train, probe = br.split(G)
    seen = []
    br.evaluate(
        [br.RACD(lambda given: seen.append(given) or br.bsscd(given)), br.RACD(br.bsscd(train))], train, probe
    )
    assert seen == [train]
    br.bsscd(G).save(tmp_path / "all.csv")
    for leaking in (
        br.bsscd(G),
        br.Communities.load(tmp_path / "all.csv"),
        br.louvain(br.project(G, "users")),
    ):
        with pytest.raises(br.DataError, match="leak the probe"):
            br.evaluate([br.RACD(leaking)], train, probe)


@pytest.mark.parametrize("plain", [list, lambda groups: groups.membership])
def test_racd_with_a_plain_partition_is_refused_since_it_may_leak(plain):
    train, probe = br.split(br.datasets.southern_women())
    model = br.RACD(plain(br.bsscd(train)))
    for call in (lambda: br.evaluate(model, train, probe), lambda: br.tune(model, train)):
        with pytest.raises(br.DataError, match="function"):
            call()


def test_misuse_is_named():
    G = br.datasets.southern_women()
    train, probe = br.split(G)
    for arguments, options, cause in [
        (([br.NBI()], G, probe), {}, "both train and probe"),
        (([br.NBI()], train, nx.create_empty_copy(G)), {}, "probe is empty"),
        (([br.NBI()], train, graph([(1, "E1")])), {}, "share no user"),
        (([br.NBI()], train, graph([("Flora Price", "E99")])), {}, "share no item"),
        (([br.NBI], train, probe), {}, "models must be"),
        (([], train, probe), {}, "models must be"),
        (([br.NBI()], train, probe), {"at": [0]}, "at must|length"),
        (([br.NBI()], train, probe), {"at": []}, "at must|length"),
    ]:
        with pytest.raises(ValueError, match=cause):
            br.evaluate(*arguments, **options)
