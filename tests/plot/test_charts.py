import matplotlib.pyplot as plt
import numpy as np
import pytest

import bipartite_rec as br
from tests.figures import ODD, column, planted, smallest_type, texts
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


@pytest.mark.parametrize("draw", [br.plot.hitting_rate, br.plot.ranks, br.plot.compare])
def test_only_an_evaluation_is_taken(draw, evaluation):
    with pytest.raises(TypeError, match="result of evaluate"):
        draw(evaluation.table)


def test_degrees_by_weight():
    ax = br.plot.degrees(br.Biadjacency.from_scipy([[87, 1], [2, 0]]), weight="rating")
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [(2, 1), (88, 1 / 2)])


def test_ready_made_lists_end_where_they_do():
    train, probe = br.split(planted()[0])
    result = br.evaluate({"NBI": br.NBI(), "lists": br.NBI().fit(train).recommend_all(n=10)}, train, probe)
    whole, short = br.plot.hitting_rate(result).lines
    assert short.get_xdata()[-1] <= 10 < whole.get_xdata()[-1]
    ax = br.plot.ranks(result)
    assert len(ax.lines) == 1 and "lists" in ax.get_label()
    assert "too short: lists" in br.plot.compare(result).get_label()


@pytest.mark.parametrize("metric", ["ndcg@20", "ranking_score"])
def test_compare_draws_the_table_against_the_best(metric):
    result = br.evaluate([br.GRM(), br.NBI(), br.HeatS()], *br.split(planted()[0]))
    ax = br.plot.compare(result, metric=metric)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == list(result.table[metric].sort_values(ascending=metric == "ranking_score").index)
    drawn = [
        [*dot.get_xdata(), *bar.get_xdata()] for bar, dot in zip(ax.lines[3::2], ax.lines[4::2], strict=True)
    ]
    np.testing.assert_allclose(drawn, result.compare(names[0], metric).loc[names[1:]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("null", [[0.1, 0.2, 0.2, 0.35], [3.0, 4.0, 4.0, 9.0], [2.0, 2.0], [0.0]])
def test_significance_counts_every_shuffle(null):
    result = br.Significance(0.3, np.array(null), "$height$")
    ax = br.plot.significance(result)
    assert sum(bar.get_height() for bar in ax.containers[0]) == len(null)
    assert ax.lines[0].get_xdata()[0] == 0.3 and ax.get_xlim()[0] < 0.3 < ax.get_xlim()[1]
    assert f"{result.p_value:.2g}" in ax.get_label() and not ax.xaxis.label.get_parse_math()


def test_roles_are_the_measures():
    B, truth = planted()
    ax = br.plot.roles(B, truth, labels=["item:7"])
    table = br.measure(B, "participation", "within_z", communities=truth)
    for marks, side in zip(ax.collections, ("user", "item"), strict=False):
        expected = table.loc[table["side"] == side, ["participation", "within_z"]].to_numpy(float)
        assert sorted(marks.get_offsets().round(9).tolist()) == sorted(expected.round(9).tolist())
    (label,) = [text for text in ax.texts if text.get_text() == "item 7"]
    np.testing.assert_allclose(label.xy, table.loc["item:7", ["participation", "within_z"]].to_numpy(float))
    assert "No communities beat chance" in br.plot.roles(br.randomize(B)).get_label()


@pytest.mark.parametrize("layout", ["constrained", None])
def test_charts_fit_a_column_with_their_header(evaluation, layout):
    B, truth = planted()
    for draw, arguments in (
        (br.plot.hitting_rate, [evaluation]),
        (br.plot.ranks, [evaluation]),
        (br.plot.compare, [evaluation]),
        (br.plot.degrees, [B]),
        (br.plot.roles, [B, truth]),
        (br.plot.significance, [br.Significance(0.3, np.arange(9) / 40)]),
    ):
        ax = draw(*arguments, title="Mine", caption="Many words " * 9, ax=column(layout))
        assert smallest_type(ax) >= 6 and "Mine" in texts(ax)
        for text in ax.texts:
            assert all(ax.figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())
