"""The options that say how to read the data, and the reading of it."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from bipartite_rec import datasets
from bipartite_rec.cli.messages import notes_shown, say
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Biadjacency, core, merge, subset
from bipartite_rec.graph.pairs import REPEATS
from bipartite_rec.io.options import ROLES
from bipartite_rec.io.personal_lists import read_lines
from bipartite_rec.io.reader import FORMATS
from bipartite_rec.io.source import open_sources

_READING = "min_rating titles sep encoding decimal dayfirst sheet header repeats explode drop_missing"
_EDITIONS = {prefix + name: name for name in datasets.MOVIELENS for prefix in ("", "ml-", "movielens-")}


def _column(text: str) -> str | int | bool:
    return False if text == "False" else int(text) if text.isdecimal() else text


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"expected True or False, not {text!r}")
    return text.lower() == "true"


def _fewest_links(text: str) -> tuple[int, int]:
    if not (counts := re.fullmatch(r"(\d+)(?:,(\d+))?", text)):
        raise ArgumentTypeError(f"expected a number such as 5, or two such as 5,10, not {text!r}")
    return int(counts[1]), int(counts[2] or counts[1])


def add_reading(parser: ArgumentParser, default: str | None = None, *, optional: bool = False) -> None:
    data = f"a file, a MovieLens folder or zip, southern-women, or ml-{', ml-'.join(datasets.MOVIELENS)}"
    parser.add_argument(
        "data", metavar="DATA", help=data, nargs="?" if default or optional else None, default=default
    )
    add = parser.add_argument_group("reading").add_argument
    add(
        "--min-rating", type=float, metavar="R", help="only ratings of R and up are links (named editions: 3)"
    )
    for role in ROLES:
        absent = ", or False for none" if role in ("rating", "time") else ""
        add(f"--{role}-column", type=_column, metavar="NAME", help=f"its name, or its number from 0{absent}")
    add("--titles", metavar="FILE", help="a table of item ids and titles")
    add("--input-format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
    add("--sep", type=lambda text: text.replace("\\t", "\t"), help="what separates the cells")
    add("--encoding", help="the text's encoding")
    add("--decimal", metavar="MARK", help="the decimal mark")
    add("--dayfirst", type=_truth, metavar="True|False", help="whether 01/02/2024 is in February")
    add("--sheet", help="the sheet of a workbook, or the network of a Pajek project")
    add("--header", type=_truth, metavar="True|False", help="whether the first row names the columns")
    add("--repeats", choices=REPEATS, help="the rating of a pair with several rows")
    add(
        "--explode",
        type=lambda text: text != "False" and text,
        metavar="SEP",
        help="what separates several users or items in a cell, or False",
    )
    add("--drop-missing", action="store_true", default=None, help="pass over rows with no user or no item")
    add = parser.add_argument_group("choosing data, in this order").add_argument
    add(
        "--merge", action="append", default=[], metavar="DATA", help="newer data to add, read in the same way"
    )
    add("--since", metavar="DATE", help="only links from then on: a date, or Unix seconds")
    add("--until", metavar="DATE", help="only links before then")
    for side in ("users", "items"):
        add(f"--only-{side}", metavar="FILE", help=f"only the {side} in this file, one on each line")
    add(
        "--core",
        type=_fewest_links,
        metavar="K[,L]",
        help="only the part where users have K links, and items L",
    )


def read(arguments: Namespace, data: str) -> Biadjacency:
    """Read a path, or else a data set by its name. Only DATA itself is merged and cut."""
    B = _read_one(arguments, data)
    if data is arguments.data:
        for newer in arguments.merge:
            B = merge(
                B, _read_one(arguments, newer), "sum" if arguments.repeats in ("sum", "count") else "last"
            )
        chosen = {name: getattr(arguments, name) for name in ("since", "until")}
        for name, side in (("users", B.user_side), ("items", B.item_side)):
            if (path := getattr(arguments, f"only_{name}")) is not None:
                lines = read_lines(open_sources(path)[0])
                chosen[name] = [
                    side.ids[side.position_by_text[line]] if line in side.position_by_text else line
                    for line in lines
                ]
        if any(value is not None for value in chosen.values()):
            B = subset(B, **chosen)
        if arguments.core:
            B = core(B, *arguments.core)
    say(arguments, f"Read {len(B.users):,} users, {len(B.items):,} items and {B.matrix.nnz:,} links.")
    return B


def _read_one(arguments: Namespace, data: str) -> Biadjacency:
    options = {role: getattr(arguments, f"{role}_column") for role in ROLES}
    options |= {name: getattr(arguments, name) for name in _READING.split()} | {
        "format": arguments.input_format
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
    return B
