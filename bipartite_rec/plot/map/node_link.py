"""Nodes and links on a canvas: the drawing that the map and the picture of a small graph share.

Besides discs and lines, a diagram has a key, labels for as many nodes as fit, and a territory with a
heading for each community that lies in a region of its own.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from bipartite_rec.colors import PLAIN, REST
from bipartite_rec.communities.traits import note_on_users
from bipartite_rec.display.node_values import SizeScale
from bipartite_rec.display.shown_communities import Coloring, LegendEntry
from bipartite_rec.display.wording import NAME_SEPARATOR, is_nameless
from bipartite_rec.maps.embedding import MAX_NODES_FOR_STRESS
from bipartite_rec.maps.map import FEW_NODES
from bipartite_rec.plot.content.figure_data import FigureData
from bipartite_rec.plot.drawing.canvas import NARROW_WIDTH, SMALL_FONT_SIZE, SOLID_MARKERS, Box, Canvas
from bipartite_rec.plot.drawing.keys import coloring_key, draw_key, marker_key, size_scale_key
from bipartite_rec.plot.drawing.palette import INK, fill, translucent
from bipartite_rec.plot.drawing.placement import LabelPlacer, fit_into, inset
from bipartite_rec.plot.drawing.text import in_two_lines, shorten, shorten_all
from bipartite_rec.plot.map.positions import largest_radius, nominal_box, spread_out
from bipartite_rec.plot.map.territories import HEADING_FONT_SIZE, Heading, Territories

# Territories are drawn if nearest neighbors agree on their community this well: 0 is chance, and 1 always.
_MIN_NEIGHBOR_AGREEMENT = 0.4
# A group gets a heading if this share of its nodes, and so many, lie mostly among members of the group.
_MIN_CLUSTERED_SHARE = 0.35
_MIN_CLUSTERED_NODES = 6
# On a larger area than this, the headings hold the communities' names, which then need no key.
_MIN_AREA_FOR_NAMES = 2.4e5
# A path lies above the ordinary discs, and below the highlighted ones.
_PATH_ZORDER = 4.2
_MAX_HEADING_WIDTH = 215
# A map of many nodes has a label for about so many square points, so that it can be taken in at a glance.
_AREA_PER_LABEL = 15_000
# Unless the caller says which nodes to label, at most so many get priority: text keeps off them, and
# their labels may have leaders.
_MAX_PRIORITY_LABELS = 10
# A node this near to a labeled one, as a share of the map's width and height, is less likely to get a label.
_LABEL_DISTANCE = 0.2
# The labels are spread out among so many of the most popular nodes.
_MAX_LABEL_CANDIDATES = 400


@dataclass(eq=False, kw_only=True)
class NodeLinkDiagram:
    """Some nodes of a graph, with all that decides how they are drawn.

    Here a node is given by its place in `nodes`, and every array by node has an entry for each of those.

    Attributes
    ----------
    data
        The graph, and what the caller asked to see on it.
    nodes
        The nodes' positions in `data`.
    coloring, popularity, sizes, markers
        The nodes' communities, popularity, sizes and Matplotlib markers.
    links
        The lines to draw, as a symmetric matrix.
    widths
        The relative width, around 1, of each line in the upper triangle of `links`.
    positions
        Each node's (x, y), on any scale.
    users
        What to call the users, in the plural.
    is_fixed
        Whether the positions are the caller's, and so may only be scaled.
    highlighted
        The nodes to highlight, in the order in which they are to be labeled.
    steps
        A row for each step of a path, with the two nodes that a bold line joins.
    """

    data: FigureData
    nodes: np.ndarray
    coloring: Coloring
    popularity: np.ndarray
    sizes: SizeScale
    markers: np.ndarray
    links: sparse.csr_array
    widths: np.ndarray
    positions: np.ndarray
    users: str
    is_fixed: bool = False
    highlighted: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    steps: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.intp))

    def __post_init__(self) -> None:
        self._given_colors = self.data.colors(self.nodes)
        self._has_few_nodes = len(self.nodes) <= FEW_NODES
        self._has_many_nodes = len(self.nodes) > MAX_NODES_FOR_STRESS
        self._has_highlighted_nodes = len(self.highlighted) > 0

    @property
    def caption(self) -> str:
        """The sentences that say what the sizes and the colors mean."""
        text = self.sizes.caption
        if self._given_colors is not None:
            return text + self._given_colors.caption
        if self.coloring.entries:
            text += " Color: community."
        return text + self.coloring.gray_note

    def draw(self, canvas: Canvas, box: Box, markers: Sequence[tuple[str, str]]) -> None:
        """Fill `box` with the diagram and its key. The key explains `markers`, given as (text, marker)."""
        nominal = nominal_box((canvas.width, canvas.height))
        max_radius = largest_radius(self.sizes.relative, nominal)
        names_on_map = bool(box.width * box.height > _MIN_AREA_FOR_NAMES)

        key = marker_key(canvas, markers) + size_scale_key(canvas, self.sizes, max_radius)
        if self._given_colors is not None:
            key += self._given_colors.key(canvas)
        key += coloring_key(
            canvas, self._coloring_for_key(), omit=self._places_with_headings if names_on_map else ()
        )
        box = draw_key(canvas, box, key)

        xy, radii = self._place_discs(box, nominal, max_radius)
        placer = self._place_labels_and_draw_territories(canvas, box, xy, radii, names_on_map)
        self._draw_links(canvas, xy)
        if len(self.steps):
            canvas.strokes(xy[self.steps], INK, 1.4, zorder=_PATH_ZORDER)
        self._draw_nodes_and_labels(canvas, placer)

    @cached_property
    def _traits(self) -> dict[int, str]:
        """By number, the traits of each community that no other has, unless the caller gave it a name."""
        entries = self.coloring.entries
        notes = [entry.note for entry in entries]
        return {
            entry.number: _as_start_of_text(entry.note)
            for entry in entries
            if entry.note and notes.count(entry.note) == 1 and not entry.named_by_hand
        }

    def _coloring_for_key(self) -> Coloring:
        """Return the coloring with each community's first traits in front of its first item."""
        entries = []
        for entry in self.coloring.entries:
            if entry.number in self._traits:
                traits, *_ = self._traits[entry.number].split(NAME_SEPARATOR)
                entry = entry._replace(names=[", ".join(filter(None, [traits, _example(entry)]))])
            entries.append(entry)
        return self.coloring._replace(entries=entries)

    def _place_discs(self, box: Box, nominal: Box, max_radius: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the center of each disc in `box`, and its radius."""
        radii = max_radius * self.sizes.relative
        if self.is_fixed:
            xy = fit_into(self.positions, inset(box, 0.04 * box.width, max_radius + 0.03 * box.height))
        else:
            stretch = (box.width / nominal.width, box.height / nominal.height)
            xy = spread_out(self.positions, radii, nominal) * stretch + (box.left, box.top)
        # The highlighted discs grow only after the spacing, so that highlighting a node moves nothing.
        min_highlighted_radius = min(3.2 if len(self.highlighted) > 30 else 4.2, max_radius)
        radii[self.highlighted] = np.maximum(radii[self.highlighted], min_highlighted_radius)
        return xy, radii

    # Territories.

    @cached_property
    def _nearest_nodes(self) -> np.ndarray:
        """A row for each node, with the few nodes that lie nearest to it."""
        n_neighbors = 2 if self._has_few_nodes else 5
        _, nearest = KDTree(self.positions).query(self.positions, min(n_neighbors + 1, len(self.nodes)))
        # The nearest of all is the node itself.
        return nearest[:, 1:]

    @cached_property
    def _has_territories(self) -> bool:
        """Whether the communities beat chance, and lie in regions of their own."""
        places = self.coloring.places
        if not self.coloring.entries or len(places) < 3 or not self.data.tested.passed:
            return False
        agreement = (places[self._nearest_nodes] == places[:, None]).mean()
        by_chance = ((np.bincount(places) / len(places)) ** 2).sum()
        return bool(agreement - by_chance >= _MIN_NEIGHBOR_AGREEMENT * (1 - by_chance))

    def _lies_together(self, is_member: np.ndarray) -> bool:
        """Tell whether enough of a group's nodes lie among each other for a heading there to mean them."""
        is_among_members = is_member[self._nearest_nodes[is_member]].mean(axis=1) > 0.5
        needed = max(_MIN_CLUSTERED_SHARE * len(is_among_members), _MIN_CLUSTERED_NODES)
        return bool(is_among_members.sum() >= needed)

    @cached_property
    def _places_with_headings(self) -> list[int]:
        """The places among the coloring's entries of the communities that get a heading on the map."""
        if not (self._has_territories and self._has_many_nodes):
            return []
        places = range(len(self.coloring.entries))
        return [place for place in places if self._lies_together(self.coloring.places == place)]

    def _draw_territories(self, canvas: Canvas, placer: LabelPlacer, names_on_map: bool) -> None:
        """Draw the territories of the communities, and write the headings on them."""
        points = placer.xy
        places = self.coloring.places
        if self._has_few_nodes:
            points, places = self._with_points_on_inner_links(points, places)
        territories = Territories(placer.box, points)
        min_nodes = 1 if self._has_few_nodes else 5
        for place, entry in enumerate(self.coloring.entries):
            territories.draw(canvas, places == place, fill(entry.shade, 0.13), min_nodes)

        for heading, is_member in self._community_headings(names_on_map):
            spot = territories.reserve_spot(placer, is_member, heading)
            if spot is not None:
                heading.write(canvas, spot)

    def _with_points_on_inner_links(
        self, xy: np.ndarray, places: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add two points on each link inside a community, since few nodes lie too far apart to join up."""
        links = sparse.triu(self.links).tocoo()
        links.data[places[links.row] != places[links.col]] = 0
        links.eliminate_zeros()
        points = _points_along(links, xy, np.array([1 / 3, 2 / 3]))
        return np.vstack([xy, points]), np.concatenate([places, places[links.row], places[links.row]])

    def _community_headings(self, with_names: bool) -> list[tuple[Heading, np.ndarray]]:
        """Return the communities' headings, each with its members. Without names, a heading is a badge."""
        entries = [self.coloring.entries[place] for place in self._places_with_headings]
        if with_names:
            entries = _as_headings(entries, self._traits, self.users)
        else:
            entries = [entry._replace(names=[], note="", user_note="") for entry in entries]
        return [
            (Heading(entry), self.coloring.places == place)
            for place, entry in zip(self._places_with_headings, entries, strict=True)
        ]

    # Labels.

    def _place_labels_and_draw_territories(
        self, canvas: Canvas, box: Box, xy: np.ndarray, radii: np.ndarray, names_on_map: bool
    ) -> LabelPlacer:
        """Share out the space for text among the labels and the territories' headings.

        The labels that the caller asked for are placed first. The headings, which can go almost anywhere,
        come next, and the other labels last.
        """
        queue, n_labels = self._label_queue(box, xy)
        if self.data.max_labels is not None:
            priority = queue[:n_labels]
            requested = priority
        else:
            n_priority = n_labels if self._has_few_nodes else min(_MAX_PRIORITY_LABELS, n_labels // 3)
            priority = queue[:n_priority]
            requested = self.highlighted[:_MAX_PRIORITY_LABELS]

        placer = LabelPlacer(box, xy, radii, notable=queue[:n_labels])
        placer.guard(np.concatenate([priority, self.highlighted]))
        if self._has_few_nodes:
            placer.avoid(_points_along(sparse.triu(self.links).tocoo(), xy, np.linspace(0.04, 0.96, 24)))
        if len(self.steps):
            steps = sparse.coo_array((np.ones(len(self.steps)), tuple(self.steps.T)))
            placer.avoid(_points_along(steps, xy, np.linspace(0.04, 0.96, 24)))
        size = self._label_size(canvas, box)
        # Not every label finds a spot, so there are several candidates for each.
        candidates = queue[: 4 * max(n_labels, len(requested))]
        lines_by_node = self._label_lines(candidates, box.width, size)

        for node in requested.tolist():
            lines = lines_by_node.pop(node)
            if not placer.place(node, lines, size, leader=True):
                placer.place(node, lines, size, leader=True, insist=True)
        if self._has_territories:
            self._draw_territories(canvas, placer, names_on_map)
        for node, lines in lines_by_node.items():
            if len(placer.labels) >= n_labels:
                break
            placer.place(node, lines, size, leader=node in priority)
        return placer

    def _label_queue(self, box: Box, xy: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the nodes that may get a label, the most important first, and how many of them should."""
        by_popularity = np.argsort(-self.popularity, kind="stable")
        if self.data.max_labels is not None:
            queue = self.data.label_candidates(self.nodes, by_popularity, ids_too=self._has_few_nodes)
            return queue, self.data.max_labels

        order = by_popularity if self._has_few_nodes else self._spread_over_map(by_popularity, xy)
        nameable = self.data.label_candidates(self.nodes, order, ids_too=self._has_few_nodes)
        queue = pd.unique(np.concatenate([self.highlighted, nameable]))
        area = box.width * box.height
        if self._has_few_nodes:
            area_per_label = 900 if box.width > NARROW_WIDTH else 1800
            return queue, int(min(area / area_per_label, len(queue)))
        n_labels = int(min(max(area / _AREA_PER_LABEL, 7), 15 + len(self.nodes) / 12))
        if self._has_highlighted_nodes:
            queue = queue[: max(len(self.highlighted), n_labels // 2)]
        return queue, n_labels

    def _spread_over_map(self, by_popularity: np.ndarray, xy: np.ndarray) -> np.ndarray:
        """Reorder the nodes so that each next one is popular, and far from those before it.

        A node that lies among another community's nodes comes later, since its label would mislead.
        """
        candidates = by_popularity[:_MAX_LABEL_CANDIDATES]
        if len(candidates) < 3:
            return by_popularity
        labels = self.coloring.labels
        agreement = (labels[self._nearest_nodes[candidates]] == labels[candidates, None]).mean(axis=1)
        merits = (self.popularity[candidates] + 1e-9) * (0.25 + agreement)
        points = xy[candidates] / np.maximum(np.ptp(xy, axis=0), 1e-9)
        remoteness = np.ones(len(candidates))
        order = []
        for _ in candidates:
            best = np.argmax(np.where(remoteness < 0, -1, merits * remoteness))
            order.append(best)
            distances = np.hypot(*(points - points[best]).T)
            remoteness = np.minimum(remoteness, (distances / _LABEL_DISTANCE) ** 2)
            remoteness[best] = -1
        return np.concatenate([candidates[order], by_popularity[len(candidates) :]])

    def _label_size(self, canvas: Canvas, box: Box) -> float:
        if self._has_few_nodes and box.width > 520:
            return 9.0
        return SMALL_FONT_SIZE if canvas.narrow else 8.4

    def _label_lines(self, nodes: np.ndarray, map_width: float, size: float) -> dict[int, list[str]]:
        """Return the label of each of `nodes`, shortened and in one line or two."""
        max_name_width = min(0.52 * map_width, 24 * size)
        names = shorten_all(self.data.names(self.nodes[nodes]), max_name_width, size)
        max_line_ems = 22 if self._has_few_nodes else 14
        max_line_width = min(0.3 * map_width, max_line_ems * size)
        return {
            node: in_two_lines(name, max_line_width, size)
            for node, name in zip(nodes.tolist(), names, strict=True)
        }

    # Discs and lines.

    def _draw_nodes_and_labels(self, canvas: Canvas, placer: LabelPlacer) -> None:
        """Draw the nodes and their labels. The highlighted nodes are stressed, or else the labeled ones."""
        is_stressed = np.zeros(len(self.nodes), bool)
        if self._has_highlighted_nodes:
            is_stressed[self.highlighted] = True
        else:
            is_stressed[[label.node for label in placer.labels]] = True

        if self._given_colors is None:
            full_colors = fill(self.coloring.shades)
            faded_colors = translucent(self.coloring.shades)
        else:
            full_colors = self._given_colors.rgba
            faded_colors = full_colors.copy()
        opacity = 0.55 if self._has_highlighted_nodes and not self._has_few_nodes else 1
        faded_colors[:, 3] *= np.where(placer.under_text(), 0.3, opacity)

        for marker in np.unique(self.markers):
            has_marker = self.markers == marker
            ordinary = np.flatnonzero(has_marker & ~is_stressed)
            if len(ordinary):
                radii = placer.radii[ordinary]
                rims = np.minimum(0.15 * radii, 0.4)
                canvas.marks(placer.xy[ordinary], radii, faded_colors[ordinary], marker, linewidths=rims)
            stressed = np.flatnonzero(has_marker & is_stressed)
            if len(stressed):
                xy = placer.xy[stressed]
                radii = placer.radii[stressed]
                colors = INK if marker in SOLID_MARKERS else full_colors[stressed]
                rims = np.clip(0.2 * radii, 0.5, 0.8)
                canvas.marks(xy, radii, colors, marker, zorder=5, edgecolors=INK, linewidths=rims)
        placer.write(canvas, is_stressed)

    def _draw_links(self, canvas: Canvas, xy: np.ndarray) -> None:
        """Draw the links inside a colored community in its color, over the others in gray."""
        links = sparse.triu(self.links, 1).tocoo()
        if not links.nnz:
            return
        # The more links there are, and the smaller the canvas, the thinner and fainter they are drawn.
        boldness = float(np.clip(12 / np.sqrt(links.nnz), 0.3, 1))
        scale = min(canvas.width / 560, 1) ** 0.7
        widths = 1.3 * boldness * scale * self.widths
        opacity = 0.12 + 0.5 * boldness
        if self._has_highlighted_nodes:
            opacity *= 0.6
        # Long links are fainter still, since they would otherwise take most of the ink.
        lengths = np.hypot(*(xy[links.row] - xy[links.col]).T)
        max_unfaded_length = 500 * scale * boldness**2
        opacities = opacity * np.minimum(1, max_unfaded_length / (lengths + 1)) ** 0.6

        ends = np.stack([xy[links.row], xy[links.col]], axis=1)
        shades = self.coloring.shades[links.row]
        is_inside = self.coloring.labels[links.row] == self.coloring.labels[links.col]
        is_colored = is_inside & (shades != REST) & (shades != PLAIN)
        grays = np.column_stack([np.full((links.nnz, 3), 0.55), 0.8 * opacities])
        canvas.strokes(ends[~is_colored], grays[~is_colored], widths[~is_colored])
        colors = fill(shades[is_colored], opacities[is_colored])
        canvas.strokes(ends[is_colored], colors, widths[is_colored], zorder=3)


def _as_start_of_text(note: str) -> str:
    """Return a note to begin a text with. A span of years may stand alone, and then needs a "from"."""
    return re.sub("^(mostly|often) ", lambda match: f"{match[1].capitalize()} from ", note)


def _example(entry: LegendEntry) -> str:
    """Return the words that tie a community's traits to the item by which the other figures name it."""
    return "" if is_nameless(entry.names, entry.number) else f"such as {entry.names[0]}"


def _as_headings(entries: list[LegendEntry], traits: dict[int, str], users: str) -> list[LegendEntry]:
    """Return the entries with a heading's bold lines as their `names`, and its small lines as their notes.

    A community's `traits` say what it is, so they come first. Without any, its items stand for it.
    The last line has the first trait of its users, for whom `users` is the noun.
    """
    headings = []
    for entry in entries:
        first_of_users, *_ = entry.user_note.split(NAME_SEPARATOR)
        user_note = shorten(note_on_users(first_of_users, users), _MAX_HEADING_WIDTH, SMALL_FONT_SIZE)
        entry = entry._replace(user_note=user_note)
        if entry.number in traits:
            example = shorten(_example(entry), _MAX_HEADING_WIDTH, SMALL_FONT_SIZE)
            headings.append(
                entry._replace(names=traits[entry.number].split(NAME_SEPARATOR)[:2], note=example)
            )
        else:
            names = [] if is_nameless(entry.names, entry.number) else entry.names[:2]
            headings.append(entry._replace(names=names))
    # The lines are shortened all together, so that they stay distinct.
    all_lines = [line for heading in headings for line in heading.names]
    short_lines = iter(shorten_all(all_lines, _MAX_HEADING_WIDTH, HEADING_FONT_SIZE, bold=True))
    return [heading._replace(names=list(islice(short_lines, len(heading.names)))) for heading in headings]


def _points_along(links: sparse.coo_array, xy: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the points at each of `shares` of the way along every link, one share after the other."""
    starts = xy[links.row]
    points = starts + shares[:, None, None] * (xy[links.col] - starts)
    return points.reshape(-1, 2)
