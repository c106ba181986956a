from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import bipartite_rec as br
from bipartite_rec.chance.monte_carlo import quick_test
from bipartite_rec.communities import result
from bipartite_rec.communities.network import network_of


@pytest.fixture(scope="module")
def planted():
    return br.datasets.planted(400, 200, 6000, communities=4)[0]


@pytest.mark.parametrize("guess", [1, 2])
def test_the_quick_test_passes_noise_rarely_and_a_clear_lead_soon(guess):
    rng = np.random.default_rng(0)

    def verdict(lead):
        return quick_test(lead + rng.normal(), lambda numbers: rng.normal(size=len(numbers)), guess, 0.01)

    assert sum(verdict(0).passed for _ in range(3000)) <= 30
    assert sum(verdict(6).passed for _ in range(100)) >= 95
    assert verdict(100).shuffles == 4


@pytest.mark.parametrize("find", [br.leiden, br.bsscd, br.louvain, lambda B: br.consensus(B, runs=4)])
def test_the_summary_believes_planted_communities_and_none_in_their_shuffle(planted, find):
    assert "beats chance" in set(find(planted).summary()["evidence"])
    noise = find(br.randomize(planted))
    assert set(noise.summary()["evidence"]) <= {"weak", "too small"}
    assert "do not beat chance" in noise._repr_html_()


def test_chance_is_what_a_search_reaches_in_noise(planted):
    table = br.leiden(br.randomize(planted)).summary()
    assert (table["inside"] / table["chance"]).tolist() == pytest.approx([0.95] * len(table), abs=0.15)


def test_a_loose_community_among_firm_ones_is_weak():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 5
    density = np.where(labels[:, None] == labels, 0.5, 0.02)
    density[labels == 4] = 0.1
    density[:, labels == 4] = 0.1
    B = br.Biadjacency.from_scipy(rng.random((200, 200)) < density)
    groups = result.found_on(network_of(B), np.tile(labels, 2))
    assert groups.summary()["evidence"].tolist() == ["beats chance"] * 4 + ["weak"]


def test_nothing_is_claimed_of_a_one_mode_graph_or_unasked_of_a_huge_one(planted, monkeypatch):
    assert "beats chance" not in set(br.leiden(nx.karate_club_graph()).summary()["evidence"])
    monkeypatch.setattr(result, "_MAX_LINKS_TESTED_UNASKED", 10)
    groups = br.leiden(planted)
    assert set(groups.summary()["evidence"]) == {"untested"}
    assert groups.evidence.verdict.passed
    assert set(groups.named({0: "x"}).summary()["evidence"]) == {"beats chance"}


def test_the_evidence_is_of_the_graph_as_it_was_searched(planted):
    B = br.Biadjacency.from_scipy(planted.matrix)
    groups = br.leiden(B)
    B.matrix.resize((10, 10))
    assert groups.evidence.verdict == br.leiden(planted).evidence.verdict


def test_a_year_is_the_attribute_or_else_the_end_of_the_title():
    side = br.Biadjacency.from_scipy([[1, 1, 1, 1]]).item_side
    titles = np.array(["1984 (1956)", "Heat (1995) ", "2001", None])
    years = np.array([None, "1986", "?", 1999.0])
    found = replace(side, attributes={"title": titles, "year": years}).years
    np.testing.assert_array_equal(found, [1956, 1986, np.nan, 1999])
