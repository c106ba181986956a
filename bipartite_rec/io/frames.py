"""Building a graph from a pandas table, and reading some columns of a file into a pandas table."""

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
    """Build a user-item graph from a table with a row for each link.

    Parameters
    ----------
    frame
        A table of pandas, or of polars, PyArrow, DuckDB or another library with the Arrow stream interface.
        Ids that are integers or text stay what they are. A table without rows gives a graph without nodes.
    user, item, rating, time
        Columns, by name or numbered from 0. Left out, they are found by their usual names.
        ``rating=False`` and ``time=False`` do without that column. ``time="order"`` numbers each user's rows
        from 1, unless a column has that name.
    min_rating
        Only ratings at or above it are links. The other rows' users and items stay as nodes,
        and those items are never recommended back to that user.
    titles
        A mapping from item id to title, or a table or file with those two columns.
    dayfirst
        Whether 01/02/2024 is in February; False also reads 24-01-31 with the year first.
        Needed only where the column does not tell.
    decimal
        The decimal mark, "." or ",". Needed only where the column does not tell, as with 1,234.
    repeats
        The rating of a pair that has several rows: the "last" by time, their "sum", "mean" or "count".
        Left out, an amount (plays, quantity, count, weight) adds up, and a rating keeps its last value.
        The graph remembers each of the rows, for periods and for `merge`.
    explode
        A separator inside user or item cells, as ";" is between authors. False keeps cells whole.
    drop_missing
        True passes over the rows that have no user or no item, or a placeholder such as NULL, and a first or
        last row that may be a total. False keeps placeholders and such rows. Left out, each is an error.

    Returns
    -------
    networkx.Graph
        Users such as "user:196" have ``bipartite=0`` and ``user_id``; items have ``bipartite=1``,
        ``item_id`` and maybe ``title``. Edges may have ``rating`` and ``time`` (Unix seconds).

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
