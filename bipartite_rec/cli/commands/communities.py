"""The command ``communities``."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bipartite_rec import communities
from bipartite_rec.chance.shuffles import NULLS
from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.outputs import add_output, check_output, output_format
from bipartite_rec.cli.running import add_running, cluster
from bipartite_rec.communities import Communities
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.writers import GRAPH_FORMATS, write_graph, write_table
from bipartite_rec.measures.against_chance import STATISTICS, significance

_FINDERS: dict[str, Any] = {
    "refined": partial(communities.bsscd, refine=True),
    "bsscd": communities.bsscd,
    "leiden": communities.leiden,
    "louvain": communities.louvain,
    "consensus": communities.consensus,
}
# The options that each method, and the test, take.
_OPTIONS = {
    "refined": ("summary", "compare"),
    "bsscd": ("summary", "compare"),
    "leiden": ("summary", "compare", "weight", "resolution"),
    "louvain": ("summary", "compare", "weight"),
    "consensus": ("summary", "compare", "weight", "resolution", "runs"),
    "hierarchy": ("summary", "weight", "levels"),
    "track": ("weight", "every"),
    "test": ("weight", "null", "samples", "scheduler"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add, either = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    methods = (*_FINDERS, "hierarchy", "track")
    either(
        "--method", choices=methods, help="default: refined (BSSCD), or leiden with --weight or --resolution"
    )
    either("--test", choices=STATISTICS, help="only test this against shuffles of the data")
    add("--summary", action="store_true", default=None, help="a row for each community, with its evidence")
    add("--weight", metavar="NAME", help="weigh links by this attribute, such as rating")
    add("--resolution", type=float, help="for leiden and consensus: above 1 gives smaller communities")
    add("--runs", type=int, metavar="N", help="for consensus (default: 20)")
    add("--levels", type=int, metavar="N", help="for hierarchy: stop after so many")
    add("--every", metavar="PERIOD", help="for track (default: 90D)")
    add("--compare", metavar="FILE", help="say how far they agree with the communities in this CSV file")
    add("--null", choices=NULLS, help="for --test: what the shuffles keep (default: degrees)")
    add("--samples", type=int, metavar="N", help="for --test: how many shuffles (default: 99)")
    add_reading(parser)
    add_output(parser, graphs=True)
    add_running(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    job, options = _job(arguments)
    summary, other, scheduler = (options.pop(name, None) for name in ("summary", "compare", "scheduler"))
    as_graph = (
        job in _FINDERS and not summary and Path(arguments.output or "").suffix[1:].lower() in GRAPH_FORMATS
    )
    check_output(arguments)
    format = None if as_graph else output_format(arguments)
    other = None if other is None else Communities.load(other)
    B = read(arguments, arguments.data)
    if job == "test":
        with cluster(scheduler) as client:
            table = _test(B, arguments.test, executor=client, **options)
    elif job == "track":
        table = communities.track(B, **options)
    elif job == "hierarchy":
        table = _hierarchy(B, arguments, **options)
    else:
        found = _FINDERS[job](B, **options)
        _tell(arguments, found)
        if other is not None:
            say(arguments, f"{repr(communities.compare(found, other))[1:-1]}.")
        if as_graph:
            return write_graph(B, arguments.output, communities=found)
        if arguments.output and format == "csv" and not summary:
            return found.save(arguments.output)
        table = _table(found, arguments)
    return write_table(table, arguments.output, format)


def _job(arguments: Namespace) -> tuple[str, dict[str, Any]]:
    """The method or "test", and the options that were given, if it takes them all."""
    names = {name for taken in _OPTIONS.values() for name in taken}
    options = {name: value for name in sorted(names) if (value := getattr(arguments, name)) is not None}
    default = "leiden" if {"weight", "resolution"} & set(options) else "refined"
    job = "test" if arguments.test else arguments.method or default
    for name in options:
        if name not in _OPTIONS[job]:
            takers = ("--test" if j == "test" else f"--method {j}" for j in _OPTIONS if name in _OPTIONS[j])
            raise UsageError(Argument(name), f" goes only with {' or '.join(takers)}.")
    return job, options | {"seed": arguments.seed}


def _test(B: Biadjacency, statistic: str, **options: Any) -> pd.DataFrame:
    result = significance(B, statistic, **options)
    null = pd.Series(result.null)
    row = {
        "statistic": statistic,
        "observed": result.observed,
        "null_mean": null.mean(),
        "null_sd": null.std(),
    }
    return pd.DataFrame([row | {"samples": len(null), "z": result.z, "p_value": result.p_value}])


def _hierarchy(
    B: Biadjacency, arguments: Namespace, levels: int | None = None, **options: Any
) -> pd.DataFrame:
    """The levels' tables, one under another. ``parent`` is a community's number in the level above."""
    found = communities.hierarchy(B, levels=levels, **options)
    _tell(arguments, found.best)
    say(arguments, f"Levels that beat chance: {len(found)}.")
    tables = []
    for depth, level in enumerate(found or [found.best]):
        table = _table(level, arguments)
        parents = dict(zip(level.labels, found[depth - 1].labels, strict=True)) if depth else {}
        table.insert(0, "level", depth + 1)
        table.insert(
            list(table).index("community") + 1, "parent", table["community"].map(parents).astype("Int64")
        )
        tables.append(table)
    return pd.concat(tables) if found else tables[0][:0]


def _table(found: Communities, arguments: Namespace) -> pd.DataFrame:
    return found.summary().reset_index() if arguments.summary else found.to_frame()


def _tell(arguments: Namespace, found: Communities) -> None:
    if not arguments.quiet:
        say(arguments, found.headline())
