"""The ground that each community holds on a map, and the spots for its names."""

from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path
from scipy import ndimage

from bipartite_rec.plot.drawing.canvas import Box, Canvas
from bipartite_rec.plot.drawing.coloring import BADGE, badge
from bipartite_rec.plot.drawing.palette import MUTED, REST, fill, ink
from bipartite_rec.plot.drawing.placement import Board
from bipartite_rec.plot.drawing.text import LINE, shorten, width_of

_CELL = 3.0
_SHORE = 0.3  # the density at which a territory ends; a lone node has 1
_TITLE, _NOTE = 9.5, 7.5
_INDENT = 2 * BADGE + 3


class Heading(NamedTuple):
    """A community's titles and note; for one of its districts, a note alone."""

    shade: int
    titles: list[str]
    note: str
    box: Box

    def write(self, canvas: Canvas) -> None:
        shade, titles, note, box = self
        if not titles:
            canvas.lines(box.left, box.top, [note], _NOTE, halo=True, color=ink(shade), style="italic")
            return
        badge(canvas, box.left + BADGE, box.top + _TITLE * LINE / 2, shade)
        y = canvas.lines(box.left + _INDENT, box.top, titles, _TITLE, bold=True, halo=True, color=ink(shade))
        canvas.lines(box.left + _INDENT, y, [note] if note else [], _NOTE, halo=True, color=MUTED)


class Territories:
    """The smoothed density of the nodes, on a grid over `box`."""

    def __init__(self, box: Box, xy: np.ndarray) -> None:
        self._xy = xy
        self._x, self._y = np.arange(box.left, box.right, _CELL), np.arange(box.top, box.bottom, _CELL)
        reach = min(0.5 * np.sqrt(box.width * box.height / len(xy)), 20)
        self._across = np.exp(-(((self._x[:, None] - xy[:, 0]) / reach) ** 2) / 2)
        self._down = np.exp(-(((self._y[:, None] - xy[:, 1]) / reach) ** 2) / 2)
        self._total = self._density(np.ones(len(xy), bool))

    def _density(self, members: np.ndarray) -> np.ndarray:
        return self._down[:, members] @ self._across[:, members].T

    def draw(self, canvas: Canvas, districts: np.ndarray, shades: np.ndarray) -> None:
        # Fading out at the frame rounds off a territory that reaches it.
        rims = [np.minimum(np.minimum(at - at[0], at[-1] - at) / 12, 1) ** 2 for at in (self._y, self._x)]
        for district in np.unique(districts[shades < REST]):
            own = self._density(members := districts == district)
            height = own * np.outer(*rims) - 1.3 * (self._total - own) - _SHORE
            shores: list[Any] = list(contour_generator(self._x, self._y, height).lines(0))
            # A lake with no node in it tells nothing.
            shores = [ring for ring in shores if Path(ring).contains_points(self._xy).any()]
            canvas.region(shores, fill(shades[members][0], 0.11))

    def heading(
        self, board: Board, members: np.ndarray, shade: int, titles: list[str], note: str
    ) -> Heading | None:
        """Reserve the emptiest spot beside the main ground of `members` for their name."""
        titles, note = [shorten(title, 175, _TITLE, True) for title in titles], shorten(note, 200, _NOTE)
        widths = [width_of(note, _NOTE), *(width_of(title, _TITLE, True) for title in titles)]
        across = (max(widths) + _INDENT * bool(titles)) / 2
        down = (LINE * (_TITLE * len(titles) + _NOTE * bool(note)) + 1) / 2

        own = self._density(members)
        parts, _ = ndimage.label(own > _SHORE)
        ground = parts == 1 + np.bincount(parts.ravel(), own.ravel())[1:].argmax()
        away = ndimage.distance_transform_edt(~ground) * _CELL
        strangeness = away + 24 * np.minimum(own, 3) + 70 * np.minimum(self._total - own, 2)
        costs = ndimage.uniform_filter(strangeness, (int(2 * down / _CELL) + 2, int(2 * across / _CELL) + 2))
        row, column = ndimage.center_of_mass(ground)
        x, y = self._x, self._y[:, None]
        costs += 0.1 * np.hypot(x - x[int(column)], y - self._y[int(row)])

        left, top, right, bottom = board.box
        costs[(x < left + across) | (x > right - across) | (y < top + down) | (y > bottom - down)] = np.inf
        for left, top, right, bottom in board.obstacles() + np.array([-5, -3, 5, 3]):
            costs[(x > left - across) & (x < right + across) & (y > top - down) & (y < bottom + down)] = (
                np.inf
            )
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        if np.isinf(costs[row, column]):
            return None
        box = Box(x[column] - across, self._y[row] - down, x[column] + across, self._y[row] + down)
        board.reserve(box)
        return Heading(shade, titles, note, box)
