"""The command ``report``."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from logging.handlers import BufferingHandler
from pathlib import Path

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.outputs import check_output
from bipartite_rec.cli.running import add_running


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s")
    add(
        "--sides",
        nargs=2,
        default=("users", "items"),
        metavar=("USERS", "ITEMS"),
        help="what to call the two sides, in the plural, such as: plants pollinators",
    )
    add(
        "--weight", metavar="ATTRIBUTE", help="what a link counts for in communities and maps, such as rating"
    )
    add_reading(parser, default="southern-women")
    add_running(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    from bipartite_rec.report import write_report

    check_output(arguments)
    # The page repeats what the reader said of the rows that it merged or passed over.
    logger, said = logging.getLogger("bipartite_rec"), BufferingHandler(sys.maxsize)
    logger.addHandler(said)
    try:
        B = read(arguments, arguments.data)
    finally:
        logger.removeHandler(said)
    write_report(
        B,
        arguments.output,
        name=Path(arguments.data).resolve().name,
        sides=tuple(arguments.sides),
        weight=arguments.weight,
        notes=[note.getMessage() for note in said.buffer],
        seed=arguments.seed,
    )
    say(arguments, f"Wrote {arguments.output}. Open it in a browser.")
