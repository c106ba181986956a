"""What a newcomer likes and dislikes, from any form in which `Recommender.recommend_for` takes it."""

import logging
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.biadjacency import rules_of
from bipartite_rec.graph.side import is_missing
from bipartite_rec.io.personal_lists import Basket, default_min_rating

log = logging.getLogger("bipartite_rec")


class Taste(NamedTuple):
    """The positions of the items that a newcomer likes, oldest first, and of the others that they know."""

    liked: np.ndarray
    disliked: np.ndarray


def taste_of(items: Any, B: Biadjacency, missing: str) -> Taste:
    """Read items, items with their ratings, or a `Basket`. An item named twice counts at its later place."""
    side = B.item_side
    if isinstance(items, Basket):
        liked = taste_of(items.liked, B, missing).liked
        return Taste(liked, side.locate_all(items.exclude, missing))
    keys, ratings = _keys_and_ratings(from_arrow(items))
    _, positions = side.keys_and_positions(keys, missing)
    rows = pd.DataFrame({"item": positions, "rating": ratings})
    rows = rows[rows["item"] >= 0].drop_duplicates("item", keep="last")
    # A missing rating is NaN, which is not less than anything.
    is_disliked = rows["rating"] < _min_liked_rating(B, rows["rating"].to_numpy())
    if len(rows) and is_disliked.all():
        log.warning("Every item is rated too low to count as liked. If all are liked, pass them as a list.")
    return Taste(rows["item"][~is_disliked].to_numpy(), rows["item"][is_disliked].to_numpy())


def _keys_and_ratings(items: Any) -> tuple[Any, np.ndarray | float]:
    """Return the keys of the items, and their ratings, which are NaN if there are none."""
    if isinstance(items, pd.DataFrame) and "rating" in items:
        return items, _as_ratings(items["rating"].tolist())
    if isinstance(items, pd.Series) and items.name == "rating":
        return items.index, _as_ratings(items.tolist())
    # The values of ``G[user]`` are the attributes of links, which are all liked.
    if isinstance(items, Mapping) and not any(isinstance(value, Mapping) for value in items.values()):
        return list(items), _as_ratings(list(items.values()))
    return items, np.nan


def _as_ratings(values: list[Any]) -> np.ndarray:
    for value in values:
        if not is_missing(value) and (isinstance(value, bool) or not isinstance(value, Real)):
            raise DataError(f"A rating must be a number, not {value!r:.60}. To like every item, pass a list.")
    return np.array([np.nan if is_missing(value) else value for value in values], float)


def _min_liked_rating(B: Biadjacency, ratings: np.ndarray) -> float:
    rules = rules_of(B)
    if rules.min_rating is not None:
        return rules.min_rating
    # Amounts, such as numbers of plays, are no verdict: any at all is a link.
    if rules.adds_up:
        return np.finfo(float).tiny
    return default_min_rating(ratings)
