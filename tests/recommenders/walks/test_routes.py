"""The routes that the cost model chooses, on graphs of the shapes that docs/code-map.md names."""

from functools import cache

import pytest

import bipartite_rec as br
from bipartite_rec.recommenders.walks import routes
from bipartite_rec.recommenders.walks.routes import Route

# The numbers of users, items, links and communities.
SHAPES = {
    "tiny": (18, 14, 89, 2),
    "very sparse": (5000, 10_000, 15_000, 10),
    "dense": (900, 1600, 80_000, 10),
    "large and sparse": (15_000, 20_000, 400_000, 50),
    "many users": (6000, 500, 150_000, 10),
    "many users and items": (6000, 3500, 800_000, 10),
}


@cache
def graph_of(shape):
    users, items, links, communities = SHAPES[shape]
    return br.datasets.planted(users, items, links, communities=communities)[0]


def all_lists(model, B):
    model.fit(B).recommend_all()


def one_list(model, B):
    model.fit(B).recommend(0)


def every_score(model, B):
    model.fit(B).score_users(range(len(B.users)))


def with_probe(model, B):
    br.evaluate(model, *br.split(B))


@pytest.mark.parametrize(
    ("shape", "model", "ask", "expected"),
    [
        ("tiny", br.NBI(), all_lists, Route.SPARSE),
        ("very sparse", br.NBI(), all_lists, Route.ITEM_MATRIX),
        ("very sparse", br.CF(), all_lists, Route.SPARSE),
        ("dense", br.NBI(), all_lists, Route.USER_LANES),
        ("dense", br.CF(), all_lists, Route.USER_LANES),
        ("dense", br.NBI(), one_list, Route.SPARSE),
        ("dense", br.CF(neighbors=50), all_lists, Route.SPARSE),
        ("dense", br.RACD(neighbors=None), all_lists, Route.SPARSE),
        ("large and sparse", br.NBI(), all_lists, Route.BOUNDED_LANES),
        ("large and sparse", br.CF(), all_lists, Route.BOUNDED_LANES),
        ("large and sparse", br.NBI(), with_probe, Route.USER_LANES),
        ("many users", br.NBI(), all_lists, Route.ITEM_LANES),
        ("many users", br.CF(), all_lists, Route.USER_LANES),
        ("many users", br.NBI(), every_score, Route.ITEM_MATRIX),
        ("many users", br.NBI(), with_probe, Route.ITEM_LANES),
        # Here the second pass that a probe takes costs the item lanes their lead.
        ("many users and items", br.NBI(), all_lists, Route.ITEM_LANES),
        ("many users and items", br.NBI(), with_probe, Route.USER_LANES),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_the_route_fits_the_graph_and_the_request(routes_run, shape, model, ask, expected):
    ask(model.with_parameters(), graph_of(shape))
    assert set(routes_run) == {expected}


@pytest.mark.parametrize("model", [br.NBI(), br.CF(), br.RACD()], ids=repr)
def test_no_cost_is_estimated_for_one_user(model, monkeypatch):
    fitted = model.with_parameters().fit(graph_of("tiny"))
    # Every estimate starts from these counts.
    monkeypatch.setattr(
        routes.Workload, "push_steps", property(lambda _: pytest.fail("A cost was estimated."))
    )
    fitted.recommend(0)
    fitted.scores(0)
