from fractions import Fraction
from itertools import combinations, product
from math import comb

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import bipartite_rec as br
from bipartite_rec.projection.backbones.bicm import DegreeClasses, link_probabilities
from bipartite_rec.projection.backbones.pair_tests import Criterion
from bipartite_rec.projection.backbones.significant_edges import MODELS
from bipartite_rec.settings import settings
from tests.strategies import link_matrices, random_links


def p_values(A, model, **options):
    """The p-value of each pair of columns that the backbone keeps; by default, of all linked ones."""
    G = br.backbone(br.Biadjacency.from_scipy(A), model=model, **{"alpha": 1, "correction": None} | options)
    ids = dict(G.nodes(data="item_id"))
    return {(ids[u], ids[v]): p for u, v, p in G.edges(data="p_value")}


def linked_pairs(A):
    shared = (A.T @ A).astype(int)
    return {(i, j): shared[i, j] for i, j in combinations(range(A.shape[1]), 2) if shared[i, j]}


def bicm(A):
    """The link probabilities by the plain fixed-point iteration, node by node."""
    x = A.sum(1) / A.sum() ** 0.5
    y = A.sum(0) / A.sum() ** 0.5
    for _ in range(2000):
        x = A.sum(1) / (y / (1 + np.outer(x, y))).sum(1)
        y = A.sum(0) / (x[:, None] / (1 + np.outer(x, y))).sum(0)
    return np.outer(x, y) / (1 + np.outer(x, y))


def exact_tail(chances, count):
    masses = np.ones(1)
    for chance in chances:
        masses = np.convolve(masses, [1 - chance, chance])
    return masses[count:].sum()


@given(link_matrices(20))
def test_hypergeometric_is_scipys(A):
    k = A.sum(0).astype(int)
    expected = {
        (i, j): stats.hypergeom.sf(c - 1, len(A), k[i], k[j]) for (i, j), c in linked_pairs(A).items()
    }
    assert p_values(A, "hypergeometric") == pytest.approx(expected, rel=1e-9, abs=0)


def test_hypergeometric_far_in_the_tail():
    A = np.zeros((1500, 2))
    A[:200, 0] = A[10:230, 1] = 1
    exact = Fraction(sum(comb(200, c) * comb(1300, 220 - c) for c in range(190, 201)), comb(1500, 220))
    assert exact < 1e-190
    assert p_values(A, "hypergeometric")[0, 1] == pytest.approx(float(exact), rel=1e-12, abs=0)


def test_sdsm_is_scipys_poisson_binomial():
    A = random_links(40, 15, 0.3, seed=1)
    chances = bicm(A)
    expected = {
        (i, j): stats.poisson_binom.pmf(np.arange(c, 41), chances[:, i] * chances[:, j]).sum()
        for (i, j), c in linked_pairs(A).items()
    }
    assert p_values(A, "sdsm") == pytest.approx(expected, rel=1e-7, abs=0)


def test_sdsm_far_in_the_tail():
    A = (np.random.default_rng(0).random((1500, 12)) < 0.2).astype(float)
    A[:, 1] = A[:, 0]
    chances = bicm(A)
    expected = {(i, j): exact_tail(chances[:, i] * chances[:, j], c) for (i, j), c in linked_pairs(A).items()}
    assert expected[0, 1] < 1e-70
    assert p_values(A, "sdsm") == pytest.approx(expected, rel=1e-8, abs=0)


def test_sdsm_is_the_sum_over_all_graphs():
    A = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 1]])
    graphs = np.reshape(list(product([0, 1], repeat=A.size)), (-1, *A.shape))
    chances = bicm(A)
    weights = np.where(graphs, chances, 1 - chances).prod(axis=(1, 2))
    expected = {
        (i, j): weights[(graphs[:, :, i] * graphs[:, :, j]).sum(1) >= c].sum()
        for (i, j), c in linked_pairs(A).items()
    }
    assert p_values(A, "sdsm") == pytest.approx(expected, rel=1e-9)


def assert_bicm_meets_the_degrees(A):
    (rows, row_sizes), (columns, column_sizes) = (
        np.unique(k[k > 0], return_counts=True) for k in (A.sum(1), A.sum(0))
    )
    chances = link_probabilities(DegreeClasses(rows, row_sizes), DegreeClasses(columns, column_sizes))
    np.testing.assert_allclose(chances @ column_sizes, rows, rtol=1e-9)
    np.testing.assert_allclose(row_sizes @ chances, columns, rtol=1e-9)


@given(link_matrices(40))
def test_bicm_meets_the_degrees(A):
    assert_bicm_meets_the_degrees(A)


@pytest.mark.parametrize("A", [np.ones((5, 3)), np.tri(4), np.tri(150), np.eye(9)[:, :1] + np.eye(9)[:1] > 0])
def test_links_that_the_degrees_force_are_no_surprise(A):
    assert_bicm_meets_the_degrees(A)
    assert min(p_values(A, "sdsm").values()) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    "A",
    [
        [[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 0], [0, 1, 0, 1], [0, 0, 0, 0]],
        [[1, 1, 1, 1, 0], [1, 1, 0, 0, 0], [0, 0, 0, 0, 1], [1, 0, 0, 0, 1]],
        [[1, 1, 0], [0, 1, 1]],
    ],
)
def test_fdsm_nears_the_share_of_all_graphs_with_those_degrees(A):
    A = np.array(A)
    rows = [[row for row in product([0, 1], repeat=A.shape[1]) if sum(row) == k] for k in A.sum(1)]
    graphs = np.array([graph for graph in product(*rows) if (np.sum(graph, 0) == A.sum(0)).all()])
    expected = {
        (i, j): np.mean((graphs[:, :, i] * graphs[:, :, j]).sum(1) >= c)
        for (i, j), c in linked_pairs(A).items()
    }
    assert p_values(A, "fdsm") == pytest.approx(expected, abs=0.012)


def test_fdsm_depends_on_its_seed_alone(monkeypatch):
    A = random_links(15, 8, 0.5)
    first = p_values(A, "fdsm", seed=1)
    monkeypatch.setattr(settings, "threads", 1)
    assert p_values(A, "fdsm", seed=1) == first != p_values(A, "fdsm", seed=2)


def test_fdsm_takes_enough_samples_or_says_how_many():
    twins = np.kron(np.eye(3), np.ones((8, 2)))
    assert set(p_values(twins, "fdsm", alpha=5e-4, correction="bonferroni")) == {(0, 1), (2, 3), (4, 5)}
    with pytest.raises(br.DataError, match=r"would need 60,000,000,00. samples"):
        p_values(twins, "fdsm", alpha=1e-9, correction="bonferroni")


@given(link_matrices(15))
def test_disparity_is_serranos_formula(A):
    W = A.T @ A * (1 - np.eye(A.shape[1]))
    expected = {
        pair: min((1 - c / W[end].sum()) ** (np.count_nonzero(W[end]) - 1) for end in pair)
        for pair, c in linked_pairs(A).items()
    }
    assert p_values(A, "disparity") == pytest.approx(expected)


def adjusted(p, correction):
    if correction == "fdr":
        return stats.false_discovery_control(p)
    if correction == "holm":
        return np.array([max(q * np.sum(p >= q) for q in p[p <= p_value]) for p_value in p])
    return p * len(p) if correction else p


@pytest.mark.parametrize("correction", ["fdr", "holm", "bonferroni", None])
class TestCorrections:
    @given(st.integers(0, 999))
    def test_the_rule(self, correction, seed):
        p = np.random.default_rng(seed).random(12) ** 2 / 8
        expected = adjusted(np.append(p, [1, 1]), correction)[:12] <= 0.05
        assert Criterion(0.05, correction, 14).is_significant(p).tolist() == expected.tolist()

    def test_all_pairs_count_even_the_unlinked(self, correction):
        A = br.datasets.planted(150, 40, 600, communities=4)[0].matrix.toarray()
        pairs = list(combinations(range(40), 2))
        raw = p_values(A, "hypergeometric")
        passes = adjusted(np.array([raw.get(pair, 1) for pair in pairs]), correction) <= 0.05
        expected = {pair: raw[pair] for pair, kept in zip(pairs, passes, strict=True) if kept}
        assert expected
        assert p_values(A, "hypergeometric", alpha=0.05, correction=correction) == expected


@pytest.mark.parametrize("model", ["sdsm", "fdsm", "hypergeometric"])
def test_planted_groups_stay_and_noise_goes(model):
    B, truth = br.datasets.planted(400, 60, 4000, communities=4)
    inside = [truth.membership[u] == truth.membership[v] for u, v in br.backbone(B, model=model).edges]
    assert len(inside) > 200
    assert np.mean(inside) > 0.95
    noise = np.random.default_rng(0).random((100, 25)) < 0.15
    assert len(p_values(noise, model, alpha=0.05, correction="fdr")) <= 1


@pytest.mark.parametrize("model", ["sdsm", "hypergeometric", "disparity"])
def test_blocks_of_work_change_nothing(model, monkeypatch):
    A = random_links(60, 40, 0.3)
    whole = p_values(A, model)
    blocks = [slice(start, start + 1) for start in range(40)]
    for module in "null_models", "pair_tests":
        monkeypatch.setattr(f"bipartite_rec.projection.backbones.{module}.balanced_blocks", lambda _: blocks)
    assert p_values(A, model) == pytest.approx(whole, rel=1e-12, abs=0)


@pytest.mark.parametrize("model", MODELS)
def test_it_is_a_part_of_the_count_projection_that_files_can_hold(model, tmp_path):
    G = nx.davis_southern_women_graph()
    G.add_node("Nobody", bipartite=0)
    counts = br.project(G, "users", "count")
    kept = br.backbone(G, "users", model, alpha=0.4, correction=None)
    assert dict(kept.nodes(data=True)) == dict(counts.nodes(data=True))
    assert 0 < len(kept.edges) < len(counts.edges)
    assert all(weight == counts[u][v]["weight"] for u, v, weight in kept.edges(data="weight"))
    nx.write_graphml(kept, tmp_path / "backbone.graphml")
    assert nx.utils.edges_equal(
        nx.read_graphml(tmp_path / "backbone.graphml").edges(data=True), kept.edges(data=True)
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "A", [np.zeros((2, 3)), np.ones((1, 1)), np.ones((3, 1)), np.ones((1, 3)), np.eye(3)]
)
def test_degenerate_graphs_have_no_edges(model, A):
    kept = br.backbone(br.Biadjacency.from_scipy(A), model=model)
    assert (len(kept), len(kept.edges)) == (A.shape[1], 0)


def test_too_much_work_is_refused():
    with pytest.raises(br.DataError, match=r"over the limit.*top_k"):
        br.backbone(br.Biadjacency.from_scipy(np.ones((1_000_000, 1))), "users")
    with pytest.raises(br.DataError, match=r"2,800 distinct degrees.*hypergeometric"):
        br.backbone(br.Biadjacency.from_scipy(sparse.csr_array(np.tri(2800, dtype=bool))))


@pytest.mark.parametrize(
    "option",
    [{"alpha": 0}, {"alpha": 5}, {"model": "bicm"}, {"correction": "bh"}, {"onto": "movies"}, {"seed": -1}],
)
def test_a_faulty_argument_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        br.backbone(nx.davis_southern_women_graph(), **option)
