"""The options that say where a result goes, and their check before the work."""

from argparse import ArgumentParser, Namespace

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
    """Fail before the work if the output cannot be written. From here on, it cannot be read as an input."""
    if arguments.output is not None:
        output_path(arguments.output)
