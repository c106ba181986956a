"""What a new process pays: imports, loading or compiling the kernels, and memory."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import DATA, Row, seconds

MOVIES = Path(__file__).resolve().parents[2] / "data" / "movielens-small"
FIRST_LIST = (
    f"import bipartite_rec as br; br.NBI().fit(br.read_graph({str(DATA / 'ml-100k')!r})).recommend(5)"
)
ALL_LISTS = (
    "import bipartite_rec as br; from benchmarks.harness import peak_megabytes; "
    f"br.NBI().fit(br.Biadjacency.read({str(DATA / 'gowalla' / 'train.npz')!r})).recommend_all(20); "
    "print(peak_megabytes())"
)


def python(*arguments, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, check=True, capture_output=True, text=True
    )


def run():
    yield from first_and_later("import, read, one list", "ml-100k", "-c", FIRST_LIST)
    yield from first_and_later("import, read, all lists", "gowalla", "-c", ALL_LISTS)
    with tempfile.TemporaryDirectory() as folder:
        report = ["report", MOVIES, "--min-rating", "3", "-o", Path(folder, "report.html")]
        yield from first_and_later("bipartite-rec report", "movielens-small", "-m", "bipartite_rec", *report)


def first_and_later(job, data, *arguments):
    with tempfile.TemporaryDirectory() as cache:
        for when, runs in (("the very first time", 1), ("later", 3)):
            printed = []
            time = seconds(
                lambda printed=printed: printed.append(python(*arguments, cache=cache).stdout.strip()),
                5,
                runs,
            )
            yield Row(f"{job}, {when}", data, time, {}, printed[0] and f"peak {printed[0]} MB")
