"""Random user-item graphs whose communities are known."""

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.communities.network import network_of
from bipartite_rec.communities.planted_links import draw_links
from bipartite_rec.communities.result import Communities, found_on
from bipartite_rec.engine.csr import balanced_blocks, indptr_of
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, UsageError, require_count, require_number
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.memory import require_memory

_USER_SPREAD, _ITEM_SPREAD = 1.3, 1.7  # the lognormals' sigmas
_EVEN_SHARE = 0.3  # of all links, dealt out evenly, so that few nodes have too few to be placed
_TICKETS = 16  # places in the urn for an item of mean popularity


def planted(
    users: int, items: int, links: int, *, communities: int = 10, mixing: float = 0.2, seed: int = 0
) -> tuple[Biadjacency, Communities]:
    """Draw a graph with planted communities and lognormal, heavy-tailed degrees, as rating data has.

    Parameters
    ----------
    users, items
        How many there are. Their ids are 0, 1, ..., dealt at random to communities of equal size.
    links
        The exact number of distinct links.
    communities
        How many to plant.
    mixing
        The share of each user's links that leave the user's community. It is met as nearly as
        the communities have room for the links.
    seed
        The same seed gives the same graph.

    Returns
    -------
    Biadjacency, Communities
        The graph and its true communities. A node that drew no link is alone in its own.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> B, truth = br.datasets.planted(400, 200, 6000, communities=4)
    >>> B, len(truth)
    (<Biadjacency: 400 users, 200 items, 6,000 links>, 4)
    """
    users, items = require_count("users", users), require_count("items", items)
    links, communities = require_count("links", links, 0), require_count("communities", communities)
    mixing, seed = require_number("mixing", mixing, 0, 1), require_count("seed", seed, 0)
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

    rng = np.random.default_rng(seed)
    user_labels, item_labels = rng.permutation(users) % communities, rng.permutation(items) % communities
    by_community = np.argsort(item_labels, kind="stable").astype(np.int32)
    tickets = np.rint(_TICKETS * _popularities(items, _ITEM_SPREAD, rng)).astype(np.intp)
    urn = np.repeat(by_community, tickets)
    bounds = np.searchsorted(item_labels[urn], np.arange(communities + 1))
    spans = np.column_stack([bounds[user_labels], bounds[user_labels + 1]])

    own_items = np.bincount(item_labels)[user_labels]
    degrees = _degrees(_popularities(users, _USER_SPREAD, rng), links, own_items, items, mixing)
    inside = np.clip(
        _rounded(degrees * (1 - mixing)), degrees - (items - own_items), np.minimum(own_items, degrees)
    )

    def draw(_: None, block: slice) -> np.ndarray:
        own_rng = np.random.default_rng([seed, block.start + 1])
        drawn = draw_links(urn, spans[block], inside[block], degrees[block], items, own_rng)
        return (np.sort(drawn) % items).astype(np.int32)

    columns = np.concatenate(map_blocks(draw, None, balanced_blocks(10 * degrees), label="Drawing links"))
    matrix = sparse.csr_array((np.ones(links), columns, indptr_of(degrees).view(np.int32)), (users, items))
    B = Biadjacency(
        matrix, Side("user", pd.Index(np.arange(users))), Side("item", pd.Index(np.arange(items)))
    )
    network, labels = network_of(B), np.concatenate([user_labels, item_labels])
    return B, found_on(network, np.where(network.degrees > 0, labels, communities + np.arange(len(labels))))


def _popularities(count: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Heavy-tailed weights with a mean of 1."""
    tail = rng.lognormal(0, spread, count)
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * tail / tail.mean()


def _degrees(weights: np.ndarray, links: int, own_items: np.ndarray, items: int, mixing: float) -> np.ndarray:
    """Whole numbers that add up to `links` and follow `weights`, as far as the mixing leaves room."""
    room = np.minimum(own_items / max(1 - mixing, 1e-9), (items - own_items) / max(mixing, 1e-9)).astype(
        np.intp
    )
    degrees = np.full(len(weights), int(links >= len(weights)))
    for most in (np.maximum(room, 1), items):
        while (left := links - degrees.sum()) and (open_users := np.flatnonzero(degrees < most)).size:
            degrees[open_users] += _rounded(weights[open_users] * (left / weights[open_users].sum()))
            np.minimum(degrees, most, out=degrees)
    return degrees


def _rounded(values: np.ndarray) -> np.ndarray:
    """Each value rounded up or down, so that the sum stays."""
    return np.diff(np.rint(np.cumsum(values)), prepend=0).astype(np.intp)
