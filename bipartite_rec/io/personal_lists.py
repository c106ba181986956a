"""Reading one person's list of titles or ids, such as a Letterboxd export, and matching it to a catalog.

An entry that names exactly one item is liked, unless it is rated low. Other entries are reported as missing.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from bipartite_rec.errors import DataError, require_number
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import GraphLike, as_biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.titles import TitleIndex, split_title, year_in_title
from bipartite_rec.io.columns import columns_named, title_columns, usual_columns
from bipartite_rec.io.formula_escapes import unescape_formula
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, log, open_sources
from bipartite_rec.io.tables.cells import Cells, CellTable, trimmed
from bipartite_rec.io.tables.delimited import ONE_COLUMN
from bipartite_rec.io.tables.header import find_table
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import to_labels, to_numbers

_LETTERBOXD_FILES = {"ratings.csv": ["watched.csv", "likes/films.csv"], "watched.csv": ["likes/films.csv"]}
_LETTERBOXD_LIST_COLUMNS = ["Position", "Name"]
# These are the values of IMDb's column "Title Type" that are not films.
_NOT_A_FILM = re.compile("episode|^tv ?series|game|podcast", re.IGNORECASE)
# Goodreads adds the series to a title, as in "Dune (Dune, #1)".
_SERIES = r" \([^()]*#[\d.]+\)"
_ID_COLUMN_NAME = ".*(id|isbn|asin|sku|code)"
_MAX_ROWS_TO_HEADER = 10
_MIN_LIKED_OUT_OF_FIVE = 3
_MIN_LIKED_OUT_OF_TEN = 6


class _EntryType(Enum):
    """What the file says that an entry's text is."""

    UNKNOWN = auto()
    ID = auto()
    TITLE = auto()
    NOT_A_FILM = auto()


class _Entry(NamedTuple):
    """One line of a list. `is_out_of_ten` is set if the file is known to have that scale."""

    text: str
    type: _EntryType
    rating: float = np.nan
    is_out_of_ten: bool = False


class Basket(NamedTuple):
    """One person's list, matched against a graph. `read_basket` makes it, and ``recommend_for`` takes it.

    Attributes
    ----------
    liked
        The ids of the items to recommend from.
    missing
        The entries that name no item, or several.
    exclude
        The ids of other items that the person has seen: rated low, or named by an ambiguous entry.

    See Also
    --------
    read_basket : Read one person's list from a file.
    Recommender.recommend_for : Recommend to a newcomer.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> model = br.NBI().fit(G)
    >>> basket = br.Basket(liked=["E1", "E2"], missing=[], exclude=["E3"])
    >>> model.recommend_for(basket, n=2)["item"].tolist()
    ['E8', 'E5']
    """

    liked: list[Hashable]
    missing: list[str]
    exclude: list[Hashable]


def read_basket(path: PathLike, G: GraphLike, *, min_rating: float | None = None) -> Basket:
    r"""Read one person's list of titles, and match it against the items of a graph.

    Parameters
    ----------
    path : str or path
        An export of Letterboxd (a CSV file or the whole zip), IMDb or Goodreads. Any other table with a
        column of titles or item ids works too, and so does plain text with a title or id on each line.
    G : networkx.Graph or Biadjacency
        The graph whose items are searched.
    min_rating : float, optional
        The lowest rating that counts as liked. By default it is 3, or 6 if any rating is above 5. An entry
        without a rating counts as liked.

    Returns
    -------
    Basket
        The liked items, the items to leave out, and the entries that matched nothing.

    See Also
    --------
    Recommender.recommend_for : Recommend to a newcomer.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "seen.csv")
    ...     _ = path.write_text("Name,Rating\nE1,5\nE2,1\nGarden party,4\n")
    ...     br.read_basket(path, br.datasets.southern_women())
    Basket(liked=['E1'], missing=['Garden party'], exclude=['E2'])
    """
    if min_rating is not None:
        require_number("min_rating", min_rating)
    items = as_biadjacency(G).item_side
    entries = [entry for source in open_sources(path, _LETTERBOXD_FILES) for entry in _read_entries(source)]
    if not entries:
        raise DataError(f"{path} lists nothing: it is empty.")
    matches = _match_entries(entries, items)
    if min_rating is None:
        # The sum in a row of totals says nothing about the scale of the ratings.
        rated_entries = entries[:-1] if _ends_in_total(entries, matches.missing) else entries
        ratings = np.array([entry.rating for entry in rated_entries])
        min_rating = default_min_rating(ratings, any(entry.is_out_of_ten for entry in rated_entries))

    liked = []
    disliked = []
    for position, rating in matches.ratings.items():
        # A missing rating is NaN, which is not less than anything.
        if rating < min_rating:
            disliked.append(position)
        else:
            liked.append(position)
    if disliked:
        message = "Entries of %s rated under %g, which do not count as liked: %d."
        log.info(message, path, min_rating, len(disliked))
    excluded = disliked + matches.ambiguous_items
    return Basket(items.ids[liked].tolist(), matches.missing, items.ids[excluded].tolist())


def _ends_in_total(entries: list[_Entry], missing: list[str]) -> bool:
    """Tell whether the last entry names no item, and its rating is the sum of several others."""
    *others, last = entries
    ratings = [entry.rating for entry in others if not np.isnan(entry.rating)]
    return last.text in missing and len(ratings) > 1 and bool(np.isclose(sum(ratings), last.rating))


def default_min_rating(ratings: np.ndarray, is_out_of_ten: bool = False) -> int:
    """Return the least rating that counts as liked, on the scale that one person's ratings show."""
    if is_out_of_ten or (ratings > 5).any():
        return _MIN_LIKED_OUT_OF_TEN
    return _MIN_LIKED_OUT_OF_FIVE


# Matching entries to items.


class _Matches(NamedTuple):
    """The result of matching a list to the items, which are given by their positions.

    Attributes
    ----------
    ratings
        The last rating, or NaN, of each item that an entry names beyond doubt.
    missing
        The entries that name no item, or several.
    ambiguous_items
        The other items that an entry could mean.
    """

    ratings: dict[int, float]
    missing: list[str]
    ambiguous_items: list[int]


def _match_entries(entries: list[_Entry], items: Side) -> _Matches:
    titles = TitleIndex(items.ids if items.titles is None else items.titles)
    # Among other ids, 300 is an id. Among titles it may be the film of that name.
    all_are_ids = len(entries) > 1 and all(entry.text in items.position_by_text for entry in entries)
    ratings: dict[int, float] = {}
    missing = []
    candidates = []
    for entry in entries:
        positions = _find_items(entry, items, titles, all_are_ids)
        # Text that was copied from a web page may have no-break spaces, or several spaces in a row.
        plain_text = " ".join(entry.text.split())
        if not positions and plain_text != entry.text:
            positions = _find_items(entry._replace(text=plain_text), items, titles, all_are_ids)
        if not positions:
            missing.append(entry.text)
        elif len(positions) > 1:
            missing.append(f"{entry.text} [could be {items.describe(positions)}]")
            candidates += positions
        elif positions[0] not in ratings or not np.isnan(entry.rating):
            ratings[positions[0]] = entry.rating
    ambiguous_items = [position for position in dict.fromkeys(candidates) if position not in ratings]
    return _Matches(ratings, list(dict.fromkeys(missing)), ambiguous_items)


def _find_items(entry: _Entry, items: Side, titles: TitleIndex, all_are_ids: bool) -> list[int]:
    """Return the positions of all items that an entry could name."""
    if entry.type is _EntryType.NOT_A_FILM:
        return []
    if entry.type is _EntryType.TITLE:
        # `Side.matches` would prefer the item with the id 300 to the one with the title "300".
        return _find_by_title(entry.text, titles)
    is_id = entry.type is _EntryType.ID or all_are_ids
    if is_id and entry.text in items.position_by_text:
        return [items.position_by_text[entry.text]]
    return items.matches(entry.text) or _find_by_title(entry.text, titles)


def _find_by_title(text: str, titles: TitleIndex) -> list[int]:
    """Return the positions of the titles that match, trying looser matches while there are none."""
    positions = titles.matches(text) or titles.matches(re.sub(_SERIES, "", text))
    if positions:
        return positions

    # "Heat, 1995" is rewritten as "Heat (1995)".
    text = re.sub(r"[,;\t] *(\d{4})$", r" (\1)", text)
    _, year = split_title(text)
    if year is None:
        return []
    name = text[: text.rindex("(")]
    # Catalogs date a film by its premiere or by its release, which may be a year apart.
    a_year_apart = titles.matches(f"{name}({int(year) - 1})") + titles.matches(f"{name}({int(year) + 1})")
    return titles.matches(text) or a_year_apart or titles.containing(name, year)


# Reading the entries of a file.


def _read_entries(source: Source) -> list[_Entry]:
    """Return what a file lists: the rows of its table if it has a header, or else its lines."""
    hints = HeaderHints(header=True, is_usual=_is_list_header)
    cells = _open_list(source, hints)
    first_rows = [trimmed(row) for row in cells.top_rows[:_MAX_ROWS_TO_HEADER]]
    # A Letterboxd list has a table about itself above the table of its films.
    if any(row[:2] == _LETTERBOXD_LIST_COLUMNS for row in first_rows):
        hints = hints._replace(columns=_LETTERBOXD_LIST_COLUMNS)
    if any(map(hints.names_columns, first_rows)):
        table = find_table(cells, hints)
        if _is_list_header(table.names):
            return _entries_from_table(table)
    return _entries_from_lines(read_lines(source))


def _open_list(source: Source, hints: HeaderHints) -> Cells:
    """Return a list's cells. Titles hold commas, so lines are split only if a header shows columns."""
    whole_lines = open_cells(source, FileOptions(sep=ONE_COLUMN))
    is_sheet = not whole_lines.sep
    if is_sheet:
        return whole_lines
    first_lines = [line for row in whole_lines.top_rows[:_MAX_ROWS_TO_HEADER] for line in row]
    for line in first_lines:
        for sep in "\t;|,":
            if hints.names_columns(line.split(sep)):
                return open_cells(source, FileOptions(sep=sep))
    return whole_lines


def _is_list_header(row: Sequence[Hashable]) -> bool:
    """Tell whether a row could be a list's header. The title "Game, The" is not, for its article."""
    has_article = columns_named(row, r"(the|an?)\d*")
    return bool(title_columns(row) or usual_columns(row, "item")) and not has_article


def read_lines(source: Source) -> list[str]:
    """Return the names in a file that has one on each line, without what a spreadsheet put around them."""
    names = []
    for row in open_cells(source, FileOptions(sep=ONE_COLUMN)).content():
        line = ", ".join(filter(None, row)).strip(",;")
        if line:
            unquoted = re.sub(r'^"([^"]*)"$', r"\1", line)
            names.append(unescape_formula(unquoted))
    return names


def _entries_from_lines(lines: list[str]) -> list[_Entry]:
    # Below the first line, "Film" may be a film. Only "title" is taken for a header under a heading.
    if _is_list_header(lines[:1]):
        header_length = 1
    elif len(lines) > 1 and lines[1] in ("title", "Title"):
        header_length = 2
    else:
        header_length = 0
    entry_type = _type_by_column_name(lines[:header_length])
    return [_Entry(line, entry_type) for line in lines[header_length:]]


def _type_by_column_name(names: Sequence[Hashable]) -> _EntryType:
    return _EntryType.ID if columns_named(names, _ID_COLUMN_NAME) else _EntryType.UNKNOWN


def _entries_from_table(table: CellTable) -> list[_Entry]:
    """Return an entry for each row. A title is preferred to an id, which may be that of another catalog."""
    title_positions = title_columns(table.names)
    if title_positions:
        column = table.column(title_positions[0])
        column_type = _EntryType.TITLE
    else:
        column = table.column(usual_columns(table.names, "item")[0])
        column_type = _type_by_column_name([column.name])
    is_imdb = bool(columns_named(table.names, "const"))

    row_count = len(column)
    ratings = _read_ratings(table, row_count)
    years = _optional_column(table, "year", row_count)
    imdb_types = _optional_column(table, "titletype", row_count)
    goodreads_shelves = _optional_column(table, "exclusiveshelf", row_count)
    texts = to_labels(column, table.origin)

    entries = []
    rows = zip(texts, ratings, years, imdb_types, goodreads_shelves, strict=True)
    for text, rating, year, imdb_type, shelf in rows:
        if not text or shelf == "to-read":
            continue
        if column_type is _EntryType.ID:
            # The id 7.0 is the id 7.
            text = re.sub(r"^(\d+)\.0+$", r"\1", text)
        else:
            text = _with_year(text, year)
        entry_type = _EntryType.NOT_A_FILM if _NOT_A_FILM.search(imdb_type) else column_type
        entries.append(_Entry(text, entry_type, rating, is_out_of_ten=is_imdb))
    return entries


def _read_ratings(table: CellTable, row_count: int) -> np.ndarray:
    """Return each row's rating, or NaN."""
    positions = usual_columns(table.names, "rating")
    if not positions:
        return np.full(row_count, np.nan)
    ratings = to_numbers(table.column(positions[0]), None, table.origin)
    if columns_named(table.names, "myrating|exclusiveshelf"):
        # Goodreads gives an unrated book a 0.
        return np.where(ratings == 0, np.nan, ratings)
    return ratings


def _optional_column(table: CellTable, name: str, row_count: int) -> list[Any]:
    """Return the cells of the column with that plain name, or empty cells if there is no such column."""
    positions = columns_named(table.names, name)
    return table.column(positions[0]).tolist() if positions else [""] * row_count


def _with_year(title: str, year_cell: str) -> str:
    """Append the year in `year_cell` to a title that does not end in a year already."""
    year = re.match(r" *(\d{4})", year_cell)
    if year and year_in_title(title) is None:
        return f"{title} ({year[1]})"
    return title
