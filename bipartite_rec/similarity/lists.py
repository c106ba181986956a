"""`similar`: the items most like an item, or the users most like a user, as a table."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.engine.lists import Lists
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.graph import Biadjacency, GraphLike, Side, as_biadjacency, nodes_of
from bipartite_rec.graph.conditions import Conditions, nodes_meeting
from bipartite_rec.graph.item_choices import require_one_list
from bipartite_rec.resource_limits import require_memory
from bipartite_rec.similarity.profiles import attribute_profiles
from bipartite_rec.similarity.scores import Similarity

_BYTES_PER_ROW = 80


def similar(
    G: GraphLike,
    node: Hashable | None = None,
    n: int = 10,
    *,
    side: str | None = None,
    among: Iterable[Hashable] | None = None,
    where: Conditions | None = None,
    exclude: Iterable[Hashable] | None = None,
    attributes: str | Iterable[str] = (),
    min_shared: int = 0,
) -> pd.DataFrame:
    """List the items that are most like an item, or the users that are most like a user.

    Two items are similar if the same kinds of users have them, more often than their popularity explains.
    Items with few links get lower scores. Every link counts as 1, whatever its rating.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    node : int or str, optional
        The id, node name or title of the item or user. Without it, every node of `side` gets a list.
    n : int, default 10
        The length of a list. A list is shorter if fewer nodes are connected to `node`.
    side : {"items", "users"}, optional
        The side to search. By default it is the side of `node`, or else the items.
    among : list, optional
        List only these nodes.
    where : dict, optional
        List only the nodes whose attributes meet these conditions, such as ``{"genres": "Horror"}``. A
        condition is a value, a collection of values, or a function that takes a value and returns a bool.
    exclude : list, optional
        Leave out these nodes.
    attributes : str or list of str, optional
        Node attributes, such as "genres", whose shared values also count. They matter most for a node with
        few links or none.
    min_shared : int, default 0
        List only the nodes that have at least this many neighbors in common with the source.

    Returns
    -------
    pandas.DataFrame
        The columns are the ids ``source`` and ``target``, ``rank``, ``score``, ``shared`` and any ``title``
        of the target. ``shared`` is the number of neighbors in common. A score lies between -1 and 1, and
        attributes can add up to 0.5.

    See Also
    --------
    path : Find a chain of similar items.
    embed : Get a vector for each node.
    project : Project the graph onto one side.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.similar(br.datasets.southern_women(), "E13", n=2)[["target", "rank", "shared"]]
      target  rank  shared
    0    E14     1       3
    1    E10     2       3
    """
    n = require_count("n", n)
    require_choice("side", side, ("users", "items", None))
    B = as_biadjacency(G)
    # No pair shares more than there are, and this cap keeps a huge argument within an int64.
    min_shared = min(require_count("min_shared", min_shared, 0), B.matrix.nnz + 1)
    nodes, position = side_and_position(B, node, side)
    allowed = nodes_meeting(nodes, where)
    require_one_list(among)
    require_one_list(exclude)
    if among is not None:
        allowed &= nodes.mask_of(among)
    if exclude is not None:
        allowed &= ~nodes.mask_of(exclude)
    names = _attribute_names(attributes)
    similarity = Similarity.of_side(B.matrix, nodes.kind, attribute_profiles(nodes, names) if names else None)

    if position is None:
        sources = np.flatnonzero(similarity.is_known)
    elif similarity.is_known[position]:
        sources = np.array([position])
    else:
        raise DataError(
            f"The {nodes.kind} {nodes.describe([position])} has no links, so nothing is known to be like it. "
            "To compare it by what describes it, name attributes that it has in ",
            Argument("attributes"),
            ".",
        )
    advice = ("Ask for a smaller ", Argument("n", bare=True), ".")
    require_memory("The lists", len(sources) * min(n, len(nodes)), _BYTES_PER_ROW, *advice, unit="rows")
    return _table(similarity, nodes, sources, similarity.nearest(sources, n, allowed, min_shared=min_shared))


def side_and_position(B: Biadjacency, node: Hashable | None, side: str | None) -> tuple[Side, int | None]:
    """Return the side that `similar` lists, and the position of `node` in it if there is one."""
    if side is None and node is not None:
        return nodes_of(B).locate_on_side(node)
    nodes = B.user_side if side == "users" else B.item_side
    return nodes, None if node is None else nodes.locate(node)


def _attribute_names(attributes: Any) -> list[str]:
    """Return the argument ``attributes`` as a list, which is empty for None."""
    if attributes is None:
        return []
    is_several = isinstance(attributes, Iterable) and not isinstance(attributes, str)
    names = list(attributes) if is_several else [attributes]
    if not all(isinstance(name, str) for name in names):
        raise UsageError(
            Argument("attributes", bare=True), f" must be names, such as ['genres'], not {attributes!r}."
        )
    return names


def _table(similarity: Similarity, side: Side, sources: np.ndarray, lists: Lists) -> pd.DataFrame:
    rows, places = np.nonzero(lists.items >= 0)
    row_sources = sources[rows]
    targets = lists.items[rows, places]
    columns: dict[str, Any] = {
        "source": side.ids.array.take(row_sources),
        "target": side.ids.array.take(targets),
        "rank": places + 1,
        "score": lists.scores[rows, places],
        "shared": similarity.shared(row_sources, targets),
    }
    if side.titles is not None:
        columns["title"] = side.title_column.take(targets)
    table = pd.DataFrame(columns, copy=False)
    table.attrs["kind_of_targets"] = side.kind
    return table
