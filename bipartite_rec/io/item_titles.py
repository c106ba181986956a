"""Giving items their titles and genres from a catalog, which may be a mapping, a table or a file."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.io.columns import columns_named, format_names, plain_name, title_columns, usual_columns
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, open_sources
from bipartite_rec.io.tables.cells import CellTable, is_word
from bipartite_rec.io.tables.header import HeaderHints
from bipartite_rec.io.tables.opening import open_table
from bipartite_rec.io.values import Origin, encode_ids, to_labels

Titles: TypeAlias = Mapping[Any, str] | pd.Series | pd.DataFrame | PathLike

# The catalog of MovieLens 100K ends in a column of zeros and ones for each of these genres.
_MOVIELENS_100K_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
    "Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_SAMPLE_ROWS = 100
_IDS_SHOWN = 3


def with_titles(
    B: Biadjacency, titles: Titles | Source | None, item_column: Hashable = None, encoding: str | None = None
) -> Biadjacency:
    """Return `B` with the items' titles, and with their genres if the catalog `titles` has them.

    `item_column` is the name that the column of items had in the table of links. An item that the catalog
    lacks keeps what it had.
    """
    if titles is None:
        return B
    catalog = _open_catalog(titles, encoding)
    if len(catalog.names) < 2:
        raise DataError(f"{catalog.origin.name} needs two columns: the item's id and its title.")
    id_position, item_rows = _match_items(B.items, catalog, item_column)

    positions = {"title": _title_position(catalog, id_position)}
    genre_positions = usual_columns(catalog.names, "genres")
    if genre_positions:
        positions["genres"] = genre_positions[0]

    attributes = dict(B.item_side.attributes)
    for attribute, position in positions.items():
        labels = to_labels(catalog.column(position).iloc[item_rows].tolist(), catalog.origin)
        previous_labels = attributes.get(attribute, np.array(None))
        attributes[attribute] = np.where(item_rows < 0, previous_labels, labels)
    return replace(B, item_side=replace(B.item_side, attributes=attributes))


def _match_items(items: pd.Index, catalog: CellTable, item_column: Hashable) -> tuple[int, np.ndarray]:
    """Return the position of the catalog's column of ids, and each item's row in it, or -1.

    Of several columns that could hold the ids, the one that has the most items is taken.
    """
    rows_by_position = {
        position: _find_rows(items, catalog.column(position), catalog.origin)
        for position in _id_candidates(catalog.names, item_column)
    }
    id_position = max(rows_by_position, key=lambda position: (rows_by_position[position] >= 0).sum())
    item_rows = rows_by_position[id_position]
    if item_rows.max() < 0:
        catalog_ids = format_names(catalog.column(id_position).iloc[:_IDS_SHOWN].tolist())
        item_ids = format_names(items[:_IDS_SHOWN].tolist())
        raise DataError(
            f"{catalog.origin.name} names none of the items: its ids are like {catalog_ids}, not {item_ids}."
        )
    return id_position, item_rows


def _id_candidates(names: list[Hashable], item_column: Hashable) -> list[int]:
    """Return the columns named like `item_column`, or else those with an id's name, or else the first.

    The column of titles is never among them.
    """
    title_position = title_columns(names)[:1]
    named_alike = columns_named(names, plain_name(item_column)) if isinstance(item_column, str) else []
    named_as_ids = usual_columns(names, "item") + columns_named(names, "id")
    for positions in (named_alike, named_as_ids):
        candidates = [position for position in positions if position not in title_position]
        if candidates:
            return candidates
    return [1] if title_position == [0] else [0]


def _find_rows(items: pd.Index, column: pd.Series, origin: Origin) -> np.ndarray:
    """Return the last row of `column` that has each of the `items`, or -1. Ids are compared as text.

    Unlike `Side.match_ids`, this gives a row to both of two items whose ids have one text, as 7 and "7" do.
    """
    codes, ids = encode_ids(column, origin)
    id_texts = [str(catalog_id).strip() for catalog_id in ids.tolist()]
    row_by_text = {id_texts[code]: row for row, code in enumerate(codes.tolist()) if code >= 0}
    return np.array([row_by_text.get(str(item), -1) for item in items.tolist()])


def _title_position(catalog: CellTable, id_position: int) -> int:
    """Return the column that is named as titles, or else the first that holds words, or else the first."""
    named_positions = title_columns(catalog.names)
    if named_positions:
        return named_positions[0]
    candidates = [position for position in range(len(catalog.names)) if position != id_position]
    for position in candidates:
        if any(is_word(str(cell)) for cell in catalog.column(position).iloc[:_SAMPLE_ROWS]):
            return position
    return candidates[0]


def _open_catalog(titles: Titles | Source, encoding: str | None) -> CellTable:
    if isinstance(titles, Source):
        return _read_catalog(titles, encoding)
    if isinstance(titles, str | os.PathLike):
        # In a MovieLens folder, the catalog comes after the ratings.
        return _read_catalog(open_sources(titles)[-1], encoding)
    if isinstance(titles, Mapping | pd.Series):
        titles = pd.DataFrame(list(titles.items()), columns=["item", "title"], dtype=object)
    if not isinstance(titles, pd.DataFrame):
        raise TypeError(f"titles must be a mapping, a table or a file's path, not {type(titles).__name__}.")
    if titles.index.name or titles.shape[1] == 1:
        titles = titles.reset_index()
    return CellTable.from_frame(titles, Origin("titles=", is_file=False))


def _read_catalog(source: Source, encoding: str | None) -> CellTable:
    """Return the table in a file. The catalogs of MovieLens 100K and 1M have no header, and are given one."""
    hints = HeaderHints(is_usual=lambda row: bool(title_columns(row)), ask=False)
    table = open_table(source, FileOptions(encoding=encoding), hints)
    if source.file.name == "movies.dat" and table.names == [0, 1, 2]:
        return table._replace(names=["item", "title", "genres"])

    genres = np.array(_MOVIELENS_100K_GENRES.split())
    width = len(table.names)
    if source.file.name == "u.item" and width > len(genres):
        flag_columns = [table.column(position) == "1" for position in range(width - len(genres), width)]
        joined_genres = pd.Series(["|".join(genres[flags]) for flags in np.transpose(flag_columns)])
        columns = [table.column(0), table.column(1), joined_genres]
        return CellTable(["item", "title", "genres"], columns.__getitem__, table.origin)
    return table
