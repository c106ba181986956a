"""Calls on awkward shapes of data, at 100,000 and 1 million links. Their time should grow tenfold."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bipartite_rec as br
from benchmarks.harness import Row, seconds
from benchmarks.suites.reading import write_ratings

SIZES = (100_000, 1_000_000)


def usual(n_links):
    return br.datasets.planted(n_links // 30, n_links // 25, n_links)[0]


def with_heavy_user(n_links):
    """One user has 5% of the links."""
    pairs = br.datasets.planted(n_links // 20, n_links // 10, n_links * 19 // 20)[0].matrix.tocoo()
    heavy = pd.DataFrame({"user": -1, "item": np.arange(n_links // 20)})
    return br.Biadjacency.from_frame(pd.concat([pd.DataFrame({"user": pairs.row, "item": pairs.col}), heavy]))


def tiny_components(n_links):
    """Each component has four users, who each have three of its five items."""
    rng = np.random.default_rng(0)
    users = np.arange(n_links // 3)
    items = users[:, None] // 4 * 5 + rng.random((len(users), 5)).argsort(axis=1)[:, :3]
    times = 1_600_000_000 + rng.integers(10**7, size=items.size)
    return br.Biadjacency.from_frame(
        pd.DataFrame({"user": users.repeat(3), "item": items.ravel(), "time": times})
    )


def fifty_items(n_links):
    return br.datasets.planted(n_links // 5, 50, n_links, communities=5)[0]


def all_lists(model, **options):
    return lambda B: lambda: model.fit(B).recommend_all(10, **options)


def lists_alone(model):
    """The model keeps the coefficients of a small graph, since a fit takes a fixed number of passes."""
    return lambda B: partial(model.fit(tiny_components(3000)).update(B).recommend_all, 10)


def among_20_items(model):
    """The model is fitted beforehand."""

    def prepare(B):
        fitted = model.fit(B)
        return partial(fitted.recommend_all, 10, among=B.items[:: len(B.items) // 20][:20])

    return prepare


# Each job has a function that makes its data, and one that turns the data into the call to time.
JOBS = [
    ("randomize", with_heavy_user, lambda B: partial(br.randomize, B)),
    *(
        (f"{model.name}, among 20 items", usual, among_20_items(model))
        for model in (br.NBI(), br.PageRank(), br.GraphFilter())
    ),
    *(
        (f"{model.name}, lists", tiny_components, lists_alone(model))
        for model in (br.PageRank(), br.GraphFilter(), br.Forecast())
    ),
    *((model.name, fifty_items, all_lists(model)) for model in (br.CF(), br.RACD(), br.PageRank())),
    ("NBI, reasons=3", fifty_items, all_lists(br.NBI(), reasons=3)),
    ("NBI, variety=0.3", fifty_items, all_lists(br.NBI(), variety=0.3)),
]


def run():
    for job, make_data, prepare in JOBS:
        small, large = (seconds(prepare(make_data(size)), budget=1) for size in SIZES)
        yield Row(
            job,
            make_data.__name__,
            large,
            {},
            f"{large / small:.1f} times the {small:.2g} s of the small size",
        )
    yield from quoted_line_break()


def quoted_line_break():
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            path = write_ratings(Path(folder, "ratings.csv"), size)
            header, first, *others = path.read_text().splitlines()
            times = []
            for note in ('"one line"', '"two\nlines"'):
                path.write_text(
                    "\n".join([f"{header},note", f"{first},{note}", *(f"{row},ok" for row in others)])
                )
                times.append(seconds(partial(br.Biadjacency.read, path)))
            note = f"{times[1] / times[0]:.1f} times the time without it"
            yield Row("reading, with a quoted line break", f"{size:,} rows", times[1], {}, note)
