"""Tables with a row for each link, to graphs."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import KINDS, Side, object_array
from bipartite_rec.io.columns import Column, Options, find_columns, listed, plain_name, usual_columns
from bipartite_rec.io.formula_escapes import unescape_formula
from bipartite_rec.io.links import from_rows, log, rated_at_least
from bipartite_rec.io.times import to_seconds, whole_if_possible
from bipartite_rec.io.values import (
    CONTROL,
    CellError,
    Origin,
    encode_ids,
    to_numbers,
)

Titles: TypeAlias = Mapping[Any, str] | pd.Series | pd.DataFrame | PathLike
_SAMPLE = 1000
_EARLIEST_TIME = 1e8  # 1973 in Unix seconds, and beyond any rating
_DATE = r"\s*\d{1,4}[-/.]\d\d?[-/.]\d.*"


class Table(NamedTuple):
    """Rows of links, with the position of each role's column."""

    frame: pd.DataFrame
    roles: Mapping[str, int]
    origin: Origin


def from_frame(
    frame: pd.DataFrame,
    *,
    user: Column = None,
    item: Column = None,
    rating: Column = None,
    time: Column = None,
    min_rating: float | None = None,
    titles: Titles | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
) -> nx.Graph:
    """Build a user-item graph from a table with a row for each link.

    Parameters
    ----------
    frame
        The table. Ids that are integers or text stay what they are.
    user, item, rating, time
        Columns, by name or numbered from 0. Left out, they are found by their usual names.
        ``rating=False`` and ``time=False`` do without that column.
    min_rating
        Only ratings at or above it are links. The other rows' users and items stay as nodes,
        and those items are never recommended back to that user.
    titles
        A mapping from item id to title, or a table or file with those two columns.
    dayfirst
        Whether 01/02/2024 is in February. Needed only where the column does not tell.
    decimal
        The decimal mark, "." or ",". Needed only where the column does not tell, as with 1,234.

    Returns
    -------
    networkx.Graph
        Users such as "user:196" have ``bipartite=0`` and ``user_id``; items have ``bipartite=1``,
        ``item_id`` and maybe ``title``. Edges may have ``rating`` and ``time`` (Unix seconds).
        Of a pair that appears twice, the latest row counts.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> frame = pd.DataFrame({"user": ["ann", "ann", "bob"], "item": [1, 2, 1], "rating": [5, 1, 4]})
    >>> list(br.from_frame(frame, min_rating=3).edges(data="rating"))
    [('user:ann', 'item:1', 5.0), ('user:bob', 'item:1', 4.0)]
    """
    return biadjacency_from_frame(
        frame,
        user=user,
        item=item,
        rating=rating,
        time=time,
        min_rating=min_rating,
        titles=titles,
        dayfirst=dayfirst,
        decimal=decimal,
    ).to_graph()


def biadjacency_from_frame(frame: pd.DataFrame, *, titles: Titles | None = None, **given: Any) -> Biadjacency:
    """`from_frame`, as arrays."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"Expected a pandas DataFrame, not {type(frame).__name__}. For a file, use read_graph."
        )
    # A named index counts as columns: the last ones, so that the others keep their numbers.
    if levels := [name for name in frame.index.names if isinstance(name, str) and name not in frame.columns]:
        frame = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
    options, source = Options(**given), "the frame"
    B = from_table(Table(frame, choose_columns(frame, options, source), Origin(source)), options)
    return with_titles(rated_at_least(B, options.min_rating, source), titles)


def choose_columns(frame: pd.DataFrame, options: Options, source: str) -> dict[str, int]:
    """Each role's column, from a table's names and first rows."""
    names = frame.columns.tolist()
    roles = find_columns(names, options, source)
    if names == list(range(len(names))) and options.rating is None and "rating" in roles:
        # With no header, the third column is the time if it looks like one.
        third = frame.iloc[:_SAMPLE, roles["rating"]].astype(str)
        if (third.str.fullmatch(_DATE) | (pd.to_numeric(third, errors="coerce") > _EARLIEST_TIME)).all():
            times, ratings = roles.pop("rating"), roles.pop("time", None)
            if options.time is None:
                roles |= {"time": times} | ({} if ratings is None else {"rating": ratings})
            elif ratings is not None:
                roles["time"] = ratings
    unused = [name for position, name in enumerate(names) if position not in roles.values()]
    used = ", ".join(f"{role}={names[position]!r}" for role, position in roles.items())
    log.info(f"Columns: {used}." + f" Not used: {listed(unused)}." * bool(unused))
    return roles


def from_table(table: Table, options: Options) -> Biadjacency:
    """All of a table's links. An error names a row by its index, whose name may be "line"."""
    frame, roles, origin = table
    source, names = origin.name, frame.columns.tolist()
    if not len(frame):
        raise DataError(f"There are no rows in {source}: it is empty.")

    def convert(_: None, role: str) -> Any:
        column = frame.iloc[:, roles[role]]
        try:
            if role in KINDS:
                return encode_ids(column, origin)
            if role == "rating":
                return to_numbers(
                    column, options.decimal, origin, ", or pass rating=False to do without ratings"
                )
            return to_seconds(column, options.dayfirst, options.decimal, origin)
        except CellError as error:
            raise error.at(
                source, f"{_place(frame, error.position)}, column {names[roles[role]]!r}"
            ) from None

    wanted = [*KINDS, *(role for role in ("rating", "time") if role in roles)]
    (rows, user_ids), (columns, item_ids), *converted = map_blocks(convert, None, wanted, label="Checking")
    values = dict(zip(wanted[2:], converted, strict=True))
    details = _item_details(frame, roles, columns, len(item_ids))
    if origin.escaped:
        details = {
            name: object_array([t and unescape_formula(t) for t in own]) for name, own in details.items()
        }
    item_side = Side("item", item_ids, attributes=details)
    if min(rows.min(), columns.min()) < 0:
        filled = (rows >= 0) | (columns >= 0)
        for column in values.values():
            filled |= ~np.isnan(column)
        for kind, codes in zip(KINDS, (rows, columns), strict=True):
            if (lacking := filled & (codes < 0)).any():
                raise DataError(
                    f"{source}, {_place(frame, int(lacking.argmax()))}: the {kind} is missing (column "
                    f"{names[roles[kind]]!r}). Fill it in, or remove the row."
                )
        if not filled.any():
            raise DataError(f"All rows of {source} are empty.")
        rows, columns = rows[filled], columns[filled]
        if "time" in values:
            values["time"] = whole_if_possible(values["time"][filled])
        if "rating" in values:
            values["rating"] = values["rating"][filled]
    return from_rows(Side("user", user_ids), rows, item_side, columns, values)


def _place(frame: pd.DataFrame, position: int) -> str:
    return f"{'line' if frame.index.name == 'line' else 'row'} {frame.index[position]}"


def _item_details(
    frame: pd.DataFrame, roles: Mapping[str, int], columns: np.ndarray, items: int
) -> dict[str, np.ndarray]:
    """The titles and genres that the table itself has: for each item, the last one."""
    details = {}
    for role in ("title", "genres"):
        if role in roles:
            column = frame.iloc[:, roles[role]]
            filled = np.flatnonzero((column.notna() & (column != "")).to_numpy(bool) & (columns >= 0))
            last = np.full(items, -1)
            np.maximum.at(last, columns[filled], filled)
            details[role] = _labels(np.where(last < 0, "", column.iloc[last].to_numpy(object)))
    return details


def with_titles(B: Biadjacency, titles: Titles | None, source: str = "titles=") -> Biadjacency:
    """Give the items their titles, and genres if a table has them. Ids are matched as text."""
    if titles is None:
        return B
    table = _title_table(titles)
    names = table.columns.tolist()
    title = (usual_columns(names, "title") or _named(names, "name") or [1])[0]
    ids = next(p for p in [*usual_columns(names, "item"), *_named(names, "id"), 0, 1] if p != title)
    codes, known = encode_ids(table.iloc[:, ids], Origin(source))
    texts = [str(i).strip() for i in known.tolist()]
    last = {texts[code]: row for row, code in enumerate(codes.tolist()) if code >= 0}
    rows = np.array([last.get(str(i), -1) for i in B.items.tolist()])
    if (rows < 0).all():
        raise DataError(
            f"{source} names none of the items: its ids are like {listed(known[:3].tolist())}, "
            f"and the items' like {listed(B.items[:3].tolist())}."
        )
    details = {
        name: _labels(np.where(rows < 0, old, table.iloc[rows, position].to_numpy(object)))
        for name, position in [("title", title), *(("genres", p) for p in usual_columns(names, "genres"))]
        for old in [B.item_side.attributes.get(name, np.array(None))]
    }
    return replace(B, item_side=replace(B.item_side, attributes=B.item_side.attributes | details))


def _title_table(titles: Titles) -> pd.DataFrame:
    if isinstance(titles, str | os.PathLike):
        from bipartite_rec.io.formats.catalog import read_catalog

        table = read_catalog(titles)
    elif isinstance(titles, Mapping | pd.Series):
        table = pd.DataFrame(list(titles.items()), columns=["item", "title"], dtype=object)
    elif isinstance(titles, pd.DataFrame):
        table = titles.reset_index() if titles.index.name or titles.shape[1] == 1 else titles
    else:
        raise TypeError(f"titles must be a mapping, a table or a file's path, not {type(titles).__name__}.")
    if table.shape[1] < 2:
        raise DataError("titles= needs two columns: the item's id and its title.")
    return table


def _named(names: Sequence[Hashable], word: str) -> list[int]:
    return [position for position, name in enumerate(names) if plain_name(name) == word]


def _labels(values: np.ndarray) -> np.ndarray:
    """Text that any graph file can hold, or None."""
    control = re.compile(CONTROL)
    text = (control.sub(" ", str(value)).strip() for value in np.where(pd.isna(values), "", values))
    return object_array([label or None for label in text])
