import pytest

from bipartite_rec.kernels import walk


@pytest.fixture(params=walk.ROUTES)
def route(request, monkeypatch):
    """Make each of the engine's routes in turn look the cheapest, where a model can take it."""
    costs = walk.Walk.costs

    def favoring(*arguments):
        return {name: 0 if name == request.param else cost for name, cost in costs(*arguments).items()}

    monkeypatch.setattr(walk, "_FAR_MORE", 0)
    monkeypatch.setattr(walk.Walk, "costs", favoring)
