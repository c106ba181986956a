"""Parts of a graph: chosen users, items, times or attributes, and the core of well-linked nodes."""

from __future__ import annotations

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
    link_attribute,
    select_links,
    with_all_attributes,
)
from bipartite_rec.graph.conditions import Conditions, ValueIndex, nodes_meeting, require_conditions
from bipartite_rec.graph.history import Timeline
from bipartite_rec.graph.occurrences import remembered
from bipartite_rec.graph.pairs import entry_pairs
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.times import require_time

_HOLDERS = ("user", "item", "link")


def subset(
    G: SameKind,
    *,
    users: Iterable[Hashable] | None = None,
    items: Iterable[Hashable] | None = None,
    since: Any = None,
    until: Any = None,
    where: Conditions | None = None,
) -> SameKind:
    """Select the links of some users, some items or a period.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    users : list, optional
        Keep only the links of these users, given by id, node name or title.
    items : list, optional
        Keep only the links of these items, given by id, node name or title.
    since : date, str or int, optional
        Keep only what happened at this time or later. It is a date, text such as "2015-01-31", a year, or
        Unix seconds.
    until : date, str or int, optional
        Keep only what happened before this time. A pair that occurred several times gets its rating and time
        from the rows inside the period alone.
    where : dict, optional
        Conditions on the attributes of users, items or links, such as ``{"genres": "Horror"}``. A condition
        is a value, a collection of values, or a function that takes a value and returns a bool. All must
        hold. If both sides have the attribute, name the side, as in "item:year".

    Returns
    -------
    networkx.Graph or Biadjacency
        A graph of the same type as `G`. Nodes that are left without links are dropped, except those with
        dislikes in the period.

    See Also
    --------
    core : Drop the nodes with few links.
    merge : Add newer data to a graph.
    split : Hold out links for a test.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B = br.Biadjacency.from_scipy([[5, 2, 0], [0, 1, 4]])
    >>> br.subset(B, users=[0])
    <Biadjacency: 1 user, 2 items, 2 links>
    >>> br.subset(B, where={"rating": lambda rating: rating <= 2})
    <Biadjacency: 2 users, 1 item, 2 links>
    """
    B = with_all_attributes(G)
    conditions = [(*_holder_of(B, name), wanted) for name, wanted in require_conditions(where).items()]
    is_chosen_user = _chosen_nodes(B.user_side, users, conditions)
    is_chosen_item = _chosen_nodes(B.item_side, items, conditions)
    link_conditions = [(name, wanted) for holder, name, wanted in conditions if holder == "link"]

    is_period = since is not None or until is not None
    if is_period:
        B = _period(B, since, until)
    link_users, link_items = entry_pairs(B.matrix)
    keep = is_chosen_user[link_users] & is_chosen_item[link_items]
    for name, wanted in link_conditions:
        keep &= ValueIndex(B.link_values[name], name, "link").require_mask(wanted)
    B = select_links(B, keep)

    kept_users, kept_items = entry_pairs(B.matrix)
    if is_period and not link_conditions and B.occurrences is not None:
        rows = B.occurrences
        is_dated = ~np.isnan(rows.column("time"))
        rows = rows.take(is_dated & is_chosen_user[rows.users] & is_chosen_item[rows.items])
        kept_users = np.append(kept_users, rows.users)
        kept_items = np.append(kept_items, rows.items)
    if not len(kept_users):
        raise DataError(
            "No link is left: the subset is empty. Choose more users or items, a longer period, "
            "or fewer conditions."
        )
    return in_kind_of(G, _with_only(B, kept_users, kept_items))


def _period(B: Biadjacency, since: Any, until: Any) -> Biadjacency:
    """Return all nodes, with the links and dislikes of a period."""
    timeline = Timeline(B, Argument("until" if since is None else "since"))
    seconds = timeline.seconds
    is_in_period = np.ones(len(seconds), bool)
    if since is not None:
        is_in_period &= seconds >= require_time("since", since, seconds)
    if until is not None:
        is_in_period &= seconds < require_time("until", until, seconds)
    return timeline.graph_of(is_in_period)


def _holder_of(B: Biadjacency, name: str) -> tuple[str, str]:
    """Return whether a name in ``where`` is an attribute of each "user", "item" or "link", and its name."""
    holders = _holders_with(B, name)
    prefix, _, bare_name = name.partition(":")
    if not holders and prefix in _holders_with(B, bare_name):
        holders = [prefix]
        name = bare_name
    if not holders:
        raise _unknown_attribute_error(B, name)
    if len(holders) > 1:
        choices = " or ".join(repr(f"{holder}:{name}") for holder in holders)
        problem = f"The {'s and the '.join(holders)}s each have an attribute {name!r}. In "
        raise DataError(problem, Argument("where"), f", write {choices}.")
    return holders[0], link_attribute(B, name) if holders == ["link"] else name


def _holders_with(B: Biadjacency, name: str) -> list[str]:
    holders = [side.kind for side in (B.user_side, B.item_side) if side.has_attribute(name)]
    if link_attribute(B, name) in B.link_values:
        holders.append("link")
    return holders


def _unknown_attribute_error(B: Biadjacency, name: str) -> DataError:
    attributes = (B.user_side.attributes, B.item_side.attributes, B.link_values)
    listings = [
        f"{holder}s have {', '.join(map(repr, names)) or 'none'}"
        for holder, names in zip(_HOLDERS, attributes, strict=True)
    ]
    return DataError(
        f"No user, item or link has the attribute {name!r}. The {'; the '.join(listings)}. "
        "To add attributes, use annotate."
    )


def _chosen_nodes(side: Side, keys: Any, conditions: list[tuple[str, str, Any]]) -> np.ndarray:
    """Mark the nodes that are among `keys`, unless that is None, and meet the conditions on their side."""
    is_chosen = np.ones(len(side), bool) if keys is None else side.mask_of(keys)
    for holder, name, wanted in conditions:
        if holder == side.kind:
            is_chosen &= nodes_meeting(side, {name: wanted})
    return is_chosen


def core(G: SameKind, users: int = 1, items: int = 1) -> SameKind:
    """Keep the largest part of a graph in which every user and every item has enough links.

    Nodes with too few links are removed repeatedly, until none is left to remove. ``core(G, 5, 5)`` is what
    papers call the 5-core.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    users : int, default 1
        The fewest links that a user may have.
    items : int, default 1
        The fewest links that an item may have.

    Returns
    -------
    networkx.Graph or Biadjacency
        A graph of the same type as `G`.

    See Also
    --------
    subset : Select users, items or a period.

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
    B = select_links(B, keep)
    return in_kind_of(G, _with_only(B, *entry_pairs(B.matrix)))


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


def without_nodes(B: Biadjacency, is_dropped: np.ndarray) -> Biadjacency:
    """Drop the marked nodes, with their links and dislikes. The mask has the users, and then the items."""
    user_is_dropped, item_is_dropped = np.split(is_dropped, [len(B.users)])
    touches_dropped = user_is_dropped.repeat(np.diff(B.matrix.indptr)) | item_is_dropped[B.matrix.indices]
    rest = select_links(B, ~touches_dropped)
    return _with_only(rest, np.flatnonzero(~user_is_dropped), np.flatnonzero(~item_is_dropped))


def _with_only(B: Biadjacency, used_users: np.ndarray, used_items: np.ndarray) -> Biadjacency:
    """Drop the nodes whose positions are not among those used. They must have no links."""
    user_stays = np.bincount(used_users, minlength=len(B.users)) > 0
    item_stays = np.bincount(used_items, minlength=len(B.items)) > 0
    users = np.flatnonzero(user_stays)
    items = np.flatnonzero(item_stays)
    disliked = None if B.disliked is None else B.disliked[users][:, items]
    if disliked is not None and not disliked.nnz:
        disliked = None
    occurrences = B.occurrences
    if occurrences is not None:
        occurrences = remembered(occurrences.moved(_new_positions(user_stays), _new_positions(item_stays)))
    return replace(
        B,
        matrix=B.matrix[users][:, items],
        user_side=B.user_side.take(users),
        item_side=B.item_side.take(items),
        disliked=disliked,
        occurrences=occurrences,
    )


def _new_positions(stays: np.ndarray) -> np.ndarray:
    return np.where(stays, np.cumsum(stays) - 1, -1)
