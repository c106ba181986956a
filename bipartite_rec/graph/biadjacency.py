"""User-item data as arrays: what every public function turns its input into."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar, cast

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec import notebook_html
from bipartite_rec.errors import Argument, DataError, require_attribute_name
from bipartite_rec.files import PathLike
from bipartite_rec.graph import from_networkx, to_networkx, user_lists
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.margins import without_margins
from bipartite_rec.graph.nodes import Nodes
from bipartite_rec.graph.occurrences import LinkArrays, Occurrences, remembered
from bipartite_rec.graph.pairs import select_entries
from bipartite_rec.graph.rules import Rules
from bipartite_rec.graph.side import Side, id_index, is_missing, node_order
from bipartite_rec.graph.sparse_checks import canonical_copy, require_sound
from bipartite_rec.plurals import counted, listed

_IDS_DISPLAYED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Biadjacency:
    """A bipartite graph stored as arrays, for data that is too large for NetworkX.

    Every function that takes a bipartite graph takes a `Biadjacency` too. Make one with `read`, `from_frame`,
    `from_graph` or `from_scipy`, and do not change its arrays.

    Attributes
    ----------
    matrix
        A ``scipy.sparse.csr_array`` of users x items, with 1.0 for each link and sorted indices.
    user_side, item_side
        The ids, node names and node attributes of each side.
    link_values
        An array for each edge attribute, such as ``rating`` and ``time``, in the order of
        ``matrix.indices``. NaN or None marks a link that lacks it.
    disliked
        The pairs rated under ``min_rating`` or marked negative, in the form of `matrix`; or None.
    graph_attributes
        What NetworkX keeps in ``G.graph``, such as the ``min_rating`` that the data was read with.
    occurrences
        The rows of the pairs that occurred several times or are disliked; or None. To see them as a table,
        call `to_frame` with ``occurrences=True``.

    See Also
    --------
    read_graph : Read a file as a NetworkX graph.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[1, 1], [0, 1]], users=["ann", "bob"])
    >>> B
    <Biadjacency: 2 users, 2 items, 3 links>
    >>> list(B.to_graph().edges("user:bob"))
    [('user:bob', 'item:1')]
    """

    matrix: sparse.csr_array
    user_side: Side
    item_side: Side
    link_values: dict[str, np.ndarray] = field(default_factory=dict)
    disliked: sparse.csr_array | None = None
    graph_attributes: dict[str, Any] = field(default_factory=dict)
    occurrences: Occurrences | None = None

    def __post_init__(self) -> None:
        _require_intact(self)

    @classmethod
    def read(cls, path: PathLike, **options: Any) -> Biadjacency:
        r"""Read a file of user-item data into arrays, without building a NetworkX graph.

        Parameters
        ----------
        path : str or path
            The file. It may be compressed (.gz, .bz2, .xz) or inside a zip or tar archive. It may also be a
            MovieLens folder, or a folder of Parquet files.
        **options
            The keyword arguments below. Most files need none but `min_rating`.

        Other Parameters
        ----------------
        user : str or int, optional
            The column of users, by name or by position from 0. By default it is found by its name, such as
            "user" or "customer".
        item : str or int, optional
            The column of items, by name or by position from 0. By default it is found by its name, such as
            "item" or "movie".
        rating : str, int or False, optional
            The column of ratings or amounts, by name or by position from 0. By default it is found by its
            name, such as "rating" or "plays". False reads no ratings.
        time : str, int or False, optional
            The column of times, by name or by position from 0. By default it is found by its name, such as
            "timestamp" or "date". False reads no times. "order" numbers each user's rows from 1, unless a
            column has that name.
        min_rating : float, optional
            The lowest rating that counts as a link. By default every row is a link. A lower rating is a
            dislike: its user and item stay in the graph, and the item is never recommended to that user.
        titles : dict, Series, DataFrame or path, optional
            The items' titles: a mapping from id to title, or a table or file with those two columns.
        format : str, optional
            One of "table", "incidence", "adjlist", "baskets", "konect", "mtx", "npz", "pajek", "graphml",
            "gexf" and "gml". A table has a row for each link, and may be delimited text, RecBole, Excel,
            Parquet, Feather or JSON. By default the format is chosen by the file's name and first line.
        sep : str, optional
            The separator between cells. By default a comma, semicolon, tab, pipe, space or "::" is detected.
        encoding : str, optional
            The encoding of the text. By default it is detected, except for UTF-32 and for UTF-16 without a
            byte-order mark.
        dayfirst : bool, optional
            True reads 01/02/2024 as 1 February. False reads it as 2 January, and 24-01-31 with the year
            first. It is needed only if the dates are ambiguous.
        decimal : {".", ","}, optional
            The decimal mark. It is needed only if the numbers are ambiguous, as 1,234 is.
        sheet : str, optional
            The sheet to read from a workbook with several tables, or the network or relation of a Pajek file.
        header : bool, optional
            Whether the first row names the columns. It is needed only if that is ambiguous.
        repeats : {"last", "sum", "mean", "count"}, optional
            How to combine the ratings of a pair that has several rows. By default amounts such as plays add
            up, and of ratings the latest is kept.
        explode : str or False, optional
            A separator inside the user or item cells, such as ";" between authors. Each name in the cell then
            gets the link. False keeps cells whole.
        drop_missing : bool, optional
            True skips the rows that lack a user or an item, that have a placeholder such as NULL, or that
            look like a total. False keeps placeholders and totals as data. By default such a row is an error.
        attributes : list of str or int, optional
            For an incidence matrix: the numeric columns that describe the rows, such as ``["Depth"]``. They
            become attributes of the users, as columns of text always do.

        Returns
        -------
        Biadjacency
            The links, with their ratings and times, and the nodes' attributes.

        See Also
        --------
        read_graph : Read a file as a NetworkX graph.
        Biadjacency.to_graph : Convert into a NetworkX graph.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import bipartite_rec as br
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "ratings.csv")
        ...     _ = path.write_text("user,movie,rating\nann,Fargo,5\nbob,Fargo,4\n")
        ...     br.Biadjacency.read(path, min_rating=3)
        <Biadjacency: 2 users, 1 item, 2 links>
        """
        from bipartite_rec.io.reader import read_biadjacency

        return read_biadjacency(path, **options)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **options: Any) -> Biadjacency:
        """Turn a table with a row for each link into arrays, without building a NetworkX graph.

        Parameters
        ----------
        frame : DataFrame
            A table with a row for each link. It may come from pandas, polars, PyArrow, DuckDB or any library
            with the Arrow stream interface. Ids that are integers or text keep their type.
        **options
            The keyword arguments below. Most tables need none but `min_rating`.

        Other Parameters
        ----------------
        user : str or int, optional
            The column of users, by name or by position from 0. By default it is found by its name, such as
            "user" or "customer".
        item : str or int, optional
            The column of items, by name or by position from 0. By default it is found by its name, such as
            "item" or "movie".
        rating : str, int or False, optional
            The column of ratings or amounts, by name or by position from 0. By default it is found by its
            name, such as "rating" or "plays". False reads no ratings.
        time : str, int or False, optional
            The column of times, by name or by position from 0. By default it is found by its name, such as
            "timestamp" or "date". False reads no times. "order" numbers each user's rows from 1, unless a
            column has that name.
        min_rating : float, optional
            The lowest rating that counts as a link. By default every row is a link. A lower rating is a
            dislike: its user and item stay in the graph, and the item is never recommended to that user.
        titles : dict, Series, DataFrame or path, optional
            The items' titles: a mapping from id to title, or a table or file with those two columns.
        dayfirst : bool, optional
            True reads 01/02/2024 as 1 February. False reads it as 2 January, and 24-01-31 with the year
            first. It is needed only if the dates are ambiguous.
        decimal : {".", ","}, optional
            The decimal mark. It is needed only if the numbers are ambiguous, as 1,234 is.
        repeats : {"last", "sum", "mean", "count"}, optional
            How to combine the ratings of a pair that has several rows. By default amounts such as plays add
            up, and of ratings the latest is kept.
        explode : str or False, optional
            A separator inside the user or item cells, such as ";" between authors. Each name in the cell then
            gets the link. False keeps cells whole.
        drop_missing : bool, optional
            True skips the rows that lack a user or an item, that have a placeholder such as NULL, or that
            look like a total. False keeps placeholders and totals as data. By default such a row is an error.

        Returns
        -------
        Biadjacency
            The links, with their ratings and times.

        See Also
        --------
        from_frame : Make a graph from a table in memory.
        Biadjacency.to_graph : Convert into a NetworkX graph.

        Examples
        --------
        >>> import pandas as pd
        >>> import bipartite_rec as br
        >>> br.Biadjacency.from_frame(pd.DataFrame({"user": ["ann", "bob"], "item": [7, 7]}))
        <Biadjacency: 2 users, 1 item, 2 links>
        """
        from bipartite_rec.io.frames import biadjacency_from_frame

        return biadjacency_from_frame(frame, **options)

    @classmethod
    def from_graph(cls, G: nx.Graph, users: Iterable[Hashable] | None = None) -> Biadjacency:
        """Convert a NetworkX graph into arrays.

        Parameters
        ----------
        G : networkx.Graph
            A bipartite graph.
        users : iterable of nodes, optional
            The nodes that are users. By default they are those whose attribute ``bipartite`` is 0.

        Returns
        -------
        Biadjacency
            The same nodes, links and attributes.

        See Also
        --------
        Biadjacency.to_graph : Convert into a NetworkX graph.

        Examples
        --------
        >>> import networkx as nx
        >>> import bipartite_rec as br
        >>> visits = nx.Graph([("rose", "bee"), ("iris", "bee"), ("iris", "moth")])
        >>> br.Biadjacency.from_graph(visits, users=["rose", "iris"])
        <Biadjacency: 2 users, 2 items, 3 links>
        """
        return cls(*from_networkx.unpack(G, users, keep=None))

    @classmethod
    def from_scipy(
        cls, matrix: Any, users: Iterable[Hashable] | None = None, items: Iterable[Hashable] | None = None
    ) -> Biadjacency:
        """Convert a matrix with a row for each user and a column for each item.

        A positive entry is a link, and a negative one is a dislike. The positive entries become the links'
        ``rating``, unless they are all 1. An entry that is stored twice is added up.

        Parameters
        ----------
        matrix : sparse matrix, array or DataFrame
            The matrix. A pandas table, such as a pivot table, brings its own labels. Its NaN is no link, and
            its margins are left out.
        users : iterable, optional
            The ids of the rows. By default they are 0, 1, 2 and so on.
        items : iterable, optional
            The ids of the columns. By default they are 0, 1, 2 and so on.

        Returns
        -------
        Biadjacency
            The links of the matrix.

        See Also
        --------
        Biadjacency.weighted : Get the matrix of ratings.
        Biadjacency.to_graph : Convert into a NetworkX graph.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> br.Biadjacency.from_scipy([[1, 1, 0], [0, 1, 1]], users=["ann", "bob"])
        <Biadjacency: 2 users, 3 items, 4 links>
        """
        matrix = _labeled_if_arrow(matrix)
        if isinstance(matrix, pd.DataFrame):
            if users is None and items is None:
                matrix = without_margins(matrix)
            users = matrix.index if users is None else users
            items = matrix.columns if items is None else items
            if all(dtype.kind in "biuf" for dtype in matrix.dtypes):
                matrix = matrix.astype(float).fillna(0)
        values = canonical_copy(matrix)
        user_ids = _ids_of_axis("user", users, values.shape[0])
        item_ids = _ids_of_axis("item", items, values.shape[1])
        if not user_ids.is_monotonic_increasing:
            order = node_order(user_ids)
            user_ids = user_ids[order]
            values = values[order].sorted_indices()
        if not item_ids.is_monotonic_increasing:
            order = node_order(item_ids)
            item_ids = item_ids[order]
            values = values[:, order].sorted_indices()

        is_dislike = values.data < 0
        has_ratings = (values.data[~is_dislike] != 1).any()
        link_values = {"rating": values.data} if has_ratings else {}
        pattern = with_values(values, np.ones(values.nnz))
        B = cls(pattern, Side("user", user_ids), Side("item", item_ids), link_values)
        if not is_dislike.any():
            return B
        return replace(
            select_links(B, ~is_dislike), disliked=select_entries(pattern, np.flatnonzero(is_dislike))
        )

    @property
    def users(self) -> pd.Index:
        """The user ids, one for each row."""
        return self.user_side.ids

    @property
    def items(self) -> pd.Index:
        """The item ids, one for each column."""
        return self.item_side.ids

    @property
    def nodes(self) -> list[Hashable]:
        """The node names: users, then items."""
        return self.user_side.nodes + self.item_side.nodes

    def to_graph(self) -> nx.Graph:
        """Convert the data into a NetworkX graph.

        Returns
        -------
        networkx.Graph
            The same nodes and links, with all their attributes, dislikes and repeated rows.

        See Also
        --------
        Biadjacency.from_graph : Convert a NetworkX graph into arrays.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> list(br.Biadjacency.from_scipy([[1, 0]], users=["ann"]).to_graph().edges)
        [('user:ann', 'item:0')]
        """
        _require_intact(self)
        users = side_named(self, "users")
        if self.occurrences is not None:
            if "occurrences" in users.attributes:
                raise DataError("The users' attribute 'occurrences' is needed for repeated rows. Rename it.")
            cells = user_lists.occurrence_cells(self.occurrences, len(users), self.item_side, rules_of(self))
            users = users.with_attributes({"occurrences": cells})
        return to_networkx.bipartite_graph(
            self.matrix,
            users,
            self.item_side,
            self.link_values,
            self.graph_attributes,
        )

    def weighted(self, weight: str | None) -> sparse.csr_array:
        """Return the users x items matrix with each link's weight in place of 1.

        Parameters
        ----------
        weight : str or None
            The name of an edge attribute, such as "rating". A missing or negative value is an error. None
            gives `matrix` itself.

        Returns
        -------
        scipy.sparse.csr_array
            The weights. A link of weight 0 is left out.

        See Also
        --------
        to_frame : Get the links as a table.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> br.Biadjacency.from_scipy([[5, 0], [2, 4]]).weighted("rating").toarray().tolist()
        [[5.0, 0.0], [2.0, 4.0]]
        """
        if weight is None:
            return self.matrix
        require_attribute_name(weight)
        weights = link_numbers(self, weight, Argument("weight", weight))
        negative = np.flatnonzero(weights < 0)
        if len(negative):
            raise DataError(
                f"Weights cannot be negative, but {_describe_link(self, negative[0])} has {weight} "
                f"{weights[negative[0]]:g}. Shift the values, or leave ",
                Argument("weight"),
                " out.",
            )
        matrix = with_values(self.matrix, weights).copy()
        matrix.eliminate_zeros()
        return matrix

    def __repr__(self) -> str:
        return f"<Biadjacency: {', '.join(_counts_in_words(self))}>"

    def _repr_html_(self) -> str:
        facts = {
            "Users": _side_in_words(self.user_side),
            "Items": _side_in_words(self.item_side),
            "Link attributes": ", ".join(map(str, self.link_values)) or "none",
        }
        min_rating = rules_of(self).min_rating
        if min_rating is not None:
            facts["A link is"] = f"a rating of {min_rating:g} or more"
        if self.disliked is not None:
            facts["Dislikes"] = f"{counted(self.disliked.nnz, 'pairs')}, which are never recommended"
        steps = {
            "br.to_frame(B)": "lists the links in a table.",
            "br.describe(B)": "measures the whole graph.",
            "B.to_graph()": "makes a NetworkX graph, though every function here takes B as it is.",
        }
        return (
            notebook_html.heading("Biadjacency", f"{size_in_words(self)}.")
            + notebook_html.facts_table(facts)
            + notebook_html.next_steps(steps)
        )


GraphLike: TypeAlias = nx.Graph | Biadjacency
SameKind = TypeVar("SameKind", bound=GraphLike)


def biadjacency_of(
    links: LinkArrays, users: Side, items: Side, graph_attributes: dict[str, Any]
) -> Biadjacency:
    """Put links between these nodes."""
    return Biadjacency(
        links.matrix, users, items, links.link_values, links.disliked, graph_attributes, links.occurrences
    )


def as_biadjacency(G: GraphLike, *keep: str | None) -> Biadjacency:
    """Convert a public function's input. Of a graph's edge attributes, only those in `keep` are read."""
    if isinstance(G, Biadjacency):
        _require_intact(G)
        if G.matrix.shape == (0, 0):
            raise DataError(from_networkx.EMPTY_GRAPH)
        return G
    wanted: Collection[str] = [name for name in keep if isinstance(name, str)]
    return Biadjacency(*from_networkx.unpack(G, None, wanted))


def with_all_attributes(G: GraphLike) -> Biadjacency:
    """Convert the input of a function that returns data, and so must keep every edge attribute."""
    return as_biadjacency(G) if isinstance(G, Biadjacency) else Biadjacency.from_graph(G)


def in_kind_of(G: SameKind, B: Biadjacency) -> SameKind:
    """Return `B` as a NetworkX graph if `G` is one, and else as it is."""
    return cast(SameKind, B if isinstance(G, Biadjacency) else B.to_graph())


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """Return a matrix that shares the pattern of `matrix` and holds `values`."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def nodes_of(G: GraphLike) -> Nodes:
    """Return the nodes of a `Biadjacency`, or of any NetworkX graph, bipartite or not."""
    if isinstance(G, Biadjacency):
        return Nodes((G.user_side, G.item_side))
    return Nodes(from_networkx.sides_of_any_graph(G))


def side_named(B: Biadjacency, name: str) -> Side:
    """Return the "users" or the "items", with their attributes and the users' ``disliked``."""
    if name == "items":
        return B.item_side
    if B.disliked is None:
        return B.user_side
    return B.user_side.with_attributes({"disliked": user_lists.disliked_cells(B.disliked, B.item_side)})


def size_in_words(B: Biadjacency) -> str:
    """Return words such as "18 users, 14 items and 89 links"."""
    return listed(_counts_in_words(B))


def _counts_in_words(B: Biadjacency) -> list[str]:
    return [counted(len(B.users), "users"), counted(len(B.items), "items"), counted(B.matrix.nnz, "links")]


def _side_in_words(side: Side) -> str:
    """Return a side's first ids, and the names of its attributes."""
    text = "ids " + ", ".join(map(repr, side.ids[:_IDS_DISPLAYED].tolist()))
    if len(side) > _IDS_DISPLAYED:
        text += ", …"
    if side.attributes:
        text += f" with the attributes {listed(list(map(str, side.attributes)))}"
    return text


def rules_of(B: Biadjacency) -> Rules:
    """Return what `B` remembers of how it was read."""
    return Rules.of(B.graph_attributes)


def link_attribute(B: Biadjacency, name: str) -> str:
    """Return the edge attribute that `name` means. The name of the ratings' column means "rating"."""
    if name not in B.link_values and rules_of(B).is_name_of_rating(name):
        return "rating"
    return name


def link_attribute_label(B: Biadjacency, name: str) -> str:
    """Return the name that a caption uses for an edge attribute. The ratings go by their column's name."""
    column_name = rules_of(B).rating_name
    if column_name is None or column_name in B.link_values or link_attribute(B, name) != "rating":
        return name
    return column_name


def link_numbers(B: Biadjacency, name: str, purpose: str | Argument) -> np.ndarray:
    """Return the edge attribute `name` as floats. An error says that `purpose` needs it on every link."""
    values = B.link_values.get(link_attribute(B, name))
    if values is None:
        values = np.full(B.matrix.nnz, None)
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
    faulty = np.flatnonzero(~np.isfinite(numbers))
    if len(faulty):
        value = values[faulty[0]]
        found = "has none" if is_missing(value) else f"has {value!r}"
        advice: list[Any] = ["Give every link one, or do without "]
        if name == "time" and name not in B.link_values:
            advice = [
                "If your data has a column of times, read it with ",
                Argument("time"),
                ". Or do without ",
            ]
        raise DataError(
            purpose,
            f" needs a number as {name!r} on every link, but {_describe_link(B, faulty[0])} {found}. ",
            *advice,
            purpose,
            ".",
        )
    return numbers


def known_pairs(B: Biadjacency) -> sparse.csr_array:
    """Return a matrix with an entry for each link and each dislike."""
    return B.matrix if B.disliked is None else B.matrix + B.disliked


def select_links(B: Biadjacency, keep: np.ndarray) -> Biadjacency:
    """Return every node and dislike, and the links marked in `keep`, in the order of ``matrix.indices``."""
    kept = np.flatnonzero(keep)
    link_values = {name: values[kept] for name, values in B.link_values.items()}
    occurrences = B.occurrences
    if occurrences is not None:
        dropped_links = select_entries(B.matrix, np.flatnonzero(~keep))
        occurrences = remembered(occurrences.take(occurrences.entries_in(dropped_links) < 0))
    return replace(B, matrix=select_entries(B.matrix, kept), link_values=link_values, occurrences=occurrences)


def _labeled_if_arrow(matrix: Any) -> Any:
    """Return an Arrow table as a pandas table. It has no index, so a first column of text labels its rows."""
    frame = from_arrow(matrix)
    if frame is matrix or not isinstance(frame, pd.DataFrame) or frame.empty:
        return frame
    first_column = frame.columns[0]
    if frame[first_column].dtype.kind not in "biuf":
        return frame.set_index(first_column)
    if frame[first_column].is_unique and not frame[first_column].hasnans:
        raise DataError(
            f"The column {first_column!r} could hold the users' ids, or be an item. For ids, make it text; "
            "for an item, pass the table's numbers as an array, with items=."
        )
    return frame


def _ids_of_axis(kind: str, given: Iterable[Hashable] | None, length: int) -> pd.Index:
    """Return the ids of a matrix's rows or columns: those `given`, or else 0, 1, ..."""
    ids = id_index(np.arange(length) if given is None else given)
    if len(ids) != length:
        raise DataError(f"The matrix has {length} {kind}s, but {len(ids)} {kind} ids came with it.")
    if ids.has_duplicates:
        repeated = ids[ids.duplicated()].tolist()[0]
        raise DataError(f"The {kind} id {repeated!r} is given twice. Make the ids distinct.")
    return ids


def _describe_link(B: Biadjacency, link: int) -> str:
    user = int(np.searchsorted(B.matrix.indptr, link, side="right")) - 1
    item = B.matrix.indices[link]
    return f"the link ({B.user_side.nodes[user]!r}, {B.item_side.nodes[item]!r})"


def _require_intact(B: Biadjacency) -> None:
    """Refuse arrays that do not fit each other, as after a change in place, since kernels check no index."""
    shape = (len(B.user_side), len(B.item_side))
    require_sound(B.matrix, shape, "The Biadjacency's matrix")
    if B.disliked is not None:
        require_sound(B.disliked, shape, "The Biadjacency's disliked")
    values_fit = all(len(values) == B.matrix.nnz for values in B.link_values.values())
    if B.occurrences is not None:
        values_fit = values_fit and B.occurrences.fits(shape)
    if not (values_fit and B.user_side.is_consistent() and B.item_side.is_consistent()):
        raise DataError("The Biadjacency's attributes do not match its links and nodes. Make it again.")
