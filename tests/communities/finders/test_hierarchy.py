from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import bipartite_rec as br
from bipartite_rec.settings import settings


def four_by_four(seed, subgroup=0.45):
    """Return the graph, and each node's subgroup: 4 to a group."""
    users = np.arange(480)[:, None] % 16
    items = np.arange(400) % 16
    density = np.where(users == items, subgroup, np.where(users // 4 == items // 4, 0.15, 0.01))
    B = br.Biadjacency.from_scipy(np.random.default_rng(seed).random(density.shape) < density)
    return B, dict(zip(B.nodes, [*users.flat, *items], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_planted_levels_are_found_and_no_more(seed):
    B, subgroups = four_by_four(seed)
    broad, fine = br.hierarchy(B, seed=seed)
    assert broad == br.leiden(B, seed=seed)
    assert br.compare(broad, {node: label // 4 for node, label in subgroups.items()}).ami > 0.9
    assert br.compare(fine, subgroups).ami > 0.9
    assert [verdict.passed for verdict in fine.evidence.splits.values()] == [True] * 4
    assert set(fine.summary()["evidence"]) == {"beats chance"}
    assert len(br.hierarchy(four_by_four(seed, subgroup=0.15)[0], seed=seed)) == 1


def test_noise_has_no_levels():
    rng = np.random.default_rng(0)
    found = 0
    for seed in range(30):
        users, items = rng.integers(5, 300, 2)
        density = rng.uniform(0.01, 0.3) * rng.lognormal(size=(users, 1)) * rng.lognormal(size=items)
        B = br.Biadjacency.from_scipy(rng.random(density.shape) < density)
        found += len(br.hierarchy(br.randomize(B, seed=seed), seed=seed))
    assert found <= 1


def test_levels_nest_and_depend_on_neither_threads_nor_depth(ml100k, monkeypatch):
    levels = br.hierarchy(ml100k)
    assert len(levels) > 1
    for above, below in pairwise(levels):
        assert len(set(zip(above.labels, below.labels, strict=True))) == len(below) > len(above)
        assert below.modularity == pytest.approx(br.modularity(ml100k, below))
    monkeypatch.setattr(settings, "threads", 1)
    assert br.hierarchy(ml100k, levels=2) == levels[:2]


def test_weights_can_carry_all_the_structure():
    labels = np.arange(40) % 2
    weights = np.where(labels[:, None] == labels, 9, 1)
    weights[0, 0] = 0
    G = br.Biadjacency.from_scipy(weights).to_graph()
    G.add_edge("user:0", "item:0", rating=0)
    assert br.hierarchy(G) == []
    assert [(len(level), level.weight) for level in br.hierarchy(G, weight="rating")] == [(2, "rating")]


@pytest.mark.parametrize("A", [np.zeros((2, 2)), np.ones((1, 1)), np.eye(30), np.ones((1, 40)), np.tri(20)])
def test_graphs_that_are_their_own_only_shuffle_have_no_levels(A):
    assert br.hierarchy(br.Biadjacency.from_scipy(A)) == []


def test_a_one_mode_graph_is_refused():
    with pytest.raises(br.DataError, match="one-mode"):
        br.hierarchy(nx.karate_club_graph())
