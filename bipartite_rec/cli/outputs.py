"""The options that say where a result goes, and their check before the work."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bipartite_rec.files import output_path
from bipartite_rec.io.writers import table_format


def add_output(parser: ArgumentParser, *, graphs: bool = False) -> None:
    add = parser.add_argument_group("output").add_argument
    suffixes = ".csv, .tsv, .json, .xlsx, .parquet" + ", .graphml, .gexf" * graphs
    add("-o", "--output", metavar="FILE", help=f"{suffixes} (default: standard output)")
    add("--format", choices=("csv", "tsv", "json"), help="of the table (default: by the suffix, else csv)")


def output_format(arguments: Namespace) -> str:
    check_output(arguments)
    return table_format(arguments.output, arguments.format)


def check_output(arguments: Namespace) -> None:
    """Fail before the work, and never write over an input."""
    if arguments.output is None:
        return
    target = output_path(arguments.output)
    given = (getattr(arguments, name, None) for name in ("data", "titles", "liked", "test", "communities"))
    # A MovieLens folder stands for the two files that are read from it.
    inputs = [
        Path(path, part).expanduser() for path in given if path for part in ("", "ratings.csv", "movies.csv")
    ]
    if target.exists() and any(path.exists() and path.samefile(target) for path in inputs):
        raise ValueError(f"-o {arguments.output} would overwrite an input. Give another name.")
