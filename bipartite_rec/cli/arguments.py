"""The list of commands, and the parser that each command's module adds its arguments to."""

import argparse
from importlib import import_module
from typing import NoReturn

from bipartite_rec import __version__

COMMANDS = {
    "report": "write one HTML page: figures, communities, models and an explorer",
    "recommend": "list the best items for every user, for some, or for a newcomer",
    "similar": "list the items most like an item, or the users most like a user",
    "embed": "give each user and item a vector",
    "project": "link the items, or the users, that share neighbors",
    "communities": "find communities of users and items; a CSV -o can be loaded again",
    "describe": "give the size and shape of the graph, or measures of its nodes",
    "evaluate": "compare models on links held out of the data",
}


class _Parser(argparse.ArgumentParser):
    """A parser whose errors are one line, without the usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def parser(only: str | None = None) -> argparse.ArgumentParser:
    """Return the parser of all commands.

    Importing a command takes time. With `only`, no other command is imported or given its arguments.
    """
    main_parser = _Parser(
        prog="bipartite-rec", description="Projections, communities and recommendations for user-item data."
    )
    main_parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = main_parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        sentence = summary[0].upper() + summary[1:] + "."
        command_parser = subparsers.add_parser(name, help=summary, description=sentence)
        if only in (None, name):
            module = import_module(f"bipartite_rec.cli.commands.{name}")
            module.add_arguments(command_parser)
            # A switch is a flag that takes no value, so messages must spell it without one.
            switches = {action.dest for action in command_parser._actions if action.nargs == 0}
            command_parser.set_defaults(run=module.run, switches=switches)
    return main_parser
