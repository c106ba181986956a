"""The command ``report``."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import notes_kept, say
from bipartite_rec.cli.outputs import check_output
from bipartite_rec.cli.running import add_running
from bipartite_rec.cli.second_process import second_process
from bipartite_rec.graph import Biadjacency

_MOST_LINKS_COPIED = 2_000_000  # to the second process; with more, the models keep every core busy anyway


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
    check_output(arguments)
    with second_process("bipartite_rec.report") as helper:
        from bipartite_rec.report import write_report

        B, notes = _read_with_notes(arguments)
        write_report(
            B,
            arguments.output,
            name=Path(arguments.data).resolve().name,
            sides=tuple(arguments.sides),
            weight=arguments.weight,
            notes=notes,
            seed=arguments.seed,
            executor=helper if B.matrix.nnz <= _MOST_LINKS_COPIED else None,
        )
    say(arguments, f"Wrote {arguments.output}. Open it in a browser.")


def _read_with_notes(arguments: Namespace) -> tuple[Biadjacency, list[str]]:
    """The data, and what the reader said of the rows that it merged or passed over."""
    with notes_kept() as said:
        B = read(arguments, arguments.data)
    # The page gets passed on, and the folders of this machine are nobody's business.
    paths = [Path(given) for given in (arguments.data, arguments.titles) if given]
    folders = {str(own.parent) for path in paths for own in (path, path.expanduser(), path.resolve())} - {"."}
    hidden = "|".join(re.escape(folder + os.sep) for folder in sorted(folders, reverse=True))
    return B, [re.sub(hidden, "", note.getMessage()) for note in said]
