import pytest

import bipartite_rec as br
from tests.browser import browser  # noqa: F401
from tests.figures import movies


@pytest.fixture(scope="session")
def film_levels():
    return br.hierarchy(movies(), levels=2)


@pytest.fixture(scope="session")
def film_page(film_levels):
    return br.plot.explore(movies(), film_levels)
