"""Two metrics of some models against each other, such as accuracy against diversity."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.wording import Wording, capital, one_line, require_header
from bipartite_rec.errors import require_choice
from bipartite_rec.evaluation import Evaluation
from bipartite_rec.plot.accuracy import require_evaluation
from bipartite_rec.plot.drawing.chart import (
    MINOR_TEXT_SHARE,
    ChartHeader,
    add_legend,
    axis_font_size,
    chart_axes,
    line_style,
    style_axes,
)
from bipartite_rec.plot.drawing.palette import MUTED
from bipartite_rec.plot.drawing.text import show_literally, width_of, with_background

# A label goes above its point, or else to the right, below, or to the left.
_LABEL_DIRECTIONS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
_POSITIONS_PER_SEGMENT = 50
_MARKERS = "osD^vP"


def tradeoff(
    result: Evaluation,
    x: str = "diversity@20",
    y: str = "ndcg@20",
    *,
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw two metrics against each other, such as accuracy against diversity.

    Each model is a point. A line joins the models of one class, in their order.

    Parameters
    ----------
    result : Evaluation
        The result of `evaluate` or `cross_validate`.
    x : str, default "diversity@20"
        The column of its table for the horizontal axis.
    y : str, default "ndcg@20"
        The column of its table for the vertical axis.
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
    cross_validate : Compare models on several splits.
    Hybrid : Trade accuracy for less popular items.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> models = [br.Hybrid(lam) for lam in (0, 0.5, 1)]
    >>> result = br.cross_validate(models, br.datasets.southern_women(), at=3)
    >>> len(br.plot.tradeoff(result, "diversity@3", "ndcg@3").lines[0].get_xdata())
    3
    """
    require_evaluation(result)
    header = require_header(title, caption)
    require_choice("x", x, list(result.table))
    require_choice("y", y, list(result.table))
    points = result.table[[x, y]].to_numpy()
    names = [_class_and_arguments(name) for name in result.table.index]

    ax = chart_axes(ax)
    legend = []
    for number, model_class in enumerate(dict.fromkeys(model_class for model_class, _ in names)):
        of_class = points[[other == model_class for other, _ in names]]
        marker = _MARKERS[number % len(_MARKERS)]
        (line,) = ax.plot(*of_class.T, marker=marker, markersize=5, **line_style(number))
        if len(of_class) == 1:
            line.set_linestyle("none")
        legend.append((line, model_class, ""))
    ax.margins(0.12)
    style_axes(ax, _axis_label(x), _axis_label(y))
    add_legend(ax, legend, "best")
    ChartHeader(ax).finish(header)
    _write_arguments(ax, points, [arguments for _, arguments in names])
    return ax


def _class_and_arguments(name: Hashable) -> tuple[str, str]:
    """Split a name such as "Hybrid(lam=0.3)"."""
    model_class, _, arguments = one_line(name).partition("(")
    return model_class, arguments.removesuffix(")")


def _axis_label(metric: str) -> str:
    return capital(metric.replace("ndcg", "NDCG").replace("_", " ").replace("@", " at "))


def _write_arguments(ax: Axes, points: np.ndarray, texts: list[str]) -> None:
    """Write each model's arguments beside its point, on the first side that is free of curves and texts."""
    size = MINOR_TEXT_SHARE**2 * axis_font_size(ax)
    # Each row is the center, half the width and half the height of something on the chart, in points.
    taken = [(*position, 1, 1) for position in _positions_on_curves(ax)]
    for point, position, text in zip(points, _in_points(ax, points), texts, strict=True):
        if not text:
            continue
        half_size = np.array([width_of(text, size), size]) / 2
        for direction in _LABEL_DIRECTIONS:
            offset = direction * (half_size + size / 2)
            boxes = np.array(taken)
            gaps = np.abs(boxes[:, :2] - position - offset) - boxes[:, 2:] - half_size
            if (gaps < 0).all(axis=1).any():
                continue
            taken.append((*(position + offset), *half_size))
            style = {"size": size, "color": MUTED, "ha": "center", "va": "center"}
            label = ax.annotate(text, tuple(point), tuple(offset), textcoords="offset points", **style)  # type: ignore[arg-type]
            show_literally(label)
            with_background(label).set_in_layout(False)
            break


def _positions_on_curves(ax: Axes) -> np.ndarray:
    """Return positions that lie close together along every curve, its ends included."""
    positions = []
    for line in ax.lines:
        corners = _in_points(ax, np.asarray(line.get_xydata()))
        positions.append(corners)
        positions.append(np.linspace(corners[:-1], corners[1:], _POSITIONS_PER_SEGMENT).reshape(-1, 2))
    return np.vstack(positions)


def _in_points(ax: Axes, coordinates: np.ndarray) -> np.ndarray:
    return ax.transData.transform(coordinates) * 72 / ax.figure.dpi
