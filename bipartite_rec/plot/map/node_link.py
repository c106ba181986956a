"""Nodes and links on a canvas: the drawing that the map and the picture of a small graph share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from bipartite_rec.display.colors import PLAIN, REST
from bipartite_rec.display.node_values import SizeScale
from bipartite_rec.display.shown_communities import Coloring, LegendEntry
from bipartite_rec.maps.embedding import MOST_FOR_STRESS
from bipartite_rec.maps.map import FEW_NODES
from bipartite_rec.plot.content.figure_data import FigureData
from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, SOLID_MARKS, Box, Canvas
from bipartite_rec.plot.drawing.keys import coloring_key, draw_key, marker_key, size_scale_key
from bipartite_rec.plot.drawing.palette import INK, fill, quiet
from bipartite_rec.plot.drawing.placement import LabelPlacer, fit, inset
from bipartite_rec.plot.drawing.text import in_two_lines, shorten_all
from bipartite_rec.plot.map.positions import largest_radius, nominal_box, spaced
from bipartite_rec.plot.map.territories import TITLE, Heading, Territories

_NAMED_DISTRICT = 0.02  # the share of the nodes from which a district is drawn
_SURE_LABELS = 10
_APART = 0.4  # how far nearest neighbors must agree for territories: 0 by luck, 1 always


@dataclass(eq=False)
class NodeLinkDiagram:
    """`nodes` are positions in `data`; the other arrays have an entry for each of them."""

    data: FigureData
    nodes: np.ndarray
    coloring: Coloring
    popularity: np.ndarray
    sizes: SizeScale
    markers: np.ndarray
    links: sparse.csr_array
    widths: np.ndarray  # of the upper triangle of `links`, around 1
    positions: np.ndarray
    fixed: bool = False  # whether the positions are the caller's
    marked: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))  # in the order of their naming

    def __post_init__(self) -> None:
        self._colors = self.data.colors(self.nodes)

    @property
    def caption(self) -> str:
        """What sizes and colors mean."""
        if self._colors is not None:
            return self.sizes.caption + self._colors.caption
        return (
            self.sizes.caption
            + " Color: community." * bool(self.coloring.entries)
            + " Darker ground: its districts." * bool(self._districts)
            + self.coloring.gray_note
        )

    @cached_property
    def _nearest(self) -> np.ndarray:
        return KDTree(self.positions).query(
            self.positions, min(6 if len(self.nodes) > FEW_NODES else 3, len(self.nodes))
        )[1][:, 1:]

    @cached_property
    def _has_territories(self) -> bool:
        """Whether the communities are more than chance, and lie in regions of their own."""
        places = self.coloring.places
        if not self.coloring.entries or len(places) < 3 or self.data.tested.doubtful:
            return False
        by_luck = ((np.bincount(places) / len(places)) ** 2).sum()
        return bool((places[self._nearest] == places[:, None]).mean() - by_luck >= _APART * (1 - by_luck))

    def _holds_ground(self, members: np.ndarray) -> bool:
        """Whether enough of these nodes lie among their own kind for a name on the spot to mean them."""
        at_home = members[self._nearest[members]].mean(axis=1) > 0.5
        return bool(at_home.sum() >= max(0.35 * len(at_home), 6))

    @cached_property
    def _districts(self) -> dict[int, np.ndarray]:
        """The members of each district that has ground of its own on a large map."""
        if not self._has_territories or len(self.nodes) <= MOST_FOR_STRESS:
            return {}
        communities = self.data.tested.communities
        if communities is None or (districts := communities.districts) is None:
            return {}
        labels = districts.labels[self.data.in_graph(self.nodes)]
        is_part = (
            np.bincount(districts.labels)[labels] < np.bincount(communities.labels)[self.coloring.labels]
        )
        counts = np.bincount(labels[is_part & (self.coloring.shades != REST)])
        large = np.flatnonzero(counts >= max(_NAMED_DISTRICT * len(labels), 12)).tolist()
        return {label: labels == label for label in large if self._holds_ground(labels == label)}

    def draw(self, canvas: Canvas, box: Box, markers: Sequence[tuple[str, str]]) -> None:
        """Fill `box` with the diagram and its key, in which `markers` are explained as (text, marker)."""
        nominal = nominal_box((canvas.width, canvas.height))
        radius = largest_radius(self.sizes.relative, nominal)
        radii = radius * self.sizes.relative
        plates = self.coloring.entries
        grounded = [
            place
            for place in range(len(plates) * self._has_territories)
            if len(self.nodes) > MOST_FOR_STRESS and self._holds_ground(self.coloring.places == place)
        ]
        roomy = bool(box.width * box.height > 2.4e5)  # for names on the spot, which then need no key
        key = marker_key(canvas, markers) + size_scale_key(canvas, self.sizes, radius)
        key += [] if self._colors is None else self._colors.key(canvas)
        key += coloring_key(canvas, self.coloring, but=grounded * roomy)
        box = draw_key(canvas, box, key)
        if self.fixed:
            xy = fit(self.positions, inset(box, 0.04 * box.width, radius + 0.03 * box.height))
        else:
            xy = spaced(self.positions, radii, nominal) * (
                box.width / nominal.width,
                box.height / nominal.height,
            )
            xy += box[:2]
        radii[self.marked] = np.maximum(
            radii[self.marked], min(3.2 if len(self.marked) > 30 else 4.2, radius)
        )

        placer = self._write(canvas, box, xy, radii, self._headings(grounded, roomy))
        self._draw_links(canvas, xy)
        self._draw_nodes(canvas, placer)

    def _write(
        self,
        canvas: Canvas,
        box: Box,
        xy: np.ndarray,
        radii: np.ndarray,
        headings: Iterable[tuple[Heading, np.ndarray]],
    ) -> LabelPlacer:
        """Draw the territories with their `headings`, and find places for the labels."""
        (queue, wanted), few = self._naming_order(box), len(self.nodes) <= FEW_NODES
        placer = LabelPlacer(box, xy, radii, queue[:wanted])
        if few:
            placer.avoid(_along(xy, sparse.triu(self.links).tocoo(), np.linspace(0.04, 0.96, 24)))
        all_sure = few or self.data.most_named is not None
        sure = queue[: wanted if all_sure else min(_SURE_LABELS, wanted // 3)]
        placer.guard(np.concatenate([sure, self.marked]))
        # What the caller asked for is placed first; then the headings, which can go almost anywhere.
        asked = sure if self.data.most_named is not None else self.marked[:_SURE_LABELS]
        size = 9.0 if few and box.width > 520 else SMALL_TYPE if canvas.narrow else 7.8
        labels = self._labels(queue[: 4 * max(wanted, len(asked))], box.width, size)
        for node in asked.tolist():
            lines = labels.pop(node)
            if not placer.tag(node, lines, size, leader=True):
                placer.tag(node, lines, size, leader=True, insist=True)
        if self._has_territories:
            ground = self._draw_territories(canvas, placer)
            for heading, members in headings:
                if spot := ground.spot_for(placer, members, heading):
                    heading.write(canvas, spot)
        for node, lines in labels.items():
            if len(placer.tags) < wanted:
                placer.tag(node, lines, size, leader=node in sure)
        return placer

    def _naming_order(self, box: Box) -> tuple[np.ndarray, int]:
        """The nodes to name, and how many: the marked, then the popular, above all where they lead."""
        order = np.argsort(-self.popularity, kind="stable")
        if self.data.most_named is None:
            parts = -1 - self.coloring.places
            for label, members in self._districts.items():
                parts[members] = label
            ahead = pd.Series(order).groupby(parts[order]).cumcount().to_numpy()
            worth = np.sqrt(self.popularity[order] / (1 + ahead)) * np.where(
                self.coloring.shades[order] == REST, 0.6, 1
            )
            order = np.concatenate([order[:5], order[np.argsort(-worth, kind="stable")]])
        few = len(self.nodes) <= FEW_NODES
        marked = self.marked if self.data.most_named is None else self.marked[:0]
        order = pd.unique(np.concatenate([marked, self.data.to_name(self.nodes, order, ids_too=few)]))
        if self.data.most_named is not None:
            return order, self.data.most_named
        area = box.width * box.height
        wanted = int(
            min(area / (900 if box.width > 400 else 1800), len(order))
            if few
            else min(max(area / 7000, 7), 15 + len(self.nodes) / 12)
        )
        return order[: max(len(marked), wanted // 2)] if len(marked) and not few else order, wanted

    def _labels(self, nodes: np.ndarray, width: float, size: float) -> dict[int, list[str]]:
        names = shorten_all(self.data.names(self.nodes[nodes]), min(0.52 * width, 24 * size), size)
        room = min(0.3 * width, (22 if len(self.nodes) <= FEW_NODES else 14) * size)
        return {
            node: in_two_lines(name, room, size) for node, name in zip(nodes.tolist(), names, strict=True)
        }

    def _draw_territories(self, canvas: Canvas, placer: LabelPlacer) -> Territories:
        xy, places = placer.xy, self.coloring.places
        if len(xy) <= FEW_NODES:
            # Few nodes lie far apart, so the links among them count as ground too.
            edges = sparse.triu(self.links).tocoo()
            edges.data = edges.data * (places[edges.row] == places[edges.col])
            edges.eliminate_zeros()
            xy = np.vstack([xy, _along(xy, edges, np.array([1 / 3, 2 / 3]))])
            places = np.concatenate([places, places[edges.row], places[edges.row]])
        ground = Territories(placer.box, xy)
        for place, plate in enumerate(self.coloring.entries):
            ground.draw(
                canvas, places == place, fill(plate.shade, 0.1), 1 if len(self.nodes) <= FEW_NODES else 5
            )
        for members in self._districts.values():
            ground.draw(canvas, members, fill(self.coloring.shades[members][0], 0.09), 10)
        return ground

    def _headings(self, grounded: list[int], roomy: bool) -> Iterator[tuple[Heading, np.ndarray]]:
        """What to write on the ground, and whose ground: numbers; with room, names and notes too."""
        plates = [self.coloring.entries[place] for place in grounded]
        names = iter(shorten_all([name for plate in plates for name in plate.names[:2]], 165, TITLE, True))
        for place, plate in zip(grounded, plates, strict=True):
            own = [next(names) for _ in plate.names[:2]]
            if not roomy or plate.names == [f"Community {plate.number}"]:
                own = []
            yield Heading(plate._replace(names=own, note=plate.note * roomy)), self.coloring.places == place
        for label, members in (
            self._districts.items() if roomy and not len(self.marked) and not self._colors else ()
        ):
            if note := self.data.tested.communities.districts.notes[label]:  # type: ignore[union-attr]
                yield Heading(LegendEntry(label, self.coloring.shades[members][0], [], note), True), members

    def _draw_nodes(self, canvas: Canvas, placer: LabelPlacer) -> None:
        ringed = np.zeros(len(self.nodes), bool)
        ringed[self.marked if len(self.marked) else [tag.node for tag in placer.tags]] = True
        full = fill(self.coloring.shades) if self._colors is None else self._colors.rgba
        plain = quiet(self.coloring.shades) if self._colors is None else full.copy()
        plain[:, 3] *= np.where(placer.under_text(), 0.3, 0.55 if len(self.marked) else 1)
        xy, radii = placer.xy, placer.radii
        for marker in np.unique(self.markers):
            if (own := ~ringed & (self.markers == marker)).any():
                canvas.marks(
                    xy[own], radii[own], plain[own], marker, linewidths=np.minimum(0.15 * radii[own], 0.4)
                )
            if (own := ringed & (self.markers == marker)).any():
                colors, rims = (
                    INK if marker in SOLID_MARKS else full[own],
                    np.clip(0.2 * radii[own], 0.5, 0.8),
                )
                canvas.marks(xy[own], radii[own], colors, marker, zorder=5, edgecolors=INK, linewidths=rims)
        placer.write(canvas, ringed)

    def _draw_links(self, canvas: Canvas, xy: np.ndarray) -> None:
        edges = sparse.triu(self.links, 1).tocoo()
        if not edges.nnz:
            return
        ends = np.stack([xy[edges.row], xy[edges.col]], axis=1)
        shades, labels = self.coloring.shades[edges.row], self.coloring.labels
        inside = (labels[edges.row] == labels[edges.col]) & (shades != REST) & (shades != PLAIN)
        boldness, scale = float(np.clip(12 / np.sqrt(edges.nnz), 0.3, 1)), min(canvas.width / 560, 1) ** 0.7
        widths = 1.3 * boldness * scale * self.widths
        strength = (0.12 + 0.5 * boldness) * (0.6 if len(self.marked) else 1)
        # Long links would otherwise take most of the ink.
        strength *= (
            np.minimum(1, 500 * scale * boldness**2 / (np.hypot(*(ends[:, 0] - ends[:, 1]).T) + 1)) ** 0.6
        )
        gray = np.column_stack([np.full((edges.nnz, 3), 0.55), 0.8 * strength])
        canvas.strokes(ends[~inside], gray[~inside], widths[~inside])
        canvas.strokes(ends[inside], fill(shades[inside], strength[inside]), widths[inside], zorder=3)


def _along(xy: np.ndarray, edges: sparse.coo_array, shares: np.ndarray) -> np.ndarray:
    """The points at each of `shares` of the way along every edge."""
    return (xy[edges.row] + shares[:, None, None] * (xy[edges.col] - xy[edges.row])).reshape(-1, 2)
