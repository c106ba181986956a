"""Result tables and graphs, to files that spreadsheets and Gephi open."""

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
from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike, nodes_of
from bipartite_rec.graph.partitions import NO_COMMUNITY, AssignedNodes, Partition, partition_on
from bipartite_rec.io.formula_escapes import escape_formulas
from bipartite_rec.io.storable import make_storable, storable
from bipartite_rec.progress import progress_bar

TABLE_FORMATS = ("csv", "tsv", "json", "xlsx", "parquet")
GRAPH_FORMATS = ("graphml", "gexf")
_SHEET_ROWS = 1_048_575
_SHEET_DIGITS = 15
_CELL_CHARACTERS = 32_767
_ROWS_A_STEP = 20_000


def table_format(path: PathLike | None, format: str | None = None) -> str:
    """The format that `write_table` would use. Call it before long work, to fail early."""
    if format is None:
        return (
            "csv"
            if path is None or (not Path(path).suffix and is_stream(path))
            else _by_suffix(path, TABLE_FORMATS)
        )
    require_choice("format", format, TABLE_FORMATS[:3] if path is None else TABLE_FORMATS)
    return format


def _by_suffix(path: PathLike, formats: tuple[str, ...]) -> str:
    if (suffix := Path(path).suffix[1:].lower()) not in formats:
        raise UsageError(f"Cannot tell how to write {path}. End its name in .{', .'.join(formats)}.")
    return suffix


def write_table(frame: pd.DataFrame, path: PathLike | None, format: str | None = None) -> None:
    """Write a table, whole or not at all, so that its text opens as text in a spreadsheet.

    Text is UTF-8. A CSV or TSV file that is not all ASCII starts with the byte-order mark that Excel needs.

    Parameters
    ----------
    frame
        The table. A named index, such as the models of an evaluation, is written as its first columns.
        A list in a cell is joined by "|", except in JSON.
    path
        The file, or None for standard output.
    format
        "csv", "tsv", "json" (a list of records), "xlsx" or "parquet". Left out, the suffix tells.

    Examples
    --------
    >>> import pandas as pd
    >>> import bipartite_rec as br
    >>> br.write_table(pd.DataFrame({"item": [7], "title": ["=1+1"]}), None)
    item,title
    7,'=1+1
    """
    format = table_format(path, format)
    frame = _with_named_index_as_columns(frame)
    if format != "json":
        frame = _lists_joined(frame)
    if path is None:
        _print(_as_text(frame, format))
        return
    with atomic_output(path) as draft:
        if format == "xlsx":
            _write_sheet(frame, draft)
        elif format == "parquet":
            # Parquet gives a column one type, which ids that mix numbers and text lack.
            mixed = [name for name, column in frame.items() if column.dtype == object]
            frame.astype(dict.fromkeys(mixed, "string")).to_parquet(draft, index=False)
        else:
            marked = format != "json" and not is_stream(path) and not _is_ascii(frame)
            with draft.open("w", encoding="utf-8-sig" if marked else "utf-8", newline="") as file:
                file.writelines(_as_text(frame, format))


def _with_named_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index without a name holds row numbers, and one named like a column only repeats that."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _lists_joined(frame: pd.DataFrame) -> pd.DataFrame:
    joined = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype == np.dtype(object) and list in map(type, cells := frame.iloc[:, position].tolist()):
            texts = ["|".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells]
            joined.isetitem(position, pd.array(texts, dtype=object))
    return joined


def _print(pieces: Iterable[str]) -> None:
    """Write UTF-8 to standard output, whose own encoding may lack a title's letters."""
    if sys.stdout is None:
        raise OSError("Standard output is closed. Name a file to write to.")
    if hasattr(sys.stdout, "buffer") and codecs.lookup(sys.stdout.encoding).name != "utf-8":
        sys.stdout.flush()
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.flush()
    else:
        sys.stdout.writelines(pieces)


def _is_ascii(frame: pd.DataFrame) -> bool:
    texts = [frame.columns, *(column for _, column in frame.items() if column.dtype.kind in "OU")]
    return all(str(cell).isascii() for column in texts for cell in column.tolist())


def _steps(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    starts = range(0, max(len(frame), 1), _ROWS_A_STEP)
    with progress_bar("Writing", len(starts)) as bar:
        for start in starts:
            yield frame.iloc[start : start + _ROWS_A_STEP]
            bar.update()


def _as_text(frame: pd.DataFrame, format: str) -> Iterator[str]:
    for step, rows in enumerate(_steps(frame)):
        if format == "json":
            yield ("," if step else "[") + _json_records(rows)[1:-1]
        else:
            # Python quotes a carriage return only if lines end in one, and unquoted it would end the row.
            text = escape_formulas(rows).to_csv(
                sep="," if format == "csv" else "\t", index=False, header=not step, lineterminator="\r\0\n"
            )
            yield text.replace("\r\0\n", "\n")
    if format == "json":
        yield "]\n"


def _json_records(rows: pd.DataFrame) -> str:
    """pandas' own writer stops at 15 decimals, which is no digit of a small p-value."""
    if len(set(names := list(map(str, rows.columns)))) < len(names):
        raise DataError(f"JSON needs distinct column names, not {names}. Rename one.")
    columns = [map(_json_value, column.tolist()) for _, column in rows.items()]
    records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return json.dumps(records, ensure_ascii=False, separators=(",", ":"))


def _json_value(value: Any) -> Any:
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


def _write_sheet(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS:
        raise DataError(f"A sheet holds {_SHEET_ROWS:,} rows, not {len(frame):,}. Write .csv or .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        value = storable(value)
        if isinstance(value, str) and len(value) > _CELL_CHARACTERS:
            raise DataError(f"{value[:30]!r}... is longer than a sheet's cell. Write .csv or .parquet.")
        too_long = isinstance(value, int) and abs(value) >= 10**_SHEET_DIGITS
        if isinstance(value, str) or too_long or value in (math.inf, -math.inf):
            value = WriteOnlyCell(sheet, str(value))
            value.data_type = "s"
        return value

    with closing(sheet):
        sheet.append([cell(name) for name in frame.columns])
        for rows in _steps(frame):
            for row in rows.itertuples(index=False, name=None):
                sheet.append([cell(value) for value in row])
    book.save(path)


def write_graph(
    G: GraphLike,
    path: PathLike,
    *,
    communities: Partition | None = None,
) -> None:
    """Write any graph as GraphML or GEXF, by the suffix, with the titles as the labels that Gephi shows.

    The file appears whole or not at all. An attribute that mixes numbers and text is written as text, and
    a control character as a space. An attribute whose name GEXF would take for something else, such as
    a node's ``id`` or an edge's ``type``, gets an underscore after it.

    Parameters
    ----------
    G
        Any NetworkX graph, or a `Biadjacency`.
    path
        A file that ends in .graphml or .gexf.
    communities
        A `Communities`, a list of sets of nodes, or a dict, Series or table from node to community. Its nodes
        get the attribute ``community``, and ``community_name`` and ``stability`` where it has those.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "women.gexf")
    ...     G = br.datasets.southern_women()
    ...     br.write_graph(G, path, communities=br.leiden(G))
    ...     br.read_graph(path).number_of_edges()
    89
    """
    format = _by_suffix(path, GRAPH_FORMATS)
    if not isinstance(G, nx.Graph | Biadjacency):
        raise TypeError(f"Expected a NetworkX graph or a Biadjacency, not {type(G).__name__}.")
    with atomic_output(path) as draft:
        H = G.to_graph() if isinstance(G, Biadjacency) else G.copy()
        if communities is not None:
            _mark_communities(H, communities)
        H, keys = make_storable(H, format)
        if format == "gexf":
            nx.write_gexf(H, draft)
        else:
            # Gephi takes the keys d3 and d7 for labels, whatever they hold, so keys go by name if they can.
            nx.write_graphml(H, draft, named_key_ids=len(set(keys)) == len(keys))


def _mark_communities(G: nx.Graph, communities: Partition) -> None:
    """Give the nodes of `G` their ``community``, and ``community_name`` and ``stability`` if known."""
    nodes = nodes_of(G)
    assignment = partition_on(nodes, communities)
    # A dict's own values are written, be they numbers or text, and text then needs no name beside it.
    values = assignment.numbers.tolist() if assignment.values is None else assignment.values
    names = {label: name for label, name in assignment.names.items() if name != str(values[label])}
    for node, label in zip(nodes.names, assignment.labels.tolist(), strict=True):
        value = None if label == NO_COMMUNITY else values[label]
        G.nodes[node]["community"] = value
        G.nodes[node]["community_name"] = names.get(label, value) if names else None
    stability = getattr(communities, "stability", None) if isinstance(communities, AssignedNodes) else None
    if stability is not None:
        nx.set_node_attributes(G, stability.to_dict(), "stability")
