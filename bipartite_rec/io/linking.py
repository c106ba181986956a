"""From converted rows to a graph."""

import numpy as np

from bipartite_rec.errors import Argument
from bipartite_rec.graph.biadjacency import Biadjacency, mark_disliked
from bipartite_rec.graph.pairs import link_pairs
from bipartite_rec.graph.side import KINDS, Side
from bipartite_rec.io.columns import is_amount
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.source import log

RowValues = dict[str, np.ndarray]
_MAX_INTEGER_TIME = 2**62


def build_links(
    users: Side, items: Side, rows: RowValues, options: Options, rating_column: object = None
) -> Biadjacency:
    """Link each row's user to its item. `rating_column` is the name of the ratings.

    A pair whose latest "sign" is not positive is a dislike.
    """
    repeats = options.repeats or ("sum" if is_amount(rating_column) else "last")
    row_values = {role: values for role, values in rows.items() if role not in KINDS}
    # Without ratings each row counts as 1, which gives a useful sum or count but no useful mean.
    rules = {} if repeats == "mean" and "rating" not in rows else {"rating": repeats}
    shape = (len(users), len(items))
    matrix, link_values = link_pairs(shape, rows["user"], rows["item"], row_values, rules, rows.get("time"))
    repeat_count = len(rows["user"]) - matrix.nnz
    if repeat_count:
        message = "Rows that repeat a pair: %s. They go by %s."
        log.info(message, f"{repeat_count:,}", Argument("repeats", repeats))

    if "time" in link_values:
        link_values["time"] = _as_integers_if_whole(link_values["time"])
    signs = link_values.pop("sign", None)
    B = Biadjacency(matrix, users, items, link_values)
    return B if signs is None else mark_disliked(B, signs <= 0)


def _as_integers_if_whole(times: np.ndarray) -> np.ndarray:
    if times.dtype.kind == "f" and ((times == np.rint(times)) & (abs(times) < _MAX_INTEGER_TIME)).all():
        return times.astype(np.int64)
    return times


def apply_min_rating(B: Biadjacency, min_rating: float | None, table_name: str) -> Biadjacency:
    """Turn the links that are rated under `min_rating`, or not at all, into dislikes."""
    if min_rating is None:
        return B
    if "rating" not in B.link_values:
        raise ambiguity_error(
            Argument("min_rating", bare=True),
            f" needs ratings, but none were found in {table_name}. Leave it out, or name their column with",
            rating=...,
        )
    ratings = B.link_values["rating"].astype(float, copy=False)
    # The negation makes a rating of NaN a dislike too.
    is_disliked = ~(ratings >= min_rating)
    dislike_count = np.count_nonzero(is_disliked)
    if dislike_count:
        message = "Rows rated under %g, or not at all, which are no links: %s."
        log.info(message, min_rating, f"{dislike_count:,}")
    return mark_disliked(B, is_disliked)
