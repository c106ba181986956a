"""The link matrix and the overview of communities: what they draw, and the numbers that they print."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import bipartite_rec as br
from bipartite_rec.plot.content.community_links import community_links
from bipartite_rec.plot.content.figure_data import BipartiteData
from tests.figures import marks, movie_groups, movies, texts, wording
from tests.strategies import link_matrices, random_links


def cells(ax):
    """Return the corner and the color of each square of a matrix."""
    (squares,) = [c for c in ax.collections if c.get_zorder() == 2 and not hasattr(c, "get_segments")]
    return np.array([path.vertices[0] for path in squares.get_paths()]), squares.get_facecolor()


@settings(max_examples=15)
@given(link_matrices())
def test_links_between_colors_equal_a_plain_count(A):
    B = br.Biadjacency.from_scipy(A)
    groups = br.leiden(B)
    shown = community_links(BipartiteData.of(B, groups))
    n_entries = len(shown.entries)
    expected = np.zeros((n_entries, n_entries))
    n_inside = 0
    for user, item in np.argwhere(A):
        ends = groups.labels[[user, len(A) + item]]
        expected[tuple(np.minimum(ends, n_entries - 1))] += 1
        if ends[0] == ends[1]:
            n_inside += 1
    assert np.array_equal(shown.weights_between, expected)
    assert shown.summary.startswith("The only link" if A.sum() == 1 else f"{n_inside / A.sum():.0%} of")


def test_each_row_says_what_the_table_says():
    written = texts(br.plot.communities(movies(), movie_groups()))
    table = movie_groups().summary(2)
    for number, row in table.head(5).iterrows():
        assert {f"{row['inside']:.0%} of links inside", f"{row['chance']:.0%} by chance"} <= set(written)
        assert f"{row['users']} users" in written and movie_groups().notes(2)[number] in written


def test_nodes_without_links_are_counted():
    B = br.Biadjacency.from_scipy(np.pad(np.kron(np.eye(2), np.ones((2, 2))), (0, 1)))
    caption = br.plot.matrix(B, br.leiden(B)).get_label()
    assert "100% of the 8 links stay inside 2 communities" in caption
    assert "Left out: 2 nodes without links" in caption


def test_a_block_looks_the_same_whatever_the_order_of_the_ids():
    # Most items have one link, and are numbered as they first appear.
    rng = np.random.default_rng(0)
    A = np.hstack([rng.random((120, 60)) < 0.2, np.repeat(np.eye(120), 4, axis=1)])
    users = rng.permutation(120)
    items = rng.permutation(540)

    def image_of(matrix):
        B = br.Biadjacency.from_scipy(matrix)
        return np.asarray(br.plot.matrix(B, [set(B.nodes)]).images[0].get_array())

    np.testing.assert_allclose(image_of(A), image_of(A[users][:, items]))


def test_nodes_of_one_link_make_no_diagonal():
    ax = br.plot.matrix(br.Biadjacency.from_scipy(np.repeat(np.eye(100), 2, axis=1)), order="nested")
    assert abs(np.corrcoef(cells(ax)[0].T)[0, 1]) < 0.25


def test_the_nested_matrix_goes_by_degree_alone():
    A = random_links(12, 9, 1.0)
    B = br.Biadjacency.from_scipy(A)
    for groups in (None, br.leiden(B)):
        ax = br.plot.matrix(B, groups, order="nested")
        for along, axis in zip(cells(ax)[0].T, (1, 0), strict=True):
            counts = np.unique(along.round(3), return_counts=True)[1]
            assert counts.tolist() == sorted(filter(None, A.sum(axis=axis)), reverse=True)
        assert f"NODF {br.nestedness(B):.3g}" in ax.get_label()


def test_a_heavy_link_is_dark():
    ax = br.plot.matrix(br.Biadjacency.from_scipy([[87, 1], [1, 0]]), weight="rating")
    darkness = np.sort(cells(ax)[1][:, 3])
    assert darkness[2] > 4 * darkness[1] and {"1", "87", "rating"} <= set(texts(ax))


@pytest.mark.parametrize("draw", [br.plot.matrix, br.plot.communities])
def test_of_very_many_communities_only_the_largest_are_drawn(draw):
    B = br.Biadjacency.from_scipy(np.eye(140))
    written = wording(draw(B, br.leiden(B)))
    assert (
        "inside 140 communities" in written and "Left out: 120 communities no larger than these." in written
    )


def test_a_small_graph_shows_every_node_and_its_side():
    ax = br.plot.communities(br.datasets.southern_women())
    assert sorted(len(c.get_offsets()) for c in ax.collections if c.get_zorder() == 5) == [14, 18]
    assert len(np.unique(marks(ax)[0], axis=0)) == 32


def test_the_image_puts_links_in_their_blocks():
    rng = np.random.default_rng(0)
    users = rng.permutation(900) % 3
    items = rng.permutation(900) % 3
    B = br.Biadjacency.from_scipy((users[:, None] == items) & (rng.random((900, 900)) < 0.1))
    truth = dict(zip(B.nodes, [*users, *items], strict=True))
    darkness = np.asarray(br.plot.matrix(B, truth).images[0].get_array())[..., 3]
    thirds = np.array(
        [[part.sum() for part in np.array_split(row, 3, axis=1)] for row in np.array_split(darkness, 3)]
    )
    assert np.trace(thirds) > 0.99 * thirds.sum()


def test_a_community_has_one_name_in_every_figure():
    B = movies()
    groups = movie_groups()
    name = groups.characteristic_items(1)["name"][0].rpartition(" (")[0].partition(",")[0]
    for ax in (
        br.plot.projection(br.projection_matrix(B, top_k=3), groups, max_nodes=60),
        br.plot.matrix(B, groups),
    ):
        assert name in wording(ax)


@pytest.mark.parametrize("draw", [br.plot.matrix, br.plot.communities, br.plot.bipartite, br.plot.degrees])
def test_a_one_mode_graph_is_refused(draw):
    with pytest.raises(br.DataError, match="one-mode"):
        draw(nx.path_graph(4))
