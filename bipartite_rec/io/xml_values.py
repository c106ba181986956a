"""Converting values and graphs to what files based on XML can hold: Excel sheets, GraphML and GEXF.

NetworkX's writers fail on None, lists, NumPy's scalars and control characters, and give each attribute one
type. GEXF also has its own meaning for some attribute names. A graph is adapted to all this beforehand.
What had to change is noted in a graph attribute, by which `restore_attributes` undoes it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError

# The attributes of one node, of one edge or of the graph.
Record = dict[Any, Any]

_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A node's label is the first of these attributes that it has.
_LABEL_SOURCES = ("title", "label", "item_id", "user_id")
_RESERVED_IN_ALL_FORMATS = (("node", "label"), ("edge", "id"))
_GEXF_NODE_KEYWORDS = ("id", "pid", "parents", "slices", "spells", "key")
_GEXF_EDGE_KEYWORDS = ("type", "spells", "key")
# This graph attribute holds the notes for `restore_attributes`, as JSON.
_NOTES = "bipartite_rec_notes"
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "bool": lambda value: value in ("True", 1),
}


def to_xml_value(value: Any) -> bool | int | float | str | None:
    """Return a value in a type that XML can hold, or None if it is missing."""
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | Integral):
        return int(value) if -(2**63) <= int(value) < 2**63 else str(value)
    if isinstance(value, float | Real):
        is_nan = value != value
        return None if is_nan else float(value)
    return _xml_text(value)


def prepare_graph(G: nx.Graph, format: str) -> tuple[nx.Graph, list[str]]:
    """Return `G` with a label on each node and one plain type for each attribute, and the attributes' names.

    `G` itself is changed, so pass a copy. A name is listed once for each of graph, nodes and edges that
    has it.
    """
    node_names = _distinct_names(G, "nodes")
    if any(name != str(node) for node, name in node_names.items()):
        G = nx.relabel_nodes(G, node_names)
    if G.is_multigraph() and any(_ILLEGAL_IN_XML.search(str(key)) for _, _, key in G.edges(keys=True)):
        raise DataError("An edge's key holds a control character, which XML cannot. Give it another key.")

    node_records = list(G.nodes.values())
    edge_records = [record for _, _, record in G.edges(data=True)]
    labels = [_node_label(node, record) for node, record in G.nodes(data=True)]
    types = _types_by_side(node_records)
    node_attributes = _convert_attributes(node_records, "node", format)
    edge_attributes = _convert_attributes(edge_records, "edge", format)
    for record, label in zip(node_records, labels, strict=True):
        record["label"] = label

    G.graph = {
        key: str(value) if key in ("id", "name") else value
        for key, value in G.graph.items()
        if key not in ("node_default", "edge_default", _NOTES)
    }
    notes = {"node_names": _renamed(node_attributes), "edge_names": _renamed(edge_attributes), "types": types}
    if any(notes.values()):
        G.graph[_NOTES] = json.dumps(notes)
    graph_attributes = _convert_attributes([G.graph], "graph", format)
    return G, [*graph_attributes, *node_attributes, "label", *edge_attributes]


def _renamed(original_names: dict[str, str]) -> dict[str, str]:
    return {name: original for name, original in original_names.items() if name != original}


def _types_by_side(records: list[Record]) -> dict[str, dict[str, str]]:
    """Return each side's type of those attributes that have one type for users and another for items."""
    types: dict[Hashable, dict[str, set[type]]] = defaultdict(lambda: defaultdict(set))
    for record in records:
        side = str(record.get("bipartite"))
        for key, value in record.items():
            converted = to_xml_value(value)
            if converted is not None:
                types[key][side].add(type(converted))
    return {
        _xml_text(key): {
            side: next(iter(found)).__name__ for side, found in by_side.items() if len(found) == 1
        }
        for key, by_side in types.items()
        if len(by_side) > 1 and len(set().union(*by_side.values())) > 1
    }


def restore_attributes(G: nx.Graph) -> None:
    """Give the attributes of a graph from a file the names and types that `prepare_graph` had to change."""
    if _NOTES not in G.graph:
        return
    notes = json.loads(G.graph.pop(_NOTES))
    for _, _, record in G.edges(data=True):
        _rename(record, notes["edge_names"])
    for record in G.nodes.values():
        _rename(record, notes["node_names"])
        side = str(record.get("bipartite"))
        for name, type_by_side in notes["types"].items():
            if name in record and type_by_side.get(side) in _PARSERS:
                record[name] = _PARSERS[type_by_side[side]](record[name])


def _rename(record: Record, original_names: dict[str, str]) -> None:
    for name, original in original_names.items():
        if name in record:
            record[original] = record.pop(name)


def _node_label(node: Hashable, record: Record) -> str:
    for key in _LABEL_SOURCES:
        label = to_xml_value(record.get(key))
        if label is not None:
            return str(label)
    return str(node)


def _convert_attributes(records: list[Record], scope: str, format: str) -> dict[str, str]:
    """Give each attribute in `records` a legal name and one type, and return its old name by its new one.

    `scope` says whose records they are: "graph", "node" or "edge". Missing values are removed.
    """
    has_gexf_keywords = format == "gexf" and scope != "graph"
    entries_by_key: dict[Hashable, list[tuple[Record, Any]]] = defaultdict(list)
    for record in records:
        for key, value in record.items():
            is_viz = has_gexf_keywords and key == "viz" and isinstance(value, Mapping)
            converted = _convert_viz(value) if is_viz else to_xml_value(value)
            if converted is not None:
                entries_by_key[key].append((record, converted))
        record.clear()

    names = _distinct_names(entries_by_key, "attributes")
    original_names = {}
    for key, entries in entries_by_key.items():
        values = _with_one_type([value for _, value in entries])
        name = names[key]
        is_reserved = (scope, name) in _RESERVED_IN_ALL_FORMATS
        if is_reserved or (has_gexf_keywords and _is_misread_in_gexf(name, values, scope)):
            name = _unused_name(name, set(names.values()))
        original_names[name] = names[key]
        for (record, _), value in zip(entries, values, strict=True):
            record[name] = value
    return original_names


def _with_one_type(values: list[Any]) -> list[Any]:
    """Return values of mixed types as floats if all are numbers, and otherwise as text."""
    types = set(map(type, values))
    if len(types) == 1:
        return values
    common_type = str if types & {str, dict} else float
    return list(map(common_type, values))


def _unused_name(name: str, taken_names: set[str]) -> str:
    while name in taken_names:
        name += "_"
    return name


def _is_misread_in_gexf(name: str, values: list[Any], scope: str) -> bool:
    """Tell whether GEXF has its own meaning for an attribute's name, which these values do not fit."""
    are_numbers = type(values[0]) in (int, float)
    if name in ("start", "end"):
        if isinstance(values[0], str):
            return pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce").hasnans
        return not are_numbers
    if name == "viz":
        return not isinstance(values[0], dict)
    if scope == "node":
        return name in _GEXF_NODE_KEYWORDS
    if name == "label":
        return not isinstance(values[0], str)
    if name == "weight":
        return not are_numbers
    return name in _GEXF_EDGE_KEYWORDS


def _convert_viz(viz: Mapping[str, Any]) -> dict[str, Any]:
    """Return Gephi's size, thickness, shape, color and position in plain types, nested as NetworkX wants."""
    try:
        converted: dict[str, Any] = {key: float(viz[key]) for key in ("size", "thickness") if key in viz}
        if "shape" in viz:
            converted["shape"] = _xml_text(viz["shape"])
        if "color" in viz:
            color = viz["color"]
            converted["color"] = {channel: round(color[channel]) for channel in "rgb"}
            converted["color"]["a"] = float(color.get("a", 1))
        if "position" in viz:
            position = viz["position"]
            converted["position"] = {axis: float(position[axis]) for axis in "xy"}
            converted["position"]["z"] = float(position.get("z", 0))
    except (LookupError, TypeError, ValueError, OverflowError):
        raise DataError(
            f"GEXF cannot hold the attribute viz={viz!r}. Give it the form {{'size': 2, 'color': "
            "{'r': 255, 'g': 0, 'b': 0}, 'position': {'x': 0, 'y': 0}}, or another name."
        ) from None
    return converted


def _distinct_names(keys: Iterable[Hashable], plural_noun: str) -> dict[Hashable, str]:
    """Return the text that stands for each key in a file. Two keys with the same text are an error."""
    key_by_name: dict[str, Hashable] = {}
    for key in keys:
        name = _xml_text(key)
        if name in key_by_name:
            raise DataError(
                f"The {plural_noun} {key_by_name[name]!r} and {key!r} would both be {name!r} in a file. "
                "Rename one."
            )
        key_by_name[name] = key
    return {key: name for name, key in key_by_name.items()}


def _xml_text(value: Any) -> str:
    return _ILLEGAL_IN_XML.sub(" ", str(value))
