"""A Matplotlib Axes used as a sheet on which positions, marks, lines and text share one unit.

A unit is about a point, and y runs down. When the Axes changes size later, everything on it scales alike,
so what was clear of its neighbors stays clear. A marker is a shape, such as a triangle, and a mark is one
drawn copy of it.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform, Transform

from bipartite_rec.display.wording import Header
from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, POINTS_PER_INCH, CanvasText, paragraph

Size = tuple[float, float]

USER_MARKER = "^"
ITEM_MARKER = "o"
# The highlighted lists after the first get these markers, which are filled in black.
SOLID_MARKERS = ("D", "s", "P")
# A marker is scaled by its factor so that it covers about as much as a disc of the same radius.
_MARKER_SCALES = {"^": 1.12, "D": 0.85, "s": 0.9}

# Text of this size is legible on any canvas.
SMALL_FONT_SIZE = 7.5
# At so many points to a unit, `SMALL_FONT_SIZE` is 6 points with a little to spare.
MIN_SCALE = 0.85
# No figure can be laid out on a smaller sheet than this.
_MIN_SHEET = (210.0, 150.0)
# In a small Axes the unit shrinks, down to `MIN_SCALE`, so that the sheet keeps this size.
_COMFORTABLE_SHEET = (440.0, 320.0)
# A narrower sheet than this is about one column of a page.
NARROW_WIDTH = 400
# A wider sheet than this gets larger fonts in its header.
_WIDE_WIDTH = 600

_MARGIN = 6.0
_NARROW_MARGIN = 2
_HEADER_GAP = 2
# Matplotlib's constrained layout keeps so many points free around an Axes.
_LAYOUT_PAD = 6.0
_MAX_CAPTION_SHARE_OF_HEIGHT = 0.4


class Box(NamedTuple):
    """A rectangle on a canvas. Since y runs down, `top` is less than `bottom`."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


def axes_for(ax: Axes | None, size: Size) -> Axes:
    """Return the caller's Axes, or else one of `size` points in a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        width = (size[0] + _LAYOUT_PAD) / POINTS_PER_INCH
        height = (size[1] + _LAYOUT_PAD) / POINTS_PER_INCH
        _, new_ax = plt.subplots(figsize=(width, height), layout="constrained")
        return new_ax
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def size_in_points(ax: Axes) -> np.ndarray:
    """Return the width and the height that `ax` has been given, in points."""
    pixels = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
    return pixels * POINTS_PER_INCH / ax.figure.dpi


def apply_layout(ax: Axes) -> None:
    """Make the figure's layout engine give `ax` its size at once, which it would do only on drawing."""
    # If `ax` is in a subfigure, the second `figure` leads to the whole one.
    figure = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def _sheet_size_in(ax: Axes, preferred: Size) -> Size:
    """Return the size in units of a sheet that fills `ax`, for a figure designed for the size `preferred`."""
    points = size_in_points(ax)
    # In a larger Axes the unit grows, so that the sheet keeps the preferred area.
    scale = max(1.0, np.sqrt(points.prod() / np.prod(preferred)))
    scale = min(scale, (points / np.minimum(_COMFORTABLE_SHEET, preferred)).min())
    scale = max(scale, MIN_SCALE)
    # In a tiny Axes, legibility has to give way.
    scale = min(scale, (points / _MIN_SHEET).min())
    width, height = points / scale
    return width, height


class Scaler(Artist):
    """An invisible artist that keeps line widths and marker sizes in step with the size of the Axes.

    Its low `zorder` makes Matplotlib draw it before everything that it resizes.
    """

    zorder = -1000

    def __init__(self, sheet: Size | None = None, scale: float = 1.0) -> None:
        """Follow a `sheet` of this size that fills the Axes. Without one, `scale` never changes."""
        super().__init__()
        self._sheet = sheet
        self._applied_scale = scale
        self._collections: list[Collection] = []

    def scale(self) -> float:
        """Return the number of points that a unit takes at present."""
        if self._sheet is None:
            return self._applied_scale
        return float((size_in_points(self.axes) / self._sheet).min())  # type: ignore[arg-type]

    def manage(self, collection: Collection) -> None:
        """Convert a collection's sizes from units to points, and do so again whenever the scale changes."""
        _resize(collection, self._applied_scale)
        self._collections.append(collection)

    def draw(self, renderer: Any) -> None:
        scale = self.scale()
        if np.isclose(scale, self._applied_scale):
            return
        for collection in self._collections:
            _resize(collection, scale / self._applied_scale)
        self._applied_scale = scale


def _resize(collection: Collection, factor: float) -> None:
    collection.set_linewidth(np.multiply(collection.get_linewidth(), factor))  # type: ignore[arg-type]
    if isinstance(collection, PathCollection):
        # Matplotlib's marker sizes are areas.
        collection.set_sizes(collection.get_sizes() * factor**2)


class _HeaderText(NamedTuple):
    """A title and a caption, broken into lines, with their font sizes."""

    title_lines: list[str]
    title_size: float
    caption_lines: list[str]
    caption_size: float

    @property
    def height(self) -> float:
        height = 0.0
        if self.title_lines:
            height += len(self.title_lines) * self.title_size * LINE_HEIGHT + _HEADER_GAP
        if self.caption_lines:
            height += len(self.caption_lines) * self.caption_size * LINE_HEIGHT + _HEADER_GAP
        return height


class Canvas:
    """A sheet of `size` units in a new figure, or a sheet in the shape of the caller's `ax`.

    Attributes
    ----------
    ax
        The Axes that the sheet fills.
    width, height
        The size of the sheet, in units.
    min_font_size
        The smallest font size, in units, that is legible on this sheet.
    """

    def __init__(self, ax: Axes | None, size: Size) -> None:
        self.ax = axes_for(ax, size)
        self.ax.xaxis.set_visible(False)
        self.ax.yaxis.set_visible(False)
        self.ax.spines[:].set_visible(False)
        if ax is not None:
            apply_layout(ax)
            size = _sheet_size_in(ax, size)
        self.width = float(size[0])
        self.height = float(size[1])
        self.ax.set(xlim=(0, self.width), ylim=(self.height, 0), aspect="equal", facecolor="white")
        self._transform: Transform = self.ax.transData
        self._scaler = Scaler(sheet=size)
        self.ax.add_artist(self._scaler).set_in_layout(False)
        # A new figure has yet to give the Axes its size, at which a unit will be a point.
        scale = 1 if ax is None else self._scaler.scale()
        self.min_font_size = SMALL_FONT_SIZE * min(MIN_SCALE / scale, 1)

    @property
    def narrow(self) -> bool:
        """Whether the sheet is about as wide as a column of a page, in which a figure must say less."""
        return self.width < NARROW_WIDTH

    def write_header(self, header: Header, title: str, caption: str, detail: str = "") -> Box:
        """Write the title and the caption, and return the space that is left under them.

        The caller's `header` takes the place of the figure's `title` and `caption`. The `detail` ends the
        caption, and is dropped if there is little space. The Axes keeps the whole caption as its label.
        """
        margin = _NARROW_MARGIN if self.narrow else _MARGIN
        text = self._lay_out_header(header, title, caption, detail, self.width - 2 * margin)
        bottom = self._write_header_text(margin, margin, text)
        return Box(margin, bottom + margin + 2, self.width - margin, self.height - margin)

    def _lay_out_header(
        self, header: Header, title: str, caption: str, detail: str, width: float
    ) -> _HeaderText:
        """Break the title and the caption into lines, and make the whole caption the label of the Axes."""
        whole_caption = re.sub(" +", " ", f"{caption} {detail}").strip()
        self.ax.set_label(header.caption or whole_caption)

        title_size, caption_size = self._header_font_sizes()
        max_lines = max(int(_MAX_CAPTION_SHARE_OF_HEIGHT * self.height / (caption_size * LINE_HEIGHT)), 3)
        if header.caption is not None:
            caption_lines = paragraph(header.caption, width, caption_size, max_lines)
        else:
            caption_lines = paragraph(whole_caption, width, caption_size, max_lines)
            if len(caption_lines) > max(max_lines // 3, 2):
                caption_lines = paragraph(caption, width, caption_size, max_lines)
            elif len(caption_lines) == 2:
                # If the caption and its detail each fit a line, the break goes between them.
                apart = paragraph(caption, width, caption_size, 2) + paragraph(detail, width, caption_size, 2)
                if len(apart) == 2:
                    caption_lines = apart

        if header.title is not None:
            title = header.title
        title_lines = paragraph(title, width, title_size, 2, bold=True)
        return _HeaderText(title_lines, title_size, caption_lines, caption_size)

    def _header_font_sizes(self) -> tuple[float, float]:
        """Return the font sizes of the title and the caption."""
        if self.width > _WIDE_WIDTH:
            return 15.0, 8.5
        if self.narrow:
            return 10.0, SMALL_FONT_SIZE
        return 12.0, SMALL_FONT_SIZE

    def _write_header_text(self, x: float, top: float, text: _HeaderText) -> float:
        """Write a header from `top` down, and return the y at which it ends."""
        y = self.text_lines(x, top, text.title_lines, text.title_size, bold=True)
        if text.title_lines:
            y += _HEADER_GAP
        return self.text_lines(x, y, text.caption_lines, text.caption_size, color=MUTED)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        *,
        bold: bool = False,
        halo: bool = False,
        **style: Any,
    ) -> None:
        """Write one line, by default to the right of `x` and centered on `y`. A `halo` is a white outline."""
        artist = CanvasText(text, size, self._scaler.scale, bold=bold, halo=halo)
        style = {"color": INK, "ha": "left", "va": "center", "zorder": 10} | style
        artist.set(position=(x, y), **style)
        self._add_artist(artist)

    def text_lines(self, x: float, top: float, lines: Sequence[str], size: float, **style: Any) -> float:
        """Write lines of text from `top` down, and return the y at which they end."""
        for number, line in enumerate(lines):
            self.text(x, top + (number + 0.5) * size * LINE_HEIGHT, line, size, **style)
        return top + len(lines) * size * LINE_HEIGHT

    def marks(
        self, xy: Any, radii: Any, colors: Any, marker: str = ITEM_MARKER, *, zorder: float = 4, **style: Any
    ) -> None:
        """Draw markers that cover about as much as discs of `radii`."""
        shape = MarkerStyle(marker)
        diameters = 2 * np.atleast_1d(radii) * _MARKER_SCALES.get(marker, 1)
        style = {"edgecolors": "white", "linewidths": 0.4} | style
        marks = PathCollection(
            [shape.get_path().transformed(shape.get_transform())],
            diameters**2,
            offsets=np.reshape(xy, (-1, 2)),
            offset_transform=self._transform,
            facecolors=colors,
            zorder=zorder,
            **style,
        )
        self._add_collection(marks)
        # Only a marker's position is in the sheet's coordinates, and not its outline.
        marks.set_transform(IdentityTransform())

    def strokes(self, paths: Any, colors: Any, widths: Any, zorder: float = 2) -> None:
        """Draw a line through each list of points in `paths`."""
        self._add_collection(LineCollection(paths, colors=colors, linewidths=widths, zorder=zorder))

    def shapes(
        self, outlines: Any, colors: Any, edge_colors: Any = "none", line_widths: Any = 0, zorder: float = 1
    ) -> None:
        """Draw filled polygons."""
        self._add_collection(
            PolyCollection(
                outlines, facecolors=colors, edgecolors=edge_colors, linewidths=line_widths, zorder=zorder
            )
        )

    def region(self, rings: Sequence[Any], color: Any) -> None:
        """Fill the area inside closed lines. A ring that runs the other way round is a hole."""
        paths = [Path(ring, closed=True) for ring in rings]
        outline = Path.make_compound_path(*paths)
        self._add_artist(PathPatch(outline, facecolor=color, edgecolor="none", zorder=0.5))

    def _add_collection(self, collection: Collection) -> None:
        self._scaler.manage(collection)
        self._use_sheet_coordinates(collection)
        self.ax.add_collection(collection, autolim=False).set_in_layout(False)

    def _add_artist(self, artist: Artist) -> None:
        self._use_sheet_coordinates(artist)
        self.ax.add_artist(artist).set_in_layout(False)

    def _use_sheet_coordinates(self, artist: Artist) -> None:
        # A chart's header lies outside its Axes, so it must not be clipped.
        is_inside_axes = self._transform is self.ax.transData
        artist.set(transform=self._transform, clip_on=is_inside_axes)


def rectangle(left: Any, top: Any, right: Any, bottom: Any) -> list[tuple[Any, Any]]:
    """Return the four corners of a rectangle, for `Canvas.shapes`."""
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def ribbon(x0: float, top0: float, x1: float, top1: float, thickness: float) -> np.ndarray:
    """Return the outline of an S-shaped band from left to right, which leaves and arrives level."""
    t = np.linspace(0, 1, 48)
    x = x0 + (x1 - x0) * t
    y = top0 + (top1 - top0) * t * t * (3 - 2 * t)
    upper_edge = np.column_stack([x, y])
    lower_edge = upper_edge[::-1] + np.array([0, thickness])
    return np.vstack([upper_edge, lower_edge])


def ribbon_ends(
    thicknesses: np.ndarray, left_bar_tops: np.ndarray, right_bar_tops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Stack the ribbons between two columns of bars, and return the tops of their left and right ends.

    `thicknesses` and both results have a row for each bar on the left, and a column for each on the right.
    """
    left_tops = left_bar_tops[:, None] + thicknesses.cumsum(axis=1) - thicknesses
    right_tops = right_bar_tops + thicknesses.cumsum(axis=0) - thicknesses
    return left_tops, right_tops
