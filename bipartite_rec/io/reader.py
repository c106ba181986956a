"""Files to graphs."""

from typing import Any

import networkx as nx

from bipartite_rec.errors import DataError, require_choice
from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.io.columns import Column, Options
from bipartite_rec.io.formats import matrices, networks
from bipartite_rec.io.formats.catalog import catalog_table
from bipartite_rec.io.formats.tables import Reading, read_table
from bipartite_rec.io.frames import Titles, from_table, with_titles
from bipartite_rec.io.links import log, rated_at_least
from bipartite_rec.io.source import Source, open_sources

FORMATS = ("table", "incidence", "adjlist", "konect", "mtx", "npz", "pajek", "graphml", "gexf")
_SUFFIXES = {f".{format}": format for format in FORMATS} | {".net": "pajek", ".paj": "pajek"}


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
    min_rating, titles, dayfirst, decimal
        As for `from_frame`.
    format
        "table" (delimited text, RecBole, Excel, Parquet or JSON records), "incidence", "adjlist",
        "konect", "mtx", "npz", "pajek", "graphml" or "gexf". The file's name usually tells.
    sep
        What separates the cells. Left out, it is a comma, semicolon, tab, pipe, space or "::".
    encoding
        The text's encoding. Left out, it is detected.
    sheet
        The sheet's name, for a workbook with several tables.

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
    options = Options(user, item, rating, time, min_rating, dayfirst, decimal)
    read = _read(path, format, Reading(sep, encoding, sheet), options, titles)
    return read if isinstance(read, nx.Graph) else read.to_graph()


def read_biadjacency(
    path: PathLike,
    *,
    titles: Titles | None = None,
    format: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    **given: Any,
) -> Biadjacency:
    """`read_graph`, as arrays."""
    read = _read(path, format, Reading(sep, encoding, sheet), Options(**given), titles)
    if isinstance(read, nx.Graph):
        raise DataError(
            f"{path} is one-mode, as a projection is. Read the data with users and items instead."
        )
    return read


def _read(
    path: PathLike, format: str | None, how: Reading, options: Options, titles: Titles | None
) -> Biadjacency | nx.Graph:
    require_choice("format", format, (*FORMATS, None))
    source, catalog = open_sources(path)
    name, chosen = source.name, format or _format_of(source)
    log.info(f"Reading {name} as {chosen}.")
    if chosen in ("table", "konect"):
        how = networks.konect_reading(source, how) if chosen == "konect" else how
        table = read_table(source, how, options, surely=format is not None or chosen == "konect")
        del source  # a long file's text is as large as all that follows
        B = from_table(table, options)
        del table
    elif chosen in ("graphml", "gexf"):
        _require_no_columns(options, chosen, ("user", "item"))
        G = networks.read_xml(source, chosen)
        if is_one_mode(G) and nx.get_node_attributes(G, "bipartite"):
            return G
        B = networks.from_xml(source, G, options)
    else:
        _require_no_columns(options, chosen, ("user", "item", "rating", "time"))
        B = _read_matrix(source, chosen, how, options)
    if catalog is not None:
        B = with_titles(B, catalog_table(catalog, how.encoding), catalog.name)
    return with_titles(rated_at_least(B, options.min_rating, name), titles)


def _format_of(source: Source) -> str:
    if source.data.startswith(b"%%MatrixMarket"):
        return "mtx"
    if source.data.startswith((b"% bip ", b"% sym ", b"% asym ")):
        return "konect"
    return _SUFFIXES.get(source.file.suffix, "table")


def _read_matrix(source: Source, format: str, how: Reading, options: Options) -> Biadjacency:
    if format == "incidence":
        return matrices.read_incidence(source, how, options.decimal)
    if format == "adjlist":
        return networks.read_adjlist(source, how)
    if format == "pajek":
        return networks.read_pajek(source, how.encoding)
    return matrices.read_mtx(source) if format == "mtx" else matrices.read_npz(source)


def _require_no_columns(options: Options, format: str, roles: tuple[str, ...]) -> None:
    for role in roles:
        if role in options.given:
            raise ValueError(f"{role}= names a column of a table, but {format} has none. Leave it out.")
