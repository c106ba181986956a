"""A table with a row for each link, to links: one for each pair, and only those rated well enough."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.biadjacency import Biadjacency, mark_disliked
from bipartite_rec.graph.pairs import link_pairs
from bipartite_rec.graph.side import KINDS, Side
from bipartite_rec.io.columns import AMOUNTS, columns_named, find_columns, is_headless, listed
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.times import to_seconds
from bipartite_rec.io.values import BLANK, Distinct, Origin, encode_ids, labels_of, to_numbers

CSR = dict[str, np.ndarray]  # a column for each role
_EARLIEST_TIME = 1e8  # 1973 in Unix seconds, and beyond any rating
_DATE = r"\s*\d{1,4}[-/.]\d\d?[-/.]\d.*"
_FEW_CONFLICTS = 0.1


def choose_columns(table: CellTable, options: Options) -> dict[str, int]:
    """The position of each role's column."""
    names = table.names
    roles = find_columns(names, options, table.origin.name)
    if is_headless(names) and options.rating is None and "rating" in roles:
        # With no header, the third column is the time if it looks like one.
        third = table.column(roles["rating"]).iloc[:1000].dropna().astype(str)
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
        return to_numbers(columns[role], options.decimal, origin, role * (role == "rating"))

    wanted = [role for role in (*KINDS, "rating", "time", "sign") if role in roles]
    values, sides = dict(zip(wanted, map_blocks(convert, None, wanted, label="Reading"), strict=True)), {}
    for kind in KINDS:
        values[kind], ids = values[kind]
        sides[kind] = Side(kind, ids)
    for role in ("title", "genres"):
        if role in roles and any(labels := _by_item(columns[role], values["item"], len(ids), origin)):
            sides["item"].attributes[role] = labels
    values = whole_rows(values, columns["user"].rename(None), options, origin)
    lost_rows = len(values["user"]) < len(columns["user"])
    for kind in KINDS:
        if lost_rows:
            used, values[kind] = np.unique(values[kind], return_inverse=True)
            sides[kind] = sides[kind].take(used)
        sides[kind], values = _exploded(sides[kind], values, options.explode, origin)
    adds_up = "rating" in roles and columns_named([columns["rating"].name], AMOUNTS)
    return linked(sides["user"], sides["item"], values, options.repeats or ("sum" if adds_up else "last"))


def linked(users: Side, items: Side, values: CSR, repeats: str) -> Biadjacency:
    """Link each row's "user" to its "item", with one rating for a pair by the rule `repeats`."""
    rows, columns = values.pop("user"), values.pop("item")
    rules = {"rating": repeats} if "rating" in values or repeats != "mean" else {}
    matrix, values = link_pairs((len(users), len(items)), rows, columns, values, rules, values.get("time"))
    if count := len(rows) - matrix.nnz:
        log.info("Rows that repeat a pair: %s. They go by %s.", f"{count:,}", Argument("repeats", repeats))
    times = values.get("time", np.ones(0, int))
    if times.dtype.kind == "f" and ((times == np.rint(times)) & (abs(times) < 2**62)).all():
        values["time"] = times.astype(np.int64)
    signs = values.pop("sign", np.ones(0))
    return mark_disliked(Biadjacency(matrix, users, items, values), signs <= 0)


def whole_rows(values: CSR, lines: pd.Series, options: Options, origin: Origin) -> CSR:
    """The rows that have a user and an item. Another row is an error, unless it is empty."""
    if min(values["user"].min(), values["item"].min()) >= 0:
        return values
    has = {role: column >= 0 if role in KINDS else ~np.isnan(column) for role, column in values.items()}
    whole = has["user"] & has["item"]
    if len(lacking := np.flatnonzero(np.any(list(has.values()), axis=0) & ~whole)):
        if not options.drop_missing:
            problem = f"the {KINDS[int(has['user'][lacking[0]])]} is missing. Fill it in, or pass over such"
            advice = ambiguity_error(f"{problem} rows ({len(lacking):,} in all) with", drop_missing=True)
            raise origin.error(lines, lacking[0], *advice.args)
        log.info("Rows with no user or no item, which are passed over: %s.", f"{len(lacking):,}")
    if not whole.any():
        raise DataError(f"No row of {origin.name} has a user and an item: it is empty.")
    return {role: column[whole] for role, column in values.items()}


def _exploded(side: Side, values: CSR, explode: str | bool | None, origin: Origin) -> tuple[Side, CSR]:
    """A row for each of the names in the cells of one side."""
    if explode is False or side.ids.dtype.kind in "iu":
        return side, values
    codes, text = values[side.kind], side.ids.astype(str)
    several = np.asarray(text.str.contains(explode or "; ", regex=False))
    if not several.any() or (explode is None and several[codes].mean() < 0.5):
        return side, values
    if explode is None:
        problem = f"The {side.kind}s of {origin.name} look like lists, such as {text[several][0][:60]!r}."
        raise ambiguity_error(problem, " To split them, or to keep them whole, pass", explode=(";", False))
    names = pd.Series(text).str.split(explode, regex=False).explode().str.strip(BLANK)
    parts, ids = encode_ids(names, origin._replace(escaped=False))
    pairs = pd.DataFrame({"cell": names.index, "part": parts})[parts >= 0].drop_duplicates()
    if len(empty := np.setdiff1d(np.arange(len(text)), pairs["cell"])):
        raise DataError(f"The {side.kind} {text[empty[0]]!r} in {origin.name} names nobody. Correct it.")
    rows = pd.DataFrame({"cell": codes}).reset_index().merge(pairs, how="left")
    exploded = {role: own[rows["index"].to_numpy()] for role, own in values.items()}
    return Side(side.kind, ids), exploded | {side.kind: rows["part"].to_numpy()}


def _by_item(column: pd.Series, items: np.ndarray, count: int, origin: Origin) -> np.ndarray:
    """Each item's one value in `column`. If many have several, the column tells of rows, not items."""
    if column.dtype == object:
        column = column.map(lambda own: "|".join(map(str, own)) if is_list_like(own) else own)
    found = Distinct(column, origin)
    merged, texts = pd.factorize(labels_of(found.values, origin))
    codes = found.by_row(merged, -1)
    items, codes = (own[(items >= 0) & (codes >= 0)] for own in (items, codes))
    last = np.full(count, -1)
    last[items] = codes
    conflicts = np.unique(items[last[items] != codes])
    if len(conflicts) > _FEW_CONFLICTS * (np.bincount(items) > 1).sum():
        log.info("The column %r is not used: it has several values for one item.", column.name)
        last[:] = -1
    last[conflicts] = -1
    return np.append(texts, np.array(None))[last]


def rated_at_least(B: Biadjacency, min_rating: float | None, source: str) -> Biadjacency:
    """Turn the links that are not rated `min_rating` or more into dislikes."""
    if min_rating is None:
        return B
    if "rating" not in B.link_values:
        problem = f" needs ratings, but none were found in {source}. Leave it out, or name their column with"
        raise ambiguity_error(Argument("min_rating", bare=True), problem, rating=...)
    ratings = B.link_values["rating"].astype(float, copy=False)
    if low := np.count_nonzero(~(ratings >= min_rating)):
        log.info("Rows rated under %g, or not at all, which are no links: %s.", min_rating, f"{low:,}")
    return mark_disliked(B, ~(ratings >= min_rating))
