"""`GraphFilter` with attributes: its terms against their formulas, new items, newcomers and the contract."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import bipartite_rec as br
from bipartite_rec.engine.csr import links_of
from bipartite_rec.engine.lists import Sources
from bipartite_rec.graph.biadjacency import select_links
from bipartite_rec.recommenders.attributes import NodeValues
from bipartite_rec.recommenders.filters.attribute_walks import ATTRIBUTE_LAYOUT, AttributeWalks
from bipartite_rec.recommenders.filters.screening import _likeness, goes_with_links

NEW = list(range(0, 200, 7))


def shop():
    """Users of four clubs mostly take the items of their club's shelf. Every seventh item is new."""
    rng = np.random.default_rng(0)
    same = np.arange(400)[:, None] % 4 == np.arange(200) % 4
    B = br.Biadjacency.from_scipy(rng.random(same.shape) < np.where(same, 0.3, 0.01))
    users = pd.DataFrame({"user": range(400), "club": list("abcd") * 100, "secret": "x"})
    users["age"] = 20 + 10 * (users["user"] % 4) + users["user"] % 7
    items = pd.DataFrame({"item": range(200), "shelf": list("ABCD") * 50})
    B = br.annotate(B, users=users, items=items)
    return select_links(B, ~np.isin(B.matrix.indices, NEW))


@pytest.fixture(scope="module")
def model():
    return br.GraphFilter(attributes=["shelf", "club", "age"]).fit(shop())


def test_the_terms_follow_their_formulas():
    rng = np.random.default_rng(1)
    A, F, H = ((rng.random(shape) < 0.4) * 1.0 for shape in ((12, 9), (9, 5), (12, 3)))
    A[:, 0] = 0
    F[:2] = H[:, 0] = 1
    links = links_of(sparse.csr_array(A))
    terms = AttributeWalks(links, ATTRIBUTE_LAYOUT, NodeValues(sparse.csr_array(H), sparse.csr_array(F)))
    sources = terms.with_user_values(Sources(links.by_user, np.arange(12), links.user_degrees))
    found = (terms.walk_forward(sources) * terms.arrival_factors[:, :, None])[:, :9, :12]

    X = A / np.sqrt(np.maximum(A.sum(axis=1, keepdims=True), 1))
    weighted = F * np.log((F.any(axis=1).sum() + 1) / F.sum(axis=0))
    unit = weighted / np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-9)
    even = F / np.sqrt(np.outer(np.maximum(F.sum(axis=1), 1), F.sum(axis=0)))
    peers = (H / H.sum(axis=1, keepdims=True) / H.sum(axis=0)) @ H.T @ A
    for term, expected in ((6, X @ unit @ unit.T), (8, X @ even @ even.T), (16, peers)):
        np.testing.assert_allclose(found[term].T, expected, rtol=1e-4, atol=1e-6)


def test_new_items_go_to_the_users_whom_they_fit_and_do_not_flood(model):
    best_new = model.recommend_all(3, among=NEW)
    assert (best_new["user"] % 4 == best_new["item"] % 4).mean() > 0.95
    lists = model.recommend_all(30)
    assert 0.02 < lists["item"].isin(NEW).mean() < 0.4
    assert (model.audience(7, 20)["user"] % 4 == 3).all()


def test_a_newcomer_is_served_by_attributes_alone(model):
    for attributes in ({"club": "b"}, {"club": "b", "age": 33}):
        assert (model.recommend_for([], attributes=attributes)["item"] % 4 == 1).all()
    with pytest.raises(br.DataError, match="No user has the club 'z'"):
        model.recommend_for([], attributes={"club": "z"})
    with pytest.raises(br.DataError, match="no attribute 'shelf' of users"):
        model.recommend_for([], attributes={"shelf": "A"})


def test_an_explanation_adds_up_and_names_the_attributes(model):
    for item in (7, 11):
        table = model.explain(3, item)
        assert table["contribution"].sum() == pytest.approx(model.scores(3)[item], rel=1e-3, abs=1e-3)
    assert {"shelf: D", "club: d"} <= set(table["attributes"])
    own_items = set(model.graph.matrix[[3]].indices)
    assert all(
        0 < len(set(reasons) & own_items) == len(reasons)
        for reasons in model.recommend(3, reasons=2)["reasons"]
    )
    assert "scores it" in br.plot.explanation(model, 3, 11, ax=Figure().add_subplot()).get_label()


def test_it_is_saved_with_the_attributes_that_it_uses(model, tmp_path):
    model.save(tmp_path / "model.npz")
    for copy in (br.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.recommend_all(), model.recommend_all())
    loaded = br.load_model(tmp_path / "model.npz")
    assert set(loaded.graph.user_side.attributes) == {"club", "age"}
    assert repr(loaded) == "GraphFilter(attributes=['shelf', 'club', 'age'])"


def test_an_update_brings_in_an_item_without_links(model):
    arrival = br.Biadjacency.from_scipy(np.zeros((1, 1)), items=[999])
    updated = model.update(br.annotate(arrival, items=pd.DataFrame({"item": [999], "shelf": ["C"]})))
    assert updated.recommend(2, 1, among=[999, 0, 7, 21])["item"].tolist() == [999]


def test_a_cluster_gives_the_same_lists(model):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        pd.testing.assert_frame_equal(model.recommend_all(executor=client), model.recommend_all())


def test_a_tiny_graph_gets_fixed_coefficients_that_reach_new_items():
    B = br.Biadjacency.from_scipy([[1, 0, 0, 0], [0, 1, 0, 0]])
    B = br.annotate(B, items=pd.DataFrame({"item": range(4), "shelf": list("ABBA")}))
    assert br.GraphFilter(attributes="shelf").fit(B).recommend_all(1)["item"].tolist() == [3, 2]
    with pytest.raises(br.DataError, match="no attribute 'price'"):
        br.GraphFilter(attributes=["price"]).fit(B)


@pytest.mark.parametrize("seed", range(3))
def test_attributes_that_say_nothing_change_no_list(seed):
    rng = np.random.default_rng(seed)
    users = pd.DataFrame({"user": range(400), "sign": rng.choice(list("abcdef"), 400)})
    items = pd.DataFrame({"item": range(200), "color": rng.choice(list("ABCD"), 200)})
    B = br.annotate(shop(), users=users, items=items)
    noisy = br.GraphFilter(attributes=["sign", "color", "secret"]).fit(B)
    np.testing.assert_allclose(noisy.scores(5), br.GraphFilter().fit(B).scores(5), rtol=1e-3, atol=1e-3)
    assert noisy.recommend_for([], attributes={"sign": "a"}).equals(noisy.recommend_for([]))

    with_noise = br.GraphFilter(attributes=["color", "shelf", "sign", "club"]).fit(B)
    without = br.GraphFilter(attributes=["shelf", "club"]).fit(B)
    assert with_noise.recommend_all().equals(without.recommend_all())
    assert with_noise.explain(3, 11).equals(without.explain(3, 11))
    assert with_noise.recommend_for([], attributes={"sign": "a"}).equals(without.recommend_for([]))


def test_the_likeness_of_the_screening_follows_its_definition():
    rng = np.random.default_rng(0)
    vectors = rng.random((9, 4))
    links = (rng.random((6, 9)) < 0.6) * 1.0
    centered = vectors - np.average(vectors, axis=0, weights=links.sum(axis=0))
    products = centered @ centered.T * (1 - np.eye(9))
    expected = sum(user @ products @ user / user.sum() for user in links)
    assert _likeness(sparse.csr_array(vectors), sparse.csr_array(links)) == pytest.approx(expected)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_an_attribute_that_only_goes_with_popularity_is_kept(share):
    rng = np.random.default_rng(0)
    is_promoted = rng.random(200) < share
    links = sparse.csr_array((rng.random((300, 200)) < np.where(is_promoted, 0.15, 0.05)) * 1.0)
    members = sparse.csr_array(np.column_stack([is_promoted, ~is_promoted]) * 1.0)
    assert goes_with_links(members, links, rng)


def test_an_update_takes_up_an_attribute_that_has_come_to_say_something():
    whole = shop()
    shelves = pd.DataFrame({"item": range(200), "aisle": list("ABCD") * 50})
    model = br.GraphFilter(attributes=["aisle"]).fit(br.annotate(whole, items=shelves[:3]))
    best_new = model.update(br.annotate(whole, items=shelves)).recommend_all(3, among=NEW)
    assert (best_new["user"] % 4 == best_new["item"] % 4).mean() > 0.95
