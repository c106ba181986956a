"""Each model, on each route of the engine, against its dense formula."""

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

DIFFUSIONS = [
    (br.NBI(), (1, 0)),
    (br.HeatS(), (0, 1)),
    (br.Hybrid(0.2), (0.2, 0.8)),
    (br.Diffusion(1.3, -0.4), (1.3, -0.4)),
    (br.RP3Beta(beta=0.6), (1, 0.6)),
    (br.RP3Beta(0.7, 0.3), (0.7, 0.3, 0.7)),
]
SIMILARITIES = [
    "overlap",
    "salton",
    "jaccard",
    "proximity",
    "count",
    "newman",
    "adamic_adar",
    "symmetric_allocation",
]


def assert_lists(model, A, expected, n=7):
    """The lists hold the best scores of `expected`, each beside its own item."""
    table = model.fit(br.Biadjacency.from_scipy(A)).recommend_all(n)
    assert not A[table["user"], table["item"]].any()
    assert not table.duplicated(["user", "item"]).any()
    np.testing.assert_allclose(table["score"], expected[table["user"], table["item"]], rtol=2e-5, atol=1e-30)
    best = [np.sort(scores[links == 0])[::-1][:n] for scores, links in zip(expected, A, strict=True)]
    np.testing.assert_allclose(table["score"], np.concatenate(best), rtol=2e-5, atol=1e-30)


@pytest.mark.parametrize(("model", "exponents"), DIFFUSIONS, ids=repr)
@pytest.mark.parametrize("weight", [None, "rating"])
def test_diffusions(route, model, exponents, weight):
    A = random_links(150, 210, 0.04, weighted=bool(weight))
    assert_lists(model.with_parameters(weight=weight), A, definitions.diffusion(A, *exponents))


@given(A=link_matrices(), n=st.integers(1, 14))
def test_nbi_on_odd_small_graphs(route, A, n):
    assume(len(A) > 1 or route is Route.SPARSE)  # One user can take no other route.
    assert_lists(br.NBI(), A, definitions.diffusion(A, 1, 0), n)


def test_equal_scores_go_to_the_popular_item_then_the_first(route):
    # Powers of two keep every sum exact, so the ties are ties on any route.
    A = np.kron(np.eye(40), np.ones((2, 4)))
    A[1::2, 1::2] = 0
    table = br.NBI().fit(br.Biadjacency.from_scipy(A)).recommend_all(9)
    scores = definitions.diffusion(A, 1, 0)
    assert table["item"].tolist() == [
        j for u in range(len(A)) for j in definitions.ranked(scores[u], A, u)[:9]
    ]


# CF is not linear, so it cannot take the two routes that use the item matrix.
@pytest.mark.parametrize("route", [Route.SPARSE, Route.USER_LANES, Route.BOUNDED_LANES], indirect=True)
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_cf(route, similarity):
    A = random_links(70, 30, 0.15)
    assert_lists(br.CF(similarity), A, definitions.neighborhood(A, similarity))


@given(A=link_matrices(), similarity=st.sampled_from(SIMILARITIES[:5]), neighbors=st.integers(1, 4))
def test_cf_with_neighbors(A, similarity, neighbors):
    assert_lists(br.CF(similarity, neighbors), A, definitions.neighborhood(A, similarity, neighbors))


@given(A=link_matrices(), seed=st.integers(0, 99), neighbors=st.sampled_from([1, 3, None]))
def test_racd(A, seed, neighbors):
    groups = np.random.default_rng(seed).integers(4, size=len(A))
    model = br.RACD({f"user:{user}": int(group) for user, group in enumerate(groups)}, neighbors)
    assert_lists(model, A, definitions.neighborhood(A, "salton", neighbors, groups, average=False))


def test_racd_places_newcomers_and_unknown_users_with_the_most_similar_user():
    A = np.array([[1, 1, 1, 0, 0], [1, 0, 0, 1, 0], [0, 1, 0, 0, 1], [1, 1, 0, 0, 0]])
    groups = [{"user:0", "user:2"}, {"user:1"}]
    expected = definitions.neighborhood(A, "salton", groups=np.array([0, 1, 0, 0]), average=False)[3]
    np.testing.assert_allclose(
        br.RACD(groups).fit(br.Biadjacency.from_scipy(A)).scores(3), expected, rtol=1e-6
    )
    basket = br.RACD(groups).fit(br.Biadjacency.from_scipy(A[:3])).recommend_for([0, 1])
    np.testing.assert_allclose(basket["score"], expected[basket["item"]], rtol=1e-6)
    with pytest.raises(br.DataError, match="none of this graph's users"):
        br.RACD([{"someone"}]).fit(br.Biadjacency.from_scipy(A))


@given(A=link_matrices())
def test_grm(A):
    assert_lists(br.GRM(), A, np.tile(A.sum(axis=0), (len(A), 1)))


@given(A=link_matrices())
def test_links_pushed_through_the_projection_are_nbi(A):
    B = br.Biadjacency.from_scipy(A)
    pushed = A @ br.projection_matrix(B, self_loops=True).matrix
    np.testing.assert_allclose(br.NBI().fit(B).scores(0), pushed[0], rtol=1e-6)


@pytest.mark.parametrize("damping", [0.1, 0.85, 0.99])
@pytest.mark.parametrize("weight", [None, "rating"])
def test_pagerank_equals_networkx(damping, weight):
    B = br.Biadjacency.from_scipy(random_links(30, 40, 0.1, weighted=True))
    model = br.PageRank(damping, weight=weight).fit(B)
    G = B.to_graph()
    lists = model.recommend_all(40).set_index(["user", "item"])["score"]
    for user in range(0, 30, 5):
        theirs = nx.pagerank(G, damping, {f"user:{user}": 1}, max_iter=10_000, tol=1e-13, weight=weight)
        expected = np.array([theirs[node] for node in B.item_side.nodes])
        np.testing.assert_allclose(model.scores(user), expected, atol=1e-6, rtol=0)
        np.testing.assert_allclose(lists[user], expected[lists[user].index], atol=1e-6, rtol=0)


def test_half_life_halves_by_links_back_and_links_of_one_time_send_alike(route):
    A = random_links(80, 60, 0.1)
    times = np.random.default_rng(0).integers(8, size=A.shape)
    users, items = A.nonzero()
    newer = np.array([[A[u] @ (times[u] > times[u, i]) for i in range(60)] for u in range(80)])
    B = br.Biadjacency.from_scipy(A)
    G = B.to_graph()
    for user, item in zip(users, items, strict=True):
        G[f"user:{user}"][f"item:{item}"]["time"] = int(times[user, item])
    table = br.NBI(half_life=2).fit(G).recommend_all()
    expected = definitions.diffusion(A, 1, 0, start=A * 0.5 ** (newer / 2))
    np.testing.assert_allclose(table["score"], expected[table["user"], table["item"]], rtol=1e-5)
    with pytest.raises(br.DataError, match=r"half_life needs.*'time'"):
        br.NBI(half_life=2).fit(B)


def test_an_item_rated_zero_sends_nothing_and_is_not_recommended_back():
    frame = pd.DataFrame({"user": list("aabbb"), "item": list("xyxyz"), "rating": [0, 2, 1, 1, 1]})
    model = br.NBI(weight="rating").fit(br.from_frame(frame))
    assert model.recommend("a")["item"].tolist() == ["z"]
    assert model.explain("a", "z")["source"].tolist() == ["y"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: br.Hybrid(lam=2), "lam"),
        (lambda: br.Diffusion("1", 0), "a must"),
        (lambda: br.RP3Beta(beta=float("nan")), "beta"),
        (lambda: br.PageRank(damping=1), "damping"),
        (lambda: br.NBI(half_life=0), "half_life"),
        (lambda: br.NBI(weight=True), "weight"),
        (lambda: br.CF("heat"), "similarity"),
        (lambda: br.RACD(neighbors=0), "neighbors"),
    ],
)
def test_nonsense_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
