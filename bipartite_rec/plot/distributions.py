"""The degree distributions of both sides."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, USER_MARK
from bipartite_rec.plot.drawing.line_chart import chart_axes, finish
from bipartite_rec.plot.drawing.palette import COLORS
from bipartite_rec.plot.drawing.wording import SIDES, Sides, counted, require_sides


def degrees(G: GraphLike, *, sides: Sides = SIDES, ax: Axes | None = None) -> Axes:
    """Draw the share of users, and of items, that have k links or more, on logarithmic axes.

    Such a cumulative curve needs no bins. Nodes without links have no place on it, so the legend counts them.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    sides
        What to call the users and the items, in the plural.
    ax
        Where to draw; by default in a new figure.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.degrees(br.datasets.southern_women(), sides=("women", "events"))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['18 women, median 4', '14 events, median 5.5']
    """
    A = as_biadjacency(G).matrix
    require_sides(sides)
    ax = chart_axes(ax)
    both = np.diff(A.indptr), np.bincount(A.indices, minlength=A.shape[1])
    legend = []
    for own, noun, marker, color in zip(both, sides, (USER_MARK, ITEM_MARK), COLORS[::2], strict=False):
        linked = own[own > 0]
        values, counts = np.unique(linked, return_counts=True)
        shares = counts[::-1].cumsum()[::-1] / max(len(linked), 1)
        (line,) = ax.plot(
            values, shares, marker=marker, color=color, lw=1, ms=5 if len(values) < 30 else 3, mew=0
        )
        figures = f", median {np.median(linked):,g}" if len(linked) else ""
        figures += f" ({len(own) - len(linked):,} more without links)" if len(linked) < len(own) else ""
        legend.append((line, counted(len(linked), noun), figures))

    most, rarest = max(2, *map(np.max, both)), 1 / max(2, *A.shape)
    ax.set(xlim=(0.88, 1.2 * most), ylim=(0.7 * rarest, 1.2), xscale="log", yscale="log")
    for axis, span, words in ((ax.xaxis, most, _as_count), (ax.yaxis, 1 / rarest, _as_percent)):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 150 else (1,)))
        axis.set_major_formatter(FuncFormatter(words))
        axis.set_minor_formatter(NullFormatter())
    return finish(ax, "Number of links, k", "Share with k links or more", legend, "lower left")


def _as_count(value: float, _: int) -> str:
    return f"{value:,.0f}"


def _as_percent(value: float, _: int) -> str:
    return f"{100 * value:g}%"
