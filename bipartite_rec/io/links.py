"""A table with a row for each link, to links: one for each pair, and only those rated well enough."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.pairs import link_pairs
from bipartite_rec.graph.side import KINDS, Side
from bipartite_rec.io.columns import find_columns, is_amount, is_headless, listed, require_many_users
from bipartite_rec.io.options import Options
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.times import to_seconds
from bipartite_rec.io.values import BLANK, Distinct, Origin, encode_ids, labels_of, to_numbers

_SAMPLE = 1000
_EARLIEST_TIME = 1e8  # 1973 in Unix seconds, and beyond any rating
_DATE = r"\s*\d{1,4}[-/.]\d\d?[-/.]\d.*"
_FEW_CONFLICTS = 0.1


def choose_columns(table: CellTable, options: Options) -> dict[str, int]:
    """The position of each role's column."""
    names = table.names
    require_many_users(names, options, table.origin.name)
    roles = find_columns(names, options, table.origin.name)
    if is_headless(names) and options.rating is None and "rating" in roles:
        # With no header, the third column is the time if it looks like one.
        third = table.column(roles["rating"]).iloc[:_SAMPLE].dropna().astype(str)
        is_time = third.str.fullmatch(_DATE) | (pd.to_numeric(third, errors="coerce") > _EARLIEST_TIME)
        if is_time.any() and (is_time | (third == "")).all():
            times, ratings = roles.pop("rating"), roles.pop("time", None)
            if options.time is None:
                roles |= {"time": times} | ({} if ratings is None else {"rating": ratings})
            elif ratings is not None:
                roles["time"] = ratings
    unused = [name for position, name in enumerate(names) if position not in roles.values()]
    used = ", ".join(f"{role}={names[position]!r}" for role, position in roles.items())
    log.info("Columns: %s.%s", used, f" Not used: {listed(unused)}." * bool(unused))
    return roles


def table_links(table: CellTable, roles: Mapping[str, int], options: Options) -> Biadjacency:
    """All of a table's links. A pair whose latest "sign" is not positive is a dislike."""
    origin, columns = table.origin, {role: table.column(position) for role, position in roles.items()}
    if not len(columns["user"]):
        raise DataError(f"There are no rows in {origin.name}: it is empty.")

    def convert(_: None, role: str) -> Any:
        if role in KINDS:
            return encode_ids(columns[role], origin)
        if role == "time":
            return to_seconds(columns[role], options, origin)
        way_out = (", or pass ", Argument("rating", False), " to do without ratings") * (role == "rating")
        return to_numbers(columns[role], options.decimal, origin, *way_out)

    wanted = [role for role in (*KINDS, "rating", "time", "sign") if role in roles]
    converted = dict(zip(wanted, map_blocks(convert, None, wanted, label="Reading"), strict=True))
    ids = {kind: converted[kind][1] for kind in KINDS}
    values = converted | {kind: converted[kind][0] for kind in KINDS}
    details = {
        role: _by_item(columns[role], values["item"], len(ids["item"]), origin)
        for role in ("title", "genres")
        if role in roles
    }
    sides = {
        "user": Side("user", ids["user"]),
        "item": Side("item", ids["item"], None, {k: v for k, v in details.items() if any(v)}),
    }
    if min(values["user"].min(), values["item"].min()) < 0:
        values = _without_gaps(values, columns, options, origin)
        for kind in KINDS:
            used, values[kind] = np.unique(values[kind], return_inverse=True)
            sides[kind] = sides[kind].take(used)
    for kind in KINDS:
        sides[kind], values = _exploded(sides[kind], values, columns[kind], options.explode, origin)
    amounts = "rating" in roles and is_amount(table.names[roles["rating"]])
    repeats = options.repeats or ("sum" if amounts else "last")
    return linked(sides["user"], values.pop("user"), sides["item"], values.pop("item"), values, repeats)


def linked(
    users: Side,
    rows: np.ndarray,
    items: Side,
    columns: np.ndarray,
    values: dict[str, np.ndarray],
    repeats: str,
) -> Biadjacency:
    """Link ``users[rows]`` to ``items[columns]``, with one rating for a pair by the rule `repeats`."""
    rules = {"rating": repeats} if "rating" in values or repeats != "mean" else {}
    matrix, values = link_pairs((len(users), len(items)), rows, columns, values, rules, values.get("time"))
    if matrix.nnz < len(rows):
        rule = Argument("repeats", repeats)
        log.info(
            "Rows that repeat a pair: %s. They are one link, as by %s.", f"{len(rows) - matrix.nnz:,}", rule
        )
    if (
        (times := values.get("time")) is not None
        and times.dtype.kind == "f"
        and (times == np.rint(times)).all()
        and (abs(times) < 2**62).all()
    ):
        values["time"] = times.astype(np.int64)
    signs = values.pop("sign", np.ones(0))
    return Biadjacency(matrix, users, items, values).disliking(signs <= 0)


def _without_gaps(
    values: dict[str, np.ndarray], columns: Mapping[str, pd.Series], options: Options, origin: Origin
) -> dict[str, np.ndarray]:
    """The rows that have a user and an item. Another row is an error, unless it is empty."""
    has = {role: column >= 0 if role in KINDS else ~np.isnan(column) for role, column in values.items()}
    whole = has["user"] & has["item"]
    if (lacking := np.any(list(has.values()), axis=0) & ~whole).any():
        if not options.drop_missing:
            kind = KINDS[int(has["user"][lacking.argmax()])]
            raise origin.error(
                columns[kind],
                int(lacking.argmax()),
                f"the {kind} is missing. Fill it in, or pass over such rows ({lacking.sum():,} in all) with ",
                *(Argument("drop_missing", True), "."),
            )
        log.info("Rows with no user or no item, which are passed over: %s.", f"{lacking.sum():,}")
    if not whole.any():
        raise DataError(f"No row of {origin.name} has a user and an item: it is empty.")
    return {role: column[whole] for role, column in values.items()}


def _exploded(
    side: Side, values: dict[str, np.ndarray], column: pd.Series, explode: str | bool | None, origin: Origin
) -> tuple[Side, dict[str, np.ndarray]]:
    """A row for each of the names in the cells of one side."""
    if explode is False or side.ids.dtype.kind in "iu":
        return side, values
    codes, text = values[side.kind], side.ids.astype(str)
    if not (several := np.asarray(text.str.contains(explode or "; ", regex=False))).any():
        return side, values
    if explode is None:
        if several[codes].mean() < 0.5:
            return side, values
        raise DataError(
            f"The cells of {origin.name}, column {column.name!r}, look like lists: {text[several][0][:60]!r}. "
            "For a link for each name, pass ",
            *(Argument("explode", ";"), "; to keep them whole, ", Argument("explode", False), "."),
        )
    names = pd.Series(text).str.split(explode, regex=False).explode().str.strip(BLANK)
    parts, ids = encode_ids(names, replace(origin, escaped=False))
    pairs = pd.DataFrame({"cell": names.index, "part": parts})[parts >= 0].drop_duplicates()
    if len(empty := np.setdiff1d(np.arange(len(text)), pairs["cell"])):
        raise DataError(
            f"{origin.name}, column {column.name!r}: {text[empty[0]]!r} names nobody. Correct it."
        )
    rows = pd.DataFrame({"cell": codes}).reset_index().merge(pairs, how="left")
    exploded = {role: own[rows["index"].to_numpy()] for role, own in values.items()}
    return Side(side.kind, ids), exploded | {side.kind: rows["part"].to_numpy()}


def _by_item(column: pd.Series, items: np.ndarray, count: int, origin: Origin) -> np.ndarray:
    """Each item's one value in `column`. If several items have several, it tells of rows and not of items."""
    labels = np.full(count, None)
    if column.dtype == object:
        column = column.map(
            lambda cell: "|".join(map(str, cell)) if isinstance(cell, list | np.ndarray) else cell
        )
    found = Distinct(column, origin)
    merged, texts = pd.factorize(labels_of(found.values, origin))
    codes = found.by_row(merged, -1)
    items, codes = (own[(items >= 0) & (codes >= 0)] for own in (items, codes))
    last = np.full(count, -1)
    last[items] = codes
    conflicts = np.unique(items[last[items] != codes])
    if len(conflicts) > _FEW_CONFLICTS * (np.bincount(items) > 1).sum():
        log.info("The column %r is not used: it has several values for one item.", column.name)
        return labels
    last[conflicts] = -1
    return np.append(texts, None)[last]


def rated_at_least(B: Biadjacency, min_rating: float | None, source: str) -> Biadjacency:
    """Turn the links that are not rated `min_rating` or more into dislikes."""
    if min_rating is None:
        return B
    if "rating" not in B.link_values:
        raise DataError(
            *(Argument("min_rating", bare=True), f" needs ratings, but none were found in {source}. "),
            *("Name their column with ", Argument("rating"), ", or leave it out."),
        )
    ratings = B.link_values["rating"].astype(float, copy=False)
    if low := np.count_nonzero(ratings < min_rating):
        log.info("Rows rated under %g, which are no links: %s.", min_rating, f"{low:,}")
    if unrated := np.count_nonzero(np.isnan(ratings)):
        log.info("Rows with no rating, which are no links: %s.", f"{unrated:,}")
    return B.disliking(~(ratings >= min_rating))
