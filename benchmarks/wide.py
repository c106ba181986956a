"""The public functions through each interface, on two sizes of four shapes that nothing was tuned on.

``python -m benchmarks.wide [WORD ...]`` runs the rows whose name holds every word, worst printed first.
"""

import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from functools import cache, partial
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import bipartite_rec as br
from benchmarks import baselines, by_hand, wide_jobs
from benchmarks.harness import Sampled, peer_matrix, processor, seconds

SIZES = {"usual": 100_000, "large": 1_000_000}  # links
SHAPES = {
    "few users": (300, 10_000),
    "few items": (10_000, 300),
    "hub": (4000, 4000),
    "text ids": (2000, 3000),
}
# One library does the work of these for both sides, and takes minutes at the larger size.
_LIBRARY_JOBS = ("louvain", "write_graph")
# These take so long that the conversion of a graph is lost in their time.
_LONG_JOBS = (*_LIBRARY_JOBS, "GraphFilter", "Forecast", "significance", "consensus", "backbone", "tune")
# A call is repeated until it has run for so many seconds.
_BUDGET = 0.1
COMMANDS = {
    "recommend": ["-n", "20"],
    "project": ["--top-k", "20"],
    "communities": ["--method", "leiden"],
    "evaluate": ["--model", "nbi"],
}


def frame_of(shape, links):
    users, items = (max(round(side * (links / SIZES["usual"]) ** 0.5), 20) for side in SHAPES[shape])
    pairs = br.datasets.planted(users, items, links, communities=5, mixing=0.4, seed=11)[0].matrix.tocoo()
    frame = pd.DataFrame({"user": pairs.row, "item": pairs.col})
    if shape == "hub":
        frame = pd.concat([frame, pd.DataFrame({"user": np.arange(users), "item": items})])
    if shape == "text ids":
        frame = frame.map(lambda number: f"id-{number * 2654435761 % 2**32:08x}")
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def python(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)


def timer(baselines, *arguments):
    """Return a function that gives the seconds of the fastest baseline, and measures them only once."""

    @cache
    def best_seconds():
        sampled = [each if isinstance(each, Sampled) else Sampled(each, 1) for each in baselines]
        return min(scale * seconds(partial(call, *arguments), _BUDGET) for call, scale in sampled)

    return best_seconds


def through_both(B, jobs):
    """Yield the races of jobs that take data, given as our function and the timer of the baselines."""
    G = B.to_graph()
    # From a graph, a baseline must first get its matrix out.
    unpacking = timer([baselines.matrix_of_graph], G, B)
    for job, (ours, theirs) in jobs.items():
        yield job, "Biadjacency", partial(ours, B), theirs
        yield job, "graph", partial(ours, G), lambda theirs=theirs: unpacking() + theirs()


def races(frame, folder):
    """Yield (job, interface, our call, a function that gives the seconds of the fastest baseline)."""
    path = Path(folder, "links.csv")
    out = Path(folder, "out.csv")
    frame.to_csv(path, index=False)
    edge_list = partial(nx.from_pandas_edgelist, source="user", target="item")
    for interface, read, take, theirs in (
        ("Biadjacency", br.Biadjacency.read, br.Biadjacency.from_frame, by_hand.matrix_of),
        ("graph", br.read_graph, br.from_frame, edge_list),
    ):
        yield "read", interface, partial(read, path), timer([lambda take=theirs: take(pd.read_csv(path))])
        yield "from_frame", interface, partial(take, frame), timer([theirs], frame)

    B = br.Biadjacency.from_frame(frame)
    A = peer_matrix(B)
    jobs = {job: (ours, timer(others, A)) for job, (ours, others) in baselines.jobs(B).items()}
    yield from through_both(B, jobs)

    times = 1_600_000_000 + np.random.default_rng(0).integers(360 * wide_jobs.DAY, size=len(frame))
    timed, on_data, on_results = wide_jobs.jobs(frame.assign(time=times), Path(folder))
    yield from through_both(timed, {job: (ours, timer([theirs])) for job, (ours, theirs) in on_data.items()})
    for job, (ours, theirs) in on_results.items():
        yield job, "result", ours, timer([theirs])

    for command, flags in COMMANDS.items():
        ours = partial(python, "bipartite_rec", command, path, "-o", out, *flags)
        yield command, "command line", ours, timer([python], "benchmarks.by_hand", command, path, out)


def is_left_out(job, interface, size):
    return (job in _LIBRARY_JOBS and size == "large") or (job in _LONG_JOBS and interface == "graph")


def main(words):
    br.configure(progress=False)
    warnings.simplefilter("ignore")
    results = defaultdict(dict)
    loaded = set()
    with tempfile.TemporaryDirectory() as folder:
        for (size, links), shape in product(SIZES.items(), SHAPES):
            if (SIZES.keys() - {size}) & set(words):
                continue
            for job, interface, ours, their_seconds in races(frame_of(shape, links), folder):
                name = f"{job} {interface} {size}"
                if not all(word in name for word in words) or is_left_out(job, interface, size):
                    continue
                try:
                    # A first call loads the kernels. NBI takes other ones as the shape and the size change.
                    if job not in loaded or job == "NBI":
                        ours()
                        loaded.add(job)
                    time = seconds(ours, _BUDGET)
                except br.DataError as error:
                    print(name, shape, f"is refused: {error}", file=sys.stderr)
                    continue
                ratio = their_seconds() / time
                results[job, interface, size][shape] = ratio, time
                print(name, shape, f"{ratio:.2f} ({time:.3f} s)", file=sys.stderr)

    print(f"{processor()}\n\nA cell is the ratio, and our milliseconds.\n")
    print(f"| job | through | size | {' | '.join(SHAPES)} |\n|---|---|---|{'--:|' * len(SHAPES)}")
    for row, cells in sorted(results.items(), key=lambda result: min(result[1].values())):
        texts = {shape: f"{ratio:.2f} ({time * 1000:,.1f})" for shape, (ratio, time) in cells.items()}
        print("|", " | ".join([*row, *(texts.get(shape, "refused") for shape in SHAPES)]), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
