import pytest

from bipartite_rec.recommenders.walks import routes, walk
from bipartite_rec.recommenders.walks.routes import Route

# The function that starts each route. All of them run in the calling process, also with a Dask cluster.
ROUTE_ENTRY_POINTS = {
    Route.SPARSE: (walk.Walk, "_sparse_plan"),
    Route.ITEM_MATRIX: (walk.Walk, "_item_matrix_plan"),
    Route.USER_LANES: (walk.Walk, "_user_lanes_plan"),
    Route.BOUNDED_LANES: (walk, "lists_by_bounded_lanes"),
    Route.ITEM_LANES: (walk, "lists_by_item_lanes"),
}


@pytest.fixture
def routes_run(monkeypatch):
    """A list that gets the route of each walk that runs."""
    started = []

    def recording(route, entry_point):
        def start(*arguments):
            started.append(route)
            return entry_point(*arguments)

        return start

    for route, (owner, name) in ROUTE_ENTRY_POINTS.items():
        monkeypatch.setattr(owner, name, recording(route, getattr(owner, name)))
    return started


@pytest.fixture(params=Route)
def route(request, monkeypatch, routes_run):
    """Run a test once on each route, and fail it unless all lists of its walks come from that route.

    A test whose model or request cannot take every route names those that it can:
    ``@pytest.mark.parametrize("route", [Route.SPARSE, Route.USER_LANES], indirect=True)``.
    """
    wanted = request.param
    real_cheapest = routes._cheapest
    real_lists = walk.Walk.lists
    checked_queries = []

    def prefer_wanted(costs):
        return wanted if wanted in costs else real_cheapest(costs)

    def checked_lists(self, query, executor=None):
        routes_run.clear()
        lists = real_lists(self, query, executor)
        assert routes_run == [wanted], f"The test names the route '{wanted}', but ran {routes_run}."
        checked_queries.append(query)
        return lists

    monkeypatch.setattr(routes, "_cheapest", prefer_wanted)
    monkeypatch.setattr(walk.Walk, "lists", checked_lists)
    yield wanted
    assert checked_queries, f"The test names the route '{wanted}', but made no lists on it."
