import pytest

from bipartite_rec.recommenders.walks import route_costs


@pytest.fixture(params=route_costs.ROUTES)
def route(request, monkeypatch):
    """Make each of the engine's routes in turn look the cheapest, where a model can take it."""
    by_route = route_costs.Costs.by_route.func

    def favoring(self):
        return {name: 0 if name == request.param else cost for name, cost in by_route(self).items()}

    monkeypatch.setattr(route_costs.Costs, "by_route", property(favoring))
