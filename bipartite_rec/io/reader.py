"""Reading a graph from a file: the choice of the format, and the steps that all formats share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import networkx as nx
import pyarrow as pa

from bipartite_rec.errors import Argument, DataError, UsageError, require_choice
from bipartite_rec.files import PathLike
from bipartite_rec.graph.arrow import is_table
from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike
from bipartite_rec.graph.rules import BY_ORDER
from bipartite_rec.io.annotation import with_movielens_users
from bipartite_rec.io.formats import edge_lists, incidence, konect, lists, matrices, pajek, xml_graphs
from bipartite_rec.io.item_titles import Titles, with_titles
from bipartite_rec.io.linking import apply_min_rating
from bipartite_rec.io.links import choose_columns, link_rows
from bipartite_rec.io.movielens import USER_FILES
from bipartite_rec.io.options import ROLES, Column, FileOptions
from bipartite_rec.io.source import Source, log, open_sources

_READERS: dict[str, Callable[[Source, FileOptions], GraphLike]] = {
    "incidence": incidence.read_incidence,
    "adjlist": lists.read_adjacency_list,
    "baskets": lists.read_baskets,
    "konect": konect.read_konect,
    "mtx": matrices.read_mtx,
    "npz": matrices.read_npz,
    "pajek": pajek.read_pajek,
    "graphml": partial(xml_graphs.read_graph_file, format="graphml"),
    "gexf": partial(xml_graphs.read_graph_file, format="gexf"),
    "gml": partial(xml_graphs.read_graph_file, format="gml"),
}
FORMATS = ("table", *_READERS)
_FORMAT_BY_SUFFIX = {f".{format}": format for format in FORMATS} | {".net": "pajek", ".paj": "pajek"}
# These formats announce themselves at the start of a file, which may have a byte-order mark.
_FILE_START = rb"(?:\xef\xbb\xbf)?\s*+"
_FORMAT_BY_START = {
    rb"%%MatrixMarket": "mtx",
    rb"% (?:bip|a?sym) ": "konect",
    rb"(?:\*(?i:network)\b.*\s+)?\*(?i:vertices)\s+\d": "pajek",
    rb"(?:<\?xml.*?>\s*)?<graphml\b": "graphml",
    rb"(?:<\?xml.*?>\s*)?<gexf\b": "gexf",
    rb"(?:(?:Creator|Version)\b.*\s+){0,2}graph\s*\[\s": "gml",
}
_UCINET_START = rb"(?i:dl[\s,]+(?:n[rcm]?[\s=]+\d|format\s*=))"


def read_graph(
    path: PathLike,
    *,
    user: Column = None,
    item: Column = None,
    rating: Column = None,
    time: Column = None,
    min_rating: float | None = None,
    titles: Titles | None = None,
    format: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    repeats: str | None = None,
    explode: str | bool | None = None,
    drop_missing: bool | None = None,
    attributes: Sequence[Column] | str = (),
) -> nx.Graph:
    r"""Read a file of user-item data as a NetworkX graph.

    The usual input is a table with a row for each rating. Its separator, header and columns are found
    automatically. If something is ambiguous, a `DataError` names the argument to pass. What was read is
    logged at the level INFO, to the logger "bipartite_rec".

    Parameters
    ----------
    path : str or path
        The file. It may be compressed (.gz, .bz2, .xz) or inside a zip or tar archive. It may also be a
        MovieLens folder, or a folder of Parquet files.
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
    format : str, optional
        One of "table", "incidence", "adjlist", "baskets", "konect", "mtx", "npz", "pajek", "graphml", "gexf"
        and "gml". A table has a row for each link, and may be delimited text, RecBole, Excel, Parquet,
        Feather or JSON. By default the format is chosen by the file's name and first line.
    sep : str, optional
        The separator between cells. By default a comma, semicolon, tab, pipe, space or "::" is detected.
    encoding : str, optional
        The encoding of the text. By default it is detected, except for UTF-32 and for UTF-16 without a
        byte-order mark.
    dayfirst : bool, optional
        True reads 01/02/2024 as 1 February. False reads it as 2 January, and 24-01-31 with the year first. It
        is needed only if the dates are ambiguous.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if the numbers are ambiguous, as 1,234 is.
    sheet : str, optional
        The sheet to read from a workbook with several tables, or the network or relation of a Pajek file.
    header : bool, optional
        Whether the first row names the columns. It is needed only if that is ambiguous.
    repeats : {"last", "sum", "mean", "count"}, optional
        How to combine the ratings of a pair that has several rows. By default amounts such as plays add up,
        and of ratings the latest is kept.
    explode : str or False, optional
        A separator inside the user or item cells, such as ";" between authors. Each name in the cell then
        gets the link. False keeps cells whole.
    drop_missing : bool, optional
        True skips the rows that lack a user or an item, that have a placeholder such as NULL, or that look
        like a total. False keeps placeholders and totals as data. By default such a row is an error.
    attributes : list of str or int, optional
        For an incidence matrix: the numeric columns that describe the rows, such as ``["Depth"]``. They
        become attributes of the users, as columns of text always do.

    Returns
    -------
    networkx.Graph
        A node for each user and item, and an edge for each link. A user such as "user:196" has the attributes
        ``bipartite=0`` and ``user_id``. An item such as "item:242" has ``bipartite=1``, ``item_id`` and maybe
        ``title``. Edges may have ``rating`` and ``time``, in Unix seconds. A projection that was saved as
        GraphML or GEXF comes back as it was.

        Items get ``title`` and ``genres`` if the file has such columns, or a catalog beside it.
        A user may also have the attributes ``disliked`` and ``occurrences``. They hold the user's low ratings
        and repeated rows, for the package's own use.

    See Also
    --------
    from_frame : Make a graph from a table in memory.
    Biadjacency.read : Read a large file into arrays.
    annotate : Add attributes from a table.
    project : Project the graph onto one side.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ratings.csv")
    ...     _ = path.write_text("User;Movie;Rating\nann;Fargo;4,5\nbob;Fargo;2\n")
    ...     list(br.read_graph(path, min_rating=3).edges(data="rating"))
    [('user:ann', 'item:Fargo', 4.5)]
    """
    graph = _read(
        path,
        user=user,
        item=item,
        rating=rating,
        time=time,
        min_rating=min_rating,
        titles=titles,
        format=format,
        sep=sep,
        encoding=encoding,
        dayfirst=dayfirst,
        decimal=decimal,
        sheet=sheet,
        header=header,
        repeats=repeats,
        explode=explode,
        drop_missing=drop_missing,
        attributes=attributes,
    )
    return graph if isinstance(graph, nx.Graph) else graph.to_graph()


def read_biadjacency(path: PathLike, **arguments: Any) -> Biadjacency:
    """Read a file as `read_graph` does, but return arrays instead of a NetworkX graph."""
    graph = _read(path, **arguments)
    if isinstance(graph, nx.Graph):
        raise DataError(f"{path} is one-mode, as a projection is. Read data with users and items instead.")
    return graph


def _read(
    path: PathLike, *, format: str | None = None, titles: Titles | None = None, **arguments: Any
) -> GraphLike:
    """Return a file's links as a `Biadjacency`, or a saved projection as a NetworkX graph."""
    if is_table(path):
        raise TypeError("This call reads a file. For a table in memory, use from_frame.")
    require_choice("format", format, (*FORMATS, None))
    options = FileOptions(**arguments)
    source, *companions = open_sources(path)
    name = source.name
    _refuse_ucinet(source)
    chosen_format = format or _detect_format(source)
    _refuse_column_arguments(chosen_format, options)
    log.info("Reading %s as %s.", name, chosen_format)

    if chosen_format == "table":
        table = edge_lists.open_link_table(source, options, may_be_matrix=format is None)
        # A long file's bytes and its cells each take as much memory as all that follows, so we free them.
        del source
        roles = choose_columns(table, options)
        item_column = table.names[roles["item"]]
        rows = link_rows(table, roles, options)
        del table
        pa.default_memory_pool().release_unused()
        B = rows.build(options)
        del rows
    else:
        graph = _READERS[chosen_format](source, options)
        if isinstance(graph, nx.Graph):
            return graph
        B = graph
        item_column = None

    for companion in companions:
        if companion.file.name in USER_FILES:
            B = with_movielens_users(B, companion, options.encoding)
        else:
            B = with_titles(B, companion, item_column, options.encoding)
    B = apply_min_rating(B, options.min_rating, name)
    return with_titles(B, titles, item_column)


def _refuse_ucinet(source: Source) -> None:
    if re.match(_FILE_START + _UCINET_START, source.data):
        raise DataError(
            f"{source.name} is in UCINET's DL format, which cannot be read. "
            "Export it from UCINET as a two-mode Pajek network, or as a matrix in Excel."
        )


def _detect_format(source: Source) -> str:
    """Return the format that the file's first line announces, or else the one that its suffix names."""
    for start, format in _FORMAT_BY_START.items():
        if re.match(_FILE_START + start, source.data):
            return format
    return _FORMAT_BY_SUFFIX.get(source.file.suffix, "table")


def _refuse_column_arguments(format: str, options: FileOptions) -> None:
    """Refuse the arguments that are about columns, if the format has no columns."""
    if incidence.listed_attributes(options) and format != "incidence":
        raise UsageError(
            Argument("attributes", bare=True),
            f" is for an incidence matrix, not for the format {format!r}. Leave it out; or, if the file has "
            "a row for each user and a column for each item, pass ",
            Argument("format", "incidence"),
            ".",
        )
    if format in ("table", "konect"):
        return
    if format in ("graphml", "gexf", "gml"):
        # In these formats `rating` and `time` name attributes of the edges.
        refused = ["user", "item", "explode", "repeats"]
    else:
        refused = [*ROLES, "explode"]
    if format in ("adjlist", "baskets") and options.time == BY_ORDER:
        refused.remove("time")
    for argument in refused:
        if getattr(options, argument) is not None:
            raise UsageError(Argument(argument), f" is for columns, and {format} has none. Leave it out.")
