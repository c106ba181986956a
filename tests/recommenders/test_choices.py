"""Each user's own candidates, `exclude`, `seen`, a newcomer's ratings, `audience` and `forget`."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from tests.models import EVERY_MODEL


def rated(prefix="person"):
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((70, 25)) < 0.3)
    columns = {"rating": rng.integers(1, 6, len(users)), "time": 1.6e9 + 3600 * rng.permutation(len(users))}
    frame = pd.DataFrame({"user": [f"{prefix}{user:02}" for user in users], "item": items, **columns})
    return br.Biadjacency.from_frame(frame, min_rating=3)


B = rated()
USERS = B.users.tolist()


@pytest.fixture(scope="module", params=EVERY_MODEL, ids=repr)
def model(request):
    return request.param.with_parameters().fit(B)


def lists_of(table):
    return table.groupby("user")["item"].agg(list).to_dict()


def test_each_user_has_their_own_candidates_and_exclusions(model):
    whole = lists_of(model.recommend_all(25))
    chosen = {user: list(range(number % 5, 25, 3)) for number, user in enumerate(USERS[:-1])}
    table = pd.DataFrame([(user, item) for user in chosen for item in chosen[user]], columns=["user", "item"])
    inside = {user: [item for item in whole[user] if item in chosen[user]][:4] for user in chosen}
    outside = {user: [item for item in whole[user] if item not in chosen.get(user, ())][:4] for user in USERS}
    for form in (chosen, table, br.from_frame(table)):
        assert lists_of(model.recommend_all(4, among=form)) == inside
        assert lists_of(model.recommend_all(4, exclude=form)) == outside
    assert model.recommend(USERS[-1], among=chosen).empty
    assert model.recommend(USERS[0], 3, exclude=whole[USERS[0]][:2])["item"].tolist() == whole[USERS[0]][2:5]


def test_seen_allows_links_but_not_dislikes(model):
    found = model.recommend(USERS[0], 25, seen=True)
    assert set(found["item"]) == set(range(25)) - set(B.disliked[[0]].indices) > set(B.matrix[[0]].indices)
    assert found["score"].tolist() == pytest.approx(model.scores(USERS[0])[found["item"]].tolist())
    assert found["score"].is_monotonic_decreasing


def test_a_newcomers_low_rating_is_a_dislike():
    for graph in (B, br.Biadjacency.from_scipy(B.matrix)):
        model = br.NBI().fit(graph)
        expected = model.recommend_for([4], 25, disliked=[3])
        table = pd.DataFrame({"item": [3, 4], "rating": [0.5, 5]})
        for form in ({3: 0.5, 4: 5}, table, table.set_index("item")["rating"]):
            pd.testing.assert_frame_equal(model.recommend_for(form, 25), expected)
    pd.testing.assert_frame_equal(model.recommend_for({3: 5, 4: 9}, 25), expected)
    with pytest.raises(br.DataError, match="must be a number"):
        model.recommend_for({3: "good"})
    with pytest.raises(br.UsageError, match="newcomer is none of the users"):
        model.recommend_for([3], among={0: [1]})


def test_an_audience_holds_those_who_do_not_know_the_item(model):
    strangers = set(B.users[(B.matrix + B.disliked).toarray()[:, 7] == 0])
    found = model.audience(7, 100)
    assert list(found) == ["item", "user", "rank", "score"] and set(found["user"]) == strangers
    assert found["score"].is_monotonic_decreasing
    some = found["user"].tolist()[::3]
    assert model.audience(7, 3, among=some, exclude=some[:1])["user"].tolist() == some[1:4]


def test_an_audience_is_the_list_of_the_swapped_graph():
    A = B.matrix.toarray()
    expected = br.NBI().fit(br.Biadjacency.from_scipy(A.T)).recommend(7)
    found = br.NBI().fit(br.Biadjacency.from_scipy(A)).audience(7)
    assert found[["user", "score"]].to_numpy().tolist() == expected[["item", "score"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "unfitted", [*EVERY_MODEL, br.RACD(br.leiden(B)), br.RACD(dict.fromkeys(USERS, 0))], ids=repr
)
def test_a_saved_file_holds_no_trace_of_a_forgotten_user(unfitted, tmp_path):
    model = unfitted.with_parameters().fit(B).update(forget=["person07", 3])
    assert model.graph.matrix.shape == (69, 24)
    assert (model.graph.matrix.toarray() == np.delete(np.delete(B.matrix.toarray(), 7, 0), 3, 1)).all()
    model.save(tmp_path / "model.npz")
    text = zipfile.ZipFile(tmp_path / "model.npz").read("json.npy")
    assert b"person08" in text and b"person07" not in text
    pd.testing.assert_frame_equal(
        br.load_model(tmp_path / "model.npz").recommend_all(), model.recommend_all()
    )


def test_a_dict_by_user_is_never_taken_for_items():
    model = br.NBI().fit(br.Biadjacency.from_scipy(B.matrix))
    for among in ({0: 3, 1: 4}, {0: {3: 0.5}}):
        with pytest.raises(br.DataError, match="keys of this dict name users"):
            model.recommend_all(among=among)
    with pytest.raises(br.DataError, match="none of this graph's"):
        model.recommend_all(among={999: [3]})
    assert set(model.recommend_for([1, 2], 25, disliked=[1], seen=True)["item"]) == set(range(25)) - {1}


def test_an_unknown_user_keeps_their_own_choices(model):
    plain = model.recommend("stranger", 4, missing="skip")["item"].tolist()
    choices = {USERS[0]: plain[2:], "stranger": plain[:2], "other stranger": plain[3:]}
    assert model.recommend("stranger", 2, exclude=choices, missing="skip")["item"].tolist() == plain[2:]
    assert model.recommend("stranger", 4, among=choices, missing="skip")["item"].tolist() == plain[:2]


def test_calls_without_users_refuse_items_by_user():
    with pytest.raises(ValueError, match="only one list"):
        br.NBI().fit(B).similar(0, among={1: [3], 2: [4]})
    with pytest.raises(ValueError, match="only one list"):
        br.similar(B, "item:0", exclude={1: [3]})


def test_an_audience_can_pass_over_unknown_users():
    model = br.NBI().fit(B)
    with pytest.raises(br.DataError, match="stranger"):
        model.audience(0, exclude=["stranger"])
    assert model.audience(0, exclude=["stranger"], missing="skip").equals(model.audience(0))


def test_other_forms_of_choices_are_not_misread():
    model = br.NBI().fit(B)
    chosen = {USERS[0]: [3, 4, 5], USERS[1]: [6, 7, 8]}
    expected = model.recommend_all(among=chosen)
    assert model.recommend_all(users=chosen, among=chosen).equals(expected)
    assert model.recommend_all(among=expected.rename(columns={"user": "userId"})).equals(expected)

    with_tuples = br.NBI().fit(br.Biadjacency.from_scipy([[1, 0], [1, 1]], items=[("x", 1), ("y", 1)]))
    listed = with_tuples.recommend(0)
    assert with_tuples.recommend(0, among=listed["item"]).equals(listed)
