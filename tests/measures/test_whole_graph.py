"""`describe` and `nestedness` against their definitions, NetworkX and R."""

from itertools import permutations
from math import comb

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import bipartite_rec as br
from tests.strategies import link_matrices, random_links


def nodf(A, weighted=False):
    A = A[A.any(axis=1)][:, A.any(axis=0)]
    total = 0.0
    for rows in A, A.T:
        for heavy, light in permutations(rows, 2):
            if np.count_nonzero(heavy) > np.count_nonzero(light):
                total += np.mean((heavy > (light if weighted else 0))[light > 0])
    return 100 * total / max(comb(A.shape[0], 2) + comb(A.shape[1], 2), 1)


@given(A=link_matrices(weighted=True))
def test_describe(A):
    B = br.Biadjacency.from_scipy(A)
    G = B.to_graph()
    linked = A > 0
    users, items = linked.nonzero()
    ends = linked.sum(axis=1)[users], linked.sum(axis=0)[items]
    expected = {
        "users": A.shape[0],
        "items": A.shape[1],
        "links": linked.sum(),
        "density": linked.mean(),
        "components": nx.number_connected_components(G),
        "butterflies": sum(1 for _ in nx.simple_cycles(G, length_bound=4)),
        "clustering": nx.bipartite.robins_alexander_clustering(G),
        "assortativity": np.corrcoef(*ends)[0, 1] if all(map(np.ptp, ends)) else np.nan,
        "nestedness": nodf(A),
    }
    facts = br.describe(G)
    assert list(facts.index) == list(expected)
    assert facts.to_dict() == pytest.approx(expected, rel=1e-10, abs=1e-12, nan_ok=True)
    assert facts.equals(br.describe(B))


def test_butterflies_in_several_blocks():
    A = random_links(500, 700, 0.2)
    shared = np.triu(A @ A.T, 1)
    assert br.describe(br.Biadjacency.from_scipy(A))["butterflies"] == (shared * (shared - 1)).sum() / 2


def test_a_graph_without_links():
    B = br.Biadjacency.from_scipy(np.zeros((2, 2)))
    assert br.describe(B).tolist() == pytest.approx([2, 2, 0, 0, 4, 0, 0, np.nan, 0], nan_ok=True)


@given(A=link_matrices(weighted=True))
def test_weighted_nestedness(A):
    G = br.Biadjacency.from_scipy(A > 0).to_graph()
    for user, item in zip(*A.nonzero(), strict=True):
        G[f"user:{user}"][f"item:{item}"]["visits"] = A[user, item] / 7
    assert br.nestedness(G, weight="visits") == pytest.approx(nodf(A, weighted=True))
    assert br.nestedness(G) == pytest.approx(nodf(A))


def test_nestedness_of_23_webs_is_that_of_r(shared_data):
    published = pd.read_csv(shared_data / "nestedness.csv")
    assert len(published) == 23
    for web, binary, weighted in published.itertuples(index=False):
        (path,) = shared_data.glob(f"*webs/{web}.csv")
        B = br.Biadjacency.from_scipy(pd.read_csv(path, index_col=0).to_numpy())
        (weight,) = B.link_values
        assert br.nestedness(B) == pytest.approx(binary, abs=1e-6), web
        assert br.nestedness(B, weight=weight) == pytest.approx(weighted, abs=1e-6), web


def test_nestedness_of_movielens_is_that_of_vegan(ml100k):
    assert br.nestedness(ml100k) == pytest.approx(21.08988, abs=5e-6)
