import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import bipartite_rec as br
from bipartite_rec.display.colors import COLORS
from tests.figures import assert_clean, column, movies, smallest_type, texts


def shapes(ax, zorder):
    """For each column of bars (3) or gap of ribbons (1): their thicknesses at the left, and their colors."""
    found = [c for c in ax.collections if c.get_zorder() == zorder]
    lefts = [
        [path.vertices[np.isclose(path.vertices[:, 0], path.vertices[0, 0])] for path in c.get_paths()]
        for c in found
    ]
    return [np.array([np.ptp(v[:, 1]) for v in own]) for own in lefts], [
        list(map(to_hex, c.get_facecolor())) for c in found
    ]


def test_ribbons_are_the_shared_nodes():
    first, second = [set(range(60)), set(range(60, 100))], [set(range(10, 80)), {*range(10), *range(80, 100)}]
    ax = br.plot.alluvial([first, second])
    (bars, _), ((ribbons,), _) = shapes(ax, 3), shapes(ax, 1)
    unit = bars[0].sum() / 100
    np.testing.assert_allclose(np.array(bars) / unit, [[60, 40], [70, 30]])
    np.testing.assert_allclose(ribbons / unit, [50, 10, 20, 20])


@pytest.mark.parametrize("narrow", [False, True])
def test_a_hierarchy_passes_its_colors_down(narrow):
    ax = br.plot.alluvial(br.hierarchy(movies(), levels=2), ax=column() if narrow else None)
    assert_clean(ax)
    heights, colors = shapes(ax, 3)
    by_color = [
        pd.Series(own).groupby(np.array(hues)).sum() for own, hues in zip(heights, colors, strict=True)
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
    assert shapes(ax, 3)[1] == [[COLORS[2], COLORS[7]]] * periods and "2020-01-01" in texts(ax)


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
