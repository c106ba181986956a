"""The command ``describe``."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

import pandas as pd

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.outputs import add_output, output_format
from bipartite_rec.cli.running import add_running
from bipartite_rec.communities import Communities
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.io.writers import write_table
from bipartite_rec.measures import MEASURES, describe, measure, nestedness
from bipartite_rec.measures.node_table import require_measures


def _sources(text: str) -> int | str:
    if text != "all" and not text.isdecimal():
        raise ArgumentTypeError(f"expected a number or all, not {text!r}")
    return text if text == "all" else int(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--weight", metavar="ATTRIBUTE", help="add weighted NODF, by this attribute of the links")
    add("--nodes", action="store_true", help="a row for each node, not one for the graph")
    add(
        "--measures",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="NAME,...",
        help=f"the nodes' columns, of {', '.join(MEASURES)} (default: degree,core,birank)",
    )
    add("--communities", metavar="FILE", help="saved communities, for participation and within_z")
    add(
        "--sources", type=_sources, metavar="N|all", help="estimate betweenness from N nodes, or wait for all"
    )
    add_reading(parser)
    add_output(parser)
    add_running(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    format = output_format(arguments)
    by_node = arguments.nodes or arguments.measures or arguments.communities or arguments.sources is not None
    write_table(_of_nodes(arguments) if by_node else _of_graph(arguments), arguments.output, format)


def _of_graph(arguments: Namespace) -> pd.DataFrame:
    B = read(arguments, arguments.data)
    weighted = {"weighted_nestedness": nestedness(B, weight=arguments.weight)} if arguments.weight else {}
    return pd.DataFrame([describe(B).to_dict() | weighted])


def _of_nodes(arguments: Namespace) -> pd.DataFrame:
    if arguments.weight:
        raise UsageError(
            Argument("weight"), " goes with the graph's nestedness, not with nodes. Leave it out."
        )
    names = arguments.measures or ()
    require_measures(names, arguments.communities is not None, arguments.sources is not None)
    groups = None if arguments.communities is None else Communities.load(arguments.communities)
    B = read(arguments, arguments.data)
    return measure(
        B, *names, communities=groups, sources=arguments.sources, seed=arguments.seed
    ).reset_index()
