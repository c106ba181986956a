"""Two graphs as one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError, require_choice
from bipartite_rec.graph.biadjacency import (
    Biadjacency,
    GraphLike,
    SameKind,
    in_kind_of,
    link_numbers,
    mark_disliked,
    with_all_attributes,
)
from bipartite_rec.graph.pairs import link_pairs

_IS_LINK = "\0is_link"  # a name that no edge attribute has


def merge(G: SameKind, newer: GraphLike, repeats: str = "last") -> SameKind:
    """Join two graphs: the nodes, links, dislikes and titles of both.

    Parameters
    ----------
    G, newer
        Graphs or `Biadjacency`s. The result is of the kind of `G`. The ids 7 and "7" are one node.
    repeats
        For a pair in both, "last" takes the link or dislike of `newer`. "sum" does so too, but adds up the
        two links' numbers, such as ``rating``, but for ``time``; in a graph with none, each link counts 1.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> may = br.Biadjacency.from_scipy([[40, 2]], items=["tea", "jam"])
    >>> june = br.Biadjacency.from_scipy([[1, 3]], items=["tea", "oats"])
    >>> br.merge(may, june, repeats="sum").to_graph()["user:0"]["item:tea"]
    {'rating': 41.0}
    """
    require_choice("repeats", repeats, ("last", "sum"))
    both = with_all_attributes(G), with_all_attributes(newer)
    users, *user_places = both[0].user_side.union(both[1].user_side)
    items, *item_places = both[0].item_side.union(both[1].item_side)
    if users.names and items.names and (shared := set(users.names) & set(items.names)):
        raise DataError(
            f"The node {min(shared, key=str)!r} is a user in one graph and an item in the other. Rename one."
        )
    names = dict.fromkeys(name for B in both for name in B.link_values)
    columns_of = {name: [B.link_values[name] for B in both if name in B.link_values] for name in names}
    numeric = [name for name, own in columns_of.items() if name != "time" and all(map(_is_numeric, own))]
    summed = (numeric or ["rating"]) * (repeats == "sum")
    rows, columns, parts = [], [], []
    for B, user_place, item_place in zip(both, user_places, item_places, strict=True):
        amounts = {
            name: link_numbers(B, name, Argument("repeats", "sum"))
            if name in B.link_values
            else np.ones(B.matrix.nnz)
            for name in summed
        }
        for matrix, values in ((B.disliked, {}), (B.matrix, B.link_values | amounts)):
            if matrix is not None:
                pairs = matrix.tocoo()
                rows.append(user_place[pairs.row])
                columns.append(item_place[pairs.col])
                parts.append(values | {_IS_LINK: np.full(pairs.nnz, matrix is B.matrix)})
    values = {
        name: _end_to_end([part.get(name, np.full(len(part[_IS_LINK]), np.nan)) for part in parts])
        for name in dict.fromkeys([*names, *summed, _IS_LINK])
    }
    matrix, values = link_pairs(
        (len(users), len(items)),
        np.concatenate(rows),
        np.concatenate(columns),
        values,
        dict.fromkeys(summed, "sum"),
    )
    is_link = values.pop(_IS_LINK)
    about = both[0].graph_attributes | both[1].graph_attributes
    B = mark_disliked(Biadjacency(matrix, users, items, values, None, about), ~is_link)
    # The gaps that dislikes left made floats of whole numbers, such as times.
    whole = {
        name: column.astype(np.int64)
        for name, column in B.link_values.items()
        if name not in summed
        and all(name in A.link_values and A.link_values[name].dtype.kind == "i" for A in both)
    }
    return in_kind_of(G, replace(B, link_values=B.link_values | whole))


def _is_numeric(column: np.ndarray) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "empty")


def _end_to_end(columns: list[np.ndarray]) -> np.ndarray:
    numeric = all(column.dtype.kind in "biuf" for column in columns)
    return np.concatenate(columns, dtype=None if numeric else object)
