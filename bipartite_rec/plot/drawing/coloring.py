"""Communities as figures show them: each with one number, one color and one name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bipartite_rec.communities import Communities, Partition, as_communities, leiden
from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.quality import labels_on
from bipartite_rec.errors import require_count
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.titles import split_title
from bipartite_rec.plot.drawing.canvas import Box, Canvas
from bipartite_rec.plot.drawing.palette import INK, REST, fill, is_light
from bipartite_rec.plot.drawing.text import shorten, width_of
from bipartite_rec.plot.drawing.wording import counted, names_of, one_line, title_of
from bipartite_rec.projection import Projection

BADGE = 6.5  # the radius of a community's numbered disc
_NAMES = 4


@dataclass(frozen=True, eq=False)
class Groups:
    """The community of each node of a graph, numbered as in the Communities that came in."""

    labels: np.ndarray
    modularity: float
    described: Communities

    @cached_property
    def shades(self) -> np.ndarray:
        """Each node's place in the palette."""
        return np.where(self.described.sizes[self.labels] > 1, np.minimum(self.labels, REST), REST)

    @cached_property
    def names(self) -> dict[int, list[str]]:
        """The items that most set each colored community apart."""
        side = self.described.sides[-1]
        best = self.described.characteristic_items(_NAMES).query(f"community < {REST}")
        position = {node: place for place, node in enumerate(side.nodes)}
        names: dict[int, list[str]] = {number: [] for number in range(REST)}
        titles = names_of(side, [position[node] for node in best["node"]])
        for number, name in zip(best["community"], titles, strict=True):
            names[number].append(name)
        return {number: own or [f"Community {number}"] for number, own in names.items()}

    @cached_property
    def notes(self) -> dict[int, str]:
        return notes_on(self.described, range(REST))

    def gray_note(self, nodes: np.ndarray) -> str:
        """A caption's sentence on those of `nodes` that have no color."""
        gray = len(np.unique(self.labels[nodes][self.shades[nodes] == REST]))
        return f" Gray: {counted(gray, 'smaller communities')}." if gray else ""


def notes_on(communities: Communities, numbers: Iterable[int]) -> dict[int, str]:
    """Each community's marked genres and usual years, where the data has them."""
    side = communities.sides[-1]
    genres = communities.summary(6)["genres"] if "genres" in side.attributes else {}
    labels, degrees = communities.labels[-len(side) :], communities.degrees[-len(side) :]
    notes = {}
    for number in numbers:
        own = np.flatnonzero(labels == number)
        leading = own[np.argsort(-degrees[own], kind="stable")[:100]]
        marked = [
            genre
            for genre in genres.get(number, "").split(", ")
            if genre and _is_common(genre, side, leading)
        ]
        years = _usual_years([title_of(side, position) for position in leading])
        notes[number] = " · ".join(filter(None, [one_line(", ".join(marked[:2])), years]))
    return notes


def _is_common(genre: str, side: Side, items: np.ndarray) -> bool:
    """Three westerns among a hundred items can be far above chance, and still no fit name for them."""
    return sum(genre in str(own) for own in side.attributes["genres"][items]) >= 0.3 * len(items)


def _usual_years(titles: list[str | None]) -> str:
    years = [int(year) for title in titles if title and (year := split_title(title)[1])]
    if len(years) < max(8, len(titles) / 2):
        return ""
    first, last = np.quantile(years, [0.25, 0.75], method="nearest")
    return f"mostly {first}" + (f"–{last}" if last > first else "")


def groups_of(graph: Biadjacency | Projection, partition: Partition | None, seed: int) -> Groups:
    """Take `partition`, or find one. A node that it lacks is alone."""
    require_count("seed", seed, 0)
    given = leiden(graph, seed=seed) if partition is None else as_communities(partition)
    network = network_of(graph)
    labels = labels_on(network, given)
    score, inside = network.measure(labels)
    if not network.bipartite:
        if given.modularity_kind == "Barber" and labels.max() < len(given):
            # Named from the whole graph, a community is called the same here as in the other figures.
            return Groups(labels, score, given)
        inside = network.degrees * _weight_kept(network, labels)
    return Groups(labels, score, Communities(network.sides, labels, network.degrees, inside))


def _weight_kept(network: Network, labels: np.ndarray) -> np.ndarray:
    """The share of each node's weight that stays inside. In a dense projection, edge counts tell nothing."""
    edges = network.matrix.tocoo()
    kept = np.bincount(edges.row, edges.data * (labels[edges.row] == labels[edges.col]), len(labels))
    return kept / np.maximum(network.strengths[0], np.finfo(float).tiny)


def badge(canvas: Canvas, x: float, y: float, number: int) -> None:
    """Draw a community's number on its color, so that color is never the only cue."""
    canvas.marks([x, y], BADGE, [fill(number)], "s", zorder=9, linewidths=0)
    canvas.text(
        x, y + 0.3, str(number), 8, bold=True, ha="center", color=INK if is_light(number) else "white"
    )


def community_key(canvas: Canvas, box: Box, groups: Groups, numbers: list[int]) -> Box:
    """Name communities along the bottom of `box`, and return the room above."""
    if not numbers:
        return box
    texts = [" · ".join(groups.names[number][:2]) for number in numbers]
    cell = min(max(width_of(text, 8) for text in texts) + 32, 230 if len(numbers) < 7 else 140)
    rows = -(-len(numbers) // max(int(box.width // cell), 1))
    across = -(-len(numbers) // rows)
    cell, top = min(box.width / across, 1.6 * cell), box.bottom - 16 * rows
    for place, (number, text) in enumerate(zip(numbers, texts, strict=True)):
        x, y = box.left + place % across * cell, top + place // across * 16 + 8
        badge(canvas, x + BADGE, y, number)
        canvas.text(x + 17, y, shorten(text, cell - 24, 8), 8)
    return box._replace(bottom=top - 6)
