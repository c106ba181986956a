"""Giving users and items the attributes that a table or a file holds about them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError, UsageError, require_choice
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency, SameKind, in_kind_of, nodes_of, with_all_attributes
from bipartite_rec.graph.conditions import value_as_text
from bipartite_rec.graph.from_networkx import refuse_projection
from bipartite_rec.graph.resizing import on_joined_sides
from bipartite_rec.graph.side import KINDS, Side, id_index, split_values
from bipartite_rec.io.attribute_names import require_free_attribute_name
from bipartite_rec.io.attribute_values import to_attribute_texts, to_attribute_values
from bipartite_rec.io.columns import columns_named, format_names, is_headerless, locate_column, usual_columns
from bipartite_rec.io.movielens import movielens_table
from bipartite_rec.io.node_tables import (
    MatchedColumn,
    as_frame_if_table,
    columns_by_matches,
    has_ids_in_unnamed_index,
    open_node_table,
    require_match,
)
from bipartite_rec.io.options import Column, FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, log
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.tables.hints import HeaderHints

NodeTable: TypeAlias = pd.DataFrame | pd.Series | PathLike


def annotate(
    G: SameKind,
    users: NodeTable | None = None,
    items: NodeTable | None = None,
    *,
    add_missing: bool = False,
    user: Column = None,
    item: Column = None,
    sep: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> SameKind:
    """Add the columns of a table to the users or the items, as node attributes.

    The ids are taken from the table's named index, or from a column named like "user" or "item", or else from
    the column that matches the graph's ids. Every other column becomes an attribute. If an id has several
    rows, its values are joined by "|". An empty cell changes nothing.

    Only "|" separates several values in a cell, as in "Action|Horror". If your cells use commas, replace
    those first: ``table["genres"] = table["genres"].str.replace(", ", "|")``.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    users : DataFrame, Series or path, optional
        A table, or a file with a header, with a row for each user.
    items : DataFrame, Series or path, optional
        A table, or a file with a header, with a row for each item.
    add_missing : bool, default False
        Add an id that is not in the graph as a node without links. By default its rows are skipped, and their
        number is logged.
    user : str or int, optional
        The column of ids in `users`, by name or by position from 0. It is needed only if that is ambiguous.
    item : str or int, optional
        The column of ids in `items`, by name or by position from 0. It is needed only if that is ambiguous.
    sep : str, optional
        The separator between cells. By default a comma, semicolon, tab, pipe, space or "::" is detected.
    encoding : str, optional
        The encoding of the text. By default it is detected, except for UTF-32 and for UTF-16 without a
        byte-order mark.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if the numbers are ambiguous, as 1,234 is.
    sheet : str, optional
        The sheet to read from a workbook with several tables.

    Returns
    -------
    networkx.Graph or Biadjacency
        A copy of `G`, of the same type, with the new attributes.

    See Also
    --------
    subset : Select users, items or a period.
    Communities.profile : See which attributes mark each community.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> G = br.from_frame(pd.DataFrame({"user": ["ann", "bob"], "item": [7, 9]}))
    >>> tags = pd.DataFrame({"item": [7, 7, 9], "tag": ["tea", "green", "cocoa"], "price": [4, 4, 6]})
    >>> br.annotate(G, items=tags).nodes["item:7"]
    {'bipartite': 1, 'item_id': 7, 'tag': 'tea|green', 'price': 4}
    """
    require_choice("add_missing", add_missing, (True, False))
    if users is None and items is None:
        raise UsageError("annotate needs a table as ", Argument("users"), " or as ", Argument("items"), ".")
    options = FileOptions(user=user, item=item, sep=sep, encoding=encoding, decimal=decimal, sheet=sheet)
    tables = {kind: table for kind, table in zip(KINDS, (users, items), strict=True) if table is not None}
    if isinstance(G, nx.Graph):
        return _annotated_graph(G, tables, options, add_missing)

    B = with_all_attributes(G)
    unions = []
    for side in (B.user_side, B.item_side):
        described = side
        if side.kind in tables:
            described = _described_nodes(side, tables[side.kind], options, add_missing)
        unions.append(side.union(described))
    return in_kind_of(G, on_joined_sides(B, *unions))


def with_movielens_users(B: Biadjacency, source: Source, encoding: str | None) -> Biadjacency:
    """Return `B` with the attributes in a MovieLens folder's file of users. Another file adds nothing."""
    table = movielens_table(source, FileOptions(encoding=encoding))
    if table is None:
        return B
    id_column = MatchedColumn.of(table, 0, B.user_side)
    users = _nodes_with_attributes(table, id_column, B.user_side, None, add_missing=False)
    return replace(B, user_side=B.user_side.with_attributes(users.attributes))


def _annotated_graph(G: Any, tables: dict[str, Any], options: FileOptions, add_missing: bool) -> Any:
    """Annotate a copy of a NetworkX graph, whose edges stay just as they are. It may be a projection."""
    sides = {side.kind: side for side in nodes_of(G).sides}
    result = G.copy()
    for kind, table in tables.items():
        if kind not in sides:
            refuse_projection(G)
            raise DataError(
                f"The graph has no {kind}s. Set bipartite=0 on every user and bipartite=1 on every item."
            )
        described = _described_nodes(sides[kind], table, options, add_missing)
        for position, (node, record) in zip(
            sides[kind].match_ids(described.ids), described.node_records(), strict=True
        ):
            if position >= 0:
                known = result.nodes[sides[kind].nodes[position]]
                known.update({name: record[name] for name in described.attributes if name in record})
            elif node in result:
                raise DataError(f"Cannot add the {kind} {node!r}: another node has that name. Rename one.")
            else:
                result.add_nodes_from([(node, record)])
    return result


def _described_nodes(side: Side, given: Any, options: FileOptions, add_missing: bool) -> Side:
    """Return the nodes with the attributes that the `given` table or file has, and no others."""
    given = as_frame_if_table(given)
    index = None
    if isinstance(given, pd.DataFrame):
        if _may_take_unnamed_index(given, side):
            # With an empty name the index counts as a column, but does not become an attribute.
            given = given.rename_axis("")
        index = given.index
    table = open_node_table(given, side.kind, f"{side.kind}s=", options, HeaderHints(header=True))
    id_column = _id_column(table, side, options.columns.get(side.kind), index)
    if not add_missing:
        require_match(table, id_column, side)
    _require_header(table, id_column, side)
    return _nodes_with_attributes(table, id_column, side, options.decimal, add_missing=add_missing)


def _nodes_with_attributes(
    table: CellTable, id_column: MatchedColumn, side: Side, decimal: str | None, *, add_missing: bool
) -> Side:
    """Return the nodes of `side`, and then any that are to be added, with the table's attributes."""
    row_nodes = id_column.row_nodes
    ids = side.ids
    if add_missing:
        new_ids = np.flatnonzero(id_column.nodes < 0)
        nodes = id_column.nodes.copy()
        nodes[new_ids] = len(side) + np.arange(len(new_ids))
        row_nodes = id_column._replace(nodes=nodes).row_nodes
        ids = id_index(ids.tolist() + id_column.ids[new_ids].tolist())
    skipped_count = np.count_nonzero(row_nodes < 0)
    if skipped_count:
        message = "Rows of %s that name no %s of the graph, which are passed over: %s."
        log.info(message, table.origin.name, side.kind, f"{skipped_count:,}")

    attributes = {}
    for name, position in _attribute_columns(table, id_column.position).items():
        if name == "title":
            cells = to_attribute_texts(table.column(position), table.origin)
        else:
            cells = to_attribute_values(table.column(position), table.origin, decimal)
        attributes[name] = _values_by_node(cells, row_nodes, len(ids))
    return Side(side.kind, ids, attributes=attributes)


def _may_take_unnamed_index(frame: pd.DataFrame, side: Side) -> bool:
    """Tell whether an index without a name may be taken for ids. Row numbers must all be ids for that."""
    if not has_ids_in_unnamed_index(frame):
        return False
    return not _are_row_numbers(frame.index) or bool((side.match_ids(frame.index) >= 0).all())


def _are_row_numbers(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _id_column(table: CellTable, side: Side, given: Column, index: pd.Index | None) -> MatchedColumn:
    """Return the column of ids: the caller's, the index, one named like an id, or else the one that fits."""
    names = table.names
    if given is not None:
        return MatchedColumn.of(table, locate_column(names, side.kind, given, table.origin.name), side)
    in_index = [position for position, name in enumerate(names) if index is not None and name in index.names]
    named_as_ids = usual_columns(names, side.kind) + columns_named(names, "id|node")
    named_columns = []
    for positions in (in_index, named_as_ids):
        columns = columns_by_matches(table, positions, side)
        if columns and columns[0].match_count:
            return _clear_best(table, columns, side)
        named_columns += columns

    columns = columns_by_matches(table, range(len(names)), side)
    best = columns[0]
    if index is not None and not named_columns:
        _refuse_rival_index(table, index, best, side)
    # A column of ages or prices matches some ids by chance, so one with no telling name must match most.
    is_likely = best.match_count > len(side) / 2 or (best.position == 0 and not named_columns)
    if best.match_count and is_likely:
        _refuse_ids_of_other_side(table, best, side)
        return _clear_best(table, columns, side)
    if named_columns or not best.match_count:
        return (named_columns or columns)[0]
    raise ambiguity_error(
        f"Cannot tell which column of {table.origin.name} holds the ids: none has more than "
        f"{best.match_count:,} of the {len(side):,} {side.kind}s. If it is the right table, name one with",
        **{side.kind: ...},
    )


def _refuse_rival_index(table: CellTable, index: pd.Index, column: MatchedColumn, side: Side) -> None:
    """Ask about an unnamed index that matches as well as `column`. It may be ids, or old row numbers."""
    if index.names != [None] or _are_row_numbers(index):
        return
    row_nodes = side.match_ids(index)
    match_count = len(np.unique(row_nodes[row_nodes >= 0]))
    if match_count >= column.match_count and not np.array_equal(row_nodes, column.row_nodes):
        raise ambiguity_error(
            f"Cannot tell whether the index of {table.origin.name} holds the ids, since it has no name. "
            f"If it does, name it with .rename_axis({side.kind!r}); if a column does, name that with",
            **{side.kind: ...},
        )


def _refuse_ids_of_other_side(table: CellTable, column: MatchedColumn, side: Side) -> None:
    """Refuse a column such as "movieId" for the users, whose numbers it matches only by chance."""
    name = table.names[column.position]
    other_kind = "item" if side.kind == "user" else "user"
    if usual_columns([name], other_kind):
        raise ambiguity_error(
            f"{table.origin.name} seems to describe {other_kind}s, by its column {name!r}. Pass it as ",
            Argument(f"{other_kind}s"),
            f"; or, if those are the {side.kind}s' ids, pass",
            **{side.kind: name},
        )


def _clear_best(table: CellTable, columns: list[MatchedColumn], side: Side) -> MatchedColumn:
    """Return the first of `columns`, unless another one matches nearly as many nodes in another way."""
    best = columns[0]
    if best.match_count == len(side):
        rivals = [column for column in columns[1:] if column.match_count == len(side)]
    else:
        rivals = [column for column in columns[1:] if column.match_count > best.match_count / 2]
    rivals = [column for column in rivals if not np.array_equal(column.row_nodes, best.row_nodes)]
    if rivals:
        raise _id_column_question(table, [best, *rivals], side)
    return best


def _id_column_question(table: CellTable, columns: list[MatchedColumn], side: Side) -> DataError:
    counts = ", ".join(f"{table.names[column.position]!r} has {column.match_count:,}" for column in columns)
    return ambiguity_error(
        f"Cannot tell which column of {table.origin.name} holds the ids. Of the {len(side):,} {side.kind}s, "
        f"{counts}. Say which, such as",
        **{side.kind: table.names[columns[0].position]},
    )


def _require_header(table: CellTable, id_column: MatchedColumn, side: Side) -> None:
    """Refuse a file whose first row is about one of the nodes, or whose columns are only numbered."""
    id_name = str(table.names[id_column.position])
    is_number = id_name.isdecimal() and id_column.ids.dtype.kind in "iu"
    starts_with_node = table.origin.is_file and (id_name in side.position_by_text or is_number)
    names = [name for name in table.names if name != ""]
    if starts_with_node or is_headerless(names):
        raise DataError(
            f"The columns of {table.origin.name} have no names, only {format_names(names)}. "
            "Give it a header that names the attributes."
        )


def _attribute_columns(table: CellTable, id_position: int) -> dict[str, int]:
    """Return the position of each attribute's column. One without a name, as of row numbers, is left out."""
    positions: dict[str, int] = {}
    for position, column_name in enumerate(table.names):
        name = str(column_name)
        if position == id_position or not name:
            continue
        require_free_attribute_name(name, table.origin.name)
        if name in positions:
            raise DataError(f"{table.origin.name} has two columns {name!r}. Rename one.")
        positions[name] = position
    if not positions:
        raise DataError(f"{table.origin.name} has only a column of ids. Add a column for each attribute.")
    return positions


def _values_by_node(cells: np.ndarray, row_nodes: np.ndarray, n_nodes: int) -> np.ndarray:
    """Return each node's value, or None. The distinct values of a node with several rows are joined."""
    is_used = (row_nodes >= 0) & ~pd.isna(cells)
    rows = pd.DataFrame({"node": row_nodes[is_used], "cell": pd.Series(cells[is_used], dtype=object)})
    rows = rows.drop_duplicates()
    values = np.full(n_nodes, None)
    values[rows["node"]] = rows["cell"].to_numpy()

    has_several = rows["node"].duplicated(keep=False)
    parts_by_node: dict[int, dict[str, None]] = {}
    for node, cell in zip(rows["node"][has_several].tolist(), rows["cell"][has_several], strict=True):
        parts_by_node.setdefault(node, {}).update(dict.fromkeys(map(value_as_text, split_values(cell))))
    for node, parts in parts_by_node.items():
        values[node] = "|".join(parts)
    return values
