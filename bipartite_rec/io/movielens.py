"""The files in which MovieLens 100K and 1M describe their users and movies. They have no header."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from bipartite_rec.graph.side import Side, split_values
from bipartite_rec.graph.titles import year_in_title
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_table

USER_FILES = ("u.user", "users.dat")
ITEM_FILES = ("u.item", "movies.dat")
# The last of a user's five columns is the zip code, which nearly identifies a person. It is left out.
_USER_COLUMN_COUNT = 5
# The catalog of MovieLens 100K ends in a column of zeros and ones for each of these genres.
_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir "
    "Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
# The later editions also have these.
_LATER_GENRES = ("Children", "IMAX", "(no genres listed)")
# A few of these genres, such as Horror and Romance, could as well describe books.
_MIN_GENRES = 10
# MovieLens 1M numbers these occupations from 0.
_OCCUPATIONS = (
    "other,academic/educator,artist,clerical/admin,college/grad student,customer service,doctor/health care,"
    "executive/managerial,farmer,homemaker,K-12 student,lawyer,programmer,retired,sales/marketing,scientist,"
    "self-employed,technician/engineer,tradesman/craftsman,unemployed,writer"
)


def has_movielens_catalog(items: Side) -> bool:
    """Tell whether the items are described as in MovieLens: by titles with years, and by its genres."""
    if items.titles is None or "genres" not in items.attributes:
        return False
    genres = {genre for cell in items.attributes["genres"] for genre in split_values(cell)}
    if len(genres) < _MIN_GENRES or not genres <= {*_GENRES.split(), *_LATER_GENRES}:
        return False
    has_year = [year_in_title(str(title)) is not None for title in items.titles]
    return bool(np.mean(has_year) > 0.5)


def movielens_table(source: Source, options: FileOptions) -> CellTable | None:
    """Return such a file's table with named columns, or None if the file has another name or shape."""
    file_name = source.file.name
    if file_name not in USER_FILES + ITEM_FILES:
        return None
    table = open_table(source, options, HeaderHints(header=False))
    width = len(table.names)
    if not table.column(0).iloc[:1].str.strip().str.isdecimal().all():
        # Someone has given the file a header.
        return None

    columns: dict[Hashable, pd.Series] = {}
    if file_name == "u.user" and width == _USER_COLUMN_COUNT:
        columns = _first_columns(table, ["user", "age", "gender", "occupation"])
    elif file_name == "users.dat" and width == _USER_COLUMN_COUNT:
        columns = _first_columns(table, ["user", "gender", "age", "occupation"])
        occupation_names = {str(number): name for number, name in enumerate(_OCCUPATIONS.split(","))}
        columns["occupation"] = columns["occupation"].replace(occupation_names)
    elif file_name == "movies.dat" and width == 3:
        columns = _first_columns(table, ["item", "title", "genres"])
    elif file_name == "u.item" and width > len(_GENRES.split()):
        columns = _first_columns(table, ["item", "title"])
        columns["genres"] = _joined_genres(table)
    if not columns:
        return None
    return CellTable(list(columns), list(columns.values()).__getitem__, table.origin)


def _first_columns(table: CellTable, names: list[str]) -> dict[Hashable, pd.Series]:
    return {name: table.column(position).rename(name) for position, name in enumerate(names)}


def _joined_genres(table: CellTable) -> pd.Series:
    genres = np.array(_GENRES.split())
    width = len(table.names)
    flag_columns = [table.column(position) == "1" for position in range(width - len(genres), width)]
    return pd.Series(["|".join(genres[flags]) for flags in np.transpose(flag_columns)])
