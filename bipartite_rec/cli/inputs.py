"""The options that say how to read the data, and the reading of it."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from bipartite_rec import datasets
from bipartite_rec.cli.messages import notes_shown, say
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.reader import FORMATS

COLUMNS = ("user", "item", "rating", "time")
_EDITIONS = {prefix + name: name for name in datasets.MOVIELENS for prefix in ("", "ml-", "movielens-")}


def _column(text: str) -> str | int | bool:
    return False if text == "False" else int(text) if text.isdecimal() else text


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"expected True or False, not {text!r}")
    return text.lower() == "true"


def add_reading(parser: ArgumentParser, default: str | None = None) -> None:
    data = f"a file, a MovieLens folder or zip, southern-women, or ml-{', ml-'.join(datasets.MOVIELENS)}"
    parser.add_argument("data", metavar="DATA", help=data, nargs="?" if default else None, default=default)
    add = parser.add_argument_group("reading").add_argument
    add(
        "--min-rating", type=float, metavar="R", help="only ratings of R and up are links (named editions: 3)"
    )
    for role in COLUMNS:
        absent = ", or False for none" if role in ("rating", "time") else ""
        add(f"--{role}-column", type=_column, metavar="NAME", help=f"its name, or its number from 0{absent}")
    add("--titles", metavar="FILE", help="a table of item ids and titles")
    add("--input-format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
    add("--sep", type=lambda text: text.replace("\\t", "\t"), help="what separates the cells")
    add("--encoding", help="the text's encoding")
    add("--decimal", metavar="MARK", help="the decimal mark")
    add("--dayfirst", type=_truth, metavar="True|False", help="whether 01/02/2024 is in February")
    add("--sheet", help="the sheet of a workbook")


def read(arguments: Namespace, data: str) -> Biadjacency:
    """Read a path, or else a data set by its name."""
    options = {role: getattr(arguments, f"{role}_column") for role in COLUMNS} | {
        "format": arguments.input_format
    }
    options |= {
        name: getattr(arguments, name)
        for name in ("min_rating", "titles", "sep", "encoding", "decimal", "dayfirst", "sheet")
    }
    options = {name: value for name, value in options.items() if value is not None}
    name = "" if Path(data).exists() else data.lower().replace("_", "-")
    with notes_shown(arguments):
        if name == "southern-women" and not options:
            B = Biadjacency.from_graph(datasets.southern_women())
        elif name in _EDITIONS and options.keys() <= {"min_rating"}:
            B = datasets.movielens(_EDITIONS[name], as_graph=False, **options)
        elif name in (*_EDITIONS, "southern-women"):
            raise UsageError(
                f"{data} is a named data set, which is read in its own way. Leave out ",
                Argument(max(options)),
                ".",
            )
        else:
            B = Biadjacency.read(data, **options)
    say(arguments, f"Read {len(B.users):,} users, {len(B.items):,} items and {B.matrix.nnz:,} links.")
    return B
