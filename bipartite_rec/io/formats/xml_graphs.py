"""Reading GraphML, GEXF and GML, as NetworkX, Gephi and igraph write them.

NetworkX parses the file. The conventions of the three programs for sides, ids, labels and default values
are then translated to ours.
"""

import io
import re
from collections.abc import Collection, Hashable
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency, link_attribute
from bipartite_rec.graph.from_networkx import is_one_mode
from bipartite_rec.graph.rules import without_rules
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.gexf import parse_gexf
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.times import to_seconds
from bipartite_rec.io.values import Origin, to_ids, to_numbers
from bipartite_rec.io.xml_values import restore_attributes

_FORMAT_NAMES = {"graphml": "GraphML", "gexf": "GEXF", "gml": "GML"}


def read_graph_file(source: Source, options: FileOptions, *, format: str) -> Biadjacency | nx.Graph:
    """Return the file's links; or, if it holds a projection, the graph as it was saved."""
    with reading(source.name, _FORMAT_NAMES[format]):
        if format == "graphml":
            G = nx.read_graphml(io.BytesIO(source.data))
        elif format == "gexf":
            G = parse_gexf(source.data)
        else:
            G = _parse_gml(as_utf8(source, options.encoding).decode())
        _clean_edges(G, format)
        _clean_nodes(G)
        _clean_graph_attributes(G)
    if is_one_mode(G) and nx.get_node_attributes(G, "bipartite"):
        return G

    origin = Origin(source.name)
    _assign_times(G, options, origin)
    with reading(source.name, "a bipartite graph"):
        for kind in KINDS:
            _assign_ids(G, kind, origin)
        B = Biadjacency.from_graph(G)
    # As with any other format, the nodes are named after their ids, whatever the file calls them.
    users = replace(B.user_side, names=None)
    items = replace(B.item_side, names=None)
    del users.attributes["user_id"]
    del items.attributes["item_id"]
    names_the_ratings = isinstance(options.rating, str) and link_attribute(B, options.rating) == "rating"
    if names_the_ratings and "rating" in B.link_values:
        options = replace(options, rating=None)
    link_values = _with_rating(B.link_values, options, origin)
    if options.rating is not None or options.time not in (None, "time"):
        # The remembered rows hold the file's own ratings and times, and not those that were asked for.
        B = replace(B, occurrences=None)
    if options.rating is not None:
        B = replace(B, graph_attributes=without_rules(B.graph_attributes))
    return replace(B, user_side=users, item_side=items, link_values=link_values)


def _parse_gml(text: str) -> nx.Graph:
    """Parse GML. Its numbered nodes take their labels, or igraph's names, if those are distinct."""
    # NetworkX refuses parallel edges unless the file announces them, which igraph's files do not.
    G = nx.parse_gml(re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1), label=None)
    simple = nx.DiGraph(G) if G.is_directed() else nx.Graph(G)
    if simple.number_of_edges() == G.number_of_edges():
        G = simple
    for key in ("label", "name"):
        names = {node: str(name) for node, name in nx.get_node_attributes(G, key).items()}
        if len(set(names.values())) == len(G):
            for record in G.nodes.values():
                del record[key]
            return nx.relabel_nodes(G, names)
    return G


def _clean_nodes(G: nx.Graph) -> None:
    """Fill in default values, mark each node's side, and keep a label as a title if it says anything new."""
    defaults = G.graph.get("node_default", {})
    labels = {}
    for node, record in G.nodes(data=True):
        record.update(defaults | record)
        labels[node] = record.pop("label", None)
    restore_attributes(G)

    for node, record in G.nodes(data=True):
        # igraph marks the sides with a Boolean attribute ``type``.
        if "bipartite" not in record and record.get("type") in (False, True):
            record["bipartite"] = int(record.pop("type"))
        known_texts = [str(record.get(key)) for key in ("user_id", "item_id", "label")]
        if labels[node] not in (None, node, *known_texts):
            record.setdefault("title", labels[node])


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
    for key in ("node_default", "edge_default"):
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


def _assign_times(G: nx.Graph, options: FileOptions, origin: Origin) -> None:
    """Give the edges their ``time`` in seconds, before parallel edges are merged by it."""
    records = [record for _, _, record in G.edges(data=True)]
    if options.time is False:
        return
    was_made_here = _has_our_ids(G)
    names = dict.fromkeys(name for record in records for name in record)
    if options.time is not None:
        name = options.time
        _require_edge_attribute(name, names, origin)
    else:
        name = "time" if "time" in names or was_made_here else "timestamp"

    timed_records = [record for record in records if name in record]
    times = pd.Series([record[name] for record in timed_records], name=name)
    # The times of a graph that was made here are seconds or steps already, even if they look like years.
    are_converted = was_made_here and name == "time" and times.dtype.kind in "iuf"
    if times.empty or are_converted:
        return
    times.index += 1
    for record, seconds in zip(timed_records, to_seconds(times, options, origin).tolist(), strict=True):
        record["time"] = int(seconds) if seconds % 1 == 0 else seconds


def _has_our_ids(G: nx.Graph) -> bool:
    return all("user_id" in record or "item_id" in record for record in G.nodes.values())


def _with_rating(
    edge_attributes: dict[str, np.ndarray], options: FileOptions, origin: Origin
) -> dict[str, np.ndarray]:
    """Return the edges' attributes with the "rating" that `options` names, and without what it turns off."""
    link_values = {
        name: values for name, values in edge_attributes.items() if options.columns.get(name) is not False
    }
    if options.rating is False:
        return link_values
    if options.rating is not None:
        _require_edge_attribute(options.rating, edge_attributes, origin)
    name = str(options.rating or ("rating" if "rating" in edge_attributes else "weight"))
    if name in edge_attributes:
        ratings = pd.Series(edge_attributes[name])
        if ratings.dtype == object and list in map(type, ratings):
            problem = f"An edge of {origin.name} has several values of {name!r}. To do without them, pass"
            raise ambiguity_error(problem, rating=False)
        link_values["rating"] = to_numbers(ratings, options.decimal, origin, "rating")
    return link_values


def _require_edge_attribute(name: Hashable, names: Collection[str], origin: Origin) -> None:
    if name not in names:
        known_names = ", ".join(map(str, names)) or "none"
        raise DataError(f"No edge of {origin.name} has the attribute {name!r}. They have: {known_names}.")
