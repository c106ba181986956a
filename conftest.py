"""Fixtures and settings for the tests and the docstring examples."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import bipartite_rec as br

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
br.configure(progress=False)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party data sets, which may not be redistributed with the project."""
    folder = Path(__file__).resolve().parent.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def ml100k(shared_data):
    """MovieLens 100K with ratings of 3 and up."""
    return br.Biadjacency.read(shared_data / "ml-100k", min_rating=3)
