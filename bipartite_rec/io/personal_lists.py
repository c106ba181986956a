"""One person's list of titles, such as a Letterboxd export, matched against a catalog."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError, require_number
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import GraphLike, as_biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.graph.titles import TitleIndex, split_title
from bipartite_rec.io.columns import plain_name, usual_columns
from bipartite_rec.io.formats.delimited import Body
from bipartite_rec.io.formats.layout import Row, filled_width, is_comment, sample_rows
from bipartite_rec.io.formats.tables import Reading
from bipartite_rec.io.formula_escapes import unescape_formula
from bipartite_rec.io.links import log
from bipartite_rec.io.source import Source, open_sources
from bipartite_rec.io.values import CellError, Origin, to_numbers

_TOP_ROWS = 10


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
        A Letterboxd export (a CSV file or the whole zip), another table with a column of titles or item ids
        and maybe of years and ratings, or plain text with a title or id on each line.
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
    source, sep = Reading().text(open_sources(path)[0])
    entries, ratings, by_title = _entries(source, sep)
    if not entries:
        raise DataError(f"{source.name} lists nothing: it is empty.")
    if min_rating is None:
        min_rating = 6 if (ratings > 5).any() else 3
    titles = TitleIndex(items.ids if items.titles is None else items.titles)
    verdicts: dict[int, bool] = {}
    missing = []
    for entry, rating in zip(entries, ratings, strict=True):
        # The title "300" is not the id 300.
        found = (
            [] if by_title else items.matches(entry)[: 1 if entry in items.by_text else None]
        ) or _titled(titles, entry)
        if len(found) == 1:
            verdicts[found[0]] = not rating < min_rating
        else:
            missing.append(entry + f" [could be {items.describe(found)}]" * bool(found))
            verdicts = dict.fromkeys(found, False) | verdicts
    if low := int((ratings < min_rating).sum()):
        log.info(f"Entries of {source.name} rated under {min_rating:g}, which do not count as liked: {low}.")
    return Basket(_ids(items, verdicts, True), list(dict.fromkeys(missing)), _ids(items, verdicts, False))


def _ids(items: Side, verdicts: dict[int, bool], liked: bool) -> list[Hashable]:
    return items.ids[[position for position, verdict in verdicts.items() if verdict == liked]].tolist()


def _titled(titles: TitleIndex, entry: str) -> list[int]:
    """Catalogs date a film by its premiere or by its release, which may be a year apart."""
    year = split_title(entry)[1]
    if (found := titles.matches(entry)) or year is None:
        return found
    name = entry[: entry.rindex("(")]
    return [
        position for near in (int(year) - 1, int(year) + 1) for position in titles.matches(f"{name}({near})")
    ]


def _entries(source: Source, sep: str | None) -> tuple[list[str], np.ndarray, bool]:
    """What the file lists, the rating of each or NaN, and whether they are surely titles."""
    sep, rows = sample_rows(source, sep)
    # A Letterboxd list has a table about itself above that of its films.
    headers = [(line, row) for line, row in rows[:_TOP_ROWS] if _is_header(row) and sep != " "]
    if not headers:
        lines = [_unquoted(line.strip()) for line in source.data.decode().splitlines()]
        lines = [unescape_formula(line) for line in lines if line and not is_comment([line], "")]
        lines = lines[1:] if lines and _columns(lines[:1]).keys() & {"title", "item"} else lines
        return lines, np.full(len(lines), np.nan), False
    line, header = headers[-1]
    roles = _columns(header)
    body = Body(source, sep, line, max(roles.values()) + 1, filled_width(header))
    table = pd.concat(body.columns(list(roles.values())), axis=1, keys=list(roles)).map(str.strip)
    by_title = "title" in roles
    table = table[table["title" if by_title else "item"] != ""]
    entries = [unescape_formula(entry) for entry in table["title" if by_title else "item"]]
    if "year" in roles:
        years = (re.match(r"\d{4}", year) for year in table["year"])
        entries = [
            f"{entry} ({year[0]})" if year and not split_title(entry)[1] else entry
            for entry, year in zip(entries, years, strict=True)
        ]
    try:
        ratings = (
            to_numbers(table["rating"], None, Origin(source.name))
            if "rating" in roles
            else np.full(len(table), np.nan)
        )
    except CellError as error:
        raise error.at(source.name, f"line {table.index[error.position]}") from None
    return entries, ratings, by_title


def _is_header(row: Row) -> bool:
    return filled_width(row) > 1 and bool(_columns(row).keys() & {"title", "item"})


def _columns(header: Row) -> dict[str, int]:
    """A title is preferred to an id, which may be that of another catalog."""
    plain = [plain_name(name) for name in header]
    found = {
        "title": usual_columns(header, "title") or [p for p, name in enumerate(plain) if name == "name"],
        "year": [p for p, name in enumerate(plain) if name == "year"],
        "rating": usual_columns(header, "rating"),
    }
    if not found["title"]:
        found["item"] = usual_columns(header, "item")
    return {role: positions[0] for role, positions in found.items() if positions}


def _unquoted(line: str) -> str:
    return line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', line) else line
