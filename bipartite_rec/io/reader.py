"""Files to graphs."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx

from bipartite_rec.errors import Argument, DataError, UsageError, require_choice
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike
from bipartite_rec.io.formats import edge_lists, lists, matrices, pajek, xml_graphs
from bipartite_rec.io.item_titles import Titles, with_titles
from bipartite_rec.io.links import choose_columns, rated_at_least, table_links
from bipartite_rec.io.options import ROLES, Column, FileOptions
from bipartite_rec.io.source import Source, log, open_sources

_READERS: dict[str, Callable[[Source, FileOptions], GraphLike]] = {
    "incidence": matrices.read_incidence,
    "adjlist": partial(lists.read_lists, baskets=False),
    "baskets": partial(lists.read_lists, baskets=True),
    "konect": edge_lists.read_konect,
    "mtx": matrices.read_mtx,
    "npz": matrices.read_npz,
    "pajek": pajek.read_pajek,
    "graphml": partial(xml_graphs.read_xml, format="graphml"),
    "gexf": partial(xml_graphs.read_xml, format="gexf"),
}
FORMATS = ("table", *_READERS)
_SUFFIXES = {f".{format}": format for format in FORMATS} | {".net": "pajek", ".paj": "pajek"}
_NOT_FOR_XML = ("user", "item", "explode", "repeats")
_MEANINGLESS = {"table": (), "konect": (), "graphml": _NOT_FOR_XML, "gexf": _NOT_FOR_XML}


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
    drop_missing: bool = False,
) -> nx.Graph:
    """Read a user-item graph from a file, or from a MovieLens folder or zip of any edition.

    Where a guess could be wrong, it raises a `DataError` that shows the argument to pass.
    What it read is logged at the level INFO, to the logger "bipartite_rec".

    Parameters
    ----------
    path
        The file, which may be zipped or compressed (.gz, .bz2, .xz).
    user, item, rating, time
        Columns, by name or numbered from 0. Left out, they are found by their usual names, or by
        position where there is no header. ``rating=False`` and ``time=False`` do without that column.
    min_rating, titles, dayfirst, decimal, repeats, explode, drop_missing
        As for `from_frame`.
    format
        "table" (delimited text, RecBole, Excel, Parquet or JSON records), "incidence", "adjlist",
        "baskets", "konect", "mtx", "npz", "pajek", "graphml" or "gexf". The file's name usually tells.
    sep
        What separates the cells. Left out, it is a comma, semicolon, tab, pipe, space or "::".
    encoding
        The text's encoding. Left out, it is detected.
    sheet
        The sheet's name, for a workbook with several tables; or the network's, for a Pajek project.
    header
        Whether the table's first row names its columns. Needed only where the cells do not tell.

    Returns
    -------
    networkx.Graph
        A graph like that of `from_frame`. A projection saved as GraphML or GEXF comes back as it was.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ratings.csv")
    ...     _ = path.write_text("User;Movie;Rating\\nann;Fargo;4,5\\nbob;Fargo;2\\n")
    ...     list(br.read_graph(path, min_rating=3).edges(data="rating"))
    [('user:ann', 'item:Fargo', 4.5)]
    """
    read = _read(**locals())
    return read if isinstance(read, nx.Graph) else read.to_graph()


def read_biadjacency(path: PathLike, **given: Any) -> Biadjacency:
    """`read_graph`, as arrays."""
    if isinstance(read := _read(path, **given), nx.Graph):
        raise DataError(f"{path} is one-mode, as a projection is. Read data with users and items instead.")
    return read


def _read(path: PathLike, format: str | None = None, titles: Titles | None = None, **given: Any) -> GraphLike:
    require_choice("format", format, (*FORMATS, None))
    options = FileOptions(**given)
    source, *catalogs = open_sources(path)
    name, chosen, item_column = source.name, format or _format_of(source), None
    for argument in _MEANINGLESS.get(chosen, (*ROLES, "explode")):
        if given.get(argument) is not None:
            raise UsageError(Argument(argument), f" is for columns, and {chosen} has none. Leave it out.")
    log.info("Reading %s as %s.", name, chosen)
    if chosen == "table":
        table = edge_lists.link_table(source, options, surely=format is not None)
        del source  # a long file's text is as large as all that follows
        roles = choose_columns(table, options)
        B, item_column = table_links(table, roles, options), table.names[roles["item"]]
    elif isinstance(B := _READERS[chosen](source, options), nx.Graph):
        return B
    for catalog in catalogs:
        B = with_titles(B, catalog, item_column, options.encoding)
    return with_titles(rated_at_least(B, options.min_rating, name), titles, item_column)


def _format_of(source: Source) -> str:
    if start := re.match(rb"(?:\xef\xbb\xbf)?(?:(?P<mtx>%%MatrixMarket)|% (?:bip|a?sym) )", source.data):
        return start.lastgroup or "konect"
    return _SUFFIXES.get(source.file.suffix, "table")
