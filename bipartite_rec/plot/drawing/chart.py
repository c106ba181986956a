"""The plain axes and legend of a chart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.display.colors import COLORS
from bipartite_rec.plot.drawing.canvas import axes_for, points_of
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED
from bipartite_rec.plot.drawing.text import SMALLEST_POINTS, literal, paragraph, shorten_all, width_of

_SIZE = (440.0, 310.0)
_DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2)))


def chart_axes(ax: Axes | None) -> Axes:
    return axes_for(ax, _SIZE)


def line_style(number: int) -> dict[str, Any]:
    """A color and a dash, so that curves differ in black and white too."""
    return {"color": COLORS[number % len(COLORS)], "linestyle": _DASHES[number % len(_DASHES)], "lw": 1.8}


def type_size(ax: Axes) -> float:
    """The size of a chart's axis labels. Its other text is a tenth smaller."""
    width, height = points_of(ax)
    return float(np.clip(min(width / 30, height / 17), SMALLEST_POINTS / 0.85, 10))


def style_axes(ax: Axes, x: str, y: str) -> None:
    """Name the axes, in type that suits the size of `ax`, and quiet the frame."""
    size = type_size(ax)
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelsize=0.9 * size, pad=2)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    for axis, text, room in zip((ax.xaxis, ax.yaxis), (x, y), points_of(ax), strict=True):
        literal(axis.set_label_text("\n".join(paragraph(text, 1.08 * room, size, 2)), fontsize=size))
        axis.get_offset_text().set_fontsize(0.9 * size)
        axis.labelpad = 2.5


def add_legend(ax: Axes, entries: list[tuple[Any, str, str]], corner: str) -> None:
    """Add a legend of (line, name, figures). In little room it is the names that give way."""
    width, height = points_of(ax)
    widest = max(min(width_of(name, 1), 30) + width_of(figures, 1) for _, name, figures in entries)
    size = max(
        min(0.9 * type_size(ax), height / (1.8 * len(entries) + 2), width / (widest + 5)), SMALLEST_POINTS
    )
    room = np.clip(width / size - 4 - max(width_of(figures, 1) for _, _, figures in entries), 7, 30)
    for (line, _, figures), name in zip(entries, shorten_all([e[1] for e in entries], room, 1), strict=True):
        line.set_label(name + figures)
    box = ax.legend(
        [line for line, _, _ in entries],
        [line.get_label() for line, _, _ in entries],
        loc=corner,  # type: ignore[call-overload]
        fontsize=size,
        labelcolor=INK,
        labelspacing=0.3,
        facecolor="white",
        edgecolor="none",
        handlelength=2.4,
    )
    for text in box.get_texts():
        literal(text)
