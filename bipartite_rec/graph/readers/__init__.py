"""Files to graphs."""

from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from bipartite_rec.files import PathLike
from bipartite_rec.graph.biadjacency import Biadjacency
from bipartite_rec.graph.frames import biadjacency_from_frame


def read_graph(path: PathLike, **options: Any) -> nx.Graph:
    """Read a user-item graph."""
    return read_biadjacency(path, **options).to_graph()


def read_biadjacency(path: PathLike, *, format: str | None = None, **options: Any) -> Biadjacency:
    """`read_graph`, as arrays."""
    path = Path(path)
    if path.is_dir():
        data, movies = ("u.data", "u.item") if (path / "u.data").exists() else ("ratings.csv", "movies.csv")
        return read_biadjacency(path / data, **{"titles": path / movies, **options})
    if format == "adjlist":
        lists = [list(map(int, line.split())) for line in path.read_text().splitlines()]
        frame = pd.DataFrame([(own[0], item) for own in lists for item in own[1:]])
    elif format == "incidence":
        return Biadjacency.from_scipy(table := pd.read_csv(path, index_col=0), table.index, table.columns)
    else:
        frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_csv(path, sep="\t", header=None)
    return biadjacency_from_frame(frame, **options)
