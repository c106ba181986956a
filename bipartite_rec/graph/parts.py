"""Parts of a graph: chosen users, items or times, and the core of well-linked nodes."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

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
from bipartite_rec.graph.times import require_time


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
    links = B.matrix.tocoo()
    if users is not None:
        keep &= np.isin(links.row, B.user_side.locate_all(users))
    if items is not None:
        keep &= np.isin(links.col, B.item_side.locate_all(items))
    if since is not None:
        times = link_numbers(B, "time", Argument("since"))
        keep &= times >= require_time("since", since, times)
    if until is not None:
        times = link_numbers(B, "time", Argument("until"))
        keep &= times < require_time("until", until, times)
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
    min_degrees = [require_count("users", users, 0), require_count("items", items, 0)]
    B = with_all_attributes(G)
    keep = _links_of_core(B.matrix, min_degrees)
    if not keep.any():
        raise DataError(
            f"The core is empty: no part has {users} links for each user and {items} for each item. "
            "Ask for fewer."
        )
    return in_kind_of(G, _without_lone_nodes(select_links(B, keep)))


def _links_of_core(by_user: sparse.csr_array, min_degrees: list[int]) -> np.ndarray:
    """Mark the links between nodes that keep `min_degrees`, the users' and the items', as the rest go."""
    # The kernel sees one graph, in which the users come first and then the items.
    by_item = by_user.tocsc()
    n_users = by_user.shape[0]
    indptr = np.concatenate([by_user.indptr, by_item.indptr[1:].astype(np.int64) + by_user.nnz])
    neighbors = np.concatenate([by_user.indices + n_users, by_item.indices], dtype=np.int32)
    # No node has more links than the graph has, and this cap keeps a huge argument within an int64.
    capped_degrees = [min(degree, by_user.nnz + 1) for degree in min_degrees]
    spare_links = np.diff(indptr) - np.repeat(capped_degrees, by_user.shape)
    _peel(indptr, neighbors, spare_links)

    user_stays = spare_links[:n_users] >= 0
    item_stays = spare_links[n_users:] >= 0
    return user_stays.repeat(np.diff(by_user.indptr)) & item_stays[by_user.indices]


@kernel
def _peel(indptr: np.ndarray, neighbors: np.ndarray, spare_links: np.ndarray) -> None:
    """Remove each node whose `spare_links` are below 0. Its neighbors then lose one each, and may follow."""
    to_remove = np.empty(len(spare_links), np.int64)
    count = 0
    for node in range(len(spare_links)):
        if spare_links[node] < 0:
            to_remove[count] = node
            count += 1
    while count:
        count -= 1
        node = to_remove[count]
        for link in range(indptr[node], indptr[node + 1]):
            neighbor = neighbors[link]
            spare_links[neighbor] -= 1
            if spare_links[neighbor] == -1:
                to_remove[count] = neighbor
                count += 1


def _without_lone_nodes(B: Biadjacency) -> Biadjacency:
    users = np.flatnonzero(np.diff(B.matrix.indptr))
    items = np.flatnonzero(np.bincount(B.matrix.indices))
    disliked = None if B.disliked is None else B.disliked[users][:, items]
    if disliked is not None and not disliked.nnz:
        disliked = None
    return replace(
        B,
        matrix=B.matrix[users][:, items],
        user_side=B.user_side.take(users),
        item_side=B.item_side.take(items),
        disliked=disliked,
    )
