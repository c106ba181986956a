"""Making links of converted rows, by the rules that the caller's arguments and the columns' names give."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument
from bipartite_rec.graph.biadjacency import Biadjacency, biadjacency_of, rules_of
from bipartite_rec.graph.history import with_rules
from bipartite_rec.graph.occurrences import OCCURRENCE_ATTRIBUTES, Occurrences, links_from
from bipartite_rec.graph.rules import AUTO, BY_ORDER, Rules
from bipartite_rec.graph.side import Side
from bipartite_rec.io.columns import is_amount, plain_name, usual_columns
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.source import log

# An array for each role, with an entry for each row. "user" and "item" hold positions in their side,
# or -1 for an empty cell. "rating", "time" and "sign", which is positive for a like, hold numbers or NaN.
RowValues = dict[str, np.ndarray]


def build_links(
    users: Side, items: Side, rows: RowValues, options: Options, rating_column: Hashable = None
) -> Biadjacency:
    """Link each row's user to its item. `rating_column` is the name of the column of ratings, if any."""
    values = {name: rows[name] for name in OCCURRENCE_ATTRIBUTES if name in rows}
    rules = _rules_for(options, rating_column, has_times="time" in rows)
    if rules.time == BY_ORDER:
        values["time"] = pd.Series(rows["user"]).groupby(rows["user"], sort=False).cumcount().to_numpy() + 1
    if rules.repeats == "count" or (rules.adds_up and "rating" not in values):
        values["rating"] = np.ones(len(rows["user"]))
    if "sign" in rows:
        values["liked"] = np.where(rows["sign"] <= 0, 0.0, np.nan)
    if "rating" not in values:
        # `apply_min_rating` will say that there are no ratings to judge.
        rules = rules._replace(min_rating=None)

    occurrences = Occurrences(rows["user"], rows["item"], values)
    links = links_from((len(users), len(items)), occurrences, rules, by_time=True)
    pair_count = links.matrix.nnz + (0 if links.disliked is None else links.disliked.nnz)
    if len(occurrences) > pair_count:
        rule = rules.repeats if rules.uses_every_row else "last"
        message = "Rows that repeat a pair: %s. They go by %s."
        log.info(message, f"{len(occurrences) - pair_count:,}", Argument("repeats", rule))
    return biadjacency_of(links, users, items, rules.as_attributes())


def _rules_for(options: Options, rating_column: Hashable, *, has_times: bool) -> Rules:
    repeats = options.repeats
    if repeats is None and rating_column is not None:
        if is_amount(rating_column):
            repeats = "sum"
        elif not usual_columns([rating_column], "rating"):
            repeats = AUTO
    # The columns of a table without a header have numbers for names. Counted rows are not that column's.
    has_name = isinstance(rating_column, str) and plain_name(rating_column) not in ("rating", "")
    return Rules(
        min_rating=None if options.min_rating is None else float(options.min_rating),
        repeats=repeats,
        rating_name=str(rating_column) if has_name and repeats != "count" else None,
        time=BY_ORDER if options.time == BY_ORDER and not has_times else None,
    )


def apply_min_rating(B: Biadjacency, min_rating: float | None, table_name: str) -> Biadjacency:
    """Turn the links that are rated under `min_rating`, or not at all, into dislikes, unless that is done."""
    if min_rating is None:
        return B
    if "rating" not in B.link_values:
        raise ambiguity_error(
            Argument("min_rating", bare=True),
            f" needs ratings, but none were found in {table_name}. Leave it out, or name their column with",
            rating=...,
        )
    rules = rules_of(B)
    if rules.min_rating is None or rules.min_rating < min_rating:
        B = with_rules(B, rules._replace(min_rating=float(min_rating)))
    if B.disliked is not None:
        message = "Pairs rated under %g, or not at all, which are no links: %s."
        log.info(message, min_rating, f"{B.disliked.nnz:,}")
        if not B.matrix.nnz:
            message = "No rating in %s reaches %s, so there are no links."
            log.warning(message, table_name, Argument("min_rating", min_rating))
    return B
