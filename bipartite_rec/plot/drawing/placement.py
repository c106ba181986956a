"""Room on a canvas for discs and labels, none over another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, Box, Canvas
from bipartite_rec.plot.drawing.palette import INK, MUTED
from bipartite_rec.plot.drawing.text import LINE, shorten_all, width_of

# Right, left, above, below, then the corners: the order in which readers look for a label.
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_UNIT_DIRECTIONS = _DIRECTIONS / np.hypot(*_DIRECTIONS.T)[:, None]
_RELUCTANCE = np.array([0, 3, 25, 30, 20, 20, 20, 20])
_LEADER_LENGTHS = (0, 6, 14, 24, 38, 56, 80)


def fit(xy: np.ndarray, box: Box, stretch: float = 1.0) -> np.ndarray:
    """Scale points into `box`, by at most `stretch` times as much one way as the other."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    factors = np.array([box.width, box.height]) / np.maximum(high - low, 1e-12 * (high - low).max() or 1)
    factors = np.minimum(factors, stretch * factors.min())
    return (xy - (low + high) / 2) * factors + ((box.left + box.right) / 2, (box.top + box.bottom) / 2)


def inset(box: Box, x: float, y: float) -> Box:
    return Box(box.left + x, box.top + y, box.right - x, box.bottom - y)


def separate(xy: np.ndarray, radii: np.ndarray, box: Box, movable: np.ndarray | None = None) -> np.ndarray:
    """Push overlapping discs apart, inside `box`: all of them, or those marked as `movable`."""
    moves = True if movable is None else movable[:, None]
    turns = np.arange(len(xy)) * 2.4
    xy = xy + moves * 0.01 * np.column_stack([np.cos(turns), np.sin(turns)])  # so that twins can part
    for _ in range(60):
        pushed = np.clip(xy + _pushes(xy, radii), np.add.outer(radii, box[:2]), np.add.outer(-radii, box[2:]))
        xy = np.where(moves, pushed, xy)
    return xy


def _pushes(xy: np.ndarray, radii: np.ndarray) -> np.ndarray:
    first, second = KDTree(xy).query_pairs(2 * radii.max(), output_type="ndarray").T
    offsets = xy[first] - xy[second]
    distances = np.hypot(*offsets.T) + 1e-9
    offsets *= (0.5 * np.maximum(radii[first] + radii[second] - distances, 0) / distances)[:, None]
    count = len(xy)
    return np.column_stack([np.bincount(first, o, count) - np.bincount(second, o, count) for o in offsets.T])


def stacked(wanted: np.ndarray, heights: np.ndarray, low: float, high: float) -> np.ndarray:
    """Centers, in the order given and near `wanted`, for a column of texts that must not meet."""
    packed = np.cumsum(heights) - heights / 2
    slack = wanted - packed
    steady = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return packed + np.clip(steady, low, high - heights.sum())


class NameRow(NamedTuple):
    """Names along a row or a column of nodes, each near its own. They reach out by `depth`."""

    places: np.ndarray  # in the row
    texts: list[str]
    size: float
    depth: float

    @classmethod
    def of(
        cls, canvas: Canvas, names: dict[int, str], count: int, length: float, deepest: float
    ) -> "NameRow":
        """Take `names` by place among `count`, the most wanted first, as far as they fit into `length`."""
        size = float(np.clip(length / max(count, 1) / LINE, canvas.smallest_type, 8.5))
        if any(width_of(name, size) > deepest - 4 for name in names.values()):
            size = min(size, SMALL_TYPE)
        crowded = count * size * LINE > length + 1e-6
        places = np.sort(list(names)[: int(0.75 * length / (size * LINE)) if crowded else None]).astype(int)
        gap = 10 if crowded else 4
        texts = shorten_all([names[place] for place in places], deepest - gap, size)
        return cls(places, texts, size, max((width_of(text, size) + gap for text in texts), default=0))

    def write(self, canvas: Canvas, edges: np.ndarray, base: float, side: str, bold: int = -1) -> None:
        """Write them on the `side` (left, top or bottom) of the line `base`, cut at these `edges`."""
        wanted = (edges[self.places] + edges[self.places + 1]) / 2
        spots = stacked(wanted, np.full(len(wanted), self.size * LINE), edges[0], edges[-1])
        outward, order = (1 if side == "bottom" else -1), slice(None, None, -1 if side == "left" else 1)
        crowded = len(edges) > 1 and edges[1] - edges[0] < self.size * LINE - 1e-6
        start = base + outward * (10 if crowded else 4)
        style: dict[str, Any] = {"ha": "right"}
        if side != "left":
            style = {"rotation": 90, "ha": "center", "va": "bottom" if side == "top" else "top"}
        for place, text, spot in zip(self.places, self.texts, spots, strict=True):
            x, y = (start, spot) if side == "left" else (spot, start)
            canvas.text(x, y, text, self.size, bold=place == bold, **style)
        if crowded:
            ends = zip(wanted, spots, strict=True)
            canvas.strokes(
                [[(a, base + outward)[order], (b, start - outward)[order]] for a, b in ends], MUTED, 0.5
            )


class Tag(NamedTuple):
    """A node's label, and where it goes."""

    node: int
    lines: Sequence[str]
    size: float
    box: Box
    leader: np.ndarray | None


class LabelPlacer:
    """Hands out the free spots among the discs in `box`, first come, first served.

    Labels avoid the `notable` discs above all, since those will want labels too.
    """

    def __init__(self, box: Box, xy: np.ndarray, radii: np.ndarray, notable: np.ndarray) -> None:
        self._worth = np.full(len(xy), 0.5)
        self._worth[notable] = np.linspace(6, 2, len(notable))
        self.box, self.xy, self.radii = box, xy, radii
        self.tags: list[Tag] = []
        self.texts = self._avoided = self._leaders = np.empty((0, 4))
        self._guarded = np.zeros(len(xy), bool)

    def guard(self, nodes: np.ndarray | int) -> None:
        """Keep text off these nodes."""
        self._guarded[nodes] = True

    def avoid(self, points: np.ndarray) -> None:
        """Keep text off these points, such as those of links, where there is a choice."""
        self._avoided = _dots(points, 1.5)

    def reserve(self, box: Box) -> None:
        self.texts = np.vstack([self.texts, box])

    def obstacles(self) -> np.ndarray:
        return np.vstack([self.texts, self._squares(1.0)[self._guarded]])

    def tag(
        self, node: int, lines: Sequence[str], size: float, *, leader: bool = False, insist: bool = False
    ) -> bool:
        """Label a node at the free spot that hides least, if any.

        `leader` allows one further off; `insist`, one that hides any disc or whose line crosses text.
        """
        if not leader and not self._guarded[node] and self._is_crowded(node):
            return False
        half = np.array([max(width_of(line, size) for line in lines), len(lines) * size * LINE]) / 2
        others = self._guarded & (np.arange(len(self.xy)) != node) & (not insist)
        discs, obstacles = self._squares(0), np.vstack([self.texts, self._squares(1.0)[others]])
        for length in (own for own in _LEADER_LENGTHS if own <= leader * 0.15 * self.box.width):
            anchors = self.xy[node] + _UNIT_DIRECTIONS * (self.radii[node] + 1.5 + length)
            centers = anchors + _DIRECTIONS * half + _DIRECTIONS * (1, 0)
            spots = np.hstack([centers - half, centers + half])
            free = ~_overlaps(spots + np.array([-2, -0.3, 2, 0.3]), obstacles).any(axis=1)
            free &= (spots[:, :2] >= self.box[:2]).all(axis=1) & (spots[:, 2:] <= self.box[2:]).all(axis=1)
            # At a corner, only a line tells whose label it is.
            free &= ~_DIRECTIONS.all(axis=1) | (length > 0)
            lines_at = self.xy[node] + np.linspace(0, 1, 16)[:, None, None] * (anchors - self.xy[node])
            if length and not insist:
                crossed = _overlaps(_dots(lines_at.reshape(-1, 2), 0.5), self.texts).any(axis=1)
                free &= ~crossed.reshape(16, -1).any(axis=0)
            if (free := free & ~_overlaps(spots, self._leaders).any(axis=1)).any():
                # A label that ends near another disc could be taken for that one's.
                hidden = _overlaps(spots + np.array([-6, -2, 6, 2]), discs)
                hidden[:, node] = 0
                costs = hidden @ self._worth + _overlaps(spots, self._avoided).sum(axis=1) + _RELUCTANCE
                best = np.where(free, costs, np.inf).argmin()
                line = np.array([self.xy[node], anchors[best]]) if length else None
                self.tags.append(Tag(node, lines, size, Box(*spots[best]), line))
                self.reserve(self.tags[-1].box)
                self.guard(node)
                if length:
                    self._leaders = np.vstack([self._leaders, _dots(lines_at[:, best], 1)])
                return True
        return False

    def under_text(self) -> np.ndarray:
        """Which discs have text on their center."""
        return np.any(_overlaps(_dots(self.xy, 0.1), self.texts), axis=1)

    def write(self, canvas: Canvas, stressed: np.ndarray) -> None:
        """Draw the tags; in gray, but for those of the `stressed` nodes."""
        for node, lines, size, box, _ in self.tags:
            # Flush with the side that faces its node, since the box is a little wider than the text.
            x = float(np.clip(self.xy[node, 0], box.left, box.right))
            align = {box.left: "left", box.right: "right"}.get(x, "center")
            x = (box.left + box.right) / 2 if align == "center" else x
            canvas.lines(x, box.top, lines, size, halo=True, ha=align, color=INK if stressed[node] else MUTED)
        canvas.strokes([tag.leader for tag in self.tags if tag.leader is not None], INK, 0.6, zorder=4.5)

    def _is_crowded(self, node: int) -> bool:
        """Whether text lies on a node, or so much around it that a label would do more good elsewhere."""
        distances = np.hypot(*(self.xy[[tag.node for tag in self.tags]] - self.xy[node]).T)
        return bool(
            (distances < 42).sum() > 2 or _overlaps(self._squares(3.0)[[node]], self.obstacles()).any()
        )

    def _squares(self, pad: float) -> np.ndarray:
        return _dots(self.xy, (self.radii + pad)[:, None])


def _dots(points: np.ndarray, reach: float | np.ndarray) -> np.ndarray:
    """A square around each point."""
    return np.hstack([points - reach, points + reach])


def _overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The area that each of `boxes` shares with each of `others`."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return np.maximum(sides, 0).prod(axis=2)
