"""Splits by nodes, `evaluate` among some items, and `cross_validate`."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bipartite_rec as br
from tests.links import links

DAY = 86400


def dated():
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((80, 40)) < 0.25)
    columns = {
        "rating": rng.integers(1, 6, len(users)),
        "time": 1.6e9 + DAY * rng.integers(60, size=len(users)),
    }
    return br.Biadjacency.from_frame(pd.DataFrame({"user": users, "item": items, **columns}), min_rating=2)


B = dated()


@pytest.mark.parametrize(("by", "axis", "count"), [("items", 0, 8), ("users", 1, 16)])
def test_a_share_of_the_nodes_is_held_out_whole(by, axis, count):
    train, probe = br.split(B, 0.2, by=by)
    is_held_out = probe.matrix.sum(axis=axis) > 0
    assert is_held_out.sum() == count
    assert not (train.matrix + train.disliked).sum(axis=axis)[is_held_out].any()
    assert links(train) | links(probe) == links(B)


@pytest.mark.parametrize("model", [br.NBI(), br.GRM(), br.PageRank(), br.Trending()], ids=repr)
@pytest.mark.parametrize(
    "among", [list(range(0, 40, 2)), {user: range(user % 3, 40, 3) for user in range(80)}]
)
def test_positions_among_some_items_are_those_of_the_lists(model, among):
    train, probe = br.split(B, 0.2)
    lists = model.fit(train).recommend_all(40, among=among)
    ranks = br.evaluate(model, train, probe, among=among, hide_disliked=True).ranks
    expected = lists.assign(length=lists.groupby("user")["rank"].transform("max")).merge(br.to_frame(probe))
    expected = expected.sort_values(["user", "item"])
    assert ranks["position"].tolist() == expected["rank"].tolist()
    assert ranks["r"].tolist() == pytest.approx((expected["rank"] / expected["length"]).tolist())
    ready = br.evaluate(model.recommend_all(40), train, probe, among=among, hide_disliked=True).ranks
    assert ready["position"].tolist() == ranks["position"].tolist()


def test_the_table_has_the_means_of_the_single_splits():
    models = [br.GRM(), br.NBI()]
    result = br.cross_validate(models, B, splits=3, probe=0.2, seed=4)
    singles = [br.evaluate(models, *br.split(B, 0.2, seed=seed)) for seed in (4, 5, 6)]
    values = [single.table["ndcg@20"] for single in singles]
    assert result.folds["ndcg@20"].tolist() == pd.concat(values).tolist()
    assert result.table["ndcg@20"].tolist() == pytest.approx(np.mean(values, axis=0))
    assert len(result.ranks) == sum(len(single.ranks) for single in singles)
    assert result.by("user_degree").loc["NBI", "links"].sum() == len(result.ranks) / 2
    differences = [single.compare("GRM", "hitting_rate@10")["difference"] for single in singles]
    assert result.compare("GRM", "hitting_rate@10")["difference"].item() == pytest.approx(
        np.mean(differences)
    )
    assert repr(result).startswith("Means over 3 splits")


def test_the_last_periods_are_each_predicted_from_before():
    result = br.cross_validate(br.Trending(), B, splits=2, by="cutoff", horizon="7D")
    starts = 1.6e9 + DAY * np.array([46, 53, 60])
    for number, ndcg in enumerate(result.folds["ndcg@20"]):
        parts = br.split(br.subset(B, until=starts[number + 1]), cutoff=starts[number])
        assert ndcg == pytest.approx(br.evaluate(br.Trending(), *parts).table["ndcg@20"].item())
    with pytest.raises(br.DataError, match="Pass fewer splits"):
        br.cross_validate(br.GRM(), B, splits=9, by="cutoff", horizon="7D")
    with pytest.raises(br.UsageError, match="go only together"):
        br.cross_validate(br.GRM(), B, by="cutoff")


def test_the_tradeoff_joins_the_models_of_one_class():
    result = br.cross_validate([br.Hybrid(0), br.Hybrid(1), br.GRM()], B, splits=2)
    hybrid, popular = br.plot.tradeoff(result, ax=Figure().add_subplot()).lines
    points = result.table[["diversity@20", "ndcg@20"]].to_numpy().tolist()
    assert [*hybrid.get_xydata().tolist(), *popular.get_xydata().tolist()] == points


@pytest.mark.parametrize("model", [br.Trending(), br.Forecast()], ids=repr)
def test_a_stray_date_is_not_taken_for_now(model):
    stray = br.from_frame(pd.DataFrame({"user": [99], "item": [3], "rating": [5], "time": ["2031-05-01"]}))
    with pytest.raises(br.DataError, match=r"\('user:99', 'item:3'\) is dated 2031-05-01"):
        model.fit(br.merge(B, stray))


def test_a_user_who_was_last_seen_long_ago_gets_todays_trends():
    rows = [(0, "own", 0), *((user, "then", 0) for user in range(1, 30))]
    rows += [(user, "now", 200) for user in range(30, 50)]
    frame = pd.DataFrame(rows, columns=["user", "item", "time"])
    train = br.from_frame(frame.assign(time=1.6e9 + DAY * frame["time"]))
    assert br.Forecast().fit(train).recommend(0, 1)["item"].tolist() == ["now"]
    for day, position in ((1, 2), (201, 1)):
        probe = br.from_frame(pd.DataFrame({"user": [0], "item": ["now"], "time": [1.6e9 + DAY * day]}))
        assert br.evaluate(br.Forecast(), train, probe).ranks["position"].tolist() == [position]
