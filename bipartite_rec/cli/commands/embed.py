"""The command ``embed``, which writes a vector for each user and item."""

from argparse import ArgumentParser, Namespace

from bipartite_rec.cli.inputs import add_input_options, read_data
from bipartite_rec.cli.options import add_output_options, add_running_options, checked_table_format
from bipartite_rec.io.writers import write_table
from bipartite_rec.similarity.embedding import DIMENSIONS, embed


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dimensions",
        type=int,
        default=DIMENSIONS,
        metavar="D",
        help="numbers a node (default: %(default)s)",
    )
    add_input_options(parser)
    add_output_options(parser)
    add_running_options(parser, seed=True, scheduler=False)


def run(arguments: Namespace) -> None:
    table_format = checked_table_format(arguments)
    vectors = embed(read_data(arguments), arguments.dimensions, seed=arguments.seed)
    # Parquet takes only text as the names of columns.
    write_table(vectors.rename(columns=str), arguments.output, table_format)
