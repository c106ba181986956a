"""Reading GraphML and GEXF, as NetworkX, Gephi and igraph write them.

NetworkX parses the file. The conventions of the three programs for sides, ids, labels and default values
are then translated to ours.
"""

import io
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, reading
from bipartite_rec.io.values import Origin, to_ids, to_numbers

# Gephi has spelled the namespace of GEXF in several ways, and what we read is the same in all of them.
_ANY_GEXF_NAMESPACE = rb"""(xmlns(?::\w+)?=["'])https?://(?:www\.)?gexf\.net/+1\.[23](?:draft)?"""
_STANDARD_GEXF_NAMESPACE = rb"\1http://www.gexf.net/1.2draft"


def read_xml(source: Source, options: FileOptions, *, format: str) -> Biadjacency | nx.Graph:
    """Return the file's links; or, if it holds a projection, the graph as it was saved."""
    if format == "graphml":
        with reading(source.name, "GraphML"):
            G = nx.read_graphml(io.BytesIO(source.data))
    else:
        with reading(source.name, "GEXF"):
            G = _parse_gexf(source.data)
    _clean_nodes(G)
    _clean_edges(G, format)
    _clean_graph_attributes(G)
    if is_one_mode(G) and nx.get_node_attributes(G, "bipartite"):
        return G

    origin = Origin(source.name)
    with reading(source.name, "a bipartite graph"):
        for kind in KINDS:
            _assign_ids(G, kind, origin)
        B = Biadjacency.from_graph(G)
    # As with any other format, the nodes are named after their ids, whatever the file calls them.
    users = replace(B.user_side, names=None)
    items = replace(B.item_side, names=None)
    del users.attributes["user_id"]
    del items.attributes["item_id"]
    link_values = _with_rating_and_time(B.link_values, options, origin)
    return replace(B, user_side=users, item_side=items, link_values=link_values)


def _parse_gexf(data: bytes) -> nx.Graph:
    from networkx.readwrite.gexf import GEXFReader

    reader = GEXFReader()
    # NetworkX declares an attribute's type by its first value, so an "integer" may later be something else.
    reader.python_type = reader.python_type | dict.fromkeys(("integer", "int", "long"), _number_or_text)
    return reader(io.BytesIO(re.sub(_ANY_GEXF_NAMESPACE, _STANDARD_GEXF_NAMESPACE, data)))


def _number_or_text(text: str) -> int | float | str:
    if re.fullmatch("0|-?[1-9][0-9]*", text):
        return int(text)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", text):
        return float(text)
    return text


def _clean_nodes(G: nx.Graph) -> None:
    """Fill in default values, mark each node's side, and keep a label as a title if it says anything new."""
    defaults = G.graph.get("node_default", {})
    for node, record in G.nodes(data=True):
        record.update(defaults | record)
        # igraph marks the sides with a Boolean attribute ``type``.
        if "bipartite" not in record and record.get("type") in (False, True):
            record["bipartite"] = int(record.pop("type"))
        label = record.pop("label", None)
        if label not in (None, node, str(record.get("user_id")), str(record.get("item_id"))):
            record.setdefault("title", label)


def _clean_edges(G: nx.Graph, format: str) -> None:
    """Fill in default values, and remove the ids that the file gives its edges."""
    defaults = G.graph.get("edge_default", {})
    records = [record for _, _, record in G.edges(data=True)]
    if format == "gexf" and any("weight" in record for record in records):
        # Gephi leaves out a weight of 1.
        defaults = {"weight": 1.0} | defaults
    for record in records:
        record.update(defaults | record)
        record.pop("id", None)


def _clean_graph_attributes(G: nx.Graph) -> None:
    """Remove what NetworkX's readers add to the graph's attributes."""
    for key in ("node_default", "edge_default", "mode"):
        G.graph.pop(key, None)
    if not G.name:
        G.graph.pop("name", None)


def _assign_ids(G: nx.Graph, kind: str, origin: Origin) -> None:
    """Give each node of one side its ``user_id`` or ``item_id``, unless all have one."""
    id_attribute = f"{kind}_id"
    side_marks = (KINDS.index(kind), str(KINDS.index(kind)))
    records = {node: record for node, record in G.nodes(data=True) if record.get("bipartite") in side_marks}
    if all(id_attribute in record for record in records.values()):
        return

    names = [str(node).removeprefix(f"{kind}:") for node in records]
    # igraph calls its nodes n0, n1, ..., and keeps their ids in the attribute ``name``.
    stated_names = {str(record["name"]) for record in records.values() if record.get("name")}
    if len(stated_names) == len(records) and all(re.fullmatch(r"n\d+", name) for name in names):
        names = [str(record.pop("name")) for record in records.values()]

    for record, node_id in zip(records.values(), to_ids(names, origin).tolist(), strict=True):
        record[id_attribute] = node_id
        if record.get("name"):
            record.setdefault("title", str(record["name"]))


def _with_rating_and_time(
    edge_attributes: dict[str, np.ndarray], options: FileOptions, origin: Origin
) -> dict[str, np.ndarray]:
    """Return the edges' attributes, with "rating" and "time" taken from those that `options` names."""
    link_values = dict(edge_attributes)
    default_names = {"rating": "rating" if "rating" in edge_attributes else "weight", "time": "time"}
    for role, default_name in default_names.items():
        name = options.columns.get(role, default_name)
        if name is False:
            link_values.pop(role, None)
        elif name in edge_attributes:
            link_values[role] = edge_attributes[str(name)]
        elif role in options.columns:
            known_names = ", ".join(map(str, link_values)) or "none"
            raise DataError(f"No edge of {origin.name} has the attribute {name!r}. They have: {known_names}.")
    if "rating" in link_values:
        link_values["rating"] = to_numbers(pd.Series(link_values["rating"]), options.decimal, origin)
    return link_values
