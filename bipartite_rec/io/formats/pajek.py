"""Reading two-mode Pajek networks, alone or from a project file.

A file is a series of sections, each under a heading that starts with an asterisk. The heading
``*Vertices N M`` says that the nodes are numbered from 1 to N, and that the first M are the users.
A network may have several relations, each under a heading such as ``*Edges :1 "likes"``, or with its number
at the start of each line, as in ``1: 4 7``. Each relation is read as a network by itself.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import Side
from bipartite_rec.io.columns import format_names
from bipartite_rec.io.formats.matrices import matrix_links
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.values import WHITESPACE, Origin, to_ids, to_labels

# The numbers of an edge's two nodes, and its weight.
_Edge = tuple[int, int, float]

_VERTEX_LINE = re.compile(r'(?P<number>\d+)(?:\s+(?:"(?P<quoted_label>[^"]*)"|(?P<label>\S+)))?')
_RELATION_IN_HEADING = re.compile(r':\s*(?P<number>\d+)\s*"?(?P<name>[^"]*)')
_RELATION_IN_LINE = re.compile(r"(?P<number>\d+)\s*:(?P<edge>.*)")
_EDGE_KEYWORDS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
# A project file also holds these objects, which have a ``*Vertices`` section too but are no networks.
_OTHER_OBJECTS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
# A file may declare nodes that it never mentions, but only this many more than it has bytes.
_MAX_UNMENTIONED_NODES = 1_000_000


class _Section(NamedTuple):
    """The first word of a heading in lower case, the rest of the heading, and the lines below it."""

    keyword: str
    arguments: str
    lines: list[str]


def read_pajek(source: Source, options: FileOptions) -> Biadjacency:
    """Read a two-mode network.

    The labels of a side are its ids, unless two are alike. Then its numbers are the ids, and its
    labels are titles.
    """
    sections = _choose_network(source, options)
    with reading(source.name, "Pajek"):
        node_count, user_count = _parse_sizes(sections, source)
        labels = _parse_labels(sections[0].lines)
        edges = [edge for section in sections for edge in _parse_edges(section, user_count, node_count)]
        if not edges:
            raise ValueError("it has no edges")
    matrix = _edge_matrix(edges, user_count, node_count, source.name)

    origin = Origin(source.name)
    user_ids, user_titles = _ids_and_titles(range(1, user_count + 1), labels, origin)
    item_ids, item_titles = _ids_and_titles(range(user_count + 1, node_count + 1), labels, origin)
    B = matrix_links(source, matrix, user_ids, item_ids, options)
    users = _with_titles(B.user_side, user_titles)
    items = _with_titles(B.item_side, item_titles)
    return replace(B, user_side=users, item_side=items)


def _ids_and_titles(
    numbers: range, labels: dict[int, str], origin: Origin
) -> tuple[pd.Index, np.ndarray | None]:
    """Return a side's labels as its ids; or, if two are alike, its numbers, and the labels as titles."""
    ids = to_ids([labels.get(number) or str(number) for number in numbers], origin)
    if ids.is_unique:
        return ids, None
    return to_ids(numbers, origin), to_labels(map(labels.get, numbers), origin)


def _with_titles(side: Side, titles: np.ndarray | None) -> Side:
    """Give a side its titles. A side that has some is numbered, and so is in the order of the file."""
    return side if titles is None else replace(side, attributes={"title": titles})


def _choose_network(source: Source, options: FileOptions) -> list[_Section]:
    """Return the sections of the file's only network, or of the one that ``sheet=`` names."""
    whole_networks = _split_networks(as_utf8(source, options.encoding))
    networks = {}
    for network_name, sections in whole_networks.items():
        relations = _split_relations(sections)
        if len(relations) < 2:
            networks[network_name] = [sections[0], *next(iter(relations.values()), [])]
            continue
        prefix = f"{network_name}: " if len(whole_networks) > 1 else ""
        for relation_name, edge_sections in relations.items():
            networks[prefix + relation_name] = [sections[0], *edge_sections]
    if not networks:
        return []

    candidates = [name for name in networks if options.sheet in (None, name)]
    if len(candidates) != 1:
        names = list(networks)
        noun = "networks" if len(networks) == len(whole_networks) else "relations"
        problem = f"{source.name} has the {noun} {format_names(names)}. Say which to read, such as"
        raise ambiguity_error(problem, sheet=names[0])
    return networks[candidates[0]]


def _split_relations(sections: list[_Section]) -> dict[str, list[_Section]]:
    """Return the sections with the edges of each relation, by its name, or its number if it has none."""
    names: dict[int, str] = {}
    sections_by_number: dict[int, list[_Section]] = {}
    for section in sections:
        if section.keyword not in _EDGE_KEYWORDS:
            continue
        heading = _RELATION_IN_HEADING.match(section.arguments)
        section_number = int(heading["number"]) if heading else 0
        if heading and heading["name"].strip():
            names[section_number] = heading["name"].strip()
        for number, lines in _lines_by_relation(section.lines, section_number).items():
            sections_by_number.setdefault(number, []).append(section._replace(lines=lines))

    relations = {}
    for number, edge_sections in sections_by_number.items():
        name = names.get(number, str(number))
        relations[f"{name}#{number}" if name in relations else name] = edge_sections
    return relations


def _lines_by_relation(lines: list[str], section_number: int) -> dict[int, list[str]]:
    """Group a section's lines by the relation that they start with, or else by that of the section."""
    groups: dict[int, list[str]] = {}
    for line in lines:
        numbered = _RELATION_IN_LINE.match(line) if ":" in line else None
        if numbered:
            groups.setdefault(int(numbered["number"]), []).append(numbered["edge"])
        else:
            groups.setdefault(section_number, []).append(line)
    return groups


def _split_networks(text: bytes) -> dict[str, list[_Section]]:
    """Return each network's sections, which start with ``*Vertices``, by the network's name."""
    networks: dict[str, list[_Section]] = {}
    sections: list[_Section] = []
    # The name is None while the lines belong to an object that is no network.
    network_name: str | None = ""
    for raw_line in text.splitlines():
        line = raw_line.decode().strip(WHITESPACE)
        if not line.startswith("*"):
            if sections and line and not line.startswith("%"):
                sections[-1].lines.append(line)
            continue

        keyword = re.split(r"[\s:]", line, maxsplit=1)[0].lower()
        arguments = line[len(keyword) :].strip()
        if keyword == "*network":
            network_name = arguments
            sections = []
        elif keyword in _OTHER_OBJECTS:
            network_name = None
            sections = []
        elif keyword == "*vertices" and network_name is not None:
            needs_number = not network_name or network_name in networks
            unique_name = f"{network_name}#{len(networks) + 1}" if needs_number else network_name
            sections = []
            networks[unique_name] = sections
        sections.append(_Section(keyword, arguments, []))
    return networks


def _parse_sizes(sections: list[_Section], source: Source) -> tuple[int, int]:
    """Return the number of all nodes, and the number of users."""
    sizes = sections[0].arguments.split() if sections else []
    if len(sizes) < 2:
        raise DataError(
            f"{source.name} is no two-mode Pajek network: "
            "it needs a line '*Vertices N M', where the first M of the N nodes are users."
        )
    node_count = int(sizes[0])
    user_count = int(sizes[1])
    if not 0 < user_count < node_count:
        raise ValueError(f"it has {user_count} users among {node_count} nodes")
    if node_count > len(source.data) + _MAX_UNMENTIONED_NODES:
        raise DataError(f"{node_count:,} nodes are over the limit for so short a file. Correct '*Vertices'.")
    return node_count, user_count


def _parse_labels(vertex_lines: list[str]) -> dict[int, str]:
    """Return the label of each node that has a line, by the node's number. A label may be empty."""
    labels = {}
    for line in vertex_lines:
        vertex = _VERTEX_LINE.match(line)
        if vertex:
            label = vertex["quoted_label"] or vertex["label"] or ""
            labels[int(vertex["number"])] = label.strip()
    return labels


def _parse_edges(section: _Section, user_count: int, node_count: int) -> list[_Edge]:
    """Return the edges that a section holds, if any. Arcs count as edges."""
    rows = [line.split() for line in section.lines]
    edges = []
    if section.keyword in ("*edges", "*arcs"):
        for u, v, *rest in rows:
            # A word after the two nodes is no weight, but starts the drawing options.
            has_weight = rest and not rest[0].isalpha()
            edges.append((int(u), int(v), float(rest[0]) if has_weight else 1.0))
    elif section.keyword in ("*edgeslist", "*arcslist"):
        edges = [(int(u), int(v), 1.0) for u, *neighbors in rows for v in neighbors]
    elif section.keyword == "*matrix":
        cells = [cell for row in rows for cell in row]
        matrix = np.array(cells, float).reshape(user_count, node_count - user_count)
        for user, item in np.argwhere(matrix):
            edges.append((int(user) + 1, int(item) + user_count + 1, matrix[user, item]))
    return edges


def _edge_matrix(edges: list[_Edge], user_count: int, node_count: int, file_name: str) -> sparse.coo_array:
    """Return the matrix of users x items. Each edge must join a user and an item, in either order."""
    for u, v, _ in edges:
        if not 0 < min(u, v) <= user_count < max(u, v) <= node_count:
            raise DataError(
                f"{file_name}: the edge ({u}, {v}) does not join a user (1 to {user_count}) "
                f"and an item ({user_count + 1} to {node_count}). Correct it."
            )
    # Users have the lower numbers, so sorting each pair puts its user first.
    pairs = np.sort([edge[:2] for edge in edges])
    rows = pairs[:, 0] - 1
    columns = pairs[:, 1] - (user_count + 1)
    weights = [weight for _, _, weight in edges]
    return sparse.coo_array((weights, (rows, columns)), shape=(user_count, node_count - user_count))
