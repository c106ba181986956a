"""The command ``similar``, which lists the nodes most like one node or like each, or the path between two."""

from argparse import ArgumentParser, Namespace

import pandas as pd

from bipartite_rec.cli.inputs import add_input_options, read_data, read_keys
from bipartite_rec.cli.options import (
    add_condition_option,
    add_output_options,
    add_running_options,
    checked_table_format,
    given_options,
)
from bipartite_rec.errors import UsageError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.writers import write_table
from bipartite_rec.similarity import path, similar
from bipartite_rec.similarity.lists import side_and_position
from bipartite_rec.similarity.paths import path_between

_LIST_OPTIONS = ("n", "min_shared", "by", "among", "exclude")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--node", metavar="NAME", help="an id or a title (default: a list for every node of the side)")
    add("--side", choices=("users", "items"), help="default: the side of --node, or else the items")
    add("-n", type=int, help="nodes a list (default: 10)")
    add("--among", metavar="FILE", help="list only the nodes in this file, one on each line")
    add("--exclude", metavar="FILE", help="never list the nodes in this file")
    add_condition_option(add, "--where", "list only nodes with this attribute, as in genres=Horror")
    add("--min-shared", type=int, metavar="K", help="list only nodes that share K neighbors with the source")
    add("--by", action="append", metavar="ATTRIBUTE", help="let this attribute count too; may be repeated")
    add(
        "--path-to", metavar="NAME", help="in place of a list, the chain of similar nodes from --node to this"
    )
    add_input_options(parser)
    add_output_options(parser)
    add_running_options(parser, seed=False, scheduler=False)


def run(arguments: Namespace) -> None:
    table_format = checked_table_format(arguments)
    if arguments.path_to is None:
        table = _lists(arguments, read_data(arguments))
    elif arguments.node is None:
        raise UsageError("--path-to needs --node, where the path starts.")
    elif arguments.where or given_options(arguments, _LIST_OPTIONS):
        raise UsageError(
            "--path-to makes no list. Leave out -n, --among, --exclude, --where, --min-shared and --by."
        )
    else:
        table = _path(arguments, read_data(arguments))
    write_table(table, arguments.output, table_format)


def _path(arguments: Namespace, B: Biadjacency) -> pd.DataFrame:
    if arguments.side is None:
        return path(B, arguments.node, arguments.path_to)
    side = B.user_side if arguments.side == "users" else B.item_side
    return path_between(B, side, side.locate(arguments.node), side.locate(arguments.path_to))


def _lists(arguments: Namespace, B: Biadjacency) -> pd.DataFrame:
    side, _ = side_and_position(B, arguments.node, arguments.side)
    options = given_options(arguments, ("n", "side", "min_shared"))
    for name, file in given_options(arguments, ("among", "exclude")).items():
        options[name] = read_keys(file, side)
    return similar(B, arguments.node, where=arguments.where, attributes=arguments.by or (), **options)
