"""GraphML and GEXF, as NetworkX, Gephi and igraph write them."""

import io
import re
from dataclasses import replace

import networkx as nx
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.options import FileOptions
from bipartite_rec.io.source import Source, reading
from bipartite_rec.io.values import Origin, ids_of, to_numbers


def read_xml(source: Source, options: FileOptions, *, format: str) -> Biadjacency | nx.Graph:
    """The file's links; or, for a projection, the graph as it was saved."""
    with reading(source.name, {"graphml": "GraphML", "gexf": "GEXF"}[format]):
        G = nx.read_graphml(io.BytesIO(source.data)) if format == "graphml" else _read_gexf(source.data)
    node_defaults, edge_defaults = G.graph.get("node_default", {}), G.graph.get("edge_default", {})
    for key in ("node_default", "edge_default", "mode", *["name"] * (not G.name)):
        G.graph.pop(key, None)
    for node, record in G.nodes(data=True):
        record.update(node_defaults | record)
        if "bipartite" not in record and record.get("type") in (False, True):
            record["bipartite"] = int(record.pop("type"))  # igraph's mark
        label = record.pop("label", None)
        if label not in (None, node, *(str(record.get(f"{kind}_id")) for kind in KINDS)):
            record.setdefault("title", label)
    edges = [record for *_, record in G.edges(data=True)]
    if format == "gexf" and any("weight" in record for record in edges):
        edge_defaults = {"weight": 1.0} | edge_defaults  # Gephi leaves it out
    for record in edges:
        record.update(edge_defaults | record)
        record.pop("id", None)
    if is_one_mode(G) and nx.get_node_attributes(G, "bipartite"):
        return G
    with reading(source.name, "a bipartite graph"):
        _give_ids(G, Origin(source.name))
        B = Biadjacency.from_graph(G)
    users, items = replace(B.user_side, names=None), replace(B.item_side, names=None)
    del users.attributes["user_id"], items.attributes["item_id"]
    values = dict(B.link_values)
    for role, default in {"rating": "rating" if "rating" in values else "weight", "time": "time"}.items():
        if (name := options.columns.get(role, default)) is False:
            values.pop(role, None)
        elif name in B.link_values:
            values[role] = B.link_values[str(name)]
        elif role in options.columns:
            known = ", ".join(map(str, values)) or "none"
            raise DataError(f"No edge of {source.name} has the attribute {name!r}. They have: {known}.")
    if "rating" in values:
        values["rating"] = to_numbers(pd.Series(values["rating"]), options.decimal, Origin(source.name))
    return replace(B, user_side=users, item_side=items, link_values=values)


def _read_gexf(data: bytes) -> nx.Graph:
    """NetworkX declares an attribute's type by its first value, so a later one may be of another."""
    from networkx.readwrite.gexf import GEXFReader

    def number(text: str) -> int | float | str:
        if re.fullmatch("0|-?[1-9][0-9]*", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) else text

    reader = GEXFReader()
    reader.python_type = reader.python_type | dict.fromkeys(("integer", "int", "long"), number)
    # Gephi has spelled its namespace in several ways, and what we read is the same in all.
    namespace = rb"""(xmlns(?::\w+)?=["'])https?://(?:www\.)?gexf\.net/+1\.[23](?:draft)?"""
    return reader(io.BytesIO(re.sub(namespace, rb"\1http://www.gexf.net/1.2draft", data)))


def _give_ids(G: nx.Graph, origin: Origin) -> None:
    """Give each node its ``user_id`` or ``item_id``. igraph keeps that as ``name``."""
    for side, kind in enumerate(KINDS):
        own = {n: record for n, record in G.nodes(data=True) if record.get("bipartite") in (side, str(side))}
        if all(f"{kind}_id" in record for record in own.values()):
            continue
        names = [str(node).removeprefix(f"{kind}:") for node in own]
        given = {str(record.get("name") or "") for record in own.values()} - {""}
        if len(given) == len(own) and all(re.fullmatch(r"n\d+", name) for name in names):
            names = [str(record.pop("name")) for record in own.values()]
        for record, its_id in zip(own.values(), ids_of(names, origin).tolist(), strict=True):
            record[f"{kind}_id"] = its_id
            if record.get("name"):
                record.setdefault("title", str(record["name"]))
