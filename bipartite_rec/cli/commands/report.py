"""The command ``report``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.outputs import check_output
from bipartite_rec.cli.running import add_running


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s")
    add_reading(parser, default="southern-women")
    add_running(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    from bipartite_rec.report import write_report

    check_output(arguments)
    name = Path(arguments.data).resolve().name
    write_report(read(arguments, arguments.data), arguments.output, name=name, seed=arguments.seed)
    say(arguments, f"Wrote {arguments.output}. Open it in a browser.")
