"""Recommenders compared: by the two figures of Zhou et al. (2007), and by differences with intervals."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bipartite_rec.display.colors import COLORS
from bipartite_rec.display.wording import Wording, one_line, require_header
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.evaluation import Evaluation
from bipartite_rec.holdout.metrics import lower_is_better
from bipartite_rec.plot.drawing.canvas import ChartHeader, axes_for, points_of
from bipartite_rec.plot.drawing.chart import add_legend, chart_axes, line_style, style_axes, type_size
from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import literal, shorten_all

_MOST_POINTS = 2000


def hitting_rate(
    evaluation: Evaluation,
    *,
    max_length: int | None = None,
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each model's hitting rate, the share of probe links in the top L, against the list length L.

    Parameters
    ----------
    evaluation
        What `evaluate` returned.
    max_length
        The longest list; by default the one with which the best model finds nine in ten probe links,
        from 100 to 1,000 if the lists are that long.
    title, caption, ax
        As for `projection`.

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
    positions, header = _sorted_by_model(evaluation, "position"), require_header(title, caption)
    # A ready-made list has no position, NaN, for a link that it lacks.
    ends = {name: np.nanmax(own, initial=0) for name, own in positions.items()}
    if max_length is None:
        enough = min(np.nan_to_num(np.quantile(own, 0.9), nan=np.inf) for own in positions.values())
        max_length = int(min(np.clip(enough, 100, 1000), max(ends.values()) + 1))
    longest = require_count("max_length", max_length)
    lengths = np.unique(np.linspace(0, longest, _MOST_POINTS).round())
    ax = chart_axes(ax)
    legend = []
    for number, (name, own) in enumerate(positions.items()):
        known = lengths[lengths <= ends[name]] if np.isnan(own[-1]) else lengths
        (line,) = ax.plot(known, np.searchsorted(own, known, side="right") / len(own), **line_style(number))
        legend.append((line, name, ""))
    ax.set(xlim=(0, longest), ylim=(0, min(ax.get_ylim()[1], 1.02)))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style_axes(ax, "Length of the list, L", "Hitting rate (higher is better)")
    add_legend(ax, legend, "lower right")
    return ChartHeader(ax).close(header)


def ranks(
    evaluation: Evaluation, *, title: Wording = None, caption: Wording = None, ax: Axes | None = None
) -> Axes:
    """Draw each probe link's relative position r, sorted, with each model's mean in the legend.

    The lower a curve, the better the model: the mean r is its ranking score.

    Parameters
    ----------
    evaluation
        What `evaluate` returned.
    title, caption, ax
        As for `projection`.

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
    shares, header = _sorted_by_model(evaluation, "r"), require_header(title, caption)
    if len(partial := [name for name, r in shares.items() if np.isnan(r[-1])]) == len(shares):
        raise DataError("Ready-made lists rank only some items, so they have no r. Draw hitting_rate.")
    ax = chart_axes(ax)
    legend = []
    for number, (name, r) in enumerate(shares.items()):
        if name in partial:
            continue
        (line,) = ax.plot(
            np.arange(1, len(r) + 1), r, marker="o" if len(r) < 30 else "", **line_style(number)
        )
        legend.append((line, name, f", mean r = {r.mean():.3f}"))
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    style_axes(ax, "Probe links, sorted by r", "Position in the list, r (lower is better)")
    add_legend(ax, legend, "upper left")
    left_out = f"Left out, since they rank only some items: {', '.join(partial)}." if partial else ""
    return ChartHeader(ax).close(header, caption=left_out)


def compare(
    evaluation: Evaluation,
    baseline: Hashable | None = None,
    *,
    metric: str = "ndcg@20",
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how far each model is from `baseline`, with the 95% intervals of ``evaluation.compare``.

    Parameters
    ----------
    evaluation
        What `evaluate` returned.
    baseline
        A model's name in the table; by default the best by `metric`.
    metric
        "ranking_score", or hitting_rate, precision, recall, ndcg, map or mrr at any length.
    title, caption, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> ax = br.plot.compare(br.evaluate([br.GRM(), br.NBI()], train, probe), "GRM", metric="recall@3")
    >>> sorted(label.get_text() for label in ax.get_yticklabels())
    ['GRM', 'NBI']
    """
    _require_evaluation(evaluation)
    header, sign = require_header(title, caption), -1 if lower_is_better(metric) else 1
    if baseline is None:
        # Lists that are too short for the metric are no baseline.
        tried = (
            (name, sign * evaluation.compare(name, metric)["difference"]) for name in evaluation.table.index
        )
        baseline, gains = next(
            (own for own in tried if own[1].notna().any()), (evaluation.table.index[0], None)
        )
        baseline = gains.idxmax() if gains is not None and gains.max() > 0 else baseline
    table = evaluation.compare(baseline, metric)
    rows = [(baseline, 0.0, 0.0, 0.0), *table.dropna(subset="difference").itertuples(name=None)]
    rows.sort(key=lambda row: -sign * row[1])

    ax = axes_for(ax, (440, 115 + 24 * len(rows)))
    ax.axvline(0, color=MUTED, linewidth=0.8)
    for place, (name, difference, low, high) in enumerate(rows):
        clear = low > 0 or high < 0
        color = INK if name == baseline else COLORS[0] if clear else MUTED
        ax.plot([low, high], [place, place], color=color, linewidth=1.6, solid_capstyle="butt")
        face = color if clear or name == baseline else "white"
        ax.plot(difference, place, "D" if name == baseline else "o", color=color, mfc=face, ms=4.5)
    size = 0.9 * type_size(ax)
    names = shorten_all([one_line(row[0]) for row in rows], 0.38 * points_of(ax)[0], size)
    ax.set_yticks(range(len(rows)), names)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(7 if points_of(ax)[0] > 280 else 4, steps=[1, 2, 5, 10]))
    style_axes(ax, f"Difference in {metric} ({'higher' if sign > 0 else 'lower'} is better)", "")
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    for label in ax.get_yticklabels():
        literal(label)
    text = f"Each model less {one_line(baseline)}, with a 95% interval, paired by user."
    text += " Hollow: the interval holds 0." * any(
        row[2] <= 0 <= row[3] for row in rows if row[0] != baseline
    )
    if short := [one_line(name) for name in table.index[table["difference"].isna()]]:
        text += f" Left out, for lists that are too short: {', '.join(short)}."
    return ChartHeader(ax).close(header, caption=text)


def _require_evaluation(evaluation: Any) -> None:
    if not isinstance(evaluation, Evaluation):
        raise TypeError(
            f"Expected the result of evaluate(models, train, probe), not {type(evaluation).__name__}."
        )


def _sorted_by_model(evaluation: Evaluation, column: str) -> dict[str, np.ndarray]:
    _require_evaluation(evaluation)
    models = evaluation.ranks.groupby("model", sort=False, observed=True)[column]
    return {one_line(name): np.sort(own.to_numpy(float)) for name, own in models}
