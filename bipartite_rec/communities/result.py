"""A partition of a graph's nodes, kept as arrays."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from html import escape
from itertools import repeat
from numbers import Integral
from typing import Any, TypeAlias, overload

import numpy as np
import pandas as pd

from bipartite_rec.communities import storage, summary
from bipartite_rec.communities.evidence import Evidence, Finder, Origin, evidence_for
from bipartite_rec.communities.network import Network
from bipartite_rec.communities.node_table import OPTIONAL_COLUMNS, NodeTable
from bipartite_rec.communities.search.modularity_search import search
from bipartite_rec.communities.traits import traits_of
from bipartite_rec.errors import DataError, require_choice, require_count
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.side import id_index, object_array
from bipartite_rec.projection import Projection

Nodes: TypeAlias = Biadjacency | Projection | Network | Iterable[Hashable]
Partition: TypeAlias = Iterable[Iterable[Hashable]] | Mapping[Any, Hashable]
_SHOWN = 20
_MOST_LINKS_TESTED_UNASKED = 5_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Communities(NodeTable, Sequence[frozenset[Hashable]]):
    """A sequence of frozensets of nodes, largest first, which NetworkX's community functions take as it is.

    `leiden`, `hierarchy`, `consensus`, `bsscd`, `louvain` and `load` make one.
    In Jupyter it displays as its `summary`.

    Attributes
    ----------
    sides
        The ids, node names and node attributes: of the users and the items, or of a one-mode graph.
    labels
        The community of each of `nodes`.
    degrees, inside
        Each node's number of links, in all and to its own community, in the graph that the
        communities were found on; NaN if that is unknown.
    modularity
        Their modularity on that graph, at resolution 1.
    modularity_kind
        "Barber" if the graph was bipartite, "Newman" if it was one-mode, None if it is unknown.
    weight
        The edge attribute that they were found with, or None.
    names
        A dict from a community's number to the name that `named` gave it.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]]))
    >>> groups
    <Communities: 2 of 5 nodes, Barber's modularity 0.4444>
    >>> sorted(groups[1]), groups.membership["user:0"]
    (['item:2', 'user:1'], 0)
    """

    origin: Origin | None = field(default=None, kw_only=True)
    known_evidence: Evidence | None = field(default=None, kw_only=True)

    @cached_property
    def membership(self) -> dict[Hashable, int]:
        """The number of each node's community, as python-louvain gives it."""
        return dict(zip(self.nodes, self.labels.tolist(), strict=True))

    @cached_property
    def stability(self) -> pd.Series | None:
        """For `consensus`, how firmly each node belongs, from 0 to 1; otherwise None."""
        if self.stabilities is None:
            return None
        return pd.Series(self.stabilities, id_index(self.nodes).rename("node"), name="stability")

    @cached_property
    def evidence(self) -> Evidence | None:
        """How they fare against shuffled graphs searched in the same way. The test runs on first use.

        None for a one-mode graph, or if the graph is unknown.
        """
        if self.known_evidence is not None or self.origin is None:
            return self.known_evidence
        return evidence_for(self.origin, self.labels)

    @property
    def _affordable_evidence(self) -> Evidence | None:
        """The evidence, unless it would take a long test that nobody has asked for."""
        large = self.origin is not None and self.origin.network.matrix.nnz > _MOST_LINKS_TESTED_UNASKED
        return self.known_evidence if large and "evidence" not in vars(self) else self.evidence

    def named(self, names: Mapping[int, str]) -> "Communities":
        """Return a copy in which the communities of these numbers have names, for tables and figures."""
        if not isinstance(names, Mapping | pd.Series):
            raise TypeError(
                f"Give the names by number, as in {{0: 'Metal'}}, not as a {type(names).__name__}."
            )
        for number, name in names.items():
            if not (isinstance(number, Integral) and 0 <= int(number) < len(self)):
                raise DataError(f"There is no community {number!r}: they run from 0 to {len(self) - 1}.")
            if not (isinstance(name, str) and name.strip()):
                raise DataError(f"The name of community {number} must be some text, not {name!r}.")
        merged = self.names | {int(number): name for number, name in names.items()}
        return replace(self, names=merged, known_evidence=vars(self).get("evidence", self.known_evidence))

    def only(self, side: str) -> "Communities":
        """Return the partition of the "users" or the "items" alone, with its names and stability.

        A community with no such node is left out, and those after it move up. What is left has no
        modularity and no evidence.
        """
        require_choice("side", side, ("users", "items"))
        kinds = [f"{own.kind}s" for own in self.sides]
        if side not in kinds:
            raise DataError(f"These communities hold no {side}, only {kinds[0]}.")
        if len(kinds) == 1:
            return self
        own, rows = self.sides[kinds.index(side)], self.rows(kinds.index(side))
        numbers, labels = np.unique(self.labels[rows], return_inverse=True)
        columns = {
            name: column[rows] for name in OPTIONAL_COLUMNS if (column := getattr(self, name)) is not None
        }
        return Communities(
            (replace(own, attributes=own.attributes | {"popularity": self.degrees[rows].astype(object)}),),
            labels,
            self.degrees[rows],
            self.inside[rows],
            weight=self.weight,
            names={new: self.names[old] for new, old in enumerate(numbers.tolist()) if old in self.names},
            **columns,
        )

    def labels_of(self, nodes: Nodes) -> np.ndarray:
        """The community of each node of a `Biadjacency`, `Projection` or list; -1 for an unknown one."""
        return np.append(self.labels, -1)[self._positions(nodes)]

    def degrees_of(self, nodes: Nodes) -> np.ndarray:
        """Each node's degree in the bipartite graph that the communities came from; NaN if unknown.

        For communities of a projection, that is the node's ``popularity``.
        """
        degrees = self.degrees if len(self.sides) == 2 else summary.popularity_of(self.sides[0])
        return np.append(degrees, np.nan)[self._positions(nodes)]

    def characteristic_items(self, n: int = 3, side: str = "items") -> pd.DataFrame:
        """The `n` items or "users" that most set each community apart, best first: community, node, name."""
        require_choice("side", side, ("users", "items"))
        return summary.characteristic_nodes(self, require_count("n", n), 0 if side == "users" else -1)

    def traits(self, n: int = 3) -> pd.DataFrame:
        """Up to `n` genres, and a span of years, that each community's items have more often than by chance.

        The columns are ``community``, ``kind`` ("genre" or "years"), ``trait``, and the ``share`` of all
        its items that have the trait, beside the share ``overall``. A span holds most of its items.
        """
        return self._traits.groupby(["community", "kind"]).head(require_count("n", n)).reset_index(drop=True)

    @cached_property
    def _traits(self) -> pd.DataFrame:
        return traits_of(self)

    def notes(self, n: int = 3) -> list[str]:
        """Each community's `traits` in a line, which may be empty: "Drama, War · mostly 1959–1986"."""
        genres, years = summary.traits_as_text(self.traits(n), len(self))
        return [
            " · ".join(filter(None, (g, y and f"mostly {y}"))) for g, y in zip(genres, years, strict=True)
        ]

    def headline(self) -> str:
        """Their number and modularity, and what shuffles say of it, in a sentence or two."""
        said = f"{repr(self)[1:-1]}."
        if (evidence := self._affordable_evidence) is None:
            return said
        verdict = evidence.verdict
        subject = "They" if verdict.observed == self.modularity else "The first level's communities"
        outcome = "beat" if verdict.passed else "do not beat"
        return f"{said} {subject} {outcome} chance: shuffled graphs reach {verdict.expected:.4f}."

    def summary(self, n: int = 3) -> pd.DataFrame:
        """Describe each community in a row.

        The columns are its numbers of ``users`` and ``items``; ``inside``, the share of its nodes' links
        (or `weight`) that stays in it; ``chance``, what the best of its size reach in shuffled graphs;
        ``evidence``, which is "beats chance", "weak", "too small" or "untested"; and the `n` ``titles``
        (or ids), ``genres`` and ``years`` that most set it apart. ``name`` and ``stability`` join them
        where there are any.
        """
        return summary.table(self, n, self.traits(n), self._affordable_evidence)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each node: node, side, id, community, and any title, name and stability."""
        ids = self.sides[0].ids.append([side.ids for side in self.sides[1:]])
        kinds = np.repeat(
            object_array([side.kind for side in self.sides]), [len(side) for side in self.sides]
        )
        frame = pd.DataFrame(
            {"node": id_index(self.nodes), "side": kinds, "id": ids, "community": self.labels}
        )
        if any(side.titles is not None for side in self.sides):
            frame["title"] = self.attribute("title")
        if self.names:
            frame["name"] = frame["community"].map(self.names)
        if self.stabilities is not None:
            frame["stability"] = self.stabilities
        return frame

    def save(self, path: PathLike) -> None:
        """Write a CSV file with a row for each node, from which `load` restores the same summary."""
        storage.write(self, self._affordable_evidence, path)

    @classmethod
    def load(cls, path: PathLike) -> "Communities":
        """Read a file that `save` wrote, or any CSV file with the columns ``node`` and ``community``.

        Raises
        ------
        DataError
            If the file is damaged or cut short.
        """
        found = storage.read(path)
        if isinstance(found, dict):
            return as_communities(found)
        table, evidence = found
        return cls(*(getattr(table, column.name) for column in fields(table)), known_evidence=evidence)

    def _positions(self, nodes: Nodes) -> np.ndarray:
        if isinstance(nodes, Biadjacency | Projection | Network):
            return np.concatenate([self._positions_of_side(side) for side in _sides_of(nodes)])
        return np.fromiter(map(self._position_of.get, nodes, repeat(-1)), np.intp)

    def _positions_of_side(self, side: Side) -> np.ndarray:
        offset = 0
        for own in self.sides:
            if own is side:
                return offset + np.arange(len(own))
            # Matching by id spares millions of names.
            if (
                own.kind == side.kind
                and own.names is side.names is None
                and own.ids.dtype == side.ids.dtype != object
            ):
                found = own.ids.get_indexer(side.ids)
                return np.where(found < 0, -1, found + offset)
            offset += len(own)
        return self._positions(side.nodes)

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    @cached_property
    def _sets(self) -> list[frozenset[Hashable]]:
        ordered = object_array(self.nodes)[np.argsort(self.labels, kind="stable")].tolist()
        ends = np.cumsum(self.sizes).tolist()
        return [frozenset(ordered[start:end]) for start, end in zip([0, *ends], ends, strict=False)]

    def __len__(self) -> int:
        return len(self.sizes)

    @overload
    def __getitem__(self, index: int) -> frozenset[Hashable]: ...
    @overload
    def __getitem__(self, index: slice) -> list[frozenset[Hashable]]: ...
    def __getitem__(self, index: int | slice) -> frozenset[Hashable] | list[frozenset[Hashable]]:
        return self._sets[index]

    def __iter__(self) -> Iterator[frozenset[Hashable]]:
        return iter(self._sets)

    def __eq__(self, other: object) -> bool:
        return self._sets == list(other) if isinstance(other, Communities | list | tuple) else NotImplemented

    def __repr__(self) -> str:
        score = f", {self.modularity_kind}'s modularity {self.modularity:.4f}" if self.modularity_kind else ""
        score += f" by {self.weight}" if score and self.weight else ""
        unlinked = np.count_nonzero(self.degrees == 0)
        alone = f"; {unlinked:,} of them are lone nodes without links" if unlinked else ""
        return f"<Communities: {len(self):,} of {len(self.labels):,} nodes{score}{alone}>"

    def _repr_html_(self) -> str:
        linked = self.summary()[np.bincount(self.labels, self.degrees) != 0]
        rest = f" The {_SHOWN} largest:" if len(linked) > _SHOWN else ""
        with pd.option_context("display.max_colwidth", None):
            rows = linked.head(_SHOWN).to_html(float_format="{:.0%}".format, na_rep="")
        return f"<p>{escape(self.headline(), quote=False)}{rest}</p>{rows}"


def _sides_of(graph: Biadjacency | Projection | Network) -> tuple[Side, ...]:
    if isinstance(graph, Biadjacency):
        return graph.user_side, graph.item_side
    return (graph.side,) if isinstance(graph, Projection) else graph.sides


def largest_first(labels: np.ndarray) -> np.ndarray:
    """Number the communities by falling size; a tie goes to the one whose first node comes first."""
    codes = pd.factorize(labels)[0]
    order = np.argsort(-np.bincount(codes), kind="stable")
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order))
    return numbers[codes]


def found_on(network: Network, labels: np.ndarray, finder: Finder = search, seed: int = 0) -> Communities:
    """The Communities that a label for each node of `network` makes. `finder` searches its shuffles."""
    labels = largest_first(labels)
    score, inside = network.measure(labels)
    weighed: dict[str, Any] = {}
    if network.weight is not None:
        weighed["strengths"] = np.concatenate(network.strengths[: len(network.sides)]) * network.unit
        weighed["inside_strengths"] = network.inside(labels, weighted=True) * network.unit
    kind, origin = (
        ("Barber", Origin(network.detached(), finder, seed)) if network.bipartite else ("Newman", None)
    )
    return Communities(
        network.sides, labels, network.degrees, inside, score, kind, network.weight, origin=origin, **weighed
    )


def as_communities(partition: Partition) -> Communities:
    """Take a Communities, NetworkX's list of sets of nodes, or python-louvain's dict from node to label."""
    if isinstance(partition, Communities):
        return partition
    given = labelled_nodes(partition)
    numbers: dict[Hashable, int] = {}
    labels = np.array([numbers.setdefault(label, len(numbers)) for label in given.values()], np.intp)
    nodes, unknown = list(given), np.full(len(given), np.nan)
    return Communities((Side("node", id_index(nodes), nodes),), largest_first(labels), unknown, unknown)


def labelled_nodes(partition: Partition) -> dict[Hashable, Hashable]:
    """Each node's label, which in a list of sets is its set's position."""
    try:
        if isinstance(partition, Mapping | pd.Series):
            pairs = list(partition.items())
        else:
            pairs = [(node, number) for number, group in enumerate(partition) for node in _members(group)]
        hash(tuple(pairs))
    except TypeError:
        raise TypeError(
            "Communities must be a Communities, a list of sets of nodes, or a dict from node to community, "
            f"not this {type(partition).__name__}."
        ) from None
    if not (labels := dict(pairs)):
        raise DataError("The communities are empty: they hold no node.")
    if len(labels) < len(pairs):
        twin = Counter(node for node, _ in pairs).most_common(1)[0][0]
        raise DataError(f"The node {twin!r} is in two communities. Put each node in exactly one.")
    return labels


def _members(group: Iterable[Hashable]) -> Iterable[Hashable]:
    if isinstance(group, str):
        raise TypeError
    return group
