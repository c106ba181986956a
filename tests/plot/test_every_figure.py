"""What the figures of a graph all promise."""

import io
import pickle
import re

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import bipartite_rec as br
from bipartite_rec.colors import COLORS
from tests.figures import (
    AWKWARD,
    ODD,
    assert_clean,
    awkward,
    column,
    islands,
    movie_groups,
    movies,
    planted,
    smallest_type,
    territories,
    texts,
    wording,
)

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
    for dpi, inches in [(100, None), (72, None), (300, None), (100, (5, 7))]:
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
@pytest.mark.parametrize("layout", ["constrained", None])
def test_a_column_has_no_text_under_six_points(draw, layout):
    for G, groups, options in (
        (movies(), movie_groups(), {"color": "genres"} if layout else {}),
        (br.datasets.southern_women(), None, {} if layout else {"color": "degree"}),
    ):
        few = {"max_nodes": 300} if draw is br.plot.projection else {}
        ax = draw(G, groups, ax=column(layout), **options, **few)
        assert_clean(ax)
        assert smallest_type(ax) >= 6


@every_figure
def test_of_many_communities_ten_get_a_color(draw):
    ax = draw(*br.datasets.planted(280, 280, 4000, communities=14, mixing=0.05))
    assert_clean(ax)
    assert "smaller communit" in wording(ax) and sum(text.isdigit() for text in texts(ax)) == 10


@every_figure
def test_noise_gets_no_communities_and_the_caption_says_so(draw):
    B = br.randomize(planted()[0])
    ax = draw(B)
    assert "No communities beat chance" in ax.get_label() and not territories(ax)
    assert not any(text.isdigit() for text in texts(ax))
    ax = draw(B, br.leiden(B))
    assert "do not beat chance" in ax.get_label() and not territories(ax)


@every_figure
def test_chance_is_that_of_shuffles_searched_alike(draw):
    B = planted()[0]
    groups = br.leiden(B)
    shuffled = np.mean([br.leiden(br.randomize(B, seed=seed)).modularity for seed in range(3)])
    observed, by_chance = re.search(
        r"beat chance: Barber.s modularity (\S+), against (\S+)", draw(B).get_label()
    ).groups()
    assert observed == f"{groups.modularity:.2f}" and float(by_chance) == pytest.approx(shuffled, abs=0.015)


@every_figure
def test_the_caption_counts_with_the_weight_that_found_the_communities(draw, shared_data):
    B = br.Biadjacency.read(shared_data / "more-webs" / "small1976.csv", format="incidence")
    groups = br.leiden(B, weight="rating")
    for G in (B, B.to_graph()):
        assert (
            f"the ranked weights give Barber's modularity {groups.evidence.verdict.observed:.2f}"
            in draw(G, groups).get_label()
        )
    assert f"modularity {br.modularity(B, groups):.2f}" in draw(B, groups, weight=False).get_label()


@every_figure
def test_values_get_a_key_with_their_own_names(draw):
    B = planted()[0]
    items = B.item_side.nodes
    genres = {node: ("Noir|Drama", "Western", "Drama")[n % 3] for n, node in enumerate(items)}
    years = pd.Series(1950 + np.arange(300) % 50, items, name="made in")
    ax = draw(B, color=genres)
    assert {"Noir", "Drama", "Western"} <= set(texts(ax)) and "smaller" not in wording(ax)
    ax = draw(B, color=years)
    assert "made in" in texts(ax) and sum(bool(re.fullmatch(r".?19\d\d", t)) for t in texts(ax)) == 3
    assert_clean(ax)


@every_figure
def test_a_dict_of_names_keeps_them(draw):
    B, truth = planted()
    called = ["Metal", "Pop", "Jazz", "Folk"]
    for given in (
        {node: called[n] for node, n in truth.membership.items()},
        truth.named(dict(enumerate(called))),
    ):
        assert set(called) <= set(texts(draw(B, given)))


@every_figure
def test_labels_title_and_caption_take_direction(draw):
    G = br.datasets.southern_women()
    events = {f"E{n}" for n in range(1, 15)}

    def named(**options):
        return events & set(texts(draw(G, br.leiden(G).named(dict(enumerate("abcd"))), **options)))

    assert named() == events and not named(labels=False) and named(labels=["E3", "E13"]) == {"E3", "E13"}
    assert named(labels=2) == {"E8", "E9"}
    assert texts(draw(G, title="Mine", caption="My words."))[:2] == ["Mine", "My words."]
    ax = draw(G, title=False, caption=False)
    assert "modularity" not in wording(ax) and "modularity" in ax.get_label()


@every_figure
def test_bare_ids_are_left_out_unless_asked_for(draw):
    assert "item " not in wording(draw(*planted()))
    assert "item 7" in wording(draw(*planted(), labels=["item:7"]))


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
    assert_clean(draw(B, br.leiden(B), color="degree", ax=column()))


@every_figure
def test_titles_show_as_typed_in_every_format(draw):
    with plt.rc_context({"svg.fonttype": "none"}):
        ax = draw(awkward())
        for file_format in ("png", "pdf", "svg"):
            file = io.BytesIO()
            ax.figure.savefig(file, format=file_format, dpi=50)
    assert b">$5 or $10<" in file.getvalue() or b">$5 or $10 " in file.getvalue()
    assert all(title in wording(ax) for title in AWKWARD)
    assert not any(text.get_parse_math() for text in ax.texts)


@every_figure
def test_same_picture_from_graph_and_arrays_and_nothing_changes(draw):
    G = br.datasets.southern_women()
    before = G.copy()
    settings = dict(plt.rcParams)
    ax = draw(G)
    assert np.array_equal(pixels(ax), pixels(draw(br.Biadjacency.from_graph(G))))
    assert nx.utils.graphs_equal(G, before) and dict(plt.rcParams) == settings
    assert texts(pickle.loads(pickle.dumps(ax))) == texts(ax)


@every_figure
def test_a_community_has_its_color_whatever_form_it_comes_in(draw):
    # The larger community comes last, and has fewer items.
    B = br.Biadjacency.from_scipy([[1, 1, 1, 0, 0]] + [[0, 0, 0, 1, 1]] * 6)
    groups = br.leiden(B)
    for given in (groups, groups.membership, [set(groups[1]), set(groups[0])]):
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
        ({"color": "flavor"}, ValueError, "names no attribute or measure"),
        ({"color": "year"}, br.DataError, "needs an attribute 'year'"),
        ({"color": {"nobody": 1}}, br.DataError, "none of the nodes"),
        ({"color": [1, 2]}, TypeError, "dict or Series"),
        ({"labels": -1}, ValueError, "labels"),
        ({"labels": ["E88"]}, br.DataError, "nearest"),
        ({"weight": "visits"}, br.DataError, "visits"),
        ({"caption": 3}, ValueError, "text or False"),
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
