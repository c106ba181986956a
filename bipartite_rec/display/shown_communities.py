"""The communities that a figure or a page shows, whether they beat chance, and their colors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.colors import PLAIN, REST, labels_to_color, shades_for
from bipartite_rec.communities import Communities, Evidence, Hierarchy, hierarchy_of_any_graph
from bipartite_rec.communities.evidence import NONE_PASSED_SUBJECT, verdict_sentence
from bipartite_rec.communities.joining import join_by_links
from bipartite_rec.communities.network import Network, network_of
from bipartite_rec.communities.result import found_on, origin_of, summary_of_every_number, with_columns
from bipartite_rec.display.wording import community_names, is_nameless, one_line
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.biadjacency import select_links
from bipartite_rec.graph.partitions import NO_COMMUNITY, Assignment, Partition, first_members, partition_on
from bipartite_rec.plurals import counted
from bipartite_rec.projection import Projection

# What ``communities=`` takes: any form of partition, or the levels of a hierarchy.
Levels: TypeAlias = Partition | Sequence[Communities]


class LegendEntry(NamedTuple):
    """How one community is presented.

    Attributes
    ----------
    number, shade
        The number that it is shown under, and the index of its color.
    names
        The name that it was given, or else the items that most set it apart, or else "Community 3".
    note
        Its line of `Communities.notes` for the items, or for the nodes of a one-mode graph.
    named_by_hand
        Whether the caller gave it its name.
    user_note
        Its line of `Communities.notes` for the users.
    """

    number: int
    shade: int
    names: list[str]
    note: str
    named_by_hand: bool = False
    user_note: str = ""


class Coloring(NamedTuple):
    """The communities of the nodes that are drawn. The three arrays have an entry for each of those nodes."""

    entries: list[LegendEntry]  # The communities that have a color.
    labels: np.ndarray
    places: np.ndarray  # The community's place in `entries`, or one past their end if it is gray.
    shades: np.ndarray
    gray: str  # What the gray stands for, such as "3 smaller communities".

    @classmethod
    def plain(cls, count: int) -> "Coloring":
        """Return the coloring of `count` nodes that are in no communities."""
        return cls([], np.zeros(count, np.intp), np.zeros(count, np.intp), np.full(count, PLAIN), "")

    @property
    def gray_note(self) -> str:
        return f" Gray: {self.gray}." if self.gray else ""

    def take(self, nodes: np.ndarray) -> "Coloring":
        return self._replace(labels=self.labels[nodes], places=self.places[nodes], shades=self.shades[nodes])

    def of_users(self) -> "Coloring":
        """Return the same for a map of the users, on which their traits come before those of their items."""
        entries = [entry._replace(note=entry.user_note or entry.note, user_note="") for entry in self.entries]
        return self._replace(entries=entries)

    def neutral(self) -> "Coloring":
        """Return the same without hues, for a figure in which the hues show something else."""
        entries = [entry._replace(shade=PLAIN) for entry in self.entries]
        return self._replace(entries=entries, shades=np.where(self.shades == REST, REST, PLAIN))


@dataclass(frozen=True, eq=False)
class ShownCommunities:
    """A partition, laid on the graph that is shown.

    Attributes
    ----------
    network
        That graph.
    labels
        The label of each of its nodes.
    described
        The same communities under the same labels, which give the names, the notes and the evidence.
    numbers
        The number to show for each label.
    deeper
        The levels below this one, if it is part of a hierarchy.
    completed
        Whether the partition lacked a whole side, whose nodes were then added to it.
    """

    network: Network
    labels: np.ndarray
    described: Communities
    numbers: np.ndarray
    deeper: Sequence[Communities]
    completed: bool = False

    @cached_property
    def districts(self) -> "ShownCommunities | None":
        """The next level of the hierarchy, if there is one. A district is a part of a community."""
        return _lay_on_graph(self.network, self.deeper, seed=0) if self.deeper else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """The communities' `summary`, with a row for each label."""
        return summary_of_every_number(self.described, 1)

    @cached_property
    def notes(self) -> list[str]:
        """The traits of each community's items, or of its nodes in a one-mode graph."""
        return [one_line(note) for note in self.described.notes(2, "items")]

    @cached_property
    def user_notes(self) -> list[str]:
        """The traits of each community's users."""
        if len(self.described.sides) == 1:
            return [""] * len(self.described)
        return [one_line(note) for note in self.described.notes(2, "users")]

    def coloring(self, nodes: np.ndarray, most: int = REST) -> Coloring:
        """Give colors to the `most` communities that have most of `nodes`. A lone node is no community."""
        labels = self.labels[nodes]
        sizes = np.bincount(self.labels)
        colored = labels_to_color(sizes, np.bincount(labels, minlength=len(sizes)), most)
        colored.sort(key=self.numbers.__getitem__)
        entries = self._legend_entries(colored)

        place_of_label = np.full(len(sizes), len(entries))
        place_of_label[colored] = range(len(entries))
        places = place_of_label[labels]
        shades = np.array([entry.shade for entry in entries] + [REST])[places]
        gray_labels = np.unique(labels[places == len(entries)])
        return Coloring(entries, labels, places, shades, _gray_text(sizes[gray_labels]))

    def _legend_entries(self, labels: list[int]) -> list[LegendEntry]:
        shades = shades_for(self.numbers[labels].tolist())
        names = community_names(self.described, labels)
        entries = []
        for label in labels:
            number = int(self.numbers[label])
            shown_names = [f"Community {number}"] if is_nameless(names[label], label) else names[label]
            named_by_hand = label in self.described.names
            entry = LegendEntry(
                number, shades[number], shown_names, self.notes[label], named_by_hand, self.user_notes[label]
            )
            entries.append(entry)
        return entries


def _gray_text(sizes: np.ndarray) -> str:
    """Say what the communities of these sizes, which have no color, are. A lone node is no community."""
    n_alone = int(np.count_nonzero(sizes == 1))
    parts = []
    if len(sizes) > n_alone:
        parts.append(counted(len(sizes) - n_alone, "smaller communities"))
    if n_alone:
        parts.append(f"{n_alone:,} in no community")
    return " and ".join(parts)


class TestedCommunities(NamedTuple):
    """The communities to show, if there are any, and their test against chance, if one applies."""

    communities: ShownCommunities | None
    evidence: Evidence | None

    @property
    def passed(self) -> bool:
        """Whether there was a test, and the communities passed it."""
        return self.evidence is not None and self.evidence.verdict.passed

    @property
    def verdict(self) -> str:
        """What a caption says of the test, with a space before it; or nothing, if there was no test."""
        if self.evidence is None:
            return ""
        if self.communities is None:
            return f" {verdict_sentence(self.evidence.verdict, NONE_PASSED_SUBJECT)}"
        if self.evidence.splits:
            # Below the first level of a hierarchy, it is each split that was tested, and not the whole.
            return (
                f" Barber's modularity {self.communities.described.modularity:z.2f}. "
                "Each split of a broader community beats shuffles of its links."
            )
        text = f" {verdict_sentence(self.evidence.verdict)}"
        if self.communities.completed:
            text += " The side that they lack joins them by its links."
        return text


def as_levels(given: Levels) -> list[Any]:
    """Return the levels of a hierarchy, or a lone partition as the only level."""
    if isinstance(given, list | tuple) and all(isinstance(level, Communities) for level in given):
        return list(given)
    return [given]


def communities_to_show(
    graph: Biadjacency | Projection,
    given: Levels | None,
    weight: str | None,
    seed: int,
    depth: int = 1,
    likely_kind: str | None = None,
) -> TestedCommunities:
    """Lay the `given` communities on the graph and test them. If none are given, find `depth` levels.

    `likely_kind` is the side that a partition's ids are taken on, if some fit both.
    """
    network = network_of(graph, weight)
    has_links = network.matrix.nnz > 0
    levels = [] if given is None else as_levels(given)
    if not levels and has_links:
        # An empty hierarchy of this very graph knows why it is empty, which spares a search.
        if isinstance(given, Hierarchy) and _was_found_on(given.best, network):
            found = given
        else:
            found = hierarchy_of_any_graph(graph, depth if given is None else 1, weight, seed)
        if not found:
            return TestedCommunities(None, found.best.evidence)
        # A caller who passes an empty list gets no communities, even where some beat chance.
        if given is None:
            levels = found
    if not levels:
        return TestedCommunities(None, None)
    shown = _lay_on_graph(network, levels, seed, likely_kind)
    # A projection cannot be tested, since its edges make clusters even of noise. But communities that were
    # found on the bipartite graph bring their test along.
    can_be_tested = has_links and (network.bipartite or shown.described.modularity_kind == "Barber")
    return TestedCommunities(shown, shown.described.evidence if can_be_tested else None)


def districts_to_show(
    graph: Biadjacency | Projection,
    whole: ShownCommunities,
    members: np.ndarray,
    weight: str | None,
    seed: int,
) -> TestedCommunities:
    """Return the parts of the community whose nodes are marked in `members`, tested on its own links."""
    row_is_member, column_is_member = whole.network.by_side(members)
    links = graph.matrix.tocoo()
    is_inside = row_is_member[links.row] & column_is_member[links.col]
    part: Biadjacency | Projection
    if isinstance(graph, Biadjacency):
        part = select_links(graph, is_inside)
    else:
        coordinates = (links.row[is_inside], links.col[is_inside])
        part = replace(graph, matrix=sparse.csr_array((links.data[is_inside], coordinates), links.shape))

    if whole.districts is None:
        return communities_to_show(part, None, weight, seed)
    if len(np.unique(whole.districts.labels[members])) == 1:
        return TestedCommunities(None, None)
    return communities_to_show(part, whole.deeper, weight, seed)


def _lay_on_graph(
    network: Network, levels: Sequence[Any], seed: int, likely_kind: str | None = None
) -> ShownCommunities:
    """Lay the first of `levels` on a graph. A node that it lacks is alone, unless it lacks a whole side."""
    partition, *deeper = levels
    assignment = partition_on(network.nodes, partition, likely_kind)
    _refuse_fractions(assignment)
    labels = assignment.labels_with_singletons()
    if isinstance(partition, Communities) and _describes_graph(partition, network, labels):
        return ShownCommunities(network, labels, partition, assignment.numbers, deeper)

    is_lacking = _lacking_side(network, assignment.labels)
    completed = bool(is_lacking.any())
    if completed:
        joined_labels = join_by_links(network, np.where(is_lacking, NO_COMMUNITY, labels))
        labels = np.where(joined_labels == NO_COMMUNITY, labels, joined_labels)
    described = found_on(network, labels, seed=seed)
    # That call has relabeled the communities by size, so their names and numbers must follow.
    old_labels = labels[first_members(described.labels)].tolist()
    names = {new: assignment.names[old] for new, old in enumerate(old_labels) if old in assignment.names}
    numbers = np.array([assignment.numbers[old] if old < assignment.count else -1 for old in old_labels])
    described = with_columns(described, names=names)
    if not network.bipartite:
        # In a dense projection, counts of edges tell nothing, so the share inside goes by weight.
        described = with_columns(described, inside=network.degrees * _share_of_weight_inside(network, labels))
    return ShownCommunities(network, described.labels, described, numbers, deeper, completed)


def _refuse_fractions(assignment: Assignment) -> None:
    """Refuse scores that came as communities, since nearly every node would be alone."""
    for value in assignment.values or ():
        if isinstance(value, Real) and value % 1 != 0:
            raise UsageError(
                Argument("communities"),
                f" holds {value!r}, which is no community's number or name. To show values, pass them as ",
                Argument("color"),
                ".",
            )


def _describes_graph(communities: Communities, network: Network, labels: np.ndarray) -> bool:
    """Tell whether `communities` can be shown with their own figures, and need no new measuring."""
    if network.bipartite:
        return _was_found_on(communities, network) and np.array_equal(labels, communities.labels)
    # On a projection, communities of the bipartite graph are called the same as in that graph's figures.
    holds_every_node = labels.max() < len(communities)
    return communities.modularity_kind == "Barber" and holds_every_node


def _was_found_on(communities: Communities, network: Network) -> bool:
    origin = origin_of(communities)
    if origin is None:
        return False
    searched = origin.network
    # One weight may go by two names, so we compare its values.
    is_same_kind = searched.bipartite == network.bipartite and searched.weighted == network.weighted
    if not is_same_kind or searched.matrix.shape != network.matrix.shape:
        return False
    return (searched.matrix != network.matrix).nnz == 0


def _lacking_side(network: Network, labels: np.ndarray) -> np.ndarray:
    """Mark the nodes of a side of which no node is in a community."""
    is_lacking = labels == NO_COMMUNITY
    for of_side in network.by_side(is_lacking):
        of_side[:] = of_side.all()
    return is_lacking


def _share_of_weight_inside(network: Network, labels: np.ndarray) -> np.ndarray:
    """Return the share of each node's weight that stays in its community, in a one-mode graph."""
    strengths = np.maximum(network.strengths[0], np.finfo(float).tiny)
    return network.inside(labels, weighted=True) / strengths
