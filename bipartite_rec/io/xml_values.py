"""Converting values and graphs to what files based on XML can hold: Excel sheets, GraphML and GEXF.

NetworkX's writers fail on None, lists, NumPy's scalars and control characters, and give each attribute one
type. GEXF also has its own meaning for some attribute names. A graph is adapted to all this beforehand.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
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
_GEXF_NODE_KEYWORDS = ("id", "pid", "parents", "slices", "spells")
_GEXF_EDGE_KEYWORDS = ("type", "spells")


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

    for node, record in G.nodes(data=True):
        record["label"] = _node_label(node, record)
    G.graph = {
        key: str(value) if key in ("id", "name") else value
        for key, value in G.graph.items()
        if key not in ("node_default", "edge_default")
    }
    attribute_names = _convert_attributes([G.graph], "graph", format)
    attribute_names += _convert_attributes([record for _, record in G.nodes(data=True)], "node", format)
    attribute_names += _convert_attributes([record for _, _, record in G.edges(data=True)], "edge", format)
    return G, attribute_names


def _node_label(node: Hashable, record: Record) -> str:
    for key in _LABEL_SOURCES:
        label = to_xml_value(record.get(key))
        if label is not None:
            return str(label)
    return str(node)


def _convert_attributes(records: list[Record], scope: str, format: str) -> list[str]:
    """Rewrite `records` so that each attribute has a legal name and one type, and return those names.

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
    for key, entries in entries_by_key.items():
        values = _with_one_type([value for _, value in entries])
        if has_gexf_keywords and _is_misread_in_gexf(names[key], values, scope):
            names[key] = _unused_name(names[key], set(names.values()))
        name = names[key]
        for (record, _), value in zip(entries, values, strict=True):
            record[name] = value
    return list(names.values())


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
    if name == "id":
        return len(set(values)) < len(values)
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
