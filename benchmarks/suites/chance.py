"""Shuffles and the tests against them, beside R's vegan and bipartite; and what builds on them.

R must be on PATH, with both packages (conda-forge has r-vegan and r-bipartite).
Its times leave out its start.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.io import mmwrite

import bipartite_rec as br
from benchmarks.harness import DATA, THREADS, Row, dataset, seconds
from bipartite_rec.chance.shuffles import trades_to_mix

_R_SAMPLES = 3  # and the data itself: 4 of the 100 searches


def r_seconds(B: br.Biadjacency, weight: str | None, setup: str, job: str) -> float:
    """The time of `job` in R, where the matrix is ``web``."""
    with tempfile.TemporaryDirectory() as folder:
        mmwrite(Path(folder, "web.mtx"), B.weighted(weight))
        script = f'web <- as.matrix(Matrix::readMM("web.mtx")); set.seed(0); {setup}; '
        script += f'cat("", system.time({job})[[3]])'
        done = subprocess.run(
            ["Rscript", "-e", script], cwd=folder, capture_output=True, text=True, check=True
        )
    return float(done.stdout.split()[-1])


def shuffle_row(with_r: bool) -> Row:
    B = br.Biadjacency.from_scipy(dataset("ml-100k").matrix)
    trades = trades_to_mix(len(B.users), B.matrix.nnz)
    setup = 'model <- vegan::nullmodel(web, "curveball")'
    peers = (
        {"R vegan": r_seconds(B, None, setup, f"simulate(model, nsim=1, thin={trades})")} if with_r else {}
    )
    return Row("randomize", "ml-100k", seconds(lambda: br.randomize(B)), peers, f"{trades:,} trades each")


def web_row(with_r: bool) -> Row:
    B, peers = br.Biadjacency.read(DATA / "webs" / "memmott1999.csv", format="incidence"), {}
    if with_r:
        job = f'lapply(c(list(web), nullmodel(web, {_R_SAMPLES}, method="r2dtable")), computeModules)'
        sample = r_seconds(B, "rating", "library(bipartite)", job)
        peers["R bipartite"] = sample * 100 / (1 + _R_SAMPLES) / THREADS
    ours = seconds(lambda: br.significance(B, null="counts", weight="rating"))
    note = f"99 shuffles of the counts; R's time is scaled from {_R_SAMPLES}, and divided by the cores"
    return Row("significance", "memmott1999", ours, peers, note)


def consensus_row(name: str, B: br.Biadjacency) -> Row:
    notes = []
    for find in (br.leiden, br.consensus):
        found = [find(B, seed=seed) for seed in range(3)]
        least = min(br.compare(*pair).ami for pair in combinations(found, 2))
        score = np.mean([groups.modularity for groups in found])
        notes.append(f"{find.__name__}: Q {score:.4f}, least AMI between 3 seeds {least:.2f}")
    return Row("consensus", name, seconds(lambda: br.consensus(B)), {}, "; ".join(notes))


def hierarchy_row(job: str, name: str, levels: int | None) -> Row:
    B, found = dataset(name), []
    time = seconds(lambda: found.append(br.hierarchy(B, levels=levels)))
    counts = ", ".join(str((level.sizes > 1).sum()) for level in found[0])
    return Row(job, name, time, {}, f"communities by level: {counts}")


def run() -> Iterator[Row]:
    if not (with_r := shutil.which("Rscript") is not None):
        print("Rscript is not on PATH, so R's vegan and bipartite are left out.")
    br.hierarchy(br.datasets.southern_women())
    yield shuffle_row(with_r)
    yield web_row(with_r)
    lastfm = br.Biadjacency.read(DATA / "lastfm-2k" / "user_artists.dat")
    for name, B in (("ml-100k", dataset("ml-100k")), ("lastfm-2k", lastfm)):
        note = repr(br.significance(B))[1:-1]
        yield Row("significance", name, seconds(lambda B=B: br.significance(B)), {}, note)
        yield consensus_row(name, B)
    for name in ("ml-100k", "gowalla"):
        yield hierarchy_row("hierarchy, 2 levels", name, 2)
        yield hierarchy_row("hierarchy", name, None)
