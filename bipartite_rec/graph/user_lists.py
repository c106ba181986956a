"""Dislikes and remembered occurrences as attributes of the users, which is how a NetworkX graph has them.

Both are JSON text, which every graph file can hold. They name items by id, so they stay true in a subgraph.

- ``disliked`` is a list of ids: ``[7, 9]``.
- ``occurrences`` has a list for each column of the user's remembered rows, and the rules that they were read
  by: ``{"item": [7, 7], "rating": [40, 1], "time": [0, 86400], "repeats": "sum"}``. The rules are graph
  attributes too, but NetworkX's GEXF writer drops those.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.occurrences import OCCURRENCE_ATTRIBUTES, Occurrences
from bipartite_rec.graph.pairs import group_pairs
from bipartite_rec.graph.rules import Rules
from bipartite_rec.graph.side import Side, object_array

_COLUMNS = (*OCCURRENCE_ATTRIBUTES, "liked")


# Writing. Arrow joins the text, which is many times faster than a call of `json.dumps` for each user.


def disliked_cells(disliked: sparse.csr_array, items: Side) -> np.ndarray:
    """Return each user's attribute ``disliked``, or None."""
    lists = _json_lists(_ids_as_json(items, disliked.indices), disliked.indptr)
    return np.where(np.diff(disliked.indptr) > 0, lists, np.array(None))


def occurrence_cells(rows: Occurrences, n_users: int, items: Side, rules: Rules) -> np.ndarray:
    """Return each user's attribute ``occurrences``, or None."""
    rows = rows.take(np.argsort(rows.users, kind="stable"))
    row_counts = np.bincount(rows.users, minlength=n_users)
    users = np.flatnonzero(row_counts)
    offsets = np.append(0, np.cumsum(row_counts[users]))

    texts = '{"item": ' + _json_lists(_ids_as_json(items, rows.items), offsets)
    for name, values in rows.values.items():
        # A user's text must not depend on the other users, so a column without a value is left out.
        has_value = np.logical_or.reduceat(~np.isnan(values), offsets[:-1])
        texts[has_value] += f', "{name}": ' + _json_lists(_numbers_as_json(values), offsets)[has_value]
    for name in ("min_rating", "repeats"):
        if getattr(rules, name) is not None:
            texts += f', "{name}": {json.dumps(getattr(rules, name))}'
    cells = np.full(n_users, None)
    cells[users] = texts + "}"
    return cells


def _ids_as_json(items: Side, positions: np.ndarray) -> Any:
    import pyarrow as pa

    if items.ids.dtype.kind in "iu":
        return _numbers_as_json(items.ids.to_numpy()[positions])
    used, codes = np.unique(positions, return_inverse=True)
    texts = [json.dumps(item_id, default=str) for item_id in items.ids[used].tolist()]
    return pa.array(texts, pa.large_string()).take(codes)


def _numbers_as_json(numbers: np.ndarray) -> Any:
    import pyarrow as pa

    return pa.array(numbers, from_pandas=True).cast(pa.large_string()).fill_null("null")


def _json_lists(texts: Any, offsets: np.ndarray) -> np.ndarray:
    """Return the JSON list of each run of an Arrow array of JSON values."""
    import pyarrow as pa
    from pyarrow import compute

    runs = pa.LargeListArray.from_arrays(offsets.astype(np.int64), texts)
    joined = compute.binary_join(runs, pa.scalar(", ", pa.large_string()))
    return "[" + object_array(joined.to_pylist()) + "]"


# Reading.


def read_disliked(cells: np.ndarray | None, users: Side, items: Side) -> sparse.csr_array | None:
    """Return the matrix of dislikes. An item that a subgraph lacks is passed over."""
    if cells is None:
        return None
    id_lists = []
    for node, cell in zip(users.nodes, cells, strict=True):
        try:
            id_lists.append(list(_parsed(cell) or ()))
        except (ValueError, TypeError):
            raise DataError(
                f"The 'disliked' of {node!r} must be a JSON list of item ids, not {cell!r}."
            ) from None
    rows, columns = _positions(id_lists, items)
    is_known = columns >= 0
    return group_pairs((len(users), len(items)), rows[is_known], columns[is_known]).matrix


def are_occurrences(cells: np.ndarray | None) -> bool:
    """Tell whether the users' attribute ``occurrences`` is ours, and not a count that a user named so."""
    if cells is None:
        return False
    return any(isinstance(cell, str) and cell.startswith('{"item"') for cell in cells)


def rules_beside_occurrences(cells: np.ndarray, users: Side) -> Rules:
    """Return the rules that the first user with occurrences states."""
    user = next(position for position, cell in enumerate(cells) if cell)
    return Rules.of(_occurrence_record(users.nodes[user], cells[user]))


def read_occurrences(cells: np.ndarray, users: Side, items: Side) -> Occurrences:
    """Return the rows that the users remember. Those of an item that a subgraph lacks are passed over."""
    records = [_occurrence_record(node, cell) for node, cell in zip(users.nodes, cells, strict=True)]
    rows, columns = _positions([record["item"] for record in records], items)
    values = {}
    for name in _COLUMNS:
        if any(name in record for record in records):
            lists = [record.get(name) or [None] * len(record["item"]) for record in records]
            try:
                values[name] = np.array(list(chain.from_iterable(lists)), float).reshape(len(rows))
            except (ValueError, TypeError):
                raise _damaged_occurrences_error("a user") from None
    return Occurrences(rows, columns, values).take(columns >= 0)


def _occurrence_record(node: Any, cell: Any) -> Mapping[str, Any]:
    try:
        record = _parsed(cell) or {"item": []}
        lengths = {len(record[name]) for name in _COLUMNS if name in record} | {len(record["item"])}
    except (ValueError, TypeError, LookupError):
        raise _damaged_occurrences_error(repr(node)) from None
    if len(lengths) > 1:
        raise _damaged_occurrences_error(repr(node))
    return record


def _damaged_occurrences_error(whose: str) -> DataError:
    return DataError(
        f"The attribute 'occurrences' of {whose} is damaged. Read the data again, or delete that attribute "
        "to count each link as one occurrence."
    )


def _parsed(cell: Any) -> Any:
    return json.loads(cell) if cell and isinstance(cell, str) else cell


def _positions(id_lists: list[list[Any]], items: Side) -> tuple[np.ndarray, np.ndarray]:
    """Return the user of each id in the users' lists, and its item or -1."""
    rows = np.arange(len(id_lists)).repeat([len(ids) for ids in id_lists])
    ids = list(chain.from_iterable(id_lists))
    if items.ids.dtype.kind == "i" and set(map(type, ids)) == {int}:
        # pandas is slow to convert a list. Integers beyond 64 bits go the longer way.
        with suppress(OverflowError):
            return rows, items.ids.get_indexer(np.fromiter(ids, np.int64, len(ids)))
    # We match the ids as text, which those of any type survive. JSON has made a list of each tuple.
    texts = [str(tuple(item_id) if isinstance(item_id, list) else item_id) for item_id in ids]
    column_of = items.position_by_text
    return rows, np.array([column_of.get(text, -1) for text in texts], np.intp)
