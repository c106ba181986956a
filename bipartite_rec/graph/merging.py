"""Two graphs as one."""

from dataclasses import replace
from typing import NamedTuple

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

# Links and dislikes are merged as one list of pairs, and this column tells them apart. No edge attribute
# can have its name.
_IS_LINK = "\0is_link"


class _Pairs(NamedTuple):
    """One graph's links or dislikes, at their rows and columns in the merged graph."""

    rows: np.ndarray
    columns: np.ndarray
    values: dict[str, np.ndarray]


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
    old = with_all_attributes(G)
    new = with_all_attributes(newer)
    users = old.user_side.union(new.user_side)
    items = old.item_side.union(new.item_side)
    if on_both_sides := set(users.side.names or ()) & set(items.side.names or ()):
        node = min(on_both_sides, key=str)
        raise DataError(f"The node {node!r} is a user in one graph and an item in the other. Rename one.")

    summed = _attributes_to_sum(old, new) if repeats == "sum" else []
    # Of a repeated pair the last one wins, so the newer graph comes second.
    parts = _pairs_of(old, users.old_positions, items.old_positions, summed)
    parts += _pairs_of(new, users.new_positions, items.new_positions, summed)
    names = dict.fromkeys([*old.link_values, *new.link_values, *summed, _IS_LINK])
    matrix, link_values = link_pairs(
        (len(users.side), len(items.side)),
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.columns for part in parts]),
        {name: _concatenated(parts, name) for name in names},
        dict.fromkeys(summed, "sum"),
    )
    is_link = link_values.pop(_IS_LINK)
    graph_attributes = old.graph_attributes | new.graph_attributes
    merged = Biadjacency(matrix, users.side, items.side, link_values, graph_attributes=graph_attributes)
    merged = mark_disliked(merged, ~is_link)

    # Dislikes have no values, and their NaNs made floats of whole numbers, such as times.
    restored = {
        name: values.astype(np.int64)
        for name, values in merged.link_values.items()
        if name not in summed and _holds_integers(old, name) and _holds_integers(new, name)
    }
    return in_kind_of(G, replace(merged, link_values=merged.link_values | restored))


def _attributes_to_sum(old: Biadjacency, new: Biadjacency) -> list[str]:
    """Return the edge attributes that hold numbers, but for the time; or "rating" if there is none."""
    summed = []
    for name in old.link_values | new.link_values:
        columns = [B.link_values[name] for B in (old, new) if name in B.link_values]
        if name != "time" and all(map(_is_numeric, columns)):
            summed.append(name)
    return summed or ["rating"]


def _pairs_of(
    B: Biadjacency, user_rows: np.ndarray, item_columns: np.ndarray, summed: list[str]
) -> list[_Pairs]:
    """Return the dislikes of `B` and then its links. Where it lacks a `summed` attribute, a link counts 1."""
    link_values = dict(B.link_values)
    for name in summed:
        if name in B.link_values:
            link_values[name] = link_numbers(B, name, Argument("repeats", "sum"))
        else:
            link_values[name] = np.ones(B.matrix.nnz)

    parts = []
    for matrix, values, is_link in ((B.disliked, {}, False), (B.matrix, link_values, True)):
        if matrix is not None:
            entries = matrix.tocoo()
            marked_values = values | {_IS_LINK: np.full(entries.nnz, is_link)}
            parts.append(_Pairs(user_rows[entries.row], item_columns[entries.col], marked_values))
    return parts


def _concatenated(parts: list[_Pairs], name: str) -> np.ndarray:
    """Return one attribute for all the pairs, with NaN where a part lacks it."""
    columns = [part.values.get(name, np.full(len(part.rows), np.nan)) for part in parts]
    all_numbers = all(column.dtype.kind in "biuf" for column in columns)
    return np.concatenate(columns, dtype=None if all_numbers else object)


def _is_numeric(column: np.ndarray) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "empty")


def _holds_integers(B: Biadjacency, name: str) -> bool:
    return name in B.link_values and B.link_values[name].dtype.kind == "i"
