"""The users who are likeliest to want an item.

Most models' scores compare the items of one user, and not the users of one item. So we fit the same model on
the graph with its sides swapped, where the item is a user and its audience is that user's list.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from bipartite_rec.engine.csr import one_row
from bipartite_rec.engine.lists import Query, lane_blocks
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.biadjacency import known_pairs, with_values
from bipartite_rec.recommenders.fitted import Fitted


def with_sides_swapped(B: Biadjacency) -> Biadjacency:
    """Return the links of `B` with the items as users and the users as items, at the same positions."""
    entry_numbers = with_values(B.matrix, np.arange(1, B.matrix.nnz + 1)).T.tocsr()
    link_order = entry_numbers.data - 1
    return replace(
        B,
        matrix=with_values(entry_numbers, np.ones(B.matrix.nnz)),
        user_side=Side("user", B.items, None, B.item_side.attributes),
        item_side=Side("item", B.users, None, B.user_side.attributes),
        link_values={name: values[link_order] for name, values in B.link_values.items()},
        disliked=None if B.disliked is None else B.disliked.T.tocsr(),
        occurrences=None,
    )


def audience_table(
    fitted: Fitted, swapped: Fitted | None, item: int, allowed: np.ndarray, n: int
) -> pd.DataFrame:
    """Return the best `n` of the `allowed` users who do not know `item`. Without `swapped`, by its scores."""
    B = fitted.graph
    known = known_pairs(B)
    knowing_users, _ = known[:, [item]].nonzero()
    if swapped is None:
        users, scores = _by_own_scores(fitted, item, np.setdiff1d(np.flatnonzero(allowed), knowing_users), n)
    else:
        source = swapped.scorer.all_users.take(np.array([item]))
        lists = swapped.lists(
            Query(source, one_row(knowing_users), swapped.scorer.tie_order.among(allowed), n)
        )
        is_listed = lists.items[0] >= 0
        users = lists.items[0, is_listed]
        scores = lists.scores[0, is_listed]
    columns = {
        "item": B.items.array.take(np.full(len(users), item)),
        "user": B.users.array.take(users),
        "rank": np.arange(1, len(users) + 1),
        "score": scores,
    }
    return pd.DataFrame(columns)


def _by_own_scores(fitted: Fitted, item: int, users: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort `users` by their scores of `item`, and among equal scores by their numbers of links."""
    sources = fitted.scorer.all_users.take(users)
    scores = np.empty(len(users), np.float32)
    if len(users):
        for block in lane_blocks(len(users)):
            scores[block] = fitted.scorer.scores(sources.part(block))[:, item]
    best = np.lexsort((-sources.degrees, -scores))[:n]
    return users[best], scores[best]
