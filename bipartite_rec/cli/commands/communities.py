"""The command ``communities``."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.outputs import add_output, output_format
from bipartite_rec.cli.running import add_running
from bipartite_rec.communities import bsscd, leiden, louvain
from bipartite_rec.io.writers import write_table

_METHODS: dict[str, Any] = {
    "refined": partial(bsscd, refine=True),
    "bsscd": bsscd,
    "leiden": leiden,
    "louvain": louvain,
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--method",
        choices=("refined", "bsscd", "leiden", "louvain"),
        default="refined",
        help="default: BSSCD, refined",
    )
    add("--summary", action="store_true", help="a row for each community, not for each node")
    add_reading(parser)
    add_output(parser)
    add_running(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    format = output_format(arguments)
    found = _METHODS[arguments.method](read(arguments, arguments.data), seed=arguments.seed)
    say(arguments, f"{repr(found)[1:-1]}.")
    if arguments.summary:
        write_table(found.summary().reset_index(), arguments.output, format)
    elif arguments.output and format == "csv":
        found.save(arguments.output)
    else:
        write_table(found.to_frame(), arguments.output, format)
