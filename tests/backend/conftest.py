import os

import networkx as nx
import pytest


@pytest.fixture(autouse=True)
def installed():
    """NetworkX finds a backend through the entry points of an installed package."""
    if "bipartite_rec" not in nx.config.backends:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the package to be installed")
