"""Recommenders compared: by the two figures of Zhou et al. (2007), and by differences with intervals."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bipartite_rec.colors import COLORS
from bipartite_rec.display.wording import Wording, one_line, require_header
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.evaluation import Evaluation
from bipartite_rec.holdout.metrics import lower_is_better
from bipartite_rec.plot.drawing.canvas import axes_for, size_in_points
from bipartite_rec.plot.drawing.chart import (
    MINOR_TEXT_SHARE,
    ChartHeader,
    add_legend,
    axis_font_size,
    chart_axes,
    line_style,
    style_axes,
)
from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import shorten_all, show_literally

_MAX_CURVE_POINTS = 2000
_MAX_POINTS_WITH_MARKERS = 29
# By default the hitting rate is drawn until the best model reaches this rate, but within these lengths.
_DEFAULT_HITTING_RATE = 0.9
_DEFAULT_LENGTH_RANGE = (100, 1000)


class _Difference(NamedTuple):
    """A model's metric less that of the baseline, with the ends of its 95% interval."""

    model: Hashable
    value: float
    low: float
    high: float


def hitting_rate(
    evaluation: Evaluation,
    *,
    max_length: int | None = None,
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of hidden links that each model finds, against the length of its lists.

    Parameters
    ----------
    evaluation : Evaluation
        The result of `evaluate` or `cross_validate`.
    max_length : int, optional
        The longest list to show. By default it is the length at which the best model finds 90% of the hidden
        links, kept between 100 and 1,000 if the lists are that long.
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
    evaluate : Compare the accuracy of models.
    plot.ranks : Draw the positions of the hidden links.
    plot.compare : Draw the differences between models.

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
    require_evaluation(evaluation)
    header = require_header(title, caption)
    positions_by_model = _sorted_by_model(evaluation, "position")
    if max_length is None:
        max_length = _default_max_length(list(positions_by_model.values()))
    max_length = require_count("max_length", max_length)

    ax = chart_axes(ax)
    all_lengths = np.unique(np.linspace(0, max_length, _MAX_CURVE_POINTS).round())
    legend = []
    for number, (name, positions) in enumerate(positions_by_model.items()):
        lengths = all_lengths
        if _lacks_some_links(positions):
            lengths = all_lengths[all_lengths <= _last_position(positions)]
        rates = np.searchsorted(positions, lengths, side="right") / len(positions)
        (line,) = ax.plot(lengths, rates, **line_style(number))
        legend.append((line, name, ""))
    ax.set(xlim=(0, max_length), ylim=(0, min(ax.get_ylim()[1], 1.02)))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style_axes(ax, "Length of the list, L", "Hitting rate (higher is better)")
    add_legend(ax, legend, "lower right")
    return ChartHeader(ax).finish(header)


def _default_max_length(positions_of_models: list[np.ndarray]) -> int:
    # The quantile is NaN for a model that lacks some links, and such a model does not decide the length.
    quantiles = [np.quantile(positions, _DEFAULT_HITTING_RATE) for positions in positions_of_models]
    sufficient_length = np.nan_to_num(quantiles, nan=np.inf).min()
    last_position = max(_last_position(positions) for positions in positions_of_models)
    return int(min(np.clip(sufficient_length, *_DEFAULT_LENGTH_RANGE), last_position + 1))


def _last_position(positions: np.ndarray) -> float:
    return np.nanmax(positions, initial=0)


def ranks(
    evaluation: Evaluation, *, title: Wording = None, caption: Wording = None, ax: Axes | None = None
) -> Axes:
    """Draw how far down its list each model puts the hidden links.

    Each curve shows the relative positions r of all hidden links, sorted. A lower curve is a better model.
    The legend gives the mean r, which is the ranking score.

    Parameters
    ----------
    evaluation : Evaluation
        The result of `evaluate` or `cross_validate`.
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
    evaluate : Compare the accuracy of models.
    plot.hitting_rate : Draw the hits against the list length.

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
    require_evaluation(evaluation)
    header = require_header(title, caption)
    r_by_model = _sorted_by_model(evaluation, "r")
    left_out = [name for name, r in r_by_model.items() if _lacks_some_links(r)]
    if len(left_out) == len(r_by_model):
        raise DataError("Ready-made lists rank only some items, so they have no r. Draw hitting_rate.")
    text = ""
    if left_out:
        text = f"Left out, since they rank only some items: {', '.join(left_out)}."

    ax = chart_axes(ax)
    legend = []
    for number, (name, r) in enumerate(r_by_model.items()):
        if name in left_out:
            continue
        marker = "o" if len(r) <= _MAX_POINTS_WITH_MARKERS else ""
        (line,) = ax.plot(np.arange(1, len(r) + 1), r, marker=marker, **line_style(number))
        legend.append((line, name, f", mean r = {r.mean():.3f}"))
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    style_axes(ax, "Probe links, sorted by r", "Position in the list, r (lower is better)")
    add_legend(ax, legend, "upper left")
    return ChartHeader(ax).finish(header, caption=text)


def compare(
    evaluation: Evaluation,
    baseline: Hashable | None = None,
    *,
    metric: str = "ndcg@20",
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each model's difference from one model, with a 95% interval.

    Parameters
    ----------
    evaluation : Evaluation
        The result of `evaluate` or `cross_validate`.
    baseline : str, optional
        The name of the model to compare with. By default it is the best by `metric`.
    metric : str, default "ndcg@20"
        "ranking_score", or one of hitting_rate, precision, recall, ndcg, map and mrr with a list length, as
        in "recall@10".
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
    Evaluation.compare : Test whether models differ by more than luck.
    plot.tradeoff : Draw one metric against another.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> train, probe = br.split(br.datasets.southern_women(), probe=0.2)
    >>> ax = br.plot.compare(br.evaluate([br.GRM(), br.NBI()], train, probe), "GRM", metric="recall@3")
    >>> sorted(label.get_text() for label in ax.get_yticklabels())
    ['GRM', 'NBI']
    """
    require_evaluation(evaluation)
    header = require_header(title, caption)
    sign = -1 if lower_is_better(metric) else 1
    if baseline is None:
        baseline = _best_model(evaluation, metric, sign)
    table = evaluation.compare(baseline, metric)
    is_too_short = table["difference"].isna()
    others = [_Difference(*row) for row in table[~is_too_short].itertuples(name=None)]
    differences = [_Difference(baseline, 0.0, 0.0, 0.0), *others]
    differences.sort(key=lambda difference: -sign * difference.value)

    text = f"Each model minus {one_line(baseline)}, with a 95% interval, paired by user."
    if any(other.low <= 0 <= other.high for other in others if other.model != baseline):
        text += " Hollow: the interval holds 0."
    if is_too_short.any():
        names = [one_line(name) for name in table.index[is_too_short]]
        text += f" Left out, for lists that are too short: {', '.join(names)}."

    ax = axes_for(ax, (440, 115 + 24 * len(differences)))
    _draw_intervals(ax, differences, baseline)
    direction = "higher" if sign > 0 else "lower"
    _label_rows(ax, differences, f"Difference in {metric} ({direction} is better)")
    return ChartHeader(ax).finish(header, caption=text)


def _best_model(evaluation: Evaluation, metric: str, sign: int) -> Hashable:
    """Return the name of the best model. `sign` is 1 if a higher `metric` is better, and else -1."""
    for name in evaluation.table.index:
        gains = sign * evaluation.compare(name, metric)["difference"]
        # A model whose lists are too short for the metric has no differences, and cannot be the baseline.
        if gains.notna().any():
            return gains.idxmax() if gains.max() > 0 else name
    return evaluation.table.index[0]


def _draw_intervals(ax: Axes, differences: list[_Difference], baseline: Hashable) -> None:
    ax.axvline(0, color=MUTED, linewidth=0.8)
    for y, (model, value, low, high) in enumerate(differences):
        marker = "o"
        if model == baseline:
            marker = "D"
            color = face_color = INK
        elif low > 0 or high < 0:
            color = face_color = COLORS[0]
        else:
            color = MUTED
            face_color = "white"
        ax.plot([low, high], [y, y], color=color, linewidth=1.6, solid_capstyle="butt")
        ax.plot(value, y, marker, color=color, mfc=face_color, ms=4.5)


def _label_rows(ax: Axes, differences: list[_Difference], x_label: str) -> None:
    """Name the models from the top down, and style the axes."""
    width = size_in_points(ax)[0]
    names = [one_line(difference.model) for difference in differences]
    font_size = MINOR_TEXT_SHARE * axis_font_size(ax)
    ax.set_yticks(range(len(names)), shorten_all(names, 0.38 * width, font_size))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(7 if width > 280 else 4, steps=[1, 2, 5, 10]))
    style_axes(ax, x_label, "")
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    for label in ax.get_yticklabels():
        show_literally(label)


def require_evaluation(evaluation: Any) -> None:
    if not isinstance(evaluation, Evaluation):
        raise TypeError(
            f"Expected the result of evaluate(models, train, probe), not {type(evaluation).__name__}."
        )


def _sorted_by_model(evaluation: Evaluation, column: str) -> dict[str, np.ndarray]:
    """Return each model's values in a column of ``evaluation.ranks``, sorted, with any NaN last."""
    by_model = evaluation.ranks.groupby("model", sort=False, observed=True)[column]
    return {one_line(name): np.sort(values.to_numpy(float)) for name, values in by_model}


def _lacks_some_links(sorted_values: np.ndarray) -> bool:
    """Tell whether some probe link has no value, as happens where a ready-made list lacks that link."""
    return bool(np.isnan(sorted_values[-1]))
