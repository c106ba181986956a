"""The public functions through each interface, on two sizes of four shapes that nothing was tuned on.

``python -m benchmarks.wide [WORD ...]`` runs the rows whose name holds every word, worst printed first.
"""

import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import bipartite_rec as br
from benchmarks import baselines, by_hand, wide_jobs
from benchmarks.harness import peer_matrix, processor, seconds

SIZES = {"usual": 100_000, "large": 1_000_000}  # links
SHAPES = {
    "few users": (300, 10_000),
    "few items": (10_000, 300),
    "hub": (4000, 4000),
    "text ids": (2000, 3000),
}
# At the larger size these, or their baselines, take minutes; and a graph's conversion is lost in their time.
_LONG = ("GraphFilter", "Forecast", "louvain", "significance", "consensus", "backbone", "write_graph", "tune")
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


def races(frame, folder):
    """Yield (job, interface, our call, the baselines' calls)."""
    path, out = Path(folder, "links.csv"), Path(folder, "out.csv")
    frame.to_csv(path, index=False)
    B = br.Biadjacency.from_frame(frame)
    G, A = B.to_graph(), peer_matrix(B)
    edge_list = partial(nx.from_pandas_edgelist, source="user", target="item")
    for interface, read, take, theirs in (
        ("Biadjacency", br.Biadjacency.read, br.Biadjacency.from_frame, by_hand.matrix_of),
        ("graph", br.read_graph, br.from_frame, edge_list),
    ):
        yield "read", interface, partial(read, path), [lambda theirs=theirs: theirs(pd.read_csv(path))]
        yield "from_frame", interface, partial(take, frame), [partial(theirs, frame)]
    for job, (ours, others) in baselines.jobs(B).items():
        yield job, "Biadjacency", partial(ours, B), [partial(other, A) for other in others]
        through_graph = [lambda other=other: other(baselines.matrix_of_graph(G, B)) for other in others]
        yield job, "graph", partial(ours, G), through_graph
    times = 1_600_000_000 + np.random.default_rng(0).integers(360 * wide_jobs.DAY, size=len(frame))
    timed, on_data, on_results = wide_jobs.jobs(frame.assign(time=times), Path(folder))
    for interface, data in (("Biadjacency", timed), ("graph", timed.to_graph())):
        for job, (ours, theirs) in on_data.items():
            # From a graph, the baseline must first get its table or matrix out.
            unpack = partial(baselines.matrix_of_graph, data, timed) if interface == "graph" else int
            yield job, interface, partial(ours, data), [lambda a=unpack, b=theirs: (a(), b())]
    for job, (ours, theirs) in on_results.items():
        yield job, "result", ours, [theirs]
    for command, flags in COMMANDS.items():
        ours = partial(python, "bipartite_rec", command, path, "-o", out, *flags)
        yield command, "command line", ours, [partial(python, "benchmarks.by_hand", command, path, out)]


def main(words):
    br.configure(progress=False)
    warnings.simplefilter("ignore")
    results = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        for size, links in SIZES.items():
            for shape in SHAPES:
                for job, interface, ours, others in races(frame_of(shape, links), folder):
                    name = f"{job} {interface} {size}"
                    long = job in _LONG and (size == "large" or interface == "graph")
                    if all(word in name for word in words) and not long:
                        if size == "usual" or job == "NBI":
                            ours()  # loads the kernels, of which NBI takes others as it grows
                        time, *theirs = (seconds(call, budget=0.1) for call in (ours, *others))
                        results[job, interface, size][shape] = min(theirs) / time, time
                        print(name, shape, f"{min(theirs) / time:.2f} ({time:.3f} s)", file=sys.stderr)

    print(f"{processor()}\n\nA cell is the ratio, and our milliseconds.\n")
    print(f"| job | through | size | {' | '.join(SHAPES)} |\n|---|---|---|{'--:|' * len(SHAPES)}")
    for row, cells in sorted(results.items(), key=lambda result: min(result[1].values())):
        print(
            "|",
            " | ".join([*row, *(f"{ratio:.2f} ({time * 1000:,.1f})" for ratio, time in cells.values())]),
            "|",
        )


if __name__ == "__main__":
    main(sys.argv[1:])
