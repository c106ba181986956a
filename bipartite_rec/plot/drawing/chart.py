"""The axes, the line styles and the legend of an ordinary chart, in type that suits the chart's size."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.colors import COLORS
from bipartite_rec.plot.drawing.canvas import axes_for, size_in_points
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED
from bipartite_rec.plot.drawing.text import MIN_FONT_POINTS, paragraph, shorten_all, show_literally, width_of

_DEFAULT_SIZE = (440.0, 310.0)
_DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2)))
# Tick labels and the legend have this share of the font size of the axis labels.
_MINOR_TEXT_SHARE = 0.9
# The width that a name in a legend is cut to lies between these two, in multiples of the font size.
_MIN_NAME_EMS = 7
_MAX_NAME_EMS = 30


def chart_axes(ax: Axes | None) -> Axes:
    """Return the caller's Axes, or else one of a chart's usual size in a new figure."""
    return axes_for(ax, _DEFAULT_SIZE)


def line_style(number: int) -> dict[str, Any]:
    """Return a color and a dash pattern for a curve, so that curves differ in black and white too."""
    return {"color": COLORS[number % len(COLORS)], "linestyle": _DASHES[number % len(_DASHES)], "lw": 1.8}


def type_size(ax: Axes) -> float:
    """Return the font size of a chart's axis labels. Its other text is a tenth smaller."""
    width, height = size_in_points(ax)
    size = min(width / 30, height / 17)
    return float(np.clip(size, MIN_FONT_POINTS / 0.85, 10))


def style_axes(ax: Axes, x_label: str, y_label: str) -> None:
    """Label the axes, in type that suits the size of `ax`, and tone down the frame and the grid."""
    size = type_size(ax)
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelsize=_MINOR_TEXT_SHARE * size, pad=2)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    width, height = size_in_points(ax)
    for axis, label, length in ((ax.xaxis, x_label, width), (ax.yaxis, y_label, height)):
        lines = paragraph(label, 1.08 * length, size, max_lines=2)
        show_literally(axis.set_label_text("\n".join(lines), fontsize=size))
        axis.get_offset_text().set_fontsize(_MINOR_TEXT_SHARE * size)
        axis.labelpad = 2.5


def add_legend(ax: Axes, entries: list[tuple[Any, str, str]], corner: str) -> None:
    """Add a legend, whose entries are each a line, its name, and a suffix such as its score.

    In little space the names are shortened, but never the suffixes.
    """
    lines, names, suffixes = zip(*entries, strict=True)
    # At a font size of 1, widths come out in multiples of the font size.
    name_ems = np.array([min(width_of(name, 1), _MAX_NAME_EMS) for name in names])
    suffix_ems = np.array([width_of(suffix, 1) for suffix in suffixes])

    width, height = size_in_points(ax)
    size_that_fits_height = height / (1.8 * len(entries) + 2)
    size_that_fits_width = width / ((name_ems + suffix_ems).max() + 5)
    size = min(_MINOR_TEXT_SHARE * type_size(ax), size_that_fits_height, size_that_fits_width)
    size = max(size, MIN_FONT_POINTS)

    max_name_ems = np.clip(width / size - 4 - suffix_ems.max(), _MIN_NAME_EMS, _MAX_NAME_EMS)
    for line, name, suffix in zip(lines, shorten_all(names, max_name_ems, 1), suffixes, strict=True):
        line.set_label(name + suffix)
    legend = ax.legend(
        list(lines),
        [line.get_label() for line in lines],
        loc=corner,  # type: ignore[call-overload]
        fontsize=size,
        labelcolor=INK,
        labelspacing=0.3,
        facecolor="white",
        edgecolor="none",
        handlelength=2.4,
    )
    for text in legend.get_texts():
        show_literally(text)
