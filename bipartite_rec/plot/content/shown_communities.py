"""The communities that a figure shows: which they are, whether they beat chance, and which get a color."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities import Communities, Evidence, Partition, as_communities, hierarchy_from, leiden
from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.quality import labels_on
from bipartite_rec.communities.result import found_on
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.biadjacency import select_links
from bipartite_rec.plot.drawing.canvas import Canvas
from bipartite_rec.plot.drawing.keys import KeyItem, LegendEntry, category_key, community_key
from bipartite_rec.plot.drawing.palette import PLAIN, REST, shades_for
from bipartite_rec.plot.drawing.wording import community_names, counted, one_line
from bipartite_rec.projection import Projection

Levels: TypeAlias = Partition | pd.Series | pd.DataFrame | Sequence[Communities]
_FIRST_YEAR = 1000


class Coloring(NamedTuple):
    """The communities of the nodes that are drawn. `places` are in `plates`, or one past them for gray."""

    plates: list[LegendEntry]
    labels: np.ndarray
    places: np.ndarray
    shades: np.ndarray
    gray: str  # such as "3 smaller communities"

    @classmethod
    def plain(cls, count: int) -> "Coloring":
        """For nodes that are in no communities."""
        return cls([], np.zeros(count, np.intp), np.zeros(count, np.intp), np.full(count, PLAIN), "")

    @property
    def gray_note(self) -> str:
        return f" Gray: {self.gray}." if self.gray else ""

    def key(self, canvas: Canvas, names: bool = True, but: Collection[int] = ()) -> list[KeyItem]:
        """The key to the plates, `but` for those at these places."""
        plates = [plate for place, plate in enumerate(self.plates) if place not in but]
        # A narrow caption has no room to explain the gray.
        gray = category_key(canvas, ["others"], [REST]) if self.gray and canvas.narrow else []
        return community_key(canvas, plates, names) + gray

    def take(self, nodes: np.ndarray) -> "Coloring":
        return self._replace(labels=self.labels[nodes], places=self.places[nodes], shades=self.shades[nodes])

    def neutral(self) -> "Coloring":
        """The same without hues, which something else needs."""
        plates = [plate._replace(shade=PLAIN) for plate in self.plates]
        return self._replace(plates=plates, shades=np.where(self.shades == REST, REST, PLAIN))


@dataclass(frozen=True, eq=False)
class ShownCommunities:
    """A partition of one graph's nodes. `deeper` are the levels under it, as they were given or found."""

    network: Network
    labels: np.ndarray
    described: Communities  # by the same labels: what gives the names, the notes and the evidence
    numbers: np.ndarray  # by label: what the caller calls each
    deeper: Sequence[Communities]
    lasting: bool = False  # whether the numbers come from a dict, such as one period of `track`
    completed: bool = False  # whether a side that the partition lacked was added to it

    @cached_property
    def districts(self) -> "ShownCommunities | None":
        return on_graph(self.network, self.deeper, 0) if self.deeper else None

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.described.summary(1)

    @cached_property
    def notes(self) -> list[str]:
        return list(map(one_line, self.described.notes(2)))

    def coloring(self, nodes: np.ndarray, most: int = REST) -> Coloring:
        """Give colors to the `most` communities that have most of `nodes`. A lone node is no community."""
        labels = self.labels[nodes]
        sizes = np.bincount(self.labels)
        drawn = np.bincount(labels, minlength=len(sizes)) * (sizes > 1)
        colored = np.argsort(-drawn, kind="stable")[: min(most, np.count_nonzero(drawn))].tolist()
        colored.sort(key=self.numbers.__getitem__)
        shades = shades_for(self.numbers[colored].tolist(), self.lasting)
        names = community_names(self.described, colored)
        plates = [
            LegendEntry(
                number := int(self.numbers[label]),
                shades[number],
                [f"Community {number}"] if names[label] == [f"Community {label}"] else names[label],
                self.notes[label],
                label in self.described.names,
            )
            for label in colored
        ]
        place_of = np.full(len(sizes), len(plates))
        place_of[colored] = range(len(plates))
        places = place_of[labels]
        gray = len(np.unique(labels[places == len(plates)]))
        return Coloring(
            plates,
            labels,
            places,
            np.array([plate.shade for plate in plates] + [REST])[places],
            counted(gray, "smaller communities") if gray else "",
        )


def holds_values(given: Any, sides: Sequence[Side]) -> bool:
    """Whether a dict that came as communities holds something else, such as genres, years or scores."""
    if not isinstance(given, Mapping | pd.Series) or not len(given):
        return False
    values = [value for _, value in given.items()]
    if all(isinstance(value, Real) or value is None for value in values):
        numbers = np.array(values, float)
        return not (numbers % 1 == 0).all() or numbers.min() >= _FIRST_YEAR
    several = any(isinstance(v, list | set) or (isinstance(v, str) and "|" in v) for v in values)
    return several or any(set(given.keys()).isdisjoint(side.nodes) for side in sides)


def as_levels(given: Levels) -> list[Any]:
    """The levels of a hierarchy, or a lone partition as the only level."""
    if isinstance(given, pd.DataFrame) and {"node", "community"} <= set(given.columns):
        return [given.set_index("node")["community"]]  # one period of `track`
    nested = isinstance(given, list | tuple) and all(isinstance(level, Communities) for level in given)
    return list(given) if nested else [given]


def own_labels(partition: Any, given: Communities) -> tuple[np.ndarray | None, dict[int, str]]:
    """What a dict calls its communities, by their labels in `given`: numbers, or else names."""
    if not isinstance(partition, Mapping | pd.Series):
        return None, {}
    called = dict(
        sorted(dict(zip(given.labels.tolist(), (v for _, v in partition.items()), strict=True)).items())
    )
    if all(isinstance(v, Real) and not isinstance(v, bool) and v % 1 == 0 for v in called.values()):
        return np.array(list(called.values()), np.int64), {}
    return None, {label: str(name) for label, name in called.items()}


def on_graph(network: Network, levels: Sequence[Any], seed: int) -> ShownCommunities:
    """Lay the first of `levels` on a graph. A node that it lacks is alone, unless it lacks a whole side."""
    given = as_communities(levels[0])
    labels, completed = labels_on(network, given), False
    numbers = np.arange(labels.max() + 1)
    if network.bipartite:
        as_it_is = _found_here(given, network) and np.array_equal(labels, given.labels)
    else:  # named from the whole graph, a community is called the same here as in the other figures
        as_it_is = given.modularity_kind == "Barber" and labels.max() < len(given)
    if as_it_is:
        return ShownCommunities(network, labels, given, numbers, levels[1:])

    own_numbers, own_names = own_labels(levels[0], given)
    names, lasting = own_names or given.names, own_numbers is not None
    if own_numbers is not None:
        numbers = np.append(own_numbers, np.full(len(labels), -1))
    if network.bipartite:
        rows, columns = network.by_side(labels)
        for own, others, links in ((rows, columns, network.matrix), (columns, rows, network.matrix.T)):
            if (own >= len(given)).all():
                _join_the_most_linked(own, others, links)
                completed = True
    described = found_on(network, labels, seed=seed)
    before = labels[np.unique(described.labels, return_index=True)[1]]
    described = replace(
        described, names={new: names[old] for new, old in enumerate(before.tolist()) if old in names}
    )
    if not network.bipartite:
        described = replace(described, inside=network.degrees * _weight_kept(network, labels))
    return ShownCommunities(
        network, described.labels, described, numbers[before], levels[1:], lasting, completed
    )


def _found_here(given: Communities, network: Network) -> bool:
    """Whether the figures that `given` carries are true of `network`."""
    there = None if given.origin is None else given.origin.network
    if there is None or there.weight != network.weight or there.matrix.shape != network.matrix.shape:
        return False
    return not (there.matrix != network.matrix).nnz


def _join_the_most_linked(labels: np.ndarray, others: np.ndarray, links: sparse.sparray) -> None:
    members = sparse.csr_array((np.ones(len(others)), others, np.arange(len(others) + 1)))
    ties = sparse.csr_array(links @ members)
    linked = np.diff(ties.indptr) > 0
    labels[linked] = ties.argmax(axis=1)[linked]


def _weight_kept(network: Network, labels: np.ndarray) -> np.ndarray:
    """The share of each node's weight that stays inside. In a dense projection, edge counts tell nothing."""
    edges = network.matrix.tocoo()
    kept = np.bincount(edges.row, edges.data * (labels[edges.row] == labels[edges.col]), len(labels))
    return kept / np.maximum(network.strengths[0], np.finfo(float).tiny)


class Finding(NamedTuple):
    """Communities, if there are any, and their test against chance, if one applies."""

    communities: ShownCommunities | None
    evidence: Evidence | None

    @property
    def doubtful(self) -> bool:
        return self.evidence is not None and not self.evidence.verdict.passed

    @property
    def verdict(self) -> str:
        """A caption's sentence on the test."""
        if self.evidence is None:
            return ""
        theirs = f"{self.evidence.verdict.expected:z.2f} in shuffled graphs searched alike"
        if self.communities is None:
            best = self.evidence.verdict.observed
            return f" No communities beat chance: modularity {best:z.2f}, against {theirs}."
        ours = f"Barber's modularity {self.communities.described.modularity:z.2f}"
        added = " The side that they lack joins those of most of its links." * self.communities.completed
        if self.doubtful:
            return f" The communities do not beat chance: {ours}, against {theirs}.{added}"
        if self.evidence.splits:
            return f" {ours}. Each split of a broader community beats shuffles of its links."
        return f" {ours} beats chance: {theirs}.{added}"


def find(
    graph: Biadjacency | Projection, given: Levels | None, weight: str | None, seed: int, depth: int
) -> Finding:
    """Take the `given` communities and test them, or find `depth` levels. A one-mode graph gets no test."""
    network = network_of(graph, weight)
    levels: list[Any] = [] if given is None else as_levels(given)
    if not levels and network.matrix.nnz:
        broad = leiden(graph, weight=weight, seed=seed)
        if broad.evidence is not None and not broad.evidence.verdict.passed:
            return Finding(None, broad.evidence)
        if given is None:
            levels = hierarchy_from(broad, depth) or [broad]
    if not levels:
        return Finding(None, None)
    communities = on_graph(network, levels, seed)
    return Finding(
        communities, communities.described.evidence if network.bipartite and network.matrix.nnz else None
    )


def find_within(
    graph: Biadjacency | Projection,
    whole: ShownCommunities,
    members: np.ndarray,
    weight: str | None,
    seed: int,
) -> Finding:
    """The districts of the community that has these `members`, tested on its own links."""
    rows, columns = whole.network.by_side(members)
    links = graph.matrix.tocoo()
    kept = rows[links.row] & columns[links.col]
    if isinstance(graph, Biadjacency):
        own: Biadjacency | Projection = select_links(graph, kept)
    else:
        own = replace(
            graph,
            matrix=sparse.csr_array((links.data[kept], (links.row[kept], links.col[kept])), links.shape),
        )
    if whole.districts is None:
        return find(own, None, weight, seed, depth=1)
    if len(np.unique(whole.districts.labels[members])) == 1:
        return Finding(None, None)
    return find(own, whole.deeper, weight, seed, depth=1)
