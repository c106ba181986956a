"""Reading two-mode Pajek networks, alone or from a project file.

A file is a series of sections, each under a heading that starts with an asterisk. The heading
``*Vertices N M`` says that the nodes are numbered from 1 to N, and that the first M are the users.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.io.columns import format_names
from bipartite_rec.io.formats.matrices import matrix_links
from bipartite_rec.io.item_titles import with_titles
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.values import WHITESPACE, Origin, to_ids

# The numbers of an edge's two nodes, and its weight.
_Edge = tuple[int, int, float]

_VERTEX_LINE = re.compile(r'(?P<number>\d+)(?:\s+(?:"(?P<quoted_label>[^"]*)"|(?P<label>\S+)))?')
# A project file also holds these objects, which have a ``*Vertices`` section too but are no networks.
_OTHER_OBJECTS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
# A file may declare nodes that it never mentions, but only this many more than it has bytes.
_MAX_UNMENTIONED_NODES = 1_000_000


class _Section(NamedTuple):
    """The first word of a heading in lower case, the heading's other words, and the lines below it."""

    keyword: str
    arguments: list[str]
    lines: list[str]


def read_pajek(source: Source, options: FileOptions) -> Biadjacency:
    """Read a two-mode network.

    The labels of a side are its ids, unless two are alike. Then its numbers are the ids, and items keep
    their labels as titles.
    """
    sections = _choose_network(source, options)
    with reading(source.name, "Pajek"):
        node_count, user_count = _parse_sizes(sections, source)
        labels = _parse_labels(sections[0].lines)
        edges = [edge for section in sections for edge in _parse_edges(section, user_count, node_count)]
        if not edges:
            raise ValueError("it has no edges")
    matrix = _edge_matrix(edges, user_count, node_count, source.name)

    user_numbers = range(1, user_count + 1)
    item_numbers = range(user_count + 1, node_count + 1)
    user_labels = [labels.get(number) or str(number) for number in user_numbers]
    item_labels = [labels.get(number) or str(number) for number in item_numbers]
    origin = Origin(source.name)
    user_ids = to_ids(user_labels if _are_distinct(user_labels) else user_numbers, origin)
    if _are_distinct(item_labels):
        return matrix_links(source, matrix, user_ids, to_ids(item_labels, origin), options)
    B = matrix_links(source, matrix, user_ids, to_ids(item_numbers, origin), options)
    return with_titles(B, dict(zip(item_numbers, item_labels, strict=True)))


def _are_distinct(labels: list[str]) -> bool:
    return len(set(labels)) == len(labels)


def _choose_network(source: Source, options: FileOptions) -> list[_Section]:
    """Return the sections of the file's only network, or of the one that ``sheet=`` names."""
    networks = _split_networks(as_utf8(source, options.encoding))
    if not networks:
        return []
    candidates = [name for name in networks if options.sheet in (None, name)]
    if len(candidates) != 1:
        names = list(networks)
        problem = f"{source.name} has the networks {format_names(names)}. Say which to read, such as"
        raise ambiguity_error(problem, sheet=names[0])
    return networks[candidates[0]]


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

        keyword, *arguments = line.lower().split()
        if keyword == "*network":
            network_name = line[len(keyword) :].strip()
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
    sizes = sections[0].arguments if sections else []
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
