"""The axes, line styles, legend and header of an ordinary chart, in font sizes that suit the chart's size."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, ScaledTranslation

from bipartite_rec.colors import COLORS
from bipartite_rec.display.wording import Header
from bipartite_rec.plot.drawing.canvas import (
    MIN_SCALE,
    Box,
    Canvas,
    Scaler,
    apply_layout,
    axes_for,
    size_in_points,
)
from bipartite_rec.plot.drawing.palette import FAINT, INK, MUTED
from bipartite_rec.plot.drawing.text import (
    MIN_FONT_POINTS,
    POINTS_PER_INCH,
    paragraph,
    shorten_all,
    show_literally,
    width_of,
)

_DEFAULT_SIZE = (440.0, 310.0)
_DASHES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)), (0, (1, 1.2)))
# Tick labels and the legend have this share of the font size of the axis labels.
MINOR_TEXT_SHARE = 0.9
# The width that a name in a legend is cut to lies between these two, in multiples of the font size.
_MIN_NAME_EMS = 7
_MAX_NAME_EMS = 30
# A chart that is fewer points wide than this gets a header at `MIN_SCALE`.
_SMALL_CHART_WIDTH = 330
_GAP_ABOVE_CHART = 4.0


def chart_axes(ax: Axes | None) -> Axes:
    """Return the caller's Axes, or else one of a chart's usual size in a new figure."""
    return axes_for(ax, _DEFAULT_SIZE)


def line_style(number: int) -> dict[str, Any]:
    """Return a color and a dash pattern for a curve, so that curves differ in black and white too."""
    return {"color": COLORS[number % len(COLORS)], "linestyle": _DASHES[number % len(_DASHES)], "lw": 1.8}


def axis_font_size(ax: Axes) -> float:
    """Return the font size of a chart's axis labels. Its other text has `MINOR_TEXT_SHARE` of it."""
    width, height = size_in_points(ax)
    size = min(width / 30, height / 17)
    return float(np.clip(size, MIN_FONT_POINTS / 0.85, 10))


def style_axes(ax: Axes, x_label: str, y_label: str) -> None:
    """Label the axes, in a font size that suits the size of `ax`, and tone down the frame and the grid."""
    size = axis_font_size(ax)
    ax.set_facecolor("white")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelsize=MINOR_TEXT_SHARE * size, pad=2)
    ax.grid(color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    width, height = size_in_points(ax)
    for axis, label, length in ((ax.xaxis, x_label, width), (ax.yaxis, y_label, height)):
        lines = paragraph(label, 1.08 * length, size, max_lines=2)
        show_literally(axis.set_label_text("\n".join(lines), fontsize=size))
        axis.get_offset_text().set_fontsize(MINOR_TEXT_SHARE * size)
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
    size = min(MINOR_TEXT_SHARE * axis_font_size(ax), size_that_fits_height, size_that_fits_width)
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


class ChartHeader(Canvas):
    """The strip above a chart, for its header and keys. Nothing on it scales, and y is 0 at the chart's top.

    Attributes
    ----------
    unit
        The number of points that a unit takes.
    box
        The space that is still free. Whoever draws a key at its bottom replaces it by what is left.
    """

    def __init__(self, ax: Axes) -> None:
        # `Canvas.__init__` is not called, since it would hide the chart's axes and reset their limits.
        apply_layout(ax)
        self.ax = ax
        width, height = size_in_points(ax)
        self.unit = MIN_SCALE if width < _SMALL_CHART_WIDTH else 1.0
        self.width = float(width / self.unit)
        self.height = float(height / self.unit)
        to_inches = Affine2D().scale(self.unit / POINTS_PER_INCH, -self.unit / POINTS_PER_INCH)
        from_top_left = ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
        self._transform = to_inches + ax.figure.dpi_scale_trans + from_top_left
        self._scaler = Scaler(scale=self.unit)
        self.box = Box(0, -self.height, self.width, -_GAP_ABOVE_CHART)

    def finish(self, header: Header, title: str = "", caption: str = "", detail: str = "") -> Axes:
        """Write the header above any keys, make space for both in the figure, and return the Axes."""
        text = self._lay_out_header(header, title, caption, detail, self.width)
        top = self.box.bottom - text.height
        self._write_header_text(0, top, text)
        is_empty = top == -_GAP_ABOVE_CHART
        if not is_empty:
            self._reserve_up_to(top)
        return self.ax

    def _reserve_up_to(self, top: float) -> None:
        """Keep the strip between the chart and `top` inside the figure."""
        # A layout engine leaves space for this invisible rectangle.
        spacer = Rectangle((0, top), 1, -top, fill=False, linewidth=0)
        self._add_artist(spacer)
        spacer.set_in_layout(True)
        if not self.ax.figure.figure.get_layout_engine():
            left, bottom, width, height = self.ax.get_position().bounds
            share_kept = max(1 + (top + 12) / self.height, 0.3)
            self.ax.set_position((left, bottom, width, height * share_kept))
            # `set_position` takes an Axes out of the layout.
            self.ax.set_in_layout(True)
