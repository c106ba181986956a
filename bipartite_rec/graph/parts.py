"""Parts of a graph: chosen users, items or times, and the core of well-linked nodes."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from bipartite_rec.engine.jit import kernel
from bipartite_rec.errors import Argument, DataError, require_count
from bipartite_rec.graph.biadjacency import (
    Biadjacency,
    SameKind,
    in_kind_of,
    link_numbers,
    select_links,
    with_all_attributes,
)
from bipartite_rec.graph.dates import require_time


def subset(
    G: SameKind,
    *,
    users: Iterable[Hashable] | None = None,
    items: Iterable[Hashable] | None = None,
    since: Any = None,
    until: Any = None,
) -> SameKind:
    """Keep the links of some users, items or period, and the nodes that then have a link.

    Parameters
    ----------
    G
        A graph or a `Biadjacency`. The result is of the same kind.
    users, items
        Ids, node names or titles. Left out, all.
    since, until
        Links with ``since <= time < until`` stay. Each is a date, a date as text, or Unix seconds.
        Dislikes have no time, so those between the remaining nodes all stay.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.subset(br.Biadjacency.from_scipy([[1, 1, 0], [0, 1, 1]]), users=[0])
    <Biadjacency: 1 users, 2 items, 2 links>
    """
    B = with_all_attributes(G)
    keep = np.ones(B.matrix.nnz, bool)
    for side, keys, ends in zip(
        (B.user_side, B.item_side), (users, items), B.matrix.tocoo().coords, strict=True
    ):
        if keys is not None:
            keep &= np.isin(ends, side.locate_all(keys))
    for name, bound, within in (("since", since, np.greater_equal), ("until", until, np.less)):
        if bound is not None:
            seconds = require_time(name, bound)
            keep &= within(link_numbers(B, "time", Argument(name)), seconds)
    if not keep.any():
        raise DataError(
            "No link is left: the subset is empty. Choose more users or items, or a longer period."
        )
    return in_kind_of(G, _without_lone_nodes(select_links(B, keep)))


def core(G: SameKind, users: int = 1, items: int = 1) -> SameKind:
    """The largest part in which every user and every item has at least so many links.

    Nodes with too few links go, again and again, until none has. ``core(G, 5, 5)`` is the papers' "5-core".

    Parameters
    ----------
    G
        A graph or a `Biadjacency`. The result is of the same kind.
    users, items
        The fewest links that a user, and an item, may have.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.core(br.Biadjacency.from_scipy([[1, 1, 0], [1, 1, 1], [0, 0, 1]]), users=2, items=2)
    <Biadjacency: 2 users, 2 items, 4 links>
    """
    fewest = [require_count("users", users, 0), require_count("items", items, 0)]
    B = with_all_attributes(G)
    by_user, by_item, user_count = B.matrix, B.matrix.tocsc(), len(B.users)
    starts = np.concatenate([by_user.indptr, by_item.indptr[1:].astype(np.int64) + by_user.nnz])
    spare = np.diff(starts) - np.repeat([min(count, by_user.nnz + 1) for count in fewest], by_user.shape)
    _peel(starts, np.concatenate([by_user.indices + user_count, by_item.indices], dtype=np.int32), spare)
    keep = (
        np.repeat(spare[:user_count] >= 0, np.diff(by_user.indptr))
        & (spare[user_count:] >= 0)[by_user.indices]
    )
    if not keep.any():
        raise DataError(
            f"The core is empty: no part has {users} links for each user and {items} for each item. "
            "Ask for fewer."
        )
    return in_kind_of(G, _without_lone_nodes(select_links(B, keep)))


@kernel
def _peel(starts: np.ndarray, neighbors: np.ndarray, spare: np.ndarray) -> None:
    """Take away each node whose `spare` links are below 0, which its neighbors then lose."""
    queue = np.empty(len(spare), np.int64)
    count = 0
    for node in range(len(spare)):
        if spare[node] < 0:
            queue[count] = node
            count += 1
    while count:
        count -= 1
        node = queue[count]
        for link in range(starts[node], starts[node + 1]):
            other = neighbors[link]
            spare[other] -= 1
            if spare[other] == -1:
                queue[count] = other
                count += 1


def _without_lone_nodes(B: Biadjacency) -> Biadjacency:
    users = np.flatnonzero(np.diff(B.matrix.indptr))
    items = np.flatnonzero(np.bincount(B.matrix.indices))
    disliked = None if B.disliked is None else B.disliked[users][:, items]
    return replace(
        B,
        matrix=B.matrix[users][:, items],
        user_side=B.user_side.take(users),
        item_side=B.item_side.take(items),
        disliked=disliked if disliked is not None and disliked.nnz else None,
    )
