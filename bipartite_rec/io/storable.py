"""Values and graphs in the form that XML files can hold: sheets, GraphML and GEXF."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NUMBERS = (int, float)
_NESTING = ("pid", "parents", "slices", "spells")


def storable(value: Any) -> bool | int | float | str | None:
    """A value as XML can hold it; None for a missing one."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | Integral):
        return int(value) if -(2**63) <= int(value) < 2**63 else str(value)
    if isinstance(value, float | Real):
        return None if value != value else float(value)
    return _text(value)


def make_storable(G: nx.Graph, format: str) -> tuple[nx.Graph, list[str]]:
    """`G`, which is used up, with a label on each node and one plain type an attribute; and their names."""
    names = _distinct_texts(G, "nodes")
    if any(name != str(node) for node, name in names.items()):
        G = nx.relabel_nodes(G, names)
    if G.is_multigraph() and any(_NOT_XML.search(str(key)) for *_, key in G.edges(keys=True)):
        raise DataError("An edge's key holds a control character, which XML cannot. Give it another key.")
    nodes, edges = [record for _, record in G.nodes(data=True)], [edge[-1] for edge in G.edges(data=True)]
    for node, record in zip(G, nodes, strict=True):
        labels = (storable(record.get(key)) for key in ("title", "label", "item_id", "user_id"))
        record["label"] = str(next((label for label in labels if label is not None), node))
    G.graph = {
        key: str(value) if key in ("id", "name") else value
        for key, value in G.graph.items()
        if key not in ("node_default", "edge_default")
    }
    scopes = (("graph", [G.graph]), ("node", nodes), ("edge", edges))
    return G, [name for scope, records in scopes for name in _retype(records, scope, format)]


def _retype(records: list[dict[Any, Any]], scope: str, format: str) -> list[str]:
    columns: dict[Hashable, list[tuple[dict[Any, Any], Any]]] = defaultdict(list)
    for record in records:
        for key, value in record.items():
            drawn = key == "viz" and format == "gexf" and scope != "graph" and isinstance(value, Mapping)
            if (plain := _viz(value) if drawn else storable(value)) is not None:
                columns[key].append((record, plain))
        record.clear()
    names = _distinct_texts(columns, "attributes")
    for key, cells in columns.items():
        values = [value for _, value in cells]
        if len(types := set(map(type, values))) > 1:
            values = list(map(str if types & {str, dict} else float, values))
        if format == "gexf" and scope != "graph" and _misread_in_gexf(names[key], values, scope):
            taken = set(names.values())
            while names[key] in taken:
                names[key] += "_"
        for (record, _), value in zip(cells, values, strict=True):
            record[names[key]] = value
    return list(names.values())


def _misread_in_gexf(name: str, values: list[Any], scope: str) -> bool:
    """Whether GEXF has a meaning of its own for an attribute's name, which these values do not fit."""
    if name in ("start", "end"):
        if isinstance(values[0], str):
            return pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce").hasnans
        return type(values[0]) not in _NUMBERS
    if name == "viz":
        return not isinstance(values[0], dict)
    if scope == "node":
        return name == "id" or name in _NESTING
    return (
        name in ("type", "spells")
        or (name == "id" and len(set(values)) < len(values))
        or (name == "weight" and type(values[0]) not in _NUMBERS)
    )


def _viz(viz: Mapping[str, Any]) -> dict[str, Any]:
    """Gephi's color, position, size, thickness and shape, as NetworkX nests them."""
    try:
        plain: dict[str, Any] = {key: float(viz[key]) for key in ("size", "thickness") if key in viz}
        if "shape" in viz:
            plain["shape"] = _text(viz["shape"])
        if "color" in viz:
            color = viz["color"]
            plain["color"] = {key: round(color[key]) for key in "rgb"} | {"a": float(color.get("a", 1))}
        if "position" in viz:
            at = viz["position"]
            plain["position"] = {key: float(at[key]) for key in "xy"} | {"z": float(at.get("z", 0))}
    except (LookupError, TypeError, ValueError, OverflowError):
        raise DataError(
            f"GEXF cannot hold the attribute viz={viz!r}. Give it the form {{'size': 2, 'color': "
            "{'r': 255, 'g': 0, 'b': 0}, 'position': {'x': 0, 'y': 0}}, or another name."
        ) from None
    return plain


def _distinct_texts(keys: Iterable[Hashable], what: str) -> dict[Hashable, str]:
    owners: dict[str, Hashable] = {}
    for key in keys:
        if (first := owners.setdefault(text := _text(key), key)) is not key:
            raise DataError(f"The {what} {first!r} and {key!r} would both be {text!r} in a file. Rename one.")
    return {key: text for text, key in owners.items()}


def _text(value: Any) -> str:
    return _NOT_XML.sub(" ", str(value))
