"""What every benchmark shares: the data sets, the stopwatch and the table of ratios.

A suite is a module with ``run()``, which yields a `Row` for each comparison.
"""

import gc
import os
import platform
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

import bipartite_rec as br
from bipartite_rec.settings import settings

DATA = Path(os.environ.get("BIPARTITE_REC_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
THREADS = settings.threads
STANDARD = ("ml-100k", "ml-1m", "gowalla", "yelp2018")
LISTED = (*STANDARD, "lastfm-2k", "amazon-beauty", "very sparse")

Call = Callable[[], object]


@dataclass
class Row:
    job: str
    data: str
    ours: float
    peers: dict[str, float]
    note: str = ""

    @property
    def ratio(self) -> float:
        """How many times faster we are than the fastest peer."""
        return min(self.peers.values(), default=np.nan) / self.ours

    def __str__(self) -> str:
        peers = "; ".join(
            f"{name} {time:.3g}" for name, time in sorted(self.peers.items(), key=lambda p: p[1])
        )
        ratio = f"{self.ratio:.2f}" if self.peers else ""
        return f"| {self.job} | {self.data} | {self.ours:.3g} | {ratio} | {peers} | {self.note} |"


class Sampled(NamedTuple):
    """A peer's call that does one part in `scale` of its job, because the whole would take minutes."""

    call: Callable[..., object]
    scale: float


HEADER = "| job | data | ours (s) | ratio | peers, fastest first (s) | note |\n|---|---|--:|--:|---|---|"


def seconds(call: Call, budget: float = 1.5, most: int = 30) -> float:
    """The best of as many runs as fit in `budget` seconds. Warm up anything slower than that first."""
    times: list[float] = []
    gc.collect()
    while sum(times) < budget and len(times) < most:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


def peak_megabytes() -> int:
    """The most memory that this process has held. Linux only: getrusage would count the parent's too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1000


def processor() -> str:
    """Its name and caches, where Linux tells them."""
    told = subprocess.getoutput("lscpu").splitlines()
    wanted = [" ".join(line.split()) for line in told if line.strip().startswith(("Model name", "L2", "L3"))]
    return "; ".join([*(wanted or [platform.processor()]), f"{THREADS} threads"])


def compare(job: str, data: str, ours: Call, peers: Mapping[str, Call], note: str = "") -> Row:
    """Time our call beside each peer's."""
    return Row(job, data, seconds(ours), {name: seconds(call) for name, call in peers.items()}, note)


@cache
def standard_split(name: str) -> tuple[br.Biadjacency, br.Biadjacency]:
    """The training and test links that a data set comes with."""
    folder = DATA / name
    if name == "ml-100k":
        train, test = (br.Biadjacency.read(folder / f"u1.{p}", min_rating=3) for p in ("base", "test"))
    elif name == "ml-1m":
        train, test = (br.Biadjacency.read(folder / f"{p}.txt", format="adjlist") for p in ("train", "test"))
    else:
        train, test = (
            br.Biadjacency.from_scipy(sparse.load_npz(folder / f"{p}.npz")) for p in ("train", "test")
        )
    return train, test


@cache
def dataset(name: str) -> br.Biadjacency:
    """What speed is measured on: ML-100K's ratings of 3 and up, all of ML-1M, else the training set."""
    if name == "ml-100k":
        return br.Biadjacency.read(DATA / name, min_rating=3)
    if name == "lastfm-2k":
        return br.Biadjacency.read(DATA / name / "user_artists.dat")
    if name == "amazon-beauty":
        return br.Biadjacency.read(DATA / "amazon-sequences" / "Beauty.txt", format="adjlist")
    if name == "very sparse":
        return br.datasets.planted(200_000, 50_000, 1_000_000)[0]
    if name == "ml-1m":
        pairs = [(B, B.matrix.tocoo()) for B in standard_split(name)]
        frames = [
            pd.DataFrame({"user": B.users[links.row], "item": B.items[links.col]}) for B, links in pairs
        ]
        return br.Biadjacency.from_frame(pd.concat(frames))
    return standard_split(name)[0]


def peer_matrix(B: br.Biadjacency, dtype: type = np.float32) -> sparse.csr_matrix:
    """The links in the form that the peers are fastest on."""
    A = B.matrix
    return sparse.csr_matrix(
        (A.data.astype(dtype), A.indices.astype(np.int32), A.indptr.astype(np.int32)), A.shape
    )
