"""The territory that each community holds on a map, and the spot for its heading.

Each node is blurred into a Gaussian bump of height 1 on a grid. A community's territory is the area in
which the density of its nodes outweighs that of all other nodes.
"""

from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path
from scipy import ndimage

from bipartite_rec.display.shown_communities import LegendEntry
from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, Box, Canvas
from bipartite_rec.plot.drawing.keys import BADGE_HALF_HEIGHT, badge_width, draw_badge
from bipartite_rec.plot.drawing.palette import MUTED, ink
from bipartite_rec.plot.drawing.placement import LabelPlacer, padded
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, width_of

HEADING_FONT_SIZE = 12.0
_GAP_AFTER_BADGE = 3
_CELL_SIZE = 3.0
_MAX_BANDWIDTH = 20
# A territory ends at this density. A lone node has a density of 1 at its center.
_MIN_DENSITY = 0.3
# The density fades out over this distance from the frame, which rounds off a territory that reaches it.
_FADE_DISTANCE = 8


class Heading(NamedTuple):
    """What is written on a territory: a community's badge, with any names in bold and notes below them."""

    entry: LegendEntry

    @property
    def _notes(self) -> list[str]:
        return [note for note in (self.entry.note, self.entry.user_note) if note]

    @property
    def size(self) -> tuple[float, float]:
        """The width and the height that the heading takes."""
        name_widths = [width_of(name, HEADING_FONT_SIZE, bold=True) for name in self.entry.names]
        note_widths = [width_of(note, SMALL_FONT_SIZE) for note in self._notes]
        text_width = max(name_widths + note_widths, default=0)
        note_size = SMALL_FONT_SIZE * len(self._notes)
        text_height = LINE_HEIGHT * (HEADING_FONT_SIZE * len(self.entry.names) + note_size) + 1
        width = badge_width(self.entry)
        if text_width:
            width += text_width + _GAP_AFTER_BADGE
        return width, max(text_height, 2 * BADGE_HALF_HEIGHT)

    def write(self, canvas: Canvas, box: Box) -> None:
        entry = self.entry
        color = ink(entry.shade)
        draw_badge(canvas, entry, box.left, box.top + BADGE_HALF_HEIGHT)
        left = box.left + badge_width(entry) + _GAP_AFTER_BADGE
        y = canvas.text_lines(
            left, box.top, entry.names, HEADING_FONT_SIZE, bold=True, halo=True, color=color
        )
        canvas.text_lines(left, y, self._notes, SMALL_FONT_SIZE, halo=True, color=MUTED)


class Territories:
    """The smoothed density of the points `xy`, on a grid over `box` that has a row for each y."""

    def __init__(self, box: Box, xy: np.ndarray) -> None:
        self._xy = xy
        self._grid_x = np.arange(box.left, box.right, _CELL_SIZE)
        self._grid_y = np.arange(box.top, box.bottom, _CELL_SIZE)
        spacing = np.sqrt(box.width * box.height / len(xy))
        bandwidth = max(min(0.55 * spacing, _MAX_BANDWIDTH), _CELL_SIZE)
        # A Gaussian in the plane is the product of one along x and one along y.
        self._gaussians_x = _gaussians(self._grid_x, xy[:, 0], bandwidth)
        self._gaussians_y = _gaussians(self._grid_y, xy[:, 1], bandwidth)
        self._total_density = self._density(np.ones(len(xy), bool))

    def _density(self, is_member: np.ndarray) -> np.ndarray:
        return self._gaussians_y[:, is_member] @ self._gaussians_x[:, is_member].T

    def draw(self, canvas: Canvas, is_member: np.ndarray, color: Any, min_nodes: int) -> None:
        """Fill the area in which the members outweigh all others, in patches of `min_nodes` or more."""
        density = self._density(is_member)
        density_of_others = self._total_density - density
        fade = np.outer(_fade_at_ends(self._grid_y), _fade_at_ends(self._grid_x))
        excess = density * fade - 1.3 * density_of_others - _MIN_DENSITY
        borders: list[Any] = list(contour_generator(self._grid_x, self._grid_y, excess).lines(0))
        borders = [ring for ring in borders if Path(ring).contains_points(self._xy).sum() >= min_nodes]
        if borders:
            canvas.region(borders, color)

    def reserve_spot(self, placer: LabelPlacer, is_member: np.ndarray, heading: Heading) -> Box | None:
        """Reserve and return the emptiest spot for `heading` by the members' main patch, if one is free."""
        half_width, half_height = np.divide(heading.size, 2)
        density = self._density(is_member)
        density_of_others = self._total_density - density
        main_patch = _main_patch(density, density_of_others)
        distances = ndimage.distance_transform_edt(~main_patch) * _CELL_SIZE

        # A cell is bad to write on if it is far from the patch or holds nodes, above all those of others.
        cell_costs = 1.5 * distances + 14 * np.minimum(density, 3) + 45 * np.minimum(density_of_others, 2)
        cells_covered = (int(2 * half_height / _CELL_SIZE) + 2, int(2 * half_width / _CELL_SIZE) + 2)
        costs = ndimage.uniform_filter(cell_costs, cells_covered)
        costs += 0.12 * self._distances_from_center(main_patch)
        costs[self._is_blocked(placer, half_width, half_height)] = np.inf

        row, column = np.unravel_index(costs.argmin(), costs.shape)
        if np.isinf(costs[row, column]):
            return None
        x = self._grid_x[column]
        y = self._grid_y[row]
        box = Box(x - half_width, y - half_height, x + half_width, y + half_height)
        placer.reserve(box)
        return box

    def _distances_from_center(self, patch: np.ndarray) -> np.ndarray:
        """Return each cell's distance from the center of mass of `patch`."""
        row, column = ndimage.center_of_mass(patch)
        x_offsets = self._grid_x - self._grid_x[int(column)]
        y_offsets = self._grid_y - self._grid_y[int(row)]
        return np.hypot(x_offsets, y_offsets[:, None])

    def _is_blocked(self, placer: LabelPlacer, half_width: float, half_height: float) -> np.ndarray:
        """Tell for each cell whether a box that is centered on it would leave the map or meet an obstacle."""
        x = self._grid_x
        y = self._grid_y[:, None]
        frame = placer.box
        leaves_sideways = (x < frame.left + half_width) | (x > frame.right - half_width)
        leaves_vertically = (y < frame.top + half_height) | (y > frame.bottom - half_height)
        is_blocked = leaves_sideways | leaves_vertically
        for left, top, right, bottom in padded(placer.obstacles(), 4, 2):
            meets_in_x = (x > left - half_width) & (x < right + half_width)
            meets_in_y = (y > top - half_height) & (y < bottom + half_height)
            is_blocked |= meets_in_x & meets_in_y
        return is_blocked


def _gaussians(grid: np.ndarray, centers: np.ndarray, bandwidth: float) -> np.ndarray:
    """Return a column for each center, with the height of a Gaussian around it at each point of `grid`."""
    exponents = ((grid[:, None] - centers) / bandwidth) ** 2 / 2
    # The tails are cut off where their products would be subnormal numbers, which are slow.
    return np.exp(-np.minimum(exponents, 30)).astype(np.float32)


def _fade_at_ends(grid: np.ndarray) -> np.ndarray:
    """Return a factor for each point of `grid`, which is 1 inside and falls to 0 at both ends."""
    distances = np.minimum(grid - grid[0], grid[-1] - grid)
    return np.minimum(distances / _FADE_DISTANCE, 1) ** 2


def _main_patch(density: np.ndarray, density_of_others: np.ndarray) -> np.ndarray:
    """Mark the cells of the heaviest patch in which `density` prevails, or its peak if there is none."""
    patch_of_cell, n_patches = ndimage.label(density > np.maximum(density_of_others, _MIN_DENSITY))
    if not n_patches:
        return density == density.max()
    # The cells outside every patch have the number 0.
    masses = np.bincount(patch_of_cell.ravel(), density.ravel())[1:]
    return patch_of_cell == 1 + masses.argmax()
