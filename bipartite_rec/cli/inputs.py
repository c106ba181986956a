"""The options that say how to read the data and which part of it to keep, and the reading itself."""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bipartite_rec.cli.messages import captured_log, log_shown_on_success, say
from bipartite_rec.cli.options import add_condition_option, given_options
from bipartite_rec.datasets import MOVIELENS, movielens, southern_women
from bipartite_rec.errors import Argument, NoRowsError, UsageError
from bipartite_rec.graph import Biadjacency, Side, core, merge, subset
from bipartite_rec.graph.biadjacency import size_in_words
from bipartite_rec.graph.rules import REPEATS
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.annotation import annotate
from bipartite_rec.io.options import ROLES
from bipartite_rec.io.personal_lists import read_lines
from bipartite_rec.io.reader import FORMATS
from bipartite_rec.io.source import open_sources

# These options go to the reader under their own names.
_READER_OPTIONS = (
    "min_rating",
    "titles",
    "sep",
    "encoding",
    "decimal",
    "dayfirst",
    "sheet",
    "header",
    "repeats",
    "explode",
    "drop_missing",
    "attributes",
)
# The tables of attributes have these options of their own, since they may be saved otherwise than the links.
_ATTRIBUTE_TABLE_OPTIONS = ("sep", "encoding", "decimal", "sheet")
_EDITION_BY_NAME = {
    prefix + edition: edition for edition in MOVIELENS for prefix in ("", "ml-", "movielens-")
}


def add_input_options(parser: ArgumentParser, default: str | None = None, *, optional: bool = False) -> None:
    """Add DATA and the options on reading it. DATA may be left out if it has a `default` or is `optional`."""
    editions = ", ".join(f"ml-{edition}" for edition in MOVIELENS)
    parser.add_argument(
        "data",
        metavar="DATA",
        help=f"a file, a MovieLens folder or zip, southern-women, or {editions}",
        nargs="?" if default or optional else None,
        default=default,
    )
    _add_reading_options(parser)
    _add_selection_options(parser)


def _add_reading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--min-rating", type=float, metavar="R", help="only ratings of R and up are links (named editions: 3)"
    )
    for role in ROLES:
        or_none = {"rating": ", or False for none", "time": ", False for none, or order"}.get(role, "")
        add(
            f"--{role}-column",
            type=_parse_column,
            metavar="NAME",
            help=f"its name, or its number from 0{or_none}",
        )
    add("--titles", metavar="FILE", help="a table of item ids and titles")
    for kind in KINDS:
        add(f"--{kind}-attributes", metavar="FILE", help=f"a table with a row for each {kind}")
        add(f"--{kind}-id-column", type=_parse_column, metavar="NAME", help="that table's column of ids")
    add("--add-missing", action="store_true", help="make nodes of the ids that only those tables have")
    for name in _ATTRIBUTE_TABLE_OPTIONS:
        parse = _parse_separator if name == "sep" else str
        add(f"--attributes-{name}", type=parse, metavar=name.upper(), help=f"as --{name}, for those tables")
    add(
        "--attributes",
        action="append",
        type=_parse_column,
        metavar="NAME",
        help="a column of a matrix that describes the rows; may be repeated",
    )
    add("--input-format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
    add("--sep", type=_parse_separator, help="what separates the cells")
    add("--encoding", help="the text's encoding")
    add("--decimal", metavar="MARK", help="the decimal mark")
    add("--dayfirst", type=_parse_bool, metavar="True|False", help="whether 01/02/2024 is in February")
    add("--sheet", help="the sheet of a workbook, or the network of a Pajek project")
    add("--header", type=_parse_bool, metavar="True|False", help="whether the first row names the columns")
    add("--repeats", choices=REPEATS, help="the rating of a pair with several rows")
    add(
        "--explode",
        type=_parse_explode,
        metavar="SEP",
        help="what separates several users or items in a cell, or False",
    )
    add(
        "--drop-missing",
        action=BooleanOptionalAction,
        help="pass over rows with no user or no item; or keep the likes of NULL as ids",
    )


def _add_selection_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("choosing data, in this order").add_argument
    add(
        "--merge", action="append", default=[], metavar="DATA", help="newer data to add, read in the same way"
    )
    add("--since", metavar="DATE", help="only links from then on: a date, a year or Unix seconds")
    add("--until", metavar="DATE", help="only links before then")
    for side in ("users", "items"):
        add(f"--only-{side}", metavar="FILE", help=f"only the {side} in this file, one on each line")
    add_condition_option(add, "--only", "only the users, items or links with this attribute, as in gender=F")
    add(
        "--core",
        type=_parse_core,
        metavar="K[,L]",
        help="only the part where users have K links, and items L",
    )


def _parse_column(text: str) -> str | int | bool:
    if text == "False":
        return False
    return int(text) if text.isdecimal() else text


def _parse_separator(text: str) -> str:
    return text.replace(r"\t", "\t")


def _parse_explode(text: str) -> str | bool:
    return False if text == "False" else text


def _parse_bool(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"expected True or False, not {text!r}")
    return text.lower() == "true"


def _parse_core(text: str) -> tuple[int, int]:
    """Return the fewest links of a user, and of an item. One number stands for both."""
    match = re.fullmatch(r"(\d+)(?:,(\d+))?", text)
    if not match:
        raise ArgumentTypeError(f"expected a number such as 5, or two such as 5,10, not {text!r}")
    return int(match[1]), int(match[2] or match[1])


def read_data(arguments: Namespace) -> Biadjacency:
    """Read DATA, merge the newer data into it, and keep the part that the options choose."""
    return chosen_part(arguments, read_all_data(arguments))


def read_all_data(arguments: Namespace) -> Biadjacency:
    """Read DATA, and merge the newer data into it."""
    B = _read(arguments, arguments.data)
    for newer in arguments.merge:
        with suppress(NoRowsError):
            B = merge(B, _read(arguments, newer), arguments.repeats)
    return _with_attributes(arguments, B)


def chosen_part(arguments: Namespace, B: Biadjacency) -> Biadjacency:
    """Return the part of the data that the options choose."""
    selection = given_options(arguments, ("since", "until"))
    if arguments.only:
        selection["where"] = arguments.only
    if arguments.only_users is not None:
        selection["users"] = read_keys(arguments.only_users, B.user_side)
    if arguments.only_items is not None:
        selection["items"] = read_keys(arguments.only_items, B.item_side)
    if selection:
        B = subset(B, **selection)
    if arguments.core:
        B = core(B, *arguments.core)
    _say_size(arguments, B)
    return B


def _with_attributes(arguments: Namespace, B: Biadjacency) -> Biadjacency:
    for kind in KINDS:
        path = getattr(arguments, f"{kind}_attributes")
        if path is None:
            continue
        table_options = {f"{kind}s": path, kind: getattr(arguments, f"{kind}_id_column")}
        table_options |= {name: getattr(arguments, f"attributes_{name}") for name in _ATTRIBUTE_TABLE_OPTIONS}
        with log_shown_on_success(arguments), _naming_attribute_options():
            B = annotate(B, add_missing=arguments.add_missing, **table_options)
    return B


@contextmanager
def _naming_attribute_options() -> Iterator[None]:
    """Make errors and warnings name the options for a table of attributes, and not those for the links."""
    try:
        with captured_log() as records:
            yield
    except UsageError as error:
        error.args = tuple(map(_for_attribute_table, error.args))
        raise
    for record in records:
        record.args = tuple(map(_for_attribute_table, record.args or ()))


def _for_attribute_table(part: Any) -> Any:
    if not isinstance(part, Argument):
        return part
    if part.name in KINDS:
        return replace(part, name=f"{part.name}_id_column")
    if part.name in ("users", "items"):
        return replace(part, name=f"{part.name.removesuffix('s')}_attributes")
    if part.name in _ATTRIBUTE_TABLE_OPTIONS:
        return replace(part, name=f"attributes_{part.name}")
    return part


def read_whole(arguments: Namespace, path_or_name: str) -> Biadjacency:
    """Read other data in the same way as DATA, but merge nothing into it and keep all of it."""
    B = _read(arguments, path_or_name)
    _say_size(arguments, B)
    return B


def _say_size(arguments: Namespace, B: Biadjacency) -> None:
    say(arguments, f"Read {size_in_words(B)}.")


def read_keys(path: str, side: Side) -> list[Hashable]:
    """Read a file that names a node on each line. A line that spells an id becomes that id."""
    lines = read_lines(open_sources(path)[0])
    positions = side.position_by_text
    return [side.ids[positions[line]] if line in positions else line for line in lines]


def _read(arguments: Namespace, path_or_name: str) -> Biadjacency:
    """Read a path if it exists, and otherwise the data set of that name if there is one."""
    options = given_options(arguments, _READER_OPTIONS)
    for role in ROLES:
        column = getattr(arguments, f"{role}_column")
        if column is not None:
            options[role] = column
    if arguments.input_format is not None:
        options["format"] = arguments.input_format

    name = path_or_name.lower().replace("_", "-")
    is_known_name = name == "southern-women" or name in _EDITION_BY_NAME
    with log_shown_on_success(arguments):
        if Path(path_or_name).exists() or not is_known_name:
            return Biadjacency.read(path_or_name, **options)
        if name == "southern-women" and not options:
            return Biadjacency.from_graph(southern_women())
        if name in _EDITION_BY_NAME and options.keys() <= {"min_rating"}:
            return movielens(_EDITION_BY_NAME[name], as_graph=False, **options)
        raise UsageError(
            f"{path_or_name} is a named data set, which is read in its own way. Leave out ",
            Argument(max(options)),
            ".",
        )
