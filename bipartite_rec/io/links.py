"""Building a graph's links from a table that has a row for each.

The columns are converted, rows without a user or an item are refused or dropped, and cells that list several
names are split. `linking` then makes links of the rows.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import KINDS, Side
from bipartite_rec.io.columns import (
    ITEM_ATTRIBUTES,
    columns_named,
    find_columns,
    format_names,
    is_headerless,
)
from bipartite_rec.io.linking import RowValues, build_links
from bipartite_rec.io.options import BY_ORDER, ROLES, Options, ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.times import to_seconds
from bipartite_rec.io.values import WHITESPACE, DistinctValues, Origin, encode_ids, to_labels, to_numbers

# As Unix seconds this is in 1973, and no rating is as large.
_MIN_TIMESTAMP = 1e8
_DATE_PATTERN = r"\s*\d{1,4}[-/.]\d\d?[-/.]\d.*"
_SAMPLE_ROWS = 1000
# If this share of the rows has "; " in an id, we ask whether the ids are lists of names.
_MIN_SHARE_OF_LISTS = 0.5
# A column describes the items only if at most this share of those with several rows has several values.
_MAX_SHARE_OF_CONFLICTS = 0.1


def choose_columns(table: CellTable, options: Options) -> dict[str, int]:
    """Return the position of each role's column, and log the choice."""
    names = table.names
    if options.time == BY_ORDER and not columns_named(names, BY_ORDER):
        options = replace(options, time=False)
    roles = find_columns(names, options, table.origin.name)
    rating_is_by_position = is_headerless(names) and options.rating is None and "rating" in roles
    if rating_is_by_position and _looks_like_times(table.column(roles["rating"])):
        _take_rating_column_for_time(roles, options)

    used = ", ".join(f"{role}={names[position]!r}" for role, position in roles.items())
    unused = [name for position, name in enumerate(names) if position not in roles.values()]
    log.info("Columns: %s.%s", used, f" Not used: {format_names(unused)}." if unused else "")
    return roles


def _looks_like_times(column: pd.Series) -> bool:
    sample = column.iloc[:_SAMPLE_ROWS].dropna().astype(str)
    is_time = sample.str.fullmatch(_DATE_PATTERN) | (pd.to_numeric(sample, errors="coerce") > _MIN_TIMESTAMP)
    return bool(is_time.any() and (is_time | (sample == "")).all())


def _take_rating_column_for_time(roles: dict[str, int], options: Options) -> None:
    """Swap the rating and time columns. If the caller chose the time column, there are no ratings."""
    rating_position = roles.pop("rating")
    time_position = roles.pop("time", None)
    if options.time is None:
        roles["time"] = rating_position
        if time_position is not None:
            roles["rating"] = time_position
    elif time_position is not None:
        roles["time"] = time_position


def table_links(table: CellTable, roles: Mapping[str, int], options: Options) -> Biadjacency:
    """Return all of a table's links, whatever their ratings. `roles` has the position of each column."""
    origin = table.origin
    columns = {role: table.column(position) for role, position in roles.items()}
    row_count = len(columns["user"])
    if not row_count:
        raise DataError(f"There are no rows in {origin.name}: it is empty.")

    rows, sides = _convert_columns(columns, options, origin)
    for role in ITEM_ATTRIBUTES:
        if role in columns:
            labels = _item_labels(columns[role], rows["item"], len(sides["item"]), origin)
            if any(labels):
                sides["item"].attributes[role] = labels

    rows = complete_rows(rows, columns["user"].rename(None), options, origin)
    dropped_rows = len(rows["user"]) < row_count
    for kind in KINDS:
        if dropped_rows:
            # An id that occurred only in dropped rows is no node.
            used_positions, rows[kind] = np.unique(rows[kind], return_inverse=True)
            sides[kind] = sides[kind].take(used_positions)
        sides[kind], rows = _explode(sides[kind], rows, options.explode, origin)

    rating_column = columns["rating"].name if "rating" in columns else None
    return build_links(sides["user"], sides["item"], rows, options, rating_column)


def _convert_columns(
    columns: Mapping[str, pd.Series], options: Options, origin: Origin
) -> tuple[RowValues, dict[str, Side]]:
    """Convert the columns that describe links, in parallel. Return their values, and the two sides."""

    def convert(_: None, role: str) -> Any:
        if role in KINDS:
            return encode_ids(columns[role], origin)
        if role == "time":
            return to_seconds(columns[role], options, origin)
        optional_role = "rating" if role == "rating" else None
        return to_numbers(columns[role], options.decimal, origin, optional_role)

    link_roles = [role for role in (*ROLES, "sign") if role in columns]
    converted = map_blocks(convert, None, link_roles, label="Reading")
    rows = {}
    sides = {}
    for role, result in zip(link_roles, converted, strict=True):
        if role in KINDS:
            rows[role], ids = result
            sides[role] = Side(role, ids)
        else:
            rows[role] = result
    return rows, sides


def _item_labels(column: pd.Series, row_items: np.ndarray, item_count: int, origin: Origin) -> np.ndarray:
    """Return each item's one value in `column`, or None if it has none or several.

    If many items have several values, the column describes rows and not items, and all get None.
    """
    if column.dtype == object:
        column = column.map(lambda cell: "|".join(map(str, cell)) if is_list_like(cell) else cell)
    distinct = DistinctValues(column, origin)
    label_codes, labels = pd.factorize(to_labels(distinct.values, origin))
    row_codes = distinct.by_row(label_codes, -1)
    is_labeled = (row_items >= 0) & (row_codes >= 0)
    row_items = row_items[is_labeled]
    row_codes = row_codes[is_labeled]

    item_codes = np.full(item_count, -1)
    item_codes[row_items] = row_codes
    conflicting_items = np.unique(row_items[item_codes[row_items] != row_codes])
    repeated_item_count = (np.bincount(row_items) > 1).sum()
    if len(conflicting_items) > _MAX_SHARE_OF_CONFLICTS * repeated_item_count:
        log.info("The column %r is not used: it has several values for one item.", column.name)
        item_codes[:] = -1
    item_codes[conflicting_items] = -1
    # The code -1 picks the None that is appended here.
    return np.append(labels, np.array(None))[item_codes]


def complete_rows(rows: RowValues, locations: pd.Series, options: Options, origin: Origin) -> RowValues:
    """Return the rows that have both a user and an item.

    Empty rows are dropped. A partly filled row is an error, unless the caller passed `drop_missing`.
    The error takes the row's line from the index of `locations`.
    """
    if rows["user"].min() >= 0 and rows["item"].min() >= 0:
        return rows
    is_filled = {role: values >= 0 if role in KINDS else ~np.isnan(values) for role, values in rows.items()}
    is_complete = is_filled["user"] & is_filled["item"]
    has_any_value = np.any(list(is_filled.values()), axis=0)
    partial_rows = np.flatnonzero(has_any_value & ~is_complete)

    if len(partial_rows):
        if not options.drop_missing:
            missing_kind = "item" if is_filled["user"][partial_rows[0]] else "user"
            question = ambiguity_error(
                f"the {missing_kind} is missing. "
                f"Fill it in, or pass over such rows ({len(partial_rows):,} in all) with",
                drop_missing=True,
            )
            raise origin.cell_error(locations, partial_rows[0], *question.args)
        log.info("Rows with no user or no item, which are passed over: %s.", f"{len(partial_rows):,}")
    if not is_complete.any():
        raise DataError(f"No row of {origin.name} has a user and an item: it is empty.")
    return {role: values[is_complete] for role, values in rows.items()}


def _explode(
    side: Side, rows: RowValues, separator: str | bool | None, origin: Origin
) -> tuple[Side, RowValues]:
    """Split the ids of one side that list several names, and repeat their rows for each name.

    A `separator` of False splits nothing. With None, ids that look like lists are an error.
    """
    if separator is False or side.ids.dtype.kind in "iu":
        return side, rows
    row_cells = rows[side.kind]
    cells = side.ids.astype(str)
    is_list = np.asarray(cells.str.contains(separator or "; ", regex=False))
    if not is_list.any():
        return side, rows
    if separator is None:
        if is_list[row_cells].mean() < _MIN_SHARE_OF_LISTS:
            return side, rows
        raise ambiguity_error(
            f"The {side.kind}s of {origin.name} look like lists, such as {cells[is_list][0][:60]!r}.",
            " To split them, or to keep them whole, pass",
            explode=(";", False),
        )

    names = pd.Series(cells).str.split(separator, regex=False).explode().str.strip(WHITESPACE)
    name_positions, ids = encode_ids(names, origin._replace(may_be_escaped=False))
    cell_nodes = pd.DataFrame({"cell": names.index, "node": name_positions})
    cell_nodes = cell_nodes[name_positions >= 0].drop_duplicates()
    empty_cells = np.setdiff1d(np.arange(len(cells)), cell_nodes["cell"])
    if len(empty_cells):
        raise DataError(
            f"The {side.kind} {cells[empty_cells[0]]!r} in {origin.name} names nobody. Correct it."
        )

    row_nodes = pd.DataFrame({"cell": row_cells}).reset_index(names="row").merge(cell_nodes, how="left")
    source_rows = row_nodes["row"].to_numpy()
    exploded_rows = {role: values[source_rows] for role, values in rows.items()}
    exploded_rows[side.kind] = row_nodes["node"].to_numpy()
    return Side(side.kind, ids), exploded_rows
