"""The formats of network tools: adjacency lists, KONECT, Pajek, GraphML and GEXF."""

import io
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from bipartite_rec.errors import DataError
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.side import KINDS, Side
from bipartite_rec.io.columns import Options
from bipartite_rec.io.formats.matrices import file_ids, named_matrix, require_size
from bipartite_rec.io.formats.tables import Reading
from bipartite_rec.io.frames import with_titles
from bipartite_rec.io.links import from_rows
from bipartite_rec.io.source import Source, as_utf8, naming, reading
from bipartite_rec.io.values import CellError, Origin, encode_ids, to_numbers

_PAJEK_VERTEX = re.compile(r'\s*(\d+)(?:\s+(?:"([^"]*)"|(\S+)))?')


def read_adjlist(source: Source, how: Reading) -> Biadjacency:
    """Each line is a user and then their items, as in LightGCN's data."""
    from pyarrow import compute

    source, sep = how.text(source)
    lines = [line.strip() for line in source.data.decode().splitlines()]
    text = pa.array([line for line in lines if line and not line.startswith(("#", "%"))], pa.large_string())
    lists = compute.ascii_split_whitespace(text) if sep in (None, " ") else compute.split_pattern(text, sep)
    cells, starts = pd.Series(pd.arrays.ArrowExtensionArray(lists.values)), lists.offsets.to_numpy()
    is_item = np.ones(len(cells), bool)
    is_item[starts[:-1]] = False
    if not is_item.any():
        raise DataError(f"{source.name} lists no items. If spaces do not separate its ids, pass sep=.")
    origin = Origin(source.name, is_file=True)
    try:
        users, user_ids = encode_ids(cells[~is_item], origin)
        items, item_ids = encode_ids(cells[is_item], origin)
    except CellError as error:
        raise DataError(f"{source.name}: {error.problem}") from None
    if users.min() < 0:
        raise DataError(f"{source.name}: the line {text[users.argmin()].as_py()[:40]!r} starts with no user.")
    rows = np.repeat(users, np.diff(starts) - 1)
    return from_rows(Side("user", user_ids), rows[items >= 0], Side("item", item_ids), items[items >= 0], {})


def konect_reading(source: Source, how: Reading) -> Reading:
    """KONECT is a table of user, item, weight and time, under a comment that says if it is bipartite."""
    if kind := re.match(rb"%\s*(a?sym)\b", source.data):
        raise DataError(f"{source.name} is a one-mode network: it is marked {kind[1].decode()!r}, not 'bip'.")
    return replace(how, sep=how.sep or " ")


def read_pajek(source: Source, encoding: str | None) -> Biadjacency:
    """A two-mode network: ``*Vertices`` gives the number of all nodes, and then of users."""
    sections = _pajek_sections(as_utf8(source, encoding))
    sizes = next((heading[1:] for heading, _ in sections if heading[0] == "*vertices"), [])
    if len(sizes) < 2:
        raise DataError(
            f"{source.name} is no two-mode Pajek network: "
            "it needs a line '*Vertices N M', where the first M of the N nodes are users."
        )
    with reading(source.name, "Pajek"):
        nodes, users = int(sizes[0]), int(sizes[1])
        if not 0 < users < nodes:
            raise ValueError(f"it has {users} users among {nodes} nodes")
        require_size(source, nodes)
        labels: dict[int, str] = {}
        edges: list[tuple[int, int, float]] = []
        for (keyword, *_), lines in sections:
            if keyword == "*vertices":
                vertices = filter(None, map(_PAJEK_VERTEX.match, lines))
                labels = {int(vertex[1]): vertex[2] or vertex[3] for vertex in vertices}
            edges += _pajek_edges(keyword, [line.split() for line in lines], users, nodes)
        if not edges:
            raise ValueError("it has no edges")
    for u, v, _ in edges:
        if not 0 < min(u, v) <= users < max(u, v) <= nodes:
            raise DataError(
                f"{source.name}: the edge ({u}, {v}) does not join a user (1 to {users}) "
                f"and an item ({users + 1} to {nodes}). Correct or remove it."
            )
    ends = np.sort([edge[:2] for edge in edges]) - [1, users + 1]
    matrix = sparse.coo_array(([edge[2] for edge in edges], ends.T), shape=(users, nodes - users))
    # Labels are the ids of a side unless two are alike; then its numbers are, and items keep them as titles.
    numbers = range(1, users + 1), range(users + 1, nodes + 1)
    names = [[(labels.get(n) or "").strip() or str(n) for n in side] for side in numbers]
    ids = [
        own if len(set(own)) == len(own) else list(map(str, side))
        for own, side in zip(names, numbers, strict=True)
    ]
    titles = None if ids[1] is names[1] else dict(zip(ids[1], names[1], strict=True))
    return with_titles(named_matrix(source, matrix, *ids), titles)


def _pajek_sections(source: Source) -> list[tuple[list[str], list[str]]]:
    sections: list[tuple[list[str], list[str]]] = []
    for line in map(str.strip, source.data.decode().splitlines()):
        if line.startswith("*"):
            sections.append((line.lower().split(), []))
        elif sections and line and not line.startswith("%"):
            sections[-1][1].append(line)
    return sections


def _pajek_edges(keyword: str, rows: list[list[str]], users: int, nodes: int) -> list[tuple[int, int, float]]:
    if keyword in ("*edges", "*arcs"):
        # A word after the two ends starts the drawing options.
        return [
            (int(u), int(v), float(rest[0]) if rest and not rest[0].isalpha() else 1.0)
            for u, v, *rest in rows
        ]
    if keyword in ("*edgeslist", "*arcslist"):
        return [(int(u), int(v), 1.0) for u, *others in rows for v in others]
    if keyword != "*matrix":
        return []
    matrix = np.array([cell for row in rows for cell in row], float).reshape(users, nodes - users)
    return [(int(u) + 1, int(i) + users + 1, matrix[u, i]) for u, i in np.argwhere(matrix)]


def read_xml(source: Source, format: str) -> nx.Graph:
    """A GraphML or GEXF file as it is, but for what the format itself added."""
    with reading(source.name, {"graphml": "GraphML", "gexf": "GEXF"}[format]):
        G = (nx.read_graphml if format == "graphml" else _read_gexf)(io.BytesIO(source.data))
    defaults = G.graph.get("node_default", {})
    for key in ("node_default", "edge_default", "mode", *["name"] * (not G.name)):
        G.graph.pop(key, None)
    for node, record in G.nodes(data=True):
        record.update(defaults | record)
        if "bipartite" not in record and isinstance(record.get("type"), bool):
            record["bipartite"] = int(record.pop("type"))  # igraph's mark
        label = record.pop("label", None)
        if label not in (None, node, *(str(record.get(f"{kind}_id")) for kind in KINDS)):
            record.setdefault("title", label)
    for *_, record in G.edges(data=True):
        record.pop("id", None)
    return G


def _read_gexf(file: io.BytesIO) -> nx.Graph:
    """NetworkX declares an attribute's type by its first value, so a later one may be of another."""
    from networkx.readwrite.gexf import GEXFReader

    def number(text: str) -> int | float | str:
        if re.fullmatch("0|-?[1-9][0-9]*", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) else text

    reader = GEXFReader()
    reader.python_type = reader.python_type | dict.fromkeys(("integer", "int", "long"), number)
    return reader(file)


def from_xml(source: Source, G: nx.Graph, options: Options) -> Biadjacency:
    """The arrays of a graph from a file. Its nodes get our names, and `options` may name edge attributes."""
    with naming(source):
        for side, kind in enumerate(KINDS):
            own = {n: r for n, r in G.nodes(data=True) if r.get("bipartite") in (side, str(side))}
            if own and not all(f"{kind}_id" in record for record in own.values()):
                ids = file_ids([node.removeprefix(f"{kind}:") for node in own])
                for record, its_id in zip(own.values(), ids.tolist(), strict=True):
                    record[f"{kind}_id"] = its_id
        B = Biadjacency.from_graph(G)
        values = dict(B.link_values)
        usual = {"rating": "rating" if "rating" in values else "weight", "time": "time"}
        for role, default in usual.items():
            name = options.given.get(role, default)
            if name is False:
                values.pop(role, None)
            elif name in values:
                values[role] = B.link_values[str(name)]
            elif role in options.given:
                raise DataError(
                    f"No edge has the attribute {name!r}. They have: {', '.join(values) or 'none'}."
                )
        if "rating" in values:
            try:
                values["rating"] = to_numbers(
                    pd.Series(values["rating"]), options.decimal, Origin(source.name)
                )
            except CellError as error:
                raise DataError(f"The rating {error.problem}") from None
    sides = (
        replace(
            side, names=None, attributes={k: v for k, v in side.attributes.items() if k != f"{side.kind}_id"}
        )
        for side in (B.user_side, B.item_side)
    )
    return Biadjacency(B.matrix, next(sides), next(sides), values, B.disliked, B.graph_attributes)
