"""Looking into a graph: one node by its name, or all links as a table."""

from __future__ import annotations

from collections.abc import Hashable

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError, require_choice
from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike, nodes_of, with_all_attributes
from bipartite_rec.graph.history import all_occurrences
from bipartite_rec.graph.occurrences import OCCURRENCE_ATTRIBUTES
from bipartite_rec.graph.pairs import entry_pairs, group_pairs


def find(G: GraphLike, name: Hashable, side: str | None = None) -> Hashable:
    """Look up a node by its id, node name or title.

    A title may be in any letter case, and without its year. An id must match exactly, even if it is text.
    If no node fits, or several do, the error lists
    the nearest matches.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        Any graph.
    name : int or str
        The id, node name or title.
    side : {"users", "items"}, optional
        The side to search. It is needed only for an id that both sides have.

    Returns
    -------
    node
        The node name, such as "item:608", for use with NetworkX.

    See Also
    --------
    similar : List the most similar items or users.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> table = pd.DataFrame({"user": [608], "item": [608], "title": ["Fargo (1996)"]})
    >>> B = br.Biadjacency.from_frame(table)
    >>> br.find(B, "fargo"), br.find(B, 608, "users")
    ('item:608', 'user:608')
    """
    require_choice("side", side, ("users", "items", None))
    if not isinstance(G, nx.Graph | Biadjacency):
        raise TypeError(f"Expected a NetworkX graph or a Biadjacency, not {type(G).__name__}.")
    nodes = nodes_of(G)
    if side is None:
        return nodes.names[nodes.locate(name)]
    chosen_side = nodes.side_of_kind(side.removesuffix("s"))
    if chosen_side is None:
        raise DataError(f"The graph has no {side}, only {nodes.sides[0].kind}s.")
    return chosen_side.nodes[chosen_side.locate(name)]


def to_frame(G: GraphLike, *, occurrences: bool = False) -> pd.DataFrame:
    """Return the links of a graph as a table.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    occurrences : bool, default False
        Give a row for each time that a pair occurred, with its own ``rating`` and ``time``. Dislikes are then
        included, and marked in the column ``disliked``.

    Returns
    -------
    pandas.DataFrame
        A row for each link, with the ids ``user`` and ``item`` and the link's attributes. A ``time`` is in
        Unix seconds.

    See Also
    --------
    from_frame : Make a graph from a table in memory.
    write_table : Write a table to a file.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.to_frame(br.Biadjacency.from_scipy([[5, 0], [2, 4]], users=["ann", "bob"]))
      user  item  rating
    0  ann     0     5.0
    1  bob     0     2.0
    2  bob     1     4.0
    """
    require_choice("occurrences", occurrences, (True, False))
    B = with_all_attributes(G)
    if not occurrences:
        return _table(B, *entry_pairs(B.matrix), B.link_values)
    rows = all_occurrences(B)
    rows = rows.take(group_pairs(B.matrix.shape, rows.users, rows.items).order)
    columns = {name: rows.values[name] for name in OCCURRENCE_ATTRIBUTES if name in rows.values}
    columns["disliked"] = rows.entries_in(B.matrix) < 0
    return _table(B, rows.users, rows.items, columns)


def _table(
    B: Biadjacency, users: np.ndarray, items: np.ndarray, values: dict[str, np.ndarray]
) -> pd.DataFrame:
    for name in ("user", "item"):
        if name in values:
            raise DataError(f"The edge attribute {name!r} would take the place of the ids. Rename it.")
    ids = {"user": B.users.array.take(users), "item": B.items.array.take(items)}
    return pd.DataFrame(ids | {name: pd.Series(column).infer_objects() for name, column in values.items()})
