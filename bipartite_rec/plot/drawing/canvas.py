"""An Axes as a sheet on which positions, marks, lines and text share one unit, with y running down.

A unit is about a point. When the Axes changes size later, everything on it scales alike, so what
was clear of its neighbors stays clear.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform, ScaledTranslation, Transform

from bipartite_rec.display.wording import Header
from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import LINE, Label, paragraph

Size = tuple[float, float]

USER_MARK, ITEM_MARK = "^", "o"
SOLID_MARKS = ("D", "s", "P")  # black, for the highlighted lists after the first
MARGIN = 6.0
SMALL_TYPE = 7.5  # legible on any canvas
_LEAST_SCALE = 0.85  # points a unit, at which that is 6 points with a little to spare
_SMALLEST = (210.0, 150.0)  # units: no figure can be laid out in less
_ROOMY = (440.0, 320.0)
_CLEARANCE = 4.0  # between a chart and its header
_LAYOUT_PAD = 6.0  # what constrained layout keeps around an Axes


class Box(NamedTuple):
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
    """The caller's Axes, or one in a new figure of `size` points."""
    if ax is None:
        import matplotlib.pyplot as plt

        inches = (size[0] + _LAYOUT_PAD) / 72, (size[1] + _LAYOUT_PAD) / 72
        return plt.subplots(figsize=inches, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def points_of(ax: Axes) -> np.ndarray:
    """The width and height that `ax` has been given, in points."""
    return np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size) * 72 / ax.figure.dpi


def settle(ax: Axes) -> None:
    """Let the figure's layout engine give `ax` its size now, which it would do only on drawing."""
    whole = ax.figure.figure  # also from inside a subfigure
    if engine := whole.get_layout_engine():
        engine.execute(whole)


class _Scaler(Artist):
    """Drawn first, it brings line widths and marker sizes in step with the size of the Axes."""

    zorder = -1000

    def __init__(self, size: Size | float) -> None:
        """`size` is that of the sheet that fills the Axes, or else a fixed scale."""
        super().__init__()
        self._size, self._applied = size, size if isinstance(size, float) else 1.0
        self._collections: list[Collection] = []

    def scale(self) -> float:
        """The points that a unit takes."""
        if isinstance(self._size, float):
            return self._size
        return float((points_of(self.axes) / self._size).min())  # type: ignore[arg-type]

    def follow(self, collection: Collection) -> None:
        self._resize(collection, self._applied)
        self._collections.append(collection)

    def draw(self, renderer: Any) -> None:
        if not np.isclose(scale := self.scale(), self._applied):
            for collection in self._collections:
                self._resize(collection, scale / self._applied)
            self._applied = scale

    @staticmethod
    def _resize(collection: Collection, factor: float) -> None:
        collection.set_linewidth(np.multiply(collection.get_linewidth(), factor))  # type: ignore[arg-type]
        if isinstance(collection, PathCollection):
            collection.set_sizes(collection.get_sizes() * factor**2)


class Canvas:
    """A sheet of `size` units in a new figure, or one in the shape of `ax`."""

    def __init__(self, ax: Axes | None, size: Size) -> None:
        self.ax = axes_for(ax, size)
        self.ax.xaxis.set_visible(False)
        self.ax.yaxis.set_visible(False)
        self.ax.spines[:].set_visible(False)
        if ax is not None:
            settle(ax)
            points = points_of(ax)
            enlarged = max(1.0, np.sqrt(points.prod() / np.prod(size)))
            legible = max(min(enlarged, *(points / np.minimum(_ROOMY, size))), _LEAST_SCALE)
            size = tuple(points / min(legible, *(points / _SMALLEST)))
        self.width, self.height = map(float, size)
        self.ax.set(xlim=(0, self.width), ylim=(self.height, 0), aspect="equal", facecolor="white")
        self._transform: Transform = self.ax.transData
        self._scaler = _Scaler(size)
        self.ax.add_artist(self._scaler).set_in_layout(False)
        # A new figure has yet to give the Axes its size, at which a unit is a point.
        self.smallest_type = SMALL_TYPE * min(_LEAST_SCALE / (1 if ax is None else self._scaler.scale()), 1)

    @property
    def narrow(self) -> bool:
        """Whether this is about a column of a page, in which a figure must say less."""
        return self.width < 400

    def header(self, header: Header, title: str, caption: str, detail: str = "") -> Box:
        """Write the caller's title and caption or else these, and return the room under them.

        The `detail` of a caption is dropped in little room. The Axes keeps the whole as its label.
        """
        margin = 2 if self.narrow else MARGIN
        y = self._write_header(margin, margin, self._header_lines(header, title, caption, detail, margin))
        return Box(margin, y + margin + 2, self.width - margin, self.height - margin)

    def _header_lines(
        self, header: Header, title: str, caption: str, detail: str, margin: float
    ) -> list[tuple[list[str], float]]:
        room = self.width - 2 * margin
        large, small = (15.0, 8.5) if self.width > 600 else (10.0 if self.narrow else 12.0, SMALL_TYPE)
        whole = header.caption or re.sub(" +", " ", f"{caption} {detail}").strip()
        self.ax.set_label(whole)
        most = max(int(0.4 * self.height / (small * LINE)), 3)
        lines = paragraph(whole if header.caption is None else header.caption, room, small, most)
        if header.caption is None and len(lines) > max(most // 3, 2):
            lines = paragraph(caption, room, small, most)
        elif header.caption is None and len(lines) == 2:
            apart = paragraph(caption, room, small, 2) + paragraph(detail, room, small, 2)
            lines = apart if len(apart) == 2 else lines
        heading = paragraph(title if header.title is None else header.title, room, large, 2, bold=True)
        return [(heading, large), (lines, small)]

    def _write_header(self, x: float, y: float, blocks: list[tuple[list[str], float]]) -> float:
        y = self.lines(x, y, *blocks[0], bold=True) + 2 * bool(blocks[0][0])
        return self.lines(x, y, *blocks[1], color=MUTED)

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
        """Write one line, by default to the right of x and centered on y."""
        label = Label(0, 0, text, size, bold, halo, self._scaler.scale)
        label.set(position=(x, y), **{"color": INK, "ha": "left", "va": "center", "zorder": 10} | style)
        self._add(label)

    def lines(self, x: float, top: float, lines: Sequence[str], size: float, **style: Any) -> float:
        """Write lines from `top` down, and return where they end."""
        for number, line in enumerate(lines):
            self.text(x, top + (number + 0.5) * size * LINE, line, size, **style)
        return top + len(lines) * size * LINE

    def marks(
        self, xy: Any, radii: Any, colors: Any, marker: str = ITEM_MARK, *, zorder: float = 4, **style: Any
    ) -> None:
        """Draw markers that cover about as much as discs of `radii`."""
        shape = MarkerStyle(marker)
        sizes = (2 * np.atleast_1d(radii) * {"^": 1.12, "D": 0.85, "s": 0.9}.get(marker, 1)) ** 2
        marks = PathCollection(
            [shape.get_path().transformed(shape.get_transform())],
            sizes,
            offsets=np.reshape(xy, (-1, 2)),
            offset_transform=self._transform,
            facecolors=colors,
            zorder=zorder,
            **{"edgecolors": "white", "linewidths": 0.4} | style,
        )
        self._collect(marks)
        marks.set_transform(IdentityTransform())

    def strokes(self, paths: Any, colors: Any, widths: Any, zorder: float = 2) -> None:
        """Draw lines through lists of points."""
        self._collect(LineCollection(paths, colors=colors, linewidths=widths, zorder=zorder))

    def shapes(
        self, outlines: Any, colors: Any, edges: Any = "none", width: Any = 0, zorder: float = 1
    ) -> None:
        """Draw polygons."""
        self._collect(
            PolyCollection(outlines, facecolors=colors, edgecolors=edges, linewidths=width, zorder=zorder)
        )

    def region(self, rings: Sequence[Any], color: Any) -> None:
        """Fill the area inside closed lines; one that runs the other way round is a hole."""
        outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
        self._add(PathPatch(outline, facecolor=color, edgecolor="none", zorder=0.5))

    def _collect(self, collection: Collection) -> None:
        self._scaler.follow(collection)
        collection.set(transform=self._transform, clip_on=self._transform is self.ax.transData)
        self.ax.add_collection(collection, autolim=False).set_in_layout(False)

    def _add(self, artist: Artist) -> None:
        artist.set(transform=self._transform, clip_on=self._transform is self.ax.transData)
        self.ax.add_artist(artist).set_in_layout(False)


class ChartHeader(Canvas):
    """The strip above a chart, for its header and keys. Nothing on it scales; y is 0 at the chart's top."""

    def __init__(self, ax: Axes) -> None:
        settle(ax)
        self.ax = ax
        self.unit = _LEAST_SCALE if points_of(ax)[0] < 330 else 1.0  # in points
        self.width, self.height = map(float, points_of(ax) / self.unit)
        corner = ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
        self._transform = (
            Affine2D().scale(self.unit / 72, -self.unit / 72) + ax.figure.dpi_scale_trans + corner
        )
        self._scaler = _Scaler(self.unit)
        self.box = Box(0, -self.height, self.width, -_CLEARANCE)

    def close(self, header: Header, title: str = "", caption: str = "", detail: str = "") -> Axes:
        """Write the header above `box.bottom`, which keys may have raised, and make room for it all."""
        blocks = self._header_lines(header, title, caption, detail, 0)
        top = self.box.bottom - sum(len(lines) * size * LINE + 2 * bool(lines) for lines, size in blocks)
        self._write_header(0, top, blocks)
        if top == -_CLEARANCE:
            return self.ax
        room = Rectangle((0, top), 1, -top, fill=False, linewidth=0)
        self._add(room)
        room.set_in_layout(True)
        if not self.ax.figure.figure.get_layout_engine():
            left, bottom, width, height = self.ax.get_position().bounds
            self.ax.set_position((left, bottom, width, height * max(1 + (top + 12) / self.height, 0.3)))
            self.ax.set_in_layout(True)
        return self.ax


def rectangle(left: Any, top: Any, right: Any, bottom: Any) -> list[tuple[Any, Any]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def s_curve(x0: float, y0: float, x1: float, y1: float) -> np.ndarray:
    """Points on a curve that leaves and arrives level."""
    t = np.linspace(0, 1, 48)
    return np.column_stack([x0 + (x1 - x0) * t, y0 + (y1 - y0) * t * t * (3 - 2 * t)])


def ribbon(x0: float, top0: float, x1: float, top1: float, thickness: float) -> np.ndarray:
    """The outline of a band from left to right."""
    upper = s_curve(x0, top0, x1, top1)
    return np.vstack([upper, upper[::-1] + np.array([0, thickness])])
