"""The cumulative degree distributions of the users and of the items, on logarithmic axes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bipartite_rec.colors import COLORS
from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    amount,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import link_attribute_label
from bipartite_rec.plot.drawing.canvas import ITEM_MARKER, USER_MARKER
from bipartite_rec.plot.drawing.chart import ChartHeader, add_legend, chart_axes, style_axes
from bipartite_rec.plurals import counted

# From this ratio between the ends of an axis on, only the powers of ten get a tick.
_MIN_RATIO_FOR_SPARSE_TICKS = 150
_MIN_POINTS_FOR_SMALL_MARKERS = 30


def degrees(
    G: GraphLike,
    *,
    weight: str | None = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    ax: Axes | None = None,
) -> Axes:
    """Draw the degree distributions: the share of users, and of items, with at least k links.

    Both axes are logarithmic. Nodes without links cannot be shown on them, so the legend counts those.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    weight : str, optional
        An edge attribute. Each node's sum of it is then drawn in place of its number of links.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none. ``ax.get_label()`` returns the caption.
    sides : (str, str), default ("users", "items")
        What to call the users and the items, in the plural, such as ``("plants", "pollinators")``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The finished figure. Save it with ``ax.figure.savefig("figure.pdf")``.

    See Also
    --------
    describe : Summarize the whole graph.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.degrees(br.datasets.southern_women(), sides=("women", "events"))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['18 women, median 4', '14 events, median 5.5']
    """
    B = as_biadjacency(G, weight)
    A = B.weighted(weight)
    header = require_header(title, caption)
    require_sides(sides)
    user_degrees = A.sum(axis=1)
    item_degrees = A.sum(axis=0)

    ax = chart_axes(ax)
    legend = [
        _draw_distribution(ax, user_degrees, sides[0], USER_MARKER, COLORS[0]),
        _draw_distribution(ax, item_degrees, sides[1], ITEM_MARKER, COLORS[2]),
    ]
    all_degrees = np.concatenate([user_degrees, item_degrees])
    _set_log_axes(ax, all_degrees, min_share=1 / max(2, *A.shape), is_weighted=weight is not None)
    if weight is None:
        style_axes(ax, "Number of links, k", "Share with k links or more")
    else:
        style_axes(ax, f"Sum of {one_line(link_attribute_label(B, weight))}, s", "Share with s or more")
    add_legend(ax, legend, "lower left")
    return ChartHeader(ax).finish(header)


def _draw_distribution(
    ax: Axes, side_degrees: np.ndarray, noun: str, marker: str, color: str
) -> tuple[Line2D, str, str]:
    """Draw the curve of one side, and return its entry for the legend."""
    positive = side_degrees[side_degrees > 0]
    values, counts = np.unique(positive, return_counts=True)
    counts_at_least = counts[::-1].cumsum()[::-1]
    shares = counts_at_least / max(len(positive), 1)
    marker_size = 3 if len(values) >= _MIN_POINTS_FOR_SMALL_MARKERS else 5
    (line,) = ax.plot(values, shares, marker=marker, color=color, lw=1, ms=marker_size, mew=0)

    statistics = ""
    if len(positive):
        statistics += f", median {amount(np.median(positive))}"
    n_unlinked = len(side_degrees) - len(positive)
    if n_unlinked:
        statistics += f" ({n_unlinked:,} more without links)"
    return line, counted(len(positive), noun), statistics


def _set_log_axes(ax: Axes, all_degrees: np.ndarray, *, min_share: float, is_weighted: bool) -> None:
    """Set the limits and ticks. The x axis reaches 2 at least, and for counts of links it starts at 1."""
    positive = all_degrees[all_degrees > 0]
    low = float(positive.min()) if is_weighted and len(positive) else 1.0
    high = float(positive.max(initial=2))
    ax.set(xlim=(0.88 * low, 1.2 * high), ylim=(0.7 * min_share, 1.2), xscale="log", yscale="log")
    _set_log_ticks(ax.xaxis, high / low, _as_amount)
    _set_log_ticks(ax.yaxis, 1 / min_share, _as_percent)


def _set_log_ticks(axis: Axis, ratio: float, formatter: Callable[[float, int], str]) -> None:
    multiples = (1,) if ratio >= _MIN_RATIO_FOR_SPARSE_TICKS else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter(FuncFormatter(formatter))
    axis.set_minor_formatter(NullFormatter())


def _as_amount(value: float, _: int) -> str:
    return amount(value)


def _as_percent(value: float, _: int) -> str:
    return f"{100 * value:g}%"
