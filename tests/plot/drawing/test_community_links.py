"""The figures that the matrix and the overview print."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import bipartite_rec as br
from bipartite_rec.plot.drawing.coloring import groups_of
from bipartite_rec.plot.drawing.community_links import table_of
from tests.figures import marks, movie_groups, movies, wording
from tests.strategies import link_matrices


@given(link_matrices())
def test_links_between_colors_equal_a_plain_count(A):
    B = br.Biadjacency.from_scipy(A)
    groups = groups_of(B, None, 0)
    table, expected, kept = table_of(B, groups), np.zeros((11, 11)), 0
    for user, item in np.argwhere(A):
        expected[groups.shades[user], groups.shades[len(A) + item]] += 1
        kept += groups.labels[user] == groups.labels[len(A) + item]
    assert np.array_equal(table.links, expected) and table.verdict.startswith(f"{kept / A.sum():.0%} of")


def test_two_blocks_are_twice_chance():
    B = br.Biadjacency.from_scipy(np.pad(np.kron(np.eye(2), np.ones((2, 2))), (0, 1)))
    said = wording(br.plot.matrix(B))
    assert "100% of the 8 links stay inside 2 communities (by chance: 50%; Barber's modularity 0.50)" in said
    assert "2 users, 2 items; 2.0× chance" in said and "Left out: 2 nodes without links" in said


@pytest.mark.parametrize("draw", [br.plot.matrix, br.plot.communities])
def test_of_very_many_communities_only_the_largest_are_drawn(draw):
    said = wording(draw(br.Biadjacency.from_scipy(np.eye(140))))
    assert "inside 140 communities" in said and "Left out: 120 communities smaller than these." in said


def test_a_small_graph_shows_every_node_and_its_side():
    ax = br.plot.communities(br.datasets.southern_women())
    assert sorted(len(c.get_offsets()) for c in ax.collections if c.get_zorder() == 5) == [14, 18]
    assert len(np.unique(marks(ax)[0], axis=0)) == 32 + 2  # and the two of the key


def test_the_image_puts_links_in_their_blocks():
    rng = np.random.default_rng(0)
    users, items = rng.permutation(900) % 3, rng.permutation(900) % 3
    B = br.Biadjacency.from_scipy((users[:, None] == items) & (rng.random((900, 900)) < 0.1))
    truth = dict(zip(B.nodes, [*users, *items], strict=True))
    darkness = np.asarray(br.plot.matrix(B, truth).images[0].get_array())[..., 3]
    thirds = np.array(
        [[part.sum() for part in np.array_split(row, 3, axis=1)] for row in np.array_split(darkness, 3)]
    )
    assert np.trace(thirds) > 0.99 * thirds.sum()


def test_a_community_has_one_name_in_every_figure():
    B, groups = movies(), movie_groups()
    projection = br.projection_matrix(B, top_k=3)
    assert groups_of(projection, groups, 0).names == groups_of(B, groups, 0).names


@pytest.mark.parametrize("draw", [br.plot.matrix, br.plot.communities, br.plot.bipartite, br.plot.degrees])
def test_a_one_mode_graph_is_refused(draw):
    with pytest.raises(br.DataError, match="one-mode"):
        draw(nx.path_graph(4))
