"""Communities as a CSV file. Every later release must read version 1, as the manual describes it."""

import io
import json
import re
import zlib
from ast import literal_eval
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from bipartite_rec.communities.node_table import NodeTable
from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Side
from bipartite_rec.graph.side import id_index, object_array
from bipartite_rec.io.formats.layout import find_layout, with_one_character
from bipartite_rec.io.formats.tables import Reading
from bipartite_rec.io.formula_escapes import unescape_formulas
from bipartite_rec.io.source import Source, open_sources
from bipartite_rec.io.writers import write_table

VERSION = 1
_CHECKED = ("node", "side", "id", "community", "degree", "inside", "node_type", "id_type")
_ATTRIBUTES = ("title", "genres", "popularity")
_READERS: dict[str, Any] = {"str": str, "int": int, "literal": literal_eval}
_UNSAFE = re.compile("[\0\ufeff\ud800-\udfff]")


def write(communities: NodeTable, path: PathLike) -> None:
    """Write a row for each node. The last cell describes the whole, so a file cut short lacks it."""
    nodes, node_types = _as_text(communities.nodes)
    ids, id_types = _as_text([i for side in communities.sides for i in side.ids.tolist()])
    kinds = [side.kind for side in communities.sides for _ in range(len(side))]
    columns = {"node": nodes, "side": kinds, "id": ids, "community": _counts(communities.labels)}
    for name in _ATTRIBUTES:
        if any(name in side.attributes for side in communities.sides):
            columns[name] = list(map(_cell, communities.attribute(name)))
    columns |= {"degree": _counts(communities.degrees), "inside": _counts(communities.inside)}
    columns |= {"node_type": node_types, "id_type": id_types}
    about: dict[str, Any] = {"version": VERSION, "nodes": len(nodes), "crc32": _checksum(columns)}
    if communities.modularity_kind:
        about |= {"modularity": communities.modularity, "kind": communities.modularity_kind}
    columns["about"] = [""] * (len(nodes) - 1) + [json.dumps(about)]
    write_table(pd.DataFrame(columns, dtype=object), path, "csv")


def read(path: PathLike) -> tuple[Any, ...] | dict[Hashable, str]:
    """The fields of a Communities. A table of only ``node`` and ``community`` gives a dict instead."""
    try:
        frame = _table(*Reading().text(open_sources(path)[0]))
        columns = {str(name): column.tolist() for name, column in unescape_formulas(frame).items()}
        if not {"node", "community"} <= set(columns):
            raise DataError("it lacks the column 'node' or 'community'")
        if frame.empty:
            raise DataError("it has no rows")
        return _whole(columns) if {"about", "node_type", "degree"} & set(columns) else _plain(columns)
    except FileNotFoundError:
        raise
    except (ValueError, KeyError, TypeError, SyntaxError) as error:
        cause = (
            str(error).rstrip(".") if isinstance(error, DataError) else "it is damaged, changed or cut short"
        )
        raise DataError(f"Cannot load communities from {path}: {cause}. Save them again.") from None


def _table(source: Source, sep: str | None) -> pd.DataFrame:
    """The cells as text, however a spreadsheet has saved them since."""
    layout = find_layout(source, sep, ("node", "community"))
    data, sep = with_one_character(source.data, layout.sep)
    options = {"sep": sep, "skiprows": layout.lines_above - 1, "dtype": object, "na_filter": False}
    frame = pd.read_csv(io.BytesIO(data), **options)
    if not isinstance(frame.index, pd.RangeIndex):
        raise DataError("its rows have more cells than its header")
    # Our own cells may start with a space, so spaces are padding only where the header has them too.
    if all(name != name.lstrip() for name in frame.columns[1:]):
        frame = pd.read_csv(io.BytesIO(data), skipinitialspace=True, **options)
    return frame[(frame != "").any(axis=1)].rename(columns=lambda name: name.strip().lower())


def _whole(columns: dict[str, list[str]]) -> tuple[Any, ...]:
    about = json.loads(columns["about"][-1])
    if about["version"] > VERSION:
        raise DataError(
            f"its version {about['version']} needs a later release of bipartite-rec than this one"
        )
    if about["nodes"] != len(columns["node"]) or about["crc32"] != _checksum(columns):
        raise DataError("rows were changed, added or lost (to edit one, keep only 'node' and 'community')")
    nodes, ids = (
        [_READERS[kind](text) for kind, text in zip(columns[f"{name}_type"], columns[name], strict=True)]
        for name in ("node", "id")
    )
    sides, start = [], 0
    for kind in dict.fromkeys(columns["side"]):
        rows = slice(start, start + columns["side"].count(kind))
        ours = all(node == f"{kind}:{i}" for node, i in zip(nodes[rows], ids[rows], strict=True))
        attributes = {
            name: object_array([cell or None for cell in columns[name][rows]])
            for name in _ATTRIBUTES
            if name in columns and any(columns[name][rows])
        }
        sides.append(Side(kind, id_index(ids[rows]), None if ours else nodes[rows], attributes))
        start = rows.stop
    degrees, inside = (
        np.array([cell or "nan" for cell in columns[name]], float) for name in ("degree", "inside")
    )
    labels = np.array(columns["community"], np.intp)
    return tuple(sides), labels, degrees, inside, float(about.get("modularity", np.nan)), about.get("kind")


def _plain(columns: dict[str, list[str]]) -> dict[Hashable, str]:
    if not all(columns["community"]):
        raise DataError("a row has no community")
    whole_numbers = all(re.fullmatch("0|-?[1-9][0-9]*", text) for text in columns["node"])
    nodes: list[Hashable] = [int(text) if whole_numbers else text for text in columns["node"]]
    if len(set(nodes)) < len(nodes):
        raise DataError("a node has two rows")
    return dict(zip(nodes, columns["community"], strict=True))


def _as_text(values: list[Hashable]) -> tuple[list[str], list[str]]:
    """Each value as text, and the name of the reader that brings it back."""
    types = [
        "int"
        if type(value) is int
        else "str"
        if type(value) is str and not _UNSAFE.search(value)
        else "literal"
        for value in values
    ]
    return [
        _literal(v) if kind == "literal" else str(v) for v, kind in zip(values, types, strict=True)
    ], types


def _literal(value: Hashable) -> str:
    text = repr(_built_in(value))
    with suppress(ValueError, SyntaxError):
        if literal_eval(text) == value:
            return text
    raise DataError(
        f"Cannot save the node {value!r}: a file holds text, numbers and tuples of them. "
        "Rename the nodes with networkx.relabel_nodes."
    )


def _built_in(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_built_in, value))
    return value.item() if isinstance(value, np.generic) else value


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "|".join(map(str, value))
    return "" if value is None or value is pd.NA or value != value else str(value)


def _counts(values: np.ndarray) -> list[str]:
    return ["" if value != value else str(int(value)) for value in values.tolist()]


def _checksum(columns: dict[str, list[str]]) -> int:
    checksum = 0
    for name in _CHECKED:
        checksum = zlib.crc32("\n".join(columns[name]).encode(), checksum)
    return checksum
