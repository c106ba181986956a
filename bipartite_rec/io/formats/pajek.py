"""Two-mode Pajek networks, alone or in a project file."""

import re

import numpy as np
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.io.columns import listed
from bipartite_rec.io.formats.matrices import matrix_links
from bipartite_rec.io.item_titles import with_titles
from bipartite_rec.io.options import FileOptions, ambiguity_error
from bipartite_rec.io.source import Source, as_utf8, reading
from bipartite_rec.io.values import BLANK, Origin, ids_of

Section = tuple[list[str], list[str]]  # the words of its heading, and its lines
_VERTEX = re.compile(r'(\d+)(?:\s+(?:"([^"]*)"|(\S+)))?')
_NO_NETWORKS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
_MOST_UNMENTIONED = 1_000_000


def read_pajek(source: Source, options: FileOptions) -> Biadjacency:
    """``*Vertices`` gives the number of all nodes, and then of users."""
    sections = _network(source, options)
    sizes = next((heading[1:] for heading, _ in sections if heading[0] == "*vertices"), [])
    if len(sizes) < 2:
        problem = "it needs a line '*Vertices N M', where the first M of the N nodes are users."
        raise DataError(f"{source.name} is no two-mode Pajek network: {problem}")
    with reading(source.name, "Pajek"):
        nodes, users = int(sizes[0]), int(sizes[1])
        if not 0 < users < nodes:
            raise ValueError(f"it has {users} users among {nodes} nodes")
        if nodes > len(source.data) + _MOST_UNMENTIONED:
            raise DataError(f"{nodes:,} nodes are over the limit for so short a file. Correct '*Vertices'.")
        labels: dict[int, str] = {}
        edges: list[tuple[int, int, float]] = []
        for (keyword, *_), lines in sections:
            if keyword == "*vertices":
                labels = {int(v[1]): v[2] or v[3] for v in filter(None, map(_VERTEX.match, lines))}
            edges += _edges(keyword, [line.split() for line in lines], users, nodes)
        if not edges:
            raise ValueError("it has no edges")
    for u, v, _ in edges:
        if not 0 < min(u, v) <= users < max(u, v) <= nodes:
            sides = f"a user (1 to {users}) and an item ({users + 1} to {nodes})"
            raise DataError(f"{source.name}: the edge ({u}, {v}) does not join {sides}. Correct it.")
    ends = np.sort([edge[:2] for edge in edges]) - [1, users + 1]
    matrix = sparse.coo_array(([edge[2] for edge in edges], ends.T), shape=(users, nodes - users))
    # Labels are the ids of a side unless two are alike; then its numbers are, and items keep them as titles.
    numbers = range(1, users + 1), range(users + 1, nodes + 1)
    names = [[(labels.get(n) or "").strip() or str(n) for n in side] for side in numbers]
    ids = [own if len(set(own)) == len(own) else side for own, side in zip(names, numbers, strict=True)]
    user_ids, item_ids = (ids_of(own, Origin(source.name)) for own in ids)
    B = matrix_links(source, matrix, user_ids, item_ids, options)
    return with_titles(B, None if ids[1] is names[1] else dict(zip(ids[1], names[1], strict=True)))


def _network(source: Source, options: FileOptions) -> list[Section]:
    """The sections of the one network to read. A project file also has partitions and vectors."""
    networks: dict[str, list[Section]] = {}
    sections: list[Section] = []
    name: str | None = ""
    for line in (line.decode().strip(BLANK) for line in as_utf8(source, options.encoding).splitlines()):
        if not line.startswith("*"):
            if sections and line and not line.startswith("%"):
                sections[-1][1].append(line)
            continue
        heading = line.lower().split()
        if heading[0] in ("*network", *_NO_NETWORKS):
            name, sections = line[len("*network") :].strip() if heading[0] == "*network" else None, []
        elif heading[0] == "*vertices" and name is not None:
            sections = networks[name if name and name not in networks else f"{name}#{len(networks) + 1}"] = []
        sections.append((heading, []))
    choices = [own for own in networks if options.sheet in (None, own)]
    if networks and len(choices) != 1:
        problem = f"{source.name} has the networks {listed(list(networks))}. Say which to read, such as"
        raise ambiguity_error(problem, sheet=next(iter(networks)))
    return networks[choices[0]] if networks else []


def _edges(keyword: str, rows: list[list[str]], users: int, nodes: int) -> list[tuple[int, int, float]]:
    if keyword in ("*edges", "*arcs"):
        # A word after the two ends starts the drawing options.
        return [(int(u), int(v), float(w[0]) if w and not w[0].isalpha() else 1.0) for u, v, *w in rows]
    if keyword in ("*edgeslist", "*arcslist"):
        return [(int(u), int(v), 1.0) for u, *others in rows for v in others]
    if keyword != "*matrix":
        return []
    matrix = np.array([cell for row in rows for cell in row], float).reshape(users, nodes - users)
    return [(int(u) + 1, int(i) + users + 1, matrix[u, i]) for u, i in np.argwhere(matrix)]
