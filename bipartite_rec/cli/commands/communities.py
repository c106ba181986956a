"""The command ``communities``, which finds, applies or follows communities, or tests against chance.

Each of its tasks takes other options, and an option that the chosen task would ignore is refused.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from bipartite_rec import communities
from bipartite_rec.chance.monte_carlo import ALTERNATIVES
from bipartite_rec.chance.shuffles import NULLS
from bipartite_rec.cli.inputs import add_input_options, read_data
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.options import (
    add_output_options,
    add_running_options,
    check_output,
    checked_table_format,
    dask_client,
    given_options,
    output_is_graph,
    parse_names,
)
from bipartite_rec.communities import Communities
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.writers import write_graph, write_table
from bipartite_rec.measures.against_chance import STATISTICS, significance

_FINDERS: dict[str, Any] = {
    "refined": partial(communities.bsscd, refine=True),
    "bsscd": communities.bsscd,
    "leiden": communities.leiden,
    "louvain": communities.louvain,
    "consensus": communities.consensus,
}
# These options choose what is written of a partition.
_TABLE_OPTIONS = ("summary", "profile", "shares")
_PARTITION_OPTIONS = (*_TABLE_OPTIONS, "compare")
# A task is a value of --method, "on" or "test". These are the options that each task takes.
_OPTIONS_BY_TASK = {
    "refined": _PARTITION_OPTIONS,
    "bsscd": _PARTITION_OPTIONS,
    "leiden": (*_PARTITION_OPTIONS, "weight", "resolution", "k", "start"),
    "louvain": (*_PARTITION_OPTIONS, "weight"),
    "consensus": (*_PARTITION_OPTIONS, "weight", "resolution", "runs"),
    "hierarchy": ("summary", "profile", "weight", "levels"),
    "track": ("weight", "every"),
    "on": (*_PARTITION_OPTIONS, "weight"),
    "test": ("weight", "null", "samples", "alternative", "scheduler"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_task = parser.add_mutually_exclusive_group().add_argument
    methods = (*_FINDERS, "hierarchy", "track")
    add_task("--method", choices=methods, help="default: refined (BSSCD), or leiden with any of its options")
    add_task("--test", choices=STATISTICS, help="only test this against shuffles of the data")
    add_task("--on", metavar="FILE", help="put the data's nodes into the communities saved in this CSV file")
    add_table = parser.add_mutually_exclusive_group().add_argument
    add_table(
        "--summary", action="store_true", default=None, help="a row for each community, with its evidence"
    )
    add_table(
        "--profile",
        nargs="?",
        const=[],
        type=parse_names,
        metavar="ATTRIBUTE,...",
        help="a row for each community and each value of these node attributes (default: all)",
    )
    add_table("--shares", choices=("users", "items"), help="the share of each node's links in each community")
    add("-k", "--k", type=int, metavar="N", help="for leiden: exactly so many communities")
    add("--start", metavar="FILE", help="for leiden: improve on saved communities, and keep their numbers")
    add("--weight", metavar="NAME", help="weigh links by this attribute, such as rating")
    add("--resolution", type=float, help="for leiden and consensus: above 1 gives smaller communities")
    add("--runs", type=int, metavar="N", help="for consensus (default: 20)")
    add("--levels", type=int, metavar="N", help="for hierarchy: stop after so many")
    add("--every", metavar="PERIOD", help="for track (default: 90D)")
    add("--compare", metavar="FILE", help="say how far they agree with the communities in this CSV file")
    add("--null", choices=NULLS, help="for --test: what the shuffles keep (default: degrees)")
    add("--samples", type=int, metavar="N", help="for --test: how many shuffles (default: 99)")
    add("--alternative", choices=ALTERNATIVES, help="for --test: what the p-value tests (default: greater)")
    add_input_options(parser)
    add_output_options(parser, graphs=True)
    add_running_options(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    task, options = _task_and_options(arguments)
    if task in _FINDERS or task == "on":
        _find_communities(arguments, task, options)
        return
    table_format = checked_table_format(arguments)
    B = read_data(arguments)
    if task == "test":
        table = _test_table(arguments, B, options)
    elif task == "track":
        table = communities.track(B, **options)
    else:
        table = _hierarchy_table(arguments, B, options)
    write_table(table, arguments.output, table_format)


def _task_and_options(arguments: Namespace) -> tuple[str, dict[str, Any]]:
    """Return the task and the arguments for its library function. Refuse an option that it does not take."""
    all_options = set().union(*_OPTIONS_BY_TASK.values())
    options = given_options(arguments, sorted(all_options))
    if arguments.test:
        task = "test"
    elif arguments.on:
        task = "on"
    elif arguments.method:
        task = arguments.method
    elif options.keys() & {"weight", "resolution", "k", "start"}:
        task = "leiden"
    else:
        task = "refined"

    for name in options:
        if name not in _OPTIONS_BY_TASK[task]:
            flags = [_flag_of(other) for other, accepted in _OPTIONS_BY_TASK.items() if name in accepted]
            raise UsageError(Argument(name), f" goes only with {' or '.join(flags)}.")
    # The command acts on these itself.
    for name in (*_PARTITION_OPTIONS, "scheduler"):
        options.pop(name, None)
    return task, options | {"seed": arguments.seed}


def _flag_of(task: str) -> str:
    return f"--{task}" if task in ("on", "test") else f"--method {task}"


def _find_communities(arguments: Namespace, task: str, options: dict[str, Any]) -> None:
    """Find one partition, and write it as a graph, as a file that can be loaded again, or as a table."""
    is_by_node = not given_options(arguments, _TABLE_OPTIONS)
    as_graph = output_is_graph(arguments) and is_by_node
    check_output(arguments)
    table_format = None if as_graph else checked_table_format(arguments)
    reference = None if arguments.compare is None else Communities.load(arguments.compare)
    find = _finder(arguments, task, options)
    B = read_data(arguments)

    partition = find(B)
    _say_headline(arguments, partition)
    if reference is not None:
        # The comparison describes itself between angle brackets, which a sentence does without.
        agreement = repr(communities.compare(partition, reference))[1:-1]
        say(arguments, f"{agreement}.")

    if as_graph:
        write_graph(B, arguments.output, communities=partition)
    elif arguments.output and table_format == "csv" and is_by_node:
        partition.save(arguments.output)
    else:
        write_table(_partition_table(arguments, partition), arguments.output, table_format)


def _finder(arguments: Namespace, task: str, options: dict[str, Any]) -> Callable[[Biadjacency], Communities]:
    """Return the function that makes the partition. Saved communities are loaded now, before the data."""
    if task == "on":
        return partial(Communities.load(arguments.on).on, weight=arguments.weight or False)
    if arguments.start is not None:
        options = options | {"start": Communities.load(arguments.start)}
    return partial(_FINDERS[task], **options)


def _test_table(arguments: Namespace, B: Biadjacency, options: dict[str, Any]) -> pd.DataFrame:
    """Test a statistic against shuffles of the data, and return the result as one row."""
    with dask_client(arguments.scheduler) as client:
        result = significance(B, arguments.test, executor=client, **options)
    null = pd.Series(result.null)
    row = {
        "statistic": result.statistic,
        "observed": result.observed,
        "null_mean": null.mean(),
        "null_sd": null.std(),
        "samples": len(null),
        "z": result.z,
        "p_value": result.p_value,
    }
    return pd.DataFrame([row])


def _hierarchy_table(arguments: Namespace, B: Biadjacency, options: dict[str, Any]) -> pd.DataFrame:
    """Return the levels' tables, one under another. ``parent`` is a community's number in the level above."""
    hierarchy = communities.hierarchy(B, **options)
    _say_headline(arguments, hierarchy.best)
    say(arguments, f"Levels that beat chance: {len(hierarchy)}.")
    if not hierarchy:
        # With no level to show, the table still has its columns.
        return _level_table(arguments, hierarchy.best, depth=0, parents={})[:0]
    tables = []
    for depth, level in enumerate(hierarchy):
        parents = {}
        if depth > 0:
            parents = dict(zip(level.labels, hierarchy[depth - 1].labels, strict=True))
        tables.append(_level_table(arguments, level, depth, parents))
    return pd.concat(tables)


def _level_table(
    arguments: Namespace, level: Communities, depth: int, parents: dict[int, int]
) -> pd.DataFrame:
    table = _partition_table(arguments, level)
    table.insert(0, "level", depth + 1)
    after_community = list(table.columns).index("community") + 1
    table.insert(after_community, "parent", table["community"].map(parents).astype("Int64"))
    return table


def _partition_table(arguments: Namespace, partition: Communities) -> pd.DataFrame:
    """Return the table that the options ask for. By default it has a row for each node."""
    if arguments.summary:
        return partition.summary().reset_index()
    if arguments.profile is not None:
        return partition.profile(*arguments.profile)
    if arguments.shares:
        return partition.shares(arguments.shares).rename(columns=str).reset_index()
    return partition.to_frame()


def _say_headline(arguments: Namespace, partition: Communities) -> None:
    # With --quiet, the headline is not even worked out.
    if not arguments.quiet:
        say(arguments, partition.headline())
