"""A statistic's value on the data, beside a histogram of its values on shuffles of the data."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bipartite_rec.chance.monte_carlo import Significance
from bipartite_rec.colors import COLORS, PLAIN
from bipartite_rec.display.wording import Wording, amount, capital, one_line, require_header
from bipartite_rec.plot.drawing.canvas import axes_for
from bipartite_rec.plot.drawing.chart import ChartHeader, add_legend, style_axes
from bipartite_rec.plot.drawing.palette import tint
from bipartite_rec.plurals import counted

_KEPT_BY_NULL_MODEL = {"degrees": "each node's number of links", "counts": "each node's sum of weights"}
_COMPARISON_BY_ALTERNATIVE = {
    "greater": "reach the observed value: p",
    "less": "are as low as the observed value: p",
    "two-sided": "are as far out on the same side as the observed value: two-sided p",
}
# This keeps the bars wide enough to see when the observed value lies far from the shuffles.
_MAX_BARS_ACROSS = 70


def significance(
    result: Significance, *, title: Wording = None, caption: Wording = None, ax: Axes | None = None
) -> Axes:
    """Draw a statistic of the data as a line, beside a histogram of its values on shuffled graphs.

    Parameters
    ----------
    result : Significance
        The result of `bipartite_rec.significance`.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none. ``ax.get_label()`` returns the caption.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The finished figure. Save it with ``ax.figure.savefig("figure.pdf")``.

    See Also
    --------
    significance : Test a statistic against shuffled graphs.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> result = br.significance(br.datasets.southern_women(), "nestedness", samples=19)
    >>> ax = br.plot.significance(result)
    >>> int(sum(bar.get_height() for bar in ax.containers[0]))
    19
    """
    if not isinstance(result, Significance):
        raise TypeError(f"Expected the result of significance(G), not {type(result).__name__}.")
    header = require_header(title, caption)
    ax = axes_for(ax, (440, 290))
    _draw_histogram(ax, result)
    detail = f"A shuffle keeps {_KEPT_BY_NULL_MODEL[result.null_model]}."
    return ChartHeader(ax).finish(header, "", _caption(result), detail)


def _caption(result: Significance) -> str:
    shuffles = counted(len(result.null), "shuffles")
    equals = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
    comparison = _COMPARISON_BY_ALTERNATIVE[result.alternative]
    text = f"{result.extreme_shuffles:,} of {shuffles} {comparison}{equals}{result.p_value:.2g}"
    if math.isfinite(result.z):
        text += f", z{equals}{result.z:z,.1f}"
    if result.is_lower_than_chance:
        text += ". The data is lower than chance"
    return text + "."


def _draw_histogram(ax: Axes, result: Significance) -> None:
    null = result.null
    observed = result.observed
    low = min(null.min(), observed)
    high = max(null.max(), observed)
    span = (high - low) or abs(observed) or 1.0
    edges = _bin_edges(null, span)
    counts, *_ = ax.hist(
        null, edges.tolist(), color=tuple(tint(PLAIN, 0.6)), edgecolor="white", linewidth=0.4
    )
    line = ax.axvline(observed, color=COLORS[2], linewidth=2)

    left = min(low, edges[0]) - 0.05 * span
    right = max(high, edges[-1]) + 0.05 * span
    ax.set(xlim=(left, right), ylim=(0, 1.35 * np.max(counts)))
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    style_axes(ax, capital(one_line(result.statistic)), "Number of shuffles")
    legend = [
        (line, "Observed", f": {amount(observed)}"),
        (ax.patches[-1], counted(len(null), "shuffles"), f": mean {amount(null.mean())}"),
    ]
    line_is_on_right = observed > (low + high) / 2
    add_legend(ax, legend, "upper left" if line_is_on_right else "upper right")


def _bin_edges(null: np.ndarray, span: float) -> np.ndarray:
    """Return the edges of the bars on an axis of length `span`. For whole numbers, they lie between those."""
    width = max(np.ptp(null) / (2 + np.sqrt(len(null))), span / _MAX_BARS_ACROSS)
    start = null.min() - width / 2
    are_whole_numbers = (null % 1 == 0).all()
    if are_whole_numbers and np.ptp(null) > 0:
        width = np.ceil(width)
        start = null.min() - 0.5
    n_edges = (null.max() - start) // width + 2
    return start + width * np.arange(n_edges)
