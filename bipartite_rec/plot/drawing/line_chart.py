"""The plain axes and legend of a line chart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bipartite_rec.plot.drawing.canvas import axes_for, points_of
from bipartite_rec.plot.drawing.palette import COLORS, FAINT, INK, MUTED
from bipartite_rec.plot.drawing.text import literal, shorten, width_of

_SIZE = (440.0, 310.0)
_DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2)))


def chart_axes(ax: Axes | None) -> Axes:
    return axes_for(ax, _SIZE)


def line_style(number: int) -> dict[str, Any]:
    """A color and a dash, so that curves differ in black and white too."""
    return {"color": COLORS[number % len(COLORS)], "linestyle": _DASHES[number % len(_DASHES)], "lw": 1.8}


def finish(ax: Axes, x: str, y: str, legend: list[tuple[Any, str, str]], corner: str) -> Axes:
    """Name the axes and add a legend of (line, name, figures), in type that suits the size of `ax`."""
    width, height = points_of(ax)
    size = float(np.clip(min(width / 30, height / 17), 5, 10))
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelsize=0.9 * size)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    literal(ax.set_xlabel(x, fontsize=size))
    literal(ax.set_ylabel(y, fontsize=size))
    for line, name, figures in legend:
        line.set_label(shorten(name, 30, 1) + figures)
    widest = max(width_of(line.get_label(), 1) for line, _, _ in legend)
    size = min(0.9 * size, height / (1.8 * len(legend) + 2), width / (widest + 5))
    box = ax.legend(
        [line for line, _, _ in legend],
        [line.get_label() for line, _, _ in legend],
        loc=corner,  # type: ignore[call-overload]
        fontsize=size,
        labelcolor=INK,
        facecolor="white",
        edgecolor="none",
        handlelength=2.6,
    )
    for text in box.get_texts():
        literal(text)
    return ax
