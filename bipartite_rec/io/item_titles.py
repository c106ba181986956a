"""The titles and genres of items, from a mapping, a table or a file."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.io.columns import columns_named, listed, plain_name, usual_columns
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, open_sources
from bipartite_rec.io.tables.cells import CellTable, is_word
from bipartite_rec.io.tables.header import HeaderHints
from bipartite_rec.io.tables.opening import open_table
from bipartite_rec.io.values import Origin, encode_ids, labels_of

Titles: TypeAlias = Mapping[Any, str] | pd.Series | pd.DataFrame | PathLike
# MovieLens 100K marks genres with a 0 or 1 in each of its last columns.
_GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
    "Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)


def title_columns(names: Sequence[Hashable]) -> list[int]:
    return usual_columns(names, "title") or columns_named(names, "name")


def with_titles(
    B: Biadjacency, titles: Titles | Source | None, item_column: Hashable = None, encoding: str | None = None
) -> Biadjacency:
    """Give the items their titles, and genres if a table has them. Ids are matched as text."""
    if titles is None:
        return B
    table = _title_table(titles, encoding)
    names, origin = table.names, table.origin
    if len(names) < 2:
        raise DataError(f"{origin.name} needs two columns: the item's id and its title.")
    named = title_columns(names)[:1]
    others = [position for position in range(len(names)) if position not in named]
    same = columns_named(names, plain_name(item_column)) if isinstance(item_column, str) else []
    candidates = [p for p in [*usual_columns(names, "item"), *columns_named(names, "id")] if p in others]
    # Of several columns of ids, that of the items' own name counts, or else the one that has most of them.
    candidates = [p for p in same if p in others] or candidates or others[:1]
    matched = {position: _rows_of(B.items, table.column(position), origin) for position in candidates}
    key = max(matched, key=lambda position: (matched[position] >= 0).sum())
    if (rows := matched[key]).max() < 0:
        theirs, ours = listed(table.column(key).iloc[:3].tolist()), listed(B.items[:3].tolist())
        raise DataError(f"{origin.name} names none of the items: its ids are like {theirs}, not {ours}.")
    others.remove(key)
    worded = (p for p in others if any(is_word(str(cell)) for cell in table.column(p).iloc[:100]))
    columns = {"title": named[0] if named else next(worded, others[0])}
    columns |= dict(zip(["genres"], usual_columns(names, "genres"), strict=False))
    attributes = dict(B.item_side.attributes)
    for role, position in columns.items():
        labels = labels_of(table.column(position).iloc[rows].tolist(), origin)
        attributes[role] = np.where(rows < 0, attributes.get(role, np.array(None)), labels)
    return replace(B, item_side=replace(B.item_side, attributes=attributes))


def _rows_of(items: pd.Index, column: pd.Series, origin: Origin) -> np.ndarray:
    """The last row of `column` that has each of the `items`, or -1."""
    codes, ids = encode_ids(column, origin)
    texts = [str(i).strip() for i in ids.tolist()]
    last = {texts[code]: row for row, code in enumerate(codes.tolist()) if code >= 0}
    return np.array([last.get(str(i), -1) for i in items.tolist()])


def _title_table(titles: Titles | Source, encoding: str | None) -> CellTable:
    if isinstance(titles, str | os.PathLike | Source):
        return _file_table(titles if isinstance(titles, Source) else open_sources(titles)[-1], encoding)
    if isinstance(titles, Mapping | pd.Series):
        titles = pd.DataFrame(list(titles.items()), columns=["item", "title"], dtype=object)
    if not isinstance(titles, pd.DataFrame):
        raise TypeError(f"titles must be a mapping, a table or a file's path, not {type(titles).__name__}.")
    titles = titles.reset_index() if titles.index.name or titles.shape[1] == 1 else titles
    return CellTable.of_frame(titles, Origin("titles=", is_file=False))


def _file_table(source: Source, encoding: str | None) -> CellTable:
    hints = HeaderHints(is_usual=lambda row: bool(title_columns(row)), ask=False)
    table, genres = open_table(source, FileOptions(encoding=encoding), hints), np.array(_GENRES_100K.split())
    width = len(table.names)
    if source.file.name == "u.item" and width > len(genres):
        flags = np.transpose([table.column(p) == "1" for p in range(width - len(genres), width)])
        columns = [table.column(0), table.column(1), pd.Series(["|".join(genres[row]) for row in flags])]
        return CellTable(["item", "title", "genres"], columns.__getitem__, table.origin)
    is_movielens = source.file.name == "movies.dat" and table.names == [0, 1, 2]
    return table._replace(names=["item", "title", "genres"]) if is_movielens else table
