"""Building a graph's links from a table that has a row for each.

The ids are converted first, and the rows that are no links are refused or dropped. The other columns are then
judged without those rows, and cells that list several names are split. `linking` makes links of the rows.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError, NoRowsError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.rules import BY_ORDER
from bipartite_rec.graph.side import KINDS, Side
from bipartite_rec.io.columns import (
    ITEM_ATTRIBUTES,
    columns_named,
    find_columns,
    format_names,
    is_headerless,
)
from bipartite_rec.io.end_rows import find_rows_to_skip
from bipartite_rec.io.linking import RowValues, build_links
from bipartite_rec.io.missing_ids import IdColumn, clear_placeholders, find_complete_rows
from bipartite_rec.io.options import Options, ambiguity_error
from bipartite_rec.io.source import log
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.time_columns import TIME_OF_DAY, find_date_and_time, take_times_from_third_column
from bipartite_rec.io.times import add_times_of_day, to_seconds
from bipartite_rec.io.values import (
    WHITESPACE,
    DistinctValues,
    Origin,
    are_numbers,
    encode_ids,
    to_labels,
    to_numbers,
)

# The roles of the columns that give each link a number.
_VALUE_ROLES = ("rating", "time", "sign")
# If this share of the rows has "; " in an id, we ask whether the ids are lists of names.
_MIN_SHARE_OF_LISTS = 0.5
# A column describes the items only if at most this share of those with several rows has several values.
_MAX_SHARE_OF_CONFLICTS = 0.1


def choose_columns(
    table: CellTable, options: Options, *, positions_are_certain: bool = False
) -> dict[str, int]:
    """Return the position of each role's column, and log the choice.

    Without a header, a third column that looks like times is taken for them, unless `positions_are_certain`.
    """
    names = table.names
    if options.time == BY_ORDER and not columns_named(names, BY_ORDER):
        options = replace(options, time=False)
    date_and_time = find_date_and_time(table, options)
    if date_and_time:
        options = replace(options, time=names[date_and_time["time"]])
    roles = find_columns(names, options, table.origin.name) | date_and_time
    rating_is_by_position = is_headerless(names) and options.rating is None and "rating" in roles
    if rating_is_by_position and not positions_are_certain:
        roles = take_times_from_third_column(table, roles, options)

    used = ", ".join(f"{role}={names[position]!r}" for role, position in roles.items())
    unused = [name for position, name in enumerate(names) if position not in roles.values()]
    log.info("Columns: %s.%s", used, f" Not used: {format_names(unused)}." if unused else "")
    return roles


class LinkRows(NamedTuple):
    """A table's rows as numbers, which no longer need its text."""

    users: Side
    items: Side
    rows: RowValues
    rating_column: Hashable

    def build(self, options: Options) -> Biadjacency:
        return build_links(self.users, self.items, self.rows, options, self.rating_column)


def table_links(table: CellTable, roles: Mapping[str, int], options: Options) -> Biadjacency:
    """Return a table's links and dislikes. `roles` has the position of each column."""
    return link_rows(table, roles, options).build(options)


def link_rows(table: CellTable, roles: Mapping[str, int], options: Options) -> LinkRows:
    """Check and convert the columns that `roles` names."""
    origin = table.origin
    columns = {role: table.column(position) for role, position in roles.items()}
    if not len(columns["user"]):
        raise NoRowsError(f"There are no rows in {origin.name}: it is empty.")

    encoded = _encode_id_columns(columns, options, origin)
    value_columns = [columns[role] for role in _VALUE_ROLES if role in columns]
    locations = columns["user"].rename(None)
    is_complete = find_complete_rows(
        encoded["user"].codes, encoded["item"].codes, value_columns, locations, options, origin
    )
    if not is_complete.all():
        columns, encoded = _keep_rows(is_complete, columns, encoded, options, origin)
    skipped_rows = find_rows_to_skip(table, roles, columns, encoded, options)
    if skipped_rows:
        is_link = np.ones(len(columns["user"]), bool)
        is_link[skipped_rows] = False
        columns, encoded = _keep_rows(is_link, columns, encoded, options, origin)

    rows = {kind: encoded[kind].codes for kind in KINDS} | _convert_values(columns, options, origin)
    sides = {kind: Side(kind, encoded[kind].ids) for kind in KINDS}
    for role in ITEM_ATTRIBUTES:
        if role in columns:
            labels = _item_labels(columns[role], rows["item"], len(sides["item"]), origin)
            if any(labels):
                sides["item"].attributes[role] = labels
    for kind in KINDS:
        sides[kind], rows = _explode(sides[kind], rows, options.explode, origin)

    rating_column = columns["rating"].name if "rating" in columns else None
    return LinkRows(sides["user"], sides["item"], rows, rating_column)


def _encode_id_columns(
    columns: Mapping[str, pd.Series], options: Options, origin: Origin
) -> dict[str, IdColumn]:
    """Convert the users and the items, in parallel."""

    def encode(_: None, kind: str) -> IdColumn:
        encoded = IdColumn(*encode_ids(columns[kind], origin, options=options))
        return clear_placeholders(encoded, kind, columns[kind], options, origin)

    return dict(zip(KINDS, map_blocks(encode, None, KINDS, label="Reading"), strict=True))


def _convert_values(columns: Mapping[str, pd.Series], options: Options, origin: Origin) -> RowValues:
    """Convert the columns that give each link a number, in parallel."""

    def convert(_: None, role: str) -> np.ndarray:
        if role != "time":
            optional_role = "rating" if role == "rating" else None
            return to_numbers(columns[role], options.decimal, origin, optional_role)
        seconds = to_seconds(columns[role], options, origin)
        if TIME_OF_DAY in columns:
            return add_times_of_day(seconds, columns[TIME_OF_DAY], origin)
        return seconds

    value_roles = [role for role in _VALUE_ROLES if role in columns]
    return dict(zip(value_roles, map_blocks(convert, None, value_roles, label="Reading"), strict=True))


def _keep_rows(
    is_kept: np.ndarray,
    columns: Mapping[str, pd.Series],
    encoded: Mapping[str, IdColumn],
    options: Options,
    origin: Origin,
) -> tuple[dict[str, pd.Series], dict[str, IdColumn]]:
    """Return the columns and their ids as they would be in a table that has only the rows that are kept."""
    kept_columns = {role: column[is_kept] for role, column in columns.items()}
    kept_ids = {kind: _keep_ids(is_kept, encoded[kind], options, origin) for kind in KINDS}
    return kept_columns, kept_ids


def _keep_ids(is_kept: np.ndarray, encoded: IdColumn, options: Options, origin: Origin) -> IdColumn:
    """Drop the ids that occur in no row that is kept. If those were the only text, the rest are numbers."""
    codes = encoded.codes[is_kept]
    is_used = np.bincount(codes, minlength=len(encoded.ids)) > 0
    codes = (np.cumsum(is_used, dtype=np.int32) - 1)[codes]
    ids = encoded.ids[is_used]
    if ids.dtype.kind in "iu" or are_numbers(encoded.ids[~is_used]).all():
        return IdColumn(codes, ids)
    # The numbers in a frame were text only for the sake of the dropped ids, so they are read as a file's are.
    is_read_as_file = origin.is_file or bool(are_numbers(ids).all())
    new_codes, ids = encode_ids(pd.Series(ids), Origin(origin.name, is_read_as_file), options=options)
    return IdColumn(new_codes[codes], ids)


def _item_labels(column: pd.Series, row_items: np.ndarray, item_count: int, origin: Origin) -> np.ndarray:
    """Return each item's one value in `column`, or None if it has none or several.

    If many items have several values, the column describes rows and not items, and all get None.
    """
    if column.dtype == object:
        column = column.map(lambda cell: "|".join(map(str, cell)) if is_list_like(cell) else cell)
    distinct = DistinctValues(column, origin)
    label_codes, labels = pd.factorize(to_labels(distinct.values, origin))
    row_codes = distinct.by_row(label_codes, -1)
    is_labeled = row_codes >= 0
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

    Rows with neither are dropped. A row with only one is an error, unless the caller passed `drop_missing`.
    The error takes the row's line from the index of `locations`.
    """
    is_complete = find_complete_rows(rows["user"], rows["item"], [], locations, options, origin)
    if is_complete.all():
        return rows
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
