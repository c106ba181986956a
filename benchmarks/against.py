"""This checkout beside an earlier commit: ``python -m benchmarks.against COMMIT [WORD ...]``.

Each job runs in a process of its own for either version, one straight after the other. Words pick rows.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scipy import sparse

from benchmarks.harness import HEADER, LISTED, Row, dataset, processor, seconds

ROOT = Path(__file__).resolve().parents[1]
TIMER = """
import sys, time, bipartite_rec as br
br.configure(progress=False)
B, times = br.Biadjacency.read(sys.argv[1]), []
while len(times) < 2 or (sum(times) < 2 and len(times) < 30):
    start = time.perf_counter()
    {}
    times.append(time.perf_counter() - start)
    if times[0] > 20:
        break
print(min(times))
"""
DENSE_AND_SPARSE = ("ml-1m", "gowalla")
JOBS = {
    "NBI": ("br.NBI().fit(B).recommend_all(20)", LISTED),
    "CF": ("br.CF().fit(B).recommend_all(20)", DENSE_AND_SPARSE),
    "RACD": ("br.RACD().fit(B).recommend_all(20)", DENSE_AND_SPARSE),
    "evaluate": ("br.evaluate(br.NBI(), *br.split(B))", (*DENSE_AND_SPARSE, "yelp2018")),
    "projection, top 20": ("br.projection_matrix(B, top_k=20)", DENSE_AND_SPARSE),
    "projection, full": ("br.projection_matrix(B)", DENSE_AND_SPARSE),
    "bsscd": ("br.bsscd(B)", DENSE_AND_SPARSE),
    "leiden": ("br.leiden(B)", DENSE_AND_SPARSE),
    "backbone": ("br.backbone(B)", ("ml-100k",)),
    "GraphFilter": ("br.GraphFilter().fit(B).recommend_all(20)", ("ml-100k", "lastfm-2k", "gowalla")),
}


def python(tree, cache, *arguments):
    environment = os.environ | {"PYTHONPATH": str(tree), "NUMBA_CACHE_DIR": str(cache)}
    options = {"cwd": tree, "env": environment, "check": True, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *arguments], **options).stdout


def rows(commit, folder, words):
    earlier = folder / "earlier"
    earlier.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "bipartite_rec", "pyproject.toml"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)

    def both(job, data, time):
        if all(word in f"{job} {data}" for word in words):
            yield Row(job, data, time(ROOT), {commit: time(earlier)})

    def command(tree, cache, *arguments, most=1):
        return seconds(lambda: python(tree, folder / cache, "-m", "bipartite_rec", *arguments), 10, most)

    for job, (call, names) in JOBS.items():
        for name in names:
            sparse.save_npz(folder / "links.npz", dataset(name).matrix, compressed=False)
            timer = "-c", TIMER.format(call), folder / "links.npz"
            yield from both(
                job, name, lambda tree, timer=timer: float(python(tree, folder / "cache", *timer))
            )
    report = "report", ROOT / "data" / "movielens-small", "--min-rating", "3", "-o", folder / "report.html"
    for job in ("the very first report", "a later report"):
        yield from both(job, "movielens-small", lambda tree: command(tree, "report", *report))
    (folder / "small.csv").write_text("user,item\n1,1\n1,2\n2,1\n2,3\n3,2\n")
    small = "recommend", folder / "small.csv"
    yield from both("a later recommend", "five links", lambda tree: command(tree, "cache", *small, most=8))


if __name__ == "__main__":
    print(f"{processor()}\n\n{HEADER}")
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows(sys.argv[1], Path(scratch), sys.argv[2:]):
            print(row, flush=True)
