"""Random user-item graphs whose communities are known, to test a method against.

Users and items are dealt to communities of equal size. Each user gets a degree, and a number of links that
stay inside the user's community. The items are then drawn from an urn that holds each item as often as it is
popular. The urn is sorted by community, so a community's items are one span of it.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import network_of
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.engine.csr import balanced_blocks, indptr_of
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, UsageError, require_count, require_number
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.resource_limits import require_memory

# The sigmas of the lognormal distributions of the users' and the items' degrees.
_USER_SIGMA = 1.3
_ITEM_SIGMA = 1.7
# This share of all links is dealt out evenly, so that most nodes have enough links to show their community.
_EVEN_SHARE = 0.3
# An item of mean popularity is in the urn this many times.
_MEAN_COPIES_IN_URN = 16
# The work of drawing a link, in the steps that `balanced_blocks` counts. Each block of users has its own
# random numbers, so another value would give other graphs.
_STEPS_PER_LINK = 10
# This stands in for a share of 0 in a division.
_MIN_SHARE = 1e-9


def planted(
    users: int, items: int, links: int, *, communities: int = 10, mixing: float = 0.2, seed: int = 0
) -> tuple[Biadjacency, Communities]:
    """Generate a random bipartite graph whose communities are known.

    The degrees are lognormal, so a few nodes have very many links, as in real rating data.

    Parameters
    ----------
    users : int
        The number of users. Their ids count from 0.
    items : int
        The number of items. Their ids count from 0.
    links : int
        The exact number of links.
    communities : int, default 10
        The number of communities. They are of equal size, and the nodes are assigned at random.
    mixing : float, default 0.2
        The share of each user's links that go to other communities. It is met as closely as the sizes allow.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    Biadjacency, Communities
        The graph and its true communities. A node that got no link is a community by itself.

    See Also
    --------
    randomize : Shuffle the links of a graph.
    compare : Measure how well two partitions agree.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B, truth = br.datasets.planted(400, 200, 6000, communities=4)
    >>> B, len(truth)
    (<Biadjacency: 400 users, 200 items, 6,000 links>, 4)
    """
    users = require_count("users", users)
    items = require_count("items", items)
    links = require_count("links", links, 0)
    communities = require_count("communities", communities)
    mixing = require_number("mixing", mixing, 0, 1)
    seed = require_count("seed", seed, 0)
    _require_feasible(users, items, links, communities)

    rng = np.random.default_rng(seed)
    user_labels = rng.permutation(users) % communities
    item_labels = rng.permutation(items) % communities
    urn, community_bounds = _fill_urn(item_labels, communities, rng)
    urn_spans = np.column_stack([community_bounds[user_labels], community_bounds[user_labels + 1]])

    # These hold, for each user, the number of items inside and outside the user's community.
    items_inside = np.bincount(item_labels)[user_labels]
    items_outside = items - items_inside
    degrees = _user_degrees(_popularities(users, _USER_SIGMA, rng), links, items_inside, items, mixing)
    wanted_inside = _round_keeping_sum(degrees * (1 - mixing))
    degrees_inside = np.clip(wanted_inside, degrees - items_outside, np.minimum(items_inside, degrees))

    def draw_items(_: None, block: slice) -> np.ndarray:
        block_rng = np.random.default_rng([seed, block.start + 1])
        cells = _draw_links(urn, urn_spans[block], degrees_inside[block], degrees[block], items, block_rng)
        return (np.sort(cells) % items).astype(np.int32)

    blocks = balanced_blocks(_STEPS_PER_LINK * degrees)
    indices = np.concatenate(map_blocks(draw_items, None, blocks, label="Drawing links"))
    matrix = sparse.csr_array((np.ones(links), indices, indptr_of(degrees).view(np.int32)), (users, items))
    user_side = Side("user", pd.Index(np.arange(users)))
    item_side = Side("item", pd.Index(np.arange(items)))
    B = Biadjacency(matrix, user_side, item_side)

    network = network_of(B)
    labels = np.concatenate([user_labels, item_labels])
    singleton_labels = communities + np.arange(len(labels))
    return B, found_on(network, np.where(network.degrees > 0, labels, singleton_labels))


def _require_feasible(users: int, items: int, links: int, communities: int) -> None:
    """Refuse sizes that no graph has, or that do not fit in memory."""
    if links > users * items:
        raise UsageError(
            f"{users:,} users and {items:,} items have room for {users * items:,} links, not {links:,}."
        )
    if communities > min(users, items):
        raise UsageError(
            "Each community needs a user and an item: pass ",
            Argument("communities", min(users, items)),
            " or fewer.",
        )
    require_memory("The graph", links + 4 * (users + items), 32, "Ask for fewer links and nodes.")


def _fill_urn(
    item_labels: np.ndarray, n_communities: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the urn, and the bounds of the communities in it: where each starts, and where the last ends."""
    items_by_community = np.argsort(item_labels, kind="stable").astype(np.int32)
    popularities = _popularities(len(item_labels), _ITEM_SIGMA, rng)
    copies = np.rint(_MEAN_COPIES_IN_URN * popularities).astype(np.intp)
    urn = np.repeat(items_by_community, copies)
    return urn, np.searchsorted(item_labels[urn], np.arange(n_communities + 1))


def _popularities(count: int, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Draw heavy-tailed weights with a mean of 1."""
    tail = rng.lognormal(0, sigma, count)
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * tail / tail.mean()


def _user_degrees(
    weights: np.ndarray, n_links: int, items_inside: np.ndarray, n_items: int, mixing: float
) -> np.ndarray:
    """Return degrees that add up to `n_links`, in proportion to `weights` as far as there are items for them.

    A degree first stops where the user would run out of items, inside or outside the community, to meet
    `mixing`. Only if links are left over after that may it grow to the number of all items.
    """
    limit_inside = items_inside / max(1 - mixing, _MIN_SHARE)
    limit_outside = (n_items - items_inside) / max(mixing, _MIN_SHARE)
    mixing_limit = np.minimum(limit_inside, limit_outside).astype(np.intp)
    min_degree = 1 if n_links >= len(weights) else 0
    degrees = np.full(len(weights), min_degree)
    for max_degree in (np.maximum(mixing_limit, 1), n_items):
        while degrees.sum() != n_links:
            open_users = np.flatnonzero(degrees < max_degree)
            if not len(open_users):
                break
            open_weights = weights[open_users]
            links_left = n_links - degrees.sum()
            degrees[open_users] += _round_keeping_sum(open_weights * (links_left / open_weights.sum()))
            np.minimum(degrees, max_degree, out=degrees)
    return degrees


def _round_keeping_sum(values: np.ndarray) -> np.ndarray:
    """Round each value up or down, in such a way that the sum stays."""
    return np.diff(np.rint(np.cumsum(values)), prepend=0).astype(np.intp)


@kernel
def _draw_links(
    urn: np.ndarray,
    urn_spans: np.ndarray,
    degrees_inside: np.ndarray,
    degrees: np.ndarray,
    n_items: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw distinct items for each user, and return each link as its cell, ``user * n_items + item``.

    The first `degrees_inside` come from the user's span of the urn, and the others from the rest of it.
    """
    cells = np.empty(degrees.sum(), np.int64)
    last_drawn_by = np.full(n_items, -1, np.int32)
    row_start = 0
    for user in range(len(degrees)):
        span_start = urn_spans[user, 0]
        span_length = urn_spans[user, 1] - span_start
        n_drawn = 0
        while n_drawn < degrees[user]:
            if n_drawn < degrees_inside[user]:
                place = span_start + int(rng.random() * span_length)
            else:
                place = int(rng.random() * (len(urn) - span_length))
                # This skips over the user's span. Multiplying by the comparison spares a branch.
                place += span_length * (place >= span_start)
            item = urn[place]
            if last_drawn_by[item] != user:
                last_drawn_by[item] = user
                cells[row_start + n_drawn] = user * n_items + item
                n_drawn += 1
        row_start += n_drawn
    return cells
