"""Communities as a CSV file. Every later release must read versions 1 and 2, as the manual describes them."""

import json
import math
import re
import zlib
from ast import literal_eval
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeAlias, get_type_hints

import numpy as np
import pandas as pd

from bipartite_rec.chance.monte_carlo import Verdict
from bipartite_rec.communities.evidence import Evidence
from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.errors import DataError
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Side
from bipartite_rec.graph.side import KINDS, id_index, object_array
from bipartite_rec.io.tables import read_text_table
from bipartite_rec.io.writers import write_table

Columns: TypeAlias = dict[str, list[str]]

VERSION = 2
_CHECKED_IN_1 = ("node", "side", "id", "community", "degree", "inside", "node_type", "id_type")
_ATTRIBUTES = ("title", "genres", "year", "popularity")
_NUMBERS = {
    "degree": "degrees",
    "inside": "inside",
    "strength": "strengths",
    "inside_strength": "inside_strengths",
    "stability": "stabilities",
}
_READERS: dict[str, Any] = {"str": str, "int": int, "literal": literal_eval}
_UNSAFE = re.compile("[\0\ufeff\ud800-\udfff]")
_DAMAGED = "it is damaged, changed or cut short"


def write(table: PartitionTable, evidence: Evidence | None, path: PathLike) -> None:
    """Write a row for each node. The last cell describes the whole, so a file cut short lacks it."""
    nodes, node_types = _as_text(table.nodes.names)
    ids, id_types = _as_text([i for side in table.sides for i in side.ids.tolist()])
    kinds = [side.kind for side in table.sides for _ in range(len(side))]
    columns = {"node": nodes, "side": kinds, "id": ids, "community": _number_cells(table.labels)}
    if table.names:
        columns["name"] = [_text_cell(table.names.get(label)) for label in table.labels.tolist()]
    for name in _ATTRIBUTES:
        if any(name in side.attributes for side in table.sides):
            columns[name] = list(map(_text_cell, table.nodes.attribute(name)))
    for name, field in _NUMBERS.items():
        if (values := getattr(table, field)) is not None:
            columns[name] = _number_cells(values)
    about: dict[str, Any] = {"version": VERSION, "nodes": len(nodes)}
    if table.modularity_kind:
        about |= {"modularity": table.modularity, "kind": table.modularity_kind}
    if table.weight is not None:
        about["weight"] = table.weight
    if evidence is not None:
        columns["chance"], about["verdict"] = (
            _number_cells(evidence.chance[table.labels]),
            asdict(evidence.verdict),
        )
    columns |= {"node_type": node_types, "id_type": id_types}
    columns["about"] = [""] * (len(nodes) - 1) + [json.dumps(about | {"crc32": _checksum(columns, about)})]
    write_table(pd.DataFrame(columns, dtype=object), path, "csv")


def read(path: PathLike) -> tuple[PartitionTable, Evidence | None] | dict[Hashable, Hashable]:
    """What `write` was given. A table of only ``node`` and ``community`` gives a dict instead."""
    try:
        frame = read_text_table(path, ("node", "community"))
        columns = {str(name): column.tolist() for name, column in frame.items()}
        if not {"node", "community"} <= set(columns):
            raise DataError("it lacks the column 'node' or 'community'")
        if frame.empty:
            raise DataError("it has no rows")
        return _whole(columns) if {"about", "node_type", "degree"} & set(columns) else _plain(columns)
    except FileNotFoundError:
        raise
    # Python's parsers answer brackets nested too deep with the last two.
    except (
        ValueError,
        LookupError,
        TypeError,
        SyntaxError,
        OverflowError,
        RecursionError,
        MemoryError,
    ) as error:
        cause = str(error).rstrip(".") if isinstance(error, DataError) else _DAMAGED
        raise DataError(f"Cannot load communities from {path}: {cause}. Save them again.") from None


def _whole(columns: Columns) -> tuple[PartitionTable, Evidence | None]:
    about = dict(json.loads(columns.pop("about")[-1]))
    if about["version"] > VERSION:
        raise DataError(
            f"its version {about['version']} needs a later release of bipartite-rec than this one"
        )
    if about["nodes"] != len(columns["node"]) or about.pop("crc32") != _checksum(columns, about):
        raise DataError(
            "something was changed, added or lost (to edit one, keep only 'node' and 'community')"
        )
    if about["version"] == 1:
        columns = {name: columns[name] for name in (*_CHECKED_IN_1, *_ATTRIBUTES) if name in columns}
    labels = np.array(columns["community"], np.intp)
    numbers, a_member = np.unique(labels, return_index=True)
    names = {
        n: name for n, row in enumerate(a_member) if "name" in columns and (name := columns["name"][row])
    }
    values: dict[str, Any] = {
        field: _numbers(columns[name]) for name, field in _NUMBERS.items() if name in columns
    }
    table = PartitionTable(
        _sides(columns),
        labels,
        modularity=float(about.get("modularity", np.nan)),
        modularity_kind=about.get("kind"),
        weight=about.get("weight"),
        names=names,
        **values,
    )
    if not (
        np.array_equal(numbers, np.arange(len(numbers)))
        and len(set(table.nodes.names)) == len(labels)
        and table.modularity_kind in (None, "Barber", "Newman")
        and isinstance(table.weight, str | None)
    ):
        raise DataError(_DAMAGED)
    if "verdict" not in about:
        return table, None
    verdict = Verdict(
        **{name: kind(about["verdict"][name]) for name, kind in get_type_hints(Verdict).items()}
    )
    return table, Evidence(verdict, _numbers(columns["chance"])[a_member])


def _sides(columns: Columns) -> tuple[Side, ...]:
    nodes, ids = (
        [_READERS[kind](text) for kind, text in zip(columns[f"{name}_type"], columns[name], strict=True)]
        for name in ("node", "id")
    )
    kinds, sides, start = tuple(dict.fromkeys(columns["side"])), [], 0
    if kinds not in (KINDS, KINDS[:1], KINDS[1:], ("node",)):
        raise DataError(_DAMAGED)
    for kind in kinds:
        rows = slice(start, start + columns["side"].count(kind))
        ours = all(node == f"{kind}:{i}" for node, i in zip(nodes[rows], ids[rows], strict=True))
        attributes = {
            name: object_array([cell or None for cell in columns[name][rows]])
            for name in _ATTRIBUTES
            if name in columns and any(columns[name][rows])
        }
        sides.append(Side(kind, id_index(ids[rows]), None if ours else nodes[rows], attributes))
        start = rows.stop
    return tuple(sides)


def _plain(columns: Columns) -> dict[Hashable, Hashable]:
    """Read a table of only nodes and their communities."""
    node_cells = [cell.strip() for cell in columns["node"]]
    community_cells = [cell.strip() for cell in columns["community"]]
    if not (all(node_cells) and all(community_cells)):
        raise DataError("a row has no node or no community")
    nodes = _numbers_or_text(node_cells)
    if len(set(nodes)) < len(nodes):
        raise DataError("a node has two rows")
    return dict(zip(nodes, _numbers_or_text(community_cells), strict=True))


def _numbers_or_text(cells: list[str]) -> list[Hashable]:
    """Return the cells as integers if they all are, and else as they stand."""
    if all(re.fullmatch("0|-?[1-9][0-9]*", cell) for cell in cells):
        return [int(cell) for cell in cells]
    return list(cells)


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


def _text_cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        value = "|".join(map(str, value))
    return "" if value is None or value is pd.NA or value != value else _UNSAFE.sub("\ufffd", str(value))


def _number_cells(values: np.ndarray) -> list[str]:
    return ["" if math.isnan(value) else str(value).removesuffix(".0") for value in values.tolist()]


def _numbers(cells: list[str]) -> np.ndarray:
    values = np.array([cell or "nan" for cell in cells], float)
    if (values < 0).any():
        raise DataError(_DAMAGED)
    return values


def _checksum(columns: Columns, about: dict[str, Any]) -> int:
    """Numbers count by their value, since a spreadsheet spells them in its own way."""
    if about["version"] == 1:
        return zlib.crc32("".join("\n".join(columns[name]) for name in _CHECKED_IN_1).encode())
    checksum = zlib.crc32(json.dumps(about, sort_keys=True).encode())
    for name, cells in sorted(columns.items()):
        numeric = name in _NUMBERS or name == "chance"
        content = (
            np.nan_to_num(_numbers(cells), nan=-1).astype("<f8").tobytes()
            if numeric
            else json.dumps(cells).encode()
        )
        checksum = zlib.crc32(name.encode() + content, checksum)
    return checksum
