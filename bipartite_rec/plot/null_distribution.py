"""A statistic of the data beside those of its shuffles."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bipartite_rec.chance.monte_carlo import Significance
from bipartite_rec.display.colors import COLORS, PLAIN
from bipartite_rec.display.wording import Wording, amount, capital, counted, one_line, require_header
from bipartite_rec.plot.drawing.canvas import ChartHeader, axes_for
from bipartite_rec.plot.drawing.chart import add_legend, style_axes
from bipartite_rec.plot.drawing.palette import tint

_KEPT = {"degrees": "each node's number of links", "counts": "each node's sum of weights"}


def significance(
    result: Significance, *, title: Wording = None, caption: Wording = None, ax: Axes | None = None
) -> Axes:
    """Draw a histogram of a statistic on the shuffles, and a line at its value on the data.

    Parameters
    ----------
    result
        What `bipartite_rec.significance` returned.
    title, caption, ax
        As for `projection`.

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
    header, null, observed = require_header(title, caption), result.null, result.observed
    low, high = min(null.min(), observed), max(null.max(), observed)
    span = (high - low) or abs(observed) or 1.0
    # Bars stay wide enough to see when the data lie far from the shuffles.
    width = max(np.ptp(null) / (2 + np.sqrt(len(null))), span / 70)
    start = null.min() - width / 2
    if (null % 1 == 0).all() and np.ptp(null):
        width = np.ceil(width)
        start = null.min() - 0.5
    edges = start + width * np.arange((null.max() - start) // width + 2)

    ax = axes_for(ax, (440, 290))
    counts, *_ = ax.hist(null, edges, color=tuple(tint(PLAIN, 0.6)), edgecolor="white", linewidth=0.4)
    line = ax.axvline(observed, color=COLORS[2], linewidth=2)
    ax.set(
        xlim=(min(low, edges[0]) - 0.05 * span, max(high, edges[-1]) + 0.05 * span),
        ylim=(0, 1.35 * np.max(counts)),
    )
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    style_axes(ax, capital(one_line(result.statistic)), "Number of shuffles")
    entries = [
        (line, "Observed", f": {amount(observed)}"),
        (ax.patches[-1], counted(len(null), "shuffles"), f": mean {amount(null.mean())}"),
    ]
    add_legend(ax, entries, "upper left" if observed > (low + high) / 2 else "upper right")
    reached = int((null >= observed).sum())
    figures = [f"p = {result.p_value:.2g}"] + [f"z = {result.z:z,.1f}"] * math.isfinite(result.z)
    text = f"{reached:,} of {counted(len(null), 'shuffles')} reach the observed value: "
    text += ", ".join(figure.replace(" ", "\N{NO-BREAK SPACE}") for figure in figures) + "."
    return ChartHeader(ax).close(header, "", text, f"A shuffle keeps {_KEPT[result.null_model]}.")
