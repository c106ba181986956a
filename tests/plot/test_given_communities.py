"""The figures and the explorer show the communities that the caller gave."""

import networkx as nx
import numpy as np
import pytest

import bipartite_rec as br
from tests.explorer.pages import contents_of, lists_of
from tests.figures import texts


@pytest.fixture(scope="module")
def rated():
    B, _ = br.datasets.planted(90, 60, 900, communities=3)
    ratings = B.matrix.multiply(np.random.default_rng(0).integers(1, 6, B.matrix.shape))
    return br.Biadjacency.from_scipy(ratings)


def test_large_numbers_are_communities_and_not_years(rated):
    halves = {node: 1000 + place % 2 for place, node in enumerate(rated.nodes)}
    ax = br.plot.matrix(rated, halves)
    assert {"1000", "1001"} <= set(texts(ax))
    assert "inside 2 communities" in ax.get_label()
    assert f"modularity {br.modularity(rated, halves):z.2f}" in ax.get_label()


def test_scores_given_as_communities_are_sent_to_color(rated):
    with pytest.raises(br.UsageError, match=r"holds 0\.5.*color="):
        br.plot.projection(rated, dict.fromkeys(rated.nodes, 0.5))


def test_a_map_takes_ids_for_those_of_its_own_side(rated):
    by_id = {item: f"Shelf {item % 2}" for item in range(60)}
    assert {"Shelf 0", "Shelf 1"} <= set(texts(br.plot.projection(rated, by_id)))
    with pytest.raises(br.DataError, match="both a user and an item"):
        br.plot.matrix(rated, by_id)


def test_the_explorer_takes_a_projection_with_communities_found_by_weight(rated):
    groups = br.leiden(rated, weight="rating")
    for P in (br.project(rated, top_k=5), br.projection_matrix(rated, top_k=5)):
        assert len(contents_of(br.plot.explore(P, groups))["communities"]) == len(groups) == 3


def test_the_explorer_takes_another_weight_of_a_one_mode_graph():
    P = nx.Graph()
    P.add_edge("a", "b", weight=5, w2=1)
    P.add_edge("a", "c", weight=1, w2=5)
    assert list(lists_of(br.plot.explore(P))["a"]) == ["b", "c"]
    assert list(lists_of(br.plot.explore(P, weight="w2"))["a"]) == ["c", "b"]


def test_an_empty_hierarchy_keeps_its_verdict_for_the_caption(rated):
    noise = br.randomize(rated)
    levels = br.hierarchy(noise, weight="rating")
    assert levels == [] and not levels.verdict.passed
    assert levels.verdict.ranked
    assert levels.best.modularity == br.leiden(noise, weight="rating").modularity
    assert levels.headline().startswith("No communities beat chance")
    assert levels.headline() in br.plot.matrix(noise, levels).get_label()
