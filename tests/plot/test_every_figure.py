"""What the figures of a graph all promise."""

import io
import pickle

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex

import bipartite_rec as br
from bipartite_rec.plot.drawing.palette import COLORS
from tests.figures import AWKWARD, ODD, assert_clean, awkward, islands, movie_groups, movies, texts, wording

every_figure = pytest.mark.parametrize(
    "draw", [br.plot.projection, br.plot.communities, br.plot.matrix, br.plot.bipartite]
)


def pixels(ax):
    ax.figure.set_dpi(40)
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba())


@every_figure
def test_text_stays_clear_at_any_dpi_and_after_resizing(draw):
    ax = draw(movies(), movie_groups())
    for dpi, inches in [(100, None), (57, None), (300, None), (100, (5, 7))]:
        ax.figure.set_dpi(dpi)
        ax.figure.set_size_inches(inches or ax.figure.get_size_inches())
        assert_clean(ax)


@every_figure
@pytest.mark.parametrize("inches", [(3, 2.2), (14, 3), (4, 10)])
def test_text_stays_clear_in_the_callers_axes(draw, inches):
    for G in (br.datasets.southern_women(), br.datasets.planted(300, 250, 3000, communities=14)[0]):
        figure, (ax, other) = plt.subplots(1, 2, figsize=(2 * inches[0], inches[1]))
        assert draw(G, ax=ax) is ax
        figure.tight_layout()
        assert_clean(ax)
        assert not other.has_data() and len(figure.axes) == 2


@every_figure
def test_a_hundred_communities_color_ten(draw, ml100k):
    ax = draw(ml100k, br.bsscd(ml100k))
    assert_clean(ax)
    if draw is not br.plot.bipartite:
        assert "smaller communities" in wording(ax)
        assert set("0123") <= set(texts(ax)) and "10" not in texts(ax)


@every_figure
def test_a_pollinator_web(draw, shared_data):
    ax = draw(
        br.read_graph(shared_data / "webs" / "memmott1999.csv", format="incidence"),
        sides=("plants", "insects"),
    )
    assert_clean(ax)
    assert "insects" in wording(ax) and "items" not in wording(ax)


@every_figure
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*ODD, "islands"])
def test_odd_graphs(draw, name):
    B = islands((9, 8), (5, 4), (1, 1)) if name == "islands" else br.Biadjacency.from_scipy(ODD[name])
    assert_clean(draw(B))


@every_figure
def test_titles_show_as_typed_in_every_format(draw):
    with plt.rc_context({"svg.fonttype": "none"}):
        ax = draw(awkward())
        for kind in ("png", "pdf", "svg"):
            ax.figure.savefig(file := io.BytesIO(), format=kind, dpi=50)
    assert b">$5 or $10<" in file.getvalue() or b">$5 or $10 " in file.getvalue()
    assert all(title in wording(ax) for title in AWKWARD)
    assert not any(text.get_parse_math() for text in ax.texts)


@every_figure
def test_same_picture_from_graph_and_arrays_and_nothing_changes(draw):
    G = br.datasets.southern_women()
    before, settings = G.copy(), dict(plt.rcParams)
    ax = draw(G)
    assert np.array_equal(pixels(ax), pixels(draw(br.Biadjacency.from_graph(G))))
    assert nx.utils.graphs_equal(G, before) and dict(plt.rcParams) == settings
    assert texts(pickle.loads(pickle.dumps(ax))) == texts(ax)


@every_figure
def test_a_community_has_its_color_whatever_form_it_comes_in(draw):
    # The larger community comes last, and has fewer items.
    B = br.Biadjacency.from_scipy([[1, 1, 1, 0, 0]] + [[0, 0, 0, 1, 1]] * 6)
    groups = br.leiden(B)
    for given in (None, groups, groups.membership, [set(groups[1]), set(groups[0])]):
        ax = draw(B, given)
        if draw is br.plot.matrix:
            (cells,) = [c for c in ax.collections if len(c.get_paths()) == 15]
            colors = [to_hex(color) for color in cells.get_facecolor()]
            assert (colors.count(COLORS[0]), colors.count(COLORS[1])) == (12, 3)
        else:
            (discs,) = [c for c in ax.collections if len(c.get_offsets()) == 5]
            assert [to_hex(color) for color in discs.get_facecolor()].count(COLORS[0]) == 2


@every_figure
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"communities": [{"nobody"}]}, br.DataError, "none of the graph's nodes"),
        ({"sides": "users"}, ValueError, "two plural nouns"),
        ({"seed": -1}, ValueError, "seed"),
        ({"ax": "left"}, TypeError, "Axes"),
    ],
)
def test_bad_arguments_leave_no_figure(draw, options, error, message):
    with pytest.raises(error, match=message):
        draw(br.datasets.southern_women(), **options)
    assert not plt.get_fignums()


def test_the_overlap_check_can_fail():
    ax = br.plot.matrix(br.datasets.southern_women())
    ax.texts[1].set_position(ax.texts[0].get_position())
    with pytest.raises(AssertionError):
        assert_clean(ax)
