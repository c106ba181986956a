"""A score, traced along the paths from a user's items, through other users, to an item."""

from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.recommenders import Recommender
from bipartite_rec.recommenders.base import fitted_state, link_attributes_of


class Paths(NamedTuple):
    """`flows` holds the share of the score that each of `items` sends through each of `users`."""

    user: int
    item: int
    score: float
    items: np.ndarray
    users: np.ndarray
    flows: np.ndarray
    by_users: bool  # whether the model's sources are the users, not the items
    sources: int  # how many add to the score
    against: int  # how many take from it
    exact: bool  # whether the model itself works along these paths


def paths_of(model: Recommender, user: Any, item: Any, most: int) -> Paths:
    """Follow the `most` largest sources of ``model.explain(user, item)`` that have such a path."""
    B = model.graph
    table = model.explain(user, item)
    user, item = B.user_side.locate(user), B.item_side.locate(item)
    by_users = model.explained_by == "user"
    adding = table[table["contribution"] > 0]
    sources = (B.user_side if by_users else B.item_side).locate_all(adding["source"])
    shares = adding["contribution"].to_numpy() / (adding["contribution"].sum() or 1)

    A = B.weighted(link_attributes_of(model).weight)
    user_shares = fitted_state(model).scorer.user_shares(item)
    if by_users:
        others = A[[user]].indices if model.personal else np.empty(0, np.intp)
        routes = A[sources][:, others]
    else:
        others = user_shares.users
        routes = (A[others][:, sources].T * user_shares.shares).tocsr()
    followed = np.flatnonzero(np.diff(routes.indptr))[:most]
    flows = routes[followed].toarray()
    flows *= (shares[followed] / flows.sum(axis=1))[:, None]
    items, users, flows = (
        (others, sources[followed], flows.T) if by_users else (sources[followed], others, flows)
    )
    score, against = float(table["contribution"].sum()), len(table) - len(adding)
    return Paths(user, item, score, items, users, flows, by_users, len(adding), against, user_shares.is_exact)
