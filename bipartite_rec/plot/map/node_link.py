"""Nodes and links on a canvas: the drawing that the map and the picture of a small graph share."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from bipartite_rec.communities import Communities
from bipartite_rec.plot.drawing.canvas import SOLID_MARKS, Box, Canvas
from bipartite_rec.plot.drawing.coloring import Groups, notes_on
from bipartite_rec.plot.drawing.palette import INK, REST, fill, quiet
from bipartite_rec.plot.drawing.placement import Board, fit, inset, separate
from bipartite_rec.plot.drawing.text import in_two_lines, shorten
from bipartite_rec.plot.map.embedding import MOST_FOR_STRESS
from bipartite_rec.plot.map.territories import Heading, Territories

_NAME_ALL_UP_TO = 60
_NAMED_DISTRICT = 0.025  # the share of the nodes from which a district gets a note
_SURE_LABELS = 10


@dataclass(eq=False)
class Scene:
    """`nodes` are positions in `groups`; the other arrays have an entry for each of them."""

    groups: Groups
    nodes: np.ndarray
    names: list[str]
    popularity: np.ndarray
    markers: np.ndarray
    links: sparse.csr_array
    positions: np.ndarray
    districts: Communities | None = None
    marked: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))  # in the order of their naming
    fixed: bool = False  # whether the positions are the caller's

    @cached_property
    def shades(self) -> np.ndarray:
        return self.groups.shades[self.nodes]

    @property
    def numbers(self) -> list[int]:
        """The colored communities that are here."""
        return np.unique(self.shades[self.shades < REST]).tolist()

    @cached_property
    def apart(self) -> bool:
        """Whether the communities lie in regions of their own."""
        if len(self.nodes) < 3:
            return False
        nearest = KDTree(self.positions).query(self.positions, 2)[1][:, 1]
        return bool((self.shades[nearest] == self.shades).mean() > 0.7)

    def has_headings(self, box: Box) -> bool:
        """Whether communities are named on the spot, and need no key."""
        return self.apart and len(self.nodes) > MOST_FOR_STRESS and box.width * box.height > 2.4e5

    def radii(self, box: Box) -> np.ndarray:
        shape = 0.12 + np.sqrt(self.popularity / max(self.popularity.max(), 1e-9))
        radii = shape * min(np.sqrt(0.085 * box.width * box.height / (np.pi * shape @ shape)), 11)
        radii[self.marked] = np.maximum(radii[self.marked], 3.2 if len(self.marked) > 30 else 4.2)
        return radii

    def spaced(self, box: Box, radii: np.ndarray) -> np.ndarray:
        """The positions in `box`, with room around each disc unless they are fixed."""
        if self.fixed:
            return fit(self.positions, inset(box, 0.05 * box.width, radii.max() + 0.04 * box.height))
        pitch = np.sqrt(box.width * box.height / len(radii))
        inner = inset(
            box, max(0.05 * box.width, min(0.5 * pitch, 45)), max(0.06 * box.height, min(0.45 * pitch, 38))
        )
        room = radii + min(0.12 * pitch, 14)
        room[self.naming_order()[:40]] += 2
        room[self.naming_order()[:_SURE_LABELS]] += 2
        return separate(fit(self.positions, inner, stretch=1.7), room, inset(box, 8, 8))

    def arrange(self, box: Box) -> tuple[Board, list[Heading]]:
        """Find a place for every disc, heading and label."""
        radii, queue = self.radii(box), self.naming_order()
        few = len(self.nodes) <= _NAME_ALL_UP_TO
        wanted = len(radii) if few else min(int(box.width * box.height / 6000), 15 + len(radii) // 3)
        if len(self.marked) and not few:
            queue = queue[: max(len(self.marked), wanted // 2)]
        board = Board(box, self.spaced(box, radii), radii, queue[:wanted])
        if few:
            board.avoid(_along(board.xy, sparse.triu(self.links).tocoo(), np.linspace(0.04, 0.96, 24)))
        sure = queue if few else queue[: min(_SURE_LABELS, wanted // 3)]
        board.guard(np.concatenate([sure, self.marked]))
        headings = self._headings(board) if self.has_headings(box) else []
        size = 9.0 if few and box.width > 520 else 7.8
        for node in queue[: 4 * wanted].tolist():
            name = self.names[node]
            lines = [shorten(name, 0.45 * box.width, size)] if few else in_two_lines(name, 15 * size, size)
            if not board.tag(node, lines, size, leader=node in sure) and few:
                board.tag(node, [shorten(name, 12 * size, 7)], 7, leader=True)
            if len(board.tags) >= wanted:
                break
        if not self.fixed:
            board.clear()
        return board, headings

    def _headings(self, board: Board) -> list[Heading]:
        ground, names = Territories(board.box, board.xy), self.groups.names
        notes: dict[int, str] = {}
        if self.districts is not None and not len(self.marked):
            large = np.flatnonzero(self.districts.sizes >= max(_NAMED_DISTRICT * len(self.nodes), 15))
            notes = notes_on(self.districts, large.tolist())
        homes = {district: int(self.shades[self._parts == district][0]) for district in notes}
        divided = {shade for shade, count in Counter(homes.values()).items() if count > 1 and shade < REST}
        headings = [
            ground.heading(
                board, self.shades == n, n, names[n][:2], "" if n in divided else self.groups.notes[n]
            )
            for n in self.numbers
        ]
        headings += [
            ground.heading(board, self._parts == district, homes[district], [], note)
            for district, note in notes.items()
            if note and homes[district] in divided
        ]
        return [heading for heading in headings if heading]

    @property
    def _parts(self) -> np.ndarray:
        """Each node's district on a large map; else its shade."""
        return self.shades if self.districts is None else self.districts.labels

    def naming_order(self) -> np.ndarray:
        """The marked nodes, then the most popular, favoring those that lead their part of the map."""
        order = np.argsort(-self.popularity, kind="stable")
        ahead = pd.Series(order).groupby(self._parts[order]).cumcount().to_numpy()
        worth = (
            np.sqrt(self.popularity[order]) / (1 + ahead) ** 0.5 * np.where(self.shades[order] < REST, 1, 0.6)
        )
        return pd.unique(np.concatenate([self.marked, order[:5], order[np.argsort(-worth, kind="stable")]]))

    def draw(self, canvas: Canvas, box: Box) -> None:
        board, headings = self.arrange(box)
        if self.apart:
            self._draw_ground(canvas, box, board.xy)
        self._draw_links(canvas, board.xy)
        ringed = np.zeros(len(self.nodes), bool)
        ringed[self.marked if len(self.marked) else [tag.node for tag in board.tags]] = True
        plain = quiet(self.shades, 0.55 if len(self.marked) else 1)
        for marker in np.unique(self.markers):
            if (own := ~ringed & (self.markers == marker)).any():
                canvas.marks(board.xy[own], board.radii[own], plain[own], marker)
            if (own := ringed & (self.markers == marker)).any():
                colors = INK if marker in SOLID_MARKS else fill(self.shades[own])
                canvas.marks(
                    board.xy[own], board.radii[own], colors, marker, zorder=5, edgecolors=INK, linewidths=0.8
                )
        board.write(canvas, ringed)
        for heading in headings:
            heading.write(canvas)

    def _draw_ground(self, canvas: Canvas, box: Box, xy: np.ndarray) -> None:
        owners = np.arange(len(xy))
        if len(xy) <= _NAME_ALL_UP_TO:
            # Few nodes lie far apart, so the shortest links between them count as ground too.
            same = self.shades[:, None] == self.shades
            tree = minimum_spanning_tree(cdist(xy, xy) * same).tocoo()
            xy = np.vstack([xy, _along(xy, tree, np.array([1 / 3, 2 / 3]))])
            owners = np.concatenate([owners, tree.row, tree.row])
        Territories(box, xy).draw(canvas, self._parts[owners], self.shades[owners])

    def _draw_links(self, canvas: Canvas, xy: np.ndarray) -> None:
        edges = sparse.triu(self.links, 1).tocoo()
        if not edges.nnz:
            return
        ends = np.stack([xy[edges.row], xy[edges.col]], axis=1)
        shades = self.shades[edges.row]
        inside = (shades == self.shades[edges.col]) & (shades < REST)
        boldness = float(np.clip(12 / np.sqrt(edges.nnz), 0.3, 1))
        widths = 1.3 * boldness * np.clip(edges.data / np.median(edges.data), 0.5, 2)
        strength = (0.12 + 0.5 * boldness) * (0.6 if len(self.marked) else 1)
        # Long links would otherwise take most of the ink.
        strength *= np.minimum(1, 500 * boldness**2 / (np.hypot(*(ends[:, 0] - ends[:, 1]).T) + 1)) ** 0.6
        gray = np.column_stack([np.full((edges.nnz, 3), 0.55), 0.8 * strength])
        canvas.strokes(ends[~inside], gray[~inside], 0.8 * widths[~inside])
        canvas.strokes(ends[inside], fill(shades[inside], strength[inside]), widths[inside], zorder=3)


def _along(xy: np.ndarray, edges: sparse.coo_array, shares: np.ndarray) -> np.ndarray:
    """The points at each of `shares` of the way along every edge."""
    return (xy[edges.row] + shares[:, None, None] * (xy[edges.col] - xy[edges.row])).reshape(-1, 2)
