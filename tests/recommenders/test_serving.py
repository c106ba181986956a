"""The options of every list, explanations and updates."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bipartite_rec as br
from tests import definitions
from tests.models import DAY, EVERY_MODEL, timed
from tests.strategies import link_matrices, random_links

A = random_links(70, 90, 0.12)
A[:, 7] = A[5] = 0


@pytest.fixture(scope="module", params=EVERY_MODEL, ids=repr)
def fitted(request):
    return request.param.with_parameters().fit(timed(A))


def assert_same_lists(found, expected):
    """Different calls round differently, so items may swap places only with their equals."""
    assert found["rank"].tolist() == expected["rank"].tolist()
    np.testing.assert_allclose(found["score"], expected["score"], rtol=1e-3, atol=1e-5)
    assert (found["item"].to_numpy() == expected["item"].to_numpy()).mean() > 0.9


@pytest.mark.parametrize("among", [range(0, 90, 3), [7, 8, 9]], ids=len)
def test_among_keeps_the_order_of_the_whole_list_and_fills_it(fitted, among):
    whole = fitted.recommend_all(90)
    expected = whole[whole["item"].isin(among)].groupby("user").head(5)
    found = fitted.recommend_all(5, among=among)
    assert found["user"].tolist() == expected["user"].tolist()
    assert set(found["item"]) <= set(among)
    assert_same_lists(found, expected.assign(rank=expected.groupby("user").cumcount() + 1))
    assert_same_lists(found, pd.concat(fitted.recommend(user, 5, among) for user in range(70)))


def test_where_reads_attributes_and_years(movies):
    model = br.NBI().fit(movies)

    def having(**options):
        return set(model.recommend_for([], **options)["item"])

    assert having(where={"genres": "Action"}) == {1, 2}
    assert having(where={"genres": ["Drama", "Comedy", "Western"]}) == {3, 4, 5}
    assert having(where={"genres": "Action", "year": range(1990, 1996)}) == {2}
    assert having(where={"genres": "Comedy"}, among=[1, 4]) == {4}
    assert having(where={"genres": "Act"}, missing="skip") == set()
    with pytest.raises(br.DataError, match=r"No item has 'action'.*nearest: 'Action'"):
        having(where={"genres": "action"})
    with pytest.raises(br.DataError, match=r"no attribute 'genre'.*'genres'"):
        having(where={"genre": "Action"})
    with pytest.raises(ValueError, match="must be a dict"):
        having(where="Action")


def test_where_takes_attributes_of_any_type(movies):
    G = movies.copy()
    nx.set_node_attributes(G, {"item:1": True, "item:2": False, "item:3": True}, "stocked")
    nx.set_node_attributes(G, {"item:1": ["new", "sale"], "item:4": {"sale"}, "item:5": "sales"}, "tags")
    nx.set_node_attributes(G, {"item:2": 12.0, "item:3": 12, "item:4": np.nan}, "age")
    model = br.NBI().fit(G)
    for where, items in [({"stocked": True}, {1, 3}), ({"tags": "sale"}, {1, 4}), ({"age": 12}, {2, 3})]:
        assert set(model.recommend_for([], where=where)["item"]) == items


def test_unknown_names_are_refused_or_skipped(fitted):
    for call in (
        lambda **options: fitted.recommend(0, among=[1, "gone"], **options),
        lambda **options: fitted.recommend("nobody", **options),
        lambda **options: fitted.recommend_for([1, 900], **options),
        lambda **options: fitted.recommend_for([1], disliked=[900], **options),
        lambda **options: fitted.explain_for([1, 900], 2, **options),
        lambda **options: fitted.similar(900, **options),
    ):
        with pytest.raises(br.DataError, match="There is no"):
            call()
        call(missing="skip")
    pd.testing.assert_frame_equal(fitted.recommend_for([900, 1], missing="skip"), fitted.recommend_for([1]))
    table = fitted.recommend_all(4, [3, "new", "3", 1000, "new", 1], missing="skip")
    assert table["user"].tolist()[::4] == [3, "new", 1000, 1]
    assert_same_lists(table, pd.concat(fitted.recommend(user, 4) for user in (3, 5, 5, 1)))


def test_an_ambiguous_name_is_never_skipped(movies):
    with pytest.raises(br.DataError, match="names 2 items"):
        br.NBI().fit(movies).recommend(1, among=["Heat", "Up"], missing="skip")


def test_text_that_is_one_films_id_and_anothers_title_is_refused():
    table = pd.DataFrame({"user": [1, 1, 2, 2], "item": [300, 1, 2, 3]})
    model = br.NBI().fit(br.from_frame(table, titles={300: "Quiz Show (1994)", 2: "300 (2007)"}))
    for call in (model.similar, lambda name: model.recommend_for([name, 1], missing="skip")):
        with pytest.raises(br.DataError, match=r"Quiz Show.*300 \(2007\)|300 \(2007\).*Quiz Show"):
            call("300")
    assert model.similar(300, 1)["item"].tolist() == [1]


def test_a_basket_gives_both_its_lists(model, movies):
    table = model.fit(movies).recommend_for(br.Basket([1], ["Nosferatu"], [2, 3]), disliked=[5])
    assert table["item"].tolist() == [4]


@pytest.mark.parametrize(
    "series",
    [
        pd.Series({"Up": 2, "The Matrix": 4}),
        pd.Series({5: 2.0, 1: 4.0}),
        pd.Series([2, 4], pd.Index([5, 1], name="movieId"), name="count"),
        pd.Series({"Up": True, "The Matrix": False}),
    ],
)
def test_numbers_by_item_do_not_pass_for_ids(movies, series):
    model = br.NBI().fit(movies)
    for call in (model.recommend_for, lambda names: model.recommend(1, among=names, missing="skip")):
        with pytest.raises(br.DataError, match=r"Pass its \.index"):
            call(series)


def test_a_column_of_ids_or_titles_is_a_basket(movies):
    model, table = br.NBI().fit(movies), pd.DataFrame({"item": [3, 5, 1], "title": ["", "Up", "The Matrix"]})
    for basket in (table["item"][1:], table["title"][1:], table[1:], pd.Series([5, 1]), iter([5, 1])):
        pd.testing.assert_frame_equal(model.recommend_for(basket), model.recommend_for([5, 1]))


def test_similar_all_is_similar_for_each_item_with_links(fitted):
    table, linked = fitted.similar_all(3, among=range(60)), np.flatnonzero(A.sum(axis=0))
    assert list(table) == ["source", "item", "rank", "score"]
    assert table["source"].tolist() == linked.repeat(3).tolist()
    assert_same_lists(table[:90], pd.concat(fitted.similar(item, 3, among=range(60)) for item in linked[:30]))
    with pytest.raises(br.DataError, match="item 7 has no links"):
        fitted.similar(7)
    assert fitted.similar(7, missing="skip").empty


def test_reasons_are_the_largest_sources_of_explain(fitted):
    if fitted.explained_by == "user":
        with pytest.raises(ValueError, match="other users"):
            fitted.recommend(0, reasons=1)
        return
    table = fitted.recommend_all(4, reasons=3, variety=0.3)
    pd.testing.assert_frame_equal(table.drop(columns="reasons"), fitted.recommend_all(4, variety=0.3))
    for row in table[:40].itertuples():
        parts = (
            fitted.explain(row.user, row.item).query("contribution > 0").set_index("source")["contribution"]
        )
        assert len(set(row.reasons)) == len(row.reasons)
        np.testing.assert_allclose(parts[row.reasons], parts.iloc[:3], rtol=1e-3, atol=1e-7)
    best = fitted.recommend_for([4, 2, 9], 1, reasons=50).iloc[0]
    parts = fitted.explain_for([4, 2, 9], best["item"])
    assert best["reasons"] == parts.query("contribution > 0")["source"].tolist()
    assert fitted.recommend(0, among=[], reasons=2).columns[-1] == "reasons"


def test_a_baskets_contributions_sum_to_its_score(fitted):
    for row in fitted.recommend_for([4, 2, 9], 3).itertuples():
        total = fitted.explain_for([4, 2, 9], row.item)["contribution"].sum()
        assert total == pytest.approx(row.score, rel=1e-3, abs=1e-6)


def test_each_of_pageranks_contributions_is_the_walk_from_that_link():
    weights = A * np.random.default_rng(0).integers(1, 6, A.shape)
    model = br.PageRank(0.8, weight="rating").fit(br.Biadjacency.from_scipy(weights))
    step = (weights.T * definitions.power(weights.sum(1), -1)) @ (
        weights * definitions.power(weights.sum(0), -1)
    )
    reach = 0.8 * 0.2 * np.linalg.inv(np.eye(90) - 0.64 * step)
    for item in (3, A[0].argmax()):
        parts = model.explain(0, item).sort_values("source")
        expected = (reach[item] * weights[0] / weights[0].sum())[A[0] > 0]
        np.testing.assert_allclose(parts["contribution"], expected, rtol=1e-3)
        assert parts["rating"].tolist() == weights[0][A[0] > 0].tolist()


def test_explain_shows_the_users_own_ratings_and_no_one_elses(movies):
    model = br.NBI().fit(movies)
    assert model.explain(1, 3).set_index("source")["rating"].to_dict() == {1: 5, 2: 4}
    assert "rating" not in model.explain_for([1, 2], 3)
    assert "rating" not in br.CF().fit(movies).explain(1, 3)
    assert list(br.NBI().fit(br.datasets.southern_women()).explain("Flora Price", "E8")) == [
        "source",
        "contribution",
    ]


@given(A=link_matrices(8), variety=st.sampled_from([0.13, 0.57, 1.0]))
@settings(max_examples=25)
def test_variety_follows_its_definition(A, variety):
    model = br.NBI().fit(br.Biadjacency.from_scipy(A))
    whole, found = model.recommend_all(50), model.recommend_all(4, variety=variety)
    cosines = definitions.projection(A, "salton")
    assert len(found) == len(whole.groupby("user").head(4))
    for user, own in found.groupby("user"):
        scores = whole[whole["user"] == user].set_index("item")["score"].astype(float)
        assert own["score"].tolist() == scores[own["item"]].tolist()
        for place, item in enumerate(own["item"]):
            above = own["item"][:place].tolist()
            left = scores.drop(above)
            likeness = cosines[left.index][:, above].max(axis=1, initial=0)
            s, c = ((x - x.min()) / np.ptp(x) if np.ptp(x) > 1e-6 else 0 * x for x in (left, likeness))
            worth = (1 - variety) * s - variety * c
            assert worth[item] > worth.max() - 1e-9
            assert place or item == left.index[0]


def test_variety_lists_less_alike_items_of_those_allowed(fitted):
    cosines = definitions.projection(A[:, :40], "salton")

    def likeness(variety):
        lists = fitted.recommend_all(5, among=range(40), variety=variety).groupby("user")["item"]
        return np.mean([cosines[np.ix_(items, items)].sum() for _, items in lists])

    assert likeness(0) > likeness(0.5) > likeness(0.9)


@pytest.mark.parametrize(
    "options", [{"missing": "ignore"}, {"reasons": -1}, {"reasons": True}, {"variety": 2}, {"variety": None}]
)
def test_a_bad_option_is_named(movies, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        br.NBI().fit(movies).recommend_all(**options)


def test_trending_halves_a_link_for_every_fade():
    B = timed(A)
    ages = np.zeros(A.shape)
    ages[A > 0] = (B.link_values["time"].max() - B.link_values["time"]) / DAY
    for fade in ("2D", "48h", 2 * DAY, str(2 * DAY), pd.Timedelta(days=2)):
        np.testing.assert_allclose(
            br.Trending(fade).fit(B).scores(0), (A * 0.5 ** (ages / 2)).sum(0), rtol=1e-6
        )
    for fade in (0, "-1D", "soon", "NaT", None, True, np.inf):
        with pytest.raises(ValueError, match="fade must be a length of time"):
            br.Trending(fade)
    with pytest.raises(br.DataError, match="Trending needs a number as 'time'"):
        br.Trending().fit(br.datasets.southern_women())


def test_trending_orders_items_whose_scores_are_too_small_to_show():
    table = pd.DataFrame({"user": [1, 2, 3, 4], "item": [*"aabc"], "time": np.array([1, 1, 9, 400]) * DAY})
    assert br.Trending("1D").fit(br.from_frame(table)).recommend_for([])["item"].tolist() == [*"cba"]


def newer_links():
    """A new user, a new item that sorts first, a user's first link, and a dislike of an old link."""
    rows = [(-1, 3, 5), (-1, 4, 5), (-1, -2, 5), (0, -2, 4), (5, 3, 4), (1, A[1].argmax(), 1)]
    return br.from_frame(
        pd.DataFrame(rows, columns=["user", "item", "rating"]).assign(time=31 * DAY), min_rating=3
    )


def test_update_lets_new_users_and_items_in_and_keeps_the_old_model(fitted):
    before, updated = fitted.recommend_all(), fitted.update(newer_links())
    assert updated.graph.matrix.shape == (71, 91)
    assert repr(updated) == repr(fitted)
    assert updated.recommend(-1)["score"][0] > 0
    assert -2 in updated.recommend(5, 91)["item"].tolist()
    assert A[1].argmax() not in updated.recommend(1, 91)["item"].tolist()
    pd.testing.assert_frame_equal(fitted.recommend_all(), before, check_exact=True)
    if not fitted._fitted.learned:
        again = fitted.with_parameters().fit(br.merge(timed(A), newer_links()))
        pd.testing.assert_frame_equal(updated.recommend_all(), again.recommend_all(), check_exact=True)


def test_update_can_add_amounts_up():
    may, june = br.Biadjacency.from_scipy([[4, 2, 0], [1, 0, 3]]), br.Biadjacency.from_scipy([[0, 5], [2, 0]])
    both = br.NBI(weight="rating").fit(br.Biadjacency.from_scipy([[4, 7, 0], [3, 0, 3]]))
    pd.testing.assert_series_equal(
        br.NBI(weight="rating").fit(may).update(june, "sum").scores(0), both.scores(0)
    )


def test_racd_keeps_its_communities_through_an_update():
    calls = []
    model = br.RACD(lambda G: calls.append(G) or {f"user:{u}": u % 2 for u in range(70)}).fit(timed(A))
    updated = model.update(newer_links())
    assert len(calls) == 1
    assert set(updated.explain(2, updated.recommend(2)["item"][0])["source"]) - {-1, 5} <= set(
        range(0, 70, 2)
    )
