"""Writing result tables and graphs to files that spreadsheets and Gephi open."""

from __future__ import annotations

import codecs
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError, UsageError, require_choice
from bipartite_rec.files import PathLike, atomic_output, is_stream
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike, nodes_of
from bipartite_rec.graph.from_networkx import AbstractProjection
from bipartite_rec.graph.partitions import NO_COMMUNITY, AssignedNodes, Assignment, Partition, partition_on
from bipartite_rec.io.formula_escapes import escape_formulas
from bipartite_rec.io.gephi import Positions, add_viz, add_x_and_y
from bipartite_rec.io.gexf import write_gexf
from bipartite_rec.io.xml_values import prepare_graph, to_xml_value
from bipartite_rec.progress import progress_bar

_TEXT_FORMATS = ("csv", "tsv", "json")
TABLE_FORMATS = (*_TEXT_FORMATS, "xlsx", "parquet")
GRAPH_FORMATS = ("graphml", "gexf")
# These are Excel's limits. The header takes one more row.
_MAX_SHEET_DATA_ROWS = 1_048_575
_MAX_SHEET_DIGITS = 15
_MAX_CELL_LENGTH = 32_767
_ROWS_PER_CHUNK = 20_000
# Python quotes a carriage return only if lines end in one, and unquoted it would end the row.
# So the rows are written with this ending, which is then replaced by a line feed.
_DRAFT_LINE_END = "\r\0\n"


def table_format(path: PathLike | None, format: str | None = None) -> str:
    """Return the format that `write_table` would use. Call it before long work, to fail early."""
    if format is not None:
        require_choice("format", format, _TEXT_FORMATS if path is None else TABLE_FORMATS)
        return format
    if path is None or (not Path(path).suffix and is_stream(path)):
        return "csv"
    return _format_by_suffix(path, TABLE_FORMATS)


def _format_by_suffix(path: PathLike, formats: tuple[str, ...]) -> str:
    suffix = Path(path).suffix.removeprefix(".").lower()
    if suffix not in formats:
        raise UsageError(f"Cannot tell how to write {path}. End its name in .{', .'.join(formats)}.")
    return suffix


# Tables.


def write_table(frame: pd.DataFrame, path: PathLike | None, format: str | None = None) -> None:
    """Write a table as CSV, TSV, JSON, Excel or Parquet.

    The file is written completely or not at all. Text that a spreadsheet would run as a formula is escaped. A
    CSV or TSV file is UTF-8. If it is not all ASCII, it starts with the byte-order mark that Excel needs.

    Parameters
    ----------
    frame : DataFrame
        The table. A named index is written as its first columns. A list in a cell is joined by "|", except in
        JSON.
    path : str, path or None
        The file to write, or None for standard output.
    format : {"csv", "tsv", "json", "xlsx", "parquet"}, optional
        By default the file's suffix decides. JSON is a list of records.

    See Also
    --------
    write_graph : Write a graph for Gephi.
    to_frame : Get the links as a table.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> br.write_table(pd.DataFrame({"item": [7], "title": ["=1+1"]}), None)
    item,title
    7,'=1+1
    """
    format = table_format(path, format)
    frame = from_arrow(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"write_table takes a table, not a {type(frame).__name__}. To get one, use groups.to_frame() for "
            "communities, br.to_frame(G) for a bipartite graph, br.projection_matrix(G).to_frame() for a "
            "projection, or result.table for an evaluation."
        )
    frame = _with_named_index_as_columns(frame)
    if format != "json":
        frame = _with_lists_joined(frame)
    if path is None:
        _write_to_stdout(_text_chunks(frame, format))
        return
    with atomic_output(path) as draft:
        if format == "xlsx":
            _write_sheet(frame, draft)
        elif format == "parquet":
            _write_parquet(frame, draft)
        else:
            needs_byte_order_mark = format != "json" and not is_stream(path) and not _is_ascii(frame)
            encoding = "utf-8-sig" if needs_byte_order_mark else "utf-8"
            with draft.open("w", encoding=encoding, newline="") as file:
                file.writelines(_text_chunks(frame, format))


def _with_named_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Move each level of the index into a column, unless it has no name or the name of a column."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _with_lists_joined(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace each list in a cell by its values, joined by "|"."""
    result = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype != np.dtype(object):
            continue
        cells = frame.iloc[:, position].tolist()
        if list in map(type, cells):
            joined = ["|".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells]
            result.isetitem(position, pd.array(joined, dtype=object))
    return result


def _write_to_stdout(chunks: Iterable[str]) -> None:
    """Write UTF-8 to standard output, whose own encoding may lack a title's letters."""
    if sys.stdout is None:
        raise OSError("Standard output is closed. Name a file to write to.")
    if hasattr(sys.stdout, "buffer") and codecs.lookup(sys.stdout.encoding).name != "utf-8":
        sys.stdout.flush()
        sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)
        sys.stdout.flush()
    else:
        sys.stdout.writelines(chunks)


def _is_ascii(frame: pd.DataFrame) -> bool:
    text_columns = [column for _, column in frame.items() if column.dtype.kind in "OU"]
    return all(str(cell).isascii() for cells in (frame.columns, *text_columns) for cell in cells.tolist())


def _row_chunks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rows in chunks, with a progress bar. A table without rows gives one empty chunk."""
    starts = range(0, max(len(frame), 1), _ROWS_PER_CHUNK)
    with progress_bar("Writing", len(starts)) as bar:
        for start in starts:
            yield frame.iloc[start : start + _ROWS_PER_CHUNK]
            bar.update()


def _text_chunks(frame: pd.DataFrame, format: str) -> Iterator[str]:
    if format == "json":
        return _json_chunks(frame)
    return _delimited_chunks(frame, sep="," if format == "csv" else "\t")


def _delimited_chunks(frame: pd.DataFrame, sep: str) -> Iterator[str]:
    for number, rows in enumerate(_row_chunks(frame)):
        escaped = escape_formulas(rows)
        text = escaped.to_csv(sep=sep, index=False, header=number == 0, lineterminator=_DRAFT_LINE_END)
        yield text.replace(_DRAFT_LINE_END, "\n")


def _json_chunks(frame: pd.DataFrame) -> Iterator[str]:
    for number, rows in enumerate(_row_chunks(frame)):
        opening = "[" if number == 0 else ","
        without_brackets = _json_records(rows)[1:-1]
        yield opening + without_brackets
    yield "]\n"


def _json_records(rows: pd.DataFrame) -> str:
    """Return a JSON list of records. pandas' writer stops at 15 decimals, which loses a small p-value."""
    names = [str(name) for name in rows.columns]
    if len(set(names)) < len(names):
        raise DataError(f"JSON needs distinct column names, not {names}. Rename one.")
    columns = [map(_json_value, column.tolist()) for _, column in rows.items()]
    records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return json.dumps(records, ensure_ascii=False, separators=(",", ":"))


def _json_value(value: Any) -> Any:
    """Return a cell in the types that JSON has. A missing or infinite value becomes None."""
    if isinstance(value, (int, str)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.number | np.bool_ | np.ndarray):
        return _json_value(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _json_value(part) for key, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_json_value, value))
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    # Parquet gives a column one type, so ids that mix numbers and text are written as text.
    object_columns = [name for name, column in frame.items() if column.dtype == object]
    frame.astype(dict.fromkeys(object_columns, "string")).to_parquet(path, index=False)


def _write_sheet(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _MAX_SHEET_DATA_ROWS:
        raise DataError(
            f"A sheet holds {_MAX_SHEET_DATA_ROWS:,} rows, not {len(frame):,}. Write .csv or .parquet."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def to_cell(value: Any) -> Any:
        value = to_xml_value(value)
        if isinstance(value, str) and len(value) > _MAX_CELL_LENGTH:
            raise DataError(f"{value[:30]!r}... is longer than a sheet's cell. Write .csv or .parquet.")
        has_too_many_digits = isinstance(value, int) and abs(value) >= 10**_MAX_SHEET_DIGITS
        if isinstance(value, str) or has_too_many_digits or value in (math.inf, -math.inf):
            # The type is set to text, or else "=1+1" would be stored as a formula.
            cell = WriteOnlyCell(sheet, str(value))
            cell.data_type = "s"
            return cell
        return value

    with closing(sheet):
        sheet.append([to_cell(name) for name in frame.columns])
        for rows in _row_chunks(frame):
            for row in rows.itertuples(index=False, name=None):
                sheet.append([to_cell(value) for value in row])
    workbook.save(path)


# Graphs.


def write_graph(
    G: GraphLike | AbstractProjection,
    path: PathLike,
    *,
    communities: Partition | None = None,
    pos: Positions | None = None,
) -> None:
    """Write a graph as a GraphML or GEXF file, for Gephi and other programs.

    Titles become the labels that Gephi shows. The file is written completely or not at all.

    An attribute that mixes numbers and text is written as text, and a control character becomes a space. An
    attribute name that the format reserves, such as ``label`` or ``id``, gets a trailing underscore, which
    `read_graph` removes again. GEXF keeps the graph's own attributes as JSON in its description.

    Parameters
    ----------
    G : networkx.Graph, Biadjacency or Projection
        Any graph.
    path : str or path
        The file to write. Its suffix, .graphml or .gexf, decides the format.
    communities : Communities, list of sets, dict, Series or DataFrame, optional
        Gives each node the attribute ``community``, and ``community_name`` and ``stability`` if there are
        any. In GEXF the nodes also get their community's color, and a size by popularity.
    pos : dict or Series, optional
        An (x, y) position for each node, such as `plot.layout` gives. A node without one is placed among its
        neighbors. GraphML stores the positions as the attributes ``x`` and ``y``. In GEXF the nodes also get
        a size by popularity.

    See Also
    --------
    read_graph : Read a file as a NetworkX graph.
    write_table : Write a table to a file.
    plot.layout : Compute the positions of a map.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "women.gexf")
    ...     G = br.datasets.southern_women()
    ...     br.write_graph(G, path, communities=br.leiden(G), pos=br.plot.layout(G))
    ...     br.read_graph(path).number_of_edges()
    89
    """
    format = _format_by_suffix(path, GRAPH_FORMATS)
    if not isinstance(G, nx.Graph | Biadjacency | AbstractProjection):
        raise TypeError(f"Expected a NetworkX graph, a Biadjacency or a Projection, not {type(G).__name__}.")
    with atomic_output(path) as draft:
        graph = G.copy() if isinstance(G, nx.Graph) else G.to_graph()
        if communities is not None or pos is not None:
            _add_map(graph, format, communities, pos)
        graph, attribute_names = prepare_graph(graph, format)
        if format == "gexf":
            write_gexf(graph, draft)
        else:
            # Gephi takes the keys d3 and d7 for labels, whatever they hold. So the attributes' names are
            # used as keys, unless nodes, edges and the graph share a name.
            are_distinct = len(set(attribute_names)) == len(attribute_names)
            nx.write_graphml(graph, draft, named_key_ids=are_distinct)


def _add_map(G: nx.Graph, format: str, communities: Partition | None, pos: Positions | None) -> None:
    """Give the nodes of `G` their communities and positions, in the attributes that `format` has for them."""
    nodes = nodes_of(G)
    assignment = None
    if communities is not None:
        assignment = partition_on(nodes, communities)
        _add_community_attributes(G, communities, assignment)
    if format == "gexf":
        add_viz(G, nodes, pos, assignment)
    elif pos is not None:
        add_x_and_y(G, nodes, pos)


def _add_community_attributes(G: nx.Graph, communities: Partition, assignment: Assignment) -> None:
    """Give the nodes of `G` their ``community``, and ``community_name`` and ``stability`` if known."""
    # A dict's own values are written, be they numbers or text, and text then needs no name beside it.
    values = assignment.given_values
    names = {label: name for label, name in assignment.names.items() if name != str(values[label])}
    for node, label in zip(assignment.nodes.names, assignment.labels.tolist(), strict=True):
        value = None if label == NO_COMMUNITY else values[label]
        G.nodes[node]["community"] = value
        G.nodes[node]["community_name"] = names.get(label, value) if names else None
    stability = getattr(communities, "stability", None) if isinstance(communities, AssignedNodes) else None
    if stability is not None:
        # A node that the communities lack gets None, so that it keeps no value of an earlier partition.
        stability_by_node = stability.to_dict()
        for node, record in G.nodes(data=True):
            record["stability"] = stability_by_node.get(node)
