"""Giving items their titles and genres from a catalog, which may be a mapping, a table or a file."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.io.attribute_values import to_attribute_texts
from bipartite_rec.io.columns import columns_named, plain_name, title_columns, usual_columns
from bipartite_rec.io.node_tables import (
    MatchedColumn,
    as_frame_if_table,
    columns_by_matches,
    has_ids_in_unnamed_index,
    open_node_table,
    require_match,
)
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source
from bipartite_rec.io.tables.cells import CellTable, is_word
from bipartite_rec.io.tables.hints import HeaderHints

Titles: TypeAlias = Mapping[Any, str] | pd.Series | pd.DataFrame | PathLike

_SAMPLE_ROWS = 100
# Two items may share a title, but if this many do, and they are most of the items, it is none.
_MIN_ITEMS_ALIKE = 3


def with_titles(
    B: Biadjacency, titles: Titles | Source | None, item_column: Hashable = None, encoding: str | None = None
) -> Biadjacency:
    """Return `B` with the items' titles, and with their genres if the catalog `titles` has them.

    `item_column` is the name that the column of items had in the table of links. An item that the catalog
    lacks keeps what it had.
    """
    if titles is None or not len(B.items):
        return B
    items = B.item_side
    catalog = _open_catalog(titles, item_column, encoding)
    if len(catalog.names) < 2:
        raise DataError(f"{catalog.origin.name} needs two columns: the item's id and its title.")
    id_column = _id_column(catalog, items, item_column)
    # Of an item's several rows, the last counts.
    row_items = id_column.row_nodes
    item_rows = np.full(len(items), -1)
    item_rows[row_items[row_items >= 0]] = np.flatnonzero(row_items >= 0)

    positions = {"title": _title_position(catalog, id_column.position, item_rows[item_rows >= 0])}
    genre_positions = usual_columns(catalog.names, "genres")
    if genre_positions:
        positions["genres"] = genre_positions[0]
    attributes = {}
    for name, position in positions.items():
        labels = to_attribute_texts(catalog.column(position).iloc[item_rows], catalog.origin)
        attributes[name] = np.where(item_rows < 0, items.attribute(name), labels)
    return replace(B, item_side=items.with_attributes(attributes))


def _open_catalog(titles: Titles | Source, item_column: Hashable, encoding: str | None) -> CellTable:
    if isinstance(titles, Mapping | pd.Series):
        titles = pd.DataFrame(list(titles.items()), columns=["item", "title"], dtype=object)
    titles = as_frame_if_table(titles)
    if isinstance(titles, pd.DataFrame) and titles.index.name:
        titles = titles.reset_index(drop=titles.index.name in titles.columns)
    elif isinstance(titles, pd.DataFrame) and has_ids_in_unnamed_index(titles):
        titles = titles.rename_axis("item_id")
    hints = HeaderHints(
        is_usual=lambda row: bool(title_columns(row) or _named_like(row, item_column)), ask=False
    )
    return open_node_table(titles, "item", "titles=", FileOptions(encoding=encoding), hints)


def _id_column(catalog: CellTable, items: Side, item_column: Hashable) -> MatchedColumn:
    """Return the catalog's column of ids: of those that could be it, the one that has the most items."""
    best = columns_by_matches(catalog, _id_candidates(catalog.names, item_column), items)[0]
    if len(best.ids) < len(best.codes) / 2:
        # Most rows share their value with another, so this is a category, and the ids are elsewhere.
        best = columns_by_matches(catalog, [best.position, *range(len(catalog.names))], items)[0]
    require_match(catalog, best, items)
    return best


def _id_candidates(names: list[Hashable], item_column: Hashable) -> list[int]:
    """Return the columns named like `item_column`, or else those with an id's name, or else the first.

    The column of titles is never among them.
    """
    title_position = title_columns(names)[:1]
    named_as_ids = usual_columns(names, "item") + columns_named(names, "id")
    for positions in (_named_like(names, item_column), named_as_ids):
        candidates = [position for position in positions if position not in title_position]
        if candidates:
            return candidates
    return [1] if title_position == [0] else [0]


def _named_like(names: Sequence[Hashable], item_column: Hashable) -> list[int]:
    return columns_named(names, plain_name(item_column)) if isinstance(item_column, str) else []


def _title_position(catalog: CellTable, id_position: int, rows: np.ndarray) -> int:
    """Return the column that is named as titles, or else the first that holds words, or else the first.

    `rows` are those of the graph's items.
    """
    named_positions = title_columns(catalog.names)
    if named_positions:
        return named_positions[0]
    candidates = [position for position in range(len(catalog.names)) if position != id_position]
    with_words = (position for position in candidates if _has_words(catalog.column(position)))
    position = next(with_words, candidates[0])
    _require_varied(catalog, position, rows)
    return position


def _has_words(column: pd.Series) -> bool:
    return any(is_word(str(cell)) for cell in column.iloc[:_SAMPLE_ROWS])


def _require_varied(catalog: CellTable, position: int, rows: np.ndarray) -> None:
    """Refuse a guessed column of titles if most items have one of a few values, as in a category."""
    counts = pd.Series(to_attribute_texts(catalog.column(position).iloc[rows], catalog.origin)).value_counts()
    if counts[counts >= _MIN_ITEMS_ALIKE].sum() > counts.sum() / 2:
        raise DataError(
            f"Cannot tell which column of {catalog.origin.name} holds titles: {catalog.names[position]!r} is "
            f"{counts.index[0]!r} for {counts.iloc[0]:,} of {counts.sum():,} items. Give ",
            Argument("titles"),
            " a table with a column named 'title'; or, to keep every column as an attribute, use annotate.",
        )
