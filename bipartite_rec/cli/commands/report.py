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
from bipartite_rec.plurals import counted

# A larger graph is not copied to the second process, since its models keep every core busy anyway.
_MAX_LINKS_COPIED = 2_000_000
_DEFAULT_DATA = "southern-women"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s")
    add("--name", metavar="TEXT", help="the page's heading (default: the name of DATA)")
    add(
        "--sides",
        nargs=2,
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
    add_input_options(parser, default=_DEFAULT_DATA)
    add_running_options(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    check_output(arguments)
    with second_process("bipartite_rec.report") as executor:
        # The import is slow, so it waits until the second process has begun its own.
        from bipartite_rec.report import write_report
        from bipartite_rec.report.data_facts import default_sides

        with captured_log() as records:
            B = read_data(arguments)
        sides = _given_sides(arguments) or default_sides(B)
        write = partial(
            write_report,
            B,
            arguments.output,
            name=arguments.name or Path(arguments.data).resolve().name,
            sides=sides,
            weight=arguments.weight,
            min_shared=arguments.min_shared,
            filters=_filters_in_words(arguments, sides),
            notes=[_without_folders(arguments, record.getMessage()) for record in records],
            seed=arguments.seed,
        )
        try:
            write(executor=executor if B.matrix.nnz <= _MAX_LINKS_COPIED else None)
        except BrokenProcessPool:
            # The second process has died, so this one does all the work.
            write(executor=None)
    say(arguments, f"Wrote {arguments.output}. Open it in a browser.")


def _given_sides(arguments: Namespace) -> tuple[str, str] | None:
    """Return what to call the two sides, if the arguments tell."""
    if arguments.sides is not None:
        return tuple(arguments.sides)
    return ("women", "events") if arguments.data == _DEFAULT_DATA else None


def _filters_in_words(arguments: Namespace, sides: tuple[str, str]) -> list[str]:
    """Return a sentence for each option that added data or left some out, in the order in which they work."""
    sentences = [f"The links of {Path(newer).name} were added (--merge)." for newer in arguments.merge]
    if arguments.since is not None:
        sentences.append(f"Only links from {arguments.since} on are included (--since).")
    if arguments.until is not None:
        sentences.append(f"Only links from before {arguments.until} are included (--until).")
    for flag, path in (("--only-users", arguments.only_users), ("--only-items", arguments.only_items)):
        if path is not None:
            sentences.append(f"Only those listed in {Path(path).name} are included ({flag}).")
    for attribute, values in arguments.only.items():
        sentences.append(f"Only data whose {attribute} is {' or '.join(values)} is included (--only).")
    if arguments.core:
        users, items = sides
        min_user_links, min_item_links = arguments.core
        sentences.append(
            f"Only the core is included (--core): the part in which all {users} have at least "
            f"{counted(min_user_links, 'links')}, and all {items} at least {min_item_links}."
        )
    return sentences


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
