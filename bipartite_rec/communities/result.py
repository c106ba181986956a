"""`Communities`: a partition of a graph's nodes, with what is known of it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal, overload

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec import notebook_html
from bipartite_rec.communities import storage, summary, traits
from bipartite_rec.communities.evidence import Evidence, Finder, Origin, evidence_for, verdict_sentence
from bipartite_rec.communities.joining import join_by_links, with_components_apart
from bipartite_rec.communities.network import AnyGraph, Network, network_of
from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.communities.profile import profile_of
from bipartite_rec.communities.search.modularity_search import maximize_modularity
from bipartite_rec.communities.succession import renumbered
from bipartite_rec.errors import DataError, require_choice, require_count
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Biadjacency, Nodes, Side, nodes_of
from bipartite_rec.graph.from_networkx import has_one_side
from bipartite_rec.graph.partitions import (
    NO_COMMUNITY,
    AssignedNodes,
    Assignment,
    Partition,
    largest_first,
    read_partition,
)
from bipartite_rec.graph.side import id_index, object_array
from bipartite_rec.plurals import counted
from bipartite_rec.projection import Projection
from bipartite_rec.resource_limits import require_memory

_MAX_ROWS_DISPLAYED = 20
# On a larger graph the test against chance takes so long that it waits until `evidence` is read.
_MAX_LINKS_TESTED_UNASKED = 5_000_000


class Communities(AssignedNodes, Sequence[frozenset[Hashable]]):
    """A partition of a graph's nodes into communities.

    `leiden`, `bsscd`, `hierarchy`, `consensus`, `louvain` and `load` make one. It is a sequence of frozensets
    of nodes, so NetworkX's community functions take it. A community's number is its index. The largest comes
    first, unless `on` or ``leiden(start=)`` kept earlier numbers. In Jupyter it displays as its `summary`.

    See Also
    --------
    leiden : Find the communities of highest modularity.
    plot.communities : Draw the communities.
    Communities.summary : Describe each community in a row.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]]))
    >>> groups
    <Communities: 2 communities of 5 nodes; Barber's modularity 0.4444>
    >>> sorted(groups[1]), groups.membership["user:0"]
    (['item:2', 'user:1'], 0)
    """

    def __init__(
        self, table: PartitionTable, origin: Origin | None = None, evidence: Evidence | None = None
    ) -> None:
        self._table = table
        # The graph and the search that a test against chance needs, and that test's result once it is known.
        self._origin = origin
        self._known_evidence = evidence

    @property
    def nodes(self) -> list[Hashable]:
        """The node names: users, then items."""
        return self._table.nodes.names

    @property
    def sides(self) -> tuple[Side, ...]:
        """The ids, node names and node attributes: of the users and the items, or of a one-mode graph."""
        return self._table.sides

    @property
    def labels(self) -> np.ndarray:
        """The number of the community of each of `nodes`."""
        return self._table.labels

    @property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each community."""
        return self._table.sizes

    @property
    def degrees(self) -> np.ndarray:
        """Each node's number of links in the graph that the communities were found on; NaN if unknown."""
        return self._table.degrees

    @property
    def inside(self) -> np.ndarray:
        """Each node's number of links to its own community, in that graph; NaN if unknown."""
        return self._table.inside

    @property
    def modularity(self) -> float:
        """Their modularity on that graph, at resolution 1."""
        return self._table.modularity

    @property
    def modularity_kind(self) -> str | None:
        """Whose modularity it is: "Barber" for a bipartite graph, "Newman" for a one-mode one, or None."""
        return self._table.modularity_kind

    @property
    def weight(self) -> str | None:
        """The edge attribute that they were found with, or None."""
        return self._table.weight

    @property
    def names(self) -> dict[int, str]:
        """A dict from a community's number to the name that `named` gave it."""
        return self._table.names

    @cached_property
    def membership(self) -> dict[Hashable, int]:
        """The number of each node's community, as python-louvain gives it."""
        return dict(zip(self.nodes, self.labels.tolist(), strict=True))

    @cached_property
    def stability(self) -> pd.Series | None:
        """For `consensus`, how firmly each node belongs, from 0 to 1; otherwise None."""
        if self._table.stabilities is None:
            return None
        return pd.Series(self._table.stabilities, id_index(self.nodes).rename("node"), name="stability")

    @property
    def evidence(self) -> Evidence | None:
        """How they fare against shuffled graphs searched in the same way. The test runs on first use.

        None for a one-mode graph, or if the graph is unknown.
        """
        if self._known_evidence is None and self._origin is not None and self._origin.network.bipartite:
            self._known_evidence = evidence_for(self._origin, self.labels)
        return self._known_evidence

    def _affordable_evidence(self) -> Evidence | None:
        """Return the evidence, unless it would take a long test that nobody has asked for."""
        if self._origin is not None and self._origin.network.matrix.nnz > _MAX_LINKS_TESTED_UNASKED:
            return self._known_evidence
        return self.evidence

    def named(self, names: Mapping[int, str]) -> Communities:
        """Give names to communities, for use in tables, figures and files.

        Parameters
        ----------
        names : dict
            A name for each of some community numbers.

        Returns
        -------
        Communities
            A copy with these names.

        See Also
        --------
        Communities.summary : Describe each community in a row.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> groups.named({0: "Regulars"}).names
        {0: 'Regulars'}
        """
        if not isinstance(names, Mapping | pd.Series):
            raise TypeError(
                f"Give the names by number, as in {{0: 'Metal'}}, not as a {type(names).__name__}."
            )
        for number, name in names.items():
            if not (isinstance(number, Integral) and 0 <= int(number) < len(self)):
                raise DataError(f"There is no community {number!r}: they run from 0 to {len(self) - 1}.")
            if not (isinstance(name, str) and name.strip()):
                raise DataError(f"The name of community {number} must be some text, not {name!r}.")
        new_names = {int(number): name for number, name in names.items()}
        return with_columns(self, names=self.names | new_names)

    def only(self, side: str) -> Communities:
        """Keep only the users, or only the items, of each community.

        Parameters
        ----------
        side : {"users", "items"}
            The side to keep.

        Returns
        -------
        Communities
            The partition of that side, with its names and stability, but without modularity or evidence. A
            community that has no node of that side is dropped, and the later ones move up.

        See Also
        --------
        Communities.to_frame : Get each node's community as a table.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> len(groups.only("items").nodes)
        14
        """
        require_choice("side", side, ("users", "items"))
        kept_side = next((candidate for candidate in self.sides if f"{candidate.kind}s" == side), None)
        if kept_side is None:
            raise DataError(f"These communities hold no {side}, only {self.sides[0].kind}s.")
        if len(self.sides) == 1:
            return self
        table = self._table
        rows = table.nodes.span(kept_side)
        old_labels, labels = np.unique(self.labels[rows], return_inverse=True)
        names = {new: self.names[old] for new, old in enumerate(old_labels.tolist()) if old in self.names}
        # As in a projection, the nodes remember their degree in the bipartite graph as their popularity.
        attributes = kept_side.attributes | {"popularity": self.degrees[rows].astype(object)}

        def of_side(column: np.ndarray | None) -> np.ndarray | None:
            return None if column is None else column[rows]

        stored_traits = table.stored_traits
        if stored_traits is not None:
            stored_traits = stored_traits[stored_traits["side"] == kept_side.kind].copy()
            stored_traits["community"] = np.searchsorted(old_labels, stored_traits["community"])

        one_side = PartitionTable(
            (replace(kept_side, attributes=attributes),),
            labels,
            self.degrees[rows],
            self.inside[rows],
            weight=self.weight,
            strengths=of_side(table.strengths),
            inside_strengths=of_side(table.inside_strengths),
            stabilities=of_side(table.stabilities),
            names=names,
            stored_traits=stored_traits,
        )
        return Communities(one_side)

    def on(self, G: AnyGraph, *, weight: str | Literal[False] | None = None) -> Communities:
        """Carry the communities over to other or newer data, with their numbers and names.

        Every known node keeps its community. A new node, or one that had no links, joins the community to
        which it has the most links above chance. New nodes that are not connected to any known node form new
        communities, one for each component.

        Parameters
        ----------
        G : networkx.Graph, Biadjacency or Projection
            A bipartite graph, or a one-mode graph such as a projection.
        weight : str or False, optional
            The edge attribute that links are weighted by. By default it is the one that the communities were
            found with, and False turns that off. A one-mode graph uses its attribute ``weight``.

        Returns
        -------
        Communities
            The nodes of `G`, measured and described by its links and attributes. A community that has no
            node in `G` leaves an empty set if others come after it, so that those keep their numbers.

        See Also
        --------
        leiden : Find the communities of highest modularity.
        track : Follow communities over time.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]]))
        >>> newer = br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1], [0, 0, 1]])
        >>> groups.membership["user:1"], groups.on(newer).membership["user:2"]
        (1, 1)
        """
        network = network_of(G, self._weight_on(G, weight))
        labels = join_by_links(network, known_labels(self, network.nodes))
        kept_numbers = np.unique(labels[labels != NO_COMMUNITY]).tolist()
        labels = with_components_apart(network, labels)
        # The number of a community that is absent from `G` must not come to mean another one.
        reserved = np.setdiff1d(np.arange(len(self)), _numbers_of_lone_nodes(self)).tolist()
        labels = renumbered(labels, {number: number for number in kept_numbers}, reserved)
        if self._origin is None:
            placed = measured_on(network, labels)
        else:
            placed = measured_on(network, labels, self._origin.finder, self._origin.seed)
        names = {number: self.names[number] for number in kept_numbers if number in self.names}
        return with_columns(placed, names=names)

    def _weight_on(self, G: AnyGraph, weight: str | Literal[False] | None) -> str | None:
        """Return the edge attribute for `on`. A graph and its projection do not have the same ones."""
        if weight is not None:
            return weight or None
        was_one_mode = self.modularity_kind == "Newman"
        return self.weight if has_one_side(G) == was_one_mode else None

    def labels_of(self, nodes: AnyGraph | Iterable[Hashable]) -> np.ndarray:
        """Look up the community of each of some nodes.

        Parameters
        ----------
        nodes : list, networkx.Graph, Biadjacency or Projection
            Ids, node names or titles. A graph stands for all of its nodes.

        Returns
        -------
        numpy.ndarray
            The number of each node's community, or -1 for an unknown node.

        See Also
        --------
        Communities.to_frame : Get each node's community as a table.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> groups.labels_of(["E1", "E2", "no such event"]).tolist()
        [0, 0, -1]
        """
        if isinstance(nodes, Projection):
            return self._assignment().on(Nodes((nodes.side,))).labels
        if isinstance(nodes, Biadjacency):
            return self._assignment().on(nodes_of(nodes)).labels
        if isinstance(nodes, nx.Graph):
            positions = self._table.nodes.match_names(list(nodes))
        else:
            positions = self._table.nodes.match_all(nodes)
        return np.where(positions >= 0, self.labels[positions], NO_COMMUNITY)

    def characteristic_items(self, n: int = 3, side: str = "items") -> pd.DataFrame:
        """List the items that are most typical of each community.

        A typical item has many links, and gets more of them from its own community than chance would give.

        Parameters
        ----------
        n : int, default 3
            The number of items for each community.
        side : {"items", "users"}, default "items"
            The side to list.

        Returns
        -------
        pandas.DataFrame
            The columns ``community``, ``node`` and ``name``, with the most typical first.

        See Also
        --------
        Communities.summary : Describe each community in a row.
        Communities.traits : List the values that mark each community.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> groups.characteristic_items(n=1)
           community      node name
        0          0   item:E3   E3
        1          1  item:E10  E10
        2          2   item:E9   E9
        3          3   item:E7   E7
        """
        return summary.characteristic_nodes(self._table, self._side(side), require_count("n", n))

    def _side(self, side: str) -> Side:
        """Return the side of the "users" or the "items". For a one-mode graph, both mean its nodes."""
        require_choice("side", side, ("users", "items"))
        return self.sides[0] if side == "users" else self.sides[-1]

    def profile(self, *attributes: str) -> pd.DataFrame:
        """Say who and what is in each community: how often its nodes have each value of their attributes.

        Only nodes with links count. A node with several values, such as genres, counts for each. Numbers
        with more than ten distinct values are cut into up to five bands of about equal size.

        Parameters
        ----------
        *attributes : str
            The node attributes to describe, of either side. "user:age" names that of one side only. By
            default all attributes are used, except titles and ids.

        Returns
        -------
        pandas.DataFrame
            A row for each ``community``, ``side``, ``attribute`` and ``value``. ``count`` of the community's
            nodes of that side have the value, which is a ``share`` of them. ``expected`` is the share on the
            whole side, and ``lift`` is share / expected. ``q`` is Fisher's two-sided p-value, corrected by
            Benjamini and Hochberg over the whole table.

        See Also
        --------
        Communities.traits : List the values that mark each community.
        plot.profile : Draw which attributes mark each community.
        annotate : Add attributes from a table.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> B = br.Biadjacency.from_scipy([[1, 0], [1, 0], [0, 1]])
        >>> G = B.to_graph()
        >>> G.add_nodes_from(["user:0", "user:1"], job="student")
        >>> br.leiden(G).profile("job")[["community", "value", "count", "lift"]]
           community    value  count  lift
        0          0  student      2   1.5
        1          1  student      0   0.0
        """
        return profile_of(self._table, attributes)

    def shares(self, side: str = "items") -> pd.DataFrame:
        """Return the share of each node's links that go to each community.

        If the communities were found with a `weight`, it is the share of that weight.

        Parameters
        ----------
        side : {"items", "users"}, default "items"
            The side whose nodes are listed.

        Returns
        -------
        pandas.DataFrame
            A row for each node with links, by its name, and a column for each community with links, by its
            number. Each row adds up to 1.

        See Also
        --------
        measure : Compute measures for each node.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> B = br.Biadjacency.from_scipy([[1, 1, 0], [1, 1, 0], [1, 1, 0], [0, 1, 1]])
        >>> br.leiden(B).shares().loc["item:1"].tolist()
        [0.75, 0.25]
        """
        rows = self._table.nodes.span(self._side(side))
        if self._origin is None:
            raise DataError(
                "These communities do not hold their graph's links, as after load or only. "
                "For a graph G, use groups.on(G).shares()."
            )
        network = self._origin.network
        strengths = network.node_strengths
        nodes = rows.start + np.flatnonzero(strengths[rows])
        numbers = np.flatnonzero(self._table.linked_sizes)
        advice = "Use fewer communities, as from leiden(G, k=20)."
        require_memory("The table of shares", len(nodes) * len(numbers), 8, advice, unit="cells")
        shares = network.weights_to_communities(self.labels)[nodes][:, numbers].toarray()
        shares /= strengths[nodes, None]
        index = id_index(self.nodes)[nodes].rename("node")
        return pd.DataFrame(shares, index, pd.Index(numbers, name="community"), copy=False)

    def traits(self, n: int = 3, side: str = "items") -> pd.DataFrame:
        """List the attribute values that are clearly more common in a community than overall.

        These are the rows of `profile` with a q under 0.01, a lift of at least 1.2, and at least five nodes.
        Neighboring bands of numbers are joined.

        Parameters
        ----------
        n : int, default 3
            The most values to list for each community and attribute. Those of the highest lift come first.
        side : {"items", "users"}, default "items"
            The side to describe.

        Returns
        -------
        pandas.DataFrame
            The columns are ``community``, ``kind``, ``trait``, ``share`` and ``overall``. The kind is
            "genre", "years" or an attribute's name. ``share`` is the part of the community that has the
            trait, and ``overall`` the part of the whole side.

        See Also
        --------
        Communities.profile : See which attributes mark each community.
        Communities.notes : Describe each community in a line.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> B, truth = br.datasets.planted(200, 100, 2000, communities=2)
        >>> G = B.to_graph()
        >>> G.add_nodes_from([node for node in truth[0] if node.startswith("user")], job="student")
        >>> br.leiden(G).traits(side="users")[["kind", "trait", "share"]]
          kind    trait  share
        0  job  student    1.0
        """
        strongest = traits.first_of_each(traits.by_lift(self._traits_of_side(side)), require_count("n", n))
        return strongest.drop(columns="side").reset_index(drop=True)

    def _traits_of_side(self, side: str) -> pd.DataFrame:
        return self._all_traits[self._all_traits["side"] == self._side(side).kind]

    @cached_property
    def _all_traits(self) -> pd.DataFrame:
        return traits.traits_of(self._table)

    def notes(self, n: int = 3, side: str | None = None) -> list[str]:
        """Describe each community in one line, by its traits.

        A line reads like "Drama, War · more users with age 45 and over". A value that under a tenth of the
        community has is mentioned only if there is no other.

        Parameters
        ----------
        n : int, default 3
            The most values to mention for each attribute. The most significant are chosen.
        side : {"items", "users"}, optional
            Mention only the traits of this side. By default both sides are described.

        Returns
        -------
        list of str
            A line for each community. It is empty for one without traits.

        See Also
        --------
        Communities.traits : List the values that mark each community.
        Communities.summary : Describe each community in a row.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> B, truth = br.datasets.planted(200, 100, 2000, communities=2)
        >>> G = B.to_graph()
        >>> G.add_nodes_from([node for node in truth[0] if node.startswith("user")], job="student")
        >>> [note for note in br.leiden(G).notes() if note]
        ['more users with job student']
        """
        if side is not None or len(self.sides) == 1:
            told = traits.most_telling(self._traits_of_side(side or "items"), require_count("n", n))
            return traits.traits_as_text(told, len(self))
        lines = []
        for of_items, of_users in zip(self.notes(n, "items"), self.notes(n, "users"), strict=True):
            lines.append(traits.note_on_both_sides(of_items, of_users))
        return lines

    def headline(self) -> str:
        """Say in words how many communities there are, and whether they beat chance.

        Returns
        -------
        str
            One or two sentences, with the modularity of the data and that of its shuffles.

        See Also
        --------
        Communities.summary : Describe each community in a row.
        significance : Test a statistic against shuffled graphs.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> print(groups.headline())
        4 communities of 32 nodes. They beat chance: Barber's modularity 0.3455, against 0.2687 in shuffled
        graphs.
        """
        evidence = self._affordable_evidence()
        if evidence is None:
            return f"{self._description()}."
        verdict = evidence.verdict
        # Every level of a hierarchy has the verdict on the first.
        subject = "The first level's communities" if evidence.is_inherited else "They"
        verdict_has_modularity = not (evidence.is_inherited or verdict.ranked)
        description = self._description(with_modularity=not verdict_has_modularity)
        return f"{description}. {verdict_sentence(verdict, subject, decimals=4)}"

    def summary(self, n: int = 3) -> pd.DataFrame:
        """Describe each community in one row of a table. Nodes without links are left out.

        Parameters
        ----------
        n : int, default 3
            The number of titles and genres to name for each community.

        Returns
        -------
        pandas.DataFrame
            - ``users``, ``items``: how many the community holds.
            - ``inside``: the share of its nodes' links, or of their weight, that stays inside it.
            - ``chance``: the share that the best communities of its size reach in shuffled graphs.
            - ``evidence``: "beats chance", "weak", "too small" or "untested".
            - ``titles``, ``genres``, ``years``: what is most typical of its items.
            - ``name``, ``stability``, ``item_traits``, ``user_traits``: only where there are any.
            - ``ranked``: only with a weight. It is the share of the ranked weights that stays inside, and
              ``chance`` is then to be compared with it.

        See Also
        --------
        Communities.profile : See which attributes mark each community.
        plot.communities : Draw the communities.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> groups.summary()[["users", "items", "titles"]]
                   users  items         titles
        community
        0              6      6     E3; E4; E1
        1              5      4  E10; E12; E13
        2              4      2        E9; E11
        3              3      2         E7; E8
        """
        return summary_of_every_number(self, n)[self._table.linked_sizes > 0]

    def to_frame(self) -> pd.DataFrame:
        """Return each node's community as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each node, with ``node``, ``side``, ``id`` and ``community``. It also has ``title``,
            ``name`` and ``stability`` if there are any.

        See Also
        --------
        Communities.save : Write communities to a file.
        Communities.summary : Describe each community in a row.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> groups.to_frame().head(2)
                            node  side                id  community
        0     user:Brenda Rogers  user     Brenda Rogers          0
        1  user:Charlotte McDowd  user  Charlotte McDowd          0
        """
        table = self._table
        ids = self.sides[0].ids.append([side.ids for side in self.sides[1:]])
        kinds = object_array([side.kind for side in self.sides]).repeat([len(side) for side in self.sides])
        frame = pd.DataFrame(
            {"node": id_index(self.nodes), "side": kinds, "id": ids, "community": self.labels}
        )
        if table.nodes.has_attribute("title"):
            frame["title"] = table.nodes.attribute("title")
        if self.names:
            frame["name"] = frame["community"].map(self.names)
        if table.stabilities is not None:
            frame["stability"] = table.stabilities
        return frame

    def save(self, path: PathLike) -> None:
        """Write the communities to a CSV file with a row for each node.

        The file holds what `summary` needs, but neither the links nor the users' attributes.

        Parameters
        ----------
        path : str or path
            The file to write.

        See Also
        --------
        Communities.load : Read saved communities.
        write_graph : Write a graph for Gephi.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     groups.save(pathlib.Path(folder, "groups.csv"))
        """
        storage.write(self._table, self._all_traits, self._affordable_evidence(), path)

    @classmethod
    def load(cls, path: PathLike) -> Communities:
        """Read communities from a CSV file.

        Parameters
        ----------
        path : str or path
            A file that `save` wrote, or any CSV file with the columns ``node`` and ``community``.

        Returns
        -------
        Communities
            The saved communities. For `profile` and `shares`, put them back on their graph with `on`.

        Raises
        ------
        DataError
            If the file is damaged or cut short.

        See Also
        --------
        Communities.save : Write communities to a file.
        Communities.on : Carry communities over to other data.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> groups = br.leiden(G)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     groups.save(pathlib.Path(folder, "groups.csv"))
        ...     br.Communities.load(pathlib.Path(folder, "groups.csv")) == groups
        True
        """
        found = storage.read(path)
        if isinstance(found, dict):
            return as_communities(found)
        table, evidence = found
        return cls(table, evidence=evidence)

    def _assignment(self) -> Assignment:
        table = self._table
        # A partition that came without its graph holds the caller's keys, which may be ids or titles.
        holds_keys = len(self.sides) == 1 and not table.knows_its_graph
        return Assignment(table.nodes, self.labels, np.arange(len(self)), self.names, holds_keys=holds_keys)

    @cached_property
    def _sets(self) -> list[frozenset[Hashable]]:
        by_community = object_array(self.nodes)[np.argsort(self.labels, kind="stable")].tolist()
        bounds = [0, *np.cumsum(self.sizes).tolist()]
        return [frozenset(by_community[start:end]) for start, end in pairwise(bounds)]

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
        if not isinstance(other, Communities | list | tuple):
            return NotImplemented
        return self._sets == list(other)

    def _description(self, with_modularity: bool = True) -> str:
        linked_sizes = self._table.linked_sizes
        n_communities = int(np.count_nonzero(linked_sizes))
        n_linked = int(linked_sizes.sum())
        text = f"{counted(n_communities, 'communities')} of {counted(n_linked, 'nodes')}"
        if n_unlinked := len(self.labels) - n_linked:
            text += f", and {counted(n_unlinked, 'nodes')} without links"
        if self.modularity_kind and with_modularity:
            text += f"; {self.modularity_kind}'s modularity {self.modularity:.4f}"
        if self.modularity_kind and self.weight:
            text += f" by {self.weight}"
        return text

    def __repr__(self) -> str:
        return f"<Communities: {self._description()}>"

    def _repr_html_(self) -> str:
        rows = self.summary()
        caption = self.headline()
        if len(rows) > _MAX_ROWS_DISPLAYED:
            caption += f" The {_MAX_ROWS_DISPLAYED} largest:"
            rows = rows.loc[self._table.largest(_MAX_ROWS_DISPLAYED)]
        return notebook_html.paragraph(caption) + notebook_html.frame_table(rows, shares=True)


# What the rest of the package may do with a `Communities`, beyond its public methods.


def found_on(
    network: Network, labels: np.ndarray, finder: Finder = maximize_modularity, seed: int = 0
) -> Communities:
    """Return the Communities with these labels on `network`, numbered by size."""
    return measured_on(network, largest_first(labels), finder, seed)


def measured_on(
    network: Network, labels: np.ndarray, finder: Finder = maximize_modularity, seed: int = 0
) -> Communities:
    """Return the Communities whose numbers are `labels`. `finder` is how to search the network's shuffles."""
    modularity, inside = network.modularity_and_inside(labels)
    kind = "Barber" if network.bipartite else "Newman"
    table = PartitionTable(network.sides, labels, network.degrees, inside, modularity, kind, network.weight)
    if network.weight is not None:
        strengths = network.node_strengths * network.unit
        inside_strengths = network.inside(labels, weighted=True) * network.unit
        table = replace(table, strengths=strengths, inside_strengths=inside_strengths)
    # The matrix of a one-mode network is already a copy of the caller's.
    kept_network = network.detached() if network.bipartite else network
    return Communities(table, Origin(kept_network, finder, seed))


def known_labels(communities: Communities, nodes: Nodes) -> np.ndarray:
    """Return the community of each of `nodes`, or `NO_COMMUNITY` for one that is new or was a lone node."""
    known = communities._assignment().on(nodes)
    known.require_some_node()
    return np.where(np.isin(known.labels, _numbers_of_lone_nodes(communities)), NO_COMMUNITY, known.labels)


def _numbers_of_lone_nodes(communities: Communities) -> np.ndarray:
    return communities.labels[communities._table.is_lone]


def all_traits(communities: Communities) -> pd.DataFrame:
    """Return the traits of both sides, with each community's most significant first."""
    return communities._all_traits


def summary_of_every_number(communities: Communities, n: int) -> pd.DataFrame:
    """Return the `summary`, with rows for the communities without links too."""
    told = traits.most_telling(communities._all_traits, require_count("n", n))
    return summary.summary_table(communities._table, n, told, communities._affordable_evidence())


def as_communities(partition: Partition) -> Communities:
    """Return any form of partition as a Communities, numbered by size. Its graph may stay unknown."""
    if isinstance(partition, Communities):
        return partition
    return communities_of(read_partition(partition))


def communities_of(assignment: Assignment) -> Communities:
    """Return a partition that was read from the caller's keys as a Communities, which knows no graph."""
    unknown = np.full(len(assignment.nodes), np.nan)
    table = PartitionTable(
        assignment.nodes.sides, assignment.labels, unknown, unknown, names=assignment.names
    )
    return Communities(table)


def table_of(communities: Communities) -> PartitionTable:
    """Return the columns behind a Communities, some of which it has no public attribute for."""
    return communities._table


def origin_of(communities: Communities) -> Origin | None:
    """Return the graph that the communities were found on, and how it was searched, if known."""
    return communities._origin


def with_columns(communities: Communities, **columns: Any) -> Communities:
    """Return a copy with some fields of its `PartitionTable` replaced. The labels must stay as they are."""
    table = replace(communities._table, **columns)
    return Communities(table, communities._origin, communities._known_evidence)


def with_evidence(communities: Communities, evidence: Evidence) -> Communities:
    """Return a copy that has this evidence, and so runs no test of its own."""
    return Communities(communities._table, communities._origin, evidence)


def degrees_when_found(communities: Communities, nodes: Nodes) -> np.ndarray | None:
    """Return each of `nodes`' degree in the bipartite graph that the communities came from, or NaN.

    For communities of a projection, that is the node's ``popularity``. The result is None if the communities
    record no degree at all.
    """
    sides = communities.sides
    degrees = communities.degrees if len(sides) == 2 else sides[0].attribute_numbers("popularity")
    if np.isnan(degrees).all():
        return None
    positions = communities._table.nodes.match_nodes(nodes)
    return np.where(positions >= 0, degrees[positions], np.nan)


def without_members(communities: Communities, names: list[Hashable]) -> Communities:
    """Return the partition without these nodes. The others keep their numbers, but it has no evidence."""
    table = communities._table
    is_kept = np.ones(len(table.labels), bool)
    if communities._assignment().holds_keys:
        # The caller's keys may be ids, so we also look for each node name without its side.
        bare_names = {str(name).removeprefix("user:") for name in names} | set(map(str, names))
        is_kept = np.array([str(key) not in bare_names for key in table.nodes.names])
    else:
        positions = table.nodes.match_names(names)
        is_kept[positions[positions >= 0]] = False
    by_node = ("labels", "degrees", "inside", "strengths", "inside_strengths", "stabilities")
    columns = {name: getattr(table, name)[is_kept] for name in by_node if getattr(table, name) is not None}
    sides = tuple(side.take(np.flatnonzero(is_kept[table.nodes.span(side)])) for side in table.sides)
    kept_names = {number: name for number, name in table.names.items() if number in columns["labels"]}
    return Communities(replace(table, sides=sides, names=kept_names, stored_traits=None, **columns))
