"""The command ``report``, which writes one HTML page while a second process compares the models for it."""

import os
import re
from argparse import ArgumentParser, Namespace
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

from bipartite_rec.cli.inputs import add_input_options, read_data
from bipartite_rec.cli.messages import captured_log, say
from bipartite_rec.cli.options import add_running_options, check_output
from bipartite_rec.cli.second_process import second_process

# A larger graph is not copied to the second process, since its models keep every core busy anyway.
_MAX_LINKS_COPIED = 2_000_000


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
    add("--weight", metavar="ATTRIBUTE", help="what a link counts for in the communities, such as rating")
    add(
        "--min-shared",
        type=int,
        default=2,
        metavar="N",
        help="how many users two items must share to be neighbors in the explorer (default: %(default)s)",
    )
    add_input_options(parser, default="southern-women")
    add_running_options(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    check_output(arguments)
    with second_process("bipartite_rec.report") as executor:
        # The import is slow, so it waits until the second process has begun its own.
        from bipartite_rec.report import write_report

        with captured_log() as records:
            B = read_data(arguments)
        write = partial(
            write_report,
            B,
            arguments.output,
            name=Path(arguments.data).resolve().name,
            sides=tuple(arguments.sides),
            weight=arguments.weight,
            min_shared=arguments.min_shared,
            notes=[_without_folders(arguments, record.getMessage()) for record in records],
            seed=arguments.seed,
        )
        try:
            write(executor=executor if B.matrix.nnz <= _MAX_LINKS_COPIED else None)
        except BrokenProcessPool:
            # The second process has died, so this one does all the work.
            write(executor=None)
    say(arguments, f"Wrote {arguments.output}. Open it in a browser.")


def _without_folders(arguments: Namespace, note: str) -> str:
    """Remove the inputs' folders from a note of the reader, since the page may be passed on to others."""
    folders: set[str] = set()
    for given in (arguments.data, arguments.titles):
        if given:
            path = Path(given)
            folders.update(str(spelling.parent) for spelling in (path, path.expanduser(), path.resolve()))
    folders.discard(".")
    # In reverse order, a folder is tried before the folders that contain it.
    pattern = "|".join(re.escape(folder + os.sep) for folder in sorted(folders, reverse=True))
    return re.sub(pattern, "", note)
