"""An Axes as a sheet on which positions, marks, lines and text share one unit, with y running down.

A unit is about a point. When the Axes changes size later, everything on it scales alike, so what
was clear of its neighbors stays clear.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import LINE, Label, shorten, width_of, wrap

Size = tuple[float, float]

USER_MARK, ITEM_MARK = "^", "o"
SOLID_MARKS = ("D", "s", "P")  # black, for the highlighted lists after the first
MARGIN = 6.0
_SMALLEST = (440.0, 320.0)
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
        inches = (size[0] + _LAYOUT_PAD) / 72, (size[1] + _LAYOUT_PAD) / 72
        return plt.subplots(figsize=inches, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def points_of(ax: Axes) -> np.ndarray:
    """The width and height that `ax` has been given, in points."""
    return np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size) * 72 / ax.figure.dpi


class _Scaler(Artist):
    """Drawn first, it brings line widths and marker sizes in step with the size of the Axes."""

    zorder = -1000

    def __init__(self, size: Size) -> None:
        super().__init__()
        self._size, self._applied = size, 1.0
        self._collections: list[Collection] = []

    def scale(self) -> float:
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
    """A sheet of `size` units in a new figure, or one in the shape of `ax` and no smaller than `least`."""

    def __init__(self, ax: Axes | None, size: Size, least: Size = _SMALLEST) -> None:
        self.ax = axes_for(ax, size)
        self.ax.xaxis.set_visible(False)
        self.ax.yaxis.set_visible(False)
        self.ax.spines[:].set_visible(False)
        if ax is not None:
            whole = ax.figure.figure  # also from inside a subfigure
            if engine := whole.get_layout_engine():
                engine.execute(whole)  # it has yet to give the Axes its size
            points = points_of(ax)
            enlarged = max(1.0, np.sqrt(points.prod() / np.prod(size)))
            size = tuple(points / min(enlarged, *(points / np.minimum(least, size))))
        self.width, self.height = size
        self.ax.set(xlim=(0, self.width), ylim=(self.height, 0), aspect="equal", facecolor="white")
        self._scaler = _Scaler(size)
        self._add(self._scaler)

    def header(self, title: str, caption: str) -> Box:
        """Write the title and the caption, and return the room under them."""
        room, y = self.width - 2 * MARGIN, MARGIN
        large, small = (15.0, 8.5) if self.width > 600 else (12.0, 7.5)
        if title:
            y = self.lines(MARGIN, y, [shorten(title, room, large, True)], large, bold=True) + 2
        y = self.lines(MARGIN, y, wrap(caption.split(), room, small), small, color=MUTED)
        return Box(MARGIN, y + 8, self.width - MARGIN, self.height - MARGIN)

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
        self.ax.add_artist(label).set_in_layout(False)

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
            offset_transform=self.ax.transData,
            facecolors=colors,
            zorder=zorder,
            **{"edgecolors": "white", "linewidths": 0.4} | style,
        )
        marks.set_transform(IdentityTransform())
        self._collect(marks)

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

    def key(self, box: Box, entries: Sequence[tuple[str, str]]) -> Box:
        """Explain markers (text, marker) along the bottom of `box`, and return the room above."""
        x, y = box.left, box.bottom - 6
        for text, marker in entries:
            text = shorten(text, box.width / len(entries) - 26, 8.5)
            self.marks(
                [x + 5, y],
                4,
                INK if marker in SOLID_MARKS else "white",
                marker,
                edgecolors=INK,
                linewidths=0.8,
            )
            self.text(x + 13, y, text, 8.5)
            x += width_of(text, 8.5) + 26
        return box._replace(bottom=y - 10) if entries else box

    def _collect(self, collection: Collection) -> None:
        self._scaler.follow(collection)
        self.ax.add_collection(collection, autolim=False).set_in_layout(False)

    def _add(self, artist: Artist) -> None:
        self.ax.add_artist(artist).set_in_layout(False)


def rectangle(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def s_curve(x0: float, y0: float, x1: float, y1: float) -> np.ndarray:
    """Points on a curve that leaves and arrives level."""
    t = np.linspace(0, 1, 48)
    return np.column_stack([x0 + (x1 - x0) * t, y0 + (y1 - y0) * t * t * (3 - 2 * t)])


def ribbon(x0: float, top0: float, x1: float, top1: float, thickness: float) -> np.ndarray:
    """The outline of a band from left to right."""
    upper = s_curve(x0, top0, x1, top1)
    return np.vstack([upper, upper[::-1] + np.array([0, thickness])])
