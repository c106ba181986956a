"""Communities as a CSV file. Every later release must read versions 1 to 3, as the manual describes them.

The file has a row for each node. What concerns the whole partition is JSON in the last cell of the column
``about``, so a file that was cut short lacks it. That cell includes a checksum, which reveals any edit.
A plain table with only the columns ``node`` and ``community`` can be read too.
"""

import json
import math
import re
import zlib
from ast import literal_eval
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias, get_type_hints

import numpy as np
import pandas as pd

from bipartite_rec.chance.monte_carlo import Verdict
from bipartite_rec.communities.evidence import Evidence
from bipartite_rec.communities.partition_table import PartitionTable
from bipartite_rec.communities.traits import first_of_each, traits_from_rows
from bipartite_rec.errors import DataError, UsageError
from bipartite_rec.files import PathLike
from bipartite_rec.graph import Side
from bipartite_rec.graph.partitions import first_members
from bipartite_rec.graph.side import KINDS, id_index, object_array
from bipartite_rec.io.tables import NON_TEXT_SUFFIXES, read_text_table
from bipartite_rec.io.writers import write_table

# The cells of each column, by its name.
Columns: TypeAlias = dict[str, list[str]]

VERSION = 3
# The checksum of version 1 covers only these columns.
_CHECKED_IN_VERSION_1 = ("node", "side", "id", "community", "degree", "inside", "node_type", "id_type")
# A table with any of these columns is taken for one that `write` made, and must be complete.
_SAVED_FILE_COLUMNS = {"about", "node_type", "degree"}
_STORED_ATTRIBUTES = ("title", "genres", "year", "popularity")
# The field of `PartitionTable` that each column of numbers holds.
_FIELD_BY_COLUMN = {
    "degree": "degrees",
    "inside": "inside",
    "strength": "strengths",
    "inside_strength": "inside_strengths",
    "stability": "stabilities",
}
# These columns of numbers repeat what `Evidence` says of each node's community.
_EVIDENCE_COLUMNS = ("ranked", "chance")
# A file holds up to so many of a community's traits of one attribute, so that they fit a spreadsheet's cell.
_MAX_TRAITS_STORED = 20
# The function that turns a cell back into a node name or an id, for each value of `node_type` and `id_type`.
_PARSER_BY_TYPE: dict[str, Any] = {"str": str, "int": int, "literal": literal_eval}
# NUL, the byte-order mark and surrogates are never written to a file as they are.
_UNSAFE_CHARACTERS = re.compile("[\0\ufeff\ud800-\udfff]")
# What a damaged file can raise. Python's parsers answer brackets that are nested too deep with the last two.
_PARSING_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    SyntaxError,
    OverflowError,
    RecursionError,
    MemoryError,
)
_DAMAGED = "it is damaged, changed or cut short"


# Writing.


def write(table: PartitionTable, traits: pd.DataFrame, evidence: Evidence | None, path: PathLike) -> None:
    """Write a file of the current version."""
    suffix = Path(path).suffix.lower()
    if suffix in NON_TEXT_SUFFIXES:
        raise UsageError(
            f"Communities are saved as CSV, so end the name in .csv and not in {suffix}. For a plain table "
            "in another format, call br.write_table(groups.to_frame(), path)."
        )
    columns = _node_columns(table, traits, evidence)
    n_nodes = len(table.labels)
    about: dict[str, Any] = {"version": VERSION, "nodes": n_nodes}
    if table.modularity_kind:
        about["modularity"] = table.modularity
        about["kind"] = table.modularity_kind
    if table.weight is not None:
        about["weight"] = table.weight
    if evidence is not None:
        about["verdict"] = asdict(evidence.verdict)
        about["inherited"] = evidence.is_inherited
    about["crc32"] = _checksum(columns, about)
    columns["about"] = [""] * (n_nodes - 1) + [json.dumps(about)]
    write_table(pd.DataFrame(columns, dtype=object), path, "csv")


def _node_columns(table: PartitionTable, traits: pd.DataFrame, evidence: Evidence | None) -> Columns:
    """Return all the columns but ``about``, in the order that they have in the file."""
    node_cells, node_types = _typed_cells(table.nodes.names)
    id_cells, id_types = _typed_cells([i for side in table.sides for i in side.ids.tolist()])
    side_cells = [side.kind for side in table.sides for _ in range(len(side))]
    columns = {"node": node_cells, "side": side_cells, "id": id_cells}
    columns["community"] = _number_cells(table.labels)
    if table.names:
        columns["name"] = [_text_cell(table.names.get(label)) for label in table.labels.tolist()]
    for name in _STORED_ATTRIBUTES:
        if any(name in side.attributes for side in table.sides):
            columns[name] = [cell for side in table.sides for cell in _attribute_cells(side, name)]
    for name, field in _FIELD_BY_COLUMN.items():
        values = getattr(table, field)
        if values is not None:
            columns[name] = _number_cells(values)
    for name in _EVIDENCE_COLUMNS:
        shares = None if evidence is None else getattr(evidence, name)
        if shares is not None:
            columns[name] = _number_cells(shares[table.labels])
    if not traits.empty:
        columns["traits"] = _trait_cells(table.labels, traits)
    columns["node_type"] = node_types
    columns["id_type"] = id_types
    return columns


def _trait_cells(labels: np.ndarray, traits: pd.DataFrame) -> list[str]:
    """Return a column that has each community's traits as JSON in its first row, and is empty elsewhere."""
    cells = [""] * len(labels)
    first_row_of = _first_rows(labels)
    for _, rows in first_of_each(traits, _MAX_TRAITS_STORED).groupby("community"):
        number = rows["community"].iloc[0]
        cells[first_row_of[number]] = json.dumps(rows.to_numpy().tolist())
    return cells


def _first_rows(labels: np.ndarray) -> dict[int, int]:
    """Return the first row of each community that has any nodes, by its number."""
    rows = first_members(labels)
    return dict(zip(labels[rows].tolist(), rows.tolist(), strict=True))


def _attribute_cells(side: Side, name: str) -> list[str]:
    """Return an attribute as the nodes have it. `Side.attribute` would add the years that titles hold."""
    if name not in side.attributes:
        return [""] * len(side)
    return [_text_cell(value) for value in side.attributes[name]]


def _typed_cells(values: list[Hashable]) -> tuple[list[str], list[str]]:
    """Return each node name or id as a cell, and the type that tells how to parse that cell."""
    cells = []
    types = []
    for value in values:
        if type(value) is int:
            cells.append(str(value))
            types.append("int")
        elif type(value) is str and not _UNSAFE_CHARACTERS.search(value):
            cells.append(value)
            types.append("str")
        else:
            cells.append(_literal_cell(value))
            types.append("literal")
    return cells, types


def _literal_cell(value: Hashable) -> str:
    """Return the value as Python writes it, and refuse one that would not come back the same."""
    text = repr(_without_numpy_types(value))
    with suppress(ValueError, SyntaxError):
        if literal_eval(text) == value:
            return text
    raise DataError(
        f"Cannot save the node {value!r}: a file holds text, numbers and tuples of them. "
        "Rename the nodes with networkx.relabel_nodes."
    )


def _without_numpy_types(value: Any) -> Any:
    """Replace NumPy's scalars by Python's, inside tuples too."""
    if isinstance(value, tuple):
        return tuple(map(_without_numpy_types, value))
    return value.item() if isinstance(value, np.generic) else value


def _text_cell(value: Any) -> str:
    """Return a name or an attribute as a cell. Several values are joined by ``|``, and a gap is empty."""
    if isinstance(value, list | tuple):
        value = "|".join(map(str, value))
    # NaN is the value that differs from itself.
    if value is None or value is pd.NA or value != value:
        return ""
    return _UNSAFE_CHARACTERS.sub("\ufffd", str(value))


def _number_cells(values: np.ndarray) -> list[str]:
    return ["" if math.isnan(value) else str(value).removesuffix(".0") for value in values.tolist()]


def _checksum(columns: Columns, about: dict[str, Any]) -> int:
    """Return the CRC-32 of a file's content, as the version in `about` defines it."""
    if about["version"] == 1:
        text = "".join("\n".join(columns[name]) for name in _CHECKED_IN_VERSION_1)
        return zlib.crc32(text.encode())
    checksum = zlib.crc32(json.dumps(about, sort_keys=True).encode())
    for name, cells in sorted(columns.items()):
        if name in _FIELD_BY_COLUMN or name in _EVIDENCE_COLUMNS:
            # Numbers count by their value, since a spreadsheet spells them in its own way.
            content = np.nan_to_num(_parse_numbers(cells), nan=-1).astype("<f8").tobytes()
        else:
            content = json.dumps(cells).encode()
        checksum = zlib.crc32(name.encode() + content, checksum)
    return checksum


# Reading.


def read(path: PathLike) -> tuple[PartitionTable, Evidence | None] | dict[Hashable, Hashable]:
    """Return what `write` was given. A table of only ``node`` and ``community`` gives a dict instead."""
    try:
        frame = read_text_table(path, ("node", "community"))
        columns = {str(name): column.tolist() for name, column in frame.items()}
        if not {"node", "community"} <= set(columns):
            raise DataError("it lacks the column 'node' or 'community'")
        if frame.empty:
            raise DataError("it has no rows")
        if _SAVED_FILE_COLUMNS & set(columns):
            return _read_saved_file(columns)
        return _read_plain_table(columns)
    except FileNotFoundError:
        raise
    except _PARSING_ERRORS as error:
        cause = str(error).rstrip(".") if isinstance(error, DataError) else _DAMAGED
        raise DataError(f"Cannot load communities from {path}: {cause}. Save them again.") from None


def _read_saved_file(columns: Columns) -> tuple[PartitionTable, Evidence | None]:
    """Check and read the columns that `write` made, in this release or an earlier one."""
    about = dict(json.loads(columns.pop("about")[-1]))
    if about["version"] > VERSION:
        raise DataError(
            f"its version {about['version']} needs a later release of bipartite-rec than this one"
        )
    # The checksum does not cover itself, so it is taken out of `about` first.
    if about["nodes"] != len(columns["node"]) or about.pop("crc32") != _checksum(columns, about):
        raise DataError(
            "something was changed, added or lost (to edit one, keep only 'node' and 'community')"
        )
    if about["version"] == 1:
        columns = {
            name: columns[name] for name in (*_CHECKED_IN_VERSION_1, *_STORED_ATTRIBUTES) if name in columns
        }

    labels = np.array(columns["community"], np.intp)
    number_fields: dict[str, Any] = {
        field: _parse_numbers(columns[name]) for name, field in _FIELD_BY_COLUMN.items() if name in columns
    }
    table = PartitionTable(
        _read_sides(columns),
        labels,
        modularity=float(about.get("modularity", np.nan)),
        modularity_kind=about.get("kind"),
        weight=about.get("weight"),
        names=_read_names(columns, labels),
        stored_traits=_read_traits(columns) if about["version"] >= 3 else None,
        **number_fields,
    )
    _require_consistent(table)
    return table, _read_evidence(columns, about, table)


def _require_consistent(table: PartitionTable) -> None:
    """Refuse a table that `write` cannot have written."""
    is_consistent = (
        table.has_valid_labels
        and len(set(table.nodes.names)) == len(table.labels)
        and table.modularity_kind in (None, "Barber", "Newman")
        and isinstance(table.weight, str | None)
        and (table.stored_traits is None or table.stored_traits["community"].isin(table.labels).all())
    )
    if not is_consistent:
        raise DataError(_DAMAGED)


def _read_names(columns: Columns, labels: np.ndarray) -> dict[int, str]:
    """Return the names of the communities that have one. A name is repeated in all the rows that it has."""
    if "name" not in columns:
        return {}
    cells = columns["name"]
    return {number: cells[row] for number, row in _first_rows(labels).items() if cells[row]}


def _read_traits(columns: Columns) -> pd.DataFrame:
    """Undo `_trait_cells`."""
    cells = columns.get("traits", [])
    traits = traits_from_rows([row for cell in cells if cell for row in json.loads(cell)])
    return traits.sort_values("community", kind="stable", ignore_index=True)


def _read_evidence(columns: Columns, about: dict[str, Any], table: PartitionTable) -> Evidence | None:
    """Return the result of the test against chance, if the file has one."""
    if "verdict" not in about:
        return None
    stored = {"ranked": False} | about["verdict"]
    verdict = Verdict(**{name: kind(stored[name]) for name, kind in get_type_hints(Verdict).items()})

    def by_community(name: str) -> np.ndarray:
        shares = np.full(len(table.sizes), np.nan)
        shares[table.labels] = _parse_numbers(columns[name])
        return shares

    ranked = by_community("ranked") if verdict.ranked else None
    # Version 2 does not say this, but there a verdict on other communities has another modularity.
    is_inherited = bool(about.get("inherited", verdict.observed != table.modularity))
    return Evidence(verdict, by_community("chance"), ranked=ranked, is_inherited=is_inherited)


def _read_sides(columns: Columns) -> tuple[Side, ...]:
    """Return the sides. The rows of each follow one another, the users before the items."""
    nodes = _parse_typed_cells(columns["node"], columns["node_type"])
    ids = _parse_typed_cells(columns["id"], columns["id_type"])
    kinds = tuple(dict.fromkeys(columns["side"]))
    if kinds not in (KINDS, ("user",), ("item",), ("node",)):
        raise DataError(_DAMAGED)
    sides = []
    start = 0
    for kind in kinds:
        rows = slice(start, start + columns["side"].count(kind))
        has_default_names = all(node == f"{kind}:{i}" for node, i in zip(nodes[rows], ids[rows], strict=True))
        names = None if has_default_names else nodes[rows]
        sides.append(Side(kind, id_index(ids[rows]), names, _read_attributes(columns, rows)))
        start = rows.stop
    return tuple(sides)


def _read_attributes(columns: Columns, rows: slice) -> dict[str, np.ndarray]:
    """Return the node attributes that have a value in any of these rows."""
    return {
        name: object_array([cell or None for cell in columns[name][rows]])
        for name in _STORED_ATTRIBUTES
        if name in columns and any(columns[name][rows])
    }


def _read_plain_table(columns: Columns) -> dict[Hashable, Hashable]:
    """Read a table of only nodes and their communities."""
    node_cells = [cell.strip() for cell in columns["node"]]
    community_cells = [cell.strip() for cell in columns["community"]]
    if not (all(node_cells) and all(community_cells)):
        raise DataError("a row has no node or no community")
    nodes = _integers_or_text(node_cells)
    if len(set(nodes)) < len(nodes):
        raise DataError("a node has two rows")
    # Communities that stay text become names, which mere numbers should not.
    return dict(zip(nodes, _integers_or_text(community_cells), strict=True))


def _integers_or_text(cells: list[str]) -> list[Hashable]:
    """Return the cells as integers if they all are, and else as they stand."""
    if all(re.fullmatch("0|-?[1-9][0-9]*", cell) for cell in cells):
        return [int(cell) for cell in cells]
    return list(cells)


def _parse_typed_cells(cells: list[str], types: list[str]) -> list[Hashable]:
    """Undo `_typed_cells`."""
    return [_PARSER_BY_TYPE[type_name](cell) for type_name, cell in zip(types, cells, strict=True)]


def _parse_numbers(cells: list[str]) -> np.ndarray:
    """Return the cells as floats, with NaN for an empty one. No stored number is negative."""
    values = np.array([cell or "nan" for cell in cells], float)
    if (values < 0).any():
        raise DataError(_DAMAGED)
    return values
