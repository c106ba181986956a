"""Reading and writing GEXF through NetworkX, with the parts of the format that NetworkX lacks.

Those are timestamps, dates, colors in hexadecimal, some types of attributes, and the attributes of the graph
itself, which are kept as JSON in the file's description.
"""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import networkx as nx
from networkx.readwrite.gexf import GEXFReader, GEXFWriter

# Gephi has spelled the namespace of GEXF in several ways, and what we read is the same in all of them.
_ANY_NAMESPACE = rb"""(xmlns(?::\w+)?=["'])https?://(?:www\.)?gexf\.net/+1\.[123](?:draft)?"""
_STANDARD_NAMESPACE = "http://www.gexf.net/1.2draft"
_NAMESPACES = {"": _STANDARD_NAMESPACE, "viz": f"{_STANDARD_NAMESPACE}/viz"}
_NUMBER_TYPES = ("integer", "int", "long", "short", "byte", "biginteger", "bigdecimal")
# The description of a file that holds the graph's attributes is a JSON object with this key.
_GRAPH_ATTRIBUTES = "graph_attributes"
_MAX_CHANNEL = 255


def write_gexf(G: nx.Graph, path: Path) -> None:
    """Write a graph whose attributes all have plain types."""
    writer = GEXFWriter(G)
    if G.graph:
        description = ElementTree.SubElement(writer.xml.find("meta"), "description")
        description.text = json.dumps({_GRAPH_ATTRIBUTES: G.graph})
    with path.open("wb") as file:
        writer.write(file)


def parse_gexf(data: bytes) -> nx.Graph:
    """Return the graph in a GEXF file of any version."""
    root = ElementTree.fromstring(re.sub(_ANY_NAMESPACE, rb"\1" + _STANDARD_NAMESPACE.encode(), data))
    graph = root.find("graph", _NAMESPACES)
    if graph is None:
        raise ValueError("it has no <graph> element")
    for color in graph.iterfind(".//viz:color[@hex]", _NAMESPACES):
        _spell_out_color(color)

    reader = _Reader()
    # NetworkX declares an attribute's type by its first value, so an "integer" may later be something else.
    number_parsers = dict.fromkeys(_NUMBER_TYPES, _number_or_text)
    reader.python_type = defaultdict(lambda: str, reader.python_type | number_parsers)
    # Whatever the file's format of time is, its numbers are read as numbers and its dates as text.
    graph.set("timeformat", "long")
    G = reader.make_graph(graph)
    del G.graph["mode"]
    G.graph.update(_graph_attributes(root.findtext("meta/description", "", _NAMESPACES)))
    return G


class _Reader(GEXFReader):
    """NetworkX's reader, which also reads an edge's timestamps."""

    def add_edge(self, G: nx.Graph, edge_element: ElementTree.Element, edge_attr: dict[str, Any]) -> None:
        # NetworkX refuses an edge whose direction is not that of the graph, though GEXF allows it.
        if edge_element.get("type") != "mutual":
            edge_element.attrib.pop("type", None)
        super().add_edge(G, edge_element, edge_attr)

    def decode_attr_elements(self, gexf_keys: dict[str, Any], obj_xml: ElementTree.Element) -> dict[str, Any]:
        record = super().decode_attr_elements(gexf_keys, obj_xml)
        for name, value in record.items():
            # An attribute that may change with time is a list of values with their periods.
            if isinstance(value, list) and len(value) == 1 and value[0][1:] == (None, None):
                record[name] = value[0][0]
        timestamps = _timestamps(obj_xml) if obj_xml.tag.endswith("}edge") else []
        if timestamps:
            # GEXF writes dates as in ISO 8601, so even as text the largest is the latest.
            record.setdefault("time", max(map(_number_or_text, timestamps)))
        if len(timestamps) > 1:
            record.setdefault("timestamps", "|".join(timestamps))
        return record

    def add_spells(self, data: dict[str, Any], node_or_edge_xml: ElementTree.Element) -> dict[str, Any]:
        data = super().add_spells(data, node_or_edge_xml)
        # A spell that is a timestamp has no start and no end.
        if set(data.get("spells", ())) == {(None, None)}:
            del data["spells"]
        return data


def _timestamps(edge: ElementTree.Element) -> list[Any]:
    """Return an edge's ``timestamp``, those of its spells, and those in a list like "<[2019, 2020]>"."""
    timestamps = [edge.get("timestamp")]
    timestamps += [spell.get("timestamp") for spell in edge.iter(f"{{{_STANDARD_NAMESPACE}}}spell")]
    timestamps += edge.get("timestamps", "").strip("<[]> ").split(",")
    return [timestamp.strip() for timestamp in timestamps if timestamp]


def _number_or_text(text: str | None) -> Any:
    if text is None:
        return None
    if re.fullmatch("0|-?[1-9][0-9]*", text):
        return int(text)
    if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+][0-9]+)", text):
        return float(text)
    return text


def _spell_out_color(color: ElementTree.Element) -> None:
    """Give a color such as hex="#FF7700" its channels r, g and b, and a if it has a fourth."""
    digits = color.attrib["hex"].removeprefix("#")
    if len(digits) == 3:
        digits = "".join(digit * 2 for digit in digits)
    channels = bytes.fromhex(digits)
    for name, value in zip("rgb", channels, strict=False):
        color.set(name, str(value))
    if len(channels) > 3:
        color.set("a", str(channels[3] / _MAX_CHANNEL))


def _graph_attributes(description: str) -> dict[str, Any]:
    """Return the graph's attributes from a file's description. Other programs write prose there."""
    if not description.lstrip().startswith(f'{{"{_GRAPH_ATTRIBUTES}":'):
        return {}
    return json.loads(description)[_GRAPH_ATTRIBUTES]
