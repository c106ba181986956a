import matplotlib.pyplot as plt
import numpy as np
import pytest

import bipartite_rec as br
from tests.figures import ODD
from tests.strategies import random_links


@pytest.fixture(scope="module")
def evaluation():
    B = br.Biadjacency.from_scipy(random_links(60, 150, 0.2))
    return br.evaluate({"_popular": br.GRM(), "$5 or $10": br.NBI()}, *br.split(B))


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_hitting_rate_passes_through_the_table(evaluation):
    ax = br.plot.hitting_rate(evaluation)
    assert legend(ax) == ["_popular", "$5 or $10"]
    assert not any(text.get_parse_math() for text in ax.get_legend().get_texts())
    for line, (_, row) in zip(ax.lines, evaluation.table.iterrows(), strict=True):
        for length in (10, 20, 50, 100):
            assert np.interp(length, *line.get_data()) == pytest.approx(row[f"hitting_rate@{length}"])
    assert br.plot.hitting_rate(evaluation, max_length=7).get_xlim() == (0, 7)


def test_ranks_are_sorted_with_their_mean_in_the_legend(evaluation):
    ax = br.plot.ranks(evaluation)
    for line, text, (name, score) in zip(
        ax.lines, legend(ax), evaluation.table["ranking_score"].items(), strict=True
    ):
        assert list(line.get_ydata()) == sorted(evaluation.ranks.query("model == @name")["r"])
        assert text == f"{name}, mean r = {score:.3f}"


def test_degrees_show_the_share_with_k_links_or_more():
    ax = br.plot.degrees(br.Biadjacency.from_scipy([[1, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0]]))
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [(1, 1), (2, 1 / 2), (3, 1 / 4)])
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [(1, 1), (2, 2 / 3), (4, 1 / 3)])
    assert legend(ax) == ["4 users, median 1.5", "3 items, median 2 (1 more without links)"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["one link", "no links", "one user"])
def test_the_legend_fits_a_small_axes(name):
    ax = br.plot.degrees(br.Biadjacency.from_scipy(ODD[name]), ax=plt.subplots(figsize=(2.5, 2))[1])
    ax.figure.draw_without_rendering()
    assert all(ax.bbox.contains(*corner) for corner in ax.get_legend().get_window_extent().corners())


@pytest.mark.parametrize("draw", [br.plot.hitting_rate, br.plot.ranks])
def test_only_an_evaluation_is_taken(draw, evaluation):
    with pytest.raises(TypeError, match="result of evaluate"):
        draw(evaluation.table)
