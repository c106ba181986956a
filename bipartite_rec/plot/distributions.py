"""The degree distributions of both sides."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bipartite_rec.display.colors import COLORS
from bipartite_rec.display.wording import (
    SIDES,
    Sides,
    Wording,
    amount,
    counted,
    one_line,
    require_header,
    require_sides,
)
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.canvas import ITEM_MARK, USER_MARK, ChartHeader
from bipartite_rec.plot.drawing.chart import add_legend, chart_axes, style_axes


def degrees(
    G: GraphLike,
    *,
    weight: str | None = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of users, and of items, that have k links or more, on logarithmic axes.

    Such a cumulative curve needs no bins. Nodes without links have no place on it, so the legend counts them.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    weight
        An edge attribute: draw each node's sum of it, in place of its number of links.
    title, caption, sides, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> ax = br.plot.degrees(br.datasets.southern_women(), sides=("women", "events"))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['18 women, median 4', '14 events, median 5.5']
    """
    A, header = as_biadjacency(G, weight).weighted(weight), require_header(title, caption)
    require_sides(sides)
    ax = chart_axes(ax)
    both = A.sum(axis=1), A.sum(axis=0)
    legend = []
    for own, noun, marker, color in zip(both, sides, (USER_MARK, ITEM_MARK), COLORS[::2], strict=False):
        linked = own[own > 0]
        values, counts = np.unique(linked, return_counts=True)
        shares = counts[::-1].cumsum()[::-1] / max(len(linked), 1)
        (line,) = ax.plot(
            values, shares, marker=marker, color=color, lw=1, ms=5 if len(values) < 30 else 3, mew=0
        )
        figures = f", median {amount(np.median(linked))}" if len(linked) else ""
        figures += f" ({len(own) - len(linked):,} more without links)" if len(linked) < len(own) else ""
        legend.append((line, counted(len(linked), noun), figures))

    positive, rarest = np.concatenate([[1, 2], *(own[own > 0] for own in both)]), 1 / max(2, *A.shape)
    least, most = (positive[2:] if weight is not None and A.nnz else positive).min(), positive.max()
    ax.set(xlim=(0.88 * least, 1.2 * most), ylim=(0.7 * rarest, 1.2), xscale="log", yscale="log")
    for axis, span, words in ((ax.xaxis, most / least, _as_amount), (ax.yaxis, 1 / rarest, _as_percent)):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 150 else (1,)))
        axis.set_major_formatter(FuncFormatter(words))
        axis.set_minor_formatter(NullFormatter())
    if weight is None:
        style_axes(ax, "Number of links, k", "Share with k links or more")
    else:
        style_axes(ax, f"Sum of {one_line(weight)}, s", "Share with s or more")
    add_legend(ax, legend, "lower left")
    return ChartHeader(ax).close(header)


def _as_amount(value: float, _: int) -> str:
    return amount(value)


def _as_percent(value: float, _: int) -> str:
    return f"{100 * value:g}%"
