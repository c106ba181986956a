"""Places on a canvas for discs and labels, such that none lies over another.

`fit_into` and `separate` place discs, `stack_centers` and `NameRow` place texts along a line, and
`LabelPlacer` places labels among discs. An array of boxes has a row (left, top, right, bottom) for each box.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, Box, Canvas
from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, shorten_all, width_of

_SEPARATION_STEPS = 60

# The names of a `NameRow` keep this gap from their nodes, or the wider one if leaders must cross it.
_NAME_GAP = 4
_NAME_GAP_WITH_LEADERS = 10

# A label can go right of its node, left, above, below, or at a corner. Readers look right and left first.
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_DIRECTION_COSTS = np.array([0, 3, 25, 30, 20, 20, 20, 20])
_UNIT_DIRECTIONS = _DIRECTIONS / np.hypot(*_DIRECTIONS.T)[:, None]
_IS_CORNER = _DIRECTIONS.all(axis=1)
# A leader is the line from a node to a label that lies some way off.
_LEADER_LENGTHS = (0, 6, 14, 24, 38, 56, 80)
_MAX_LEADER_SHARE_OF_WIDTH = 0.15
# A leader is tested for collisions at so many points along it.
_POINTS_PER_LEADER = 16
# A node is crowded if more than so many labeled nodes lie within this distance of it.
_MAX_LABELS_NEARBY = 2
_NEARBY_DISTANCE = 42


def fit_into(xy: np.ndarray, box: Box, stretch: float = 1.0) -> np.ndarray:
    """Scale points into `box`, by at most `stretch` times as much along one axis as along the other."""
    low = xy.min(axis=0)
    high = xy.max(axis=0)
    # Points that lie on one line, or on one spot, must not cause a division by zero.
    min_span = 1e-12 * (high - low).max() or 1
    factors = np.array([box.width, box.height]) / np.maximum(high - low, min_span)
    factors = np.minimum(factors, stretch * factors.min())
    box_center = ((box.left + box.right) / 2, (box.top + box.bottom) / 2)
    return (xy - (low + high) / 2) * factors + box_center


def inset(box: Box, x: float, y: float) -> Box:
    """Return `box` without a margin of `x` at its left and right, and of `y` at its top and bottom."""
    return Box(box.left + x, box.top + y, box.right - x, box.bottom - y)


def separate(xy: np.ndarray, radii: np.ndarray, box: Box) -> np.ndarray:
    """Push overlapping discs apart, and keep them inside `box`."""
    # A tiny shift, in another direction for each disc, lets discs on the very same spot part.
    angles = np.arange(len(xy)) * 2.4
    xy = xy + 0.01 * np.column_stack([np.cos(angles), np.sin(angles)])
    min_xy = np.add.outer(radii, (box.left, box.top))
    max_xy = np.add.outer(-radii, (box.right, box.bottom))
    for _ in range(_SEPARATION_STEPS):
        xy = np.clip(xy + _separating_moves(xy, radii), min_xy, max_xy)
    return xy


def _separating_moves(xy: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return each disc's move, if both discs of every overlapping pair give way by half of the overlap."""
    first, second = KDTree(xy).query_pairs(2 * radii.max(), output_type="ndarray").T
    offsets = xy[first] - xy[second]
    distances = np.hypot(*offsets.T) + 1e-9
    overlaps = np.maximum(radii[first] + radii[second] - distances, 0)
    pair_moves = offsets * (0.5 * overlaps / distances)[:, None]
    moves_by_axis = [
        np.bincount(first, moves, len(xy)) - np.bincount(second, moves, len(xy)) for moves in pair_moves.T
    ]
    return np.column_stack(moves_by_axis)


def stack_centers(targets: np.ndarray, heights: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return the centers for a column of texts that must not meet: in their order, and near `targets`."""
    packed_centers = np.cumsum(heights) - heights / 2
    shifts = targets - packed_centers
    # The texts stay apart as long as no text is shifted less than the one before it. We take the mean of
    # two ways to achieve that: pushing the later texts down, and pushing the earlier ones up.
    pushed_down = np.maximum.accumulate(shifts)
    pushed_up = np.minimum.accumulate(shifts[::-1])[::-1]
    return packed_centers + np.clip((pushed_down + pushed_up) / 2, low, high - heights.sum())


class NameRow(NamedTuple):
    """The names along a row or a column of nodes, each of them near its node.

    Attributes
    ----------
    places
        The places in the row of the nodes that are named, in ascending order.
    texts
        Their names, shortened to fit.
    size
        The font size.
    depth
        How far the names reach out from the row.
    """

    places: np.ndarray
    texts: list[str]
    size: float
    depth: float

    @classmethod
    def of(
        cls, canvas: Canvas, names: dict[int, str], count: int, length: float, max_depth: float
    ) -> "NameRow":
        """Choose as many `names` as fit along a row of `count` nodes that has this `length`.

        `names` maps a node's place in the row to its name, and holds the most important names first.
        """
        size = float(np.clip(length / max(count, 1) / LINE_HEIGHT, canvas.min_font_size, 8.5))
        if any(width_of(name, size) > max_depth - _NAME_GAP for name in names.values()):
            size = min(size, SMALL_FONT_SIZE)
        chosen = list(names)
        gap = _NAME_GAP
        is_crowded = count * size * LINE_HEIGHT > length + 1e-6
        if is_crowded:
            chosen = chosen[: int(0.75 * length / (size * LINE_HEIGHT))]
            gap = _NAME_GAP_WITH_LEADERS
        places = np.sort(chosen).astype(int)
        texts = shorten_all([names[place] for place in places], max_depth - gap, size)
        depth = max((width_of(text, size) + gap for text in texts), default=0)
        return cls(places, texts, size, depth)

    def write(
        self, canvas: Canvas, edges: np.ndarray, base: float, margin: str, bold_place: int | None = None
    ) -> None:
        """Write the names outward from the line at `base`, in the "left", "top" or "bottom" `margin`.

        The node at place i lies between ``edges[i]`` and ``edges[i + 1]``. The name at `bold_place`
        is written in bold. If the nodes lie closer than lines of text, leaders join them to their names.
        """
        line_height = self.size * LINE_HEIGHT
        node_centers = (edges[self.places] + edges[self.places + 1]) / 2
        text_centers = stack_centers(
            node_centers, np.full(len(node_centers), line_height), edges[0], edges[-1]
        )
        is_crowded = len(edges) > 1 and edges[1] - edges[0] < line_height - 1e-6
        outward = 1 if margin == "bottom" else -1
        text_start = base + outward * (_NAME_GAP_WITH_LEADERS if is_crowded else _NAME_GAP)

        def point(along: float, across: float) -> tuple[float, float]:
            return (across, along) if margin == "left" else (along, across)

        style: dict[str, Any] = {"ha": "right"}
        if margin != "left":
            style = {"rotation": 90, "ha": "center", "va": "bottom" if margin == "top" else "top"}
        for place, text, center in zip(self.places, self.texts, text_centers, strict=True):
            x, y = point(center, text_start)
            canvas.text(x, y, text, self.size, bold=place == bold_place, **style)
        if is_crowded:
            leaders = [
                [point(node_center, base + outward), point(text_center, text_start - outward)]
                for node_center, text_center in zip(node_centers, text_centers, strict=True)
            ]
            canvas.strokes(leaders, MUTED, 0.5)


class PlacedLabel(NamedTuple):
    """A node's label, the box that it takes, and the two ends of its leader if it has one."""

    node: int
    lines: Sequence[str]
    size: float
    box: Box
    leader: np.ndarray | None


class _Candidates(NamedTuple):
    """The spots for one label at one distance from its node: one in each of `_DIRECTIONS`."""

    leader_length: float
    anchors: np.ndarray  # The point at which each leader would end.
    boxes: np.ndarray
    leader_points: np.ndarray  # Indexed by the point along a leader, and then by the direction.


class LabelPlacer:
    """Hands out the free spots among the discs in `box` to labels, first come, first served.

    A label avoids above all the `notable` discs, since those will want labels too. They are listed from
    the most important down.

    Attributes
    ----------
    box, xy, radii
        The space, and the centers and radii of the discs in it.
    labels
        The labels that have been placed.
    """

    def __init__(self, box: Box, xy: np.ndarray, radii: np.ndarray, notable: np.ndarray) -> None:
        self.box = box
        self.xy = xy
        self.radii = radii
        self.labels: list[PlacedLabel] = []
        self._cost_of_hiding = np.full(len(xy), 0.5)
        self._cost_of_hiding[notable] = np.linspace(6, 2, len(notable))
        self._is_guarded = np.zeros(len(xy), bool)
        self._text_boxes = np.empty((0, 4))
        self._leader_boxes = np.empty((0, 4))
        self._avoided_boxes = np.empty((0, 4))

    def guard(self, nodes: np.ndarray | int) -> None:
        """Keep text off these nodes."""
        self._is_guarded[nodes] = True

    def avoid(self, points: np.ndarray) -> None:
        """Keep text off these points, such as those of links, where there is a choice."""
        self._avoided_boxes = _squares_around(points, 1.5)

    def reserve(self, box: Box) -> None:
        """Mark `box` as taken by text."""
        self._text_boxes = np.vstack([self._text_boxes, box])

    def obstacles(self) -> np.ndarray:
        """Return the boxes that further text must keep off: those of texts and of guarded nodes."""
        return self._text_and_disc_boxes(self._is_guarded)

    def under_text(self) -> np.ndarray:
        """Tell for each disc whether text lies on its center."""
        return _overlaps_any(_squares_around(self.xy, 0.1), self._text_boxes)

    def place(
        self, node: int, lines: Sequence[str], size: float, *, leader: bool = False, insist: bool = False
    ) -> bool:
        """Label a node at the nearest free spot that hides least, and tell whether there was such a spot.

        With `leader`, the spot may be some way off. With `insist`, the label may hide guarded discs too,
        and its leader may cross text.
        """
        if not leader and not self._is_guarded[node] and self._is_crowded(node):
            return False
        width = max(width_of(line, size) for line in lines)
        half_size = np.array([width, len(lines) * size * LINE_HEIGHT]) / 2
        if insist:
            obstacles = self._text_boxes
        else:
            is_other_node = np.arange(len(self.xy)) != node
            obstacles = self._text_and_disc_boxes(self._is_guarded & is_other_node)

        max_leader_length = _MAX_LEADER_SHARE_OF_WIDTH * self.box.width if leader else 0
        for leader_length in _LEADER_LENGTHS:
            if leader_length > max_leader_length:
                break
            candidates = self._candidates(node, half_size, leader_length)
            is_free = self._are_free(candidates, obstacles, may_cross_text=insist)
            if is_free.any():
                costs = np.where(is_free, self._costs(node, candidates), np.inf)
                self._occupy(node, lines, size, candidates, int(costs.argmin()))
                return True
        return False

    def _candidates(self, node: int, half_size: np.ndarray, leader_length: float) -> _Candidates:
        node_xy = self.xy[node]
        anchors = node_xy + _UNIT_DIRECTIONS * (self.radii[node] + 1.5 + leader_length)
        # A label to the left or the right of its node keeps one more unit away.
        centers = anchors + _DIRECTIONS * half_size + _DIRECTIONS * (1, 0)
        boxes = np.hstack([centers - half_size, centers + half_size])
        shares = np.linspace(0, 1, _POINTS_PER_LEADER)[:, None, None]
        return _Candidates(leader_length, anchors, boxes, node_xy + shares * (anchors - node_xy))

    def _are_free(self, candidates: _Candidates, obstacles: np.ndarray, may_cross_text: bool) -> np.ndarray:
        """Tell for each candidate whether a label may go there."""
        boxes = candidates.boxes
        is_free = (boxes[:, :2] >= self.box[:2]).all(axis=1) & (boxes[:, 2:] <= self.box[2:]).all(axis=1)
        is_free &= ~_overlaps_any(padded(boxes, 2, 0.3), obstacles)
        is_free &= ~_overlaps_any(boxes, self._leader_boxes)
        if not candidates.leader_length:
            # At a corner, only a leader tells whose label it is.
            is_free &= ~_IS_CORNER
        elif not may_cross_text:
            leader_boxes = _squares_around(candidates.leader_points.reshape(-1, 2), 0.5)
            is_on_text = _overlaps_any(leader_boxes, self._text_boxes)
            is_free &= ~is_on_text.reshape(_POINTS_PER_LEADER, -1).any(axis=0)
        return is_free

    def _costs(self, node: int, candidates: _Candidates) -> np.ndarray:
        """Return how bad each candidate is, by what it hides and by its direction from the node."""
        # The boxes are padded, since a label that ends near another disc could be taken for that disc's.
        hidden_areas = _overlap_areas(padded(candidates.boxes, 6, 2), self._disc_boxes(pad=0))
        hidden_areas[:, node] = 0
        avoided_areas = _overlap_areas(candidates.boxes, self._avoided_boxes).sum(axis=1)
        return hidden_areas @ self._cost_of_hiding + avoided_areas + _DIRECTION_COSTS

    def _occupy(
        self, node: int, lines: Sequence[str], size: float, candidates: _Candidates, direction: int
    ) -> None:
        """Put a label at one candidate, and keep later text off the label, its leader and its node."""
        box = Box(*candidates.boxes[direction])
        leader = None
        if candidates.leader_length:
            leader = np.array([self.xy[node], candidates.anchors[direction]])
            leader_boxes = _squares_around(candidates.leader_points[:, direction], 1)
            self._leader_boxes = np.vstack([self._leader_boxes, leader_boxes])
        self.labels.append(PlacedLabel(node, lines, size, box, leader))
        self.reserve(box)
        self.guard(node)

    def _is_crowded(self, node: int) -> bool:
        """Tell whether a node touches an obstacle, or has so many labels near that one more does no good."""
        labeled_xy = self.xy[[label.node for label in self.labels]]
        distances = np.hypot(*(labeled_xy - self.xy[node]).T)
        if (distances < _NEARBY_DISTANCE).sum() > _MAX_LABELS_NEARBY:
            return True
        return bool(_overlaps_any(self._disc_boxes(pad=3.0)[[node]], self.obstacles())[0])

    def _text_and_disc_boxes(self, is_included: np.ndarray) -> np.ndarray:
        return np.vstack([self._text_boxes, self._disc_boxes(pad=1.0)[is_included]])

    def _disc_boxes(self, pad: float) -> np.ndarray:
        return _squares_around(self.xy, (self.radii + pad)[:, None])

    def write(self, canvas: Canvas, is_stressed: np.ndarray) -> None:
        """Draw the labels and their leaders. The labels of the nodes that are not stressed are gray."""
        for label in self.labels:
            x, align = _alignment(label.box, self.xy[label.node, 0])
            color = INK if is_stressed[label.node] else MUTED
            canvas.text_lines(x, label.box.top, label.lines, label.size, halo=True, ha=align, color=color)
        leaders = [label.leader for label in self.labels if label.leader is not None]
        canvas.strokes(leaders, INK, 0.6, zorder=4.5)


def _alignment(box: Box, node_x: float) -> tuple[float, str]:
    """Return the x and the alignment that set a label flush with the side of its box that faces its node.

    The alignment matters because the box is a little wider than the text.
    """
    if node_x >= box.right:
        return box.right, "right"
    if node_x <= box.left:
        return box.left, "left"
    return (box.left + box.right) / 2, "center"


def padded(boxes: np.ndarray, x: float, y: float) -> np.ndarray:
    """Return the boxes with a margin of `x` at their left and right, and of `y` at their top and bottom."""
    return boxes + np.array([-x, -y, x, y])


def _squares_around(points: np.ndarray, half_side: float | np.ndarray) -> np.ndarray:
    return np.hstack([points - half_side, points + half_side])


def _overlap_areas(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the area that each of `boxes` shares with each of `others`."""
    top_left = np.maximum(boxes[:, None, :2], others[:, :2])
    bottom_right = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return np.maximum(bottom_right - top_left, 0).prod(axis=2)


def _overlaps_any(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each of `boxes` whether it overlaps any of `others`."""
    return np.any(_overlap_areas(boxes, others), axis=1)
