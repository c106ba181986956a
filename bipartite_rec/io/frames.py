"""Building a graph from a pandas table, and reading some columns of a file into a pandas table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import networkx as nx
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.rules import Rules
from bipartite_rec.graph.side import Side
from bipartite_rec.io.column_advice import require_id_columns
from bipartite_rec.io.columns import columns_named, format_names
from bipartite_rec.io.item_titles import Titles, with_titles
from bipartite_rec.io.linking import apply_min_rating
from bipartite_rec.io.links import choose_columns, table_links
from bipartite_rec.io.options import Column, FileOptions, Options
from bipartite_rec.io.source import open_sources
from bipartite_rec.io.tables.cells import CellTable
from bipartite_rec.io.tables.hints import HeaderHints
from bipartite_rec.io.tables.opening import open_table
from bipartite_rec.io.values import Origin, to_ids, to_numbers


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
    repeats: str | None = None,
    explode: str | bool | None = None,
    drop_missing: bool | None = None,
) -> nx.Graph:
    """Turn a table with a row for each link into a NetworkX graph.

    Parameters
    ----------
    frame : DataFrame
        A table with a row for each link. It may come from pandas, polars, PyArrow, DuckDB or any library with
        the Arrow stream interface. Ids that are integers or text keep their type.
    user : str or int, optional
        The column of users, by name or by position from 0. By default it is found by its name, such as "user"
        or "customer".
    item : str or int, optional
        The column of items, by name or by position from 0. By default it is found by its name, such as "item"
        or "movie".
    rating : str, int or False, optional
        The column of ratings or amounts, by name or by position from 0. By default it is found by its name,
        such as "rating" or "plays". False reads no ratings.
    time : str, int or False, optional
        The column of times, by name or by position from 0. By default it is found by its name, such as
        "timestamp" or "date". False reads no times. "order" numbers each user's rows from 1, unless a column
        has that name.
    min_rating : float, optional
        The lowest rating that counts as a link. By default every row is a link. A lower rating is a dislike:
        its user and item stay in the graph, and the item is never recommended to that user.
    titles : dict, Series, DataFrame or path, optional
        The items' titles: a mapping from id to title, or a table or file with those two columns.
    dayfirst : bool, optional
        True reads 01/02/2024 as 1 February. False reads it as 2 January, and 24-01-31 with the year first. It
        is needed only if the dates are ambiguous.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if the numbers are ambiguous, as 1,234 is.
    repeats : {"last", "sum", "mean", "count"}, optional
        How to combine the ratings of a pair that has several rows. By default amounts such as plays add up,
        and of ratings the latest is kept.
    explode : str or False, optional
        A separator inside the user or item cells, such as ";" between authors. Each name in the cell then
        gets the link. False keeps cells whole.
    drop_missing : bool, optional
        True skips the rows that lack a user or an item, that have a placeholder such as NULL, or that look
        like a total. False keeps placeholders and totals as data. By default such a row is an error.

    Returns
    -------
    networkx.Graph
        A node for each user and item, and an edge for each link. A user such as "user:196" has the attributes
        ``bipartite=0`` and ``user_id``. An item such as "item:242" has ``bipartite=1``, ``item_id`` and maybe
        ``title``. Edges may have ``rating`` and ``time``, in Unix seconds. A table without rows gives a graph
        without nodes.

    See Also
    --------
    read_graph : Read a file as a NetworkX graph.
    to_frame : Get the links as a table.
    Biadjacency.from_frame : Make arrays from a large table.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> frame = pd.DataFrame({"user": ["ann", "ann", "bob"], "item": [1, 2, 1], "rating": [5, 1, 4]})
    >>> list(br.from_frame(frame, min_rating=3).edges(data="rating"))
    [('user:ann', 'item:1', 5.0), ('user:bob', 'item:1', 4.0)]
    """
    B = biadjacency_from_frame(
        frame,
        user=user,
        item=item,
        rating=rating,
        time=time,
        min_rating=min_rating,
        titles=titles,
        dayfirst=dayfirst,
        decimal=decimal,
        repeats=repeats,
        explode=explode,
        drop_missing=drop_missing,
    )
    return B.to_graph()


def biadjacency_from_frame(
    frame: pd.DataFrame, *, titles: Titles | None = None, **arguments: Any
) -> Biadjacency:
    """Take a table as `from_frame` does, but return arrays instead of a NetworkX graph."""
    frame = from_arrow(frame)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"Expected a table, not {type(frame).__name__}. For a file, use read_graph.")
    options = Options(**arguments)
    table = CellTable.from_frame(frame, Origin("the frame", is_file=False))
    require_id_columns(table, options, may_be_matrix=False)
    roles = choose_columns(table, options)
    if frame.empty:
        return _graph_without_nodes(options)
    B = table_links(table, roles, options)
    B = apply_min_rating(B, options.min_rating, table.origin.name)
    return with_titles(B, titles, item_column=table.names[roles["item"]])


def _graph_without_nodes(options: Options) -> Biadjacency:
    """Return what a table without rows gives. `merge` and `update` take it, and other calls refuse it."""
    no_ids = pd.Index([], dtype=int)
    rules = Rules(options.min_rating, options.repeats)
    sides = (Side("user", no_ids), Side("item", no_ids))
    return Biadjacency(sparse.csr_array((0, 0)), *sides, graph_attributes=rules.as_attributes())


def read_columns(path: PathLike, ids: Sequence[str], numbers: Sequence[str] = ()) -> pd.DataFrame:
    """Return every row of a file's named columns: `ids` as `read_graph` takes them, `numbers` as floats."""
    wanted_names = [*ids, *numbers]
    table = open_table(open_sources(path)[0], FileOptions(), HeaderHints(columns=wanted_names))
    columns: dict[str, Any] = {}
    for name in wanted_names:
        positions = columns_named(table.names, name)
        if not positions:
            raise DataError(f"{path} has no column {name!r}. Its columns are {format_names(table.names)}.")
        column = table.column(positions[0])
        if name in ids:
            columns[name] = to_ids(column, table.origin)
        else:
            columns[name] = to_numbers(column, None, table.origin)
    return pd.DataFrame(columns)
