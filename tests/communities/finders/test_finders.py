"""What holds for every way to find communities, and BSSCD's and python-louvain's own rules."""

import copy
from fractions import Fraction
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pytest
from community import community_louvain
from hypothesis import given

import bipartite_rec as br
from tests.strategies import link_matrices

FINDERS = [br.leiden, br.louvain, br.bsscd, partial(br.bsscd, refine=True)]


@pytest.mark.parametrize("find", FINDERS)
@pytest.mark.parametrize(
    ("A", "sizes", "score"),
    [
        (np.zeros((2, 3)), [1] * 5, 0),
        ([[1]], [2], 0),
        ([[1, 0], [0, 0]], [2, 1, 1], 0),
        (np.ones((1, 6)), [7], 0),
        (np.ones((6, 1)), [7], 0),
        (np.eye(2), [2, 2], 0.5),
        (np.kron(np.eye(2), np.ones((2, 2))), [4, 4], 0.5),
    ],
)
def test_degenerate_graphs(find, A, sizes, score):
    groups = find(br.Biadjacency.from_scipy(A).to_graph())
    assert [len(group) for group in groups] == sizes
    assert (groups.modularity, groups.modularity_kind) == (score, "Barber")
    assert len(groups.summary()) == sum(size > 1 for size in sizes)


@pytest.mark.parametrize("find", [br.leiden, br.bsscd])
def test_a_complete_graph_is_one_community(find):
    assert len(find(nx.complete_bipartite_graph(7, 5))) == 1


@pytest.mark.parametrize("find", [br.leiden, br.louvain])
def test_links_of_weight_zero_are_none(find):
    G = nx.complete_bipartite_graph(2, 1)
    nx.set_edge_attributes(G, 0, "rating")
    groups = find(G, weight="rating")
    assert (len(groups), groups.modularity) == (3, 0)
    assert len(find(nx.empty_graph(3))) == 3


@pytest.mark.parametrize("find", FINDERS)
def test_the_graph_stays_as_it_was(find):
    G = nx.davis_southern_women_graph()
    before = copy.deepcopy(G)
    groups = find(G)
    assert nx.utils.graphs_equal(G, before)
    assert groups.modularity == br.modularity(G, groups.membership)


def test_louvain_adds_up_the_directions_of_a_projection():
    W = br.project(nx.davis_southern_women_graph(), "users", self_loops=True)
    both = nx.Graph()
    both.add_nodes_from(sorted(W))
    both.add_weighted_edges_from((u, v, w + W[v][u]["weight"]) for u, v, w in W.edges(data="weight") if u < v)
    expected = community_louvain.best_partition(both, random_state=1)
    groups = br.louvain(W, seed=1)
    assert groups.modularity == pytest.approx(community_louvain.modularity(expected, both))
    assert len(groups) > 1


def plain_groups(A):
    pairs = nx.empty_graph(len(A))
    for node, row in enumerate(A):
        alike = [other for other in range(len(A)) if other != node and row @ A[other]]
        if alike:
            salton = {other: Fraction(int(row @ A[other]) ** 2, int(A[other].sum())) for other in alike}
            pairs.add_edge(node, max(alike, key=salton.get))
    return sorted(sorted(group) for group in nx.connected_components(pairs))


@given(link_matrices(20))
def test_bsscd_follows_its_three_steps(A):
    user_groups = plain_groups(A)
    expected = [{f"user:{u}" for u in users} for users in user_groups]
    for items in plain_groups(A.T):
        excess = {
            number: A[np.ix_(users, items)].sum() * A.sum() - A[users].sum() * A[:, items].sum()
            for number, users in enumerate(user_groups)
            if any(A[pair] for pair in product(users, items))
        }
        if not excess:
            expected.append(set())
        expected[max(excess, key=excess.get, default=-1)] |= {f"item:{i}" for i in items}
    assert set(br.bsscd(br.Biadjacency.from_scipy(A))) == set(map(frozenset, expected))


def test_bsscd_on_southern_women():
    G = nx.davis_southern_women_graph()
    expected = dict(zip(G, "010111121333333244" + "11111122233333", strict=True))
    groups = br.bsscd(G)
    assert set(groups) == set(map(frozenset, nx.utils.groups(expected).values()))
    assert groups.modularity == pytest.approx(0.2378, abs=5e-5)
    assert br.bsscd(G, refine=True) == br.leiden(G, start=list(groups))


def test_bsscd_on_movielens_is_fine_grained(ml100k):
    groups = br.bsscd(ml100k)
    assert 80 < np.count_nonzero(groups.sizes > 1) < 120
    assert groups.modularity == pytest.approx(0.08, abs=0.005)
    assert br.bsscd(ml100k, similarity="jaccard") != groups


def test_bsscd_refuses_what_it_is_not_defined_for():
    with pytest.raises(ValueError, match="similarity must be one of"):
        br.bsscd(nx.davis_southern_women_graph(), similarity="heat")
    with pytest.raises(br.DataError, match="one-mode"):
        br.bsscd(nx.karate_club_graph())
