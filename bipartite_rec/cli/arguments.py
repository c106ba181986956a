"""The commands' arguments, and their help."""

import argparse
import re
from importlib.metadata import version
from typing import Any, NoReturn

from bipartite_rec.datasets import MOVIELENS
from bipartite_rec.graph.readers import FORMATS
from bipartite_rec.projection.weightings import WEIGHTINGS
from bipartite_rec.recommenders import MODELS

COLUMNS = ("user", "item", "rating", "time")
_MODEL_HELP = f"{', '.join(MODELS)}; arguments follow a colon, as in rp3beta:beta=0.4,half_life=10"
_FLAGS = {role: f"--{role}-column" for role in COLUMNS} | {"format": "--input-format"}
_FLAGS |= {
    name: "--" + name.replace("_", "-")
    for name in ("sep", "encoding", "sheet", "titles", "decimal", "dayfirst", "min_rating", "weight")
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def in_terms_of_flags(message: str) -> str:
    """Turn the library's advice, such as "pass user='customer'", into the flag that does the same."""
    keywords = rf"(?<![\w'\"(=/-])({'|'.join(_FLAGS)})=(?=(\w|['\"])?)"
    message = re.sub(keywords, lambda found: _FLAGS[found[1]] + " " * bool(found[2]), message)
    return message.replace("Pass top_k", "Pass --top-k").replace("use projection_matrix", "write a table")


def _column(text: str) -> str | int | bool:
    return False if text == "False" else int(text) if text.isdecimal() else text


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected True or False, not {text!r}")
    return text.lower() == "true"


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="bipartite-rec", description="Projections, communities and recommendations for user-item data."
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {version('bipartite-rec')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    add = _command(commands, "report", "write one HTML page: figures, communities, models and an explorer")
    add("-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s")

    add = _command(commands, "recommend", "list the best items for every user, for some, or for a newcomer")
    add("--user", action="append", metavar="ID", help="recommend for this user only; may be repeated")
    add("--liked", metavar="FILE", help="recommend for a newcomer: a Letterboxd export, or a title a line")
    add("-n", type=int, default=10, help="items a list (default: %(default)s)")
    add("--model", default="nbi", help=f"{_MODEL_HELP} (default: %(default)s)")
    add("--communities", metavar="FILE", help="for racd: a file that the command 'communities' wrote")

    add = _command(commands, "project", "link the items, or the users, that share neighbors")
    add("--onto", choices=("items", "users"), default="items")
    add(
        "--weighting",
        choices=WEIGHTINGS,
        metavar="NAME",
        help=f"{', '.join(WEIGHTINGS)} (default: the first)",
    )
    add("--top-k", type=int, metavar="K", help="keep each node's K heaviest edges")
    add("--min-weight", type=float, metavar="W", help="keep the edges of weight W and up")
    add("--self-loops", action="store_true", default=None)
    add("--weight", metavar="ATTRIBUTE", help="let links count by this, such as rating")
    add(
        "--backbone",
        metavar="MODEL",
        help="instead, keep what sdsm, fdsm, hypergeometric or disparity finds significant",
    )
    add("--alpha", type=float, default=0.05, help="the backbone's significance level (default: %(default)s)")
    add("--correction", choices=("fdr", "holm", "bonferroni", "none"), default="fdr", help="for the backbone")

    add = _command(
        commands, "communities", "find communities of users and items; a CSV -o can be loaded again"
    )
    add(
        "--method",
        choices=("refined", "bsscd", "leiden", "louvain"),
        default="refined",
        help="default: BSSCD, refined",
    )
    add("--summary", action="store_true", help="a row for each community, not for each node")

    add = _command(commands, "evaluate", "compare models on links held out of the data")
    add("--model", action="extend", nargs="+", help=f"{_MODEL_HELP} (default: grm cf nbi)")
    add("--communities", metavar="FILE", help="for racd: communities found on the training links")
    add(
        "--probe",
        type=float,
        default=0.1,
        metavar="SHARE",
        help="the share to hold out (default: %(default)s)",
    )
    add("--by", choices=("random", "time"), default="random", help="which links to hold out")
    add("--test", metavar="FILE", help="take the probe from this file, and train on all of DATA")
    add("--at", type=int, nargs="+", default=[10, 20, 50, 100], metavar="L", help="the list lengths")
    add("--hide-disliked", action="store_true", help="do not count disliked items as candidates")
    return top


def _command(commands: Any, name: str, summary: str) -> Any:
    """Add a command with the arguments that it shares with others; return its ``add_argument``."""
    command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
    data = f"a file, a MovieLens folder or zip, southern-women, or ml-{', ml-'.join(MOVIELENS)}"
    optional = {"nargs": "?", "default": "southern-women"} if name == "report" else {}
    command.add_argument("data", metavar="DATA", help=data, **optional)

    add = command.add_argument_group("reading").add_argument
    add(
        "--min-rating", type=float, metavar="R", help="only ratings of R and up are links (named editions: 3)"
    )
    for role in COLUMNS:
        absent = ", or False for none" if role in ("rating", "time") else ""
        add(_FLAGS[role], type=_column, metavar="NAME", help=f"its name, or its number from 0{absent}")
    add("--titles", metavar="FILE", help="a table of item ids and titles")
    add("--input-format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
    add("--sep", type=lambda text: text.replace("\\t", "\t"), help="what separates the cells")
    add("--encoding", help="the text's encoding")
    add("--decimal", metavar="MARK", help="the decimal mark")
    add("--dayfirst", type=_truth, metavar="True|False", help="whether 01/02/2024 is in February")
    add("--sheet", help="the sheet of a workbook")

    add = command.add_argument_group("output and running").add_argument
    if name != "report":
        graphs = ", .graphml, .gexf" if name == "project" else ""
        add(
            "-o",
            "--output",
            metavar="FILE",
            help=f".csv, .tsv, .json, .xlsx, .parquet{graphs} (default: standard output)",
        )
        add(
            "--format", choices=("csv", "tsv", "json"), help="of the table (default: by the suffix, else csv)"
        )
    if name in ("recommend", "project", "evaluate"):
        add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    if name != "recommend":
        add("--seed", type=int, default=0)
    add("--threads", type=int, metavar="N", help="default: every core")
    add("-q", "--quiet", action="store_true", help="no progress bars, and no word on what was read")
    return command.add_argument
