"""The two figures by which Zhou et al. (2007) compare recommenders."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bipartite_rec.errors import require_count
from bipartite_rec.evaluation import Evaluation
from bipartite_rec.plot.drawing.line_chart import chart_axes, finish, line_style
from bipartite_rec.plot.drawing.wording import one_line

_MOST_POINTS = 2000


def hitting_rate(evaluation: Evaluation, *, max_length: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw each model's hitting rate, the share of probe links in the top L, against the list length L.

    Parameters
    ----------
    evaluation
        What `evaluate` returned.
    max_length
        The longest list; by default the one with which the best model finds nine in ten probe links,
        from 100 to 1,000 if the lists are that long.
    ax
        Where to draw; by default in a new figure.

    References
    ----------
    T. Zhou, J. Ren, M. Medo and Y.-C. Zhang (2007). Bipartite network projection and personal
    recommendation. Physical Review E 76, 046115.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> ax = br.plot.hitting_rate(br.evaluate([br.GRM(), br.NBI()], train, probe))
    >>> len(ax.lines)
    2
    """
    positions = _sorted_by_model(evaluation, "position")
    if max_length is None:
        enough = np.clip(min(np.quantile(own, 0.9) for own in positions.values()), 100, 1000)
        max_length = int(min(enough, max(own[-1] for own in positions.values()) + 1))
    longest = require_count("max_length", max_length)
    lengths = np.unique(np.linspace(0, longest, _MOST_POINTS).round())
    ax = chart_axes(ax)
    legend = []
    for number, (name, own) in enumerate(positions.items()):
        (line,) = ax.plot(
            lengths, np.searchsorted(own, lengths, side="right") / len(own), **line_style(number)
        )
        legend.append((line, name, ""))
    ax.set(xlim=(0, longest), ylim=(0, min(ax.get_ylim()[1], 1.02)))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return finish(ax, "Length of the list, L", "Hitting rate (higher is better)", legend, "lower right")


def ranks(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw each probe link's relative position r, sorted, with each model's mean in the legend.

    The lower a curve, the better the model: the mean r is its ranking score.

    Parameters
    ----------
    evaluation
        What `evaluate` returned.
    ax
        Where to draw; by default in a new figure.

    References
    ----------
    T. Zhou, J. Ren, M. Medo and Y.-C. Zhang (2007). Bipartite network projection and personal
    recommendation. Physical Review E 76, 046115.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> ax = br.plot.ranks(br.evaluate([br.NBI()], train, probe))
    >>> ax.get_legend().get_texts()[0].get_text()
    'NBI, mean r = 0...'
    """
    shares = _sorted_by_model(evaluation, "r")
    ax = chart_axes(ax)
    legend = []
    for number, (name, r) in enumerate(shares.items()):
        (line,) = ax.plot(
            np.arange(1, len(r) + 1), r, marker="o" if len(r) < 30 else "", **line_style(number)
        )
        legend.append((line, name, f", mean r = {r.mean():.3f}"))
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return finish(
        ax, "Probe links, sorted by r", "Position in the list, r (lower is better)", legend, "upper left"
    )


def _sorted_by_model(evaluation: Any, column: str) -> dict[str, np.ndarray]:
    if not isinstance(evaluation, Evaluation):
        raise TypeError(
            f"Expected the result of evaluate(models, train, probe), not {type(evaluation).__name__}."
        )
    models = evaluation.ranks.groupby("model", sort=False, observed=True)[column]
    return {one_line(name): np.sort(own.to_numpy()) for name, own in models}
