"""The ground that each community holds on a map, and the spots for its names."""

from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path
from scipy import ndimage

from bipartite_rec.display.shown_communities import LegendEntry
from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, Box, Canvas
from bipartite_rec.plot.drawing.keys import BADGE, badge, badge_width
from bipartite_rec.plot.drawing.palette import MUTED, ink
from bipartite_rec.plot.drawing.placement import LabelPlacer
from bipartite_rec.plot.drawing.text import LINE, width_of

_CELL = 3.0
_SHORE = 0.3  # the density at which a territory ends; a lone node has 1
TITLE = 9.5


class Heading(NamedTuple):
    """A community's number, with any names and note; for one of its districts, a note alone."""

    plate: LegendEntry
    is_district: bool = False

    @property
    def size(self) -> tuple[float, float]:
        names, note = self.plate.names, self.plate.note
        text = max([width_of(note, SMALL_TYPE), *(width_of(name, TITLE, True) for name in names)])
        height = LINE * (TITLE * len(names) + SMALL_TYPE * bool(note)) + 1
        if self.is_district:
            return text, height
        return badge_width(self.plate) + (text and text + 3), max(height, 2 * BADGE)

    def write(self, canvas: Canvas, box: Box) -> None:
        _, shade, names, note, _ = self.plate
        if self.is_district:
            canvas.lines(box.left, box.top, [note], SMALL_TYPE, halo=True, color=ink(shade), style="italic")
            return
        badge(canvas, box.left, box.top + BADGE, self.plate)
        left = box.left + badge_width(self.plate) + 3
        y = canvas.lines(left, box.top, names, TITLE, bold=True, halo=True, color=ink(shade))
        canvas.lines(left, y, [note] if note else [], SMALL_TYPE, halo=True, color=MUTED)


class Territories:
    """The smoothed density of the nodes, on a grid over `box`."""

    def __init__(self, box: Box, xy: np.ndarray) -> None:
        self._xy = xy
        self._x, self._y = np.arange(box.left, box.right, _CELL), np.arange(box.top, box.bottom, _CELL)
        reach = max(min(0.55 * np.sqrt(box.width * box.height / len(xy)), 20), _CELL)
        # Cut off far out, where the products would be subnormal numbers, which are slow.
        self._across, self._down = (
            np.exp(-np.minimum(((grid[:, None] - own) / reach) ** 2 / 2, 30)).astype(np.float32)
            for grid, own in zip((self._x, self._y), xy.T, strict=True)
        )
        self._total = self._density(np.ones(len(xy), bool))

    def _density(self, members: np.ndarray) -> np.ndarray:
        return self._down[:, members] @ self._across[:, members].T

    def draw(self, canvas: Canvas, members: np.ndarray, color: Any, least: int) -> None:
        """Fill the ground on which `members` outweigh all others, in patches of `least` nodes or more."""
        # Fading out at the frame rounds off a territory that reaches it.
        rims = [np.minimum(np.minimum(at - at[0], at[-1] - at) / 8, 1) ** 2 for at in (self._y, self._x)]
        own = self._density(members)
        height = own * np.outer(*rims) - 1.3 * (self._total - own) - _SHORE
        shores: list[Any] = list(contour_generator(self._x, self._y, height).lines(0))
        if shores := [ring for ring in shores if Path(ring).contains_points(self._xy).sum() >= least]:
            canvas.region(shores, color)

    def spot_for(self, placer: LabelPlacer, members: np.ndarray, heading: Heading) -> Box | None:
        """Reserve the emptiest spot for `heading` beside the main ground of `members`."""
        across, down = np.divide(heading.size, 2)
        own = self._density(members)
        others = self._total - own
        parts, count = ndimage.label(own > np.maximum(others, _SHORE))
        ground = (
            parts == 1 + np.bincount(parts.ravel(), own.ravel())[1:].argmax() if count else own == own.max()
        )
        away = ndimage.distance_transform_edt(~ground) * _CELL
        strangeness = 1.5 * away + 14 * np.minimum(own, 3) + 45 * np.minimum(others, 2)
        costs = ndimage.uniform_filter(strangeness, (int(2 * down / _CELL) + 2, int(2 * across / _CELL) + 2))
        row, column = ndimage.center_of_mass(ground)
        x, y = self._x, self._y[:, None]
        costs += 0.12 * np.hypot(x - x[int(column)], y - self._y[int(row)])

        left, top, right, bottom = placer.box
        costs[(x < left + across) | (x > right - across) | (y < top + down) | (y > bottom - down)] = np.inf
        for left, top, right, bottom in placer.obstacles() + np.array([-4, -2, 4, 2]):
            costs[(x > left - across) & (x < right + across) & (y > top - down) & (y < bottom + down)] = (
                np.inf
            )
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        # A note has no number to tell whose it is, so it is near or nowhere.
        if np.isinf(costs[row, column]) or (heading.is_district and away[row, column] > 12):
            return None
        box = Box(x[column] - across, self._y[row] - down, x[column] + across, self._y[row] + down)
        placer.reserve(box)
        return box
