import pytest

from tests.models import EVERY_MODEL, film_ratings


@pytest.fixture(params=EVERY_MODEL, ids=repr)
def model(request):
    return request.param.with_parameters()


@pytest.fixture(scope="module")
def movies():
    return film_ratings()
