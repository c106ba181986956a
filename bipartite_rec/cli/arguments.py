"""The commands, and the parser of their arguments."""

import argparse
from importlib import import_module
from typing import NoReturn

from bipartite_rec import __version__

COMMANDS = {
    "report": "write one HTML page: figures, communities, models and an explorer",
    "recommend": "list the best items for every user, for some, or for a newcomer",
    "project": "link the items, or the users, that share neighbors",
    "communities": "find communities of users and items; a CSV -o can be loaded again",
    "describe": "give the size and shape of the graph, or measures of its nodes",
    "evaluate": "compare models on links held out of the data",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def parser(only: str | None = None) -> argparse.ArgumentParser:
    """With `only`, no command but the one of that name is imported and given its arguments."""
    top = _Parser(
        prog="bipartite-rec", description="Projections, communities and recommendations for user-item data."
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if only in (None, name):
            module = import_module(f"bipartite_rec.cli.commands.{name}")
            module.add_arguments(command)
            switches = {action.dest for action in command._actions if action.nargs == 0}
            command.set_defaults(run=module.run, switches=switches)
    return top
