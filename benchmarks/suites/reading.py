"""Reading a ratings file, beside pandas, SciPy and NetworkX by hand."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy import sparse

import bipartite_rec as br
from benchmarks.harness import Row, compare

ENGINES = ("pyarrow", "c")


def write_ratings(path: Path, rows: int, *, text_ids: bool = False) -> Path:
    """Shuffled ratings with heavy-tailed users and items, in MovieLens's columns."""
    rng = np.random.default_rng(0)
    users = (rows // 100 * rng.random(rows) ** 2).astype(np.int64)
    items = (60_000 * rng.random(rows) ** 3).astype(np.int64)
    columns = {"userId": pa.array(users), "movieId": pa.array(items)}
    if text_ids:
        for name, ids in (("userId", users), ("movieId", items)):
            columns[name] = pa.array([f"{name[0]}{i:08x}" for i in range(ids.max() + 1)]).take(ids)
    columns["rating"] = pa.array(rng.integers(1, 11, rows) / 2)
    columns["timestamp"] = pa.array(rng.integers(800_000_000, 1_700_000_000, rows))
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
    return path


def matrix_by_hand(path: Path, engine: str) -> tuple[sparse.csr_array, np.ndarray]:
    """What we return, without the checks: sorted ids, the latest row of each pair, ratings and times."""
    frame = pd.read_csv(path, engine=engine)
    rows, columns = (pd.factorize(frame[name], sort=True)[0] for name in ("userId", "movieId"))
    pairs = pd.Series(rows * (columns.max() + 1) + columns)
    repeated = pairs[pairs.duplicated(keep=False)]
    in_time = repeated.iloc[frame["timestamp"].to_numpy()[repeated.index].argsort(kind="stable")]
    kept = np.delete(np.arange(len(frame)), in_time.index[in_time.duplicated(keep="last")])
    matrix = sparse.csr_array((kept, (rows[kept], columns[kept])))
    times, matrix.data = (frame[name].to_numpy()[matrix.data] for name in ("timestamp", "rating"))
    return matrix, times


def bare_matrix_by_hand(path: Path, engine: str) -> sparse.csr_array:
    """No checks, no times, unsorted ids, and repeats added up: less than we do."""
    frame = pd.read_csv(path, engine=engine)
    rows, columns = (pd.factorize(frame[name])[0] for name in ("userId", "movieId"))
    return sparse.csr_array((frame["rating"].to_numpy(), (rows, columns)))


def graph_by_hand(path: Path, engine: str) -> nx.Graph:
    """No checks and no sides, and a user and an item of one id are fused: less than we do."""
    return nx.from_pandas_edgelist(pd.read_csv(path, engine=engine), "userId", "movieId", edge_attr=True)


def run() -> Iterator[Row]:
    read, sizes = br.Biadjacency.read, (100_000, 5_000_000)
    jobs = (
        ("Biadjacency.read", read, matrix_by_hand, "factorize, latest rows, SciPy", sizes),
        ("Biadjacency.read, beside less work", read, bare_matrix_by_hand, "factorize, SciPy", sizes),
        ("read_graph", br.read_graph, graph_by_hand, "from_pandas_edgelist", (500_000,)),
    )
    with tempfile.TemporaryDirectory() as folder:
        for job, ours, by_hand, steps, counts in jobs:
            for rows in counts:
                for ids in ("integer", "text"):
                    path = write_ratings(Path(folder, "ratings.csv"), rows, text_ids=ids == "text")
                    peers = {f"read_csv ({e}), {steps}": partial(by_hand, path, e) for e in ENGINES}
                    yield compare(job, f"{rows:,} rows, {ids} ids", partial(ours, path), peers)
