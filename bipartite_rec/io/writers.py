"""Result tables and graphs, to files that spreadsheets and Gephi open."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TextIO

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError, require_choice
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.graph.biadjacency import Biadjacency, GraphLike
from bipartite_rec.io.formula_escapes import escape_formulas, unescape_formulas
from bipartite_rec.io.values import CONTROL
from bipartite_rec.progress import progress_bar

__all__ = ["escape_formulas", "table_format", "unescape_formulas", "write_graph", "write_table"]

TABLE_FORMATS = ("csv", "tsv", "json", "xlsx", "parquet")
GRAPH_FORMATS = ("graphml", "gexf")
_SHEET_ROWS = 1_048_575
_SHEET_DIGITS = 15
_ROWS_A_STEP = 20_000


def table_format(path: PathLike | None, format: str | None = None) -> str:
    """The format that `write_table` would use. Call it before long work, to fail early."""
    if format is None:
        return "csv" if path is None else _by_suffix(path, TABLE_FORMATS)
    require_choice("format", format, TABLE_FORMATS[:3] if path is None else TABLE_FORMATS)
    return format


def _by_suffix(path: PathLike, formats: tuple[str, ...]) -> str:
    if (suffix := Path(path).suffix[1:].lower()) not in formats:
        raise ValueError(f"Cannot tell how to write {path}. End its name in .{', .'.join(formats)}.")
    return suffix


def write_table(frame: pd.DataFrame, path: PathLike | None, format: str | None = None) -> None:
    """Write a table, whole or not at all, so that its text opens as text in a spreadsheet.

    Parameters
    ----------
    frame
        The table. Its index is left out.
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
    if path is None:
        _write_text(frame, sys.stdout, format)
        return
    with atomic_output(path) as draft:
        if format == "xlsx":
            _write_sheet(frame, draft)
        elif format == "parquet":
            # Parquet gives a column one type, which ids that mix numbers and text lack.
            mixed = [name for name, column in frame.items() if column.dtype == object]
            frame.astype(dict.fromkeys(mixed, "string")).to_parquet(draft, index=False)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                _write_text(frame, file, format)


def _steps(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    starts = range(0, max(len(frame), 1), _ROWS_A_STEP)
    with progress_bar("Writing", len(starts)) as bar:
        for start in starts:
            yield frame.iloc[start : start + _ROWS_A_STEP]
            bar.update()


def _write_text(frame: pd.DataFrame, file: TextIO, format: str) -> None:
    for step, rows in enumerate(_steps(frame)):
        if format == "json":
            records = rows.to_json(orient="records", force_ascii=False, double_precision=15)
            file.write(("," if step else "[") + records[1:-1])
        else:
            # Python quotes a carriage return only if lines end in one, and unquoted it would end the row.
            text = escape_formulas(rows).to_csv(
                sep="," if format == "csv" else "\t", index=False, header=not step, lineterminator="\r\0\n"
            )
            file.write(text.replace("\r\0\n", "\n"))
    if format == "json":
        file.write("]\n")


def _write_sheet(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS:
        raise DataError(f"A sheet holds {_SHEET_ROWS:,} rows, not {len(frame):,}. Write .csv or .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        value = _storable(value)
        if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**_SHEET_DIGITS):
            value = WriteOnlyCell(sheet, str(value))
            value.data_type = "s"
        return value

    sheet.append([cell(name) for name in frame.columns])
    for rows in _steps(frame):
        for row in rows.itertuples(index=False, name=None):
            sheet.append([cell(value) for value in row])
    book.save(path)


def write_graph(G: GraphLike, path: PathLike) -> None:
    """Write any graph as GraphML or GEXF, by the suffix, with the titles as the labels that Gephi shows.

    The file appears whole or not at all. An attribute that mixes numbers and text is written as text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import bipartite_rec as br
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "women.gexf")
    ...     br.write_graph(br.datasets.southern_women(), path)
    ...     br.read_graph(path).number_of_edges()
    89
    """
    format = _by_suffix(path, GRAPH_FORMATS)
    if not isinstance(G, nx.Graph | Biadjacency):
        raise TypeError(f"Expected a NetworkX graph or a Biadjacency, not {type(G).__name__}.")
    with atomic_output(path) as draft:
        H = G.to_graph() if isinstance(G, Biadjacency) else G.copy()
        nodes, edges = [record for _, record in H.nodes(data=True)], [e[-1] for e in H.edges(data=True)]
        for node, record in zip(H, nodes, strict=True):
            names = (_storable(record.get(key)) for key in ("title", "label", "item_id", "user_id"))
            record["label"] = str(next((name for name in names if name is not None), node))
        keys = [key for records in ([H.graph], nodes, edges) for key in _make_storable(records)]
        if format == "gexf":
            nx.write_gexf(H, draft)
        else:
            # Gephi takes the keys d3 and d7 for labels, whatever they hold, so keys go by name if they can.
            nx.write_graphml(H, draft, named_key_ids=len(set(keys)) == len(keys))


def _make_storable(records: list[dict[str, Any]]) -> list[str]:
    """Give each attribute one plain type, in place, and return the attributes' names."""
    types: dict[str, set[type]] = defaultdict(set)
    for record in records:
        for key, value in list(record.items()):
            record[key] = plain = _storable(value)
            if plain is None or key in ("node_default", "edge_default"):
                del record[key]
            else:
                types[key].add(type(plain))
    for key, found in types.items():
        if len(found) > 1:
            common = str if str in found else float
            for record in records:
                if key in record:
                    record[key] = common(record[key])
    return list(types)


def _storable(value: Any) -> bool | int | float | str | None:
    """A value as XML can hold it; None for a missing one."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | Integral):
        return int(value)
    if isinstance(value, float | Real):
        return None if value != value else float(value)
    return re.sub(CONTROL, " ", str(value))
