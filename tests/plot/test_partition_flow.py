import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import bipartite_rec as br
from bipartite_rec.colors import COLORS
from tests.figures import assert_clean, column, movies, smallest_type, texts

# The z-orders of the two kinds of shape.
RIBBONS = 1
BARS = 3


def left_thickness(path):
    x, y = path.vertices.T
    return np.ptp(y[np.isclose(x, x[0])])


def shapes(ax, zorder):
    """Return the thicknesses at the left and the colors, for each column of bars or each gap of ribbons."""
    collections = [c for c in ax.collections if c.get_zorder() == zorder]
    thicknesses = [np.array([left_thickness(path) for path in c.get_paths()]) for c in collections]
    colors = [[to_hex(color) for color in c.get_facecolor()] for c in collections]
    return thicknesses, colors


def test_ribbons_are_the_shared_nodes():
    first = [set(range(60)), set(range(60, 100))]
    second = [set(range(10, 80)), {*range(10), *range(80, 100)}]
    ax = br.plot.alluvial([first, second])
    bars, _ = shapes(ax, BARS)
    (ribbons,), _ = shapes(ax, RIBBONS)
    unit = bars[0].sum() / 100
    np.testing.assert_allclose(np.array(bars) / unit, [[60, 40], [70, 30]])
    np.testing.assert_allclose(ribbons / unit, [50, 10, 20, 20])


@pytest.mark.parametrize("narrow", [False, True])
def test_a_hierarchy_passes_its_colors_down(narrow):
    ax = br.plot.alluvial(br.hierarchy(movies(), levels=2), ax=column() if narrow else None)
    assert_clean(ax)
    heights, colors = shapes(ax, BARS)
    by_color = [
        pd.Series(bars).groupby(np.array(hues)).sum() for bars, hues in zip(heights, colors, strict=True)
    ]
    pd.testing.assert_series_equal(*by_color)
    assert {"Level 1", "Level 2"} <= set(texts(ax)) and smallest_type(ax) >= 6


@pytest.mark.parametrize("periods", [1, 3, 60])
@pytest.mark.parametrize("narrow", [False, True])
def test_tracked_communities_keep_their_colors(periods, narrow):
    days = pd.date_range("2020-01-01", periods=periods, freq="90D")
    rows = [
        (day, node, 2 if node < 5 + 20 * (n % 2) else 7) for n, day in enumerate(days) for node in range(30)
    ]
    ax = br.plot.alluvial(
        pd.DataFrame(rows, columns=["period", "node", "community"]), ax=column() if narrow else None
    )
    assert_clean(ax)
    assert shapes(ax, BARS)[1] == [[COLORS[2], COLORS[7]]] * periods and "2020-01-01" in texts(ax)


def test_partitions_of_a_graph_without_links_say_so():
    groups = br.leiden(br.Biadjacency.from_scipy(np.zeros((3, 2))))
    ax = br.plot.alluvial([groups, groups])
    assert_clean(ax)
    assert ax.get_label() == "The partitions have no nodes with links."


def test_a_partition_without_links_is_an_empty_column():
    empty = br.leiden(br.Biadjacency.from_scipy(np.zeros((3, 2))))
    linked = br.leiden(br.Biadjacency.from_scipy(np.eye(3, 2)))
    bars, _ = shapes(br.plot.alluvial([empty, linked, empty]), BARS)
    assert [len(heights) for heights in bars] == [0, 2, 0]


def test_an_empty_hierarchy_says_so():
    assert "nothing beats chance" in br.plot.alluvial([]).get_label()


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (pd.DataFrame({"node": [1], "community": [0]}), br.DataError, "'period'"),
        (pd.DataFrame({"period": [0, 0], "node": [1, 1], "community": [0, 1]}), br.DataError, "twice"),
        ([[{1}]] * 201, br.DataError, "too many"),
        (3, TypeError, "list of partitions"),
    ],
)
def test_refusals(given, error, message):
    with pytest.raises(error, match=message):
        br.plot.alluvial(given)


def test_two_equal_partitions_are_not_called_a_hierarchy():
    groups = br.leiden(br.datasets.southern_women())
    assert "Partitions compared" in {text.get_text() for text in br.plot.alluvial([groups, groups]).texts}
