"""One person's list of titles, such as a Letterboxd export, matched against a catalog."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bipartite_rec.errors import DataError, require_number
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import GraphLike, as_biadjacency
from bipartite_rec.graph.titles import TitleIndex, split_title
from bipartite_rec.io.columns import columns_named, usual_columns
from bipartite_rec.io.formula_escapes import unescape_formula
from bipartite_rec.io.item_titles import title_columns
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, log, open_sources
from bipartite_rec.io.tables.cells import CellTable, trimmed
from bipartite_rec.io.tables.delimited import ONE_COLUMN
from bipartite_rec.io.tables.header import HeaderHints, find_table
from bipartite_rec.io.tables.opening import open_cells
from bipartite_rec.io.values import labels_of, to_numbers

_LETTERBOXD = {"ratings.csv": ["watched.csv", "likes/films.csv"], "watched.csv": ["likes/films.csv"]}
_NO_FILM = re.compile("episode|^tv ?series|game|podcast", re.IGNORECASE)  # among IMDb's types
_ID_NAME = ".*(id|isbn|asin|sku|code)"
_ROWS_TO_TELL = 10


class _Entry(NamedTuple):
    """`kind` is "title" or "id" where a column says so, and "other" for what is in no catalog of films."""

    text: str
    rating: float = np.nan
    kind: str = ""
    out_of_ten: bool = False


class Basket(NamedTuple):
    """What `read_basket` found.

    Attributes
    ----------
    liked
        The ids of the items to recommend from.
    missing
        The entries that name no item, or several.
    exclude
        The ids of other items that the person has seen: rated low, or named by an ambiguous entry.
    """

    liked: list[Hashable]
    missing: list[str]
    exclude: list[Hashable]


def read_basket(path: PathLike, G: GraphLike, *, min_rating: float | None = None) -> Basket:
    """Match one person's list against the items of `G`.

    Parameters
    ----------
    path
        An export of Letterboxd (a CSV file or the whole zip), IMDb or Goodreads; another table with a column
        of titles or item ids, and maybe of years and ratings; or plain text with a title or id on each line.
    G
        The graph whose items are the catalog.
    min_rating
        The least rating that counts as liked: by default 3, or 6 if a rating above 5 shows a scale of ten.
        An entry with no rating counts as liked.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "seen.csv")
    ...     _ = path.write_text("Name,Rating\\nE1,5\\nE2,1\\nGarden party,4\\n")
    ...     br.read_basket(path, br.datasets.southern_women())
    Basket(liked=['E1'], missing=['Garden party'], exclude=['E2'])
    """
    if min_rating is not None:
        require_number("min_rating", min_rating)
    items = as_biadjacency(G).item_side
    entries = [entry for source in open_sources(path, _LETTERBOXD) for entry in _entries(source)]
    if not entries:
        raise DataError(f"{path} lists nothing: it is empty.")
    if min_rating is None:
        min_rating = 6 if any(entry.rating > 5 or entry.out_of_ten for entry in entries) else 3
    titles = TitleIndex(items.ids if items.titles is None else items.titles)
    # Among other ids, 300 is an id; in a column of titles, it is a title.
    all_ids = len(entries) > 1 and all(entry.text in items.position_by_text for entry in entries)
    ratings: dict[int, float] = {}
    missing, doubtful = [], []
    for text, rating, kind, _ in entries:
        if text in items.position_by_text and (kind == "id" or (all_ids and not kind)):
            found = [items.position_by_text[text]]
        else:
            found = [] if kind in ("title", "other") else items.matches(text)
            found = found or ([] if kind == "other" else _titled(titles, text))
        if len(found) != 1:
            missing.append(text + f" [could be {items.describe(found)}]" * bool(found))
            doubtful += found
        elif found[0] not in ratings or not np.isnan(rating):
            ratings[found[0]] = rating
    liked = [position for position, rating in ratings.items() if not rating < min_rating]
    if low := [position for position, rating in ratings.items() if rating < min_rating]:
        log.info("Entries of %s rated under %g, which do not count as liked: %d.", path, min_rating, len(low))
    low += [position for position in dict.fromkeys(doubtful) if position not in ratings]
    return Basket(items.ids[liked].tolist(), list(dict.fromkeys(missing)), items.ids[low].tolist())


def _titled(titles: TitleIndex, entry: str) -> list[int]:
    """Catalogs date a film by its premiere or by its release, which may be a year apart."""
    # Goodreads adds the series, as in "Dune (Dune, #1)".
    if found := titles.matches(entry) or titles.matches(re.sub(r" \([^()]*#[\d.]+\)", "", entry)):
        return found
    entry = re.sub(r"[,;\t] *(\d{4})$", r" (\1)", entry)
    if (year := split_title(entry)[1]) is None:
        return []
    name = entry[: entry.rindex("(")]
    near = [position for step in (-1, 1) for position in titles.matches(f"{name}({int(year) + step})")]
    return titles.matches(entry) or near or titles.containing(name, year)


def _entries(source: Source) -> list[_Entry]:
    """What a file lists: the rows of its table if it has a header, else its lines."""
    hints, cells = HeaderHints(True, is_usual=_names_entries), open_cells(source, FileOptions(sep=ONE_COLUMN))
    # Titles hold commas, so only a header shows that there are columns.
    lines = [line for row in cells.top[:_ROWS_TO_TELL] for line in row if cells.sep]
    if seps := [sep for line in lines for sep in "\t;|," if hints.names_columns(line.split(sep))]:
        cells = open_cells(source, FileOptions(sep=seps[0]))
    rows = [trimmed(row) for row in cells.top[:_ROWS_TO_TELL]]
    # A Letterboxd list has a table about itself above that of its films.
    if ["Position", "Name"] in [row[:2] for row in rows]:
        hints = hints._replace(columns=["Position", "Name"])
    if any(map(hints.names_columns, rows)) and _names_entries((table := find_table(cells, hints)).names):
        return _table_entries(table)
    lines = read_lines(source)
    # Below the first line, "Film" may be a film; "title" is a header under a heading.
    count = 1 if _names_entries(lines[:1]) else 2 if lines[1:2] in (["title"], ["Title"]) else 0
    return [_Entry(line, kind="id" * bool(columns_named(lines[:count], _ID_NAME))) for line in lines[count:]]


def _names_entries(row: Sequence[Hashable]) -> bool:
    """Whether a row could be a list's header, which "Game, The" is not."""
    return bool(title_columns(row) or usual_columns(row, "item")) and not columns_named(row, r"(the|an?)\d*")


def read_lines(source: Source) -> list[str]:
    """The names in a file that has one on each line, less what a spreadsheet has put around them."""
    rows = open_cells(source, FileOptions(sep=ONE_COLUMN)).content()
    lines = (", ".join(filter(None, row)).strip(",;") for row in rows)
    return [unescape_formula(re.sub(r'^"([^"]*)"$', r"\1", line)) for line in lines if line]


def _table_entries(table: CellTable) -> list[_Entry]:
    """A title is preferred to an id, which may be that of another catalog."""
    names, origin, titled = table.names, table.origin, title_columns(table.names)
    column = table.column((titled or usual_columns(names, "item"))[0])
    kind = "title" if titled else "id" * bool(columns_named([column.name], _ID_NAME))
    rated, is_imdb = usual_columns(names, "rating"), bool(columns_named(names, "const"))
    ratings = to_numbers(table.column(rated[0]), None, origin) if rated else np.full(len(column), np.nan)
    if columns_named(names, "myrating|exclusiveshelf"):
        ratings = np.where(ratings == 0, np.nan, ratings)  # Goodreads' way to say unrated
    found = [columns_named(names, name) for name in ("year", "titletype", "exclusiveshelf")]
    others = [table.column(own[0]).tolist() if own else [""] * len(column) for own in found]
    entries = []
    for text, rating, year, type, shelf in zip(labels_of(column, origin), ratings, *others, strict=True):
        if text and shelf != "to-read":
            if kind == "id":
                text = re.sub(r"^(\d+)\.0+$", r"\1", text)
            elif (dated := re.match(r" *(\d{4})", year)) and not split_title(text)[1]:
                text += f" ({dated[1]})"
            entries.append(_Entry(text, rating, "other" if _NO_FILM.search(type) else kind, is_imdb))
    return entries
