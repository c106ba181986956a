"""Time and peak memory at 25 million links, on a very sparse graph, and at a tenth of each.

``python -m benchmarks.scale`` runs every job in a process of its own, so that each peak is that job's.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy import sparse

import bipartite_rec as br
from benchmarks.harness import THREADS, peak_megabytes, peer_matrix, seconds

SHAPES = {
    "2.5M": (16_200, 59_000, 2_500_000),
    "25M": (162_000, 59_000, 25_000_000),
    "sparse 1M": (200_000, 50_000, 1_000_000),
    "sparse 10M": (2_000_000, 500_000, 10_000_000),
}
JOBS = {
    "read": None,
    "NBI, top 20 of all users": lambda B: br.NBI().fit(B).recommend_all(20),
    "item projection, top 20": lambda B: br.projection_matrix(B, top_k=20),
    "bsscd": br.bsscd,
    "leiden": br.leiden,
    "split and evaluate NBI": lambda B: br.evaluate(br.NBI(), *br.split(B)),
}
_SAMPLED_USERS = 512


def measure(job, folder):
    """Run in the child: print the job's seconds and the process's peak."""
    br.configure(progress=False)
    call = JOBS[job] or (lambda _: br.Biadjacency.read(Path(folder, "ratings.csv")))
    B = JOBS[job] and br.Biadjacency.from_scipy(sparse.load_npz(Path(folder, "links.npz")))
    start = time.perf_counter()
    call(B)
    print(f"{time.perf_counter() - start:.1f} s, {peak_megabytes() / 1000:.1f} GB")


def write(B, folder):
    sparse.save_npz(Path(folder, "links.npz"), B.matrix.astype(bool), compressed=False)
    links, rng = B.matrix.tocoo(), np.random.default_rng(0)
    columns = {"userId": links.row, "movieId": links.col, "rating": rng.integers(1, 11, links.nnz) / 2}
    table = pa.table(columns | {"timestamp": rng.integers(8 * 10**8, 17 * 10**8, links.nnz)})
    csv.write_csv(table, Path(folder, "ratings.csv"))


def peer_seconds(B):
    """Exact NBI by each peer, from its time on a sample of users wherever it cannot finish."""
    import similaripy

    from benchmarks import peers  # not in the children, whose memory is measured

    A = peer_matrix(B)
    if B.matrix.nnz < 10 * len(B.users):
        return {"similaripy, all users": seconds(lambda: peers.similaripy_nbi(A, 20))}
    # The item matrix takes 14 GB dense and more sparse, so the peers go by way of the users.
    left, right = peers.nbi_factors(A)
    sample = A[np.random.default_rng(0).choice(A.shape[0], _SAMPLED_USERS, replace=False)]
    onto_items = right.T.tocsr()

    def by_scipy(rows):
        return peers.top_of_dense(
            (onto_items @ (sample[rows] @ left).T.toarray(order="C")).T, sample[rows], 20
        )

    def by_similaripy():
        on_users = peers.sp_matmul(sample, left, n_threads=THREADS)
        return similaripy.dot_product(on_users, right, k=20, filter_cols=sample, verbose=False)

    scale = A.shape[0] / _SAMPLED_USERS
    return {
        f"SciPy, from {_SAMPLED_USERS} users": scale
        * seconds(lambda: peers.in_threads(by_scipy, _SAMPLED_USERS, 64)),
        f"similaripy, from {_SAMPLED_USERS} users": scale * seconds(by_similaripy),
        "dense BLAS, from 2,048 items": blas_seconds(A),
    }


def blas_seconds(A):
    """The two dense products alone, scaled up from one tile, as if memory were no object."""
    users, items = A.shape
    tile = A[:4096, :2048].toarray()
    square = np.ones((2048, 2048), np.float32)
    # Half as much again for the symmetric product that makes the item matrix.
    return 1.5 * seconds(lambda: tile @ square) * (users / 4096) * (items / 2048) ** 2


def main():
    table = {}
    for name, shape in SHAPES.items():
        B = br.datasets.planted(*shape)[0]
        with tempfile.TemporaryDirectory() as folder:
            write(B, folder)
            child = [sys.executable, "-m", "benchmarks.scale", folder]
            table[name] = {job: subprocess.check_output([*child, job], text=True).strip() for job in JOBS}
        print(name, table[name], flush=True)
        if name in ("25M", "sparse 10M"):
            print(
                name,
                "NBI by the peers:",
                {peer: f"{s:.0f} s" for peer, s in peer_seconds(B).items()},
                flush=True,
            )
    print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    measure(sys.argv[2], sys.argv[1]) if sys.argv[1:] else main()
