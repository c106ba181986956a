"""Looking into a graph: one node by its name, or all links as a table."""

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
    """Return the node that an id, a node name or a title means.

    A title may be in any letter case, and without its year. A name that fits no node, or several, is an
    error that lists the nearest.

    Parameters
    ----------
    G
        Any NetworkX graph, or a `Biadjacency`.
    name
        The id, node name or title.
    side
        "users" or "items". It is needed for an id that both sides have.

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
    """Return a table with a row for each link: ``user``, ``item``, and the links' attributes.

    `from_frame` reads it back. Users and items are ids, and a ``time`` is in Unix seconds.

    Parameters
    ----------
    G
        A bipartite graph or a `Biadjacency`.
    occurrences
        Give a row for each time that a pair occurred instead, with its own ``rating`` and ``time``. That
        includes the dislikes, and the column ``disliked`` marks the rows of those pairs.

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
