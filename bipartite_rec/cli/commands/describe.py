"""The command ``describe``, which gives one row of measures for the graph, or one for each node."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

import pandas as pd

from bipartite_rec.cli.inputs import add_input_options, read_data
from bipartite_rec.cli.options import (
    add_output_options,
    add_running_options,
    checked_table_format,
    parse_names,
)
from bipartite_rec.communities import Communities
from bipartite_rec.io.writers import write_table
from bipartite_rec.measures import MEASURES, describe, measure, nestedness
from bipartite_rec.measures.node_table import require_measures


def _parse_sources(text: str) -> int | str:
    if text != "all" and not text.isdecimal():
        raise ArgumentTypeError(f"expected a number or all, not {text!r}")
    return text if text == "all" else int(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--weight",
        metavar="ATTRIBUTE",
        help="weigh links by this attribute: adds weighted NODF, or weighs the nodes' measures",
    )
    add("--nodes", action="store_true", help="a row for each node, not one for the graph")
    add(
        "--measures",
        type=parse_names,
        metavar="NAME,...",
        help=f"the nodes' columns, of {', '.join(MEASURES)} (default: degree,core,birank)",
    )
    add("--communities", metavar="FILE", help="saved communities, for participation and within_z")
    add(
        "--sources",
        type=_parse_sources,
        metavar="N|all",
        help="estimate betweenness from N nodes, or wait for all",
    )
    add_input_options(parser)
    add_output_options(parser)
    add_running_options(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    table_format = checked_table_format(arguments)
    # An option that only makes sense for nodes implies --nodes.
    if arguments.nodes or arguments.measures or arguments.communities or arguments.sources is not None:
        table = _node_table(arguments)
    else:
        table = _graph_table(arguments)
    write_table(table, arguments.output, table_format)


def _graph_table(arguments: Namespace) -> pd.DataFrame:
    B = read_data(arguments)
    # This comes first, so that an unknown attribute is refused before the other measures are worked out.
    weighted = {}
    if arguments.weight:
        weighted["weighted_nestedness"] = nestedness(B, weight=arguments.weight)
    return pd.DataFrame([describe(B).to_dict() | weighted])


def _node_table(arguments: Namespace) -> pd.DataFrame:
    names = arguments.measures or ()
    require_measures(
        names,
        has_communities=arguments.communities is not None,
        has_weight=arguments.weight is not None,
        has_sources=arguments.sources is not None,
    )
    communities = None if arguments.communities is None else Communities.load(arguments.communities)
    B = read_data(arguments)
    return measure(
        B,
        *names,
        communities=communities,
        weight=arguments.weight,
        sources=arguments.sources,
        seed=arguments.seed,
    )
